//! The kernel as LLVM's machine IR, as it would stand after LLVM's own wait-count and hazard passes.

use std::fmt::{self, Display, Formatter, Write};

use wavelane_isa::{Encoding, Flags, Inst, Mir, Op, Text};

use super::Finished;
use super::lines::{self, Line};
use super::slot::{Role, Slot};

pub struct MachineIr<'a>(pub &'a Finished<'a>);

impl Display for MachineIr<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let kernel = &self.0.kernel;
        let (symbol, cpu, lanes) = (kernel.symbol(), kernel.target.name, kernel.wave.lanes());
        writeln!(f, "--- |\n  target triple = \"amdgcn-amd-amdhsa\"")?;
        writeln!(f, "  define amdgpu_kernel void @{symbol}() #0 {{ ret void }}")?;
        writeln!(f, "  attributes #0 = {{ \"target-cpu\"=\"{cpu}\" \"target-features\"=\"+wavefrontsize{lanes}\" }}")?;
        writeln!(f, "...\n---\nname: '{symbol}'\nmachineFunctionInfo:\n  isEntryFunction: true\nbody: |")?;
        self.body(f)?;
        writeln!(f, "...")
    }
}

fn ends_block(slot: &Slot) -> bool {
    matches!(slot.role, Role::Branch(_)) || slot.inst.op == Op::SEndpgm
}

impl MachineIr<'_> {
    /// The block of each label. One block starts at each label, and one after each branch and each `s_endpgm`.
    fn label_blocks(&self) -> Vec<usize> {
        let mut blocks = vec![0; self.0.code.labels.len()];
        let mut block = 0;
        for slot in &self.0.code.slots {
            block += usize::from(ends_block(slot));
            if let Role::Label(label) = slot.role {
                block += 1;
                blocks[label.0 as usize] = block;
            }
        }
        blocks
    }

    fn body(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (target, wave, blocks) = (self.0.kernel.target, self.0.kernel.wave, self.label_blocks());
        let (mut block, mut text) = (0, String::new());
        // LLVM reads the successors off the branches, unless the block opens with a list of them.
        let mut close = |text: &mut String, jump: Option<usize>| {
            let successors = jump.map(|to| format!("    successors: %bb.{to}\n")).unwrap_or_default();
            block += 1;
            write!(f, "  bb.{}:\n{successors}{}", block - 1, std::mem::take(text))
        };
        lines::for_each(&self.0.code.slots, target, |line| match line {
            Line::Label(_) => close(&mut text, None),
            Line::Before(op, immediate, _) => {
                let inst = &Inst::immediate(op, immediate.into());
                writeln!(text, "    {}", Mir { text: inst.display(Encoding::Full, target, wave), block: None })
            }
            Line::Slot(slot @ Slot { inst, role, .. }, dual) => {
                let to = if let Role::Branch(label) = role { Some(blocks[label.0 as usize]) } else { None };
                let (block, jump) = if inst.op.is(Flags::BRANCH) { (to, None) } else { (None, to) };
                writeln!(
                    text,
                    "    {}",
                    Mir { text: Text { inst, dual, encoding: slot.encoding(), target, wave }, block }
                )?;
                if ends_block(slot) { close(&mut text, jump) } else { Ok(()) }
            }
        })?;
        if self.0.code.slots.last().is_some_and(ends_block) { Ok(()) } else { close(&mut text, None) }
    }
}
