//! Images and samplers as a host sees them: formats, views, the linear layout, and the hardware's descriptors.
//!
//! `wavelane-core` re-exports the types that its API takes. The rest is internal to Wavelane.

#![warn(missing_docs)]

mod descriptor;
mod format;
mod image;
mod layout;
mod packing;
mod resource;
mod sampler;

pub use descriptor::{Field, ImageFields, TextureUnit};
pub use format::{Channel, Format, TexelClass};
pub use image::{Image, ImageError, ImageView, Shape};
pub use layout::{Layout, Level};
pub use packing::{Numeric, Packing};
pub use resource::{ImageType, Resource};
pub use sampler::{AddressMode, Border, Compare, Filter, Reduction, Sampler};
