//! An image, and the part of it that a shader sees.

use std::fmt;
use std::ops::Range;

use crate::{Channel, Format};

/// Why an image, a view or a format's name cannot be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImageError(String);

impl ImageError {
    pub(crate) fn new(problem: impl fmt::Display) -> Self {
        Self(problem.to_string())
    }
}

impl fmt::Display for ImageError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ImageError {}

/// How a shader addresses an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Shape {
    /// A texel buffer: one row with no padding, which cannot be sampled.
    Buffer,
    /// One row.
    D1,
    /// Layers of one row each.
    D1Array,
    /// A rectangle.
    D2,
    /// Layers of rectangles.
    D2Array,
    /// A volume.
    D3,
    /// Six square layers: +X, -X, +Y, -Y, +Z and -Z.
    Cube,
    /// Six layers for each cube.
    CubeArray,
}

impl Shape {
    /// Every shape.
    pub const ALL: [Self; 8] =
        [Self::Buffer, Self::D1, Self::D1Array, Self::D2, Self::D2Array, Self::D3, Self::Cube, Self::CubeArray];

    /// How many of width, height and depth one layer has.
    pub const fn dimensions(self) -> usize {
        match self {
            Self::Buffer | Self::D1 | Self::D1Array => 1,
            Self::D2 | Self::D2Array | Self::Cube | Self::CubeArray => 2,
            Self::D3 => 3,
        }
    }

    /// Whether a shader gives an index into an array too.
    pub const fn is_arrayed(self) -> bool {
        matches!(self, Self::D1Array | Self::D2Array | Self::CubeArray)
    }

    /// Whether its layers are the faces of cubes.
    pub const fn is_cube(self) -> bool {
        matches!(self, Self::Cube | Self::CubeArray)
    }

    /// The most texels along each of its axes.
    pub const fn max_side(self) -> u32 {
        match self {
            Self::Buffer => u32::MAX,
            Self::D3 => Image::MAX_LAYERS,
            _ => 1 << 14,
        }
    }

    fn allows_layers(self, layers: u32) -> bool {
        let faces = if self.is_cube() { 6 } else { 1 };
        if self.is_arrayed() { layers > 0 && layers.is_multiple_of(faces) } else { layers == faces }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Buffer => "texel buffer",
            Self::D1 => "1D image",
            Self::D1Array => "1D array",
            Self::D2 => "2D image",
            Self::D2Array => "2D array",
            Self::D3 => "3D image",
            Self::Cube => "cube",
            Self::CubeArray => "cube array",
        })
    }
}

/// The size and format of an image, without its texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Image {
    /// How a view of all of it is addressed.
    pub shape: Shape,
    /// How it holds its texels.
    pub format: Format,
    /// The width, height and depth of level 0. Those that its shape lacks are 1.
    pub extent: [u32; 3],
    /// How many layers it has. Each face of a cube is one.
    pub layers: u32,
    /// How many mip levels it has.
    pub levels: u32,
}

impl Image {
    /// The most layers.
    pub const MAX_LAYERS: u32 = 1 << 13;

    /// An image of one level, and of one layer or one cube.
    pub const fn new(shape: Shape, format: Format, extent: [u32; 3]) -> Self {
        Self { shape, format, extent, layers: if shape.is_cube() { 6 } else { 1 }, levels: 1 }
    }

    /// The width, height and depth of a level.
    pub fn level_extent(&self, level: u32) -> [u32; 3] {
        self.extent.map(|side| side.unbounded_shr(level).max(side.min(1)))
    }

    /// How many levels it takes to come down to one texel.
    pub fn max_levels(&self) -> u32 {
        let longest = self.extent.into_iter().max().filter(|_| self.shape != Shape::Buffer);
        longest.and_then(u32::checked_ilog2).map_or(1, |halvings| halvings + 1)
    }

    /// The size of its texels with no padding: level by level, then layer by layer, slice by slice and row by row.
    pub fn packed_bytes(&self) -> u64 {
        let texels = |level| self.level_extent(level).into_iter().map(u64::from).product::<u64>();
        (0..self.levels).map(texels).sum::<u64>() * u64::from(self.layers) * self.format.bytes() as u64
    }

    /// Whether the hardware can have such an image. Its other methods expect one that passes.
    pub fn check(&self) -> Result<(), ImageError> {
        let Self { shape, format, extent, layers, levels } = *self;
        let (sides, absent) = extent.split_at(shape.dimensions());
        let [width, height, depth] = extent;
        let fits = |&side: &u32| (side > 0 || shape == Shape::Buffer) && side <= shape.max_side();
        Err(ImageError(if absent.iter().any(|&side| side != 1) || shape.is_cube() && width != height {
            format!("a {shape} cannot be {width} x {height} x {depth} texels")
        } else if !sides.iter().all(fits) {
            format!(
                "a side of a {shape} has 1 to {} texels, and this is {width} x {height} x {depth}",
                shape.max_side()
            )
        } else if !shape.allows_layers(layers) || layers > Self::MAX_LAYERS {
            format!("a {shape} cannot have {layers} layers")
        } else if !(1..=self.max_levels()).contains(&levels) {
            format!("a {shape} of this size has 1 to {} levels, not {levels}", self.max_levels())
        } else if shape == Shape::Buffer && !format.suits_texel_buffers() {
            format!("a {shape} cannot be {format}")
        } else {
            return Ok(());
        }))
    }
}

/// What a shader sees of an image. `ImageView::from(image)` shows all of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ImageView {
    /// The whole image. Its format may be changed for another of the same size, to read the bits as that.
    pub image: Image,
    /// How the shader addresses it. It has the dimensions of the image's own shape.
    pub shape: Shape,
    /// The levels that it shows. A storage image is read and written at the first, unless the shader names a level.
    pub levels: Range<u32>,
    /// The layers that it shows.
    pub layers: Range<u32>,
    /// The source of red, green, blue and alpha. Storage images and texel buffers ignore it.
    pub swizzle: [Channel; 4],
}

impl From<Image> for ImageView {
    fn from(image: Image) -> Self {
        Self { image, shape: image.shape, levels: 0..image.levels, layers: 0..image.layers, swizzle: Channel::IDENTITY }
    }
}

impl ImageView {
    /// Whether the hardware can have such a view.
    pub fn check(&self) -> Result<(), ImageError> {
        let Self { image, shape, levels, layers, .. } = self;
        let family = |shape: Shape| (shape.dimensions(), shape == Shape::Buffer);
        image.check()?;
        Err(ImageError(if family(*shape) != family(image.shape) {
            format!("a {} cannot be viewed as a {shape}", image.shape)
        } else if levels.is_empty() || levels.end > image.levels {
            format!("a view of levels {levels:?} does not fit an image with {}", image.levels)
        } else if layers.is_empty() || layers.end > image.layers {
            format!("a view of layers {layers:?} does not fit an image with {}", image.layers)
        } else {
            return Image { shape: *shape, layers: layers.end - layers.start, ..*image }.check();
        }))
    }
}
