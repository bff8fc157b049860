//! The bytes of a kernel's arguments for one run.

use std::collections::BTreeMap;

use crate::{ArgumentKind, ArgumentLayout, Binding, Dispatch, Error};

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
