//! The layout of a kernel's arguments, and their bytes for one dispatch.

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

/// Where a device holds the buffers of a dispatch.
pub(crate) trait Placement {
    /// The address of the buffer at a position among [`Dispatch::buffers`].
    fn address(&self, position: usize) -> u64;

    /// Copies a table to the device, and gives its address.
    fn upload(&mut self, table: Vec<u8>) -> Result<u64, Error>;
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

    /// The arguments' bytes. An element that is left out of an array of buffers has address 0.
    pub(crate) fn fill(&self, dispatch: &Dispatch, placement: &mut impl Placement) -> Result<Vec<u8>, Error> {
        let mut bytes = vec![0; self.size as usize];
        for argument in &self.arguments {
            let address =
                |binding| dispatch.position(binding).map_or(0, |position| placement.address(position)).to_le_bytes();
            let size = |binding: Binding| (dispatch.buffer(binding).map_or(0, <[u8]>::len) as u64).to_le_bytes();
            let value = match argument.kind {
                ArgumentKind::Buffer { binding, min_bytes, .. } => {
                    dispatch.require(binding, self.is_array(binding), min_bytes.into())?;
                    address(binding).to_vec()
                }
                ArgumentKind::BufferSize(binding) => size(binding).to_vec(),
                ArgumentKind::BufferTable(array) => {
                    dispatch.require(array, true, argument.min_entry_bytes.into())?;
                    let last = dispatch.elements(array).map(|(at, _)| at.element).max().unwrap_or(0);
                    if last >= TABLE_LIMIT {
                        return Err(Error::dispatch(format_args!(
                            "binding {array} has more than {TABLE_LIMIT} elements"
                        )));
                    }
                    let entries =
                        (0..=last).map(|element| Binding { element, ..array }).flat_map(|at| [address(at), size(at)]);
                    let table = entries.flatten().collect();
                    placement.upload(table)?.to_le_bytes().to_vec()
                }
                ArgumentKind::PushConstants => {
                    dispatch.resolved_push_constants(argument.size.into(), |position| placement.address(position))?
                }
                ArgumentKind::WorkgroupBase(_) => continue,
                ArgumentKind::WorkgroupCount(axis) => dispatch.groups[usize::from(axis)].to_le_bytes().to_vec(),
            };
            bytes[argument.offset as usize..]
                .iter_mut()
                .zip(value)
                .take(argument.size as usize)
                .for_each(|(byte, new)| *byte = new);
        }
        Ok(bytes)
    }
}
