//! Surfaces, none of which can be presented to. Frameworks enable their extensions, and swapchains, even with no
//! window. The loader creates the surfaces itself.

use std::ffi::c_void;

use ash::vk::{self, PhysicalDevice, SurfaceKHR};

use super::graphics::cannot_draw;

entry_points!(
    fn vkGetPhysicalDeviceSurfaceSupportKHR(
        _: PhysicalDevice,
        _: u32,
        _: SurfaceKHR,
        is_supported: *mut vk::Bool32,
    ) -> vk::Result {
        is_supported.write(vk::FALSE)
    }

    fn vkGetPhysicalDeviceSurfaceCapabilitiesKHR(
        _: PhysicalDevice,
        _: SurfaceKHR,
        _: *mut vk::SurfaceCapabilitiesKHR,
    ) -> vk::Result {
        cannot_draw()?
    }

    fn vkGetPhysicalDeviceSurfaceFormatsKHR(
        _: PhysicalDevice,
        _: SurfaceKHR,
        count: *mut u32,
        _: *mut vk::SurfaceFormatKHR,
    ) -> vk::Result {
        count.write(0)
    }

    fn vkGetPhysicalDeviceSurfacePresentModesKHR(
        _: PhysicalDevice,
        _: SurfaceKHR,
        count: *mut u32,
        _: *mut vk::PresentModeKHR,
    ) -> vk::Result {
        count.write(0)
    }

    fn vkGetPhysicalDevicePresentRectanglesKHR(
        _: PhysicalDevice,
        _: SurfaceKHR,
        count: *mut u32,
        _: *mut vk::Rect2D,
    ) -> vk::Result {
        count.write(0)
    }

    fn vkGetPhysicalDeviceXlibPresentationSupportKHR(
        _: PhysicalDevice,
        _: u32,
        _: *mut c_void,
        _: vk::VisualID,
    ) -> vk::Bool32 {
        vk::FALSE
    }

    fn vkGetPhysicalDeviceXcbPresentationSupportKHR(
        _: PhysicalDevice,
        _: u32,
        _: *mut c_void,
        _: vk::xcb_visualid_t,
    ) -> vk::Bool32 {
        vk::FALSE
    }
);
