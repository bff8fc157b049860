//! Conditions. Each `Bool` is a mask: a scalar one is all ones or all zeros, and any other has a bit for each lane.

use wavelane_ir::{Op as IrOp, Value};
use wavelane_isa::Op;

use super::Selector;
use crate::machine::{Inst, Kind, Operand};

impl Selector<'_> {
    /// The condition under any `Not`s, and whether it has the same value.
    pub(super) fn past_nots(&self, mut condition: Value) -> (Value, bool) {
        let mut sense = true;
        while self.kernel.inst(condition).op == IrOp::Not {
            (condition, sense) = (self.kernel.inst(condition).args[0], !sense);
        }
        (condition, sense)
    }

    fn is_compare(&self, value: Value) -> bool {
        matches!(self.kernel.inst(value).op, IrOp::Compare(_) | IrOp::FloatCompare(..))
    }

    fn is_scalar_compare(&self, value: Value) -> bool {
        self.is_compare(value) && self.plan.is_on_salu(value)
    }

    fn is_sole_vector_compare(&self, value: Value) -> bool {
        self.is_compare(value) && !self.plan.is_on_salu(value) && self.plan.uses(value) == 1
    }

    /// Whether the mask has no bits in lanes that are off.
    fn is_clear_outside(&self, condition: Value) -> bool {
        self.lanes.are_all_on() || self.held[condition.index()].clear_outside == self.lanes.id
    }

    pub(super) fn mark_clear_outside(&mut self, condition: Value) {
        self.held[condition.index()].clear_outside = self.lanes.id;
    }

    /// The active lanes in which the condition holds.
    pub(super) fn active_mask(&mut self, condition: Value) -> Operand {
        match self.get(condition) {
            Operand::ONES => self.saved_exec(),
            mask if mask == Operand::ZERO || self.is_clear_outside(condition) => mask,
            mask => self.salu(self.masks.and, [mask, Operand::EXEC]),
        }
    }

    /// Sets SCC if the condition holds in any active lane.
    pub(super) fn test_any(&mut self, condition: Value) {
        let mask = self.get(condition);
        if self.plan.is_scalar(condition) || self.is_clear_outside(condition) {
            self.salu(self.masks.differs, [mask, Operand::ZERO]);
        } else {
            self.salu(self.masks.and, [mask, Operand::EXEC]);
        }
    }

    /// Puts a uniform condition in SCC, or else its opposite, and says whether it was the condition.
    pub(super) fn test(&mut self, condition: Value) -> bool {
        let (base, sense) = self.past_nots(condition);
        if self.scc != Some(base) {
            if self.is_scalar_compare(base) {
                self.scalar_compare(base);
            } else {
                self.test_any(base);
            }
            self.scc = Some(base);
        }
        sense
    }

    /// A uniform choice, by `s_cselect`.
    fn scalar_choice(&mut self, select: Op, condition: Value, [yes, no]: [Operand; 2]) -> Operand {
        let holds = self.test(condition);
        self.salu(select, if holds { [yes, no] } else { [no, yes] })
    }

    /// The `Bool` that has just been put in SCC.
    pub(super) fn bool_from_scc(&mut self, value: Value) -> Operand {
        self.scc = Some(value);
        self.scalar_bool_from_test(value)
    }

    fn scalar_bool_from_test(&mut self, condition: Value) -> Operand {
        let mask = self.scalar_choice(self.masks.select, condition, [Operand::ONES, Operand::ZERO]);
        self.code.mark(mask, |register| register.prefers_vcc = true);
        mask
    }

    /// A uniform condition as all ones or all zeros.
    pub(super) fn scalar_bool(&mut self, condition: Value) -> Operand {
        if self.plan.is_scalar(condition) { self.get(condition) } else { self.scalar_bool_from_test(condition) }
    }

    /// Switches off the lanes in which the condition fails.
    pub(super) fn narrow(&mut self, condition: Value) {
        let (base, sense) = self.past_nots(condition);
        // Where `v_cmpx` writes a mask as well, it saves nothing.
        if self.target.null_register && self.is_sole_vector_compare(base) && self.plan.uses(condition) == 1 {
            return self.narrow_by_compare(base, sense);
        }
        let (op, inverse) =
            if sense { (self.masks.and, self.masks.and_not) } else { (self.masks.and_not, self.masks.and) };
        self.push(Inst::new(op, Operand::EXEC, [Operand::EXEC, self.get(base)]).of_kind(Kind::Narrow { inverse }));
    }

    /// A `Select` of words.
    pub(super) fn choose(&mut self, value: Value) -> Operand {
        let [condition, yes, no] = self.kernel.inst(value).args;
        if self.plan.is_on_salu(value) {
            let choices = [self.scalar(yes), self.scalar(no)];
            return self.scalar_choice(Op::SCselectB32, condition, choices);
        }
        let (base, sense) = self.past_nots(condition);
        let (yes, no) = if sense { (yes, no) } else { (no, yes) };
        self.valu(Op::VCndmaskB32, [self.get(no), self.get(yes), self.get(base)])
    }

    /// `And`, `Or`, `Xor`, `Not` or `Select` of `Bool`s.
    pub(super) fn logic(&mut self, value: Value) -> Operand {
        let inst = self.kernel.inst(value);
        let [a, b, c] = inst.args;
        match inst.op {
            IrOp::Not if self.is_scalar_compare(a) => self.scalar_bool_from_test(value),
            IrOp::Not if self.plan.is_scalar(a) => self.salu(self.masks.not, [self.get(a)]),
            IrOp::Not => {
                self.mark_clear_outside(value);
                if self.is_sole_vector_compare(a) {
                    return self.vector_compare(a, false);
                }
                self.salu(self.masks.and_not, [Operand::EXEC, self.get(a)])
            }
            IrOp::Select if !self.divergence.is_divergent(a) => {
                self.scalar_choice(self.masks.select, a, [self.get(b), self.get(c)])
            }
            IrOp::Select => {
                let yes = self.salu(self.masks.and, [self.get(b), self.get(a)]);
                let no = self.salu(self.masks.and_not, [self.get(c), self.get(a)]);
                self.salu(self.masks.or, [yes, no])
            }
            op => self.binary_logic(value, op, a, b),
        }
    }

    fn binary_logic(&mut self, value: Value, op: IrOp, a: Value, b: Value) -> Operand {
        // The later operand is the likelier to be in SCC still.
        for (condition, other) in [(a.max(b), a.min(b)), (a.min(b), a.max(b))] {
            if op != IrOp::Xor && self.is_scalar_compare(self.past_nots(condition).0) {
                if op == IrOp::And && self.is_clear_outside(other) {
                    self.mark_clear_outside(value);
                }
                let other = self.get(other);
                let choices = if op == IrOp::And { [other, Operand::ZERO] } else { [Operand::ONES, other] };
                return self.scalar_choice(self.masks.select, condition, choices);
            }
        }

        let negated = |value| match self.sole(value) {
            Some((IrOp::Not, [inner, ..])) if !self.is_sole_vector_compare(inner) => Some(inner),
            _ => None,
        };
        let (a, b) = if negated(a).is_some() { (b, a) } else { (a, b) };
        let (clear_a, clear_b) = (self.is_clear_outside(a), self.is_clear_outside(b));
        let (instruction, b, is_clear) = match (op, negated(b)) {
            (IrOp::And, Some(inner)) => (self.masks.and_not, inner, clear_a),
            (IrOp::And, None) => (self.masks.and, b, clear_a || clear_b),
            (IrOp::Or, Some(inner)) => (self.masks.or_not, inner, false),
            (IrOp::Or, None) => (self.masks.or, b, clear_a && clear_b),
            _ => (self.masks.xor, b, clear_a && clear_b),
        };
        let result = self.salu(instruction, [self.get(a), self.get(b)]);
        self.code.mark(result, |register| register.prefers_vcc = true);
        if is_clear {
            self.mark_clear_outside(value);
        }
        // SCC tells whether any bit is set.
        if self.plan.is_scalar(value) || (self.is_clear_outside(value) && !self.divergence.is_divergent(value)) {
            self.scc = Some(value);
        }
        result
    }
}
