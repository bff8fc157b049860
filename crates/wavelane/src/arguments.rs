//! The layout of a kernel's arguments, and their bytes for one dispatch.

use std::collections::BTreeMap;

use wavelane_ir::{ArgumentKind as Ir, BufferSlot};

use crate::{Binding, Dispatch, Error};

/// Where a kernel expects each of its arguments. `docs/kernel-arguments.md` gives the rules.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArgumentLayout {
    /// The version of the rules. Code objects record it too, and it changes whenever an existing kernel's layout would.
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
    /// The push constants.
    PushConstants,
    /// The number of workgroups along an axis, from 0 to 2. A HIP runtime fills this in by itself.
    WorkgroupCount(u8),
    /// What is added to the workgroup's id along an axis, under [`Options::dispatch_base`](crate::Options::dispatch_base).
    WorkgroupBase(u8),
}

/// What the arguments of one run hold.
pub(crate) struct Values {
    pub groups: [u32; 3],
    pub base: [u32; 3],
    pub push_constants: Vec<u8>,
    /// Each buffer's address and size.
    pub buffers: BTreeMap<Binding, [u64; 2]>,
}

/// The most elements in the table of an array of buffers.
const TABLE_LIMIT: u32 = 1 << 16;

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
                Ir::PushConstants => ArgumentKind::PushConstants,
                Ir::WorkgroupBase(axis) => ArgumentKind::WorkgroupBase(axis),
                Ir::WorkgroupCount(axis) => ArgumentKind::WorkgroupCount(axis),
            };
            let min_entry_bytes = if let Ir::BufferTable { min_bytes, .. } = argument.kind { min_bytes } else { 0 };
            Argument { offset: argument.offset, size: argument.size, kind, min_entry_bytes }
        });
        Self {
            version: wavelane_ir::ARGUMENT_LAYOUT_VERSION,
            size: interface.argument_bytes,
            arguments: arguments.collect(),
        }
    }

    fn is_array(&self, of: Binding) -> bool {
        self.arguments.iter().any(|argument| {
            matches!(argument.kind, ArgumentKind::Buffer { binding, .. } if binding == Binding { element: 1, ..of })
        })
    }

    /// Where the arguments end that the runtime does not fill in.
    pub(crate) fn explicit_size(&self) -> usize {
        let explicit =
            self.arguments.iter().rfind(|argument| !matches!(argument.kind, ArgumentKind::WorkgroupCount(_)));
        explicit.map_or(0, |last| (last.offset + last.size) as usize)
    }

    /// The values of a dispatch that has all that the kernel needs. `address_of` takes a buffer's position in it.
    pub(crate) fn values(&self, dispatch: &Dispatch, address_of: impl Fn(usize) -> u64) -> Result<Values, Error> {
        let mut push_constants = Vec::new();
        for argument in &self.arguments {
            match argument.kind {
                ArgumentKind::Buffer { binding, min_bytes, .. } => {
                    dispatch.require(binding, self.is_array(binding), min_bytes.into())?;
                }
                ArgumentKind::BufferTable(array) => dispatch.require(array, true, argument.min_entry_bytes.into())?,
                ArgumentKind::PushConstants => {
                    push_constants = dispatch.resolved_push_constants(argument.size.into(), &address_of)?;
                }
                ArgumentKind::BufferSize(_) | ArgumentKind::WorkgroupCount(_) | ArgumentKind::WorkgroupBase(_) => {}
            }
        }
        let buffers = dispatch.buffers().enumerate();
        let buffers = buffers.map(|(position, (binding, bytes))| (binding, [address_of(position), bytes.len() as u64]));
        Ok(Values { groups: dispatch.groups, base: [0; 3], push_constants, buffers: buffers.collect() })
    }

    /// The arguments' bytes. A buffer that is left out has address 0 and size 0. `upload` copies a table to the device,
    /// and gives its address.
    pub(crate) fn fill(
        &self,
        values: &Values,
        mut upload: impl FnMut(&[u8]) -> Result<u64, Error>,
    ) -> Result<Vec<u8>, Error> {
        let mut bytes = vec![0; self.size as usize];
        let buffer = |binding| values.buffers.get(&binding).copied().unwrap_or_default().map(u64::to_le_bytes);
        for argument in &self.arguments {
            let value: &[u8] = match argument.kind {
                ArgumentKind::Buffer { binding, .. } => &buffer(binding)[0],
                ArgumentKind::BufferSize(binding) => &buffer(binding)[1],
                ArgumentKind::BufferTable(array) => {
                    let last = values.buffers.range(array..=Binding { element: u32::MAX, ..array }).next_back();
                    let last = last.map_or(0, |(at, _)| at.element);
                    if last >= TABLE_LIMIT {
                        return Err(Error::dispatch(format_args!(
                            "binding {array} has more than {TABLE_LIMIT} elements"
                        )));
                    }
                    let table: Vec<_> = (0..=last).flat_map(|element| buffer(Binding { element, ..array })).collect();
                    &upload(table.as_flattened())?.to_le_bytes()
                }
                ArgumentKind::PushConstants => &values.push_constants,
                ArgumentKind::WorkgroupBase(axis) => &values.base[usize::from(axis)].to_le_bytes(),
                ArgumentKind::WorkgroupCount(axis) => &values.groups[usize::from(axis)].to_le_bytes(),
            };
            let size = value.len().min(argument.size as usize);
            bytes[argument.offset as usize..][..size].copy_from_slice(&value[..size]);
        }
        Ok(bytes)
    }
}
