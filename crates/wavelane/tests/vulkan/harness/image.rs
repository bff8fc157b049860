//! Images, views and samplers. Every image is in the general layout.

use ash::vk::{self, Format, ImageLayout, ImageUsageFlags as Usage, MemoryPropertyFlags};
use ash::{Device, vk::ImageAspectFlags as Aspect};

use super::Gpu;

pub const GENERAL: ImageLayout = ImageLayout::GENERAL;

#[derive(Clone, Copy)]
pub struct Image {
    pub raw: vk::Image,
    pub memory: vk::DeviceMemory,
    pub info: vk::ImageCreateInfo<'static>,
}

pub fn offset([x, y, z]: [i32; 3]) -> vk::Offset3D {
    vk::Offset3D { x, y, z }
}

pub fn extent([width, height, depth]: [u32; 3]) -> vk::Extent3D {
    vk::Extent3D { width, height, depth }
}

/// One level and one layer, for transfers and sampling. It has as many dimensions as there are sides.
pub fn image_info(format: Format, sides: &[u32]) -> vk::ImageCreateInfo<'static> {
    let info = vk::ImageCreateInfo::default().image_type(vk::ImageType::from_raw(sides.len() as i32 - 1));
    let info = info.format(format).extent(extent([0, 1, 2].map(|axis| *sides.get(axis).unwrap_or(&1))));
    let info = info.mip_levels(1).array_layers(1).samples(vk::SampleCountFlags::TYPE_1);
    info.usage(Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::SAMPLED)
}

pub fn with_usage(info: vk::ImageCreateInfo<'static>, usage: Usage) -> vk::ImageCreateInfo<'static> {
    info.usage(info.usage | usage)
}

impl Image {
    pub fn format(&self) -> wavelane::Format {
        wavelane::Format::from_vulkan(self.info.format.as_raw()).unwrap()
    }

    fn aspect(&self) -> Aspect {
        if self.format().is_depth() { Aspect::DEPTH } else { Aspect::COLOR }
    }

    pub fn size(&self, level: u32) -> [u32; 3] {
        let vk::Extent3D { width, height, depth } = self.info.extent;
        [width, height, depth].map(|side| (side >> level).max(1))
    }

    /// All the layers of a level.
    pub fn level(&self, level: u32) -> vk::ImageSubresourceLayers {
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(self.aspect());
        layers.mip_level(level).layer_count(self.info.array_layers)
    }

    pub fn whole(&self) -> vk::ImageSubresourceRange {
        let range = vk::ImageSubresourceRange::default().aspect_mask(self.aspect());
        range.level_count(vk::REMAINING_MIP_LEVELS).layer_count(vk::REMAINING_ARRAY_LAYERS)
    }

    /// A whole level, and a buffer that holds it with no padding.
    pub fn packed(&self, level: u32) -> vk::BufferImageCopy {
        vk::BufferImageCopy::default().image_subresource(self.level(level)).image_extent(extent(self.size(level)))
    }

    pub fn bytes(&self, level: u32) -> usize {
        (self.size(level).into_iter().product::<u32>() * self.info.array_layers) as usize * self.format().bytes()
    }

    /// Of all of it.
    pub fn view_info(&self, view_type: vk::ImageViewType) -> vk::ImageViewCreateInfo<'static> {
        let info = vk::ImageViewCreateInfo::default().image(self.raw).view_type(view_type);
        info.format(self.info.format).subresource_range(self.whole())
    }
}

impl Gpu {
    pub fn unbound_image(&self, info: vk::ImageCreateInfo) -> vk::Image {
        self.own(unsafe { self.create_image(&info, None) }, Device::destroy_image)
    }

    /// It does not start where its memory does. The host can see a linear one.
    pub fn image(&self, info: vk::ImageCreateInfo<'static>) -> Image {
        let raw = self.unbound_image(info);
        let needs = unsafe { self.get_image_memory_requirements(raw) };
        let is_linear = info.tiling == vk::ImageTiling::LINEAR;
        let flags = if is_linear { MemoryPropertyFlags::HOST_COHERENT } else { MemoryPropertyFlags::DEVICE_LOCAL };
        let image = Image { raw, memory: self.memory(needs.alignment + needs.size, flags), info };
        let binding = vk::BindImageMemoryInfo::default().image(raw).memory(image.memory);
        unsafe { self.bind_image_memory2(&[binding.memory_offset(needs.alignment)]) }.unwrap();
        let barrier = vk::ImageMemoryBarrier2::default().image(raw).subresource_range(image.whole());
        let barriers = [barrier.new_layout(GENERAL).dst_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)];
        let dependency = vk::DependencyInfo::default().image_memory_barriers(&barriers);
        self.run(|commands| unsafe { self.cmd_pipeline_barrier2(commands, &dependency) });
        image
    }

    /// With these texels in level 0.
    pub fn image_of<T: bytemuck::Pod>(&self, info: vk::ImageCreateInfo<'static>, texels: &[T]) -> Image {
        let image = self.image(info);
        self.upload(image, 0, texels);
        image
    }

    pub fn upload<T: bytemuck::Pod>(&self, image: Image, level: u32, texels: &[T]) {
        assert_eq!(size_of_val(texels), image.bytes(level));
        let (from, regions) = (self.buffer(&bytemuck::pod_collect_to_vec(texels)), [image.packed(level)]);
        self.run(|commands| unsafe { self.cmd_copy_buffer_to_image(commands, from.raw, image.raw, GENERAL, &regions) });
    }

    pub fn download<T: bytemuck::Pod>(&self, image: Image, level: u32) -> Vec<T> {
        let (to, regions) = (self.buffer(&vec![0; image.bytes(level).div_ceil(4)]), [image.packed(level)]);
        self.run(|commands| unsafe { self.cmd_copy_image_to_buffer(commands, image.raw, GENERAL, to.raw, &regions) });
        bytemuck::pod_collect_to_vec::<u8, T>(&bytemuck::cast_slice(&to.read())[..image.bytes(level)])
    }

    pub fn view(&self, info: vk::ImageViewCreateInfo) -> vk::ImageView {
        self.own(unsafe { self.create_image_view(&info, None) }, Device::destroy_image_view)
    }

    pub fn view_2d(&self, image: Image) -> vk::ImageView {
        self.view(image.view_info(vk::ImageViewType::TYPE_2D))
    }

    pub fn buffer_view(&self, info: vk::BufferViewCreateInfo) -> vk::BufferView {
        self.own(unsafe { self.create_buffer_view(&info, None) }, Device::destroy_buffer_view)
    }

    pub fn sampler(&self, info: vk::SamplerCreateInfo) -> vk::Sampler {
        self.own(unsafe { self.create_sampler(&info, None) }, Device::destroy_sampler)
    }
}
