//! The layout of a kernel's arguments.

use wavelane_ir::{ArgumentKind as Ir, BufferSlot, DescriptorArgument};

use crate::{Binding, Resource};

/// Where a kernel expects each of its arguments. `docs/kernel-arguments.md` gives the rules.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArgumentLayout {
    /// The version of the rules, which code objects record too: 2 for a kernel with images or samplers, and otherwise 1.
    pub version: u32,
    /// The size of all the arguments, in bytes.
    pub size: u32,
    /// In order of offset.
    pub arguments: Vec<Argument>,
}

/// One of a kernel's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Argument {
    /// In bytes from the first argument.
    pub offset: u32,
    /// In bytes.
    pub size: u32,
    /// What goes there.
    pub kind: ArgumentKind,
    /// For a [`BufferTable`](ArgumentKind::BufferTable), the least size of each buffer in it. Otherwise 0.
    pub min_entry_bytes: u32,
}

/// What an [`Argument`] holds. Numbers are little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ArgumentKind {
    /// A buffer's address.
    #[non_exhaustive]
    Buffer {
        /// Where the shader binds it.
        binding: Binding,
        /// Whether the kernel may write to it.
        writable: bool,
        /// Its least size: that of its type, with an empty runtime array, or from WGSL with one element in it. Under
        /// robust buffer access it is 0.
        min_bytes: u32,
    },
    /// A buffer's size in bytes. It is there only if the kernel asks for an array's length, or has robust buffer access.
    BufferSize(Binding),
    /// For an array of buffers of no fixed length: the address of a table of 64-bit (address, size) pairs.
    BufferTable(Binding),
    /// The descriptor of an image, a texel buffer or a sampler, as [`Textures`](crate::Textures) makes it.
    Descriptor(Binding, Resource),
    /// For an array of those: the address of a table of their descriptors.
    DescriptorTable(Binding, Resource),
    /// The push constants.
    PushConstants,
    /// The number of workgroups along an axis, from 0 to 2. A HIP runtime fills this in by itself.
    WorkgroupCount(u8),
    /// What is added to the workgroup's id along an axis, under [`Options::dispatch_base`](crate::Options::dispatch_base).
    WorkgroupBase(u8),
}

impl ArgumentLayout {
    pub(crate) fn of(interface: &wavelane_ir::Interface) -> Self {
        let at = |BufferSlot { set, binding, element }| Binding { set, binding, element };
        let arguments = interface.arguments.iter().map(|argument| {
            let kind = match argument.kind {
                Ir::Buffer { slot, writable, min_bytes } => {
                    ArgumentKind::Buffer { binding: at(slot), writable, min_bytes }
                }
                Ir::BufferSize(slot) => ArgumentKind::BufferSize(at(slot)),
                Ir::BufferTable { set, binding, .. } => ArgumentKind::BufferTable(Binding::new(set, binding)),
                Ir::Descriptor(DescriptorArgument { set, binding, resource, is_table }) => {
                    let kind = if is_table { ArgumentKind::DescriptorTable } else { ArgumentKind::Descriptor };
                    kind(Binding::new(set, binding), resource)
                }
                Ir::PushConstants => ArgumentKind::PushConstants,
                Ir::WorkgroupBase(axis) => ArgumentKind::WorkgroupBase(axis),
                Ir::WorkgroupCount(axis) => ArgumentKind::WorkgroupCount(axis),
            };
            let min_entry_bytes = if let Ir::BufferTable { min_bytes, .. } = argument.kind { min_bytes } else { 0 };
            Argument { offset: argument.offset, size: argument.size, kind, min_entry_bytes }
        });
        Self { version: interface.layout_version(), size: interface.argument_bytes, arguments: arguments.collect() }
    }
}
