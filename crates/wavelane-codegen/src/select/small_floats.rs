//! Conversions of 8-bit floats, and dot products of narrow floats.

use wavelane_ir::{Element, Number, Op as IrOp, Value};
use wavelane_isa::Op::*;
use wavelane_isa::{Format, Modifiers};

use super::Selector;
use crate::machine::{Inst, Operand};

impl Selector<'_> {
    pub(super) fn widen_float8(&mut self, source: Value, from: Number) -> Operand {
        let op = if from == Number::Float8E4M3 { VCvtF32Fp8 } else { VCvtF32Bf8 };
        let inst = self.kernel.inst(source);
        let constant = |at: usize| self.kernel.constant(inst.args[at]);
        let (word, byte) = match (inst.op, constant(1), constant(2)) {
            (IrOp::ShrU, Some(bits @ (8 | 16 | 24)), _) => (inst.args[0], bits / 8),
            (IrOp::BitFieldU, Some(bits @ (8 | 16)), Some(8..32)) => (inst.args[0], bits / 8),
            _ => (source, 0),
        };
        self.finish_valu(Inst::new(op, Operand::NONE, [self.get(word)]).with(Modifiers::byte(byte as u8)))
    }

    pub(super) fn pack_float8(&mut self, value: Value, to: Number) -> Operand {
        let op = if to == Number::Float8E4M3 { VCvtPkFp8F32 } else { VCvtPkBf8F32 };
        let [low, high, _] = self.operands(value);
        // It keeps the upper half, which nothing may read. Constant folding leaves zeros there.
        self.finish_valu(Inst::new(op, Operand::NONE, [low, high]).tied_to(Operand::ZERO))
    }

    pub(super) fn float_dot(&mut self, value: Value, types: [Element; 3]) -> Operand {
        use Element::*;
        let op = match types {
            [F16, F16, F32] => VDot2F32F16,
            [F16, F16, F16] => VDot2F16F16,
            [BFloat16, BFloat16, F32] => VDot2F32Bf16,
            [BFloat16, BFloat16, BFloat16] => VDot2Bf16Bf16,
            [Float8E4M3, Float8E4M3, F32] => VDot4F32Fp8Fp8,
            [Float8E4M3, Float8E5M2, F32] => VDot4F32Fp8Bf8,
            [Float8E5M2, Float8E4M3, F32] => VDot4F32Bf8Fp8,
            [Float8E5M2, Float8E5M2, F32] => VDot4F32Bf8Bf8,
            _ => unreachable!("the IR has no other dot product"),
        };
        let mods = if op.format() == Format::Vop3p { Modifiers::PACKED } else { Modifiers::NONE };
        self.finish_valu(Inst::new(op, Operand::NONE, self.operands(value)).with(mods))
    }
}
