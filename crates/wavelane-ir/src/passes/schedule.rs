//! Puts the live instructions in the order that the back end gets them in.

use std::ops::Range;

use super::hoist::Hoister;
use super::liveness::Liveness;
use super::merge::Merger;
use crate::draft::Draft;
use crate::{Op, Value};

/// A basic block with more than one load, or more than one store.
#[derive(Clone, Debug, Default)]
struct Block {
    /// A range of [`Schedule::order`].
    range: Range<usize>,
    loads: u32,
    stores: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Schedule {
    /// The live instructions, but for `Param`s, launch-invariant values and the markers of transparent constructs.
    pub order: Vec<Value>,
    blocks: Vec<Block>,
    old_order: Vec<Value>,
}

impl Schedule {
    /// Keeps the draft's order, but for the moves that `hoister` has chosen.
    pub fn lay_out(&mut self, draft: &Draft, liveness: &Liveness, hoister: &Hoister) {
        self.order.clear();
        self.blocks.clear();
        let (mut moves, mut block) = (hoister.moves.iter().peekable(), Block::default());
        for &value in &liveness.live {
            let inst = draft.inst(value);
            if inst.op.is_control() {
                while let Some(&(_, moved)) = moves.next_if(|(before, _)| *before == value) {
                    self.order.push(moved);
                }
                if !draft.construct(inst.imm).is_transparent() {
                    block.range.end = self.order.len();
                    self.order.push(value);
                    let next = Block { range: self.order.len()..0, ..Block::default() };
                    let ended = std::mem::replace(&mut block, next);
                    self.blocks.extend((ended.loads.max(ended.stores) > 1).then_some(ended));
                }
            } else if !hoister.has_moved(value) {
                block.loads += u32::from(matches!(inst.op, Op::Load(_)));
                block.stores += u32::from(matches!(inst.op, Op::Store(_)));
                self.order.push(value);
            }
        }
    }

    pub fn merge(&mut self, draft: &mut Draft, merger: &mut Merger) {
        let Schedule { order, blocks, old_order } = self;
        std::mem::swap(order, old_order);
        order.clear();
        let mut copied = 0;
        for Block { range, .. } in blocks {
            order.extend_from_slice(&old_order[copied..range.start]);
            merger.run(draft, &mut old_order[range.clone()], order);
            copied = range.end;
        }
        order.extend_from_slice(&old_order[copied..]);
    }
}
