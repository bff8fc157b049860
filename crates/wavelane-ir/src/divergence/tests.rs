use super::*;
use crate::{Access, Coherence, Inst, Reduction, Space, Ty};

/// Writes a kernel instruction by instruction, with no simplification.
struct Writer {
    kernel: Kernel,
    open: Vec<Value>,
    lane: Value,
    argument: Value,
}

impl Writer {
    fn new() -> Self {
        let mut w = Writer { kernel: Kernel::default(), open: Vec::new(), lane: Value(1), argument: Value(2) };
        w.kernel.interface.wave_size = 32;
        w.open(Op::Block, &[]);
        w.op(Op::LaneId, &[], 0);
        w.op(Op::Argument, &[], 0);
        w
    }

    fn op(&mut self, op: Op, operands: &[Value], imm: u32) -> Value {
        let is_control = matches!(op, Op::Block | Op::Loop | Op::If | Op::Else | Op::End | Op::Jump);
        self.kernel.insts.push(Inst::new(op, if is_control { Ty::Void } else { Ty::W1 }, operands, imm));
        Value(self.kernel.insts.len() as u32 - 1)
    }

    fn open(&mut self, op: Op, operands: &[Value]) -> Value {
        let opener = self.op(op, operands, 0);
        self.open.push(opener);
        opener
    }

    fn close(&mut self, op: Op, opener: Value) -> Value {
        let (last, marker) = (self.open.pop().unwrap(), self.op(op, &[], opener.0));
        self.kernel.insts[last.index()].imm = marker.0;
        self.open.extend((op == Op::Else).then_some(marker));
        marker
    }

    /// `if condition { jump(target, value()) }`.
    fn leave_if(&mut self, condition: Value, target: Value, value: impl FnOnce(&mut Self) -> Value) -> Value {
        let branch = self.open(Op::If, &[condition]);
        let value = value(self);
        self.op(Op::Jump, &[value], target.0);
        self.close(Op::Else, branch);
        self.op(Op::Jump, &[], branch.0);
        self.close(Op::End, branch);
        branch
    }

    fn verdicts<const N: usize>(mut self, values: [Value; N]) -> [bool; N] {
        self.op(Op::Jump, &[], 0);
        self.close(Op::End, Value::ROOT);
        let mut divergence = Divergence::default();
        divergence.compute(&Kernel::default());
        divergence.compute(&self.kernel);
        values.map(|value| divergence.is_divergent(value))
    }
}

fn load(space: Space) -> Op {
    Op::Load(Access { space, bytes: 4, align: 4, coherence: Coherence::Plain })
}

#[test]
fn operations_follow_their_rules() {
    let mut w = Writer::new();
    let (lane, argument, sum) = (w.lane, w.argument, Op::Reduce(Reduction::Add));
    let cases: [(Op, &[Value], u32, bool); 10] = [
        (Op::Add, &[argument, argument], 0, false),
        (Op::Add, &[argument, lane], 0, true),
        (sum, &[lane], 32, false),
        (sum, &[argument], 16, true),
        (Op::Shuffle, &[lane, argument], 0, false),
        (Op::Shuffle, &[argument, lane], 0, false),
        (Op::Shuffle, &[lane, lane], 0, true),
        (load(Space::Shared), &[argument], 0, false),
        (load(Space::Shared), &[lane], 0, true),
        (load(Space::Private), &[argument], 0, true),
    ];
    let values = cases.map(|(op, operands, imm, _)| w.op(op, operands, imm));
    assert_eq!(w.verdicts(values), cases.map(|case| case.3));
}

#[test]
fn a_param_is_divergent_where_diverged_lanes_bring_different_values() {
    for (diverges, second, expected) in [(false, 2, false), (true, 2, true), (true, 1, false)] {
        let mut w = Writer::new();
        let block = w.open(Op::Block, &[]);
        let branch = w.leave_if(if diverges { w.lane } else { w.argument }, block, |w| w.op(Op::Const, &[], 1));
        let second = w.op(Op::Const, &[], second);
        w.op(Op::Jump, &[second], block.0);
        w.close(Op::End, block);
        let param = w.op(Op::Param, &[], block.0);
        assert_eq!(w.verdicts([branch, param]), [diverges, expected]);
    }
}

#[test]
fn what_changes_between_iterations_is_divergent_after_a_divergent_exit() {
    type Leaving = fn(&mut Writer, Value) -> Value;
    let cases: [(Leaving, bool); 4] = [
        (|_, counter| counter, true),
        (|w, _| w.op(Op::Ballot, &[w.lane], 0), true),
        (|w, _| w.op(load(Space::Shared), &[w.argument], 0), true),
        (|w, _| w.op(Op::Not, &[w.argument], 0), false),
    ];
    for ((leaving, changes), diverges) in cases.into_iter().flat_map(|case| [(case, false), (case, true)]) {
        let mut w = Writer::new();
        let block = w.open(Op::Block, &[]);
        let header = w.open(Op::Loop, &[w.argument]);
        let counter = w.op(Op::Param, &[], header.0);
        let done = w.op(Op::And, &[counter, if diverges { w.lane } else { w.argument }], 0);
        w.leave_if(done, block, |w| leaving(w, counter));
        let next = w.op(Op::Add, &[counter, w.argument], 0);
        w.op(Op::Jump, &[next], header.0);
        w.close(Op::End, header);
        w.close(Op::End, block);
        let after = w.op(Op::Param, &[], block.0);
        assert_eq!(w.verdicts([counter, after]), [false, diverges && changes]);
    }
}
