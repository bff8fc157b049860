//! Images, views and samplers.

use ash::vk;
use wavelane::ImageLayout;

use super::Allocator;
use super::handles::Handle;
use super::memory::{requirements, within_limit, write_requirements};
use super::pointers::{array, find};
use crate::failure::{Failure, Result};
use crate::images::{self, Image, Texels, View};

fn image_requirements(device: vk::Device, image: &Image) -> Result<vk::MemoryRequirements> {
    Ok(requirements(device, image.size())?.alignment(ImageLayout::ALIGNMENT))
}

entry_points!(
    fn vkCreateImage(
        device: vk::Device,
        info: *const vk::ImageCreateInfo,
        _: Allocator,
        out: *mut vk::Image,
    ) -> vk::Result {
        let image = Image::new(device.object()?.gpu, &*info)?;
        within_limit(image.size())?;
        out.write(Handle::create(image))
    }

    fn vkDestroyImage(_: vk::Device, image: vk::Image, _: Allocator) {
        image.destroy()?;
    }

    fn vkGetImageMemoryRequirements(device: vk::Device, image: vk::Image, out: *mut vk::MemoryRequirements) {
        out.write(image_requirements(device, &*image.object()?)?)
    }

    fn vkGetImageMemoryRequirements2(
        device: vk::Device,
        info: *const vk::ImageMemoryRequirementsInfo2,
        out: *mut vk::MemoryRequirements2,
    ) {
        write_requirements(image_requirements(device, &*(*info).image.object()?)?, out)
    }

    fn vkGetDeviceImageMemoryRequirements(
        device: vk::Device,
        info: *const vk::DeviceImageMemoryRequirements,
        out: *mut vk::MemoryRequirements2,
    ) {
        let image = Image::new(device.object()?.gpu, &*(*info).p_create_info)?;
        write_requirements(image_requirements(device, &image)?, out)
    }

    fn vkGetImageSparseMemoryRequirements(
        _: vk::Device,
        _: vk::Image,
        count: *mut u32,
        _: *mut vk::SparseImageMemoryRequirements,
    ) {
        count.write(0)
    }

    fn vkGetImageSparseMemoryRequirements2(
        _: vk::Device,
        _: *const vk::ImageSparseMemoryRequirementsInfo2,
        count: *mut u32,
        _: *mut vk::SparseImageMemoryRequirements2,
    ) {
        count.write(0)
    }

    fn vkGetDeviceImageSparseMemoryRequirements(
        _: vk::Device,
        _: *const vk::DeviceImageMemoryRequirements,
        count: *mut u32,
        _: *mut vk::SparseImageMemoryRequirements2,
    ) {
        count.write(0)
    }

    fn vkBindImageMemory(_: vk::Device, image: vk::Image, memory: vk::DeviceMemory, offset: u64) -> vk::Result {
        image.object()?.bind(&memory.object()?, offset)?
    }

    fn vkBindImageMemory2(_: vk::Device, count: u32, infos: *const vk::BindImageMemoryInfo) -> vk::Result {
        array(infos, count).iter().try_for_each(|it| it.image.object()?.bind(&it.memory.object()?, it.memory_offset))?
    }

    fn vkGetImageSubresourceLayout(
        _: vk::Device,
        image: vk::Image,
        subresource: *const vk::ImageSubresource,
        out: *mut vk::SubresourceLayout,
    ) {
        out.write(Default::default());
        out.write(image.object()?.subresource_layout(*subresource)?)
    }

    fn vkCreateImageView(
        _: vk::Device,
        info: *const vk::ImageViewCreateInfo,
        _: Allocator,
        view: *mut vk::ImageView,
    ) -> vk::Result {
        view.write(Handle::create(View::new((*info).image.object()?, &*info)?))
    }

    fn vkDestroyImageView(_: vk::Device, view: vk::ImageView, _: Allocator) {
        view.destroy()?;
    }

    fn vkCreateBufferView(
        _: vk::Device,
        info: *const vk::BufferViewCreateInfo,
        _: Allocator,
        view: *mut vk::BufferView,
    ) -> vk::Result {
        view.write(Handle::create(Texels::of_buffer((*info).buffer.object()?.range()?, &*info)?))
    }

    fn vkDestroyBufferView(_: vk::Device, view: vk::BufferView, _: Allocator) {
        view.destroy()?;
    }

    fn vkCreateSampler(
        _: vk::Device,
        info: *const vk::SamplerCreateInfo,
        _: Allocator,
        sampler: *mut vk::Sampler,
    ) -> vk::Result {
        let reduction = find::<vk::SamplerReductionModeCreateInfo>((*info).p_next).map(|it| it.reduction_mode);
        sampler.write(Handle::create(images::sampler(&*info, reduction.unwrap_or_default())?))
    }

    fn vkDestroySampler(_: vk::Device, sampler: vk::Sampler, _: Allocator) {
        sampler.destroy()?;
    }

    fn vkCreateSamplerYcbcrConversion(
        _: vk::Device,
        _: *const vk::SamplerYcbcrConversionCreateInfo,
        _: Allocator,
        _: *mut vk::SamplerYcbcrConversion,
    ) -> vk::Result {
        Err::<(), _>(Failure::unsupported("Wavelane has no YCbCr images"))?
    }

    fn vkDestroySamplerYcbcrConversion(_: vk::Device, _: vk::SamplerYcbcrConversion, _: Allocator) {}
);
