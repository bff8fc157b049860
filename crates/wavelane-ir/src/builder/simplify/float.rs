//! Floats and conversions. What is not exact may lose the sign of a zero, and have its constant factors combined.

use super::bits::LOW_HALF;
use crate::FloatOp::{self, Abs, Add, Fma, Max, Min, Mul, Neg, Rcp, Rsq, Sqrt, Trunc};
use crate::Precision::{self, F16, F16x2, F32};
use crate::evaluate::to_float;
use crate::{Builder, EarlyOp, FloatCondition, Inst, Number, Op, Value};

const WIDEN: Op = Op::Convert { from: Number::F16, to: Number::F32 };
/// How many operations deep pairs of halves are followed.
const PACKING_DEPTH: u32 = 3;

impl Builder {
    fn as_number(&self, precision: Precision, value: Value) -> Option<f64> {
        let bits = self.draft.constant_bits(value)?;
        (precision != F16x2 || bits >> 16 == bits & 0xffff).then(|| to_float(precision, bits))
    }

    /// Drops whatever only changes the unused bits of 16-bit operands.
    #[inline]
    fn bare_halves(&self, inst: &mut Inst) {
        for operand in &mut inst.args[..usize::from(inst.arity)] {
            *operand = self.only_for(LOW_HALF, *operand);
        }
    }

    #[inline(always)]
    pub(super) fn simplify_float(&mut self, op: FloatOp, precision: Precision, inst: &mut Inst) -> Option<Value> {
        if precision == F16 && op != FloatOp::Ldexp {
            self.bare_halves(inst);
        }
        let [a, b, c] = inst.args;
        let Inst { op: inner, args: [source, ..], flags: inner_flags, .. } = *self.draft.inst(a);
        let is_from = |op: FloatOp| inner == Op::Float(op, precision);
        match op {
            Add => self.is_zero_addend(precision, b).then_some(a),
            Mul => self.simplify_product(precision, a, b),
            Fma if self.is_zero_addend(precision, c) => Some(self.float(Mul, precision, &[a, b])),
            Fma if self.as_number(precision, b)?.abs() == 1.0 => {
                let product = self.float(Mul, precision, &[a, b]);
                // Exact, so that it is not fused with a product that was meant to be rounded.
                self.set_exact(true);
                Some(self.float(Add, precision, &[product, c]))
            }
            Min | Max if a == b => Some(a),
            Neg if is_from(Neg) => Some(source),
            Abs if is_from(Neg) || is_from(Abs) => Some(self.float(Abs, precision, &[source])),
            Rcp if is_from(Sqrt) && precision == F32 && !inst.flags.is_exact() && !inner_flags.is_exact() => {
                Some(self.float(Rsq, precision, &[source]))
            }
            _ => None,
        }
    }

    fn is_zero_addend(&self, precision: Precision, value: Value) -> bool {
        self.as_number(precision, value)
            .is_some_and(|number| number == 0.0 && (number.is_sign_negative() || !self.exact))
    }

    fn simplify_product(&mut self, precision: Precision, a: Value, b: Value) -> Option<Value> {
        let factor = self.as_number(precision, b)?;
        if factor.abs() == 1.0 {
            return Some(if factor < 0.0 { self.float(Neg, precision, &[a]) } else { a });
        }
        let [source, inner, _] = self.made_by(Op::Float(Mul, F32), a).filter(|_| precision == F32)?;
        let both = factor * self.as_number(F32, inner)?;
        // Factors far from 1 are how programs scale past overflow, or force a rounding.
        let is_moderate = [factor, both].iter().all(|number| (1e-6..1e6).contains(&number.abs()));
        (is_moderate && !self.exact && !self.draft.inst(a).flags.is_exact()).then(|| {
            let both = self.float_constant(F32, both);
            self.float(Mul, F32, &[source, both])
        })
    }

    /// Two like operations on halves as one packed operation, if that needs no more packing than their results do.
    pub(super) fn pack_operations(&mut self, low: Value, high: Value) -> Option<Value> {
        if let Some(([condition, a, b], [other, c, d])) =
            self.made_by(Op::Select, low).zip(self.made_by(Op::Select, high))
            && condition == other
            && self.packs_needed(a, c, PACKING_DEPTH) + self.packs_needed(b, d, PACKING_DEPTH) <= 1
        {
            let (yes, no) = (self.binary(Op::PackHalves, a, c), self.binary(Op::PackHalves, b, d));
            return Some(self.select(condition, yes, no));
        }
        let (op, pairs) = self.operand_pairs(low, high)?;
        if pairs.clone().map(|(low, high)| self.packs_needed(low, high, PACKING_DEPTH)).sum::<u32>() > 1 {
            return None;
        }
        let (mut operands, inst) = ([Value::ROOT; 3], *self.draft.inst(low));
        for (operand, (low, high)) in operands.iter_mut().zip(pairs) {
            *operand = self.binary(Op::PackHalves, low, high);
        }
        self.set_exact(inst.flags.is_exact());
        Some(self.float(op, F16x2, &operands[..inst.arity.into()]))
    }

