//! One pass that settles all that data flow alone decides, and finds the constructs that matter to the rest.

use crate::properties::LaneRule;
use crate::{Inst, Kernel, Op, Ty, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum State {
    /// Uniform, and the same in every iteration of every loop.
    Uniform,
    /// It depends on where lanes diverge and reconverge.
    Open,
    Divergent,
}

/// The instruction's part in the analysis.
#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    /// An open value other than a `Param`.
    Value(Value),
    /// A `Block`, `Loop` or `If`.
    Begin {
        opener: Value,
        /// Whether it, or a construct inside it, has an open `Param`.
        has_open_param: bool,
        /// Whether a jump leaves it, other than to return. A lane that returns affects no value.
        has_way_out: bool,
    },
    /// An `Else`, an `End` or a `Jump`.
    Control(Value),
}

#[derive(Debug)]
struct Frame {
    step: usize,
    has_open_param: bool,
    outermost_target: u32,
}

#[derive(Debug, Default)]
pub(super) struct Sweep {
    pub states: Vec<State>,
    pub steps: Vec<Step>,
    frames: Vec<Frame>,
    loop_depth: u32,
}

impl Sweep {
    pub fn run(&mut self, kernel: &Kernel) {
        self.states.clear();
        self.states.resize(kernel.insts.len(), State::Uniform);
        self.steps.clear();
        for (value, inst) in (0..).map(Value).zip(&kernel.insts) {
            if inst.ty == Ty::Void {
                self.control(kernel, value);
                continue;
            }
            let state = |operand: &Value| self.states[operand.index()];
            let worst = match (inst.arity, &inst.padded_operands()) {
                (Inst::POOLED, _) => kernel.args(value).iter().map(state).fold(State::Uniform, State::max),
                (_, [a, b, c]) => state(a).max(state(b)).max(state(c)),
            };
            let least = if self.loop_depth > 0 { State::Open } else { State::Uniform };
            let state = match inst.lane_rule(kernel.interface.wave_size) {
                LaneRule::Pure => worst,
                LaneRule::Operands => worst.max(least),
                LaneRule::EitherOperand => state(&inst.args[0]).min(state(&inst.args[1])).max(least),
                LaneRule::Uniform => least,
                LaneRule::Phi => {
                    self.states[value.index()] = self.states[value.index()].max(State::Open);
                    continue;
                }
                LaneRule::Divergent | LaneRule::Unexpanded => State::Divergent,
            };
            self.states[value.index()] = state;
            if state == State::Open {
                self.steps.push(Step::Value(value));
            }
        }
    }

    fn control(&mut self, kernel: &Kernel, value: Value) {
        let inst = kernel.inst(value);
        match inst.op {
            Op::Block | Op::Loop | Op::If => {
                if matches!(inst.op, Op::If) {
                    self.states[value.index()] = self.states[inst.args[0].index()];
                } else if matches!(inst.op, Op::Loop) {
                    self.loop_depth += 1;
                    self.pass_operands(kernel, value, value);
                }
                self.frames.push(Frame { step: self.steps.len(), has_open_param: false, outermost_target: u32::MAX });
            }
            Op::Jump if inst.imm != Value::ROOT.0 => {
                self.pass_operands(kernel, value, Value(inst.imm));
                self.record_inside(false, inst.imm);
            }
            Op::End => self.end(kernel, Value(inst.imm)),
            Op::Else => {}
            _ => return,
        }
        // An opener's step is replaced at its `End`.
        self.steps.push(Step::Control(value));
    }

    fn pass_operands(&mut self, kernel: &Kernel, jump: Value, target: Value) {
        for (place, operand) in kernel.args(jump).iter().enumerate() {
            if self.states[operand.index()] == State::Divergent {
                self.states[kernel.first_param(target).index() + place] = State::Divergent;
            }
        }
    }

    fn end(&mut self, kernel: &Kernel, opener: Value) {
        let frame = self.frames.pop().expect("a construct is open");
        self.loop_depth -= u32::from(matches!(kernel.inst(opener).op, Op::Loop));
        let has_open_param = frame.has_open_param || self.open_params(kernel, opener).next().is_some();
        self.steps[frame.step] = Step::Begin { opener, has_open_param, has_way_out: frame.outermost_target < opener.0 };
        self.record_inside(has_open_param, frame.outermost_target);
    }

    fn record_inside(&mut self, has_open_param: bool, target: u32) {
        if let Some(frame) = self.frames.last_mut() {
            frame.has_open_param |= has_open_param;
            frame.outermost_target = frame.outermost_target.min(target);
        }
    }

    /// Valid once every jump to the construct has been passed.
    pub fn open_params(&self, kernel: &Kernel, opener: Value) -> impl Iterator<Item = Value> {
        let first = kernel.first_param(opener);
        let params =
            (first.0..).zip(&kernel.insts[first.index()..]).take_while(|(_, inst)| matches!(inst.op, Op::Param));
        params.map(|(param, _)| Value(param)).filter(|param| self.states[param.index()] != State::Divergent)
    }
}
