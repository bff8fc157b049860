//! What the loader looks for in a driver, and the lookup of entry points by name.

use std::ffi::c_char;

use ash::vk;

use super::handles::Handle;
use super::pointers::string;
use super::*;
use crate::gpu::{DEVICE_EXTENSIONS, Extension, INSTANCE_EXTENSIONS};

/// From version 5 the loader checks the API version itself. Later ones add nothing that a compute driver needs.
const INTERFACE_VERSION: u32 = 5;

const INSTANCE_LEVEL: &[&[EntryPoint]] =
    &[instance::ENTRY_POINTS, physical_device::ENTRY_POINTS, surfaces::ENTRY_POINTS];
const DEVICE_LEVEL: &[&[EntryPoint]] = &[
    ENTRY_POINTS,
    command_buffers::ENTRY_POINTS,
    commands::ENTRY_POINTS,
    descriptors::ENTRY_POINTS,
    device::ENTRY_POINTS,
    graphics::ENTRY_POINTS,
    graphics::DRAWING,
    graphics::STATE,
    image_commands::ENTRY_POINTS,
    image_commands::RESOLVES,
    images::ENTRY_POINTS,
    memory::ENTRY_POINTS,
    objects::ENTRY_POINTS,
    pipeline_executables::ENTRY_POINTS,
    pipelines::ENTRY_POINTS,
    queries::ENTRY_POINTS,
    queues::ENTRY_POINTS,
    render_passes::ENTRY_POINTS,
    swapchains::ENTRY_POINTS,
    sync::ENTRY_POINTS,
    updates::ENTRY_POINTS,
];

fn look_up<'a>(
    tables: &[&[EntryPoint]],
    mut extensions: impl Iterator<Item = &'a Extension>,
    name: &str,
) -> vk::PFN_vkVoidFunction {
    let named = |name: &str| tables.iter().copied().flatten().find(|entry| entry.0 == name);
    let entry = match extensions.find_map(|extension| extension.command(name)) {
        Some(promoted) => named(name).or_else(|| named(promoted)),
        None if DEVICE_EXTENSIONS.iter().any(|extension| extension.command(name).is_some()) => None,
        None => named(name),
    };
    // SAFETY: it is a function, and the program casts it to the type that its name has.
    entry.map(|entry| unsafe { std::mem::transmute::<*const (), unsafe extern "system" fn()>(entry.1) })
}

pub fn instance_function(name: &str) -> vk::PFN_vkVoidFunction {
    look_up(INSTANCE_LEVEL, INSTANCE_EXTENSIONS.iter(), name)
        .or_else(|| look_up(DEVICE_LEVEL, DEVICE_EXTENSIONS.iter(), name))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: *mut u32) -> vk::Result {
    // SAFETY: the loader passes the newest version that it knows.
    unsafe { *version = INTERFACE_VERSION.min(*version) };
    vk::Result::SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetInstanceProcAddr(_: vk::Instance, name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: the name is a C string.
    guard::guard("vk_icdGetInstanceProcAddr", || Ok(instance_function(&unsafe { string(name) })))
}

/// A loader finds through this the commands of a physical device that are newer than itself.
#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetPhysicalDeviceProcAddr(
    _: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the name is a C string.
    let find = || look_up(&[physical_device::ENTRY_POINTS], INSTANCE_EXTENSIONS.iter(), &unsafe { string(name) });
    guard::guard("vk_icdGetPhysicalDeviceProcAddr", || Ok(find()))
}

entry_points!(
    fn vkGetDeviceProcAddr(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
        look_up(DEVICE_LEVEL, device.object()?.extensions.iter().copied(), &string(name))
    }
);
