//! Fences, semaphores and events, from the host.

use ash::vk;

use super::Allocator;
use super::handles::{Handle, objects};
use super::pointers::{array, find};
use crate::failure::require;
use crate::sync::{Flag, Semaphore};

fn all_or_any(wants_all: bool, mut states: impl Iterator<Item = bool>) -> bool {
    if wants_all { states.all(|state| state) } else { states.any(|state| state) }
}

entry_points!(
    fn vkCreateFence(
        _: vk::Device,
        info: *const vk::FenceCreateInfo,
        _: Allocator,
        fence: *mut vk::Fence,
    ) -> vk::Result {
        fence.write(Handle::create(Flag::new((*info).flags.contains(vk::FenceCreateFlags::SIGNALED))))
    }

    fn vkDestroyFence(_: vk::Device, fence: vk::Fence, _: Allocator) {
        fence.destroy()?;
    }

    fn vkResetFences(device: vk::Device, count: u32, fences: *const vk::Fence) -> vk::Result {
        let device = device.object()?;
        objects(array(fences, count))?.iter().for_each(|fence| fence.put(&device.monitor, false))
    }

    fn vkGetFenceStatus(device: vk::Device, fence: vk::Fence) -> vk::Result {
        device.object()?.monitor.require_alive()?;
        if fence.object()?.is_set() { vk::Result::SUCCESS } else { not_ready() }
    }

    fn vkWaitForFences(
        device: vk::Device,
        count: u32,
        fences: *const vk::Fence,
        all: vk::Bool32,
        timeout: u64,
    ) -> vk::Result {
        let fences = objects(array(fences, count))?;
        device
            .object()?
            .monitor
            .wait_for(timeout, || all_or_any(all != vk::FALSE, fences.iter().map(|it| it.is_set())))?
    }

    fn vkCreateSemaphore(
        _: vk::Device,
        info: *const vk::SemaphoreCreateInfo,
        _: Allocator,
        semaphore: *mut vk::Semaphore,
    ) -> vk::Result {
        let kind = find::<vk::SemaphoreTypeCreateInfo>((*info).p_next);
        let start = kind.filter(|it| it.semaphore_type == vk::SemaphoreType::TIMELINE).map(|it| it.initial_value);
        semaphore.write(Handle::create(Semaphore::new(start)))
    }

    fn vkDestroySemaphore(_: vk::Device, semaphore: vk::Semaphore, _: Allocator) {
        semaphore.destroy()?;
    }

    fn vkGetSemaphoreCounterValue(device: vk::Device, semaphore: vk::Semaphore, value: *mut u64) -> vk::Result {
        device.object()?.monitor.require_alive()?;
        value.write(semaphore.object()?.value())
    }

    fn vkWaitSemaphores(device: vk::Device, info: *const vk::SemaphoreWaitInfo, timeout: u64) -> vk::Result {
        let info = &*info;
        let semaphores = objects(array(info.p_semaphores, info.semaphore_count))?;
        require!(semaphores.iter().all(|it| it.is_timeline), "the host cannot wait for a binary semaphore");
        let (values, all) =
            (array(info.p_values, info.semaphore_count), !info.flags.contains(vk::SemaphoreWaitFlags::ANY));
        let is_done = || all_or_any(all, semaphores.iter().zip(values).map(|(it, &value)| it.value() >= value));
        device.object()?.monitor.wait_for(timeout, is_done)?
    }

    fn vkSignalSemaphore(device: vk::Device, info: *const vk::SemaphoreSignalInfo) -> vk::Result {
        let semaphore = (*info).semaphore.object()?;
        require!(semaphore.is_timeline, "the host cannot signal a binary semaphore");
        semaphore.signal(&device.object()?.monitor, (*info).value)
    }

    fn vkCreateEvent(_: vk::Device, _: *const vk::EventCreateInfo, _: Allocator, event: *mut vk::Event) -> vk::Result {
        event.write(Handle::create(Flag::new(false)))
    }

    fn vkDestroyEvent(_: vk::Device, event: vk::Event, _: Allocator) {
        event.destroy()?;
    }

    fn vkGetEventStatus(device: vk::Device, event: vk::Event) -> vk::Result {
        device.object()?.monitor.require_alive()?;
        if event.object()?.is_set() { vk::Result::EVENT_SET } else { vk::Result::EVENT_RESET }
    }

    fn vkSetEvent(device: vk::Device, event: vk::Event) -> vk::Result {
        event.object()?.put(&device.object()?.monitor, true)
    }

    fn vkResetEvent(device: vk::Device, event: vk::Event) -> vk::Result {
        event.object()?.put(&device.object()?.monitor, false)
    }
);

/// A program that polls a fence takes a core from the GPU that it is waiting for, unless the poll sleeps a little.
fn not_ready() -> vk::Result {
    std::thread::sleep(std::time::Duration::from_micros(200));
    vk::Result::NOT_READY
}
