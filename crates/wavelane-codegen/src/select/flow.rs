//! Turns constructs into branches and execution masks, with lanes rejoining at each `End`.
//!
//! Lanes wait at a *resume point*: the `Else` and `End` of a divergent `If`, and the `End` of a `Block` that some jump
//! reaches across another resume point. Whenever EXEC may have become empty, the wave branches to the innermost one.
//! A jump that crosses none is a plain branch.

use wavelane_ir::{Op as IrOp, Value};
use wavelane_isa::{Modifiers, Op};

use super::Selector;
use super::masks::Lanes;
use crate::finish::Label;
use crate::machine::{Inst, Kind, Operand};

#[derive(Clone, Copy)]
enum Role {
    /// The lanes that enter move as one, or wait elsewhere.
    Plain,
    /// A `Block` at whose `End` all the lanes that entered arrive.
    Restores,
    /// A `Block` that collects in a mask the lanes that arrive.
    Gathers(Operand),
    /// The first arm of a divergent `If`.
    Then { others: Operand, lanes: u32 },
    /// The second, with the lanes that came through the first.
    Else { waiting: Operand },
}

#[derive(Clone, Copy)]
pub struct Frame {
    pub opener: Value,
    /// The opener, or the `Else` once that has been passed.
    pub arm: Value,
    /// How many loops it is or lies in.
    pub loop_depth: u32,
    /// Whether this arm has jumped to it.
    pub reached: bool,
    role: Role,
    /// Where a jump to it goes.
    target: Label,
    /// Where the wave goes when its first arm is over or not taken.
    otherwise: Label,
    /// The block that ends in its condition.
    head: Label,
    entry: Lanes,
    /// The innermost frame with a resume point, which may be this one.
    resume: usize,
    /// The wave can reach its resume point with lanes missing from the arm.
    cut_short: bool,
    /// A jump of one of its arms whose scalar operands were copied ahead of it.
    hoisted: Option<Value>,
}

