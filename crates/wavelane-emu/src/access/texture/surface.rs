//! What the descriptor of an image or a texel buffer says, and where its texels lie.

use wavelane_isa::{Dim, Generation};

use super::descriptor::{Words, not_modelled, refuse};
use super::format::TexelFormat;
use crate::error::{Cause, Outcome};

/// The values of a descriptor's `TYPE`.
const TYPE_1D: u32 = 8;
const TYPE_2D: u32 = 9;
const TYPE_3D: u32 = 10;
const TYPE_CUBE: u32 = 11;
const TYPE_1D_ARRAY: u32 = 12;
const TYPE_2D_ARRAY: u32 = 13;

/// By `BC_SWIZZLE`, the channel in memory that takes the border's alpha. The other three are equal in every fixed border.
const BORDER_ALPHA: [usize; 6] = [3, 1, 0, 0, 3, 2];

const MAX_LEVELS: usize = 17;

#[derive(Clone, Copy, Default)]
struct Level {
    /// Of its first texel in the view's first slice.
    address: u64,
    row_pitch: u64,
    /// The width, the height, and the depth or the view's layers.
    size: [u32; 3],
}

/// The part of an image that a descriptor shows. Levels and layers count from its first ones.
pub(super) struct Surface {
    pub format: TexelFormat,
    pub is_cube: bool,
    pub border_alpha: usize,
    pub last_level: u32,
    levels: [Level; MAX_LEVELS],
    texel_pitch: u64,
    slice_pitch: u64,
}

/// An address has 48 bits, of which the top one is its sign.
fn sign_extended(address: u64) -> u64 {
    ((address << 16) as i64 >> 16) as u64
}

/// The fields of an image's descriptor that move between the generations.
struct Fields {
    format: u32,
    /// Each less one. `depth` is the last layer of an array.
    width: u32,
    height: u32,
    depth: u32,
    base_layer: u32,
    base_level: u32,
    last_level: u32,
    max_mip: u32,
    min_lod: u32,
    is_sliced: bool,
}

impl Fields {
    fn of(words: Words<8>, generation: Generation) -> Self {
        let gfx10 = Self {
            format: words.bits(1, 20, 28),
            width: words.bits(2, 0, 11) << 2 | words.bits(1, 30, 31),
            height: words.bits(2, 14, 27),
            depth: words.bits(4, 0, 13),
            base_layer: words.bits(4, 16, 28),
            base_level: words.bits(3, 12, 15),
            last_level: words.bits(3, 16, 19),
            max_mip: words.bits(5, 4, 7),
            min_lod: words.bits(1, 8, 19),
            is_sliced: words.flag(5, 0),
        };
        match generation {
            Generation::Gfx9 | Generation::Gfx10 => gfx10,
            Generation::Gfx11 => Self {
                format: words.bits(1, 20, 27),
                max_mip: words.bits(1, 16, 19),
                min_lod: words.bits(6, 0, 6) << 5 | words.bits(5, 27, 31),
                ..gfx10
            },
            Generation::Gfx12 => Self {
                format: words.bits(1, 17, 24),
                width: words.bits(2, 0, 13) << 2 | words.bits(1, 30, 31),
                height: words.bits(2, 14, 29),
                depth: words.bits(4, 0, 15),
                base_layer: words.bits(4, 16, 29),
                base_level: words.bits(1, 25, 29),
                last_level: words.bits(3, 15, 19),
                max_mip: words.bits(1, 12, 16),
                min_lod: words.bits(6, 0, 6) << 6 | words.bits(5, 26, 31),
                is_sliced: words.flag(5, 4),
            },
        }
    }
}

