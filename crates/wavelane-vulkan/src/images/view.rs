//! Views of images and of buffers.

use std::sync::Arc;

use ash::vk;
use wavelane::{Channel, ImageView, Shape};

use super::image::subrange;
use super::{Block, Image};
use crate::failure::{Failure, Result, require};
use crate::gpu::formats;
use crate::gpu::limits::TEXEL_BUFFER_ELEMENTS;
use crate::memory::Range;

/// What a descriptor shows to a kernel.
#[derive(Clone)]
pub struct Texels {
    pub view: ImageView,
    /// That of the whole image.
    pub memory: Range,
}

impl Texels {
    pub fn of_buffer(buffer: &Range, info: &vk::BufferViewCreateInfo) -> Result<Self> {
        let (format, memory) = (formats::known(info.format)?, buffer.part(info.offset, info.range)?);
        let (texels, alignment) = (memory.len() / format.bytes() as u64, format.bytes().min(4) as u64);
        require!(info.offset.is_multiple_of(alignment), "texels of {format} start at a multiple of {alignment} bytes");
        require!(texels <= TEXEL_BUFFER_ELEMENTS.into(), "a texel buffer has at most {TEXEL_BUFFER_ELEMENTS} texels");
        let image = wavelane::Image::new(Shape::Buffer, format, [texels as u32, 1, 1]);
        image.check().map_err(Failure::unsupported)?;
        Ok(Self { view: image.into(), memory })
    }
}

pub struct View {
    image: Arc<Image>,
    /// In a 2D view of a 3D image, the layers are the image's slices.
    view: ImageView,
}

fn shape(view_type: vk::ImageViewType) -> Result<Shape> {
    Ok(match view_type {
        vk::ImageViewType::TYPE_1D => Shape::D1,
        vk::ImageViewType::TYPE_1D_ARRAY => Shape::D1Array,
        vk::ImageViewType::TYPE_2D => Shape::D2,
        vk::ImageViewType::TYPE_2D_ARRAY => Shape::D2Array,
        vk::ImageViewType::TYPE_3D => Shape::D3,
        vk::ImageViewType::CUBE => Shape::Cube,
        vk::ImageViewType::CUBE_ARRAY => Shape::CubeArray,
        _ => return Err(Failure::invalid(format_args!("{view_type:?} is no type of view"))),
    })
}

fn channel(swizzle: vk::ComponentSwizzle, identity: Channel) -> Result<Channel> {
    Ok(match swizzle {
        vk::ComponentSwizzle::IDENTITY => identity,
        vk::ComponentSwizzle::ZERO => Channel::Zero,
        vk::ComponentSwizzle::ONE => Channel::One,
        vk::ComponentSwizzle::R => Channel::R,
        vk::ComponentSwizzle::G => Channel::G,
        vk::ComponentSwizzle::B => Channel::B,
        vk::ComponentSwizzle::A => Channel::A,
        _ => return Err(Failure::invalid(format_args!("{swizzle:?} is no swizzle"))),
    })
}

impl View {
    pub fn new(image: Arc<Image>, info: &vk::ImageViewCreateInfo) -> Result<Self> {
        let (whole, range, format) = (image.whole, info.subresource_range, formats::known(info.format)?);
        require!(format.bytes() == whole.format.bytes(), "an image of {} cannot be viewed as {format}", whole.format);
        image.require_aspect(range.aspect_mask)?;
        let vk::ComponentMapping { r, g, b, a } = info.components;
        let mut view = ImageView::from(whole);
        (view.image.format, view.shape) = (format, shape(info.view_type)?);
        view.swizzle =
            [channel(r, Channel::R)?, channel(g, Channel::G)?, channel(b, Channel::B)?, channel(a, Channel::A)?];
        view.levels = subrange("levels", range.base_mip_level, range.level_count, whole.levels)?;
        let shows_slices = image.is_3d() && matches!(view.shape, Shape::D2 | Shape::D2Array);
        let layers = if shows_slices { whole.level_extent(view.levels.start)[2] } else { whole.layers };
        view.layers = subrange("layers", range.base_array_layer, range.layer_count, layers)?;
        if !shows_slices {
            view.check().map_err(Failure::invalid)?;
        }
        Ok(Self { image, view })
    }

    pub fn texels(&self) -> Result<Texels> {
        if self.image.is_3d() && self.view.shape != Shape::D3 {
            return Err(Failure::unsupported("a 2D view of a 3D image can only be an attachment"));
        }
        Ok(Texels { view: self.view.clone(), memory: self.image.range()?.clone() })
    }

    /// What a render pass over so many layers covers.
    pub fn attachment(&self, vk::Rect2D { offset, extent }: vk::Rect2D, layers: u32) -> Result<Block> {
        let all = self.image.level(self.view.levels.start, self.view.image.format)?.slices(self.view.layers.clone())?;
        all.part([offset.x, offset.y, 0], [extent.width, extent.height, layers])
    }
}
