//! Programs look up commands that they never call, and fail on a null one.

use std::ffi::{CStr, c_void};

use ash::{ext, khr, vk};

use crate::harness::{Instance, Program};

/// The names that `ash` looks up for its tables.
macro_rules! commands_of {
    ($($table:ty),* $(,)?) => {{
        let mut names = Vec::new();
        $(<$table>::load(|name| {
            names.push(name.to_owned());
            std::ptr::null::<c_void>()
        });)*
        names
    }};
}

fn names(extensions: &[vk::ExtensionProperties]) -> Vec<&CStr> {
    extensions.iter().map(|extension| extension.extension_name_as_c_str().unwrap()).collect()
}

fn has(instance: &Instance, device: &ash::Device, name: &CStr) -> bool {
    unsafe { instance.get_device_proc_addr(device.handle(), name.as_ptr()) }.is_some()
}

#[test]
fn every_core_command_is_there() {
    Program::new(|| unsafe {
        let instance = Instance::new();
        let device = instance.device(Default::default()).unwrap();
        let of_device = commands_of!(ash::DeviceFnV1_0, ash::DeviceFnV1_1, ash::DeviceFnV1_2, ash::DeviceFnV1_3);
        let of_instance = commands_of!(ash::InstanceFnV1_0, ash::InstanceFnV1_1, ash::InstanceFnV1_3);
        assert!(of_device.len() + of_instance.len() > 200);
        for name in of_instance.iter().chain(&of_device) {
            assert!(Instance::entry().get_instance_proc_addr(instance.handle(), name.as_ptr()).is_some(), "{name:?}");
        }
        for name in of_device {
            assert!(has(&instance, &device, &name), "{name:?}");
        }
        for name in [c"vkCmdPushDescriptorSetKHR", c"vkQueueSubmit2KHR", c"vkCreateSwapchainKHR", c""] {
            assert!(!has(&instance, &device, name), "{name:?} is no command of this device");
        }
        device.destroy_device(None);
    })
    .passes(&[]);
}

#[test]
fn every_command_of_each_extension_is_there() {
    Program::new(|| unsafe {
        let instance = Instance::with(&[
            khr::device_group_creation::NAME,
            khr::external_fence_capabilities::NAME,
            khr::external_memory_capabilities::NAME,
            khr::external_semaphore_capabilities::NAME,
            khr::get_physical_device_properties2::NAME,
            khr::surface::NAME,
        ])
        .unwrap();
        for name in commands_of!(
            khr::device_group_creation::InstanceFn,
            khr::external_fence_capabilities::InstanceFn,
            khr::external_memory_capabilities::InstanceFn,
            khr::external_semaphore_capabilities::InstanceFn,
            khr::get_physical_device_properties2::InstanceFn,
            khr::surface::InstanceFn,
            khr::swapchain::InstanceFn,
        ) {
            // Surfaces are the loader's own objects.
            let function = Instance::entry().get_instance_proc_addr(instance.handle(), name.as_ptr());
            assert!(function.is_some() || *name == *c"vkDestroySurfaceKHR", "{name:?}");
        }

        let offered = instance.enumerate_device_extension_properties(instance.physical).unwrap();
        let all: Vec<_> = names(&offered).into_iter().map(CStr::as_ptr).collect();
        let device = instance.device(vk::DeviceCreateInfo::default().enabled_extension_names(&all)).unwrap();
        let commands = commands_of!(
            ext::host_query_reset::DeviceFn,
            ext::private_data::DeviceFn,
            khr::bind_memory2::DeviceFn,
            khr::buffer_device_address::DeviceFn,
            khr::copy_commands2::DeviceFn,
            khr::descriptor_update_template::DeviceFn,
            khr::device_group::DeviceFn,
            khr::get_memory_requirements2::DeviceFn,
            khr::maintenance1::DeviceFn,
            khr::maintenance3::DeviceFn,
            khr::maintenance4::DeviceFn,
            khr::pipeline_executable_properties::DeviceFn,
            khr::push_descriptor::DeviceFn,
            khr::swapchain::DeviceFn,
            khr::synchronization2::DeviceFn,
            khr::timeline_semaphore::DeviceFn,
        );
        // The tables also have commands that need a second extension, which is not offered.
        let second = ["BufferMarker", "Checkpoint"];
        for name in commands.iter().filter(|name| !second.iter().any(|it| name.to_str().unwrap().contains(it))) {
            assert!(has(&instance, &device, name), "{name:?}");
        }
        device.destroy_device(None);
    })
    .passes(&[]);
}
