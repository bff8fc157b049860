//! Selects, and operations on a select of constants.

use crate::IntCondition::{Eq, LeS, LeU, LtS, LtU, Ne};
use crate::{Builder, Inst, Op, Ty, Value, evaluate};

impl Builder {
    /// The condition of a word that is 1 if it holds and 0 if not.
    pub(super) fn as_flag(&self, value: Value) -> Option<Value> {
        let [condition, one, zero] = self.made_by(Op::Select, value)?;
        (self.as_constant(one) == Some(1) && self.as_constant(zero) == Some(0)).then_some(condition)
    }

    pub(super) fn simplify_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        if a == b || self.draft.inst(b).op == Op::Undef {
            return Some(a);
        }
        if self.draft.inst(a).op == Op::Undef {
            return Some(b);
        }
        let arm = |value: Value, index: usize| match self.made_by(Op::Select, value) {
            Some(inner) if inner[0] == condition => inner[index],
            _ => value,
        };
        let arms = (arm(a, 1), arm(b, 2));
        if arms != (a, b) {
            return Some(self.select(condition, arms.0, arms.1));
        }
        if self.ty(a) == Ty::Bool
            && let Some(logic) = self.select_as_logic(condition, a, b)
        {
            return Some(logic);
        }
        let Inst { op, args: [left, right, _], .. } = *self.draft.inst(condition);
        let (least, most) = match op {
            Op::Not => return Some(self.select(left, b, a)),
            _ if (left, right) != (a, b) && (left, right) != (b, a) => return None,
            Op::Compare(Eq) => return Some(b),
            Op::Compare(Ne) => return Some(a),
            Op::Compare(LtU | LeU) => (Op::MinU, Op::MaxU),
            Op::Compare(LtS | LeS) => (Op::MinS, Op::MaxS),
            _ => return None,
        };
        Some(self.binary(if left == a { least } else { most }, a, b))
    }

    fn select_as_logic(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let if_true = if a == condition { Some(true) } else { self.truth(a) };
        let if_false = if b == condition { Some(false) } else { self.truth(b) };
        let (op, negates, other) = match (if_true, if_false) {
            (Some(true), _) => (Op::Or, false, if if_false == Some(false) { condition } else { b }),
            (_, Some(false)) => (Op::And, false, a),
            (Some(false), _) => (Op::And, true, b),
            (_, Some(true)) => (Op::Or, true, a),
            (None, None) => return None,
        };
        let condition = if negates { self.not(condition) } else { condition };
        Some(self.binary(op, condition, other))
    }

    /// An operation on constants and a select of constants, where a zero among the results keeps the new select cheap.
    #[inline]
    pub(super) fn fold_into_select(&mut self, inst: &Inst) -> Option<Value> {
        if inst.arity > 2 {
            return None;
        }
        let [condition, a, b] = self.made_by(Op::Select, inst.args[0])?;
        let other = if inst.arity == 2 { self.as_constant(inst.args[1])? } else { 0 };
        let result = |arm: Value| evaluate(inst, &[self.as_constant(arm)?, other]);
        let results = [result(a)?, result(b)?];
        (inst.ty == Ty::Bool || results.contains(&0)).then(|| {
            let [a, b] = results.map(|word| self.build(Inst::new(Op::Const, inst.ty, &[], word)));
            self.select(condition, a, b)
        })
    }
}
