//! Questions about the physical device, and the making of a logical one. No external handle is supported.

use std::ffi::c_char;

use ash::vk::{self, PhysicalDevice};

use super::handles::Handle;
use super::pointers::{Output, enumerate, enumerate_with, find};
use super::{Allocator, Chain, device, instance};
use crate::failure::Result;
use crate::gpu::layout::queue_families;
use crate::gpu::{features, fill_properties, formats, matrices, properties};

unsafe fn image_properties(
    physical: PhysicalDevice,
    info: &vk::PhysicalDeviceImageFormatInfo2,
    out: &mut vk::ImageFormatProperties,
) -> Result {
    // SAFETY: the chain is that of a valid `VkPhysicalDeviceImageFormatInfo2`.
    let external = unsafe { find::<vk::PhysicalDeviceExternalImageFormatInfo>(info.p_next) };
    let properties = formats::image_properties(physical.object()?.gpu, info);
    let properties = properties.filter(|_| external.is_none_or(|it| it.handle_type.is_empty()));
    *out = properties.unwrap_or_default();
    properties.map(drop).ok_or(vk::Result::ERROR_FORMAT_NOT_SUPPORTED.into())
}

entry_points!(
    fn vkCreateDevice(
        physical: PhysicalDevice,
        info: *const vk::DeviceCreateInfo,
        _: Allocator,
        device: *mut vk::Device,
    ) -> vk::Result {
        device.write(device::create(&*physical.object()?, &*info)?)
    }

    fn vkEnumerateDeviceExtensionProperties(
        physical: PhysicalDevice,
        layer: *const c_char,
        count: *mut u32,
        first: *mut vk::ExtensionProperties,
    ) -> vk::Result {
        instance::list(&physical.object()?.gpu.extensions(), layer, count, first)
    }

    fn vkEnumerateDeviceLayerProperties(
        _: PhysicalDevice,
        count: *mut u32,
        first: *mut vk::LayerProperties,
    ) -> vk::Result {
        enumerate(&[], count, first)
    }

    fn vkGetPhysicalDeviceToolProperties(
        _: PhysicalDevice,
        count: *mut u32,
        first: *mut vk::PhysicalDeviceToolProperties,
    ) -> vk::Result {
        enumerate(&[], count, first)
    }

    fn vkGetPhysicalDeviceFeatures(physical: PhysicalDevice, out: *mut vk::PhysicalDeviceFeatures) {
        let physical = physical.object()?;
        out.write(features::core(physical.gpu, physical.client))
    }

    fn vkGetPhysicalDeviceFeatures2(physical: PhysicalDevice, out: *mut vk::PhysicalDeviceFeatures2) {
        let physical = physical.object()?;
        (*out).features = features::core(physical.gpu, physical.client);
        features::fill(physical.gpu, physical.client, &mut Output::new((*out).p_next))
    }

    fn vkGetPhysicalDeviceProperties(physical: PhysicalDevice, out: *mut vk::PhysicalDeviceProperties) {
        out.write(properties::core(physical.object()?.gpu))
    }

    fn vkGetPhysicalDeviceProperties2(physical: PhysicalDevice, out: *mut vk::PhysicalDeviceProperties2) {
        let physical = physical.object()?;
        (*out).properties = properties::core(physical.gpu);
        fill_properties(physical.gpu, physical.client, &mut Output::new((*out).p_next))
    }

    fn vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR(
        physical: PhysicalDevice,
        count: *mut u32,
        first: *mut vk::CooperativeMatrixPropertiesKHR,
    ) -> vk::Result {
        enumerate_with(&matrices::products(physical.object()?.gpu.target), count, first, |place, product| {
            place.write(vk::CooperativeMatrixPropertiesKHR { p_next: (*place).p_next, ..*product })
        })
    }

    fn vkGetPhysicalDeviceQueueFamilyProperties(
        _: PhysicalDevice,
        count: *mut u32,
        first: *mut vk::QueueFamilyProperties,
    ) {
        let _ = enumerate(&queue_families(), count, first);
    }

    fn vkGetPhysicalDeviceQueueFamilyProperties2(
        _: PhysicalDevice,
        count: *mut u32,
        first: *mut vk::QueueFamilyProperties2,
    ) {
        let _ =
            enumerate_with(&queue_families(), count, first, |place, family| (*place).queue_family_properties = *family);
    }

    fn vkGetPhysicalDeviceMemoryProperties(physical: PhysicalDevice, out: *mut vk::PhysicalDeviceMemoryProperties) {
        out.write(physical.object()?.gpu.memory_properties())
    }

    fn vkGetPhysicalDeviceMemoryProperties2(physical: PhysicalDevice, out: *mut vk::PhysicalDeviceMemoryProperties2) {
        (*out).memory_properties = physical.object()?.gpu.memory_properties()
    }

    fn vkGetPhysicalDeviceFormatProperties(
        physical: PhysicalDevice,
        format: vk::Format,
        out: *mut vk::FormatProperties,
    ) {
        out.write(formats::properties(physical.object()?.gpu, format))
    }

    fn vkGetPhysicalDeviceFormatProperties2(
        physical: PhysicalDevice,
        format: vk::Format,
        out: *mut vk::FormatProperties2,
    ) {
        let gpu = physical.object()?.gpu;
        (*out).format_properties = formats::properties(gpu, format);
        Output::new((*out).p_next).with(|it: &mut vk::FormatProperties3| {
            *it = vk::FormatProperties3 { p_next: it.p_next, ..formats::properties3(gpu, format) }
        })
    }

    fn vkGetPhysicalDeviceImageFormatProperties(
        physical: PhysicalDevice,
        format: vk::Format,
        ty: vk::ImageType,
        tiling: vk::ImageTiling,
        usage: vk::ImageUsageFlags,
        flags: vk::ImageCreateFlags,
        out: *mut vk::ImageFormatProperties,
    ) -> vk::Result {
        let info = vk::PhysicalDeviceImageFormatInfo2 { format, ty, tiling, usage, flags, ..Default::default() };
        image_properties(physical, &info, &mut *out)?
    }

    fn vkGetPhysicalDeviceImageFormatProperties2(
        physical: PhysicalDevice,
        info: *const vk::PhysicalDeviceImageFormatInfo2,
        out: *mut vk::ImageFormatProperties2,
    ) -> vk::Result {
        image_properties(physical, &*info, &mut (*out).image_format_properties)?
    }

    fn vkGetPhysicalDeviceSparseImageFormatProperties(
        _: PhysicalDevice,
        _: vk::Format,
        _: vk::ImageType,
        _: vk::SampleCountFlags,
        _: vk::ImageUsageFlags,
        _: vk::ImageTiling,
        count: *mut u32,
        _: *mut vk::SparseImageFormatProperties,
    ) {
        count.write(0)
    }

    fn vkGetPhysicalDeviceSparseImageFormatProperties2(
        _: PhysicalDevice,
        _: *const vk::PhysicalDeviceSparseImageFormatInfo2,
        count: *mut u32,
        _: *mut vk::SparseImageFormatProperties2,
    ) {
        count.write(0)
    }

    fn vkGetPhysicalDeviceExternalBufferProperties(
        _: PhysicalDevice,
        _: *const vk::PhysicalDeviceExternalBufferInfo,
        out: *mut vk::ExternalBufferProperties,
    ) {
        (*out).external_memory_properties = Default::default()
    }

    fn vkGetPhysicalDeviceExternalFenceProperties(
        _: PhysicalDevice,
        _: *const vk::PhysicalDeviceExternalFenceInfo,
        out: *mut vk::ExternalFenceProperties,
    ) {
        out.write(vk::ExternalFenceProperties { p_next: (*out).p_next, ..Default::default() })
    }

    fn vkGetPhysicalDeviceExternalSemaphoreProperties(
        _: PhysicalDevice,
        _: *const vk::PhysicalDeviceExternalSemaphoreInfo,
        out: *mut vk::ExternalSemaphoreProperties,
    ) {
        out.write(vk::ExternalSemaphoreProperties { p_next: (*out).p_next, ..Default::default() })
    }
);
