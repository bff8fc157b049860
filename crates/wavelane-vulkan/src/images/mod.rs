//! Images, their views and samplers, and the transfers that read and write them.

mod blit;
mod block;
mod image;
mod sampler;
mod view;

pub use blit::Blit;
pub use block::Block;
pub use image::Image;
pub use sampler::{filter, sampler};
pub use view::{Texels, View};
