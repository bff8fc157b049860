//! Passes a jump's operands to its target's `Param`s.
//!
//! A `Param` is a register that each jump writes. A VGPR takes only the jumping lanes' values by itself. A lane mask
//! that several groups of lanes fill starts empty, and each group adds its bits.

use wavelane_ir::{Op as IrOp, Ty, Value};

use super::Selector;
use crate::machine::{Class, Inst, Kind, Operand};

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

    pub(super) fn create_params(&mut self, construct: Value) {
        let carried = self.kernel.inst(construct).op == IrOp::Loop;
        for param in self.params(construct) {
            let register = match self.kernel.inst(param).ty {
                Ty::Bool => self.new_mask(),
                ty if self.plan.is_scalar(param) => self.code.new_register(Class::Scalar, ty.words()),
                ty => self.new_vector(ty.words()),
            };
            self.code.mark(register, |register| (register.joins, register.carried) = (true, carried));
            self.held[param.index()].operand = register;
            if self.plan.is_masked(construct) && self.is_lane_mask(param) {
                self.push(Inst::copy(register, Operand::ZERO));
            } else if self.plan.is_masked(construct) && !register.is_vector() {
                // It must outlast whatever the wave runs between the jump and the `End`.
                self.push(Inst::pseudo(Kind::Undefined, register));
            }
        }
    }

    pub(super) fn receive_params(&mut self, construct: Value) {
        if self.plan.is_masked(construct) {
            for param in self.params(construct) {
                self.held[param.index()].clear_outside = if self.is_lane_mask(param) { self.lanes.id } else { 0 };
            }
        }
    }

    /// Such a copy can never vanish, and lanes that do not jump lose nothing by it.
    fn is_worth_hoisting(&self, param: Value, operand: Value) -> bool {
        let is_defined = self.kernel.inst(operand).op != IrOp::Undef;
        is_defined && self.plan.is_scalar(operand) && !self.is_lane_mask(param)
    }

    /// Does ahead of a divergent `If` the copies that would keep one of its arms from being empty.
    pub(super) fn hoist_operands(&mut self, jump: Value) {
        for (param, operand) in self.passed(jump, Value(self.kernel.inst(jump).imm)) {
            if self.is_worth_hoisting(param, operand) {
                self.plan_moves(param, operand);
            }
        }
        self.make_moves();
    }

    /// Whether the jump's copies can run with no lane on.
    pub(super) fn passes_harmlessly(&self, jump: Value, hoisted: bool) -> bool {
        let mut passed = self.passed(jump, Value(self.kernel.inst(jump).imm));
        passed
            .all(|(param, operand)| !self.plan.is_scalar(param) || (hoisted && self.is_worth_hoisting(param, operand)))
    }

    pub(super) fn pass_operands(&mut self, jump: Value, target: Value, hoisted: bool) {
        let is_masked = self.plan.is_masked(target);
        for (param, operand) in self.passed(jump, target) {
            let register = self.get(param);
            if self.kernel.inst(operand).op == IrOp::Undef {
                if register.is_vector() || !is_masked {
                    self.moves.push((register, Operand::NONE));
                }
            } else if is_masked && self.is_lane_mask(param) {
                self.add_lanes(register, operand, target);
            } else if !(hoisted && self.is_worth_hoisting(param, operand)) {
                self.plan_moves(param, operand);
            }
        }
        self.make_moves();
    }

    fn plan_moves(&mut self, param: Value, operand: Value) {
        let register = self.get(param);
        if self.kernel.inst(param).ty == Ty::Bool {
            let mask = if self.plan.is_scalar(param) { self.scalar_bool(operand) } else { self.get(operand) };
            return self.moves.push((register, mask));
        }
        for at in 0..register.words.into() {
            self.moves.push((register.word(at), self.word(operand, at)));
        }
    }

    /// The moves happen at once, so one that reads a loop's `Param` takes a copy first.
    fn make_moves(&mut self) {
        let mut moves = std::mem::take(self.moves);
        let is_carried = |this: &Self, at: Operand| at.is_virtual() && this.code.registers[at.value as usize].carried;
        for (to, from) in &mut moves {
            if to != from && is_carried(self, *to) && is_carried(self, *from) {
                let copy = self.code.new_register(to.class, to.words.into());
                self.move_word(copy, *from);
                *from = copy;
            }
        }
        for (to, from) in moves.drain(..).filter(|(to, from)| to != from) {
            if from == Operand::NONE {
                self.push(Inst::pseudo(Kind::Undefined, to));
                continue;
            }
            if from.class == to.class {
                self.code.mark(from, |register| register.joins = true);
            }
            self.move_word(to, from);
        }
        *self.moves = moves;
    }

    /// Sets in `mask` the bits of the active lanes for which `condition` holds.
    fn add_lanes(&mut self, mask: Operand, condition: Value, target: Value) {
        let (frame, top) = (self.frames[self.frame_of(target)], self.frames[self.frames.len() - 1]);
        let bits = match self.known_in_arm(condition) {
            Some(false) => return,
            Some(true) => Operand::EXEC,
            None => self.active_mask(condition),
        };
        let is_first = !frame.reached && frame.arm == frame.opener && frame.loop_depth == top.loop_depth;
        if is_first {
            self.code.mark(bits, |register| register.joins = true);
            self.push(Inst::copy(mask, bits));
        } else {
            self.push(Inst::new(self.masks.or, mask, [mask, bits]));
        }
    }

    /// A condition's value, if it is a constant or decides the arm that we are in.
    fn known_in_arm(&self, condition: Value) -> Option<bool> {
        let top = self.frames[self.frames.len() - 1];
        let opener = self.kernel.inst(top.opener);
        let ((base, sense), (tested, tested_sense)) = (self.past_nots(condition), self.past_nots(opener.args[0]));
        if opener.op == IrOp::If && base == tested {
            return Some((sense == tested_sense) == (top.arm == top.opener));
        }
        self.kernel.constant(condition).map(|bit| bit != 0)
    }
}
