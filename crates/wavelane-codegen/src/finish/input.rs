//! What register allocation hands over.

use wavelane_ir::Interface;
use wavelane_isa::{Inst, Op, Scope, Target, Wave};

use super::launch::LaunchNeeds;

/// A kernel may use the SGPRs below this. The next two carry the address of a long branch or a far spill slot.
pub const ALLOCATABLE_SGPRS: u8 = 100;

/// A place that branches can go to. Number them densely from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

/// Orders this wave's memory accesses for the waves in `scope`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fence {
    pub scope: Scope,
    pub acquire: bool,
    pub release: bool,
    pub shared: bool,
    pub global: bool,
}

/// One element of a kernel's code. It holds no waits, no hazard fixes and no choice of encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Step {
    Inst(Inst),
    Label(Label),
    /// `s_branch` or an `s_cbranch_*`, over any distance. If taken, it may change SCC. A branch to the next
    /// instruction is dropped.
    Branch(Op, Label),
    /// Puts the address of the constant data, plus `offset`, in the SGPR pair from `sgpr`. It overwrites SCC.
    ConstantAddress {
        sgpr: u8,
        offset: u32,
    },
    /// Waits for the workgroup's other waves. It orders only scalar loads: put a release before it and an acquire
    /// after it.
    Barrier,
    Fence(Fence),
}

/// A step, and the word by which the caller knows where it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item {
    pub step: Step,
    pub origin: u32,
}

/// A kernel on physical registers. Every path must reach an `s_endpgm`.
///
/// The register counts are read off the code.
#[derive(Clone, Copy, Debug)]
pub struct Kernel<'a> {
    pub target: &'static Target,
    pub wave: Wave,
    /// Gives the name, the workgroup size, the arguments and the constant data.
    pub interface: &'a Interface,
    pub launch: LaunchNeeds,
    /// The first and the number of the VGPRs that `v_movrels` and `v_movreld` may reach.
    pub arrays: (u32, u32),
    pub lds_bytes: u32,
    /// For each lane, spills included. Scratch offsets count from zero.
    pub scratch_bytes: u32,
    pub code: &'a [Item],
}

/// Switches for tests and for bisecting a fault. With `omit_waits` or `omit_hazard_fixes`, the code is wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Switches {
    pub omit_waits: bool,
    pub omit_hazard_fixes: bool,
    pub omit_dual_issue: bool,
    /// Makes every branch a long one.
    pub force_long_branches: bool,
}

impl Kernel<'_> {
    pub(super) fn needs_scratch_prologue(&self) -> bool {
        self.scratch_bytes > 0 && !self.target.architected_scratch
    }

    pub(super) fn workgroup_items(&self) -> u32 {
        self.interface.workgroup_size.into_iter().fold(1, u32::saturating_mul)
    }

    pub(super) fn is_one_wave(&self) -> bool {
        self.workgroup_items() <= self.wave.lanes()
    }

    /// The kernel's name as a symbol that any assembler accepts. The metadata keeps the real name.
    pub(super) fn symbol(&self) -> String {
        let name = &self.interface.name;
        let prefix = (!name.starts_with(|c: char| c.is_ascii_alphabetic())).then_some('_');
        prefix.into_iter().chain(name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })).collect()
    }
}
