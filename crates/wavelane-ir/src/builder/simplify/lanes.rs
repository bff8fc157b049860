//! Lane operations on uniform values need no exchange, and an atomic at a uniform address is done once a wave.

use crate::draft::Variance;
use crate::{
    AtomicOp, Builder, FloatOp, Hint, Inst, IntCondition, MemoryOperands, Number, Op, Precision, Reduction, Ty, Value,
};

impl Builder {
    pub(super) fn simplify_lanes(&mut self, inst: &Inst) -> Option<Value> {
        use Reduction::*;
        let value = inst.args[0];
        if self.variance(value) != Variance::Uniform {
            let is_own = inst.op == Op::Shuffle && self.draft.inst(inst.args[1]).op == Op::LaneId;
            return is_own.then_some(value);
        }
        let (reduction, count) = match inst.op {
            Op::Any | Op::ReadFirst | Op::Shuffle => return Some(value),
            Op::Ballot if self.as_constant(value) == Some(0) => return Some(self.integer(inst.ty, 0)),
            Op::Reduce(MinU | MinS | MaxU | MaxS | And | Or | FloatMin(_) | FloatMax(_))
            | Op::InclusiveScan(MinU | MinS | MaxU | MaxS | And | Or | FloatMin(_) | FloatMax(_)) => {
                return Some(value);
            }
            Op::Reduce(reduction @ (Add | Xor | FloatAdd(Precision::F32))) if inst.imm == self.interface.wave_size => {
                (reduction, self.count_active_lanes())
            }
            Op::InclusiveScan(reduction @ (Add | Xor | FloatAdd(Precision::F32))) => {
                let below = self.count_active_lanes_below();
                (reduction, self.binary_imm(Op::Add, below, 1))
            }
            Op::ExclusiveScan(reduction @ (Add | Xor)) => (reduction, self.count_active_lanes_below()),
            _ => return None,
        };
        if reduction == FloatAdd(Precision::F32) {
            let count = self.convert(Number::U32, Number::F32, count);
            return Some(self.float(FloatOp::Mul, Precision::F32, &[value, count]));
        }
        let count = if reduction == Xor { self.binary_imm(Op::And, count, 1) } else { count };
        let count = if inst.ty == Ty::W2 { self.widen(false, count) } else { count };
        Some(self.mul(value, count))
    }

    fn active_lanes(&mut self) -> Value {
        let all = self.boolean(true);
        self.ballot(all)
    }

    fn count_active_lanes(&mut self) -> Value {
        let active = self.active_lanes();
        (0..self.ty(active).words() as u32).fold(self.constant(0), |sum, index| {
            let word = self.extract(active, index);
            let count = self.word_op(Op::BitCount, &[word]);
            self.add(sum, count)
        })
    }

    fn count_active_lanes_below(&mut self) -> Value {
        let active = self.active_lanes();
        self.count_below(active)
    }

    /// The first active lane does the atomic for all, and each lane's result is as if they had gone in order.
    pub(in crate::builder) fn combine_atomics(&mut self, inst: &Inst, op: AtomicOp) -> Option<Value> {
        let (reduction, apply) = match op {
            AtomicOp::Add => (Reduction::Add, Op::Add),
            AtomicOp::Sub => (Reduction::Add, Op::Sub),
            AtomicOp::MinU => (Reduction::MinU, Op::MinU),
            AtomicOp::MinS => (Reduction::MinS, Op::MinS),
            AtomicOp::MaxU => (Reduction::MaxU, Op::MaxU),
            AtomicOp::MaxS => (Reduction::MaxS, Op::MaxS),
            AtomicOp::And => (Reduction::And, Op::And),
            AtomicOp::Or => (Reduction::Or, Op::Or),
            AtomicOp::Xor => (Reduction::Xor, Op::Xor),
            AtomicOp::Exchange | AtomicOp::CompareExchange | AtomicOp::AddF32 => return None,
        };
        let MemoryOperands { base, offset, data } = inst.memory_operands();
        let is_one_address = base.into_iter().chain([offset]).all(|part| self.variance(part) == Variance::Uniform);
        if inst.ty != Ty::W1 || !is_one_address || self.seems_to_be_one_lane() {
            return None;
        }
        let (data, mut once) = (data?, *inst);
        *once.data_mut() = self.reduce(reduction, data, self.interface.wave_size);
        let (below, zero) = (self.count_active_lanes_below(), self.constant(0));
        let is_first = self.compare(IntCondition::Eq, below, zero);
        let label = self.begin_if(is_first, Hint::Keep);
        let old = self.numbered(&once);
        self.end();
        let elsewhere = self.undef(Ty::W1);
        let old = self.merge(label.0, &[old, elsewhere]);
        let (old, before) = (self.read_first(old), self.scan(false, reduction, data));
        Some(self.binary(apply, old, before))
    }

    /// Whether the workgroup is one lane, or a recent branch asked for some id to equal something.
    fn seems_to_be_one_lane(&self) -> bool {
        let picks_one = |condition: Value, truth: bool| {
            let Inst { op, args: [a, b, _], .. } = *self.draft.inst(condition);
            let is_id = |value: Value| matches!(self.draft.inst(value).op, Op::LocalId | Op::LaneId | Op::CountBelow);
            let is_from_id = |value: Value| is_id(value) || self.draft.args(value).iter().any(|&part| is_id(part));
            op == Op::Compare(if truth { IntCondition::Eq } else { IntCondition::Ne })
                && (is_from_id(a) || is_from_id(b))
        };
        self.interface.workgroup_size == [1; 3]
            || self.recent_assumptions().any(|(value, truth)| picks_one(value, truth))
    }
}
