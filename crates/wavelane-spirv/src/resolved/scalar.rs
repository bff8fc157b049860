//! Scalar types.

use super::FloatFormat;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    /// From 1 to 64 bits.
    Int {
        bits: u8,
        signed: bool,
    },
    Float(FloatFormat),
}

impl Scalar {
    /// The width of a value, which is 1 for a `Bool`.
    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Int { bits, .. } => bits.into(),
            Self::Float(format) => format.bits(),
        }
    }

    /// The low bits that a value of this type has.
    #[inline]
    pub fn truncate(self, bits: u64) -> u64 {
        bits & u64::MAX >> (64 - self.bits())
    }

    /// A value's bits as a two's complement number.
    pub fn sign_extend(self, bits: u64) -> i64 {
        (bits << (64 - self.bits())) as i64 >> (64 - self.bits())
    }
}
