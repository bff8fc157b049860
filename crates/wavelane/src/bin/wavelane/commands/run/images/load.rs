//! Makes the image that `--image` asks for, in the type that the shader declares.

use std::collections::BTreeSet;
use std::io::{Error, ErrorKind, Result};
use std::path::Path;

use wavelane::{Binding, Dispatch, Format, Image, ImageType, Shape, TexelClass};

use super::super::input::Input;
use super::super::npy::{self, Array};
use super::super::resources::describe;
use super::flag::{ImageFlag, Levels, OPTIONS, SHAPES};
use super::picture::{self, Picture};
use super::pixels::zeros;
use super::size::{self, Size, size_pattern};
use super::{FileKind, array, level_bytes, mips};
use crate::outcome::Failure;

const HLSL_FORMATS: &str = "; HLSL takes the format from the texel's type, unless `[[vk::image_format]]` gives one";

pub struct Loaded {
    pub image: Image,
    pub texels: Vec<u8>,
    /// Whether it came from an array whose last axis counts its channels.
    pub has_channel_axis: bool,
}

pub fn load(binding: Binding, flag: &ImageFlag, types: &BTreeSet<ImageType>) -> std::result::Result<Loaded, Failure> {
    let ty = choose_type(flag, types).map_err(|error| Failure::new(format_args!("binding {binding}: {error}")))?;
    let role = format!("binding {binding}, {}", describe(ty));
    let unmade = |error| Failure::new(format_args!("cannot make {role}: {error}"));
    let unread =
        |path: &Path, role: &str, error| Failure::new(format_args!("cannot read it for {role}: {error}")).in_file(path);
    let wanted = Wanted { ty, format: flag.format.or(ty.format), size: flag.size.clone(), levels: flag.levels };
    let mut loaded = match &flag.path {
        Some(path) => wanted.read(path).map_err(|error| unread(path, &role, error))?,
        None => wanted.zeros().map_err(unmade)?,
    };

    let Loaded { image, texels, .. } = &mut loaded;
    let (last_given, present) = (flag.level_paths.last_key_value().map_or(0, |(&level, _)| level), image.levels);
    let enough = Levels::Count(image.max_levels().min(last_given + 1));
    *image = with_levels(*image, flag.levels.unwrap_or(enough)).map_err(unmade)?;
    if last_given >= image.levels {
        return Err(unmade(Error::other(format!("it has no level {last_given}, as its last is {}", image.levels - 1))));
    }
    let bytes = image.packed_bytes() as usize;
    texels.try_reserve_exact(bytes - texels.len()).map_err(|error| unmade(error.into()))?;
    texels.resize(bytes, 0);
    for level in 1..image.levels {
        let (larger, smaller) = (level_bytes(image, level - 1), level_bytes(image, level));
        if let Some(path) = flag.level_paths.get(&level) {
            let size = Some(Size::of_level(image, level));
            let given = Wanted { ty, format: Some(image.format), size, levels: None }.read(path);
            let given = given.map_err(|error| unread(path, &format!("level {level} of {role}"), error))?;
            texels[smaller].copy_from_slice(&given.texels);
        } else if level >= present && (flag.path.is_some() || last_given > 0) {
            let (larger, smaller) = texels[larger.start..smaller.end].split_at_mut(larger.len());
            mips::shrink(image, level, larger, smaller);
        }
    }
    Ok(loaded)
}

/// A bindless heap declares one binding with several types, and then the options must tell which is meant.
fn choose_type(flag: &ImageFlag, types: &BTreeSet<ImageType>) -> Result<ImageType> {
    let refusal = |ty: &ImageType| {
        let shape = flag.shape.unwrap_or(ty.shape);
        // With no format asked for, any that the type allows leaves the shape to be checked.
        let format = flag.format.or(ty.format).unwrap_or(widest(ty.class));
        ty.check(&Image::new(shape, format, [1; 3]).into()).err()
    };
    let fitting: Vec<_> = types.iter().filter(|ty| refusal(ty).is_none()).collect();
    let Some(&&chosen) = fitting.iter().max_by_key(|ty| (ty.format.is_some(), ty.is_storage)) else {
        let refusals: BTreeSet<_> = types.iter().filter_map(refusal).map(|error| error.to_string()).collect();
        let is_implied = |ty: &ImageType| ty.format == Some(widest(ty.class)) && ty.format != flag.format;
        let hint = flag.format.filter(|_| types.iter().any(is_implied)).map_or("", |_| HLSL_FORMATS);
        return Err(Error::other(Vec::from_iter(refusals).join("; ") + hint));
    };
    let agrees = |ty: &&ImageType| {
        let has_its_format = flag.format.is_some() || ty.format.is_none() || ty.format == chosen.format;
        (ty.shape, ty.class) == (chosen.shape, chosen.class) && has_its_format
    };
    if fitting.iter().all(agrees) {
        return Ok(chosen);
    }
    let options = fitting.iter().map(|ty| {
        let shape = SHAPES.iter().find(|(_, shape)| *shape == ty.shape).map_or("", |(name, _)| name);
        format!("{} (`,shape={shape}`)", describe(**ty))
    });
    let options = options.collect::<Vec<_>>().join(" and as ");
    Err(Error::other(format!("the shader declares it as {options}; choose one with `,shape=` and `,format=`")))
}

