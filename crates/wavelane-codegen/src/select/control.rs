//! Turns constructs into branches and execution masks, with lanes rejoining at each `End`.
//!
//! Lanes wait at a *resume point*: the `Else` and `End` of a divergent `If`, and the `End` of a `Block` that some jump
//! reaches across another resume point. Whenever EXEC may have become empty, the wave branches to the innermost one.
//! A jump that crosses none is a plain branch.

use wavelane_ir::{Op as IrOp, Value};
use wavelane_isa::Op;

use super::Selector;
use super::masks::Lanes;
use super::params::Hoisted;
use crate::machine::{BlockId, Inst, Kind, Operand, WaveExit};

#[derive(Clone, Copy)]
enum Role {
    /// The lanes that enter move as one, or wait elsewhere.
    Plain,
    /// A `Block` at whose `End` all the lanes that entered arrive.
    Restores,
    /// A `Block` that collects in a mask the lanes that arrive.
    Gathers(Operand),
    /// The first side of a divergent `If`.
    Then { others: Operand, lanes: u32 },
    /// The second, with the lanes that came through the first.
    Else { waiting: Operand },
}

/// A construct that is open.
#[derive(Clone, Copy)]
pub struct Frame {
    pub opener: Value,
    /// The opener, or the `Else` once that has been passed.
    pub side: Value,
    /// Whether this side has jumped to it.
    reached: bool,
    role: Role,
    /// Where a jump to it goes.
    target: BlockId,
    /// Where the wave goes when its first side is over or not taken.
    otherwise: BlockId,
    entry: Lanes,
    /// The innermost frame with a resume point, which may be this one.
    resume: usize,
    /// The wave can reach its resume point with lanes missing from the side.
    cut_short: bool,
    hoisted: Option<Hoisted>,
}

