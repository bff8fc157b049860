//! What a kernel needs from its launch.

use wavelane_image::Resource;

#[derive(Clone, Debug, Default)]
pub struct Interface {
    pub name: String,
    /// 32 or 64.
    pub wave_size: u32,
    pub workgroup_size: [u32; 3],
    /// In order of offset: buffers, descriptors, push constants, the workgroup base and counts.
    pub arguments: Vec<Argument>,
    pub argument_bytes: u32,
    pub shared_bytes: u32,
    /// For each lane.
    pub private_bytes: u32,
    /// The length of [`Space::Registers`](crate::Space::Registers).
    pub array_words: u32,
    /// Tables that the code object carries, aligned to 16 bytes.
    pub constant_data: Vec<u8>,
}

impl Interface {
    /// The version of the rules by which the arguments are laid out. Code objects record it. Version 2 adds descriptors,
    /// so a kernel that has none keeps version 1.
    pub fn layout_version(&self) -> u32 {
        let is_descriptor = |argument: &Argument| matches!(argument.kind, ArgumentKind::Descriptor(_));
        if self.arguments.iter().any(is_descriptor) { 2 } else { 1 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    pub offset: u32,
    pub size: u32,
    pub kind: ArgumentKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentKind {
    /// A buffer's address. `min_bytes` is the size of its type, with an empty runtime array, or from WGSL with one
    /// element in it. Under robust buffer access it is 0.
    Buffer {
        slot: BufferSlot,
        writable: bool,
        min_bytes: u32,
    },
    /// The size in bytes of the buffer before it, as a 64-bit number. Present only if the kernel asks for a length,
    /// or checks its accesses.
    BufferSize(BufferSlot),
    /// For an array of buffers of no fixed length: the address of a table of 64-bit (address, size) pairs.
    BufferTable {
        set: u32,
        binding: u32,
        min_bytes: u32,
    },
    Descriptor(DescriptorArgument),
    PushConstants,
    /// What is added to the workgroup's id along one axis.
    WorkgroupBase(u8),
    /// The number of workgroups along one axis, which the runtime fills in (`hidden_block_count_x` and so on).
    WorkgroupCount(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BufferSlot {
    pub set: u32,
    pub binding: u32,
    /// The index in an array of buffers, or 0.
    pub element: u32,
}

/// The hardware's descriptor of an image, a texel buffer or a sampler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DescriptorArgument {
    pub set: u32,
    pub binding: u32,
    pub resource: Resource,
    /// The binding is an array, and the argument is the address of a table of descriptors.
    pub is_table: bool,
}
