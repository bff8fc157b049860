//! Registers and constants.

use crate::op::Type;

/// One operand. A tuple is named by its first register; its width follows from the instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Operand {
    #[default]
    None,
    Sgpr(u8),
    Vgpr(u8),
    /// `vcc_lo`, or all of `vcc` as a 64-bit operand.
    Vcc,
    VccHi,
    /// `exec_lo`, or all of `exec` as a 64-bit operand.
    Exec,
    ExecHi,
    M0,
    /// Reads as zero and drops what is written. Needs [`Target::null_register`](crate::Target::null_register).
    Null,
    /// A trap temporary, which holds launch values on gfx12.
    Ttmp(u8),
    /// SCC as a source, 0 or 1.
    Scc,
    /// The bits of a constant; the encoder picks an inline constant or a literal. A 16-bit operand takes the low half.
    /// `F64` takes them as its upper half. `B64` extends their sign, and allows only `-16..=i32::MAX`.
    Const(u32),
    /// A `B64` literal whose bit 31 is set and whose upper half is zero.
    Unsigned(u32),
    /// The hardware's code for a 64-bit inline constant that `Const` cannot express.
    Inline(u8),
}

pub(crate) const ZERO_CODE: u8 = 128;
pub(crate) const FIRST_FLOAT_CODE: u8 = 240;

/// 0.5, 1, 2 and 4 with both signs, then 1/(2π), in the order of their codes.
const INLINE_F16: [u16; 9] = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
const INV_TWO_PI_F32: u32 = 0x3e22_f983;
const INV_TWO_PI_F64: u64 = 0x3fc4_5f30_6dc9_c882;

/// The code of the inline constant that has these bits as an operand of type `ty`.
#[inline]
pub(crate) fn inline_code(bits: u64, ty: Type) -> Option<u8> {
    let integer = match ty {
        Type::B16 | Type::F16 => i64::from(bits as i16),
        Type::B64 | Type::F64 => bits as i64,
        _ => i64::from(bits as i32),
    };
    match integer {
        0..=64 => return Some(ZERO_CODE + integer as u8),
        -16..0 => return Some((192 - integer) as u8),
        _ => {}
    }
    let power_of_two = |negative: bool, steps: u64| (steps < 4).then(|| steps as u8 * 2 + u8::from(negative));
    let index = match ty {
        Type::B16 => None,
        Type::F16 => INLINE_F16.iter().position(|&half| half == bits as u16).map(|at| at as u8),
        Type::PkF16 => INLINE_F16.iter().position(|&half| u32::from(half) == bits as u32).map(|at| at as u8),
        Type::B64 | Type::F64 if bits == INV_TWO_PI_F64 => Some(8),
        Type::B64 | Type::F64 if bits << 12 == 0 => power_of_two(integer < 0, (bits >> 52 & 0x7ff).wrapping_sub(1022)),
        Type::B64 | Type::F64 => None,
        _ if bits as u32 == INV_TWO_PI_F32 => Some(8),
        _ if bits & 0x7f_ffff == 0 => power_of_two(integer < 0, (bits >> 23 & 0xff).wrapping_sub(126)),
        _ => None,
    };
    index.map(|index| FIRST_FLOAT_CODE + index)
}

/// The bits that an operand of type `ty` reads from an inline constant.
pub(crate) fn inline_value(code: u8, ty: Type) -> Option<u64> {
    let integer = match code {
        128..=192 => i64::from(code) - 128,
        193..=208 => 192 - i64::from(code),
        240..=248 => {
            let index = code - FIRST_FLOAT_CODE;
            let value = [0.5, 1.0, 2.0, 4.0, 0.0][usize::from(index / 2)] * if index % 2 == 1 { -1.0f32 } else { 1.0 };
            match ty {
                Type::F16 | Type::PkF16 => INLINE_F16[usize::from(index)].into(),
                Type::B64 | Type::F64 if index == 8 => INV_TWO_PI_F64 as i64,
                Type::B64 | Type::F64 => f64::from(value).to_bits() as i64,
                _ if index == 8 => INV_TWO_PI_F32.into(),
                _ => value.to_bits().into(),
            }
        }
        _ => return None,
    };
    Some(match ty {
        Type::B16 | Type::F16 => (integer as u16).into(),
        Type::B64 | Type::F64 => integer as u64,
        _ => (integer as u32).into(),
    })
}

/// Whether an operand of type `ty` can have these bits with no literal.
///
/// A packed operand sees all 32 bits before `op_sel`, so a float constant lies in the low half alone.
#[inline]
pub fn is_inline(bits: u64, ty: Type) -> bool {
    inline_code(bits, ty).is_some()
}

impl Operand {
    /// The constant that reads as `bits` in an operand of type `ty`, unless they need more than one literal.
    #[inline]
    pub fn from_bits(bits: u64, ty: Type) -> Option<Operand> {
        match ty {
            Type::B16 | Type::F16 => Some(Self::Const(bits as u32 & 0xffff)),
            Type::B64 if (-16..=i64::from(i32::MAX)).contains(&(bits as i64)) => Some(Self::Const(bits as u32)),
            Type::B64 if bits >> 32 == 0 => Some(Self::Unsigned(bits as u32)),
            Type::F64 if bits as u32 == 0 => Some(Self::Const((bits >> 32) as u32)),
            Type::B64 | Type::F64 => inline_code(bits, ty).map(Self::Inline),
            _ => Some(Self::Const(bits as u32)),
        }
    }

    /// What a constant reads as in an operand of type `ty`. A 64-lane `Mask` is a `B64`.
    #[inline]
    pub fn bits(self, ty: Type) -> Option<u64> {
        match (self, ty) {
            (Self::Const(bits), Type::B16 | Type::F16) => Some(u64::from(bits & 0xffff)),
            (Self::Const(bits), Type::B64) => Some(i64::from(bits as i32) as u64),
            (Self::Const(bits), Type::F64) => Some(u64::from(bits) << 32),
            (Self::Const(bits) | Self::Unsigned(bits), _) => Some(bits.into()),
            (Self::Inline(code), _) => inline_value(code, ty),
            _ => None,
        }
    }

    #[inline]
    pub const fn is_vgpr(self) -> bool {
        matches!(self, Self::Vgpr(_))
    }

    #[inline]
    pub const fn is_constant(self) -> bool {
        matches!(self, Self::Const(_) | Self::Unsigned(_) | Self::Inline(_))
    }

    /// A scalar register's number below 128, as gfx11 counts them: `vcc` is 106, `m0` 125 and `exec` 126.
    #[inline]
    pub const fn scalar_index(self) -> Option<u8> {
        match self {
            Self::Sgpr(number) => Some(number),
            Self::Vcc => Some(106),
            Self::VccHi => Some(107),
            Self::Ttmp(number) => Some(108 + number),
            Self::M0 => Some(125),
            Self::Exec => Some(126),
            Self::ExecHi => Some(127),
            _ => None,
        }
    }
}