impl Selector<'_> {
    /// The innermost resume point, for a branch to it.
    fn resume_point(&mut self) -> BlockId {
        let resume = self.top().resume;
        let frame = &mut self.frames[resume];
        frame.cut_short = true;
        if matches!(frame.role, Role::Then { .. }) { frame.otherwise } else { frame.target }
    }

    fn resume_if_no_lanes(&mut self) {
        let resume = self.resume_point();
        self.skip_if_no_lanes(resume);
        self.next_block();
    }

    fn top(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the root is open")
    }

    /// Returns the block that a jump to the construct goes to.
    fn open(&mut self, opener: Value) -> BlockId {
        let target = self.new_block();
        self.create_params(opener, target);
        let outer_resume = self.frames.last().map_or(0, |outer| outer.resume);
        self.frames.push(Frame {
            opener,
            side: opener,
            reached: false,
            role: Role::Plain,
            target,
            otherwise: target,
            entry: self.lanes,
            resume: if self.plan.is_masked(opener) { self.frames.len() } else { outer_resume },
            cut_short: false,
            hoisted: None,
        });
        target
    }

    pub(super) fn open_block(&mut self, block: Value) {
        if !self.plan.is_masked(block) || block == Value::ROOT {
            self.open(block);
            return;
        }
        let loses_lanes = self.plan.loses_lanes(block);
        if !loses_lanes {
            self.saved_exec();
        }
        let target = self.open(block);
        self.top().role = if loses_lanes { Role::Gathers(self.add_union_param(target)) } else { Role::Restores };
        if self.fork_here(target) {
            self.next_block();
        }
    }

    /// Records where the lanes that meet at `target` part, if it has scalar parameters, which need to know.
    fn fork_here(&mut self, target: BlockId) -> bool {
        let is_needed = self.code.params_of(target).iter().any(|param| !param.value.is_vector());
        self.code.blocks[target].fork = is_needed.then_some(self.block);
        is_needed
    }

    pub(super) fn open_loop(&mut self, opener: Value) {
        let header = self.open(opener);
        self.pass_operands(opener, opener, None);
        self.lanes_jump(header);
        self.start_block(header);
        if self.plan.loses_lanes(opener) {
            self.forget_lanes();
        }
    }

    pub(super) fn open_if(&mut self, opener: Value) {
        let inst = self.kernel.inst(opener);
        let otherwise = self.new_block();
        if !self.plan.is_masked(opener) {
            self.open(opener);
            self.top().otherwise = otherwise;
            let holds = self.test(inst.args[0]);
            self.exit_wave(WaveExit::Branch(if holds { Op::SCbranchScc0 } else { Op::SCbranchScc1 }, otherwise));
            return self.split_lanes(otherwise);
        }

        let target = self.open(opener);
        self.fork_here(target);
        let (then_jump, else_jump) = (self.bare_jump(opener), self.bare_jump(Value(inst.imm)));
        let hoisted = [else_jump, then_jump].into_iter().flatten().find(|&jump| !self.kernel.args(jump).is_empty());
        let hoisted = hoisted.map(|jump| self.hoist_operands(jump));
        let entered = self.saved_exec();
        self.top().entry = self.lanes;
        self.narrow(inst.args[0]);
        self.forget_lanes();
        let role = Role::Then { others: self.salu(self.masks.and_not, [entered, Operand::EXEC]), lanes: self.lanes.id };
        let frame = self.top();
        (frame.role, frame.otherwise, frame.hoisted) = (role, otherwise, hoisted);
        self.skip_empty_side(then_jump, otherwise);
        self.split_lanes(otherwise);
    }

    /// The jump of a side that does nothing else.
    fn bare_jump(&mut self, side: Value) -> Option<Value> {
        let mut next = Value(side.0 + 1);
        while matches!(self.kernel.inst(next).op, IrOp::Const | IrOp::Undef) {
            self.define_constant(next);
            next.0 += 1;
        }
        (self.kernel.inst(next).op == IrOp::Jump).then_some(next)
    }

    /// Has the wave go past a side that no lane takes, unless running it does no harm.
    fn skip_empty_side(&mut self, bare_jump: Option<Value>, past: BlockId) {
        if !bare_jump.is_some_and(|jump| self.passes_harmlessly(jump)) {
            self.skip_if_no_lanes(past);
        }
    }

    pub(super) fn open_else(&mut self, side: Value) {
        let frame = *self.top();
        self.start_block(frame.otherwise);
        self.top().side = side;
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
            let jump = self.bare_jump(side);
            self.skip_empty_side(jump, frame.target);
            self.next_block();
        } else {
            // No lane waits at this `End`.
            (self.top().role, self.top().resume) = (Role::Plain, self.frames[self.frames.len() - 2].resume);
            self.resume_if_no_lanes();
        }
    }

    pub(super) fn jump(&mut self, jump: Value) {
        let construct = Value(self.kernel.inst(jump).imm);
        let (index, top) = (self.frames.partition_point(|frame| frame.opener < construct), *self.top());
        let (frame, crosses_resume_point) = (self.frames[index], top.resume > index);
        self.pass_operands(jump, construct, top.hoisted.filter(|hoisted| hoisted.jump == jump));
        if let (Role::Gathers(arrived), true) = (frame.role, crosses_resume_point) {
            self.pass(arrived, Operand::EXEC);
        }
        self.frames[index].reached = true;
        self.lanes_jump(frame.target);

        if matches!(top.role, Role::Then { .. }) {
            return;
        }
        if !crosses_resume_point {
            return self.exit_wave(WaveExit::Jump(frame.target));
        }
        let without_lanes = self.new_block();
        self.start_block(without_lanes);
        self.set_exec(Operand::ZERO);
        let resume = self.resume_point();
        self.exit_wave(WaveExit::Jump(resume));
    }

    pub(super) fn close(&mut self) {
        let frame = self.frames.pop().expect("each `End` has an opener");
        if self.kernel.inst(frame.opener).op == IrOp::Loop || !self.start_block(frame.target) {
            return;
        }
        if self.frames.is_empty() {
            return self.exit_wave(WaveExit::End);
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