/// The format that keeps whatever a kernel writes.
fn widest(class: TexelClass) -> Format {
    match class {
        TexelClass::Float => Format::R32G32B32A32Float,
        TexelClass::Sint => Format::R32G32B32A32Sint,
        TexelClass::Uint => Format::R32G32B32A32Uint,
    }
}

fn with_levels(mut image: Image, levels: Levels) -> Result<Image> {
    image.levels = match levels {
        Levels::All => image.max_levels(),
        Levels::Count(count) => count,
    };
    size::check(&image).map(|()| image)
}

/// What is known of an image before its file is read.
struct Wanted {
    ty: ImageType,
    format: Option<Format>,
    size: Option<Size>,
    levels: Option<Levels>,
}

impl Wanted {
    fn zeros(&self) -> Result<Loaded> {
        let image = self.sized(self.format.unwrap_or(widest(self.ty.class)))?;
        Ok(Loaded { image, texels: zeros(image.packed_bytes() as usize)?, has_channel_axis: false })
    }

    fn sized(&self, format: Format) -> Result<Image> {
        let size = self.size.as_ref().ok_or_else(|| unknown(&format!("size={}", size_pattern(self.ty.shape))))?;
        size.image(self.ty.shape, format)
    }

    fn read(&self, path: &Path) -> Result<Loaded> {
        let input = Input::open(path).map_err(|error| match error.kind() {
            ErrorKind::NotFound if path.to_string_lossy().contains(',') => {
                Error::other(format!("{error}; the options after a path are {OPTIONS}"))
            }
            _ => error,
        })?;
        match FileKind::of(path)? {
            _ if input.start().starts_with(picture::MAGIC) => self.read_picture(input),
            _ if input.start().starts_with(npy::MAGIC) => self.read_array(input),
            FileKind::Png => self.read_picture(input),
            FileKind::Array => self.read_array(input),
            FileKind::Raw => self.read_raw(input),
        }
    }

    fn read_picture(&self, input: Input) -> Result<Loaded> {
        let (picture, shape) = (Picture::open(input)?, self.ty.shape);
        let format = self.format.unwrap_or(picture.natural_format(self.ty.class));
        let size = self.size.clone().map_or_else(|| Size::of_picture(shape, picture.size), Ok)?;
        let image = size.image(shape, format)?;
        let ([width, height], needed @ [columns, rows]) = (picture.size, Size::of_level(&image, 0).picture());
        if picture.size != needed {
            return Err(Error::other(format!("it is {width}x{height} pixels, but must be {columns}x{rows}")));
        }
        Ok(Loaded { image, texels: picture.texels(format)?, has_channel_axis: false })
    }

    fn read_array(&self, input: Input) -> Result<Loaded> {
        let (array, data) = Array::decode(input.read(Dispatch::BUFFER_LIMIT)?)?;
        let (size, channel_axis) = Size::of_array(self.ty.shape, array.shape())?;
        // One colour picture has as many axes as a volume of one channel.
        if let (None, None, None, [(5..), (5..), 3 | 4]) = (channel_axis, self.format, &self.size, array.shape()) {
            return Err(Error::other(format!(
                "its shape {:?} looks like one picture with channels; if so, add a first axis, and if not, `,size={size}`",
                array.shape()
            )));
        }
        let channels = channel_axis.unwrap_or(1);
        let format = self.format.map_or_else(|| array::natural_format(&array, channels, self.ty.class), Ok)?;
        let image = size.image(self.ty.shape, format)?;
        if self.size.is_some() && self.sized(format)? != image {
            let needed = Size::of_level(&self.sized(format)?, 0).array();
            return Err(Error::other(format!("its shape is {:?}, but must start with {needed:?}", array.shape())));
        }
        let texels = array::texels(&array, channels, data, format)?;
        Ok(Loaded { image, texels, has_channel_axis: channel_axis.is_some() })
    }

    /// Packed texels: those of level 0, or of every level.
    fn read_raw(&self, input: Input) -> Result<Loaded> {
        let format = self.format.ok_or_else(|| unknown("format=NAME"))?;
        let (image, texels) = if self.ty.shape == Shape::Buffer && self.size.is_none() {
            let texels = input.read(Dispatch::BUFFER_LIMIT)?;
            (Size::row(texels.len().div_ceil(format.bytes()) as u32).image(Shape::Buffer, format)?, texels)
        } else {
            let first = self.sized(format)?;
            let whole = with_levels(first, self.levels.unwrap_or(Levels::Count(1)))?;
            let texels = input.read(whole.packed_bytes())?;
            (if texels.len() as u64 > first.packed_bytes() { whole } else { first }, texels)
        };
        if texels.len() as u64 != image.packed_bytes() {
            let (given, size, needed) = (texels.len(), Size::of_level(&image, 0), image.packed_bytes());
            return Err(Error::other(format!("it has {given} bytes, but {size} texels of {format} take {needed}")));
        }
        Ok(Loaded { image, texels, has_channel_axis: false })
    }
}

fn unknown(option: &str) -> Error {
    Error::other(format!("it is neither a PNG nor an .npy array; if it holds raw texels, add `,{option}`"))
}
