//! Conversions between integers and floats, and between floats.

use wavelane_ir::{Number, Op as IrOp, Precision, Value};
use wavelane_isa::Op::{self, *};

use super::Selector;
use crate::machine::Operand;

impl Selector<'_> {
    pub(super) fn convert(&mut self, value: Value, from: Number, to: Number) -> Operand {
        use Number::*;
        let source = self.kernel.inst(value).args[0];
        let (vector, scalar) = match (from, to) {
            (Float8E4M3 | Float8E5M2, F32) => return self.widen_float8(source, from),
            (U32, F32) => (VCvtF32U32, Some(SCvtF32U32)),
            (I32, F32) => (VCvtF32I32, Some(SCvtF32I32)),
            (F16, F32) => (VCvtF32F16, Some(SCvtF32F16)),
            (F32, U32) => (VCvtU32F32, Some(SCvtU32F32)),
            (F32, I32) => (VCvtI32F32, Some(SCvtI32F32)),
            (F32, F16) => (VCvtF16F32, Some(SCvtF16F32)),
            (F32, F64) => (VCvtF64F32, None),
            (F64, F32) => (VCvtF32F64, None),
            (U32, F64) => (VCvtF64U32, None),
            (I32, F64) => (VCvtF64I32, None),
            (F64, U32) => (VCvtU32F64, None),
            (F64, I32) => (VCvtI32F64, None),
            _ => unreachable!("the IR has no other conversion"),
        };
        if let Some(scalar) = scalar.filter(|_| self.plan.is_on_salu(value)) {
            return self.salu(scalar, [self.get(source)]);
        }
        let precision = match from {
            F16 => Precision::F16,
            F32 => Precision::F32,
            F64 => Precision::F64,
            U32 | I32 | Float8E4M3 | Float8E5M2 => {
                let (op, word) = self.byte_of(source).filter(|_| to == F32).unwrap_or((vector, source));
                return self.valu(op, [self.get(word)]);
            }
        };
        let inst = self.float_instruction(vector, precision, &[self.signed(source, precision)]);
        self.finish_valu(inst)
    }

    /// If `value` is one byte of a word, that word and the conversion that picks the byte.
    fn byte_of(&self, value: Value) -> Option<(Op, Value)> {
        let inst = self.kernel.inst(value);
        let constant = |at: usize| self.kernel.constant(inst.args[at]);
        let byte = match (inst.op, constant(1), constant(2)) {
            (IrOp::And, Some(0xff), _) => 0,
            (IrOp::ShrU, Some(24), _) => 3,
            (IrOp::BitFieldU, Some(offset @ (0 | 8 | 16 | 24)), Some(8)) => offset / 8,
            _ => return None,
        };
        Some(([VCvtF32Ubyte0, VCvtF32Ubyte1, VCvtF32Ubyte2, VCvtF32Ubyte3][byte as usize], inst.args[0]))
    }
}
