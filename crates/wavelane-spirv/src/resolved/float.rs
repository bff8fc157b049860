//! Float formats, and their bits.

use std::fmt;

use spirv::{FPEncoding, FPRoundingMode};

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

    pub fn fraction_bits(self) -> u32 {
        match self {
            Self::Float8E5M2 => 2,
            Self::Float8E4M3 => 3,
            Self::BFloat16 => 7,
            Self::F16 => 10,
            Self::F32 => 23,
            Self::F64 => 52,
        }
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub fn bias(self) -> i64 {
        (1 << (self.bits() - self.fraction_bits() - 2)) - 1
    }

    /// The bits that follow those of the largest number: infinity, or in E4M3, which has none, its only NaN.
    pub fn overflow(self) -> u64 {
        match self {
            Self::Float8E4M3 => self.sign_bit() - 1,
            Self::F16 | Self::F32 | Self::F64 | Self::BFloat16 | Self::Float8E5M2 => {
                self.sign_bit() - (1 << self.fraction_bits())
            }
        }
    }

    pub fn largest(self) -> f64 {
        self.decode(self.overflow() - 1)
    }

    pub fn least_normal(self) -> f64 {
        power_of_two(1 - self.bias())
    }

    /// This is exact, as a double holds every value of the narrower formats. It ignores bits beyond the format's.
    pub fn decode(self, bits: u64) -> f64 {
        if self == Self::F64 {
            return f64::from_bits(bits);
        }
        let (magnitude, one) = (bits & (self.sign_bit() - 1), 1 << self.fraction_bits());
        let (exponent, fraction) = ((magnitude / one) as i64, magnitude % one);
        let size = if magnitude >= self.overflow() {
            f64::from_bits(Self::F64.overflow() | fraction << (52 - self.fraction_bits()))
        } else {
            let steps = if exponent == 0 { fraction } else { one + fraction };
            steps as f64 * power_of_two(exponent.max(1) - self.bias() - i64::from(self.fraction_bits()))
        };
        if bits & self.sign_bit() == 0 { size } else { -size }
    }

    /// The bits of the value nearest to `number`.
    pub fn nearest(self, number: f64) -> u64 {
        self.encode(number, FPRoundingMode::RTE)
    }

    /// Rounds once. Going through a single on the way to a half would round twice, and move some ties.
    pub fn encode(self, number: f64, mode: FPRoundingMode) -> u64 {
        if self == Self::F64 {
            return number.to_bits();
        }
        let (sign, size) = (if number.is_sign_negative() { self.sign_bit() } else { 0 }, number.abs());
        let (overflow, fraction_bits) = (self.overflow(), self.fraction_bits());
        if !size.is_finite() {
            let payload = (size.to_bits() - Self::F64.overflow()) >> (52 - fraction_bits);
            return sign | overflow | payload | u64::from(size.is_nan()) << (fraction_bits - 1);
        }
        let exponent = ((size.to_bits() >> 52) as i64 - 1023).max(1 - self.bias());
        let steps = size / power_of_two(exponent - i64::from(fraction_bits));
        let (steps, largest) = match (mode, sign == 0) {
            (FPRoundingMode::RTE, _) => (steps.round_ties_even(), overflow),
            (FPRoundingMode::RTP, true) | (FPRoundingMode::RTN, false) => (steps.ceil(), overflow),
            (FPRoundingMode::RTZ | FPRoundingMode::RTP | FPRoundingMode::RTN, _) => (steps.floor(), overflow - 1),
        };
        // A normal number's steps include its leading one, which carries into the exponent.
        sign | ((((exponent + self.bias() - 1) as u64) << fraction_bits) + steps as u64).min(largest)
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

/// For an exponent from -1022 to 1023.
fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

#[cfg(test)]
mod tests {
    use spirv::FPRoundingMode::{RTE, RTN, RTP, RTZ};

    use super::FloatFormat::{BFloat16, F16, F32, Float8E4M3, Float8E5M2};

    #[test]
    fn each_narrow_value_and_each_tie_rounds_rightly() {
        for (format, beyond) in [(F16, 65536.0), (BFloat16, 2f64.powi(128)), (Float8E4M3, 480.0), (Float8E5M2, 65536.0)]
        {
            let (overflow, sign) = (format.overflow(), format.sign_bit());
            for below in 0..overflow {
                let (low, high) = (format.decode(below), format.decode(below + 1).min(beyond));
                let tie = (low + high) / 2.0;
                let nearest = [low, tie.next_down(), tie, tie.next_up()].map(|number| format.nearest(number));
                assert_eq!(nearest, [below, below, below + below % 2, below + 1]);
                assert_eq!([RTZ, RTP, RTN].map(|mode| format.encode(tie, mode)), [below, below + 1, below]);
                assert_eq!([RTZ, RTP, RTN].map(|mode| format.encode(-tie, mode) - sign), [below, below, below + 1]);
            }
            assert_eq!([RTE, RTZ].map(|mode| format.encode(1e300, mode)), [overflow, overflow - 1]);
            assert!(format.decode(format.nearest(f64::NAN)).is_nan());
        }
    }

    #[test]
    fn narrow_formats_have_their_published_values() {
        for bits in 0..=u16::MAX {
            let single = f32::from_bits(u32::from(bits) << 16);
            assert!(BFloat16.decode(bits.into()) == single.into() || single.is_nan(), "{bits:#x}");
        }
        for bits in 0..=0xff {
            assert_eq!(Float8E5M2.decode(bits).to_bits(), F16.decode(bits << 8).to_bits());
        }
        assert_eq!(
            [0x01, 0x08, 0x38, 0xfe].map(|bits| Float8E4M3.decode(bits)),
            [1.0 / 512.0, 1.0 / 64.0, 1.0, -448.0]
        );
        assert_eq!([F16, Float8E4M3, Float8E5M2].map(|format| format.largest()), [65504.0, 448.0, 57344.0]);
        assert_eq!([Float8E4M3, Float8E5M2].map(|format| format.nearest(f64::NEG_INFINITY)), [0xff, 0xfc]);
    }

    #[test]
    fn singles_are_the_hosts() {
        for step in 0..100_000u64 {
            let bits = step.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let (narrow, wide) = (f32::from_bits(bits as u32), f64::from_bits(bits));
            if !narrow.is_nan() && !wide.is_nan() {
                assert_eq!(F32.decode(narrow.to_bits().into()).to_bits(), f64::from(narrow).to_bits());
                assert_eq!(F32.encode(wide, RTE), (wide as f32).to_bits().into());
            }
        }
        assert!(F32.decode(F32.encode(f64::NAN, RTZ)).is_nan());
    }
}
