//! Submission.

use std::sync::Arc;

use ash::vk;

use super::handles::Handle;
use super::pointers::{array, find};
use crate::commands::Commands;
use crate::failure::{Failure, Result, require};
use crate::queue::Batch;
use crate::sync::Semaphore;

fn commands(buffer: vk::CommandBuffer) -> Result<Commands> {
    buffer.object()?.lock().commands()
}

fn with_values(semaphores: &[vk::Semaphore], values: &[u64]) -> Result<Vec<(Arc<Semaphore>, u64)>> {
    let pair = |(index, handle): (usize, &vk::Semaphore)| {
        let (semaphore, value) = (handle.object()?, values.get(index));
        require!(value.is_some() || !semaphore.is_timeline, "a timeline semaphore is given no value");
        Ok((semaphore, value.copied().unwrap_or(0)))
    };
    semaphores.iter().enumerate().map(pair).collect()
}

fn submitted(infos: &[vk::SemaphoreSubmitInfo]) -> Result<Vec<(Arc<Semaphore>, u64)>> {
    infos.iter().map(|info| Ok((info.semaphore.object()?, info.value))).collect()
}

entry_points!(
    fn vkQueueSubmit(queue: vk::Queue, count: u32, submits: *const vk::SubmitInfo, fence: vk::Fence) -> vk::Result {
        let batch = |it: &vk::SubmitInfo| {
            let values = find::<vk::TimelineSemaphoreSubmitInfo>(it.p_next).copied().unwrap_or_default();
            let wait_values = array(values.p_wait_semaphore_values, values.wait_semaphore_value_count);
            let signal_values = array(values.p_signal_semaphore_values, values.signal_semaphore_value_count);
            Ok(Batch {
                waits: with_values(array(it.p_wait_semaphores, it.wait_semaphore_count), wait_values)?,
                buffers: array(it.p_command_buffers, it.command_buffer_count)
                    .iter()
                    .copied()
                    .map(commands)
                    .collect::<Result<_>>()?,
                signals: with_values(array(it.p_signal_semaphores, it.signal_semaphore_count), signal_values)?,
                fence: None,
            })
        };
        queue.object()?.submit(array(submits, count).iter().map(batch).collect::<Result<_>>()?, fence.optional()?)?
    }

    fn vkQueueSubmit2(queue: vk::Queue, count: u32, submits: *const vk::SubmitInfo2, fence: vk::Fence) -> vk::Result {
        let batch = |it: &vk::SubmitInfo2| {
            let buffers = array(it.p_command_buffer_infos, it.command_buffer_info_count);
            Ok(Batch {
                waits: submitted(array(it.p_wait_semaphore_infos, it.wait_semaphore_info_count))?,
                buffers: buffers.iter().map(|info| commands(info.command_buffer)).collect::<Result<_>>()?,
                signals: submitted(array(it.p_signal_semaphore_infos, it.signal_semaphore_info_count))?,
                fence: None,
            })
        };
        queue.object()?.submit(array(submits, count).iter().map(batch).collect::<Result<_>>()?, fence.optional()?)?
    }

    fn vkQueueWaitIdle(queue: vk::Queue) -> vk::Result {
        queue.object()?.wait_idle()?
    }

    fn vkQueueBindSparse(_: vk::Queue, _: u32, _: *const vk::BindSparseInfo, _: vk::Fence) -> vk::Result {
        Err::<(), _>(Failure::unsupported("Wavelane has no sparse resources"))?
    }
);
