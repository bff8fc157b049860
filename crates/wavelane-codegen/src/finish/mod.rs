//! Everything after register allocation: waits, hazards, VOPD, branches, encoding and the code object.

mod assembly;
mod descriptor;
mod elf;
mod flow;
mod hazards;
mod hints;
mod input;
mod launch;
mod layout;
mod lines;
mod lower;
mod metadata;
mod mir;
mod pairing;
mod registers;
mod slot;
mod waits;

use std::fmt;

pub use input::{ALLOCATABLE_SGPRS, Fence, Item, Kernel, Label, Step, Switches};
pub use launch::{Field, LaunchLayout, LaunchNeeds};
pub use layout::Origin;
pub(crate) use lower::opposite_branch;
use wavelane_isa::{Illegal, Op};

/// A fault in the code that was handed over, and so a bug in an earlier pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FinishError {
    Illegal { text: String, origin: u32, cause: Illegal },
    MissingLabel(u32),
}

impl fmt::Display for FinishError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Illegal { text, cause, .. } => write!(f, "cannot encode `{text}`: {cause}"),
            Self::MissingLabel(label) => write!(f, "a branch goes to label {label}, which is not in the code"),
        }
    }
}

impl std::error::Error for FinishError {}

/// What a finished kernel takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// Waits and hints count too, and a VOPD pair counts once.
    pub instructions: u32,
    /// Without the padding and the constant data.
    pub code_bytes: u32,
    pub vgprs: u32,
    /// With VCC and the other special registers, as the metadata counts them.
    pub sgprs: u32,
    pub scratch_bytes: u32,
    pub lds_bytes: u32,
    pub waves_per_simd: u32,
}

/// Holds the passes' buffers. Keep one to finish many kernels with few allocations.
#[derive(Debug, Default)]
pub struct Finisher {
    code: slot::Code,
    waits: Vec<waits::InFlight>,
    hazards: hazards::Buffers,
    layout: layout::Layout,
    far_labels: Vec<bool>,
}

impl Finisher {
    pub fn finish<'a>(&'a mut self, kernel: &Kernel<'a>, switches: Switches) -> Result<Finished<'a>, FinishError> {
        let (target, wave, code) = (kernel.target, kernel.wave, &mut self.code);
        let launch = LaunchLayout::new(target, wave, kernel.launch);
        self.far_labels.clear();
        // The passes run again only if a branch turns out to be out of reach.
        loop {
            lower::lower(kernel, &launch, switches, &self.far_labels, code);
            if !switches.omit_waits {
                waits::insert(code, target, wave, &mut self.waits);
            }
            if !switches.omit_hazard_fixes {
                hazards::fix(code, target, wave, &mut self.hazards);
            }
            if target.has(Op::SClause) {
                hints::insert_clauses(&mut code.slots, target);
            }
            if target.has(Op::SDelayAlu) {
                hints::insert_delays(&mut code.slots, target);
            }
            if self.layout.encode(code, kernel, &mut self.far_labels)? {
                break;
            }
        }
        let vgprs = code.vgprs.max(descriptor::launch_vgprs(kernel));
        let sgprs = (u128::BITS - (code.scalars & registers::SGPRS).leading_zeros())
            .max(descriptor::launch_sgprs(kernel, &launch));
        let cost = Cost {
            instructions: self.layout.instructions,
            code_bytes: self.layout.code_bytes,
            vgprs,
            sgprs: sgprs + descriptor::special_sgprs(kernel),
            scratch_bytes: kernel.scratch_bytes.next_multiple_of(4),
            lds_bytes: kernel.lds_bytes,
            waves_per_simd: target.waves_per_simd(wave, vgprs),
        };
        Ok(Finished { kernel: *kernel, launch, cost, code, layout: &self.layout })
    }
}

/// An encoded kernel, ready to be written in any form.
#[derive(Debug)]
pub struct Finished<'a> {
    kernel: Kernel<'a>,
    launch: LaunchLayout,
    cost: Cost,
    code: &'a slot::Code,
    layout: &'a layout::Layout,
}

impl Finished<'_> {
    pub fn cost(&self) -> Cost {
        self.cost
    }

    /// Where the code came from, in order of offset.
    pub fn origins(&self) -> &[Origin] {
        &self.layout.origins
    }

    /// The HSA code object.
    pub fn code_object(&self) -> Vec<u8> {
        elf::write(self)
    }

    /// A complete file for `llvm-mc`.
    pub fn assembly(&self) -> String {
        self.assembly_with_comments(&|_| None)
    }

    /// The same, with the one line that `comment` gives for an origin above each run of instructions that share it.
    pub fn assembly_with_comments(&self, comment: &dyn Fn(u32) -> Option<String>) -> String {
        assembly::Assembly(self, comment).to_string()
    }

    /// Only the code of [`assembly`](Self::assembly).
    pub fn instructions(&self) -> impl fmt::Display {
        fmt::from_fn(|f| assembly::Assembly(self, &|_| None).code(f, &self.kernel.symbol()))
    }

    /// A complete file of LLVM's machine IR, for `llc` to check the waits and hazard fixes.
    pub fn mir(&self) -> String {
        mir::MachineIr(self).to_string()
    }
}
