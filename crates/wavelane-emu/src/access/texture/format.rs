//! The formats that a descriptor numbers, and its selectors between the channels in memory and a shader's components.

use wavelane_image::Numeric::{self, Float, SharedExponent, Sint, Snorm, Srgb, Uint, Unorm};
use wavelane_image::Packing;
use wavelane_isa::Generation;

use super::Texel;
use super::descriptor::not_modelled;
use crate::error::Outcome;

/// Formats with the same channels have consecutive numbers. The gaps are the scaled integers.
const ALL_KINDS: &[Option<Numeric>] = &[Some(Unorm), Some(Snorm), None, None, Some(Uint), Some(Sint), Some(Float)];
const FIXED_POINT: &[Option<Numeric>] = ALL_KINDS.split_at(6).0;
const WORDS: &[Option<Numeric>] = ALL_KINDS.split_at(4).1;

/// The first number on gfx10 and from gfx11 on, the channels from the lowest bits up, and what each number makes of them.
type Family = ([u32; 2], [u8; 4], &'static [Option<Numeric>]);

const FAMILIES: [Family; 16] = [
    ([56, 42], [8; 4], FIXED_POINT),
    ([1, 1], [8, 0, 0, 0], FIXED_POINT),
    ([7, 7], [16, 0, 0, 0], ALL_KINDS),
    ([14, 14], [8, 8, 0, 0], FIXED_POINT),
    ([20, 20], [32, 0, 0, 0], WORDS),
    ([23, 23], [16, 16, 0, 0], ALL_KINDS),
    ([36, 30], [11, 11, 10, 0], &[Some(Float)]),
    ([50, 36], [10, 10, 10, 2], FIXED_POINT),
    ([62, 48], [32, 32, 0, 0], WORDS),
    ([65, 51], [16; 4], ALL_KINDS),
    ([75, 61], [32; 4], WORDS),
    ([130, 66], [8; 4], &[Some(Srgb)]),
    ([132, 67], [9, 9, 9, 5], &[Some(SharedExponent)]),
    ([133, 68], [5, 6, 5, 0], &[Some(Unorm)]),
    ([134, 69], [5, 5, 5, 1], &[Some(Unorm)]),
    ([136, 71], [4; 4], &[Some(Unorm)]),
];

const FIRST_CHANNEL: u32 = 4;

#[derive(Clone, Copy)]
pub(super) struct TexelFormat {
    pub packing: Packing,
    /// For each component: 0, 1, or a channel counted from [`FIRST_CHANNEL`].
    selectors: [u32; 4],
}

impl TexelFormat {
    /// `selectors` has three bits for each component.
    pub fn new(number: u32, selectors: u32, generation: Generation) -> Outcome<Self> {
        let packing = FAMILIES.iter().find_map(|&(first, bits, kinds)| {
            let place = number.checked_sub(first[usize::from(generation >= Generation::Gfx11)])?;
            Some(Packing { bits, numeric: (*kinds.get(place as usize)?)? })
        });
        let selectors = [0, 3, 6, 9].map(|shift| selectors >> shift & 7);
        match packing {
            None => not_modelled(&format!("format {number} of a descriptor")),
            _ if selectors.iter().any(|selector| matches!(selector, 2 | 3)) => not_modelled("a reserved `dst_sel`"),
            Some(packing) => Ok(Self { packing, selectors }),
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self.packing.numeric, Uint | Sint)
    }

    pub fn one(self) -> u32 {
        if self.is_integer() { 1 } else { 1f32.to_bits() }
    }

    #[inline]
    pub fn select(self, [x, y, z, w]: Texel) -> Texel {
        let choices = [0, self.one(), 0, 0, x, y, z, w];
        self.selectors.map(|selector| choices[selector as usize % 8])
    }

    /// For each channel in memory, the component that a store puts there.
    pub fn sources(self) -> [Option<usize>; 4] {
        std::array::from_fn(|channel| {
            let source = self.selectors.iter().position(|&selector| selector == FIRST_CHANNEL + channel as u32);
            source.filter(|_| self.packing.bits[channel] != 0)
        })
    }
}
