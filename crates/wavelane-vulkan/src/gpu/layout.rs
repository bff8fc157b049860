//! The queue families and the memory types, laid out as on AMD's drivers.

use ash::vk::{self, MemoryPropertyFlags as Memory, QueueFlags};
use wavelane::Placement;
use wavelane_journal::Engine;

use super::{Gpu, Heap, Product};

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

/// The GPU's own memory, then the host's.
pub(super) fn heaps(product: &Product) -> [Heap; 2] {
    [product.memory_gib.unwrap_or(HOST_MEMORY_GIB), HOST_MEMORY_GIB].map(|gib| Heap::new(gib << 30))
}

fn heap_index(flags: Memory) -> u32 {
    (!flags.contains(Memory::DEVICE_LOCAL)).into()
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

    /// Where memory of a type lies, and the heap that it counts against.
    pub fn memory_type(&self, index: u32) -> Option<(Placement, &Heap)> {
        let flags = *self.memory_types().get(index as usize)?;
        let placement = if flags.contains(Memory::HOST_VISIBLE) { Placement::Host } else { Placement::Device };
        Some((placement, &self.heaps[heap_index(flags) as usize]))
    }

    pub fn memory_properties(&self) -> vk::PhysicalDeviceMemoryProperties {
        let memory_type = |flags: Memory| vk::MemoryType { property_flags: flags, heap_index: heap_index(flags) };
        let types: Vec<_> = self.memory_types().into_iter().map(memory_type).collect();
        let flags = [vk::MemoryHeapFlags::DEVICE_LOCAL, vk::MemoryHeapFlags::empty()];
        let heaps = [0, 1].map(|index| vk::MemoryHeap { size: self.heaps[index].size, flags: flags[index] });
        vk::PhysicalDeviceMemoryProperties::default().memory_types(&types).memory_heaps(&heaps)
    }
}
