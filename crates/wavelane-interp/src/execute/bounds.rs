//! Resolves a pointer to the memory that it accesses, or to the reason that it is out of range.

use wavelane_memory::View;

use super::Machine;
use crate::pointer::{Pointer, Region};
use crate::step::{Place, RESERVED_SLOTS, Slot};
use crate::{Descriptor, Dispatch, Origin, Program};

/// For each of the program's bindings, the elements that are bound, in order, each with the index of its buffer.
pub(super) struct Bound(Vec<Vec<(u32, usize)>>);

impl Bound {
    pub fn new(program: &Program, dispatch: &Dispatch) -> Self {
        let elements = program.bindings.iter().map(|wanted| {
            let all = dispatch.buffers.iter().map(|buffer| buffer.descriptor).zip(0..);
            let given = all.filter(|(at, _)| (at.set, at.binding) == (wanted.set, wanted.binding));
            let mut elements: Vec<_> = given.map(|(at, index)| (at.element, index)).collect();
            elements.sort_unstable();
            elements
        });
        Self(elements.collect())
    }

    /// The indices of the buffers at one of the program's bindings.
    pub fn buffers(&self, binding: usize) -> impl Iterator<Item = usize> {
        self.0[binding].iter().map(|&(_, index)| index)
    }
}

/// Where a lane's access lands.
#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    Local(Slot),
    /// A scalar of a constant table, or a texel that is out of range.
    Constant(u64),
    Shared(usize),
    /// A buffer, an image's memory, or the push constants.
    View(Origin, &'a View, usize),
}

/// Why an access is out of range.
#[derive(Clone, Copy)]
pub(super) enum Miss {
    Null,
    Index(i64),
    Unbound(Descriptor),
    Address(u64),
    OutsideShared(i64),
    /// A matrix starts in one shared variable, and reaches this offset beyond it.
    PastVariable(usize),
    OutsideView {
        origin: Origin,
        offset: i64,
        length: usize,
    },
}

/// The offset, if `size` bytes there lie inside `length`.
fn inside(offset: i64, size: usize, length: usize) -> Option<usize> {
    usize::try_from(offset).ok().filter(|start| start + size <= length)
}

impl<'a> Machine<'a> {
    /// The buffer that a pointer's region stands for, and its index.
    pub(super) fn buffer(&self, region: Region) -> Result<(usize, &'a View), Miss> {
        let Region::Buffer { binding, element } = region else { return Err(Miss::Null) };
        let elements = self.bound.0.get(binding).ok_or(Miss::Null)?;
        match elements.binary_search_by_key(&element, |bound| bound.0) {
            Ok(position) => Ok((elements[position].1, &self.dispatch.buffers[elements[position].1].view)),
            Err(_) => {
                let declared = &self.program.bindings[binding];
                Err(Miss::Unbound(Descriptor { set: declared.set, binding: declared.binding, element }))
            }
        }
    }

    fn resolve_address(&self, address: u64, size: usize) -> Option<Target<'a>> {
        let region = self.dispatch.addresses.at_or_below(address)?;
        let offset = inside((address - region.address).try_into().ok()?, size, region.view.len())?;
        Some(Target::View(Origin::Region(region.address), &region.view, offset))
    }

    pub(super) fn resolve(&self, raw: u64, place: Place) -> Result<Target<'a>, Miss> {
        let size = place.scalar.bytes();
        if place.physical {
            let address = raw.wrapping_add(place.offset.into());
            return self.resolve_address(address, size).ok_or(Miss::Address(address));
        }
        let (pointer, code) = (Pointer::unpack(raw), &self.program.code);
        let offset = pointer.offset + i64::from(place.offset);
        let in_view = |origin, view: &'a View| match inside(offset, size, view.len()) {
            Some(start) => Ok(Target::View(origin, view, start)),
            None => Err(Miss::OutsideView { origin, offset, length: view.len() }),
        };
        match pointer.region {
            Region::Stray => Err(Miss::Index(pointer.offset)),
            Region::Locals if (RESERVED_SLOTS as i64..code.constants.len() as i64).contains(&offset) => {
                Ok(Target::Local(offset as Slot))
            }
            Region::Tables if let Some(&raw) = code.tables.get(offset as usize) => Ok(Target::Constant(raw)),
            Region::Shared => {
                inside(offset, size, self.program.shared_bytes).map(Target::Shared).ok_or(Miss::OutsideShared(offset))
            }
            Region::PushConstants => in_view(Origin::PushConstants, self.push_constants),
            Region::NoTexel => Ok(Target::Constant(0)),
            Region::Texels { buffer } if let Some(image) = self.dispatch.buffers.get(buffer) => {
                in_view(Origin::Image(buffer), &image.view)
            }
            region => self.buffer(region).and_then(|(index, view)| in_view(Origin::Buffer(index), view)),
        }
    }

    /// Whether robust buffer access defines the result of this out-of-range access.
    pub(super) fn forgives(&self, miss: Miss) -> bool {
        self.dispatch.robust && matches!(miss, Miss::OutsideView { origin: Origin::Buffer(_), .. })
    }

    /// Such as "binding 0.1".
    pub(super) fn name(&self, origin: Origin) -> String {
        match origin {
            Origin::PushConstants => "the push constants".into(),
            Origin::Buffer(index) | Origin::Image(index) => self.dispatch.buffers[index].descriptor.to_string(),
            Origin::Region(address) => {
                self.dispatch.addresses.at_or_below(address).map_or_else(String::new, |region| region.name.to_string())
            }
        }
    }

    pub(super) fn explain(&self, miss: Miss, size: usize) -> String {
        let outside = |offset: i64, length: usize, name: &str| {
            format!("the {size} bytes at offset {offset} are outside the {length} bytes of {name}")
        };
        match miss {
            Miss::Null => "the pointer points to nothing".into(),
            Miss::Index(index) => format!("index {index} is outside its array"),
            Miss::Unbound(descriptor) => format!("{descriptor} has no buffer"),
            Miss::Address(address) => {
                let near = self.dispatch.addresses.nearest(address).map_or_else(String::new, |region| {
                    let offset = address.wrapping_sub(region.address) as i64;
                    format!(", at offset {offset} from the {} bytes of {}", region.view.len(), region.name)
                });
                format!("the {size} bytes at address {address:#x} are in no buffer{near}")
            }
            Miss::OutsideShared(offset) => outside(offset, self.program.shared_bytes, "shared memory"),
            Miss::PastVariable(offset) => {
                format!("the {size} bytes at offset {offset} of shared memory are past the matrix's variable")
            }
            Miss::OutsideView { origin, offset, length } => outside(offset, length, &self.name(origin)),
        }
    }
}
