//! Swapchains, which cannot be created, as no surface is supported.

use ash::vk::{self, Device, SwapchainKHR};

use super::Allocator;
use super::graphics::cannot_draw;

entry_points!(
    fn vkCreateSwapchainKHR(
        _: Device,
        _: *const vk::SwapchainCreateInfoKHR,
        _: Allocator,
        _: *mut SwapchainKHR,
    ) -> vk::Result {
        cannot_draw()?
    }

    fn vkDestroySwapchainKHR(_: Device, _: SwapchainKHR, _: Allocator) {}

    fn vkGetSwapchainImagesKHR(_: Device, _: SwapchainKHR, _: *mut u32, _: *mut vk::Image) -> vk::Result {
        cannot_draw()?
    }

    fn vkAcquireNextImageKHR(
        _: Device,
        _: SwapchainKHR,
        _: u64,
        _: vk::Semaphore,
        _: vk::Fence,
        _: *mut u32,
    ) -> vk::Result {
        cannot_draw()?
    }

    fn vkAcquireNextImage2KHR(_: Device, _: *const vk::AcquireNextImageInfoKHR, _: *mut u32) -> vk::Result {
        cannot_draw()?
    }

    fn vkQueuePresentKHR(_: vk::Queue, _: *const vk::PresentInfoKHR) -> vk::Result {
        cannot_draw()?
    }

    fn vkGetDeviceGroupPresentCapabilitiesKHR(
        _: Device,
        out: *mut vk::DeviceGroupPresentCapabilitiesKHR,
    ) -> vk::Result {
        ((*out).present_mask, (*out).modes) = (Default::default(), vk::DeviceGroupPresentModeFlagsKHR::LOCAL)
    }

    fn vkGetDeviceGroupSurfacePresentModesKHR(
        _: Device,
        _: vk::SurfaceKHR,
        _: *mut vk::DeviceGroupPresentModeFlagsKHR,
    ) -> vk::Result {
        cannot_draw()?
    }
);
