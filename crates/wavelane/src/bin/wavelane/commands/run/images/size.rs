//! The size of one level of an image, and how flags, arrays and pictures spell it.

use std::fmt;
use std::io::{Error, Result};
use std::str::FromStr;

use wavelane::{Dispatch, Format, Image, Shape};

/// The width, then the height if there is one, then the depth or the layers if there are any.
#[derive(Clone, PartialEq, Eq)]
pub struct Size(Vec<u32>);

/// The axes of a shape, in the order of a [`Size`].
fn axes(shape: Shape) -> &'static [&'static str] {
    match shape {
        Shape::Buffer => &["texels"],
        Shape::D1 => &["width"],
        Shape::D1Array => &["width", "layers"],
        Shape::D2 => &["width", "height"],
        Shape::D2Array => &["width", "height", "layers"],
        Shape::D3 => &["width", "height", "depth"],
        Shape::Cube => &["width", "height", "6"],
        Shape::CubeArray => &["width", "height", "faces"],
    }
}

/// Such as `WIDTHxHEIGHT`.
pub fn size_pattern(shape: Shape) -> String {
    axes(shape).iter().map(|axis| axis.to_uppercase()).collect::<Vec<_>>().join("x")
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        match text.split(['x', 'X']).map(|side| side.trim().parse()).collect::<std::result::Result<Vec<_>, _>>() {
            Ok(sides) if sides.len() <= 3 => Ok(Self(sides)),
            _ => Err(format!("`{text}` is not a size in texels, such as 256, 640x480 or 16x16x4")),
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(u32::to_string).collect::<Vec<_>>().join("x"))
    }
}

impl Size {
    pub fn row(texels: u32) -> Self {
        Self(vec![texels])
    }

    pub fn of_level(image: &Image, level: u32) -> Self {
        let mut sides = image.level_extent(level)[..image.shape.dimensions()].to_vec();
        if sides.len() < axes(image.shape).len() {
            sides.push(image.layers);
        }
        Self(sides)
    }

    /// The size of an array, and the length of its axis of channels if it has one.
    pub fn of_array(shape: Shape, array: &[u64]) -> Result<(Self, Option<usize>)> {
        let sides: Option<Vec<u32>> = array.iter().map(|&side| side.try_into().ok()).collect();
        let (sides, channels) = match sides.as_ref().and_then(|sides| sides.split_at_checked(axes(shape).len())) {
            Some((sides, [])) => (sides, None),
            Some((sides, &[channels @ 1..=4])) => (sides, Some(channels as usize)),
            _ => {
                let wanted = axes(shape).iter().rev().copied().collect::<Vec<_>>().join(", ");
                return Err(Error::other(format!(
                    "its shape is {array:?}, but must be [{wanted}] or [{wanted}, channels], with 1 to 4 channels"
                )));
            }
        };
        Ok((Self(sides.iter().rev().copied().collect()), channels))
    }

    /// The shape of an array, without its channels.
    pub fn array(&self) -> Vec<u64> {
        self.0.iter().rev().map(|&side| side.into()).collect()
    }

    /// The size that a picture stands for, where no flag gives one.
    pub fn of_picture(shape: Shape, [width, height]: [u32; 2]) -> Result<Self> {
        let faces = height.checked_div(width).filter(|faces| faces * width == height && faces.is_multiple_of(6));
        let needed = match (shape, faces) {
            (Shape::Buffer | Shape::D1, _) if height == 1 => return Ok(Self::row(width)),
            (Shape::D1Array | Shape::D2, _) => return Ok(Self(vec![width, height])),
            (Shape::D2Array, _) => return Ok(Self(vec![width, height, 1])),
            (Shape::Cube, Some(faces @ 6)) | (Shape::CubeArray, Some(faces)) => {
                return Ok(Self(vec![width, width, faces]));
            }
            (Shape::Buffer | Shape::D1, _) => "must be one row",
            (Shape::Cube | Shape::CubeArray, _) => "must hold a cube's six square faces, one below the other",
            (Shape::D3, _) => "has no depth; stack the slices one below the other, and add `,size=WIDTHxHEIGHTxDEPTH`",
        };
        Err(Error::other(format!("it is {width}x{height} pixels, but {needed}")))
    }

    /// The width and height of a picture with the slices one below the other.
    pub fn picture(&self) -> [u32; 2] {
        [self.0[0], self.0[1..].iter().fold(1, |rows, &side| side.saturating_mul(rows))]
    }

    /// A valid image of one level. The layers may be left out for one layer, or for one cube.
    pub fn image(&self, shape: Shape, format: Format) -> Result<Image> {
        if !(shape.dimensions()..=axes(shape).len()).contains(&self.0.len()) {
            return Err(Error::other(format!("its size is {self}, but must be {}", size_pattern(shape))));
        }
        let (sides, layers) = self.0.split_at(shape.dimensions());
        let mut image = Image::new(shape, format, std::array::from_fn(|axis| sides.get(axis).copied().unwrap_or(1)));
        image.layers = layers.first().copied().unwrap_or(image.layers);
        check(&image).map(|()| image)
    }
}

/// Whether a run can have such an image.
pub fn check(image: &Image) -> Result<()> {
    image.check().map_err(Error::other)?;
    match image.packed_bytes() {
        0..=Dispatch::BUFFER_LIMIT => Ok(()),
        bytes => Err(Error::other(format!("it takes {bytes} bytes, over the limit of {}", Dispatch::BUFFER_LIMIT))),
    }
}
