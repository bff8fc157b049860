//! Float formats, and rounding to them.
//!
//! Floats are computed in `f64` and then rounded, which is exact for the basic operations on the narrower formats.

use half::f16;
use spirv::FPRoundingMode::{self, RTE, RTN, RTP, RTZ};

/// Match on it without a catch-all arm, so that no format is taken for another of its width.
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
    pub fn bits(self) -> u8 {
        match self {
            Self::Float8E4M3 | Self::Float8E5M2 => 8,
            Self::F16 | Self::BFloat16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }

    /// The format in which its arithmetic is done. SPIR-V gives bfloat16 and the 8-bit floats none of their own.
    pub(crate) fn working(self) -> Self {
        match self {
            Self::F16 | Self::F32 | Self::F64 => self,
            Self::BFloat16 | Self::Float8E4M3 | Self::Float8E5M2 => Self::F32,
        }
    }

    pub(crate) fn decode(self, raw: u64) -> f64 {
        match self {
            Self::F16 => f16::from_bits(raw as u16).to_f64(),
            Self::F32 => f32::from_bits(raw as u32).into(),
            Self::F64 => f64::from_bits(raw),
            Self::BFloat16 => Self::F32.decode(raw << 16),
            Self::Float8E4M3 => E4M3.decode(raw as u8),
            Self::Float8E5M2 => E5M2.decode(raw as u8),
        }
    }

    /// Rounds once, with ties to even.
    pub(crate) fn nearest(self, value: f64) -> u64 {
        match self {
            Self::F16 => f16::from_f32(round_to_odd(value)).to_bits().into(),
            Self::F32 => (value as f32).to_bits().into(),
            Self::F64 => value.to_bits(),
            Self::BFloat16 => upper_half(round_to_odd(value)),
            Self::Float8E4M3 => E4M3.encode(value, RTE),
            Self::Float8E5M2 => E5M2.encode(value, RTE),
        }
    }

    /// Rounds as SPIR-V's conversions do, which reach bfloat16 by way of a single.
    pub(crate) fn convert(self, value: f64, mode: FPRoundingMode) -> u64 {
        match self {
            Self::Float8E4M3 => E4M3.encode(value, mode),
            Self::Float8E5M2 => E5M2.encode(value, mode),
            Self::BFloat16 if mode == RTE => upper_half(value as f32),
            Self::F16 | Self::F32 | Self::F64 if mode == RTE => self.nearest(value),
            Self::F16 | Self::F32 | Self::F64 | Self::BFloat16 => {
                let nearest = self.nearest(value);
                let (rounded, exact) = (self.decode(nearest).abs(), value.abs());
                match rounds_away_from_zero(value, mode) {
                    true if rounded < exact => nearest + 1,
                    false if rounded > exact => nearest - 1,
                    _ => nearest,
                }
            }
        }
    }

    /// The magnitude at which a conversion saturates, if it is decorated to.
    pub(crate) fn saturation(self) -> f64 {
        match self {
            Self::Float8E4M3 => E4M3.decode(E4M3.largest),
            Self::Float8E5M2 => E5M2.decode(E5M2.largest),
            Self::F16 | Self::F32 | Self::F64 | Self::BFloat16 => f64::INFINITY,
        }
    }
}

fn rounds_away_from_zero(value: f64, mode: FPRoundingMode) -> bool {
    mode == RTP && value > 0.0 || mode == RTN && value < 0.0
}

/// A single that rounds to any narrower format as `value` does, which the nearest single may not.
fn round_to_odd(value: f64) -> f32 {
    let truncated = FloatFormat::F32.convert(value, RTZ);
    let sticky = u64::from(FloatFormat::F32.decode(truncated) != value);
    f32::from_bits((truncated | sticky) as u32)
}

/// The nearest bfloat16.
fn upper_half(value: f32) -> u64 {
    const QUIET: u64 = 0x40;
    let raw = u64::from(value.to_bits());
    if value.is_nan() { raw >> 16 | QUIET } else { (raw + 0x7fff + (raw >> 16 & 1)) >> 16 }
}

/// A format of "FP8 Formats for Deep Learning" (Micikevicius et al., 2022). Its encodings here have no sign.
struct Float8 {
    fraction_bits: i32,
    /// That of the smallest normal number.
    least_exponent: i32,
    largest: u8,
    infinity: Option<u8>,
    nan: u8,
}

const E4M3: Float8 = Float8 { fraction_bits: 3, least_exponent: -6, largest: 0x7e, infinity: None, nan: 0x7f };
const E5M2: Float8 = Float8 { fraction_bits: 2, least_exponent: -14, largest: 0x7b, infinity: Some(0x7c), nan: 0x7e };
const SIGN: u8 = 0x80;

impl Float8 {
    fn decode(&self, raw: u8) -> f64 {
        let unsigned = raw & !SIGN;
        let magnitude = if unsigned <= self.largest {
            // Subnormal numbers are as far apart as those of the lowest binade.
            let binade = (i32::from(unsigned) >> self.fraction_bits).max(1) - 1;
            let significand = i32::from(unsigned) - (binade << self.fraction_bits);
            f64::from(significand) * 2f64.powi(self.least_exponent + binade - self.fraction_bits)
        } else if Some(unsigned) == self.infinity {
            f64::INFINITY
        } else {
            f64::NAN
        };
        if raw & SIGN == 0 { magnitude } else { -magnitude }
    }

    /// What is still out of range after rounding overflows, whatever the mode.
    fn encode(&self, value: f64, mode: FPRoundingMode) -> u64 {
        let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).max(self.least_exponent);
        let exact = value.abs() * 2f64.powi(self.fraction_bits - exponent);
        let significand = match mode {
            RTE => exact.round_ties_even(),
            RTZ | RTP | RTN if rounds_away_from_zero(value, mode) => exact.ceil(),
            RTZ | RTP | RTN => exact.floor(),
        };
        let rounded = f64::from((exponent - self.least_exponent) << self.fraction_bits) + significand;
        let unsigned = if rounded <= self.largest.into() {
            rounded as u8
        } else {
            self.infinity.filter(|_| !value.is_nan()).unwrap_or(self.nan)
        };
        (unsigned | if value.is_sign_negative() { SIGN } else { 0 }).into()
    }
}

#[cfg(test)]
mod tests {
    use super::FloatFormat::{BFloat16, F16};
    use super::*;

    #[test]
    fn halves_are_rounded_once() {
        let tie = 1.0 + 2f64.powi(-11);
        assert_eq!(F16.nearest(tie), 0x3c00);
        assert_eq!(F16.nearest(tie + 2f64.powi(-50)), 0x3c01);
        assert_eq!(F16.nearest(1e300), 0x7c00);
        assert_eq!(F16.nearest(-1e-300), 0x8000);
        assert!(F16.decode(F16.nearest(f64::NAN)).is_nan());
    }

    #[test]
    fn only_a_conversion_to_bfloat16_rounds_twice() {
        let above_a_tie = 1.0 + 2f64.powi(-8) + 2f64.powi(-50);
        assert_eq!(BFloat16.nearest(above_a_tie), 0x3f81);
        assert_eq!(BFloat16.convert(above_a_tie, RTE), 0x3f80);
    }

    #[test]
    fn directed_rounding_goes_its_way() {
        assert_eq!(F16.convert(1e9, RTZ), 0x7bff);
        assert_eq!(F16.convert(1.0001, RTP), 0x3c01);
        assert_eq!(F16.convert(-1.0001, RTP), 0xbc00);
        assert_eq!(F16.convert(-1e-30, RTN), 0x8001);
    }
}
