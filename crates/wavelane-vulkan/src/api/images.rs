//! Images, views and samplers. They can be created, as some programs make placeholders that no kernel uses, but they
//! hold nothing, and any use of one is refused.

use ash::vk;

use super::Allocator;
use super::graphics::refused_commands;
use super::handles::Handle;
use super::memory::{requirements, write_requirements};
use crate::failure::{Failure, Result};

/// An allocation cannot be empty.
const IMAGE_BYTES: u64 = 1;

fn no_images() -> Result {
    Err(Failure::unsupported("Wavelane works on buffers, and cannot read or write an image"))
}

refused_commands! { TRANSFERS, no_images, [
    vkCmdBlitImage vkCmdBlitImage2 vkCmdClearColorImage vkCmdClearDepthStencilImage vkCmdCopyBufferToImage
    vkCmdCopyBufferToImage2 vkCmdCopyImage vkCmdCopyImage2 vkCmdCopyImageToBuffer vkCmdCopyImageToBuffer2
    vkCmdResolveImage vkCmdResolveImage2
]}

entry_points!(
    fn vkCreateImage(_: vk::Device, _: *const vk::ImageCreateInfo, _: Allocator, image: *mut vk::Image) -> vk::Result {
        image.write(Handle::create(()))
    }

    fn vkDestroyImage(_: vk::Device, image: vk::Image, _: Allocator) {
        image.destroy()?;
    }

    fn vkGetImageMemoryRequirements(device: vk::Device, _: vk::Image, out: *mut vk::MemoryRequirements) {
        out.write(requirements(device, IMAGE_BYTES)?)
    }

    fn vkGetImageMemoryRequirements2(
        device: vk::Device,
        _: *const vk::ImageMemoryRequirementsInfo2,
        out: *mut vk::MemoryRequirements2,
    ) {
        write_requirements(device, IMAGE_BYTES, out)?
    }

    fn vkGetDeviceImageMemoryRequirements(
        device: vk::Device,
        _: *const vk::DeviceImageMemoryRequirements,
        out: *mut vk::MemoryRequirements2,
    ) {
        write_requirements(device, IMAGE_BYTES, out)?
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

    fn vkBindImageMemory(_: vk::Device, _: vk::Image, _: vk::DeviceMemory, _: u64) -> vk::Result {}

    fn vkBindImageMemory2(_: vk::Device, _: u32, _: *const vk::BindImageMemoryInfo) -> vk::Result {}

    fn vkGetImageSubresourceLayout(
        _: vk::Device,
        _: vk::Image,
        _: *const vk::ImageSubresource,
        out: *mut vk::SubresourceLayout,
    ) {
        out.write(Default::default());
        no_images()?
    }

    fn vkCreateImageView(
        _: vk::Device,
        _: *const vk::ImageViewCreateInfo,
        _: Allocator,
        view: *mut vk::ImageView,
    ) -> vk::Result {
        view.write(Handle::create(()))
    }

    fn vkDestroyImageView(_: vk::Device, view: vk::ImageView, _: Allocator) {
        view.destroy()?;
    }

    fn vkCreateBufferView(
        _: vk::Device,
        _: *const vk::BufferViewCreateInfo,
        _: Allocator,
        view: *mut vk::BufferView,
    ) -> vk::Result {
        view.write(Handle::create(()))
    }

    fn vkDestroyBufferView(_: vk::Device, view: vk::BufferView, _: Allocator) {
        view.destroy()?;
    }

    fn vkCreateSampler(
        _: vk::Device,
        _: *const vk::SamplerCreateInfo,
        _: Allocator,
        sampler: *mut vk::Sampler,
    ) -> vk::Result {
        sampler.write(Handle::create(()))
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
        no_images()?
    }

    fn vkDestroySamplerYcbcrConversion(_: vk::Device, _: vk::SamplerYcbcrConversion, _: Allocator) {}
);
