//! Memory, and buffers of words that the host can see.

use std::ops::Range;

use ash::prelude::VkResult;
use ash::vk::{self, BufferUsageFlags as Usage, MemoryPropertyFlags};

use super::Gpu;

pub struct Buffer {
    pub raw: vk::Buffer,
    pub memory: vk::DeviceMemory,
    mapped: *mut [u32],
}

impl Buffer {
    pub fn read(&self) -> Vec<u32> {
        unsafe { &*self.mapped }.to_vec()
    }

    pub fn write(&self, words: &[u32]) {
        unsafe { &mut *self.mapped }.copy_from_slice(words);
    }

    pub fn whole(&self) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo { buffer: self.raw, offset: 0, range: vk::WHOLE_SIZE }
    }

    pub fn words(&self, words: Range<u64>) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo { buffer: self.raw, offset: 4 * words.start, range: 4 * (words.end - words.start) }
    }
}

impl Gpu {
    /// From the first memory type that has the flags.
    pub fn try_allocate(&self, size: u64, flags: MemoryPropertyFlags) -> VkResult<vk::DeviceMemory> {
        let memory = unsafe { self.instance.get_physical_device_memory_properties(self.instance.physical) };
        let index = memory.memory_types_as_slice().iter().position(|it| it.property_flags.contains(flags)).unwrap();
        let mut addressable = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default().allocation_size(size).memory_type_index(index as u32);
        unsafe { self.allocate_memory(&info.push_next(&mut addressable), None) }
    }

    pub fn memory(&self, size: u64, flags: MemoryPropertyFlags) -> vk::DeviceMemory {
        self.own(self.try_allocate(size, flags), ash::Device::free_memory)
    }

    /// A buffer for every use, with no memory yet.
    pub fn unbound_buffer(&self, size: u64) -> vk::Buffer {
        let transfer = Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let shader = Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER | Usage::SHADER_DEVICE_ADDRESS;
        let texels = Usage::UNIFORM_TEXEL_BUFFER | Usage::STORAGE_TEXEL_BUFFER;
        let info =
            vk::BufferCreateInfo::default().size(size).usage(transfer | shader | texels | Usage::INDIRECT_BUFFER);
        self.own(unsafe { self.create_buffer(&info, None) }, ash::Device::destroy_buffer)
    }

    pub fn buffer_in(&self, memory: vk::DeviceMemory, offset: u64, size: u64) -> vk::Buffer {
        let buffer = self.unbound_buffer(size);
        unsafe { self.bind_buffer_memory(buffer, memory, offset) }.unwrap();
        buffer
    }

    pub fn buffer(&self, words: &[u32]) -> Buffer {
        let raw = self.unbound_buffer(size_of_val(words) as u64);
        let size = unsafe { self.get_buffer_memory_requirements(raw) }.size;
        let memory = self.memory(size, MemoryPropertyFlags::HOST_VISIBLE | MemoryPropertyFlags::HOST_COHERENT);
        unsafe { self.bind_buffer_memory(raw, memory, 0) }.unwrap();
        let first = unsafe { self.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()) }.unwrap();
        let buffer = Buffer { raw, memory, mapped: std::ptr::slice_from_raw_parts_mut(first.cast(), words.len()) };
        buffer.write(words);
        buffer
    }

    pub fn address(&self, buffer: vk::Buffer) -> u64 {
        unsafe { self.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer)) }
    }
}
