//! Rewrite rules, applied to each operation as it is built.
//!
//! A rule gives a value that is equal for every input, unless it says that it is only for floats that are not exact.
//! It never makes the operation cost more, even if all that it looks through stays alive. In what the rules leave, a
//! constant is the second operand of whatever commutes.

mod arithmetic;
mod bits;
mod compare;
mod float;
mod ids;
mod lanes;
mod pairs;
mod select;

pub(super) use bits::LOW_HALF;
pub(crate) use compare::opposite;

use super::Builder;
use crate::properties::Class;
use crate::{EarlyOp, Inst, Op, Ty, Value};

/// How deep rules may set off further rules.
const MAX_NESTING: u8 = 10;

impl Builder {
    /// A simpler value, or else `None` with the instruction's operands put in their usual form.
    pub(super) fn simplify(&mut self, inst: &mut Inst) -> Option<Value> {
        let [a, b, c] = inst.args;
        let is_constant = |value: Value| self.draft.info(value).constant;
        if is_constant(a) & is_constant(b) & is_constant(c)
            && let Some(value) = self.fold(inst)
        {
            return Some(value);
        }
        // The importer relies on these even when it does not optimise.
        match inst.op {
            Op::Extract if self.draft.inst(a).op == Op::Tuple => return Some(self.draft.args(a)[inst.imm as usize]),
            Op::Extract if self.draft.inst(a).op == Op::Undef => return Some(self.undef(Ty::W1)),
            Op::Select if let Some(truth) = self.truth(a) => return Some(if truth { b } else { c }),
            Op::Early(EarlyOp::Divide { signed }) => return self.expand_division(signed, a, b),
            _ if !self.enabled.simplify => return None,
            _ => self.order_operands(inst),
        }
        if self.nesting == MAX_NESTING {
            return None;
        }
        self.nesting += 1;
        let exact = self.set_exact(inst.flags.is_exact());
        let simpler =
            self.apply_rules(inst).or_else(|| self.fold_into_select(inst)).or_else(|| self.for_whole_wave(inst));
        self.set_exact(exact);
        self.nesting -= 1;
        simpler
    }

    #[inline(always)]
    pub(super) fn order_operands(&self, inst: &mut Inst) {
        let rank = |value: Value| u64::from(self.draft.info(value).constant) << 32 | u64::from(value.0);
        let [a, b, _] = inst.args;
        let swaps = inst.op.commutes() & (rank(a) > rank(b));
        (inst.args[0], inst.args[1]) = std::hint::select_unpredictable(swaps, (b, a), (a, b));
    }

    #[inline]
    fn apply_rules(&mut self, inst: &mut Inst) -> Option<Value> {
        let [a, b, c] = inst.args;
        match (inst.op, inst.ty) {
            (Op::Add, Ty::W1) => self.simplify_add(a, b),
            (Op::Sub, Ty::W1) => self.simplify_sub(a, b),
            (Op::Mul, _) => self.simplify_mul(a, b),
            (Op::MulHighU, _) => self.simplify_mul_high(a, b),
            (Op::MinU | Op::MaxU | Op::MinS | Op::MaxS, _) => self.simplify_extreme(inst.op, a, b),
            (Op::And | Op::Or | Op::Xor, Ty::Bool) => self.simplify_logic(inst.op, a, b),
            (Op::And, _) => self.simplify_and(a, b),
            (Op::Or | Op::Xor, _) => self.simplify_or(inst.op, a, b),
            (Op::Not, _) => self.simplify_not(a),
            (Op::Shl | Op::ShrU | Op::ShrS, Ty::W1) => self.simplify_shift(inst),
            (Op::BitFieldU | Op::BitFieldS, _) => self.simplify_field(inst),
            (Op::BitSelect, _) => self.simplify_bit_select(a, b, c),
            (Op::PackHalves, _) => self.simplify_pack(inst),
            (Op::Add | Op::Sub | Op::Shl | Op::ShrU | Op::ShrS, _) => self.simplify_on_pairs(inst.op, a, b),
            (Op::Extract, _) => self.simplify_extract(a, inst.imm),
            (Op::Compare(condition), _) => self.simplify_compare(condition, a, b),
            (Op::Select, _) => self.simplify_select(a, b, c),
            (Op::Float(op, precision), _) => self.simplify_float(op, precision, inst),
            (Op::FloatCompare(condition, precision), _) => self.simplify_float_compare(condition, precision, inst),
            (Op::Convert { from, to }, _) => self.simplify_convert(from, to, inst),
            (Op::Load(_) | Op::Store(_) | Op::Atomic(..), _) => self.simplify_access(inst),
            (op, _) if op.class() == Class::Convergent => self.simplify_lanes(inst),
            _ => None,
        }
    }

    /// The operands of `value`, if `op` makes it.
    #[inline(always)]
    pub(super) fn made_by(&self, op: Op, value: Value) -> Option<[Value; 3]> {
        let inst = self.draft.inst(value);
        (inst.op == op).then_some(inst.args)
    }

    /// The two operands of `value`, if `op` makes it and the second is a constant.
    #[inline(always)]
    pub(super) fn with_constant(&self, op: Op, value: Value) -> Option<(Value, u32)> {
        let [first, second, _] = self.made_by(op, value)?;
        Some((first, self.as_constant(second)?))
    }

    #[inline]
    pub(super) fn bits(&self, value: Value) -> u32 {
        self.draft.facts(value).bits
    }
}
