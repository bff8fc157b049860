//! Lets accesses to buffers share an offset register where their offsets differ by a small constant.
//!
//! An offset wraps at 32 bits and an immediate does not. But an *anchor*, an earlier access that every lane here has
//! made, shows that its offset lies in a buffer. Buffers are under 4 GiB less 64 KiB, so no wrap lies between that offset
//! and a nearby one. A load that is dropped shows nothing, so this runs after the last removal of dead code, and the back
//! end keeps every load from a buffer.

use super::liveness::Liveness;
use crate::builder::GLOBAL_IMMEDIATES;
use crate::draft::{Draft, SplitOffset};
use crate::hash::WordMap;
use crate::{Op, Value};

const MAX_DISTANCE: u32 = 1 << 15;

#[derive(Clone, Copy, Debug)]
struct Anchor {
    offset: SplitOffset,
    /// The anchor with the same variable that it hides.
    hidden: Option<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct Anchors {
    /// Those that dominate the walk's position, in order.
    stack: Vec<Anchor>,
    /// By variable, the index of the latest.
    latest: WordMap<Value, usize>,
    /// Each access that moves to an anchor's offset, with that offset.
    moves: Vec<(Value, Value)>,
}

impl Anchors {
    pub fn run(&mut self, draft: &mut Draft, liveness: &mut Liveness) {
        self.stack.clear();
        self.latest.clear();
        self.moves.clear();
        let mut passed = 0;
        for &value in &liveness.live {
            let inst = draft.inst(value);
            match inst.op {
                Op::Else => self.forget_after(draft.construct(inst.imm).open),
                Op::End => {
                    let construct = draft.construct(inst.imm);
                    self.forget_after(if construct.op == Op::Loop { construct.open } else { construct.first_jump });
                }
                Op::Load(_) | Op::Store(_) | Op::Atomic(..) => {
                    passed += draft.split_offsets[passed..].iter().take_while(|offset| offset.access < value).count();
                    if let Some(&offset) = draft.split_offsets.get(passed).filter(|offset| offset.access == value) {
                        self.visit(draft, offset);
                    }
                }
                _ => {}
            }
        }
        liveness.replace_offsets(draft, &self.moves);
    }

    fn forget_after(&mut self, position: u32) {
        while let Some(Anchor { offset, hidden }) = self.stack.pop_if(|anchor| anchor.offset.access.0 > position) {
            match hidden {
                Some(index) => self.latest.insert(offset.variable, index),
                None => self.latest.remove(&offset.variable),
            };
        }
    }

    fn visit(&mut self, draft: &mut Draft, offset: SplitOffset) {
        let hidden = self.latest.get(&offset.variable).copied();
        if let Some(anchor) = hidden.map(|index| self.stack[index].offset) {
            let distance = offset.constant.wrapping_sub(anchor.constant) as i32;
            let imm = i64::from(draft.inst(offset.access).imm as i32) + i64::from(distance);
            if distance == 0 || distance.unsigned_abs() <= MAX_DISTANCE && GLOBAL_IMMEDIATES.contains(&imm) {
                draft.insts[offset.access.index()].imm = imm as u32;
                return self.moves.push((offset.access, draft.inst(anchor.access).memory_operands().offset));
            }
        }
        self.latest.insert(offset.variable, self.stack.len());
        self.stack.push(Anchor { offset, hidden });
    }
}
