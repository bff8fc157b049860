//! Scalar types, and the bits that stand for their values. Every scalar is held zero-extended in a `u64`.

use spirv::FPRoundingMode;

use crate::float::FloatFormat;

/// The type of one component of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    /// An integer of so many bits.
    Int(u8),
    Float(FloatFormat),
    Pointer,
}

impl Scalar {
    pub const F16: Self = Self::Float(FloatFormat::F16);
    pub const F32: Self = Self::Float(FloatFormat::F32);
    pub const F64: Self = Self::Float(FloatFormat::F64);
    pub(crate) const U32: Self = Self::Int(32);
    pub(crate) const U64: Self = Self::Int(64);

    pub fn bits(self) -> u8 {
        match self {
            Self::Bool => 1,
            Self::Int(bits) => bits,
            Self::Float(format) => format.bits(),
            Self::Pointer => 64,
        }
    }

    /// The size in memory.
    pub fn bytes(self) -> usize {
        if self == Self::Bool { 4 } else { usize::from(self.bits() / 8) }
    }

    pub(crate) fn format(self) -> Option<FloatFormat> {
        if let Self::Float(format) = self { Some(format) } else { None }
    }

    /// The type in which its arithmetic is done.
    pub(crate) fn working(self) -> Self {
        self.format().map_or(self, |format| Self::Float(format.working()))
    }

    /// The bits that `OpFConvert` gives for `value`, or 0 if this is no float.
    pub fn encode_float(self, value: f64) -> u64 {
        self.format().map_or(0, |format| format.convert(value, FPRoundingMode::RTE))
    }

    /// The value of a float, or NaN if this is none.
    pub fn decode_float(self, raw: u64) -> f64 {
        self.format().map_or(f64::NAN, |format| format.decode(raw))
    }
}

/// The lowest `bits` bits.
pub(crate) fn ones(bits: u8) -> u64 {
    u64::MAX.checked_shr(64u32.saturating_sub(bits.into())).unwrap_or(0)
}

pub(crate) fn sign_extend(raw: u64, bits: u8) -> i64 {
    ((raw << (64 - bits)) as i64) >> (64 - bits)
}
