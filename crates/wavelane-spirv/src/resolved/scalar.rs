//! Scalar types, and the bits of floats.

use std::fmt;

use spirv::{FPEncoding, FPRoundingMode};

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

/// Every float type that Wavelane can name. Match on it without a catch-all arm, so that a new one is never taken for
/// another of its width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatFormat {
    F16,
    F32,
    F64,
    BFloat16,
    Float8E4M3,
    Float8E5M2,
}

impl FloatFormat {
    /// From the operands of `OpTypeFloat`.
    pub(super) fn from_operands(operands: &[u32]) -> Option<Self> {
        Some(match *operands {
            [16] => Self::F16,
            [32] => Self::F32,
            [64] => Self::F64,
            [16, encoding] if encoding == FPEncoding::BFloat16KHR as u32 => Self::BFloat16,
            [8, encoding] if encoding == FPEncoding::Float8E4M3EXT as u32 => Self::Float8E4M3,
            [8, encoding] if encoding == FPEncoding::Float8E5M2EXT as u32 => Self::Float8E5M2,
            _ => return None,
        })
    }

    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Self::Float8E4M3 | Self::Float8E5M2 => 8,
            Self::F16 | Self::BFloat16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }

    /// The bits of the value nearest to `number`, or `None` for the 8-bit formats.
    pub fn nearest(self, number: f64) -> Option<u64> {
        self.ieee().map(|ieee| ieee.encode(number, FPRoundingMode::RTE))
    }

    /// `None` for the 8-bit formats, in which a conversion may saturate.
    pub(super) fn ieee(self) -> Option<Ieee> {
        match self {
            Self::F16 => Some(Ieee::HALF),
            Self::F32 => Some(Ieee { exponent_bits: 8, fraction_bits: 23 }),
            Self::F64 => Some(Ieee::DOUBLE),
            Self::BFloat16 => Some(Ieee { exponent_bits: 8, fraction_bits: 7 }),
            Self::Float8E4M3 | Self::Float8E5M2 => None,
        }
    }
}

impl fmt::Display for FloatFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::F16 => "16-bit floats",
            Self::F32 => "32-bit floats",
            Self::F64 => "64-bit floats",
            Self::BFloat16 => "bfloat16",
            Self::Float8E4M3 => "8-bit floats (E4M3)",
            Self::Float8E5M2 => "8-bit floats (E5M2)",
        })
    }
}

/// A format with IEEE 754's fields, infinities and NaNs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Ieee {
    exponent_bits: u32,
    fraction_bits: u32,
}

impl Ieee {
    pub const HALF: Self = Self { exponent_bits: 5, fraction_bits: 10 };
    pub const DOUBLE: Self = Self { exponent_bits: 11, fraction_bits: 52 };

    pub fn sign_bit(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    fn infinity(self) -> u64 {
        self.sign_bit() - (1 << self.fraction_bits)
    }

    fn bias(self) -> i64 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    pub fn least_normal(self) -> f64 {
        power_of_two(1 - self.bias())
    }

    /// This is exact, as a double holds every value of the narrower formats.
    pub fn decode(self, bits: u64) -> f64 {
        if self == Self::DOUBLE {
            return f64::from_bits(bits);
        }
        let (magnitude, one) = (bits & (self.sign_bit() - 1), 1 << self.fraction_bits);
        let (exponent, fraction) = ((magnitude / one) as i64, magnitude % one);
        let size = if magnitude >= self.infinity() {
            f64::from_bits(Self::DOUBLE.infinity() | fraction << (52 - self.fraction_bits))
        } else {
            let steps = if exponent == 0 { fraction } else { one + fraction };
            steps as f64 * power_of_two(exponent.max(1) - self.bias() - i64::from(self.fraction_bits))
        };
        if bits & self.sign_bit() == 0 { size } else { -size }
    }

    /// Rounds once. Going through a single on the way to a half would round twice, and move some ties.
    pub fn encode(self, number: f64, mode: FPRoundingMode) -> u64 {
        if self == Self::DOUBLE {
            return number.to_bits();
        }
        let (sign, size) = (if number.is_sign_negative() { self.sign_bit() } else { 0 }, number.abs());
        if !size.is_finite() {
            let payload = (size.to_bits() - Self::DOUBLE.infinity()) >> (52 - self.fraction_bits);
            return sign | self.infinity() | payload | u64::from(size.is_nan()) << (self.fraction_bits - 1);
        }
        let exponent = ((size.to_bits() >> 52) as i64 - 1023).max(1 - self.bias());
        let steps = size / power_of_two(exponent - i64::from(self.fraction_bits));
        let (steps, largest) = match (mode, sign == 0) {
            (FPRoundingMode::RTE, _) => (steps.round_ties_even(), self.infinity()),
            (FPRoundingMode::RTP, true) | (FPRoundingMode::RTN, false) => (steps.ceil(), self.infinity()),
            (FPRoundingMode::RTZ | FPRoundingMode::RTP | FPRoundingMode::RTN, _) => {
                (steps.floor(), self.infinity() - 1)
            }
        };
        // A normal number's steps include its leading one, which carries into the exponent.
        sign | ((((exponent + self.bias() - 1) as u64) << self.fraction_bits) + steps as u64).min(largest)
    }
}

/// For an exponent from -1022 to 1023.
fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

#[cfg(test)]
mod tests {
    use spirv::FPRoundingMode::{RTE, RTN, RTP, RTZ};

    use super::{FloatFormat, Ieee};

    #[test]
    fn each_half_and_each_tie_between_halves_rounds_rightly() {
        let half = Ieee::HALF;
        for below in 0..half.infinity() {
            let (low, high) = (half.decode(below), half.decode(below + 1).min(65536.0));
            let tie = (low + high) / 2.0;
            let nearest = [low, tie.next_down(), tie, tie.next_up()].map(|number| half.encode(number, RTE));
            assert_eq!(nearest, [below, below, below + below % 2, below + 1]);
            assert_eq!([RTZ, RTP, RTN].map(|mode| half.encode(tie, mode)), [below, below + 1, below]);
            assert_eq!([RTZ, RTP, RTN].map(|mode| half.encode(-tie, mode) - 0x8000), [below, below, below + 1]);
        }
        assert_eq!([RTE, RTZ].map(|mode| half.encode(1e300, mode)), [0x7c00, 0x7bff]);
    }

    #[test]
    fn singles_are_the_hosts() {
        let single = FloatFormat::F32.ieee().unwrap();
        for step in 0..100_000u64 {
            let bits = step.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let (narrow, wide) = (f32::from_bits(bits as u32), f64::from_bits(bits));
            if !narrow.is_nan() && !wide.is_nan() {
                assert_eq!(single.decode(narrow.to_bits().into()).to_bits(), f64::from(narrow).to_bits());
                assert_eq!(single.encode(wide, RTE), (wide as f32).to_bits().into());
            }
        }
        assert!(single.decode(single.encode(f64::NAN, RTZ)).is_nan());
    }
}
