//! Integer and float comparisons.

use wavelane_ir::{FloatCondition, IntCondition, Op as IrOp, Precision, Ty, Value};
use wavelane_isa::Op::{self, *};
use wavelane_isa::Type;

use super::Selector;
use crate::machine::{Inst, Kind, Operand};

/// A vector comparison and its opposite.
fn integer_ops(condition: IntCondition, ty: Ty) -> [Op; 2] {
    let [narrow, wide] = match condition {
        IntCondition::Eq => [[VCmpEqU32, VCmpNeU32], [VCmpEqU64, VCmpNeU64]],
        IntCondition::Ne => [[VCmpNeU32, VCmpEqU32], [VCmpNeU64, VCmpEqU64]],
        IntCondition::LtU => [[VCmpLtU32, VCmpGeU32], [VCmpLtU64, VCmpGeU64]],
        IntCondition::LeU => [[VCmpLeU32, VCmpGtU32], [VCmpLeU64, VCmpGtU64]],
        IntCondition::LtS => [[VCmpLtI32, VCmpGeI32], [VCmpLtI64, VCmpGeI64]],
        IntCondition::LeS => [[VCmpLeI32, VCmpGtI32], [VCmpLeI64, VCmpGtI64]],
    };
    if ty == Ty::W1 { narrow } else { wide }
}

fn float_ops(condition: FloatCondition, precision: Precision) -> [Op; 2] {
    let [half, single, double] = match condition {
        FloatCondition::Eq => [[VCmpEqF16, VCmpNeqF16], [VCmpEqF32, VCmpNeqF32], [VCmpEqF64, VCmpNeqF64]],
        FloatCondition::Lt => [[VCmpLtF16, VCmpNltF16], [VCmpLtF32, VCmpNltF32], [VCmpLtF64, VCmpNltF64]],
        FloatCondition::Le => [[VCmpLeF16, VCmpNleF16], [VCmpLeF32, VCmpNleF32], [VCmpLeF64, VCmpNleF64]],
        FloatCondition::Lg => [[VCmpLgF16, VCmpNlgF16], [VCmpLgF32, VCmpNlgF32], [VCmpLgF64, VCmpNlgF64]],
        FloatCondition::Ordered => [[VCmpOF16, VCmpUF16], [VCmpOF32, VCmpUF32], [VCmpOF64, VCmpUF64]],
    };
    match precision {
        Precision::F16 | Precision::F16x2 => half,
        Precision::F32 => single,
        Precision::F64 => double,
    }
}

/// The form that writes EXEC. The table lists both forms in one order.
fn writing_exec(compare: Op) -> Op {
    Op::ALL[compare as usize - VCmpLtF16 as usize + VCmpxLtF16 as usize]
}

impl Selector<'_> {
    pub(super) fn compare(&mut self, value: Value) -> Operand {
        if self.plan.is_on_salu(value) {
            self.scalar_compare(value);
            return self.bool_from_scc(value);
        }
        self.mark_clear_outside(value);
        self.vector_compare(value, true)
    }

    pub(super) fn scalar_compare(&mut self, value: Value) {
        let inst = self.kernel.inst(value);
        let [a, b, _] = inst.args;
        let is_wide = self.kernel.inst(a).ty == Ty::W2;
        let op = match inst.op {
            IrOp::Compare(IntCondition::Eq) if is_wide => SCmpEqU64,
            IrOp::Compare(IntCondition::Ne) if is_wide => SCmpLgU64,
            IrOp::Compare(IntCondition::Eq) => SCmpEqU32,
            IrOp::Compare(IntCondition::Ne) => SCmpLgU32,
            IrOp::Compare(IntCondition::LtU) => SCmpLtU32,
            IrOp::Compare(IntCondition::LeU) => SCmpLeU32,
            IrOp::Compare(IntCondition::LtS) => SCmpLtI32,
            IrOp::Compare(IntCondition::LeS) => SCmpLeI32,
            IrOp::FloatCompare(FloatCondition::Eq, _) => SCmpEqF32,
            IrOp::FloatCompare(FloatCondition::Lt, _) => SCmpLtF32,
            IrOp::FloatCompare(FloatCondition::Le, _) => SCmpLeF32,
            IrOp::FloatCompare(FloatCondition::Lg, _) => SCmpLgF32,
            IrOp::FloatCompare(FloatCondition::Ordered, _) => SCmpOF32,
            _ => unreachable!("only a comparison comes here"),
        };
        let sources = self.integer_sources(a, b);
        self.salu(op, sources);
    }

    fn integer_sources(&mut self, a: Value, b: Value) -> [Operand; 2] {
        match self.kernel.inst(a).ty {
            Ty::W2 => [self.pair(a, Type::B64), self.pair(b, Type::B64)],
            _ => [self.get(a), self.get(b)],
        }
    }

    /// The instruction for a comparison, or with `sense` false for its opposite, and the other one's operation.
    fn comparison(&mut self, value: Value, sense: bool) -> (Inst, Op) {
        let inst = self.kernel.inst(value);
        let [a, b, _] = inst.args;
        let order = |[op, opposite]: [Op; 2]| if sense { (op, opposite) } else { (opposite, op) };
        match inst.op {
            IrOp::Compare(condition) => {
                let (op, other) = order(integer_ops(condition, self.kernel.inst(a).ty));
                (Inst::new(op, Operand::NONE, self.integer_sources(a, b)), other)
            }
            IrOp::FloatCompare(condition, precision) => {
                let (op, other) = order(float_ops(condition, precision));
                (self.float_instruction(op, precision, &[a, b].map(|arg| self.signed(arg, precision))), other)
            }
            _ => unreachable!("only a comparison comes here"),
        }
    }

    pub(super) fn vector_compare(&mut self, value: Value, sense: bool) -> Operand {
        let (inst, _) = self.comparison(value, sense);
        self.finish_valu(inst)
    }

    pub(super) fn narrow_by_compare(&mut self, value: Value, sense: bool) {
        let (inst, other) = self.comparison(value, sense);
        self.push_valu(Inst { op: writing_exec(inst.op), kind: Kind::Narrow { inverse: writing_exec(other) }, ..inst });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_compare_has_a_twin_that_writes_exec() {
        for &op in &Op::ALL[VCmpLtF16 as usize..VCmpxLtF16 as usize] {
            assert_eq!(writing_exec(op).name(), op.name().replace("v_cmp_", "v_cmpx_"));
        }
    }
}