impl Selector<'_> {
    pub(super) fn place(&mut self, label: Label) {
        self.push(Inst::pseudo(Kind::Label, Operand::NONE).with(Modifiers::offset(label.0 as i32)));
        (self.block, self.scc) = (label, None);
    }

    pub(super) fn branch(&mut self, op: Op, label: Label) {
        self.code.label_uses[label.0 as usize] += 1;
        self.push(Inst::new(op, Operand::NONE, []).of_kind(Kind::Branch).with(Modifiers::offset(label.0 as i32)));
    }

    pub(super) fn lanes_go_to(&mut self, label: Label) {
        self.code.lane_edges.push((self.block, label));
    }

    /// Starts a block that the lanes fall into.
    pub(super) fn next_block(&mut self) -> Label {
        let next = self.code.new_label();
        self.lanes_go_to(next);
        self.place(next);
        next
    }

    fn skip_if_no_lanes(&mut self, label: Label) {
        self.branch(Op::SCbranchExecz, label);
        self.next_block();
    }

    /// The innermost resume point, for a branch to it.
    fn resume_point(&mut self) -> Label {
        let resume = self.top().resume;
        let frame = &mut self.frames[resume];
        frame.cut_short = true;
        if matches!(frame.role, Role::Then { .. }) { frame.otherwise } else { frame.target }
    }

    fn resume_if_no_lanes(&mut self) {
        let label = self.resume_point();
        self.skip_if_no_lanes(label);
    }

    fn top(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the root is open")
    }

    pub(super) fn frame_of(&self, construct: Value) -> usize {
        self.frames.partition_point(|frame| frame.opener < construct)
    }

    fn open(&mut self, opener: Value, role: Role) {
        self.create_params(opener);
        let (resume, loop_depth) = self.frames.last().map_or((0, 0), |outer| (outer.resume, outer.loop_depth));
        let target = self.code.new_label();
        self.frames.push(Frame {
            opener,
            arm: opener,
            loop_depth: loop_depth + u32::from(self.kernel.inst(opener).op == IrOp::Loop),
            reached: false,
            role,
            target,
            otherwise: target,
            head: self.block,
            entry: self.lanes,
            resume: if self.plan.is_masked(opener) { self.frames.len() } else { resume },
            cut_short: false,
            hoisted: None,
        });
    }

    pub(super) fn open_block(&mut self, block: Value) {
        let role = if !self.plan.is_masked(block) || block == Value::ROOT {
            Role::Plain
        } else if self.plan.loses_lanes(block) {
            Role::Gathers(self.copy_mask(Operand::ZERO))
        } else {
            self.saved_exec();
            Role::Restores
        };
        self.open(block, role);
    }

    pub(super) fn open_loop(&mut self, opener: Value) {
        self.open(opener, Role::Plain);
        self.pass_operands(opener, opener, false);
        let header = self.top().target;
        self.lanes_go_to(header);
        self.place(header);
        if self.plan.loses_lanes(opener) {
            self.forget_lanes();
        }
    }

    pub(super) fn open_if(&mut self, opener: Value) {
        let inst = self.kernel.inst(opener);
        let otherwise = self.code.new_label();
        if !self.plan.is_masked(opener) {
            self.open(opener, Role::Plain);
            self.top().otherwise = otherwise;
            let holds = self.test(inst.args[0]);
            self.branch(if holds { Op::SCbranchScc0 } else { Op::SCbranchScc1 }, otherwise);
            self.next_block();
            return;
        }

        let entered = self.saved_exec();
        self.open(opener, Role::Plain);
        let (then_jump, else_jump) = (self.bare_jump(opener), self.bare_jump(Value(inst.imm)));
        let hoisted = [else_jump, then_jump].into_iter().flatten().find(|&jump| !self.kernel.args(jump).is_empty());
        if let Some(jump) = hoisted {
            self.hoist_operands(jump);
        }
        self.narrow(inst.args[0]);
        self.forget_lanes();
        let role = Role::Then { others: self.salu(self.masks.and_not, [entered, Operand::EXEC]), lanes: self.lanes.id };
        let frame = self.top();
        (frame.role, frame.otherwise, frame.hoisted) = (role, otherwise, hoisted);
        self.enter_arm(then_jump, otherwise);
    }

    /// The jump of an arm that does nothing else.
    fn bare_jump(&mut self, arm: Value) -> Option<Value> {
        let mut next = Value(arm.0 + 1);
        while matches!(self.kernel.inst(next).op, IrOp::Const | IrOp::Undef) {
            self.define_constant(next);
            next.0 += 1;
        }
        (self.kernel.inst(next).op == IrOp::Jump).then_some(next)
    }

    fn enter_arm(&mut self, bare_jump: Option<Value>, past: Label) {
        let hoisted = self.top().hoisted;
        if !bare_jump.is_some_and(|jump| self.passes_harmlessly(jump, hoisted == bare_jump)) {
            self.branch(Op::SCbranchExecz, past);
        }
        self.next_block();
    }

    pub(super) fn open_else(&mut self, arm: Value) {
        let frame = *self.top();
        self.code.lane_edges.push((frame.head, frame.otherwise));
        self.place(frame.otherwise);
        self.top().arm = arm;
        let Role::Then { others, lanes } = frame.role else {
            self.lanes = frame.entry;
            return;
        };

        let waiting = self.copy_mask(Operand::EXEC);
        if self.lanes.id == lanes && !frame.cut_short {
            let flip = Inst::new(self.masks.and_not, Operand::EXEC, [frame.entry.copy, Operand::EXEC]);
            self.push(flip.of_kind(Kind::Flip));
        } else {
            self.set_exec(others);
        }
        self.forget_lanes();
        if frame.reached {
            (self.top().role, self.top().reached) = (Role::Else { waiting }, false);
            let jump = self.bare_jump(arm);
            self.enter_arm(jump, frame.target);
        } else {
            // No lane waits at this `End`.
            (self.top().role, self.top().resume) = (Role::Plain, self.frames[self.frames.len() - 2].resume);
            self.resume_if_no_lanes();
        }
    }

    pub(super) fn jump(&mut self, jump: Value) {
        let target = Value(self.kernel.inst(jump).imm);
        let (index, top) = (self.frame_of(target), *self.top());
        self.pass_operands(jump, target, top.hoisted == Some(jump));
        let frame = self.frames[index];
        self.frames[index].reached = true;
        self.lanes_go_to(frame.target);

        let ends_first_arm = matches!(top.role, Role::Then { .. });
        if let (Role::Gathers(arrived), true) = (frame.role, top.resume > index) {
            self.push(Inst::new(self.masks.or, arrived, [arrived, Operand::EXEC]));
        }
        if ends_first_arm {
            return;
        }
        if top.resume <= index {
            return self.branch(Op::SBranch, frame.target);
        }
        self.set_exec(Operand::ZERO);
        let label = self.resume_point();
        self.branch(Op::SBranch, label);
    }

    pub(super) fn close(&mut self) {
        let frame = self.frames.pop().expect("brackets match");
        if self.kernel.inst(frame.opener).op == IrOp::Loop {
            return;
        }
        self.place(frame.target);
        if self.frames.is_empty() {
            return self.push(Inst::new(Op::SEndpgm, Operand::NONE, []).of_kind(Kind::Effect));
        }
        let loses_lanes = self.plan.loses_lanes(frame.opener);
        if loses_lanes {
            self.forget_lanes();
        } else {
            self.lanes = frame.entry;
        }
        match frame.role {
            Role::Plain => {}
            _ if !loses_lanes => self.set_exec(frame.entry.copy),
            Role::Else { waiting } if !frame.reached => {
                self.set_exec(waiting);
                self.resume_if_no_lanes();
            }
            Role::Else { waiting } | Role::Gathers(waiting) => {
                self.push(Inst::new(self.masks.or, Operand::EXEC, [Operand::EXEC, waiting]));
                self.resume_if_no_lanes();
            }
            Role::Restores | Role::Then { .. } => unreachable!("neither loses lanes at its end"),
        }
        self.receive_params(frame.opener);
    }
}
