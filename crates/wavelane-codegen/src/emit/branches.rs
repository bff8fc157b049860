//! Shortens the wave's path: fewer jumps, and no branch that costs more than it saves.

use index_vec::IndexVec;
use wavelane_isa::{self as isa, Flags, Op};

use crate::finish::{Item, Label, Step};
use crate::machine::{BlockId, Code, MaskOps, WaveExit};

/// With no lane on, this many vector instructions cost less than a branch round them.
const LONGEST_UNSKIPPED_SIDE: usize = 6;

/// Where a branch to each block ends up, past any empty blocks and plain jumps.
#[derive(Default)]
pub struct Destinations {
    ends: IndexVec<BlockId, BlockId>,
    is_destination: IndexVec<BlockId, bool>,
}

impl Destinations {
    pub fn compute(&mut self, code: &Code) {
        self.ends.clear();
        self.ends.extend(code.blocks.indices());
        self.is_destination.clear();
        self.is_destination.resize(code.blocks.len(), false);
        for (id, block) in code.blocks.iter_enumerated().rev() {
            if let Some(target) = block.wave.target() {
                self.is_destination[self.ends[target]] = true;
            }
            // A loop's header is already a destination when the walk reaches it, and has to stay one.
            if block.insts.is_empty() && !self.is_destination[id] {
                self.ends[id] = match block.wave {
                    WaveExit::Next => self.ends[id + 1],
                    WaveExit::Jump(target) => self.ends[target],
                    WaveExit::Branch(..) | WaveExit::End => id,
                };
            }
        }
    }

    pub fn of(&self, target: BlockId) -> BlockId {
        self.ends[target]
    }

    pub fn is_destination(&self, block: BlockId) -> bool {
        self.is_destination[block]
    }
}

/// Turns a branch to `here` over a jump into the opposite branch.
pub fn invert_branch_over_jump(items: &mut Vec<Item>, here: Label) {
    if let [.., first, Item { step: Step::Branch(Op::SBranch, far), .. }] = &mut items[..]
        && let Step::Branch(op, near) = first.step
        && near == here
        && let Some(opposite) = crate::finish::opposite_branch(op)
    {
        first.step = Step::Branch(opposite, *far);
        items.pop();
    }
}

/// Drops a branch to `here` that skips only a few vector instructions when no lane is on.
pub fn run_through_short_side(items: &mut Vec<Item>, here: Label) {
    let is_idle_without_lanes = |item: &&Item| match item.step {
        Step::Inst(inst) => {
            inst.op.format().is_valu() && !inst.op.is(Flags::LANE_ACCESS.or(Flags::SCALAR_RESULT).or(Flags::MATRIX))
        }
        _ => false,
    };
    let side = items.iter().rev().take(LONGEST_UNSKIPPED_SIDE).take_while(is_idle_without_lanes).count();
    if let Some(before) = items.len().checked_sub(side + 1)
        && items[before].step == Step::Branch(Op::SCbranchExecz, here)
    {
        items.remove(before);
    }
}

/// A branch on whether VCC is zero needs no compare, and no later block reads the SCC that it would set.
pub fn test_vcc_directly(items: &mut Vec<Item>, branch: Op, masks: &MaskOps) -> Op {
    let direct = match branch {
        Op::SCbranchScc0 => Op::SCbranchVccz,
        Op::SCbranchScc1 => Op::SCbranchVccnz,
        _ => return branch,
    };
    let test = isa::Inst::new(masks.differs, &[], &[isa::Operand::Vcc, isa::Operand::Const(0)]);
    if items.pop_if(|last| last.step == Step::Inst(test)).is_some() { direct } else { branch }
}
