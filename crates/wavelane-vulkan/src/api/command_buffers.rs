//! Command pools, and the life of their buffers.

use std::collections::HashSet;

use ash::vk;

use super::Allocator;
use super::handles::Handle;
use super::pointers::array;
use crate::commands::{Command, CommandBuffer, Recorder};
use crate::failure::Result;

/// Records into a buffer. After a failure, the buffer cannot be ended.
pub fn record(buffer: vk::CommandBuffer, add: impl FnOnce(&mut Recorder) -> Result) -> Result {
    buffer.object()?.lock().record(add)
}

/// Records the commands that `make` gives.
pub fn append<C: IntoIterator<Item = Command>>(buffer: vk::CommandBuffer, make: impl FnOnce() -> Result<C>) -> Result {
    // They are made first, as a secondary buffer that is named may be this one.
    let commands = make();
    record(buffer, |recorder| commands.map(|commands| commands.into_iter().for_each(|command| recorder.push(command))))
}

fn put(buffer: vk::CommandBuffer, state: CommandBuffer) -> Result {
    buffer.object().map(|buffer| *buffer.lock() = state)
}

entry_points!(
    fn vkCreateCommandPool(
        _: vk::Device,
        _: *const vk::CommandPoolCreateInfo,
        _: Allocator,
        pool: *mut vk::CommandPool,
    ) -> vk::Result {
        pool.write(Handle::create(HashSet::new().into()))
    }

    fn vkDestroyCommandPool(_: vk::Device, pool: vk::CommandPool, _: Allocator) {
        if let Some(pool) = pool.destroy()? {
            pool.lock().drain().try_for_each(|buffer| buffer.destroy().map(drop))?;
        }
    }

    fn vkResetCommandPool(_: vk::Device, pool: vk::CommandPool, _: vk::CommandPoolResetFlags) -> vk::Result {
        pool.object()?.lock().iter().try_for_each(|&buffer| put(buffer, CommandBuffer::Initial))?
    }

    fn vkTrimCommandPool(_: vk::Device, _: vk::CommandPool, _: vk::CommandPoolTrimFlags) {}

    fn vkAllocateCommandBuffers(
        _: vk::Device,
        info: *const vk::CommandBufferAllocateInfo,
        buffers: *mut vk::CommandBuffer,
    ) -> vk::Result {
        let count = (*info).command_buffer_count as usize;
        buffers.write_bytes(0, count);
        let pool = (*info).command_pool.object()?;
        for index in 0..count {
            let buffer = Handle::create(Default::default());
            pool.lock().insert(buffer);
            buffers.add(index).write(buffer);
        }
    }

    fn vkFreeCommandBuffers(_: vk::Device, pool: vk::CommandPool, count: u32, buffers: *const vk::CommandBuffer) {
        let pool = pool.object()?;
        for buffer in array(buffers, count) {
            pool.lock().remove(buffer);
            buffer.destroy()?;
        }
    }

    fn vkBeginCommandBuffer(buffer: vk::CommandBuffer, _: *const vk::CommandBufferBeginInfo) -> vk::Result {
        put(buffer, CommandBuffer::Recording(Recorder::default()))?
    }

    fn vkEndCommandBuffer(buffer: vk::CommandBuffer) -> vk::Result {
        buffer.object()?.lock().end()?
    }

    fn vkResetCommandBuffer(buffer: vk::CommandBuffer, _: vk::CommandBufferResetFlags) -> vk::Result {
        put(buffer, CommandBuffer::Initial)?
    }

    fn vkCmdExecuteCommands(buffer: vk::CommandBuffer, count: u32, secondaries: *const vk::CommandBuffer) {
        let execute = |secondary: &vk::CommandBuffer| secondary.object()?.lock().commands().map(Command::Execute);
        append(buffer, || array(secondaries, count).iter().map(execute).collect::<Result<Vec<_>>>())?
    }
);
