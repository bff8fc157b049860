//! In a loop, regroups an offset as a lane's part, which never changes and so moves out of the loop, plus a part that
//! scalar registers can work out. The back end may then add the latter to the buffer's address.

use super::Builder;
use crate::draft::Variance;
use crate::properties::Class;
use crate::{Inst, Op, Value};

/// How many operations deep sums and products are opened, and a value is shown to be the same in all iterations.
const MAX_DEPTH: u32 = 5;
const INVARIANT_DEPTH: u32 = 3;

impl Builder {
    pub(super) fn regroup_offset(&mut self, offset: Value) -> Value {
        let is_mixed =
            self.is_in_loop() && self.variance(offset) == Variance::Varying && !self.is_steady(offset, MAX_DEPTH);
        if !(is_mixed && self.can_regroup(offset, MAX_DEPTH)) {
            return offset;
        }
        let [lane, shared] = self.regrouped(offset, MAX_DEPTH);
        self.add(lane, shared)
    }

    /// Whether it is the same in all iterations of the innermost loop.
    fn is_steady(&self, value: Value, depth: u32) -> bool {
        let (info, in_loop) = (self.draft.info(value), self.draft.construct(self.scope()).in_loop);
        let is_pure = || depth > 0 && self.draft.inst(value).op.class() == Class::Pure;
        info.is_invariant
            || info.scope < in_loop
            || is_pure() && self.draft.args(value).iter().all(|&part| self.is_steady(part, depth - 1))
    }

    /// A sum, or a product of which the first operand is to be opened.
    fn as_terms(&self, value: Value, depth: u32) -> Option<(Op, Value, Value)> {
        let Inst { op, args: [a, b, _], .. } = *self.draft.inst(value);
        let is_factor = |factor| self.variance(factor) != Variance::Varying && self.is_steady(factor, INVARIANT_DEPTH);
        match op {
            _ if depth == 0 || self.variance(value) != Variance::Varying => None,
            Op::Add => Some((op, a, b)),
            Op::Mul | Op::Shl if is_factor(b) => Some((op, a, b)),
            Op::Mul if is_factor(a) => Some((op, b, a)),
            _ => None,
        }
    }

    fn can_regroup(&self, value: Value, depth: u32) -> bool {
        match self.as_terms(value, depth) {
            Some((op, a, b)) => self.can_regroup(a, depth - 1) && (op != Op::Add || self.can_regroup(b, depth - 1)),
            None => self.variance(value) != Variance::Varying || self.is_steady(value, INVARIANT_DEPTH),
        }
    }

    fn regrouped(&mut self, value: Value, depth: u32) -> [Value; 2] {
        let Some((op, a, b)) = self.as_terms(value, depth) else {
            let zero = self.constant(0);
            return if self.variance(value) == Variance::Varying { [value, zero] } else { [zero, value] };
        };
        let first = self.regrouped(a, depth - 1);
        let second = if op == Op::Add { self.regrouped(b, depth - 1) } else { [b; 2] };
        [0, 1].map(|part| self.binary(op, first[part], second[part]))
    }
}
