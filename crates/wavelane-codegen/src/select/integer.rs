//! Integer arithmetic, with the pairs of operations that fit one instruction.

use wavelane_ir::{Op as IrOp, Value};
use wavelane_isa::Modifiers;
use wavelane_isa::Op::*;

use super::Selector;
use crate::machine::{Inst, Operand};

const MAX_24_BITS: u32 = (1 << 24) - 1;

impl Selector<'_> {
    #[inline(always)]
    pub(super) fn integer(&mut self, value: Value) -> Operand {
        let fused = if self.plan.is_on_salu(value) { self.fused_scalar(value) } else { self.fused_vector(value) };
        self.held[value.index()].fused = fused.is_some();
        match fused {
            Some(result) => result,
            None if self.plan.is_on_salu(value) => self.plain_scalar(value),
            None => self.plain_vector(value),
        }
    }

    fn fused_scalar(&mut self, value: Value) -> Option<Operand> {
        let inst = self.kernel.inst(value);
        let [a, b, _] = inst.args;
        if !matches!(inst.op, IrOp::Add | IrOp::And | IrOp::Or) {
            return None;
        }
        let fusion = |inner, other| match (inst.op, self.sole(inner)?) {
            (IrOp::Add, (IrOp::Shl, [shifted, amount, _])) => {
                let by_amount = [SLshl1AddU32, SLshl2AddU32, SLshl3AddU32, SLshl4AddU32];
                Some((*by_amount.get(self.kernel.constant(amount)?.checked_sub(1)? as usize)?, shifted, other))
            }
            (IrOp::And, (IrOp::Not, [negated, ..])) => Some((SAndNot1B32, other, negated)),
            (IrOp::Or, (IrOp::Not, [negated, ..])) => Some((SOrNot1B32, other, negated)),
            _ => None,
        };
        let (op, x, y) = fusion(a, b).or_else(|| fusion(b, a))?;
        let sources = [self.get(x), self.get(y)];
        sources.iter().all(|source| !source.is_vector()).then(|| self.salu(op, sources))
    }

    fn plain_scalar(&mut self, value: Value) -> Operand {
        let inst = self.kernel.inst(value);
        let [a, b, c] = self.operands(value);
        let op = match inst.op {
            IrOp::Add => SAddI32,
            IrOp::Sub => SSubI32,
            IrOp::Mul => SMulI32,
            IrOp::MulHighU => SMulHiU32,
            IrOp::MulHighS => SMulHiI32,
            IrOp::And => SAndB32,
            IrOp::Or => SOrB32,
            IrOp::Xor => SXorB32,
            IrOp::Shl => SLshlB32,
            IrOp::ShrU => SLshrB32,
            IrOp::ShrS => SAshrI32,
            IrOp::MinU => SMinU32,
            IrOp::MinS => SMinI32,
            IrOp::MaxU => SMaxU32,
            IrOp::MaxS => SMaxI32,
            IrOp::PackHalves => SPackLlB32B16,
            IrOp::Not => return self.salu(SNotB32, [a]),
            IrOp::BitCount => return self.salu(SBcnt1I32B32, [a]),
            IrOp::BitReverse => return self.salu(SBrevB32, [a]),
            IrOp::LeadingZeros => return self.salu(SClzI32U32, [a]),
            IrOp::TrailingZeros => return self.salu(SCtzI32B32, [a]),
            IrOp::BitFieldU | IrOp::BitFieldS => {
                let op = if inst.op == IrOp::BitFieldU { SBfeU32 } else { SBfeI32 };
                let (offset, width) = b.as_const().zip(c.as_const()).expect("the plan asks for a constant field");
                return self.salu(op, [a, Operand::constant(offset & 31 | (width & 31) << 16)]);
            }
            IrOp::BitSelect => {
                let parts = [self.salu(SAndB32, [b, a]), self.salu(SAndNot1B32, [c, a])];
                return self.salu(SOrB32, parts);
            }
            _ => unreachable!("the plan keeps other operations off the scalar unit"),
        };
        self.salu(op, [a, b])
    }

    pub(super) fn fits_24_bits(&self, factors: [Value; 2]) -> bool {
        factors.iter().all(|factor| self.kernel.upper_bounds[factor.index()] <= MAX_24_BITS)
    }

    fn fused_vector(&mut self, value: Value) -> Option<Operand> {
        let inst = self.kernel.inst(value);
        let [a, b, _] = inst.args;
        let commutes = match inst.op {
            IrOp::Add | IrOp::And | IrOp::Or | IrOp::Xor | IrOp::MinU | IrOp::MinS | IrOp::MaxU | IrOp::MaxS => true,
            IrOp::Shl => false,
            IrOp::BitFieldS => return self.extend_in_load(value),
            IrOp::MulHighU | IrOp::MulHighS => return self.multiply_with_low_word(value),
            _ => return None,
        };
        let fused = self.fusion(inst.op, a, b).or_else(|| commutes.then(|| self.fusion(inst.op, b, a))?)?;
        Some(self.finish_valu(fused))
    }

    fn fusion(&self, outer: IrOp, inner: Value, other: Value) -> Option<Inst> {
        let (inner_op, [x, y, z]) = self.sole(inner)?;
        let other = self.get(other);
        let op = match (outer, inner_op) {
            (IrOp::Add, IrOp::Add) => VAdd3U32,
            (IrOp::Add, IrOp::Shl) => VLshlAddU32,
            (IrOp::Add, IrOp::Xor) => VXadU32,
            (IrOp::Add, IrOp::Mul) if self.fits_24_bits([x, y]) => VMadU32U24,
            (IrOp::Add, IrOp::Mul) => {
                // A product that was made of shifts may end in one.
                let last = &self.code.insts[self.held[inner.index()].writer as usize];
                let is_shift = (last.op, last.defs[0], last.mods) == (VLshlrevB32, self.get(inner), Modifiers::NONE);
                return is_shift.then(|| Inst::new(VLshlAddU32, Operand::NONE, [last.srcs[1], last.srcs[0], other]));
            }
            (IrOp::Add, IrOp::Dot4 { a_signed, b_signed }) if self.get(z) == Operand::ZERO => {
                return Some(self.dot([self.get(x), self.get(y), other], a_signed, b_signed));
            }
            (IrOp::Add, IrOp::BitCount) => return Some(Inst::new(VBcntU32B32, Operand::NONE, [self.get(x), other])),
            (IrOp::And, IrOp::Not) => {
                return Some(Inst::new(VBfiB32, Operand::NONE, [self.get(x), Operand::ZERO, other]));
            }
            (IrOp::Shl, IrOp::Add) => VAddLshlU32,
            (IrOp::Or, IrOp::Or) => VOr3B32,
            (IrOp::Or, IrOp::And) => VAndOrB32,
            (IrOp::Or, IrOp::Shl) => VLshlOrB32,
            (IrOp::Xor, IrOp::Xor) => VXor3B32,
            (IrOp::MinU, IrOp::MinU) => VMin3U32,
            (IrOp::MinS, IrOp::MinS) => VMin3I32,
            (IrOp::MaxU, IrOp::MaxU) => VMax3U32,
            (IrOp::MaxS, IrOp::MaxS) => VMax3I32,
            (IrOp::MinU, IrOp::MaxU) => VMaxminU32,
            (IrOp::MinS, IrOp::MaxS) => VMaxminI32,
            (IrOp::MaxU, IrOp::MinU) => VMinmaxU32,
            (IrOp::MaxS, IrOp::MinS) => VMinmaxI32,
            _ => return None,
        };
        let sources = [self.get(x), self.get(y), other];
        (self.target.has(op) && self.fit_one_instruction(sources)).then(|| Inst::new(op, Operand::NONE, sources))
    }

    fn plain_vector(&mut self, value: Value) -> Operand {
        let inst = self.kernel.inst(value);
        let [a, b, c] = self.operands(value);
        let op = match inst.op {
            IrOp::Add => VAddNcU32,
            IrOp::Sub => VSubNcU32,
            IrOp::Mul if self.fits_24_bits([inst.args[0], inst.args[1]]) => VMulU32U24,
            IrOp::Mul if let Some(product) = b.as_const().and_then(|factor| self.multiply_by_shifts(a, factor)) => {
                return product;
            }
            IrOp::Mul => VMulLoU32,
            IrOp::MulHighU if self.fits_24_bits([inst.args[0], inst.args[1]]) => VMulHiU32U24,
            IrOp::MulHighU => VMulHiU32,
            IrOp::MulHighS => VMulHiI32,
            IrOp::And => VAndB32,
            IrOp::Or => VOrB32,
            IrOp::Xor => VXorB32,
            IrOp::MinU => VMinU32,
            IrOp::MinS => VMinI32,
            IrOp::MaxU => VMaxU32,
            IrOp::MaxS => VMaxI32,
            IrOp::Shl => return self.valu(VLshlrevB32, [b, a]),
            IrOp::ShrU => return self.valu(VLshrrevB32, [b, a]),
            IrOp::ShrS => return self.valu(VAshrrevI32, [b, a]),
            IrOp::Not => return self.valu(VNotB32, [a]),
            IrOp::BitCount => return self.valu(VBcntU32B32, [a, Operand::ZERO]),
            IrOp::BitReverse => return self.valu(VBfrevB32, [a]),
            IrOp::LeadingZeros => return self.valu(VClzI32U32, [a]),
            IrOp::TrailingZeros => return self.valu(VCtzI32B32, [a]),
            IrOp::BitFieldU => return self.valu(VBfeU32, [a, b, c]),
            IrOp::BitFieldS => return self.valu(VBfeI32, [a, b, c]),
            IrOp::BitSelect => return self.valu(VBfiB32, [a, b, c]),
            IrOp::PackHalves => return self.pack_halves(inst.args[0], inst.args[1]),
            IrOp::Dot4 { a_signed, b_signed } => return self.finish_valu(self.dot([a, b, c], a_signed, b_signed)),
            _ => unreachable!("only integer operations come here"),
        };
        self.valu(op, [a, b])
    }

    /// A product in one or two quick instructions, where the multiplier is slower than those.
    fn multiply_by_shifts(&mut self, word: Operand, factor: u32) -> Option<Operand> {
        let (zeros, timing) = (factor.trailing_zeros(), &self.target.timing);
        let (odd, may_take_two) = (factor.checked_shr(zeros)?, timing.multiply > 2 * timing.issue);
        if (odd - 1).is_power_of_two() && (zeros == 0 || may_take_two) {
            let product = self.valu(VLshlAddU32, [word, Operand::constant((odd - 1).ilog2()), word]);
            return Some(if zeros == 0 {
                product
            } else {
                self.valu(VLshlrevB32, [Operand::constant(zeros), product])
            });
        }
        let above = factor.checked_add(1).filter(|above| above.is_power_of_two() && may_take_two)?;
        let shifted = self.valu(VLshlrevB32, [Operand::constant(above.ilog2()), word]);
        Some(self.valu(VSubNcU32, [shifted, word]))
    }

    fn pack_halves(&mut self, low: Value, high: Value) -> Operand {
        let ((low, low_is_upper), (high, high_is_upper)) = (self.half(low), self.half(high));
        // The selector numbers the second source's bytes from 0, and the first one's from 4.
        let selector = 0x0504_0100 + 0x0202 * u32::from(low_is_upper) + 0x0202_0000 * u32::from(high_is_upper);
        self.valu(VPermB32, [high, low, Operand::constant(selector)])
    }

    fn dot(&self, sources: [Operand; 3], a_signed: bool, b_signed: bool) -> Inst {
        let (op, neg) = match u8::from(a_signed) | u8::from(b_signed) << 1 {
            0 => (VDot4U32U8, 0),
            3 if self.target.has(VDot4I32I8) => (VDot4I32I8, 0),
            signed => (VDot4I32Iu8, signed),
        };
        Inst::new(op, Operand::NONE, sources).with(Modifiers { neg, ..Modifiers::PACKED })
    }
}
