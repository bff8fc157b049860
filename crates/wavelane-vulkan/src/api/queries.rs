//! Query pools, on the host and in commands.

use std::ffi::c_void;

use ash::vk::{self, CommandBuffer};

use super::Allocator;
use super::command_buffers::append;
use super::commands::range;
use super::handles::Handle;
use crate::commands::Command;
use crate::failure::{Failure, Result, require};
use crate::query::{QueryPool, Readout};

fn only_timestamps<T>() -> Result<T> {
    Err(Failure::unsupported("Wavelane has only timestamp queries"))
}

fn timestamp(buffer: CommandBuffer, pool: vk::QueryPool, query: u32) -> Result {
    append(buffer, || Ok([Command::Timestamp(pool.object()?, pool.object()?.queries(query, 1)?.start)]))
}

entry_points!(
    fn vkCreateQueryPool(
        _: vk::Device,
        info: *const vk::QueryPoolCreateInfo,
        _: Allocator,
        pool: *mut vk::QueryPool,
    ) -> vk::Result {
        match (*info).query_type {
            vk::QueryType::TIMESTAMP => pool.write(Handle::create(QueryPool::new((*info).query_count)?)),
            _ => only_timestamps()?,
        }
    }

    fn vkDestroyQueryPool(_: vk::Device, pool: vk::QueryPool, _: Allocator) {
        pool.destroy()?;
    }

    fn vkResetQueryPool(_: vk::Device, pool: vk::QueryPool, first: u32, count: u32) {
        let pool = pool.object()?;
        pool.reset(pool.queries(first, count)?)
    }

    fn vkGetQueryPoolResults(
        device: vk::Device,
        pool: vk::QueryPool,
        first: u32,
        count: u32,
        size: usize,
        data: *mut c_void,
        stride: u64,
        flags: vk::QueryResultFlags,
    ) -> vk::Result {
        let pool = pool.object()?;
        let readout = Readout { queries: pool.queries(first, count)?, stride, flags };
        require!(
            readout.size() <= size as u64,
            "the results take {} bytes, but there is room for {size}",
            readout.size()
        );
        pool.read(&device.object()?.monitor, &readout, |offset, bytes| {
            data.cast::<u8>().add(offset as usize).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            Ok(())
        })?
    }

    fn vkCmdResetQueryPool(buffer: CommandBuffer, pool: vk::QueryPool, first: u32, count: u32) {
        append(buffer, || Ok([Command::ResetQueries(pool.object()?, pool.object()?.queries(first, count)?)]))?
    }

    fn vkCmdWriteTimestamp(buffer: CommandBuffer, _: vk::PipelineStageFlags, pool: vk::QueryPool, query: u32) {
        timestamp(buffer, pool, query)?
    }

    fn vkCmdWriteTimestamp2(buffer: CommandBuffer, _: vk::PipelineStageFlags2, pool: vk::QueryPool, query: u32) {
        timestamp(buffer, pool, query)?
    }

    fn vkCmdCopyQueryPoolResults(
        buffer: CommandBuffer,
        pool: vk::QueryPool,
        first: u32,
        count: u32,
        to: vk::Buffer,
        offset: u64,
        stride: u64,
        flags: vk::QueryResultFlags,
    ) {
        append(buffer, || {
            let pool = pool.object()?;
            let readout = Readout { queries: pool.queries(first, count)?, stride, flags };
            Ok([Command::CopyQueries { to: range(to, offset, readout.size())?, pool, readout }])
        })?
    }

    fn vkCmdBeginQuery(buffer: CommandBuffer, _: vk::QueryPool, _: u32, _: vk::QueryControlFlags) {
        append(buffer, only_timestamps::<[Command; 0]>)?
    }

    fn vkCmdEndQuery(buffer: CommandBuffer, _: vk::QueryPool, _: u32) {
        append(buffer, only_timestamps::<[Command; 0]>)?
    }
);
