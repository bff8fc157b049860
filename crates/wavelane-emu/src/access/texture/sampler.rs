//! What a sampler's descriptor says.

use std::cmp::Ordering;

use wavelane_isa::Generation;

use super::descriptor::{Words, not_modelled, refuse};
use crate::error::Outcome;

/// Coordinates within a texel, and levels of detail, have eight fractional bits.
pub(super) const ONE: i64 = 256;

#[derive(Clone, Copy)]
pub(super) enum Wrap {
    Repeat,
    Mirror,
    Edge,
    MirrorOnce,
    Border,
}

impl Wrap {
    fn new(code: u32) -> Outcome<Self> {
        Ok(match code {
            0 => Self::Repeat,
            1 => Self::Mirror,
            2 => Self::Edge,
            3 => Self::MirrorOnce,
            6 => Self::Border,
            _ => return not_modelled(&format!("address mode {code} of a sampler")),
        })
    }

    /// The texel that stands for `index` in a row of `size`, unless the border does.
    #[inline]
    pub fn apply(self, index: i64, size: u32) -> Option<u32> {
        let size = i64::from(size);
        let wrapped = match self {
            _ if (0..size).contains(&index) => index,
            Self::Repeat => index.rem_euclid(size),
            Self::Mirror => {
                let phase = index.rem_euclid(2 * size);
                phase.min(2 * size - 1 - phase)
            }
            Self::Edge => index.clamp(0, size - 1),
            Self::MirrorOnce => index.max(-1 - index).min(size - 1),
            Self::Border => return None,
        };
        Some(wrapped as u32)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MipFilter {
    FirstLevel,
    Nearest,
    Linear,
}

#[derive(Clone, Copy)]
pub(super) enum Reduction {
    Blend,
    Min,
    Max,
}

pub(super) struct Sampler {
    pub wraps: [Wrap; 3],
    /// Bits 0, 1 and 2 pass a reference that is less than the texel, equal to it, or greater.
    passing: u32,
    pub is_unnormalised: bool,
    /// Coordinates are rounded down to their fixed point, and not to nearest.
    pub truncates: bool,
    pub reduction: Reduction,
    /// In units of 1 / [`ONE`].
    pub min_lod: i64,
    pub max_lod: i64,
    pub lod_bias: i64,
    pub magnifies_linearly: bool,
    pub minifies_linearly: bool,
    pub mip_filter: MipFilter,
    pub has_white_border: bool,
    pub has_opaque_border: bool,
}

impl Sampler {
    pub fn new(words: Words<4>, generation: Generation) -> Outcome<Self> {
        let lod_bits = if generation == Generation::Gfx12 { 13 } else { 12 };
        let (mag, min, border) = (words.bits(2, 20, 21), words.bits(2, 22, 23), words.bits(3, 30, 31));
        let reduction = [Reduction::Blend, Reduction::Min, Reduction::Max].get(words.bits(0, 29, 30) as usize);
        let mip_filter =
            [MipFilter::FirstLevel, MipFilter::Nearest, MipFilter::Linear].get(words.bits(2, 26, 27) as usize);
        let (Some(&reduction), Some(&mip_filter)) = (reduction, mip_filter) else {
            return not_modelled("a sampler with a reserved filter");
        };
        refuse(&[
            (words.bits(0, 9, 11) != 0 || mag > 1 || min > 1, "an anisotropic sampler"),
            (border == 3, "a custom border colour"),
            (words.flag(0, 19), "a sampler for motion compensation"),
            (words.flag(0, 20) || words.flag(0, 31), "a sampler that overrides sRGB"),
            (words.flag(0, 28), "a sampler that keeps to one face of a cube"),
            (words.bits(2, 14, 19) != 0, "a sampler with a second bias"),
            (words.bits(2, 24, 25) != 0, "a sampler with a filter of its own for depth"),
            (words.0[1] >> (2 * lod_bits) != 0, "a sampler that takes shortcuts between levels or slices"),
        ])?;
        Ok(Self {
            wraps: [Wrap::new(words.bits(0, 0, 2))?, Wrap::new(words.bits(0, 3, 5))?, Wrap::new(words.bits(0, 6, 8))?],
            passing: words.bits(0, 12, 14),
            is_unnormalised: words.flag(0, 15),
            truncates: words.flag(0, 27),
            reduction,
            min_lod: words.bits(1, 0, lod_bits - 1).into(),
            max_lod: words.bits(1, lod_bits, 2 * lod_bits - 1).into(),
            lod_bias: ((words.0[2] << 18) as i32 >> 18).into(),
            magnifies_linearly: mag == 1,
            minifies_linearly: min == 1,
            mip_filter,
            has_white_border: border == 2,
            has_opaque_border: border != 0,
        })
    }

    pub fn passes(&self, reference: f32, depth: f32) -> bool {
        let needed = match reference.partial_cmp(&depth) {
            Some(Ordering::Less) => 0b001,
            Some(Ordering::Equal) => 0b010,
            Some(Ordering::Greater) => 0b100,
            // Only "not equal" and "always" hold for a NaN.
            None => 0b101,
        };
        self.passing & needed == needed
    }
}
