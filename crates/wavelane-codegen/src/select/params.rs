//! Turns each `Param` into a block parameter, and a jump's operands into arguments.
//!
//! Where lanes arrive in groups, a condition that differs between lanes is the union of what each group passes.

use wavelane_ir::{Op as IrOp, Ty, Value};

use super::Selector;
use crate::machine::{Arg, BlockId, Class, Inst, Operand, Param};

/// A jump whose scalar operands were copied to VGPRs ahead of its `If`.
#[derive(Clone, Copy)]
pub struct Hoisted {
    pub jump: Value,
    /// Where its copies start in [`Selector::hoisted`].
    first: usize,
}

impl<'a> Selector<'a> {
    fn params(&self, construct: Value) -> impl Iterator<Item = Value> + use<'a> {
        let kernel = self.kernel;
        let is_own = move |param: &Value| {
            kernel.insts.get(param.index()).is_some_and(|inst| inst.op == IrOp::Param && inst.imm == construct.0)
        };
        (kernel.first_param(construct).0..).map(Value).take_while(is_own)
    }

    /// Each `Param` of a jump's target, with the jump's value for it.
    fn passed(&self, jump: Value, target: Value) -> impl Iterator<Item = (Value, Value)> + use<'a> {
        (self.kernel.first_param(target).0..).map(Value).zip(self.kernel.args(jump).iter().copied())
    }

    fn is_lane_mask(&self, value: Value) -> bool {
        self.kernel.inst(value).ty == Ty::Bool && !self.plan.is_scalar(value)
    }

    pub(super) fn create_params(&mut self, construct: Value, block: BlockId) {
        for param in self.params(construct) {
            let value = match self.kernel.inst(param).ty {
                Ty::Bool => self.new_mask(),
                ty if self.plan.is_scalar(param) => self.code.new_value(Class::Scalar, ty.words()),
                ty => self.new_vector(ty.words()),
            };
            self.held[param.index()].operand = value;
            let is_union = self.plan.is_masked(construct) && self.is_lane_mask(param);
            self.code.push_param(block, Param { value, is_union });
        }
    }

    pub(super) fn add_union_param(&mut self, block: BlockId) -> Operand {
        let value = self.new_mask();
        self.code.push_param(block, Param { value, is_union: true });
        value
    }

    pub(super) fn receive_params(&mut self, construct: Value) {
        if self.plan.is_masked(construct) {
            for param in self.params(construct) {
                self.held[param.index()].clear_outside = if self.is_lane_mask(param) { self.lanes.id } else { 0 };
            }
        }
    }

    /// A copy from an SGPR or a constant to a VGPR can never be coalesced.
    fn is_worth_hoisting(&self, param: Value, operand: Value) -> bool {
        self.kernel.inst(operand).op != IrOp::Undef && self.plan.is_scalar(operand) && self.get(param).is_vector()
    }

    /// Does ahead of a divergent `If` the copies that would keep one of its sides from being empty.
    pub(super) fn hoist_operands(&mut self, jump: Value) -> Hoisted {
        let first = self.hoisted.len();
        for (param, operand) in self.passed(jump, Value(self.kernel.inst(jump).imm)) {
            if self.is_worth_hoisting(param, operand) {
                for at in 0..self.kernel.inst(operand).ty.words() {
                    let copy = self.new_vector(1);
                    self.push(Inst::copy(copy, self.word(operand, at)));
                    self.hoisted.push(copy);
                }
            }
        }
        Hoisted { jump, first }
    }

    /// Whether the jump's arguments can be passed with no lane on.
    pub(super) fn passes_harmlessly(&self, jump: Value) -> bool {
        self.passed(jump, Value(self.kernel.inst(jump).imm)).all(|(param, _)| !self.plan.is_scalar(param))
    }

    pub(super) fn pass_operands(&mut self, jump: Value, target: Value, mut hoisted: Option<Hoisted>) {
        for (param, operand) in self.passed(jump, target) {
            let (to, is_undefined) = (self.get(param), self.kernel.inst(operand).op == IrOp::Undef);
            if self.plan.is_masked(target) && self.is_lane_mask(param) {
                if !is_undefined {
                    self.pass_lanes(to, operand);
                }
            } else if is_undefined {
                self.pass(to, Operand::UNDEF);
            } else if self.kernel.inst(param).ty == Ty::Bool {
                let mask = if self.plan.is_scalar(param) { self.scalar_bool(operand) } else { self.get(operand) };
                self.pass(to, mask);
            } else if let Some(hoisted) = hoisted.as_mut().filter(|_| self.is_worth_hoisting(param, operand)) {
                for word in to.each_word() {
                    self.pass(word, self.hoisted[hoisted.first]);
                    hoisted.first += 1;
                }
            } else {
                for (at, word) in to.each_word().enumerate() {
                    let from = self.word(operand, at);
                    let from = if to.is_vector() { from } else { self.first_lane(from) };
                    self.pass(word, from);
                }
            }
        }
    }

    pub(super) fn pass(&mut self, to: Operand, from: Operand) {
        self.code.push_arg(self.block, Arg { to, from });
    }

    /// Adds to `union` the active lanes for which `condition` holds.
    fn pass_lanes(&mut self, union: Operand, condition: Value) {
        let lanes = match self.known_in_side(condition) {
            Some(false) => return,
            Some(true) => Operand::EXEC,
            None => self.active_mask(condition),
        };
        self.pass(union, lanes);
    }

    /// A condition's value, if it is a constant or decides the side that we are in.
    fn known_in_side(&self, condition: Value) -> Option<bool> {
        let top = self.frames[self.frames.len() - 1];
        let opener = self.kernel.inst(top.opener);
        let ((base, sense), (tested, tested_sense)) = (self.past_nots(condition), self.past_nots(opener.args[0]));
        if opener.op == IrOp::If && base == tested {
            return Some((sense == tested_sense) == (top.side == top.opener));
        }
        self.kernel.constant(condition).map(|bit| bit != 0)
    }
}