    /// Two components of a vector of halves, as the halves of one packed operation if that is no more work.
    pub(crate) fn pair_components(&mut self, [low, high]: [Value; 2]) -> [Value; 2] {
        let exact = self.exact;
        let packed = self.enabled.simplify.then(|| self.pack_operations(low, high)).flatten();
        self.set_exact(exact);
        packed.map_or([low, high], |packed| [packed, self.binary_imm(Op::ShrU, packed, 16)])
    }

    fn operand_pairs(
        &self,
        low: Value,
        high: Value,
    ) -> Option<(FloatOp, impl Iterator<Item = (Value, Value)> + Clone + use<>)> {
        let (first, mut second) = (*self.draft.inst(low), *self.draft.inst(high));
        let Op::Float(op @ (Add | Mul | Fma | Min | Max | Neg), F16) = first.op else { return None };
        if (first.op, first.flags) != (second.op, second.flags) || low == high {
            return None;
        }
        let matches = |index: usize, other: usize| self.is_packed(first.args[index], second.args[other]);
        if op != Neg && (matches(0, 1) || matches(1, 0)) && !matches(0, 0) {
            second.args.swap(0, 1);
        }
        Some((op, first.args.into_iter().zip(second.args).take(first.arity.into())))
    }

    /// Whether a packed operation can read both halves as they are, or will once variables have been paired.
    fn is_packed(&self, low: Value, high: Value) -> bool {
        let word = |half: Value| self.with_constant(Op::ShrU, half).filter(|&(_, by)| by == 16).map_or(half, |it| it.0);
        let is_variable =
            |half: Value| matches!(self.draft.inst(half).op, Op::Param | Op::Early(EarlyOp::LoadSlot { .. }));
        word(low) == word(high)
            || self.as_constant(low).and(self.as_constant(high)).is_some()
            || (is_variable(low) && is_variable(high))
    }

    fn packs_needed(&self, low: Value, high: Value, depth: u32) -> u32 {
        match self.operand_pairs(low, high) {
            _ if self.is_packed(low, high) => 0,
            Some((_, pairs)) if depth > 0 => {
                pairs.map(|(low, high)| self.packs_needed(low, high, depth - 1)).sum::<u32>().min(1)
            }
            _ => 1,
        }
    }

    pub(super) fn simplify_float_compare(
        &mut self,
        condition: FloatCondition,
        precision: Precision,
        inst: &mut Inst,
    ) -> Option<Value> {
        if precision == F16 {
            self.bare_halves(inst);
        }
        let is_strict = matches!(condition, FloatCondition::Lt | FloatCondition::Lg);
        (is_strict && inst.args[0] == inst.args[1]).then(|| self.boolean(false))
    }

    pub(super) fn simplify_convert(&mut self, from: Number, to: Number, inst: &mut Inst) -> Option<Value> {
        if from == Number::F16 {
            self.bare_halves(inst);
        }
        let value = inst.args[0];
        let Inst { op: inner, args: [a, b, _], flags, .. } = *self.draft.inst(value);
        match (from, to, inner) {
            (Number::I32, ..) if self.draft.facts(value).is_non_negative() => {
                Some(self.convert(Number::U32, to, value))
            }
            (Number::U32, Number::F32, Op::ShrU) if self.upper_bound(value) <= 0xff => {
                // As a field, a byte is picked by the conversion itself.
                let width = self.as_constant(b).filter(|by| [8, 16].contains(by)).map(|_| self.constant(8))?;
                inst.args[0] = self.bit_field(false, a, b, width);
                None
            }
            (Number::F32, Number::U32 | Number::I32, Op::Float(Trunc, F32)) => Some(self.convert(from, to, a)),
            (Number::F32, Number::F16, _) if inner == WIDEN => Some(a),
            // A single has over twice a half's digits, so rounding twice does no harm.
            (Number::F32, Number::F16, Op::Float(op @ (Add | Mul | Min | Max), F32)) => {
                let halves = [self.made_by(WIDEN, a)?[0], self.made_by(WIDEN, b)?[0]];
                self.set_exact(flags.is_exact() || op == Add || op == Mul);
                Some(self.float(op, F16, &halves))
            }
            _ => None,
        }
    }
}
