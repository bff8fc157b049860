//! The kernel as LLVM's machine IR, as it would stand after LLVM's own wait-count and hazard passes.

use std::fmt::{self, Display, Formatter};

use wavelane_isa::{Encoding, Flags, Mir, Op, Text};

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
        let mut result = Ok(());
        // LLVM reads the successors off the branches, unless the block opens with a list of them.
        let mut close = |text: &mut String, jump: Option<usize>| {
            let successors = jump.map(|to| format!("    successors: %bb.{to}\n")).unwrap_or_default();
            result = result.and_then(|()| write!(f, "  bb.{block}:\n{successors}{text}"));
            block += 1;
            text.clear();
        };
        lines::for_each(&self.0.code.slots, target, |line| {
            let (inst, dual, encoding, slot) = match line {
                Line::Label(_) => return close(&mut text, None),
                Line::Before(inst, _) => (inst, None, Encoding::Full, None),
                Line::Slot(slot, dual) => (&slot.inst, dual, slot.encoding(), Some(slot)),
            };
            let to = slot.and_then(|slot| match slot.role {
                Role::Branch(label) => Some(blocks[label.0 as usize]),
                _ => None,
            });
            let (block, jump) = if inst.op.is(Flags::BRANCH) { (to, None) } else { (None, to) };
            text += &format!("    {}\n", Mir { text: Text { inst, dual, encoding, target, wave }, block });
            if slot.is_some_and(ends_block) {
                close(&mut text, jump);
            }
        });
        if self.0.code.slots.last().is_none_or(|last| !ends_block(last)) {
            close(&mut text, None);
        }
        result
    }
}
