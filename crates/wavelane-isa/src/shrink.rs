//! Picks the shortest way to write an instruction.

use crate::dpp::Dpp;
use crate::inst::{Encoding, Inst};
use crate::op::{Flags, Format, Type};
use crate::operand::{Operand, is_inline};
use crate::table::Op;
use crate::target::{Generation, ShortOpcode, Target};

fn is_literal(operand: Operand, ty: Type) -> bool {
    operand.bits(ty).is_some_and(|bits| !is_inline(bits, ty))
}

fn swap_low_bits(mask: u8) -> u8 {
    mask & !3 | mask >> 1 & 1 | (mask & 1) << 1
}

impl Inst {
    /// The same computation with the first two sources in each other's place, if the target can write that.
    #[inline]
    pub fn commuted(&self, target: &Target) -> Option<Inst> {
        let op = self.op.swapped().filter(|&op| self.mods.dpp.is_none() && target.has(op))?;
        let mut inst = Inst { op, ..*self };
        inst.srcs.swap(0, 1);
        for mask in [&mut inst.mods.neg, &mut inst.mods.abs, &mut inst.mods.op_sel, &mut inst.mods.op_sel_hi] {
            *mask = swap_low_bits(*mask);
        }
        Some(inst)
    }

    /// Rewrites the instruction as its shortest equal, and says how to encode that.
    #[inline]
    pub fn shrink(&mut self, target: &Target) -> Encoding {
        match self.op.format() {
            Format::Valu => return self.shrink_vector(target),
            Format::Sop1 | Format::Sop2 | Format::Sopc => self.shrink_scalar(target),
            _ => {}
        }
        Encoding::Full
    }

    #[inline(always)]
    fn shrink_scalar(&mut self, target: &Target) {
        let at = usize::from(self.op != Op::SMovB32);
        let Operand::Const(bits @ 65..) = self.srcs[at] else { return };
        let (signed, unsigned) = (i16::try_from(bits as i32).is_ok(), bits <= 0xffff);
        let in_place = self.defs[0] == self.srcs[0];
        let (op, fits) = match self.op {
            Op::SMovB32 => (Op::SMovkI32, signed),
            Op::SAddI32 => (Op::SAddkI32, signed && in_place),
            Op::SMulI32 => (Op::SMulkI32, signed && in_place),
            Op::SCmpEqU32 | Op::SCmpEqI32 => (Op::SCmpkEqI32, signed),
            Op::SCmpLgU32 | Op::SCmpLgI32 => (Op::SCmpkLgI32, signed),
            Op::SCmpGtI32 => (Op::SCmpkGtI32, signed),
            Op::SCmpGeI32 => (Op::SCmpkGeI32, signed),
            Op::SCmpLtI32 => (Op::SCmpkLtI32, signed),
            Op::SCmpLeI32 => (Op::SCmpkLeI32, signed),
            Op::SCmpGtU32 => (Op::SCmpkGtU32, unsigned),
            Op::SCmpGeU32 => (Op::SCmpkGeU32, unsigned),
            Op::SCmpLtU32 => (Op::SCmpkLtU32, unsigned),
            Op::SCmpLeU32 => (Op::SCmpkLeU32, unsigned),
            _ => return,
        };
        let has_register = at == 0 || self.srcs[0].scalar_index().is_some();
        if fits && has_register && !is_inline(bits.into(), Type::B32) && target.has(op) {
            self.op = op;
        }
    }

    #[inline(always)]
    fn shrink_vector(&mut self, target: &Target) -> Encoding {
        let candidate = match self.op {
            Op::VFmaF32 => self.short_fma(target, [Op::VFmacF32, Op::VFmaakF32, Op::VFmamkF32]),
            Op::VFmaF16 => self.short_fma(target, [Op::VFmacF16, Op::VFmaakF16, Op::VFmamkF16]),
            op if target.short_opcode(op).is_none() => return Encoding::Full,
            _ if self.fits_short(target) => return Encoding::Short,
            _ if self.srcs[0].is_vgpr() && !self.srcs[1].is_vgpr() => self.commuted(target),
            _ => None,
        };
        match candidate {
            Some(short) if short.fits_short(target) => {
                *self = short;
                Encoding::Short
            }
            _ => Encoding::Full,
        }
    }

    fn short_fma(&self, target: &Target, [fmac, fmaak, fmamk]: [Op; 3]) -> Option<Inst> {
        let literal = |at: usize| is_literal(self.srcs[at], self.op.info().srcs[at]);
        let (op, commute) = if self.defs[0] == self.srcs[2] && self.mods.op_sel >> 2 & 1 == self.mods.op_sel >> 3 {
            (fmac, !self.srcs[1].is_vgpr())
        } else if literal(2) {
            (fmaak, !self.srcs[1].is_vgpr())
        } else if literal(0) || literal(1) {
            (fmamk, !literal(1))
        } else {
            return None;
        };
        let inst = if commute { self.commuted(target)? } else { *self };
        (op == fmac || self.mods.dpp.is_none()).then_some(Inst { op, ..inst })
    }

    /// The source that VOP2 and VOPC keep in their VGPR-only field.
    pub(crate) fn short_second_source(&self) -> usize {
        if matches!(self.op, Op::VFmamkF32 | Op::VFmamkF16) { 2 } else { 1 }
    }

    /// Whether VOP1, VOP2 or VOPC can express the instruction as it stands.
    #[inline(always)]
    pub(crate) fn fits_short(&self, target: &Target) -> bool {
        let (info, mods) = (self.op.info(), &self.mods);
        let Some(opcode) = target.short_opcode(self.op) else { return false };
        let signs = mods.neg | mods.abs;
        if mods.clamp || mods.omod != 0 || (signs != 0 && (signs > 3 || !matches!(mods.dpp, Some(Dpp::Dpp16(_))))) {
            return false;
        }
        let is_vcc = |operand: Operand, ty: Type| ty != Type::Mask || matches!(operand, Operand::Vcc);
        let operands_fit = match opcode {
            ShortOpcode::Vop1(_) => true,
            ShortOpcode::Vop2(_) => {
                let masks = is_vcc(self.defs[1], info.defs[1]) && is_vcc(self.srcs[2], info.srcs[2]);
                masks && self.srcs[self.short_second_source()].is_vgpr()
            }
            ShortOpcode::Vopc(_) => self.srcs[1].is_vgpr() && self.defs[0] == implied_compare_result(self.op, target),
        };
        operands_fit && self.halves_fit_short(target)
    }

    /// From gfx11 on, a 16-bit operand's top register bit picks the half, so only 128 VGPRs are in reach.
    #[inline(always)]
    fn halves_fit_short(&self, target: &Target) -> bool {
        let info = self.op.info();
        if target.generation < Generation::Gfx11 || !(info.defs[0].is_16_bit() || info.srcs[0].is_16_bit()) {
            return self.mods.op_sel == 0;
        }
        let operands = [self.srcs[0], self.srcs[1], self.srcs[2], self.defs[0]];
        let types = [info.srcs[0], info.srcs[1], info.srcs[2], info.defs[0]];
        (0..4).all(|at| match operands[at] {
            Operand::Vgpr(number) if types[at].is_16_bit() => number < 128 && (target.true16 || self.mods.op_sel == 0),
            _ => self.mods.op_sel >> at & 1 == 0,
        })
    }
}

/// Where a VOPC compare puts its mask, EXEC aside.
pub(crate) fn implied_compare_result(op: Op, target: &Target) -> Operand {
    if op.is(Flags::WRITES_EXEC) && target.generation != Generation::Gfx9 { Operand::None } else { Operand::Vcc }
}
