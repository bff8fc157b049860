//! Lanes fill a wave in the order of their ids, so the upper bits of an id are the same in all of them. That makes
//! `index / 32` uniform, and with it a branch or a load that depends on nothing else.

use crate::IntCondition::{LeU, LtU};
use crate::draft::Variance;
use crate::{Builder, Inst, Op, Ty, Value};

/// How many operations deep an id is followed.
const MAX_DEPTH: u32 = 5;

impl Builder {
    /// The bits of a local id that differ within a wave, if the wave's first lane has them all clear.
    pub(in crate::builder) fn lane_bits_of_id(&self, axis: u32) -> Option<u32> {
        let (size, wave) = (self.interface.workgroup_size, self.interface.wave_size);
        let (lower, own) = (size[..axis as usize].iter().product::<u32>(), size[axis as usize]);
        if lower.is_multiple_of(wave) {
            return Some(0);
        }
        let per_wave = wave.is_multiple_of(lower).then(|| wave / lower)?;
        let is_topmost = size[axis as usize + 1..].iter().all(|&size| size == 1);
        (own.is_multiple_of(per_wave) || is_topmost || per_wave.is_multiple_of(own))
            .then(|| per_wave.min(own.next_power_of_two()) - 1)
    }

    pub(in crate::builder) fn simplify_id(&mut self, id: &Inst) -> Option<Value> {
        let last = self.interface.workgroup_size[id.imm as usize].checked_sub(1).filter(|_| self.enabled.simplify)?;
        match (id.op, self.lane_bits_of_id(id.imm)) {
            _ if last == 0 => Some(self.constant(0)),
            (Op::FirstLocalId, Some(bits)) if last <= bits => Some(self.constant(0)),
            (Op::LocalId, Some(0)) => Some(self.op(Op::FirstLocalId, Ty::W1, &[], id.imm)),
            _ => None,
        }
    }

    /// The bits that ids put into a word: it is what the first lane's ids give, with some of these added.
    fn lane_bits(&self, value: Value, depth: u32) -> Option<u32> {
        if self.variance(value) != Variance::Varying {
            return Some(0);
        }
        let Inst { op, args: [a, b, _], imm, .. } = *self.draft.inst(value);
        let of = |operand| self.lane_bits(operand, depth.checked_sub(1)?);
        match op {
            Op::LocalId => self.lane_bits_of_id(imm),
            Op::Add | Op::Or => {
                let (first, second) = (of(a)?, of(b)?);
                // A carry from below would reach the lanes' bits too.
                let reach = u32::MAX.unbounded_shr((first | second).leading_zeros());
                let meeting = (first | self.bits(a)) & (second | self.bits(b));
                (meeting & reach == 0).then_some(first | second)
            }
            Op::And => Some(self.as_constant(b)? & of(a)?),
            Op::Shl => Some(self.as_constant(b)?).and_then(|by| Some(of(a)?.wrapping_shl(by))),
            Op::ShrU => Some(self.as_constant(b)?).and_then(|by| Some(of(a)?.wrapping_shr(by))),
            _ => None,
        }
    }

    fn with_first_ids(&mut self, value: Value) -> Value {
        let Inst { op, args: [a, b, _], imm, .. } = *self.draft.inst(value);
        match op {
            _ if self.variance(value) != Variance::Varying => value,
            Op::LocalId => self.op(Op::FirstLocalId, Ty::W1, &[], imm),
            _ => {
                let operands = [a, b].map(|operand| self.with_first_ids(operand));
                self.word_op(op, &operands)
            }
        }
    }

    /// The same operation on the ids of the wave's first lane, if it ignores the bits in which lanes differ.
    #[inline]
    pub(super) fn for_whole_wave(&mut self, inst: &Inst) -> Option<Value> {
        let constant = |at: usize| self.as_constant(inst.args[at]);
        let below = |bound: u32| (bound & bound.wrapping_neg()).wrapping_sub(1);
        let (at, ignored) = match inst.op {
            Op::ShrU | Op::BitFieldU => (0, (1 << (constant(1)? & 31)) - 1),
            Op::And => (0, !constant(1)?),
            Op::Compare(relation @ (LtU | LeU)) => match (constant(0), constant(1)) {
                (_, Some(bound)) => (0, below(bound.wrapping_add((relation == LeU).into()))),
                (Some(bound), _) => (1, below(bound.wrapping_add((relation == LtU).into()))),
                _ => return None,
            },
            _ => return None,
        };
        let word = inst.args[at];
        let is_candidate = self.variance(word) == Variance::Varying && self.ty(word) == Ty::W1;
        is_candidate.then(|| self.lane_bits(word, MAX_DEPTH))?.filter(|bits| bits & !ignored == 0)?;
        let mut uniform = *inst;
        uniform.args[at] = self.with_first_ids(word);
        Some(self.build(uniform))
    }
}
