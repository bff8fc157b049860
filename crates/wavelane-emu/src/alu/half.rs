//! The 16-bit float format, converted without branches so that loops over lanes vectorise.

use crate::lanes::Row;

/// The bits lie in a dword, since narrower vector elements would have to be packed and unpacked.
#[derive(Clone, Copy)]
pub(crate) struct Half(u32);

/// A half as an `f32`. Its conversions are made for whole rows, outside a function's loop, which is faster.
///
/// A signalling NaN may arrive quiet. A result is rounded to nearest.
#[derive(Clone, Copy)]
pub(crate) struct Widened(pub f32);

/// The difference between the exponent biases of the two formats, in an `f32`'s exponent field.
const REBIAS: u32 = (127 - 15) << 23;
/// The smallest normal half, and the power of two above the largest, as bits of an `f32`.
const MIN_NORMAL: u32 = REBIAS + (1 << 23);
const OVERFLOW: u32 = REBIAS + (31 << 23);

impl Half {
    #[inline(always)]
    pub fn from_bits(bits: u16) -> Self {
        Self(bits.into())
    }

    #[inline(always)]
    pub fn to_bits(self) -> u16 {
        self.0 as u16
    }

    #[inline(always)]
    pub fn is_nan(self) -> bool {
        self.0 & 0x7fff > 0x7c00
    }

    #[inline(always)]
    pub fn to_f32(self) -> f32 {
        let normal = ((self.0 & 0x7fff) << 13) + REBIAS;
        let denormal = (f32::from_bits(normal + (1 << 23)) - f32::from_bits(MIN_NORMAL)).to_bits();
        let large = if normal >= OVERFLOW { normal + REBIAS } else { normal };
        f32::from_bits(if normal < MIN_NORMAL { denormal } else { large } | (self.0 & 0x8000) << 16)
    }

    /// Rounds to nearest, ties to even.
    #[inline(always)]
    pub fn from_f32(value: f32) -> Self {
        let magnitude = value.abs().to_bits();
        // The last place of 0.5 is that of a denormal half, so the sum does the rounding.
        let denormal = (value.abs() + 0.5).to_bits() - 0.5f32.to_bits();
        let normal = (magnitude.min(OVERFLOW) + 0xfff + (magnitude >> 13 & 1)).wrapping_sub(REBIAS) >> 13;
        let number = if magnitude < MIN_NORMAL { denormal } else { normal };
        let nan = if value.is_nan() { 0x200 | magnitude >> 13 & 0x3ff } else { 0 };
        Self(number | nan | value.to_bits() >> 16 & 0x8000)
    }
}

impl Widened {
    #[inline(always)]
    pub fn fma(self, factor: Self, Self(addend): Self) -> Self {
        // The product is exact, and Knuth's two-sum finds what the sum loses.
        let product = self.0 * factor.0;
        let sum = product + addend;
        let from_addend = sum - product;
        Self::of_sum(sum, (product - (sum - from_addend)) + (addend - from_addend))
    }

    /// Stands for a double, in a further rounding to a narrower format.
    #[inline(always)]
    pub fn of_wide(wide: f64) -> Self {
        let near = wide as f32;
        Self::of_sum(near, f32::from(wide > near.into()) - f32::from(wide < near.into()))
    }

    /// Stands for `near + lost`, where `near` is the nearest `f32` to that sum. Only the sign of `lost` matters.
    #[inline(always)]
    pub fn of_sum(near: f32, lost: f32) -> Self {
        // The first rounding is to odd, which avoids the error of rounding twice to nearest.
        let inexact = u32::from(lost.abs() > 0.0);
        let rounded_away = inexact & (near.to_bits() ^ lost.to_bits()) >> 31;
        Self(f32::from_bits(near.to_bits().wrapping_sub(rounded_away) | inexact))
    }
}

/// Converts the half at bit `shift` of each lane.
#[inline(always)]
pub(crate) fn widen(row: &Row, shift: u32) -> Row {
    row.map(|dword| Half::from_bits((dword >> shift) as u16).to_f32().to_bits())
}

#[inline(always)]
pub(crate) fn narrow(row: &Row) -> Row {
    row.map(|bits| Half::from_f32(f32::from_bits(bits)).0)
}

/// The same two with the host's own instructions.
#[cfg(target_arch = "x86_64")]
pub(crate) mod f16c {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use crate::lanes::Row;

    #[inline]
    #[target_feature(enable = "avx2,f16c")]
    pub fn widen(row: &Row, shift: u32) -> Row {
        let convert = |dwords| {
            let halves =
                _mm256_and_si256(_mm256_srlv_epi32(dwords, _mm256_set1_epi32(shift as i32)), _mm256_set1_epi32(0xffff));
            _mm256_cvtph_ps(_mm_packus_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256::<1>(halves)))
        };
        let [a, b, c, d]: [__m256i; 4] = cast(*row);
        cast([convert(a), convert(b), convert(c), convert(d)])
    }

    #[inline]
    #[target_feature(enable = "avx2,f16c")]
    pub fn narrow(row: &Row) -> Row {
        let convert = |floats| _mm256_cvtepu16_epi32(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(floats));
        let [a, b, c, d]: [__m256; 4] = cast(*row);
        cast([convert(a), convert(b), convert(c), convert(d)])
    }
}

#[cfg(test)]
mod tests {
    use half::f16;

    use super::Half;

    #[test]
    fn conversions_agree_with_the_half_crate() {
        for bits in 0..=u16::MAX {
            let (ours, theirs) = (Half::from_bits(bits).to_f32(), f16::from_bits(bits).to_f32());
            assert!(ours.to_bits() == theirs.to_bits() || ours.is_nan() && theirs.is_nan(), "{bits:#x}");
            let tie = ours.midpoint(f16::from_bits(bits.wrapping_add(1)).to_f32());
            let coarse = f32::from_bits(u32::from(bits) << 16 | 0xf000);
            for value in [ours, tie, coarse].into_iter().flat_map(|value| [value.next_down(), value, value.next_up()]) {
                assert_eq!(Half::from_f32(value).to_bits(), f16::from_f32(value).to_bits(), "{value}");
            }
        }
    }
}
