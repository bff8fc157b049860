//! Comparisons of integers, and logic on `Bool`s.

use crate::IntCondition::{self, Eq, LeS, LeU, LtS, LtU, Ne};
use crate::{Builder, Inst, Op, Ty, Value};

/// The comparison that holds when this one does not.
pub(crate) fn opposite(condition: IntCondition, a: Value, b: Value) -> (IntCondition, Value, Value) {
    match condition {
        Eq => (Ne, a, b),
        Ne => (Eq, a, b),
        LtU => (LeU, b, a),
        LeU => (LtU, b, a),
        LtS => (LeS, b, a),
        LeS => (LtS, b, a),
    }
}

impl Builder {
    #[inline(always)]
    pub(super) fn simplify_compare(&mut self, condition: IntCondition, a: Value, b: Value) -> Option<Value> {
        if a == b {
            return Some(self.boolean(matches!(condition, Eq | LeU | LeS)));
        }
        if self.ty(a) == Ty::W2 {
            return self.simplify_pair_compare(condition, a, b);
        }
        match condition {
            Eq | Ne => self.simplify_equality(condition, a, b),
            LtU | LeU => self.simplify_order(condition == LtU, a, b),
            LtS | LeS => {
                let is_natural = self.draft.facts(a).either(self.draft.facts(b)).is_non_negative();
                is_natural.then(|| self.compare(if condition == LtS { LtU } else { LeU }, a, b))
            }
        }
    }

    fn simplify_equality(&mut self, condition: IntCondition, a: Value, b: Value) -> Option<Value> {
        let wanted = self.as_constant(b)?;
        if wanted & !self.bits(a) != 0 || wanted > self.upper_bound(a) {
            return Some(self.boolean(condition == Ne));
        }
        let Inst { op, args: [first, second, _], .. } = *self.draft.inst(a);
        let wanted = match (op, self.draft.constant(second)) {
            (Op::Sub | Op::Xor, None) if wanted == 0 => return Some(self.compare(condition, first, second)),
            (Op::Add, Some(addend)) => wanted.wrapping_sub(addend),
            (Op::Xor, Some(flipped)) => wanted ^ flipped,
            (Op::Shl, Some(by @ ..32)) if self.bits(first).leading_zeros() >= by => wanted >> by,
            _ => return None,
        };
        let wanted = self.constant(wanted);
        Some(self.compare(condition, first, wanted))
    }

    fn simplify_order(&mut self, strict: bool, a: Value, b: Value) -> Option<Value> {
        let [(a_least, a_most), (b_least, b_most)] = [a, b].map(|value| self.range(value));
        let gap = u64::from(strict);
        if a_most + gap <= b_least || a_least + gap > b_most {
            return Some(self.boolean(a_most + gap <= b_least));
        }
        let (condition, tested) = match (self.as_constant(a), self.as_constant(b)) {
            (Some(_), _) if a_most + gap == 1 => (Ne, b),
            (_, Some(_)) if b_most == gap => (Eq, a),
            _ => return None,
        };
        let zero = self.constant(0);
        Some(self.compare(condition, tested, zero))
    }

    /// The least and the most that a word may be.
    fn range(&self, value: Value) -> (u64, u64) {
        let addend =
            || self.as_sum(value).filter(|&(word, addend)| self.upper_bound(word).checked_add(addend).is_some());
        let least = self.as_constant(value).or_else(|| Some(addend()?.1)).unwrap_or(0);
        (least.into(), self.upper_bound(value).into())
    }

    pub(super) fn simplify_not(&mut self, value: Value) -> Option<Value> {
        let Inst { op, args: [a, b, _], .. } = *self.draft.inst(value);
        match op {
            Op::Not => Some(a),
            Op::Compare(condition) => {
                let (condition, a, b) = opposite(condition, a, b);
                Some(self.compare(condition, a, b))
            }
            _ => None,
        }
    }

    pub(super) fn simplify_logic(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        for (known, other) in [(b, a), (a, b)] {
            match (op, self.truth(known)) {
                (_, None) => {}
                (Op::Xor, Some(true)) => return Some(self.not(other)),
                (Op::And, Some(truth @ false)) | (Op::Or, Some(truth @ true)) => return Some(self.boolean(truth)),
                _ => return Some(other),
            }
            if op != Op::Xor && self.made_by(op, other).is_some_and(|parts| parts[..2].contains(&known)) {
                return Some(other);
            }
        }
        if a == b {
            return Some(if op == Op::Xor { self.boolean(false) } else { a });
        }
        match (self.made_by(Op::Not, a), self.made_by(Op::Not, b)) {
            (_, Some([inner, ..])) if inner == a => Some(self.boolean(op != Op::And)),
            _ => None,
        }
    }
}
