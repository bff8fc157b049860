//! How a target lays out and describes images.

use wavelane_image::TextureUnit;
use wavelane_isa::Target;

use crate::{Error, ErrorKind, Image, ImageError, ImageLayout, ImageType, ImageView, Sampler};

/// A target's texture unit, for a host that fills an image's memory or a kernel's arguments itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Textures(pub(crate) TextureUnit);

impl Textures {
    /// That of a value for [`Options::target`](crate::Options::target). gfx942 has none.
    pub fn of(target: &str) -> Result<Self, Error> {
        let unit = Target::by_name(target).map_err(|error| Error::new(ErrorKind::Options, error))?.texture_unit;
        let lacking = || Error::new(ErrorKind::Options, format_args!("{target} has no texture unit, and so no images"));
        unit.map(Self).ok_or_else(lacking)
    }

    /// Where each texel of an image lies in memory.
    pub fn layout(self, image: &Image) -> Result<ImageLayout, ImageError> {
        image.check().map(|()| ImageLayout::new(image, self.0))
    }

    /// The descriptor of a view, for a binding of type `ty`. The whole image lies at `address`.
    pub fn describe_image(self, view: &ImageView, address: u64, ty: ImageType) -> Result<Vec<u32>, ImageError> {
        self.0.describe_image(view, address, ty.is_storage)
    }

    /// The descriptor of a sampler.
    pub fn describe_sampler(self, sampler: &Sampler) -> [u32; 4] {
        self.0.describe_sampler(sampler)
    }
}
