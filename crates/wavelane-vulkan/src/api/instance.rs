//! Instances, and the one physical device that each has.

use std::ffi::c_char;

use ash::vk;

use super::handles::Handle;
use super::pointers::{array, enumerate, enumerate_with, string};
use super::{Allocator, loader};
use crate::failure::{Failure, Result};
use crate::gpu::properties::API_VERSION;
use crate::gpu::{Client, Extension, Gpu, INSTANCE_EXTENSIONS};

pub struct Instance {
    physical_device: vk::PhysicalDevice,
}

pub struct PhysicalDevice {
    pub gpu: &'static Gpu,
    pub client: Client,
}

/// The extensions with these names.
pub unsafe fn enable(offered: &[&'static Extension], names: &[*const c_char]) -> Result<Vec<&'static Extension>> {
    let find = |&name| {
        // SAFETY: each name is a C string.
        let name = unsafe { string(name) };
        let lacking =
            || Failure::new(vk::Result::ERROR_EXTENSION_NOT_PRESENT, format!("the driver does not offer {name}"));
        offered.iter().copied().find(|extension| extension.is_named(&name)).ok_or_else(lacking)
    };
    names.iter().map(find).collect()
}

pub unsafe fn list(
    offered: &[&Extension],
    layer: *const c_char,
    count: *mut u32,
    first: *mut vk::ExtensionProperties,
) -> vk::Result {
    // SAFETY: the pointers are those of the two-call idiom.
    unsafe {
        if !string(layer).is_empty() {
            return vk::Result::ERROR_LAYER_NOT_PRESENT;
        }
        enumerate_with(offered, count, first, |place, extension| place.write(extension.properties()))
    }
}

entry_points!(
    fn vkGetInstanceProcAddr(_: vk::Instance, name: *const c_char) -> vk::PFN_vkVoidFunction {
        loader::instance_function(&string(name))
    }

    fn vkEnumerateInstanceVersion(version: *mut u32) -> vk::Result {
        version.write(API_VERSION)
    }

    fn vkEnumerateInstanceExtensionProperties(
        layer: *const c_char,
        count: *mut u32,
        first: *mut vk::ExtensionProperties,
    ) -> vk::Result {
        list(&Vec::from_iter(INSTANCE_EXTENSIONS), layer, count, first)
    }

    fn vkEnumerateInstanceLayerProperties(count: *mut u32, first: *mut vk::LayerProperties) -> vk::Result {
        enumerate(&[], count, first)
    }

    fn vkCreateInstance(info: *const vk::InstanceCreateInfo, _: Allocator, instance: *mut vk::Instance) -> vk::Result {
        let info = &*info;
        enable(
            &Vec::from_iter(INSTANCE_EXTENSIONS),
            array(info.pp_enabled_extension_names, info.enabled_extension_count),
        )?;
        let client =
            info.p_application_info.as_ref().map_or(Client::Other, |it| Client::named(&string(it.p_engine_name)));
        let physical_device = Handle::create(PhysicalDevice { gpu: Gpu::get()?, client });
        instance.write(Handle::create(Instance { physical_device }))
    }

    fn vkDestroyInstance(instance: vk::Instance, _: Allocator) {
        if let Some(instance) = instance.destroy()? {
            instance.physical_device.destroy()?;
        }
    }

    fn vkEnumeratePhysicalDevices(
        instance: vk::Instance,
        count: *mut u32,
        first: *mut vk::PhysicalDevice,
    ) -> vk::Result {
        enumerate(&[instance.object()?.physical_device], count, first)
    }

    fn vkEnumeratePhysicalDeviceGroups(
        instance: vk::Instance,
        count: *mut u32,
        first: *mut vk::PhysicalDeviceGroupProperties,
    ) -> vk::Result {
        enumerate_with(&[instance.object()?.physical_device], count, first, |group, &device| {
            ((*group).physical_device_count, (*group).physical_devices[0]) = (1, device);
            (*group).subset_allocation = vk::FALSE;
        })
    }
);
