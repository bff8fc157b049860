//! Writes a draft's live instructions out as a [`Kernel`].

use super::liveness::Liveness;
use crate::draft::Draft;
use crate::{Hint, Inst, Kernel, Op, Ty, Value};

#[derive(Debug, Default)]
pub(crate) struct Emitter {
    /// What each of the draft's values became. For a construct's opening marker, the target of its jumps.
    renamed: Vec<Value>,
    operands: Vec<Value>,
    /// The marker of each open construct whose `imm` is still to be filled in.
    open: Vec<Value>,
}

impl Emitter {
    /// `order` has the live instructions but for `Param`s and launch-invariant values.
    pub fn run(&mut self, draft: &Draft, liveness: &Liveness, order: &[Value], kernel: &mut Kernel) {
        kernel.insts.clear();
        kernel.origins.clear();
        kernel.upper_bounds.clear();
        kernel.pool.clear();
        kernel.hints.clear();
        self.renamed.clear();
        self.renamed.resize(draft.insts.len(), Value::ROOT);
        self.marker(draft, Value::ROOT, kernel);
        for &value in &draft.invariants {
            if liveness.is_live(value.0) {
                self.define(draft, value, kernel);
            }
        }
        for &value in &order[1..] {
            match draft.inst(value).op {
                op if op.is_control() => self.marker(draft, value, kernel),
                _ => self.define(draft, value, kernel),
            }
        }
    }

    /// A constant of several words is built just before each use, so that it holds no registers elsewhere.
    #[inline(always)]
    fn operand(&mut self, draft: &Draft, value: Value, kernel: &mut Kernel) -> Value {
        match self.renamed[value.index()] {
            Value::ROOT => self.wide_constant(draft, value, kernel),
            renamed => renamed,
        }
    }

    #[cold]
    #[inline(never)]
    fn wide_constant(&mut self, draft: &Draft, value: Value, kernel: &mut Kernel) -> Value {
        self.operation(draft, value, kernel)
    }

    #[inline(always)]
    fn define(&mut self, draft: &Draft, value: Value, kernel: &mut Kernel) {
        if draft.inst(value).op != Op::Tuple || !draft.args(value).iter().all(|&word| draft.info(word).constant) {
            self.renamed[value.index()] = self.operation(draft, value, kernel);
        }
    }

    #[inline(always)]
    fn operation(&mut self, draft: &Draft, value: Value, kernel: &mut Kernel) -> Value {
        let mut inst = *draft.inst(value);
        if inst.arity == Inst::POOLED {
            inst.args[0] = Value(kernel.pool.len() as u32);
            kernel.pool.extend(draft.args(value).iter().map(|word| self.renamed[word.index()]));
        } else {
            for index in 0..usize::from(inst.arity) {
                inst.args[index] = self.operand(draft, inst.args[index], kernel);
            }
        }
        push(draft, value, inst, kernel)
    }

    #[inline(always)]
    fn marker(&mut self, draft: &Draft, value: Value, kernel: &mut Kernel) {
        let Inst { op, imm: id, args, .. } = *draft.inst(value);
        let construct = draft.construct(id);
        // In a kernel, only a `Block` takes jumps from deeper constructs.
        let needs_block = construct.op == Op::If && construct.has_deep_jump;
        let target = self.renamed[construct.open as usize];
        match op {
            Op::Block => self.renamed[value.index()] = self.open(draft, value, Op::Block, kernel),
            Op::Loop => {
                self.gather(draft, draft.params(id).map(|param| draft.inst(param).args[0]), kernel);
                self.renamed[value.index()] = self.open(draft, value, Op::Loop, kernel);
                self.params(draft, id, kernel);
            }
            Op::If => {
                let block = needs_block.then(|| self.open(draft, value, Op::Block, kernel));
                self.operands.push(self.renamed[args[0].index()]);
                let branch = self.open(draft, value, Op::If, kernel);
                self.renamed[value.index()] = block.unwrap_or(branch);
            }
            Op::Else => {
                let branch = self.close(kernel);
                self.open(draft, value, Op::Else, kernel);
                // Until its `End` is known, an `Else` remembers its `If`.
                kernel.insts.last_mut().expect("just pushed").imm = branch.0;
            }
            Op::End => {
                for _ in 0..=u8::from(needs_block) {
                    let last = *self.open.last().expect("a construct is open");
                    let opener = if kernel.inst(last).op == Op::Else { kernel.inst(last).imm } else { last.0 };
                    self.close(kernel);
                    self.control(draft, value, Op::End, opener, kernel);
                }
                if construct.op != Op::Loop {
                    self.params(draft, id, kernel);
                }
            }
            _ => {
                self.gather(draft, draft.params(id).map(|param| draft.incoming(param, value.0)), kernel);
                self.control(draft, value, Op::Jump, target.0, kernel);
            }
        }
    }

    fn gather(&mut self, draft: &Draft, values: impl Iterator<Item = Value>, kernel: &mut Kernel) {
        for value in values {
            let operand = self.operand(draft, value, kernel);
            self.operands.push(operand);
        }
    }

    fn params(&mut self, draft: &Draft, id: u32, kernel: &mut Kernel) {
        let target = self.renamed[draft.construct(id).open as usize];
        for param in draft.params(id) {
            let inst = Inst::new(Op::Param, draft.inst(param).ty, &[], target.0);
            self.renamed[param.index()] = push(draft, param, inst, kernel);
        }
    }

    fn open(&mut self, draft: &Draft, source: Value, op: Op, kernel: &mut Kernel) -> Value {
        let marker = self.control(draft, source, op, 0, kernel);
        self.open.push(marker);
        let hint = draft.construct(draft.inst(source).imm).hint;
        if hint != Hint::None && matches!(op, Op::Loop | Op::If) {
            kernel.hints.push((marker, hint));
        }
        marker
    }

    /// Points the innermost open marker at the next instruction.
    fn close(&mut self, kernel: &mut Kernel) -> Value {
        let marker = self.open.pop().expect("a construct is open");
        kernel.insts[marker.index()].imm = kernel.insts.len() as u32;
        marker
    }

    /// Appends an instruction that takes the gathered operands.
    fn control(&mut self, draft: &Draft, source: Value, op: Op, imm: u32, kernel: &mut Kernel) -> Value {
        let inst = Inst::with_pool(op, Ty::Void, &self.operands, imm, &mut kernel.pool);
        self.operands.clear();
        push(draft, source, inst, kernel)
    }
}

#[inline(always)]
fn push(draft: &Draft, source: Value, inst: Inst, kernel: &mut Kernel) -> Value {
    let info = draft.info(source);
    kernel.insts.push(inst);
    kernel.origins.push(info.origin);
    kernel.upper_bounds.push(if inst.ty == Ty::W1 { info.facts.bound } else { u32::MAX });
    Value(kernel.insts.len() as u32 - 1)
}
