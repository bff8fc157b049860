//! Sums, products and extremes of words.

use crate::{Builder, Inst, Op, Value};

impl Builder {
    /// A word as another times a constant.
    #[inline(always)]
    pub(crate) fn as_multiple(&self, value: Value) -> Option<(Value, u32)> {
        let &Inst { op, args: [word, second, _], .. } = self.draft.inst(value);
        match op {
            Op::Mul => Some((word, self.as_constant(second)?)),
            Op::Shl => Some((word, 1 << (self.as_constant(second)? & 31))),
            _ => None,
        }
    }

    /// A word as another plus a constant.
    #[inline]
    pub(super) fn as_sum(&self, value: Value) -> Option<(Value, u32)> {
        let joined = || self.with_constant(Op::Or, value).filter(|&(word, bits)| self.bits(word) & bits == 0);
        self.with_constant(Op::Add, value).or_else(joined)
    }

    #[inline(always)]
    pub(super) fn simplify_add(&mut self, a: Value, b: Value) -> Option<Value> {
        if let Some(addend) = self.as_constant(b) {
            if addend == 0 {
                return Some(a);
            }
            if let Some((word, inner)) = self.as_sum(a) {
                return Some(self.binary_imm(Op::Add, word, inner.wrapping_add(addend)));
            }
            let [minuend, subtrahend, _] = self.made_by(Op::Sub, a)?;
            let minuend = self.constant(self.as_constant(minuend)?.wrapping_add(addend));
            return Some(self.sub(minuend, subtrahend));
        }
        for (difference, other) in [(a, b), (b, a)] {
            if let Some((dividend, _)) = self.as_rounded_down(other).filter(|&(_, rest)| rest == difference) {
                return Some(dividend);
            }
            match self.made_by(Op::Sub, difference) {
                Some([minuend, subtrahend, _]) if subtrahend == other => return Some(minuend),
                Some([zero, negated, _]) if self.upper_bound(zero) == 0 => return Some(self.sub(other, negated)),
                _ => {}
            }
        }
        self.join_fields(a, b).or_else(|| self.combine_multiples(a, b, 1))
    }

    /// `a + sign * b`, where both are multiples of one word.
    #[inline(always)]
    fn combine_multiples(&mut self, a: Value, b: Value, sign: i32) -> Option<Value> {
        let ((word, first), (other, second)) =
            (self.as_multiple(a).unwrap_or((a, 1)), self.as_multiple(b).unwrap_or((b, 1)));
        let factor = first.wrapping_add(second.wrapping_mul(sign as u32));
        // Any other product is slower than the sum.
        let is_cheap = word == other && (factor.count_ones() <= 1 || (self.upper_bound(word) | factor) >> 24 == 0);
        is_cheap.then(|| self.binary_imm(Op::Mul, word, factor))
    }

    pub(super) fn simplify_sub(&mut self, a: Value, b: Value) -> Option<Value> {
        if let Some(subtrahend) = self.as_constant(b) {
            return Some(self.binary_imm(Op::Add, a, subtrahend.wrapping_neg()));
        }
        match self.made_by(Op::Add, a) {
            Some([kept, cancelled, _] | [cancelled, kept, _]) if cancelled == b => return Some(kept),
            _ => {}
        }
        let [first, second, _] = self.draft.inst(b).args;
        match self.draft.inst(b).op {
            Op::Mul
                if let Some((dividend, remainder)) = self.as_rounded_down(b)
                    && dividend == a =>
            {
                return Some(remainder);
            }
            Op::Sub if first == a => return Some(second),
            Op::Sub if self.upper_bound(first) == 0 => return Some(self.add(a, second)),
            Op::Add if first == a => return Some(self.negate(second)),
            Op::Add if second == a => return Some(self.negate(first)),
            Op::And if let Some(part) = self.as_constant(second) => {
                let (word, whole) = self.with_constant(Op::And, a).unwrap_or((a, u32::MAX));
                if word == first && part & !whole == 0 {
                    return Some(self.binary_imm(Op::And, word, whole & !part));
                }
            }
            Op::Add if self.as_constant(a).is_some() && self.as_constant(second).is_some() => {
                let minuend = self.sub(a, second);
                return Some(self.sub(minuend, first));
            }
            _ => {}
        }
        self.combine_multiples(a, b, -1)
    }

    #[inline(always)]
    pub(super) fn simplify_mul(&mut self, a: Value, b: Value) -> Option<Value> {
        let Some(factor) = self.as_constant(b) else {
            let (flag, other) = [(a, b), (b, a)].into_iter().find(|&(flag, _)| self.as_flag(flag).is_some())?;
            let (condition, zero) = (self.as_flag(flag)?, self.constant(0));
            return Some(self.select(condition, other, zero));
        };
        match factor {
            0 => Some(b),
            u32::MAX => Some(self.negate(a)),
            _ if factor.is_power_of_two() => Some(self.binary_imm(Op::Shl, a, factor.ilog2())),
            _ => self.as_multiple(a).map(|(word, inner)| self.binary_imm(Op::Mul, word, inner.wrapping_mul(factor))),
        }
    }

    pub(super) fn simplify_mul_high(&mut self, a: Value, b: Value) -> Option<Value> {
        let factor = self.as_constant(b).filter(|factor| factor.is_power_of_two() && *factor > 1)?;
        Some(self.binary_imm(Op::ShrU, a, 32 - factor.ilog2()))
    }

    pub(super) fn simplify_extreme(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        if a == b {
            return Some(a);
        }
        let is_natural = self.draft.facts(a).either(self.draft.facts(b)).is_non_negative();
        match (op, self.as_constant(b)) {
            (Op::MinS, _) if is_natural => Some(self.binary(Op::MinU, a, b)),
            (Op::MaxS, _) if is_natural => Some(self.binary(Op::MaxU, a, b)),
            (Op::MinU, Some(limit)) if self.upper_bound(a) <= limit => Some(a),
            (Op::MaxU, Some(limit)) if self.upper_bound(a) <= limit => Some(b),
            (Op::MaxU, Some(0)) => Some(a),
            (_, Some(_)) => {
                let (word, inner) = self.with_constant(op, a)?;
                let limit = self.binary_imm(op, b, inner);
                Some(self.binary(op, word, limit))
            }
            _ => None,
        }
    }
}
