//! Finds the image or the sampler that a descriptor holds.

use std::collections::{BTreeMap, BTreeSet};

use wavelane_image::{ImageType, Sampler, Shape, TexelClass};

use crate::pointer::{Pointer, Region};
use crate::texture::Texture;
use crate::{Descriptor, Dispatch, Program};

pub(in crate::execute) struct BoundImage<'a> {
    /// An index into [`Dispatch::buffers`].
    pub buffer: usize,
    pub texture: Texture<'a>,
}

pub(in crate::execute) struct Descriptors<'a> {
    program: &'a Program,
    /// `None` is a null descriptor.
    images: BTreeMap<Descriptor, Option<BoundImage<'a>>>,
    samplers: &'a BTreeMap<Descriptor, Sampler>,
}

/// Why a descriptor cannot be used.
#[derive(Clone, Copy)]
pub(super) enum Unusable<'a> {
    Nowhere,
    Index(i64),
    NoImage(Descriptor),
    NoSampler(Descriptor),
    Misfit(Descriptor, &'a Texture<'a>, ImageType),
    NotAtomic(Descriptor, &'a Texture<'a>),
}

impl Unusable<'_> {
    pub fn explain(self) -> String {
        match self {
            Self::Nowhere => "the image or the sampler comes from no binding".into(),
            Self::Index(index) => format!("index {index} is outside its array"),
            Self::NoImage(descriptor) => format!("{descriptor} has no image"),
            Self::NoSampler(descriptor) => format!("{descriptor} has no sampler"),
            Self::Misfit(descriptor, texture, ImageType { shape, class, .. }) => {
                let (has, format) = (texture.view.shape, texture.format());
                format!("{descriptor} is a {has} of {format}, but this needs a {shape} of {class}")
            }
            Self::NotAtomic(descriptor, texture) => {
                format!("{descriptor} is {}, but atomics need one component of 32 bits", texture.format())
            }
        }
    }
}

impl<'a> Descriptors<'a> {
    pub fn new(program: &'a Program, dispatch: &'a Dispatch) -> Self {
        let used: BTreeSet<_> = program.resources.iter().map(|it| (it.set, it.binding)).collect();
        let buffers = dispatch.buffers.iter().enumerate();
        let images =
            buffers.filter(|(_, it)| used.contains(&(it.descriptor.set, it.descriptor.binding))).map(|(index, it)| {
                let view = dispatch.images.get(&it.descriptor).zip(program.texture_unit);
                (
                    it.descriptor,
                    view.map(|(view, unit)| BoundImage { buffer: index, texture: Texture::new(view, &it.view, unit) }),
                )
            });
        Self { program, images: images.collect(), samplers: &dispatch.samplers }
    }

    /// The indices of the buffers that hold images which the kernel may write.
    pub fn written(&self) -> impl Iterator<Item = usize> {
        let writable = self.images.iter().filter(|(at, _)| self.program.writes.images.contains(&(at.set, at.binding)));
        writable.filter_map(|(_, image)| Some(image.as_ref()?.buffer))
    }

    /// Such as "texel (3, 4)", for the one at an offset in an image's memory.
    pub fn name_texel(&self, descriptor: Descriptor, offset: usize) -> Option<String> {
        let texture = &self.images.get(&descriptor)?.as_ref()?.texture;
        let ((level, [x, y, slice]), shape) = (texture.position(offset)?, texture.view.shape);
        let position = match shape {
            Shape::Buffer | Shape::D1 => x.to_string(),
            Shape::D1Array => format!("({x}, {slice})"),
            Shape::D2 => format!("({x}, {y})"),
            _ => format!("({x}, {y}, {slice})"),
        };
        Some(if level == 0 { format!("texel {position}") } else { format!("texel {position} in level {level}") })
    }

    fn descriptor(&self, pointer: u64) -> Result<Descriptor, Unusable<'_>> {
        let Pointer { region, offset } = Pointer::unpack(pointer);
        match region {
            Region::Descriptors { resource }
                if let Some(declared) = self.program.resources.get(usize::from(resource)) =>
            {
                let element = offset.try_into().map_err(|_| Unusable::Index(offset))?;
                Ok(Descriptor { set: declared.set, binding: declared.binding, element })
            }
            Region::Stray => Err(Unusable::Index(offset)),
            _ => Err(Unusable::Nowhere),
        }
    }

    /// `None` for a null descriptor. As on hardware, the view's format counts, and not the one that `ty` states.
    pub(super) fn image(&self, pointer: u64, ty: ImageType) -> Result<Option<&BoundImage<'a>>, Unusable<'_>> {
        let descriptor = self.descriptor(pointer)?;
        let Some(image) = self.images.get(&descriptor).ok_or(Unusable::NoImage(descriptor))? else { return Ok(None) };
        let [has_floats, needs_floats] = [image.texture.format().class(), ty.class].map(|it| it == TexelClass::Float);
        match image.texture.view.shape == ty.shape && has_floats == needs_floats {
            true => Ok(Some(image)),
            false => Err(Unusable::Misfit(descriptor, &image.texture, ty)),
        }
    }

    pub(super) fn sampler(&self, pointer: u64) -> Result<&'a Sampler, Unusable<'_>> {
        let descriptor = self.descriptor(pointer)?;
        self.samplers.get(&descriptor).ok_or(Unusable::NoSampler(descriptor))
    }
}
