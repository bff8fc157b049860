//! The queue families and the memory types, laid out as on AMD's drivers.

use ash::vk::{self, MemoryPropertyFlags as Memory, QueueFlags};
use wavelane::Placement;
use wavelane_journal::Engine;

use super::Gpu;

const HOST_MEMORY_GIB: u64 = 16;

pub fn queue_families() -> [vk::QueueFamilyProperties; 2] {
    let family = |flags, queue_count| vk::QueueFamilyProperties {
        queue_flags: flags | QueueFlags::COMPUTE | QueueFlags::TRANSFER,
        queue_count,
        timestamp_valid_bits: 64,
        min_image_transfer_granularity: vk::Extent3D { width: 1, height: 1, depth: 1 },
    };
    // Nothing can be drawn, but wgpu and others take no device that lacks a graphics queue.
    [family(QueueFlags::GRAPHICS, 1), family(QueueFlags::empty(), 4)]
}

impl Gpu {
    fn memory_types(&self) -> Vec<Memory> {
        let visible = Memory::HOST_VISIBLE | Memory::HOST_COHERENT;
        let mut types = vec![Memory::DEVICE_LOCAL, visible, visible | Memory::HOST_CACHED];
        // HIP gives the host no view of a GPU's own memory.
        if self.settings.engine != Engine::Hip {
            types.insert(2, Memory::DEVICE_LOCAL | visible);
        }
        types
    }

    /// A bit for each memory type.
    pub fn memory_type_bits(&self) -> u32 {
        (1 << self.memory_types().len()) - 1
    }

    pub fn placement(&self, memory_type: u32) -> Option<Placement> {
        let is_visible = self.memory_types().get(memory_type as usize)?.contains(Memory::HOST_VISIBLE);
        Some(if is_visible { Placement::Host } else { Placement::Device })
    }

    pub fn memory_properties(&self) -> vk::PhysicalDeviceMemoryProperties {
        let memory_type = |flags: Memory| vk::MemoryType {
            property_flags: flags,
            heap_index: (!flags.contains(Memory::DEVICE_LOCAL)).into(),
        };
        let types: Vec<_> = self.memory_types().into_iter().map(memory_type).collect();
        let own = self.product.memory_gib.unwrap_or(HOST_MEMORY_GIB);
        let heaps = [(own, vk::MemoryHeapFlags::DEVICE_LOCAL), (HOST_MEMORY_GIB, vk::MemoryHeapFlags::empty())];
        let heaps = heaps.map(|(gib, flags)| vk::MemoryHeap { size: gib << 30, flags });
        vk::PhysicalDeviceMemoryProperties::default().memory_types(&types).memory_heaps(&heaps)
    }
}
