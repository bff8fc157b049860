//! Where the hardware finds each texel of an image in its linear layout. The rules are those of AMD's address library.
//!
//! A *slice* is a layer, or one depth of a 3D image. Each slice holds all the levels, the smallest first. A level's room
//! follows from the sides of level 0 divided and rounded up, although the level's own size is rounded down.

use std::ops::Range;

use crate::{Image, Shape, TextureUnit};

/// The linear layout of one image on one generation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    image: Image,
    levels: Vec<Level>,
    slice_pitch: u64,
}

/// One mip level within a slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level {
    /// Of its first texel in slice 0, in bytes.
    pub offset: u64,
    /// The bytes from one row to the next.
    pub row_pitch: u64,
}

impl Layout {
    /// An image's address is a multiple of this, and so is the room of each level.
    pub const ALIGNMENT: u64 = 256;

    /// The layout of an image that passes [`Image::check`].
    pub fn new(image: &Image, unit: TextureUnit) -> Self {
        let (row_alignment, alignment) = match unit {
            _ if image.shape == Shape::Buffer => (1, 1),
            TextureUnit::Rdna2 | TextureUnit::Rdna3 => (Self::ALIGNMENT, Self::ALIGNMENT),
            TextureUnit::Rdna4 => (128, Self::ALIGNMENT),
        };
        let mut slice_pitch = 0;
        let place = |level: u32| {
            let [width, height, _] = image.extent.map(|side| u64::from(side.div_ceil(1 << level)));
            let (offset, row) = (slice_pitch, width * image.format.bytes() as u64);
            slice_pitch += row.next_multiple_of(alignment) * height;
            Level { offset, row_pitch: row.next_multiple_of(row_alignment) }
        };
        let mut levels: Vec<_> = (0..image.levels).rev().map(place).collect();
        levels.reverse();
        Self { image: *image, levels, slice_pitch }
    }

    /// The size of the whole image.
    pub fn bytes(&self) -> u64 {
        self.slice_pitch * u64::from(self.image.layers * self.image.extent[2])
    }

    /// The bytes from one slice to the next, at any level.
    pub fn slice_pitch(&self) -> u64 {
        self.slice_pitch
    }

    /// One of the image's levels.
    pub fn level(&self, level: u32) -> Level {
        self.levels[level as usize]
    }

    /// The offset of the texel at x, y and slice.
    pub fn offset(&self, level: u32, texel: [u32; 3]) -> u64 {
        let ([x, y, slice], Level { offset, row_pitch }) = (texel.map(u64::from), self.level(level));
        offset + slice * self.slice_pitch + y * row_pitch + x * self.image.format.bytes() as u64
    }

    /// The bytes of each row, in the order of [`Image::packed_bytes`].
    pub fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.image.levels).flat_map(move |level| {
            let [width, height, depth] = self.image.level_extent(level);
            let rows = (0..depth * self.image.layers).flat_map(move |slice| (0..height).map(move |y| (y, slice)));
            rows.map(move |(y, slice)| {
                self.offset(level, [0, y, slice]) as usize..self.offset(level, [width, y, slice]) as usize
            })
        })
    }
}
