//! Scalar types, and the bits that stand for their values.
//!
//! Every scalar is held zero-extended in a `u64`. Floats are computed in `f64` and rounded once, which is exact
//! for the basic operations on the two narrower widths.

use half::f16;

/// The type of one component of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    /// An integer of so many bits.
    Int(u8),
    /// A float of so many bits.
    Float(u8),
    Pointer,
}

impl Scalar {
    pub(crate) const U32: Self = Self::Int(32);
    pub(crate) const U64: Self = Self::Int(64);

    pub fn bits(self) -> u8 {
        match self {
            Self::Bool => 1,
            Self::Int(bits) | Self::Float(bits) => bits,
            Self::Pointer => 64,
        }
    }

    /// The size in memory.
    pub fn bytes(self) -> usize {
        if self == Self::Bool { 4 } else { usize::from(self.bits() / 8) }
    }

    /// The bits of the float of this width that is nearest to `value`.
    pub fn encode_float(self, value: f64) -> u64 {
        from_f64(value, self.bits())
    }

    /// The value of a float of this width.
    pub fn decode_float(self, raw: u64) -> f64 {
        to_f64(raw, self.bits())
    }
}

/// The lowest `bits` bits.
pub(crate) fn ones(bits: u8) -> u64 {
    u64::MAX.checked_shr(64u32.saturating_sub(bits.into())).unwrap_or(0)
}

pub(crate) fn sign_extend(raw: u64, bits: u8) -> i64 {
    ((raw << (64 - bits)) as i64) >> (64 - bits)
}

pub(crate) fn to_f64(raw: u64, bits: u8) -> f64 {
    match bits {
        16 => f16::from_bits(raw as u16).to_f64(),
        32 => f32::from_bits(raw as u32).into(),
        _ => f64::from_bits(raw),
    }
}

pub(crate) fn from_f64(value: f64, bits: u8) -> u64 {
    match bits {
        16 => {
            // The first rounding is to odd, which avoids the error of rounding twice to nearest.
            let truncated = round_toward(value, 32, Direction::Zero);
            let sticky = u64::from(to_f64(truncated, 32) != value);
            f16::from_f32(f32::from_bits((truncated | sticky) as u32)).to_bits().into()
        }
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Zero,
    Up,
    Down,
}

pub(crate) fn round_toward(value: f64, bits: u8, direction: Direction) -> u64 {
    let nearest = from_f64(value, bits);
    let (rounded, exact) = (to_f64(nearest, bits).abs(), value.abs());
    let away_from_zero = match direction {
        Direction::Zero => false,
        Direction::Up => value > 0.0,
        Direction::Down => value < 0.0,
    };
    match away_from_zero {
        true if rounded < exact => nearest + 1,
        false if rounded > exact => nearest - 1,
        _ => nearest,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_are_rounded_once() {
        let tie = 1.0 + 2f64.powi(-11);
        assert_eq!(from_f64(tie, 16), 0x3c00);
        assert_eq!(from_f64(tie + 2f64.powi(-50), 16), 0x3c01);
        assert_eq!(from_f64(1e300, 16), 0x7c00);
        assert_eq!(from_f64(-1e-300, 16), 0x8000);
        assert!(to_f64(from_f64(f64::NAN, 16), 16).is_nan());
    }

    #[test]
    fn directed_rounding_goes_its_way() {
        assert_eq!(round_toward(1e9, 16, Direction::Zero), 0x7bff);
        assert_eq!(round_toward(1.0001, 16, Direction::Up), 0x3c01);
        assert_eq!(round_toward(-1.0001, 16, Direction::Up), 0xbc00);
        assert_eq!(round_toward(-1e-30, 16, Direction::Down), 0x8001);
    }
}
