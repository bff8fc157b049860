//! The commands that dispatch, transfer and synchronise.

use std::ffi::c_void;

use ash::vk::{self, CommandBuffer};

use super::command_buffers::{append, record};
use super::handles::{Handle, objects};
use super::pointers::array;
use crate::commands::{Command, Grid};
use crate::failure::Result;
use crate::memory::Range;

pub fn range(buffer: vk::Buffer, offset: u64, size: u64) -> Result<Range> {
    buffer.object()?.range()?.part(offset, size)
}

/// Each region is its offset in the source, its offset in the destination, and its size.
fn copy(buffer: CommandBuffer, from: vk::Buffer, to: vk::Buffer, regions: impl Iterator<Item = [u64; 3]>) -> Result {
    let command = |[source, destination, size]: [u64; 3]| {
        Ok(Command::Copy { from: range(from, source, size)?, to: range(to, destination, size)? })
    };
    append(buffer, || regions.map(command).collect::<Result<Vec<_>>>())
}

fn put_event(buffer: CommandBuffer, event: vk::Event, is_set: bool) -> Result {
    append(buffer, || Ok([Command::PutEvent(event.object()?, is_set)]))
}

fn wait_for_events(buffer: CommandBuffer, events: &[vk::Event]) -> Result {
    append(buffer, || Ok(objects(events)?.into_iter().map(Command::WaitForEvent)))
}

entry_points!(
    fn vkCmdBindPipeline(buffer: CommandBuffer, _: vk::PipelineBindPoint, pipeline: vk::Pipeline) {
        record(buffer, |recorder| pipeline.object().map(|pipeline| recorder.bind_pipeline(pipeline)))?
    }

    fn vkCmdBindDescriptorSets(
        buffer: CommandBuffer,
        point: vk::PipelineBindPoint,
        _: vk::PipelineLayout,
        first: u32,
        count: u32,
        sets: *const vk::DescriptorSet,
        offset_count: u32,
        offsets: *const u32,
    ) {
        if point == vk::PipelineBindPoint::COMPUTE {
            record(buffer, |recorder| {
                recorder.bind_sets(first, objects(array(sets, count))?, array(offsets, offset_count))
            })?
        }
    }

    fn vkCmdPushConstants(
        buffer: CommandBuffer,
        _: vk::PipelineLayout,
        stages: vk::ShaderStageFlags,
        offset: u32,
        size: u32,
        values: *const c_void,
    ) {
        if stages.contains(vk::ShaderStageFlags::COMPUTE) {
            record(buffer, |recorder| recorder.push_constants(offset, array(values.cast(), size)))?
        }
    }

    fn vkCmdDispatch(buffer: CommandBuffer, x: u32, y: u32, z: u32) {
        record(buffer, |recorder| recorder.dispatch(Grid::Direct { base: [0; 3], groups: [x, y, z] }))?
    }

    fn vkCmdDispatchBase(buffer: CommandBuffer, first_x: u32, first_y: u32, first_z: u32, x: u32, y: u32, z: u32) {
        record(buffer, |recorder| {
            recorder.dispatch(Grid::Direct { base: [first_x, first_y, first_z], groups: [x, y, z] })
        })?
    }

    fn vkCmdDispatchIndirect(buffer: CommandBuffer, counts: vk::Buffer, offset: u64) {
        let size = size_of::<vk::DispatchIndirectCommand>() as u64;
        record(buffer, |recorder| recorder.dispatch(Grid::Indirect(range(counts, offset, size)?)))?
    }

    fn vkCmdCopyBuffer(
        buffer: CommandBuffer,
        from: vk::Buffer,
        to: vk::Buffer,
        count: u32,
        regions: *const vk::BufferCopy,
    ) {
        copy(buffer, from, to, array(regions, count).iter().map(|it| [it.src_offset, it.dst_offset, it.size]))?
    }

    fn vkCmdCopyBuffer2(buffer: CommandBuffer, info: *const vk::CopyBufferInfo2) {
        let regions =
            array((*info).p_regions, (*info).region_count).iter().map(|it| [it.src_offset, it.dst_offset, it.size]);
        copy(buffer, (*info).src_buffer, (*info).dst_buffer, regions)?
    }

    fn vkCmdFillBuffer(buffer: CommandBuffer, to: vk::Buffer, offset: u64, size: u64, word: u32) {
        let whole_words = |range: Range| range.clipped(0, range.len() & !3);
        append(buffer, || Ok([Command::Fill { to: whole_words(range(to, offset, size)?), word }]))?
    }

    fn vkCmdUpdateBuffer(buffer: CommandBuffer, to: vk::Buffer, offset: u64, size: u64, data: *const c_void) {
        append(buffer, || {
            Ok([Command::Update { to: range(to, offset, size)?, bytes: array(data.cast(), size).to_vec() }])
        })?
    }

    // A queue finishes each command before the next, which orders all that a barrier could.
    fn vkCmdPipelineBarrier(
        _: CommandBuffer,
        _: vk::PipelineStageFlags,
        _: vk::PipelineStageFlags,
        _: vk::DependencyFlags,
        _: u32,
        _: *const vk::MemoryBarrier,
        _: u32,
        _: *const vk::BufferMemoryBarrier,
        _: u32,
        _: *const vk::ImageMemoryBarrier,
    ) {
    }

    fn vkCmdPipelineBarrier2(_: CommandBuffer, _: *const vk::DependencyInfo) {}

    fn vkCmdSetDeviceMask(_: CommandBuffer, _: u32) {}

    fn vkCmdSetEvent(buffer: CommandBuffer, event: vk::Event, _: vk::PipelineStageFlags) {
        put_event(buffer, event, true)?
    }

    fn vkCmdSetEvent2(buffer: CommandBuffer, event: vk::Event, _: *const vk::DependencyInfo) {
        put_event(buffer, event, true)?
    }

    fn vkCmdResetEvent(buffer: CommandBuffer, event: vk::Event, _: vk::PipelineStageFlags) {
        put_event(buffer, event, false)?
    }

    fn vkCmdResetEvent2(buffer: CommandBuffer, event: vk::Event, _: vk::PipelineStageFlags2) {
        put_event(buffer, event, false)?
    }

    fn vkCmdWaitEvents(
        buffer: CommandBuffer,
        count: u32,
        events: *const vk::Event,
        _: vk::PipelineStageFlags,
        _: vk::PipelineStageFlags,
        _: u32,
        _: *const vk::MemoryBarrier,
        _: u32,
        _: *const vk::BufferMemoryBarrier,
        _: u32,
        _: *const vk::ImageMemoryBarrier,
    ) {
        wait_for_events(buffer, array(events, count))?
    }

    fn vkCmdWaitEvents2(buffer: CommandBuffer, count: u32, events: *const vk::Event, _: *const vk::DependencyInfo) {
        wait_for_events(buffer, array(events, count))?
    }
);
