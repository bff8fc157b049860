//! An image, and the parts of it that commands name. Both tilings are the hardware's linear layout.

use std::ops;
use std::sync::{Arc, OnceLock};

use ash::vk;
use wavelane::{Format, ImageLayout, Shape};

use super::Block;
use crate::failure::{Failure, Result, require};
use crate::gpu::{Gpu, formats};
use crate::memory::{Allocation, Range};

pub struct Image {
    pub whole: wavelane::Image,
    /// A GPU with no texture unit has none. Its images can still be created, as some programs make ones that they never
    /// use.
    layout: Result<ImageLayout>,
    range: OnceLock<Range>,
}

/// `count` may be `REMAINING_MIP_LEVELS` or `REMAINING_ARRAY_LAYERS`, which are the same number.
pub(super) fn subrange(what: &str, first: u32, count: u32, all: u32) -> Result<ops::Range<u32>> {
    let end = if count == vk::REMAINING_ARRAY_LAYERS { all } else { first.saturating_add(count) };
    require!(first < end && end <= all, "{what} {first}..{end} are none, or lie outside the {all} that the image has");
    Ok(first..end)
}

impl Image {
    pub fn new(gpu: &Gpu, info: &vk::ImageCreateInfo) -> Result<Self> {
        if info.samples != vk::SampleCountFlags::TYPE_1 {
            return Err(Failure::unsupported("Wavelane has no multisampled images"));
        }
        formats::require_flags(info.flags)?;
        let format = formats::known(info.format)?;
        // A view of a mutable image may have a format that can be stored.
        if info.usage.contains(vk::ImageUsageFlags::STORAGE)
            && !info.flags.contains(vk::ImageCreateFlags::MUTABLE_FORMAT)
        {
            formats::require_storable(format)?;
        }
        let shape = formats::shape(info.image_type, info.array_layers > 1)?;
        let mut whole = wavelane::Image::new(shape, format, [info.extent.width, info.extent.height, info.extent.depth]);
        (whole.layers, whole.levels) = (info.array_layers, info.mip_levels);
        whole.check().map_err(Failure::invalid)?;
        let layout = gpu.textures().and_then(|textures| textures.layout(&whole).map_err(Failure::invalid));
        Ok(Self { whole, layout, range: OnceLock::new() })
    }

    pub fn size(&self) -> u64 {
        // An allocation cannot be empty.
        self.layout.as_ref().map_or(1, ImageLayout::bytes)
    }

    pub fn bind(&self, allocation: &Arc<Allocation>, offset: u64) -> Result {
        let alignment = ImageLayout::ALIGNMENT;
        require!(offset.is_multiple_of(alignment), "offset {offset} lacks the image's alignment of {alignment}");
        let range = Range::of(allocation).part(offset, self.size())?;
        self.range.set(range).map_err(|_| Failure::invalid("the image has memory already"))
    }

    pub fn range(&self) -> Result<&Range> {
        self.range.get().ok_or_else(|| Failure::invalid("an image has no memory bound"))
    }

    pub fn is_3d(&self) -> bool {
        self.whole.shape == Shape::D3
    }

    pub(super) fn require_aspect(&self, aspects: vk::ImageAspectFlags) -> Result {
        let format = self.whole.format;
        let own = if format.is_depth() { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR };
        require!(aspects.contains(own), "an image of {format} has only the aspect {own:?}");
        Ok(())
    }

    fn layout(&self, level: u32) -> Result<&ImageLayout> {
        let layout = self.layout.as_ref().map_err(Clone::clone)?;
        subrange("levels", level, 1, self.whole.levels).map(|_| layout)
    }

    /// All the slices of a level, read as a format of the image's size.
    pub(super) fn level(&self, level: u32, format: Format) -> Result<Block> {
        let (layout, [width, height, depth]) = (self.layout(level)?, self.whole.level_extent(level));
        let (place, extent) = (layout.level(level), [width, height, depth * self.whole.layers]);
        Block::new(self.range()?, place.offset, format, extent, [place.row_pitch, layout.slice_pitch()])
    }

    pub fn layers(&self, layers: vk::ImageSubresourceLayers) -> Result<Block> {
        let level = self.level(layers.mip_level, self.whole.format)?;
        self.require_aspect(layers.aspect_mask)?;
        let slices = subrange("layers", layers.base_array_layer, layers.layer_count, self.whole.layers)?;
        if self.is_3d() { Ok(level) } else { level.slices(slices) }
    }

    /// A block for each level.
    pub fn levels(&self, range: vk::ImageSubresourceRange) -> Result<Vec<Block>> {
        let vk::ImageSubresourceRange { aspect_mask, base_array_layer, layer_count, .. } = range;
        let level = |mip_level| vk::ImageSubresourceLayers { aspect_mask, mip_level, base_array_layer, layer_count };
        let levels = subrange("levels", range.base_mip_level, range.level_count, self.whole.levels)?;
        levels.map(|index| self.layers(level(index))).collect()
    }

    /// One side of a copy.
    pub fn region(&self, layers: vk::ImageSubresourceLayers, at: vk::Offset3D, extent: vk::Extent3D) -> Result<Block> {
        let layers = self.layers(layers)?;
        // The depth is 1, or in a copy between layers and a 3D image, the number of layers.
        let slices = if self.is_3d() || extent.depth != 1 { extent.depth } else { layers.extent[2] };
        layers.part([at.x, at.y, at.z], [extent.width, extent.height, slices])
    }

    pub fn subresource_layout(&self, subresource: vk::ImageSubresource) -> Result<vk::SubresourceLayout> {
        let vk::ImageSubresource { aspect_mask, mip_level, array_layer } = subresource;
        let (layout, [_, height, depth]) = (self.layout(mip_level)?, self.whole.level_extent(mip_level));
        self.require_aspect(aspect_mask)?;
        subrange("layers", array_layer, 1, self.whole.layers)?;
        Ok(vk::SubresourceLayout {
            offset: layout.offset(mip_level, [0, 0, array_layer]),
            size: layout.offset(mip_level, [0, height, depth - 1]) - layout.level(mip_level).offset,
            row_pitch: layout.level(mip_level).row_pitch,
            array_pitch: layout.slice_pitch(),
            depth_pitch: layout.slice_pitch(),
        })
    }
}
