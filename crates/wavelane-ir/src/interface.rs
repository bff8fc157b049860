//! What a kernel needs from its launch.

/// The version of the rules by which [`Interface::arguments`] are laid out. Code objects record it.
pub const ARGUMENT_LAYOUT_VERSION: u32 = 1;

#[derive(Clone, Debug, Default)]
pub struct Interface {
    pub name: String,
    /// 32 or 64.
    pub wave_size: u32,
    pub workgroup_size: [u32; 3],
    /// In order of offset: each buffer by set, binding and element, push constants, the workgroup base and counts.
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
