//! Device memory and buffers.

use std::ffi::c_void;

use ash::vk;

use super::handles::Handle;
use super::pointers::{Output, array};
use super::{Allocator, Chain};
use crate::failure::{Result, require};
use crate::gpu::limits::BUFFER_BYTES;
use crate::memory::{ALIGNMENT, Allocation, Buffer};

pub fn requirements(device: vk::Device, size: u64) -> Result<vk::MemoryRequirements> {
    let size = size.checked_next_multiple_of(ALIGNMENT).unwrap_or(size);
    Ok(vk::MemoryRequirements { size, alignment: ALIGNMENT, memory_type_bits: device.object()?.gpu.memory_type_bits() })
}

pub unsafe fn write_requirements(requirements: vk::MemoryRequirements, out: *mut vk::MemoryRequirements2) {
    // SAFETY: the structure and its chain are the driver's to fill.
    unsafe {
        (*out).memory_requirements = requirements;
        Output::new((*out).p_next).with(|it: &mut vk::MemoryDedicatedRequirements| {
            (it.prefers_dedicated_allocation, it.requires_dedicated_allocation) = (vk::FALSE, vk::FALSE);
        });
    }
}

/// Programs try smaller sizes after this, so it comes with no message.
pub fn within_limit(size: u64) -> Result<u64> {
    if size <= BUFFER_BYTES { Ok(size) } else { Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY.into()) }
}

entry_points!(
    fn vkAllocateMemory(
        device: vk::Device,
        info: *const vk::MemoryAllocateInfo,
        _: Allocator,
        memory: *mut vk::DeviceMemory,
    ) -> vk::Result {
        let size = within_limit((*info).allocation_size)?;
        memory.write(Handle::create(Allocation::new(device.object()?.gpu, (*info).memory_type_index, size)?))
    }

    fn vkFreeMemory(_: vk::Device, memory: vk::DeviceMemory, _: Allocator) {
        memory.destroy()?;
    }

    fn vkMapMemory(
        _: vk::Device,
        memory: vk::DeviceMemory,
        offset: u64,
        size: u64,
        _: vk::MemoryMapFlags,
        data: *mut *mut c_void,
    ) -> vk::Result {
        data.write(memory.object()?.map(offset, size)?.cast())
    }

    fn vkUnmapMemory(_: vk::Device, _: vk::DeviceMemory) {}

    // All memory that the host sees is coherent.
    fn vkFlushMappedMemoryRanges(_: vk::Device, _: u32, _: *const vk::MappedMemoryRange) -> vk::Result {}

    fn vkInvalidateMappedMemoryRanges(_: vk::Device, _: u32, _: *const vk::MappedMemoryRange) -> vk::Result {}

    fn vkGetDeviceMemoryCommitment(_: vk::Device, memory: vk::DeviceMemory, bytes: *mut u64) {
        bytes.write(memory.object()?.memory.len())
    }

    fn vkCreateBuffer(
        _: vk::Device,
        info: *const vk::BufferCreateInfo,
        _: Allocator,
        buffer: *mut vk::Buffer,
    ) -> vk::Result {
        require!((*info).flags.is_empty(), "a buffer cannot be {:?}, as that feature is not offered", (*info).flags);
        buffer.write(Handle::create(Buffer::new(within_limit((*info).size)?)))
    }

    fn vkDestroyBuffer(_: vk::Device, buffer: vk::Buffer, _: Allocator) {
        buffer.destroy()?;
    }

    fn vkGetBufferMemoryRequirements(device: vk::Device, buffer: vk::Buffer, out: *mut vk::MemoryRequirements) {
        out.write(requirements(device, buffer.object()?.size)?)
    }

    fn vkGetBufferMemoryRequirements2(
        device: vk::Device,
        info: *const vk::BufferMemoryRequirementsInfo2,
        out: *mut vk::MemoryRequirements2,
    ) {
        write_requirements(requirements(device, (*info).buffer.object()?.size)?, out)
    }

    fn vkGetDeviceBufferMemoryRequirements(
        device: vk::Device,
        info: *const vk::DeviceBufferMemoryRequirements,
        out: *mut vk::MemoryRequirements2,
    ) {
        write_requirements(requirements(device, (*(*info).p_create_info).size)?, out)
    }

    fn vkBindBufferMemory(_: vk::Device, buffer: vk::Buffer, memory: vk::DeviceMemory, offset: u64) -> vk::Result {
        buffer.object()?.bind(&memory.object()?, offset)?
    }

    fn vkBindBufferMemory2(_: vk::Device, count: u32, infos: *const vk::BindBufferMemoryInfo) -> vk::Result {
        array(infos, count)
            .iter()
            .try_for_each(|it| it.buffer.object()?.bind(&it.memory.object()?, it.memory_offset))?
    }

    fn vkGetBufferDeviceAddress(device: vk::Device, info: *const vk::BufferDeviceAddressInfo) -> u64 {
        let buffer = (*info).buffer;
        let name = || {
            buffer.debug_name().map_or_else(|| "the buffer at this address".into(), |name| format!("buffer `{name}`"))
        };
        buffer.object()?.address(device.object()?.gpu, name)?
    }

    fn vkGetBufferOpaqueCaptureAddress(_: vk::Device, _: *const vk::BufferDeviceAddressInfo) -> u64 {
        0
    }

    fn vkGetDeviceMemoryOpaqueCaptureAddress(_: vk::Device, _: *const vk::DeviceMemoryOpaqueCaptureAddressInfo) -> u64 {
        0
    }
);
