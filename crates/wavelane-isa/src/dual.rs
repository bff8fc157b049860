//! VOPD: two VOP1 or VOP2 instructions in one, in wave32.

use crate::encode::{Fields, Illegal, Words, require};
use crate::inst::{Inst, Modifiers};
use crate::op::{Flags, Type};
use crate::operand::{Operand, is_inline};
use crate::table::Op;
use crate::target::{Target, Wave};

/// The opcodes from this on fit only the second half.
const FIRST_Y_ONLY: u8 = 16;

impl Op {
    /// Its opcode in a VOPD pair.
    #[inline]
    pub const fn dual_opcode(self) -> Option<u8> {
        Some(match self {
            Op::VFmacF32 => 0,
            Op::VFmaakF32 => 1,
            Op::VFmamkF32 => 2,
            Op::VMulF32 => 3,
            Op::VAddF32 => 4,
            Op::VSubF32 => 5,
            Op::VSubrevF32 => 6,
            Op::VMulDx9ZeroF32 => 7,
            Op::VMovB32 => 8,
            Op::VCndmaskB32 => 9,
            Op::VMaxF32 => 10,
            Op::VMinF32 => 11,
            Op::VDot2accF32F16 => 12,
            Op::VAddNcU32 => 16,
            Op::VLshlrevB32 => 17,
            Op::VAndB32 => 18,
            _ => return None,
        })
    }

    /// Whether it can be the first half of a VOPD pair.
    #[inline]
    pub const fn leads_dual(self) -> bool {
        matches!(self.dual_opcode(), Some(..FIRST_Y_ONLY))
    }
}

impl Inst {
    /// The register banks that it takes as half of a VOPD pair. The two halves must have none in common.
    ///
    /// The first and second sources have four banks each, the third source and the result two. Under
    /// [`dual_parity`](crate::Hazards::dual_parity), all count as two.
    #[inline]
    pub fn dual_banks(&self, target: &Target) -> u16 {
        let banks = if target.hazards.dual_parity { 2 } else { 4 };
        let bank = |operand: Operand, banks: u8, shift: u8| match operand {
            Operand::Vgpr(number) => 1 << (shift + (number & (banks - 1))),
            _ => 0,
        };
        let third = if self.op.info().tied.is_some() { self.defs[0] } else { self.srcs[2] };
        bank(self.srcs[0], banks, 0) | bank(self.srcs[1], banks, 4) | bank(third, 2, 8) | bank(self.defs[0], 2, 10)
    }

    /// Whether it reads at most one SGPR or literal, VCC included, as AMD's manual asks of each half of a VOPD pair.
    #[inline]
    pub fn has_one_scalar_source(&self) -> bool {
        let is_scalar = |source: &&Operand| match **source {
            Operand::Vgpr(_) | Operand::None => false,
            Operand::Const(bits) => self.op.is(Flags::LITERAL) || !is_inline(bits.into(), Type::B32),
            _ => true,
        };
        self.srcs[2] == Operand::None || self.srcs.iter().filter(is_scalar).count() <= 1
    }

    /// Encodes this as the first half of a VOPD pair, and `second` as the other.
    pub fn encode_dual(&self, second: &Inst, target: &Target) -> Result<Words, Illegal> {
        require(target.dual_issue && self.op.leads_dual(), Illegal::Absent)?;
        require(self.dual_banks(target) & second.dual_banks(target) == 0, Illegal::Operand)?;
        let mut fields = Fields::new(target, Wave::W32);
        let mut half = |inst: &Inst| {
            let opcode = inst.op.dual_opcode().ok_or(Illegal::Absent)?;
            require(inst.mods == Modifiers::NONE, Illegal::Modifier)?;
            let (types, at) = (inst.op.info().srcs, inst.short_second_source());
            if let Some(literal) = inst.literal_source() {
                fields.force_literal(inst.srcs[literal])?;
            } else if types[2] == Type::Mask {
                require(inst.srcs[2] == Operand::Vcc, Illegal::Operand)?;
                fields.source(Operand::Vcc, Type::Mask)?;
            }
            let vector = if types[at] == Type::None { 0 } else { fields.vgpr(inst.srcs[at], types[at])? };
            let sources = vector << 9 | fields.source(inst.srcs[0], types[0])?;
            Ok((u32::from(opcode), fields.vgpr(inst.defs[0], Type::B32)?, sources))
        };
        let ((x_opcode, x_result, x_sources), (y_opcode, y_result, y_sources)) = (half(self)?, half(second)?);
        fields.check_bus(target.constant_bus)?;
        let low = 0xc800_0000 | x_opcode << 22 | y_opcode << 17 | x_sources;
        let high = x_result << 24 | y_result >> 1 << 17 | y_sources;
        Ok(Words::new(u128::from(high) << 32 | u128::from(low), 2).then(fields.literal))
    }
}