impl Surface {
    /// `None` for a null descriptor. An instruction's `dim` may have a layer where the image has none, or the reverse.
    pub fn of_image(words: Words<8>, dim: Dim, generation: Generation) -> Outcome<Option<Self>> {
        if words.0 == [0; 8] {
            return Ok(None);
        }
        let Fields { format, width, height, depth, base_layer, base_level, last_level, max_mip, min_lod, is_sliced } =
            Fields::of(words, generation);
        let ty = words.bits(3, 28, 31);
        let axes = match ty {
            ..TYPE_1D => return Cause::IllegalInstruction.trap("the descriptor is not that of an image"),
            TYPE_1D | TYPE_1D_ARRAY => 1,
            TYPE_2D | TYPE_2D_ARRAY | TYPE_CUBE => 2,
            TYPE_3D => 3,
            _ => return not_modelled("a multisampled image"),
        };
        if axes != dim.axes() {
            let message =
                format!("the instruction is for a {}D image, but the descriptor is of a {axes}D one", dim.axes());
            return Cause::UnfitImage.trap(message);
        }
        let (is_single, border_alpha) =
            (matches!(ty, TYPE_1D | TYPE_2D), BORDER_ALPHA.get(words.bits(3, 25, 27) as usize));
        let layers = if is_single { 1 } else { (depth + 1).saturating_sub(base_layer) };
        refuse(&[
            (words.bits(3, 20, 24) != 0, "a tiled image"),
            (words.flag(6, 21), "a compressed image"),
            (words.flag(5, 23), "an image that is sampled at its corners"),
            (min_lod != 0, "an image with a least level of detail"),
            (is_single && depth > width, "an image with a pitch of its own"),
            (is_sliced && axes == 3, "a view of some slices of a 3D image"),
            (generation == Generation::Gfx10 && !words.flag(2, 31), "a descriptor without `RESOURCE_LEVEL`"),
            (border_alpha.is_none(), "a reserved `BC_SWIZZLE`"),
            (base_level > last_level || last_level > max_mip, "a view of levels that its image lacks"),
            (max_mip as usize >= MAX_LEVELS, "an image of more than 17 levels"),
            (layers == 0 || base_layer != 0 && (is_single || axes == 3), "a view of layers that its image lacks"),
            (ty == TYPE_CUBE && (width != height || layers < 6), "a cube that lacks six square faces"),
        ])?;
        let format = TexelFormat::new(format, words.bits(3, 0, 11), generation)?;

        // Each slice holds every level, the smallest first. A level's room follows from sides that are rounded up, with
        // rows of a multiple of 256 bytes. gfx12 keeps that room, but packs the rows in it to multiples of 128.
        let (texel_pitch, row_unit) =
            (format.packing.bytes() as u64, if generation == Generation::Gfx12 { 128 } else { 256 });
        let (mut levels, mut slice_pitch) = ([Level::default(); MAX_LEVELS], 0);
        for mip in (0..=max_mip).rev() {
            let (row, rows) = (u64::from((width >> mip) + 1) * texel_pitch, u64::from((height >> mip) + 1));
            if let Some(level) = mip.checked_sub(base_level) {
                let shrunk = |last: u32| ((last + 1) >> mip).max(1);
                let size = [shrunk(width), shrunk(height), if axes == 3 { shrunk(depth) } else { layers }];
                levels[level as usize] =
                    Level { address: slice_pitch, row_pitch: row.next_multiple_of(row_unit), size };
            }
            slice_pitch += row.next_multiple_of(256) * rows;
        }
        let start = sign_extended(u64::from(words.bits(1, 0, 7)) << 40 | u64::from(words.0[0]) << 8);
        let start = start.wrapping_add(u64::from(base_layer) * slice_pitch);
        levels.iter_mut().for_each(|level| level.address = level.address.wrapping_add(start));
        let (is_cube, border_alpha) = (ty == TYPE_CUBE, border_alpha.copied().unwrap_or_default());
        let last_level = last_level - base_level;
        Ok(Some(Self { format, is_cube, border_alpha, last_level, levels, texel_pitch, slice_pitch }))
    }

    /// A texel buffer is one row.
    pub fn of_buffer(words: Words<4>, generation: Generation) -> Outcome<Option<Self>> {
        if words.0 == [0; 4] {
            return Ok(None);
        }
        if words.bits(3, 30, 31) != 0 {
            return Cause::IllegalInstruction.trap("the descriptor is not that of a buffer");
        }
        let (is_gfx10, is_gfx12) = (generation == Generation::Gfx10, generation == Generation::Gfx12);
        let number = words.bits(3, 12, if is_gfx10 { 18 } else { 17 });
        let (format, stride) = (TexelFormat::new(number, words.bits(3, 0, 11), generation)?, words.bits(1, 16, 29));
        refuse(&[
            (words.bits(1, 30, 31) != 0 || words.flag(3, 23), "a texel buffer that interleaves the lanes"),
            (words.bits(3, 28, 29) > 1, "a texel buffer whose range check is not by index"),
            (is_gfx12 && words.bits(3, 18, 19) != 0, "a texel buffer with a scaled stride"),
            (is_gfx12 && words.flag(3, 25), "a compressed texel buffer"),
            (is_gfx10 && !words.flag(3, 24), "a descriptor without `RESOURCE_LEVEL`"),
            ((stride as usize) < format.packing.bytes(), "a texel buffer whose stride is less than a texel"),
        ])?;
        let address = sign_extended(u64::from(words.bits(1, 0, 15)) << 32 | u64::from(words.0[0]));
        let levels = [Level { address, row_pitch: 0, size: [words.0[2], 1, 1] }; MAX_LEVELS];
        let texel_pitch = stride.into();
        Ok(Some(Self { format, is_cube: false, border_alpha: 3, last_level: 0, levels, texel_pitch, slice_pitch: 0 }))
    }

    /// The width, the height, and the depth or the layers.
    #[inline]
    pub fn size(&self, level: u32) -> [u32; 3] {
        self.levels[level as usize].size
    }

    /// The address of a texel, unless it lies outside the view.
    #[inline]
    pub fn locate(&self, level: u32, [x, y, slice]: [u32; 3]) -> Option<u64> {
        let Level { address, row_pitch, size } = self.levels[..=self.last_level as usize].get(level as usize)?;
        let offset = u64::from(x) * self.texel_pitch + u64::from(y) * row_pitch;
        let is_inside = x < size[0] && y < size[1] && slice < size[2];
        is_inside.then(|| address.wrapping_add(offset + u64::from(slice) * self.slice_pitch))
    }
}
