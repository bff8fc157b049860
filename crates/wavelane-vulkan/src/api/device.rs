//! Logical devices.

use std::sync::Arc;

use ash::vk;
use wavelane_journal::Record;

use super::handles::Handle;
use super::instance::PhysicalDevice;
use super::pointers::{Input, array};
use super::{Allocator, instance};
use crate::device::Device;
use crate::failure::{Failure, Result};
use crate::gpu::features;
use crate::gpu::layout::queue_families;
use crate::journal;
use crate::queue::Queue;

pub unsafe fn create(
    &PhysicalDevice { gpu, client }: &PhysicalDevice,
    info: &vk::DeviceCreateInfo,
) -> Result<vk::Device> {
    // SAFETY: the pointers are those of a valid `VkDeviceCreateInfo`.
    let (extensions, features, families) = unsafe {
        let core = info.p_enabled_features.as_ref().copied().unwrap_or_default();
        (
            instance::enable(&gpu.extensions(), array(info.pp_enabled_extension_names, info.enabled_extension_count))?,
            features::enabled(gpu, client, core, &mut Input::new(info.p_next))?,
            array(info.p_queue_create_infos, info.queue_create_info_count),
        )
    };
    let (monitor, mut queues) = (Arc::default(), Vec::new());
    for &vk::DeviceQueueCreateInfo { queue_family_index: family, queue_count, .. } in families {
        if queue_families().get(family as usize).is_none_or(|offered| queue_count > offered.queue_count) {
            let message = format!("queue family {family} does not have {queue_count} queues");
            return Err(Failure::new(vk::Result::ERROR_INITIALIZATION_FAILED, message));
        }
        for index in 0..queue_count {
            queues.push(((family, index), Queue::start(&monitor)?));
        }
    }
    let queues = queues.into_iter().map(|(place, queue)| (place, Handle::create(queue))).collect();
    let [is_robust, has_null_descriptors] =
        ["robust_buffer_access", "null_descriptor"].map(|it| features.contains(&it));
    journal::write(Record::Device);
    Ok(Handle::create(Device { gpu, extensions, is_robust, has_null_descriptors, monitor, queues }))
}

fn queue(device: vk::Device, family: u32, index: u32) -> Result<vk::Queue> {
    Ok(device.object()?.queues.get(&(family, index)).copied().unwrap_or_default())
}

entry_points!(
    fn vkDestroyDevice(device: vk::Device, _: Allocator) {
        if let Some(device) = device.destroy()? {
            device.queues.values().try_for_each(|queue| queue.destroy().map(drop))?;
        }
    }

    fn vkGetDeviceQueue(device: vk::Device, family: u32, index: u32, out: *mut vk::Queue) {
        out.write(queue(device, family, index)?)
    }

    fn vkGetDeviceQueue2(device: vk::Device, info: *const vk::DeviceQueueInfo2, out: *mut vk::Queue) {
        let found = queue(device, (*info).queue_family_index, (*info).queue_index)?;
        out.write(if (*info).flags.is_empty() { found } else { vk::Queue::null() })
    }

    fn vkDeviceWaitIdle(device: vk::Device) -> vk::Result {
        device.object()?.queues.values().try_for_each(|queue| queue.object()?.wait_idle())?
    }

    fn vkGetDeviceGroupPeerMemoryFeatures(_: vk::Device, _: u32, _: u32, _: u32, out: *mut vk::PeerMemoryFeatureFlags) {
        use vk::PeerMemoryFeatureFlags as Can;
        out.write(Can::COPY_SRC | Can::COPY_DST | Can::GENERIC_SRC | Can::GENERIC_DST)
    }
);
