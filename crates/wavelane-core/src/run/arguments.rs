//! The bytes of a kernel's arguments for one run.

use std::collections::BTreeMap;

use super::images::Images;
use super::table::Table;
use crate::{ArgumentKind, ArgumentLayout, Binding, Dispatch, Error, Kernel, Textures};

/// What the arguments of one run hold.
pub(crate) struct Values {
    pub groups: [u32; 3],
    pub base: [u32; 3],
    pub push_constants: Vec<u8>,
    /// Each buffer's address and size.
    pub buffers: BTreeMap<Binding, [u64; 2]>,
    pub images: Images,
}

/// The most elements in the table of an array.
const TABLE_LIMIT: u32 = 1 << 16;

impl Values {
    /// The elements of an array, up to the last that is bound.
    fn elements(&self, array: Binding) -> Result<impl Iterator<Item = Binding> + use<>, Error> {
        let all = array..=Binding { element: u32::MAX, ..array };
        let last_buffer = self.buffers.range(all.clone()).next_back().map(|(at, _)| at.element);
        let last = last_buffer.max(self.images.samplers.range(all).next_back().map(|(at, _)| at.element)).unwrap_or(0);
        if last >= TABLE_LIMIT {
            return Err(Error::dispatch(format_args!("binding {array} has more than {TABLE_LIMIT} elements")));
        }
        Ok((0..=last).map(move |element| Binding { element, ..array }))
    }
}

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
        let (mut push_constants, mut declared) = (Vec::new(), Vec::new());
        for argument in &self.arguments {
            match argument.kind {
                ArgumentKind::Buffer { binding, min_bytes, .. } => {
                    dispatch.require(binding, self.is_array(binding), min_bytes.into())?;
                }
                ArgumentKind::BufferTable(array) => dispatch.require(array, true, argument.min_entry_bytes.into())?,
                ArgumentKind::Descriptor(binding, resource) => declared.push((binding, resource, false)),
                ArgumentKind::DescriptorTable(array, resource) => declared.push((array, resource, true)),
                ArgumentKind::PushConstants => {
                    push_constants = dispatch.resolved_push_constants(argument.size.into(), &address_of)?;
                }
                ArgumentKind::BufferSize(_) | ArgumentKind::WorkgroupCount(_) | ArgumentKind::WorkgroupBase(_) => {}
            }
        }
        dispatch.images.require_declared(&declared)?;
        let buffers = dispatch.buffers().enumerate();
        let buffers = buffers.map(|(position, (binding, bytes))| (binding, [address_of(position), bytes.len() as u64]));
        let (buffers, images) = (buffers.collect(), dispatch.images.clone());
        Ok(Values { groups: dispatch.groups, base: [0; 3], push_constants, buffers, images })
    }
}

impl Kernel {
    /// The arguments' bytes. A buffer that is left out has address 0 and size 0. `upload` copies a table to the device,
    /// and gives its address.
    pub(crate) fn fill_arguments(
        &self,
        values: &Values,
        mut upload: impl FnMut(&Table) -> Result<u64, Error>,
    ) -> Result<Vec<u8>, Error> {
        let mut bytes = vec![0; self.argument_layout().size as usize];
        let buffer = |binding| values.buffers.get(&binding).copied().unwrap_or_default().map(u64::to_le_bytes);
        let descriptor = |binding, resource| {
            let address = values.buffers.get(&binding).map(|&[address, _]| address);
            values.images.descriptor(Textures::of(self.target())?, binding, resource, address)
        };
        for argument in &self.argument_layout().arguments {
            let value: &[u8] = match argument.kind {
                ArgumentKind::Buffer { binding, .. } => &buffer(binding)[0],
                ArgumentKind::BufferSize(binding) => &buffer(binding)[1],
                ArgumentKind::BufferTable(array) => {
                    let mut table = Table::new(array, 16);
                    values.elements(array)?.for_each(|element| table.push(Some(buffer(element).as_flattened())));
                    &upload(&table)?.to_le_bytes()
                }
                ArgumentKind::Descriptor(binding, resource) => &descriptor(binding, resource)?.unwrap_or_default(),
                ArgumentKind::DescriptorTable(array, resource) => {
                    let mut table = Table::new(array, resource.descriptor_bytes() as usize);
                    for element in values.elements(array)? {
                        table.push(descriptor(element, resource)?.as_deref());
                    }
                    &upload(&table)?.to_le_bytes()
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
