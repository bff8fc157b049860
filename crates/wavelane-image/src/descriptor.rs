//! The bits by which the hardware knows an image, a texel buffer or a sampler. The values are those that RADV writes.

use crate::{AddressMode, Channel, Filter, Format, ImageError, ImageView, Layout, Sampler, Shape};

/// A generation of the hardware that reads and filters images.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextureUnit {
    /// RDNA2's.
    Rdna2,
    /// That of RDNA3 and RDNA3.5.
    Rdna3,
    /// RDNA4's.
    Rdna4,
}

/// Some bits of one word of a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// The word's index.
    pub word: u8,
    /// Its lowest bit.
    pub shift: u8,
    /// How many bits.
    pub bits: u8,
}

const fn field(word: u8, shift: u8, bits: u8) -> Field {
    Field { word, shift, bits }
}

impl Field {
    /// The number of texels in a texel buffer.
    pub const BUFFER_LENGTH: Self = field(2, 0, 32);
    /// Makes a sampler round coordinates down, as a nearest filter must and a gather must not.
    pub const TRUNCATE_COORDINATES: Self = field(0, 27, 1);

    /// Its bits within its word.
    pub const fn mask(self) -> u32 {
        u32::MAX >> (32 - self.bits) << self.shift
    }
}

fn words<const N: usize>(fields: &[(Field, u32)]) -> [u32; N] {
    let mut words = [0; N];
    for &(field, value) in fields {
        words[usize::from(field.word)] |= value << field.shift & field.mask();
    }
    words
}

/// Where an image's descriptor has what a shader may ask for. The sides are those of level 0, less one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageFields {
    /// The low bits of the width. The rest of this word is not zero, except in a null descriptor.
    pub width_low: Field,
    /// The other bits of the width.
    pub width_high: Field,
    /// The height.
    pub height: Field,
    /// The depth of a 3D image, and otherwise the view's last layer.
    pub depth: Field,
    /// The view's first layer.
    pub base_layer: Field,
    /// Its first level.
    pub base_level: Field,
    /// Its last level.
    pub last_level: Field,
    /// The image's last level.
    max_level: Field,
    format: Field,
}

const RDNA2_FIELDS: ImageFields = ImageFields {
    width_low: field(1, 30, 2),
    width_high: field(2, 0, 12),
    height: field(2, 14, 14),
    depth: field(4, 0, 13),
    base_layer: field(4, 16, 13),
    base_level: field(3, 12, 4),
    last_level: field(3, 16, 4),
    max_level: field(5, 4, 4),
    format: field(1, 20, 9),
};

const RDNA3_FIELDS: ImageFields = ImageFields { max_level: field(1, 16, 4), format: field(1, 20, 8), ..RDNA2_FIELDS };

const RDNA4_FIELDS: ImageFields = ImageFields {
    width_high: field(2, 0, 14),
    height: field(2, 14, 16),
    depth: field(4, 0, 14),
    base_layer: field(4, 16, 14),
    base_level: field(1, 25, 5),
    last_level: field(3, 15, 5),
    max_level: field(1, 12, 5),
    format: field(1, 17, 8),
    ..RDNA2_FIELDS
};

/// The four selectors that turn the channels in memory into a result.
fn selectors(format: Format, swizzle: [Channel; 4]) -> u32 {
    let selector = |component: Channel| match format.swizzle().get(component as usize).unwrap_or(&component) {
        Channel::Zero => 0,
        Channel::One => 1,
        &channel => 4 + channel as u32,
    };
    swizzle.into_iter().rev().fold(0, |all, component| all << 3 | selector(component))
}

/// How the border colour is put in the order of memory, before the selectors apply.
fn border_swizzle(format: Format) -> u32 {
    use Channel::{G, R};
    match format.swizzle() {
        [_, _, _, R] => 3,
        [R, G, ..] => 0,
        [R, ..] => 1,
        _ => 4,
    }
}

impl TextureUnit {
    /// The fields of its image descriptors.
    pub const fn image_fields(self) -> ImageFields {
        match self {
            Self::Rdna2 => RDNA2_FIELDS,
            Self::Rdna3 => RDNA3_FIELDS,
            Self::Rdna4 => RDNA4_FIELDS,
        }
    }

    fn format_code(self, format: Format) -> u32 {
        format.codes()[usize::from(self != Self::Rdna2)].into()
    }

