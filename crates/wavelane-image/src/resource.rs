//! What a shader declares at a binding.

use crate::{Format, ImageError, ImageView, Shape, TexelClass};

/// An image's type in a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ImageType {
    /// How the shader addresses it.
    pub shape: Shape,
    /// What the shader reads from it.
    pub class: TexelClass,
    /// The format, if the shader states one.
    pub format: Option<Format>,
    /// Whether it is a storage image or a storage texel buffer, and so not a sampled one.
    pub is_storage: bool,
}

/// What one descriptor describes. A combined image and sampler is one of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Resource {
    /// An image or a texel buffer.
    Image(ImageType),
    /// A sampler.
    Sampler,
}

impl Resource {
    /// The size of its descriptor.
    pub const fn descriptor_bytes(self) -> u32 {
        match self {
            Self::Image(ImageType { shape: Shape::Buffer, .. }) | Self::Sampler => 16,
            Self::Image(_) => 32,
        }
    }
}

impl ImageType {
    /// Whether a view is what the shader declares.
    pub fn check(&self, view: &ImageView) -> Result<(), ImageError> {
        let format = view.image.format;
        Err(ImageError::new(match self.format.filter(|_| self.is_storage) {
            _ if view.shape != self.shape => format!("it is a {}, but the kernel needs a {}", view.shape, self.shape),
            Some(stated) if stated != format => format!("it is {format}, but the kernel needs {stated}"),
            _ if format.class() != self.class => {
                format!("it is {format}, which gives {}, but the kernel needs {}", format.class(), self.class)
            }
            _ if self.is_storage && !format.is_storable() => {
                format!("it is {format}, which Wavelane has no storage images of")
            }
            _ => return Ok(()),
        }))
    }
}
