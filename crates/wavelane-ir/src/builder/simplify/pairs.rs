//! Tuples, and 64-bit integers that need only 32-bit work.

use crate::IntCondition::{self, LeS, LeU, LtS, LtU};
use crate::{Builder, Inst, Op, Value};

impl Builder {
    /// The low word of a pair whose high word is zero.
    #[inline]
    pub(in crate::builder) fn as_narrow(&self, pair: Value) -> Option<Value> {
        self.with_constant(Op::Tuple, pair).filter(|&(_, high)| high == 0).map(|(low, _)| low)
    }

    /// The value that a tuple's words were all extracted from.
    pub(in crate::builder) fn whole_of(&self, inst: &Inst) -> Option<Value> {
        let words = inst.operands(&self.draft.pool);
        let [whole, ..] = self.made_by(Op::Extract, *words.last()?)?;
        let is_part = |(index, &word): (u32, &Value)| {
            let part = self.draft.inst(word);
            (part.op, part.args[0], part.imm) == (Op::Extract, whole, index)
        };
        (self.ty(whole) == inst.ty && (0..).zip(words).all(is_part)).then_some(whole)
    }

    /// The low word of a sum or of a shift left needs no high words.
    pub(super) fn simplify_extract(&mut self, pair: Value, index: u32) -> Option<Value> {
        let Inst { op, args: [a, b, _], .. } = *self.draft.inst(pair);
        let b = match op {
            Op::Add | Op::Sub if index == 0 => self.extract(b, 0),
            Op::Shl if index == 0 && self.upper_bound(b) < 32 => b,
            _ => return None,
        };
        let a = self.extract(a, 0);
        Some(self.binary(op, a, b))
    }

    pub(super) fn simplify_on_pairs(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        if self.draft.constant_bits(b) == Some(0) {
            return Some(a);
        }
        match op {
            Op::Add => self.simplify_pair_sum(a, b),
            Op::Sub => {
                let negated = self.constant64(self.as_constant64(b)?.wrapping_neg());
                Some(self.add(a, negated))
            }
            _ => self.simplify_pair_shift(op, a, self.as_constant(b)? & 63),
        }
    }

    fn simplify_pair_sum(&mut self, a: Value, b: Value) -> Option<Value> {
        if let (Some([pair, inner, _]), Some(addend)) = (self.made_by(Op::Add, a), self.as_constant64(b)) {
            let both = self.constant64(self.as_constant64(inner)?.wrapping_add(addend));
            return Some(self.add(pair, both));
        }
        let ([a_low, a_high, _], [b_low, b_high, _]) = (self.made_by(Op::Tuple, a)?, self.made_by(Op::Tuple, b)?);
        self.upper_bound(a_low).checked_add(self.upper_bound(b_low))?;
        let words = [self.add(a_low, b_low), self.add(a_high, b_high)];
        Some(self.tuple(&words))
    }

    fn simplify_pair_shift(&mut self, op: Op, pair: Value, by: u32) -> Option<Value> {
        let words = match (op, by, self.as_narrow(pair)) {
            (_, 0, _) => return Some(pair),
            (Op::Shl, 32.., _) => {
                let low = self.extract(pair, 0);
                [self.constant(0), self.binary_imm(op, low, by - 32)]
            }
            (_, 32.., _) => {
                let high = self.extract(pair, 1);
                let low = self.binary_imm(op, high, by - 32);
                return Some(self.widen(op == Op::ShrS, low));
            }
            (Op::Shl, _, Some(low)) => [self.binary_imm(op, low, by), self.binary_imm(Op::ShrU, low, 32 - by)],
            (_, _, Some(low)) => [self.binary_imm(Op::ShrU, low, by), self.constant(0)],
            _ => return None,
        };
        Some(self.tuple(&words))
    }

    pub(super) fn simplify_pair_compare(&mut self, condition: IntCondition, a: Value, b: Value) -> Option<Value> {
        let ([a_low, a_high, _], [b_low, b_high, _]) = (self.made_by(Op::Tuple, a)?, self.made_by(Op::Tuple, b)?);
        let unsigned = match condition {
            LtS => LtU,
            LeS => LeU,
            other => other,
        };
        (a_high == b_high).then(|| self.compare(unsigned, a_low, b_low))
    }
}
