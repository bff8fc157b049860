//! A box of texels in memory, whether an image or a buffer holds it.

use std::ops;

use ash::vk;
use wavelane::{Format, Memory};

use crate::failure::{Result, require};
use crate::memory::Range;

#[derive(Clone)]
pub struct Block {
    /// From its first texel to the end of its last.
    memory: Range,
    pub format: Format,
    /// Its width, its height, and its slices. A slice is a layer, or one depth of a 3D image.
    pub extent: [u32; 3],
    /// The bytes from one texel to the next, along each axis.
    pitches: [u64; 3],
}

impl Block {
    /// It starts at `offset`, and must lie inside `memory`.
    pub fn new(memory: &Range, offset: u64, format: Format, extent: [u32; 3], [row, slice]: [u64; 2]) -> Result<Self> {
        let (texel, pitches) = (format.bytes() as u64, [format.bytes() as u64, row, slice]);
        let span = |axis: usize| u128::from(extent[axis] - 1) * u128::from(pitches[axis]);
        let len = if extent.contains(&0) { 0 } else { (0..3).map(span).sum::<u128>() + u128::from(texel) };
        // A size that is too large must not turn into `WHOLE_SIZE`.
        let len = len.min((vk::WHOLE_SIZE - 1).into()) as u64;
        Ok(Self { memory: memory.part(offset, len)?, format, extent, pitches })
    }

    /// The texels of a buffer that match this block. A row length or a height of 0 is the block's own.
    pub fn matching(&self, buffer: &Range, offset: u64, [row_length, height]: [u32; 2]) -> Result<Self> {
        let [width, rows, _] = self.extent;
        let [row_length, height] =
            [(row_length, width), (height, rows)].map(|(it, own)| if it == 0 { own } else { it });
        require!(
            row_length >= width && height >= rows,
            "a region of {width} x {rows} texels does not fit the buffer's {row_length} x {height}"
        );
        let row_pitch = u64::from(row_length) * self.pitches[0];
        Self::new(buffer, offset, self.format, self.extent, [row_pitch, row_pitch.saturating_mul(height.into())])
    }

    pub fn part(&self, origin: [i32; 3], extent: [u32; 3]) -> Result<Self> {
        let end = |axis: usize| i64::from(origin[axis]) + i64::from(extent[axis]);
        require!(
            (0..3).all(|axis| origin[axis] >= 0 && end(axis) <= self.extent[axis].into()),
            "{extent:?} texels at {origin:?} lie outside the {:?} that there are",
            self.extent
        );
        let offset = if extent.contains(&0) { 0 } else { self.offset(origin.map(i32::cast_unsigned)) };
        Self::new(&self.memory, offset, self.format, extent, [self.pitches[1], self.pitches[2]])
    }

    pub fn slices(&self, slices: ops::Range<u32>) -> Result<Self> {
        self.part([0, 0, slices.start.cast_signed()], [self.extent[0], self.extent[1], slices.len() as u32])
    }

    fn offset(&self, texel: [u32; 3]) -> u64 {
        texel.into_iter().zip(self.pitches).map(|(at, pitch)| u64::from(at) * pitch).sum()
    }

    pub fn row_bytes(&self) -> usize {
        self.extent[0] as usize * self.format.bytes()
    }

    /// The y and the slice of each row that has texels.
    pub fn rows(&self) -> impl Iterator<Item = [u32; 2]> + use<> {
        let [_, height, slices] = if self.extent.contains(&0) { [0; 3] } else { self.extent };
        (0..slices).flat_map(move |slice| (0..height).map(move |y| [y, slice]))
    }

    /// One of [`rows`](Self::rows).
    pub fn row(&self, [y, slice]: [u32; 2]) -> Result<Memory> {
        self.memory.part(self.offset([0, y, slice]), self.row_bytes() as u64)?.memory()
    }

    /// Whether [`copy_from`](Self::copy_from) can take the source.
    pub fn require_match(&self, source: &Self) -> Result {
        let (to, from) = (self.format, source.format);
        require!(to.bytes() == from.bytes(), "cannot copy {from} to {to}, whose texels have another size");
        require!(self.extent == source.extent, "cannot copy {:?} texels to {:?}", source.extent, self.extent);
        Ok(())
    }

    pub fn copy_from(&self, source: &Self) -> Result {
        self.rows().try_for_each(|row| Ok(self.row(row)?.copy_from(&source.row(row)?)?))
    }

    /// The colour is of the format's class.
    pub fn clear(&self, colour: [u32; 4]) -> Result {
        let mut texel = vec![0; self.format.bytes()];
        self.format.encode(colour, &mut texel);
        let texels = texel.repeat(self.extent[0] as usize);
        self.rows().try_for_each(|row| Ok(self.row(row)?.write(0, &texels)?))
    }
}
