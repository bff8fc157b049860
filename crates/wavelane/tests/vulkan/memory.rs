//! Allocations, mappings, and the buffers in them.

use ash::vk::{self, MemoryPropertyFlags as Memory};

use crate::harness::{Gpu, on_every_engine, shaders};

fn map(gpu: &Gpu, memory: vk::DeviceMemory, offset: u64, size: u64) -> *mut u32 {
    unsafe { gpu.map_memory(memory, offset, size, Default::default()) }.unwrap().cast()
}

#[test]
fn a_mapping_starts_at_its_offset() {
    on_every_engine(|gpu| unsafe {
        let memory = gpu.memory(1024, Memory::HOST_VISIBLE);
        let whole = map(gpu, memory, 0, 1024);
        let limits = gpu.instance.get_physical_device_properties(gpu.instance.physical).limits;
        assert!(whole.addr().is_multiple_of(limits.min_memory_map_alignment));
        (0..256).for_each(|index| whole.add(index).write(index as u32));
        let range = [vk::MappedMemoryRange::default().memory(memory).size(vk::WHOLE_SIZE)];
        gpu.flush_mapped_memory_ranges(&range).unwrap();
        gpu.invalidate_mapped_memory_ranges(&range).unwrap();
        for (offset, size) in [(4, 8), (512, vk::WHOLE_SIZE), (1020, 4)] {
            gpu.unmap_memory(memory);
            assert_eq!(u64::from(*map(gpu, memory, offset, size)), offset / 4);
        }
    });
}

#[test]
fn buffers_in_one_allocation_alias_where_they_overlap() {
    on_every_engine(|gpu| unsafe {
        let whole = gpu.buffer(&[0; 16]);
        let (first, second) = (gpu.buffer_in(whole.memory, 16, 32), gpu.unbound_buffer(32));
        let binding = vk::BindBufferMemoryInfo::default().buffer(second).memory(whole.memory).memory_offset(32);
        gpu.bind_buffer_memory2(&[binding]).unwrap();
        for buffer in [first, second] {
            let set = gpu.storage_range(whole.whole().buffer(buffer));
            gpu.run_once(gpu.pipeline(&shaders::increment_eight(), &[set.layout]), &[set]);
        }
        assert_eq!(whole.read(), [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 1, 1, 1, 1]);
    });
}

#[test]
fn device_local_memory_is_reached_by_copies() {
    on_every_engine(|gpu| unsafe {
        let staging = gpu.buffer(&[1, 2, 3, 4, 5, 6, 7, 8]);
        let local = gpu.buffer_in(gpu.memory(96, Memory::DEVICE_LOCAL), 64, 32);
        let set = gpu.storage_range(staging.whole().buffer(local));
        let all = [vk::BufferCopy::default().size(32)];
        gpu.run(|commands| gpu.cmd_copy_buffer(commands, staging.raw, local, &all));
        gpu.run_once(gpu.pipeline(&shaders::increment_eight(), &[set.layout]), &[set]);
        gpu.run(|commands| gpu.cmd_copy_buffer(commands, local, staging.raw, &all));
        assert_eq!(staging.read(), [2, 3, 4, 5, 6, 7, 8, 9]);
    });
}

#[test]
fn the_three_ways_to_ask_for_requirements_agree() {
    on_every_engine(|gpu| unsafe {
        let buffer = gpu.unbound_buffer(100);
        let plain = gpu.get_buffer_memory_requirements(buffer);
        let types = gpu.instance.get_physical_device_memory_properties(gpu.instance.physical).memory_type_count;
        assert!(plain.size >= 100 && plain.alignment.is_power_of_two());
        assert_eq!(plain.memory_type_bits, (1 << types) - 1);

        let mut dedicated = vk::MemoryDedicatedRequirements::default().requires_dedicated_allocation(true);
        let (mut second, mut third) =
            (vk::MemoryRequirements2::default().push_next(&mut dedicated), Default::default());
        gpu.get_buffer_memory_requirements2(&vk::BufferMemoryRequirementsInfo2::default().buffer(buffer), &mut second);
        let info = vk::BufferCreateInfo::default().size(100).usage(vk::BufferUsageFlags::STORAGE_BUFFER);
        let info = vk::DeviceBufferMemoryRequirements::default().create_info(&info);
        gpu.get_device_buffer_memory_requirements(&info, &mut third);
        for other in [second.memory_requirements, third.memory_requirements] {
            assert_eq!(format!("{other:?}"), format!("{plain:?}"));
        }
        assert_eq!(dedicated.requires_dedicated_allocation, vk::FALSE);
    });
}

#[test]
fn a_kernel_reads_and_writes_through_a_device_address() {
    on_every_engine(|gpu| {
        let far = gpu.buffer(&Vec::from_iter(1000..1072));
        let inner = gpu.buffer_in(far.memory, 16, 68 * 4);
        assert!(gpu.address(inner) == gpu.address(inner) && gpu.address(inner).is_multiple_of(16));
        let address = gpu.address(inner) + 8;
        let near = gpu.buffer(&[&[0; 64][..], &[address as u32, (address >> 32) as u32]].concat());
        let set = gpu.storage(&near);
        gpu.run_once(gpu.pipeline(&shaders::through_address(), &[set.layout]), &[set]);
        assert_eq!(near.read()[..64], Vec::from_iter(1006..1070));
        assert_eq!(far.read(), Vec::from_iter((1000..1006).chain(0..64).chain(1070..1072)));
    });
}