    /// The descriptor of a view whose image lies at `address`, in the [`Layout`]. A texel buffer's has 4 words, and an
    /// image's 8.
    pub fn describe_image(self, view: &ImageView, address: u64, is_storage: bool) -> Result<Vec<u32>, ImageError> {
        view.check()?;
        let is_buffer = view.shape == Shape::Buffer;
        let alignment = if is_buffer { view.image.format.bytes().min(4) as u64 } else { Layout::ALIGNMENT };
        if !address.is_multiple_of(alignment) {
            return Err(ImageError::new(format_args!(
                "a {} must start at a multiple of {alignment} bytes",
                view.shape
            )));
        }
        Ok(if is_buffer {
            self.texel_buffer(view, address).into()
        } else {
            self.image(view, address, is_storage).into()
        })
    }

    fn texel_buffer(self, view: &ImageView, address: u64) -> [u32; 4] {
        let format = view.image.format;
        words(&[
            (field(0, 0, 32), address as u32),
            (field(1, 0, 16), (address >> 32) as u32),
            (field(1, 16, 14), format.bytes() as u32),
            (Field::BUFFER_LENGTH, view.image.extent[0]),
            (field(3, 0, 12), selectors(format, Channel::IDENTITY)),
            (field(3, 12, 7), self.format_code(format)),
            // RESOURCE_LEVEL, which RDNA2 needs set.
            (field(3, 24, 1), (self == Self::Rdna2).into()),
        ])
    }

    fn image(self, view: &ImageView, address: u64, is_storage: bool) -> [u32; 8] {
        let (fields, image) = (self.image_fields(), &view.image);
        let [width, height, depth] = image.extent.map(|side| side - 1);
        // The type describes the memory. A view of one layer is an array too, if the image has more.
        let ty = match (view.shape.dimensions(), image.layers > 1) {
            _ if view.shape.is_cube() && !is_storage => 11,
            (1, false) => 8,
            (2, false) => 9,
            (1, true) => 12,
            (2, true) => 13,
            _ => 10,
        };
        let swizzle = if is_storage { Channel::IDENTITY } else { view.swizzle };
        words(&[
            (field(0, 0, 32), (address >> 8) as u32),
            (field(1, 0, 8), (address >> 40) as u32),
            (fields.format, self.format_code(image.format)),
            (fields.width_low, width),
            (fields.width_high, width >> fields.width_low.bits),
            (fields.height, height),
            (fields.depth, if view.shape == Shape::D3 { depth } else { view.layers.end - 1 }),
            (fields.base_layer, view.layers.start),
            (fields.base_level, view.levels.start),
            (fields.last_level, view.levels.end - 1),
            (fields.max_level, image.levels - 1),
            // RESOURCE_LEVEL.
            (field(2, 31, 1), (self == Self::Rdna2).into()),
            (field(3, 0, 12), selectors(image.format, swizzle)),
            (field(3, 25, 3), border_swizzle(image.format)),
            (field(3, 28, 4), ty),
            // PERF_MOD, which scales a sampler's shortcuts. Ours ask for none.
            (field(5, 20, 3), 4),
        ])
    }

    /// A sampler's descriptor.
    pub fn describe_sampler(self, sampler: &Sampler) -> [u32; 4] {
        let [u, v, w] = sampler.address_modes.map(|mode| match mode {
            AddressMode::Repeat => 0,
            AddressMode::MirroredRepeat => 1,
            AddressMode::ClampToEdge => 2,
            AddressMode::MirrorClampToEdge => 3,
            AddressMode::ClampToBorder => 6,
        });
        let (lod_bits, max_lod) = if self == Self::Rdna4 { (13, 17.0) } else { (12, 15.0) };
        let fixed = |lod: f32, least: f32, most: f32| (lod.clamp(least, most) * 256.0) as i32 as u32;
        let is_nearest = [sampler.mag_filter, sampler.min_filter] == [Filter::Nearest; 2];
        words(&[
            (field(0, 0, 9), u | v << 3 | w << 6),
            (field(0, 12, 3), sampler.compare as u32),
            (field(0, 15, 1), sampler.unnormalised.into()),
            (Field::TRUNCATE_COORDINATES, is_nearest.into()),
            (field(0, 29, 2), sampler.reduction as u32),
            (field(1, 0, lod_bits), fixed(sampler.min_lod, 0.0, max_lod)),
            (field(1, lod_bits, lod_bits), fixed(sampler.max_lod, 0.0, max_lod)),
            (field(2, 0, 14), fixed(sampler.lod_bias, -32.0, 31.0)),
            (field(2, 20, 2), sampler.mag_filter as u32),
            (field(2, 22, 2), sampler.min_filter as u32),
            (field(2, 26, 2), 1 + sampler.mip_filter as u32),
            (field(3, 30, 2), sampler.border as u32),
        ])
    }
}
