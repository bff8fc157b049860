//! Logical pointers, packed in 64 bits: a region, an element of a buffer array, and a signed offset.
//!
//! Pointers of the `PhysicalStorageBuffer` class are plain device addresses instead.

use crate::arithmetic::{Operands, Operation};
use crate::scalar::{ones, sign_extend};

const OFFSET_BITS: u8 = 36;
const ELEMENT_BITS: u8 = 16;
const FIRST_BUFFER: u64 = 8;
/// From this tag up, the tag and the element together hold the index of an image's buffer.
const FIRST_IMAGE: u64 = 0xf00;
pub(crate) const MOST_BINDINGS: usize = (FIRST_IMAGE - FIRST_BUFFER) as usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Region {
    Null,
    /// The result of an index outside its array. It is a fault only if used; the offset holds the index.
    Stray,
    /// Variables of one invocation. The offset counts slots, not bytes.
    Locals,
    Shared,
    PushConstants,
    /// Variables that only ever hold one constant. The offset counts scalars.
    Tables,
    /// The images or the samplers at the binding of one of the program's resources. The offset counts descriptors.
    Descriptors {
        resource: u16,
    },
    /// A texel that is out of range. It reads as zero, and is not written.
    NoTexel,
    /// The memory of an image. `buffer` indexes the dispatch's list.
    Texels {
        buffer: usize,
    },
    /// `binding` indexes the program's list.
    Buffer {
        binding: usize,
        element: u32,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct Pointer {
    pub region: Region,
    pub offset: i64,
}

impl Pointer {
    pub fn start_of(region: Region) -> Self {
        Self { region, offset: 0 }
    }

    /// Such an offset is no longer exact, so no later step may bring it back.
    fn is_clamped(self) -> bool {
        self.offset.unsigned_abs() == ones(OFFSET_BITS - 1)
    }

    pub fn pack(self) -> u64 {
        let (tag, element) = match self.region {
            Region::Null => (0, 0),
            Region::Stray => (1, 0),
            Region::Locals => (2, 0),
            Region::Shared => (3, 0),
            Region::PushConstants => (4, 0),
            Region::Tables => (5, 0),
            Region::Descriptors { resource } => (6, resource.into()),
            Region::NoTexel => (7, 0),
            Region::Texels { buffer } => (FIRST_IMAGE, buffer as u64),
            Region::Buffer { binding, element } => (FIRST_BUFFER + binding as u64, element.into()),
        };
        let farthest = ones(OFFSET_BITS - 1) as i64;
        (tag << ELEMENT_BITS | element) << OFFSET_BITS
            | self.offset.clamp(-farthest, farthest) as u64 & ones(OFFSET_BITS)
    }

    pub fn unpack(raw: u64) -> Self {
        let region = match raw >> (OFFSET_BITS + ELEMENT_BITS) {
            0 => Region::Null,
            1 => Region::Stray,
            2 => Region::Locals,
            3 => Region::Shared,
            4 => Region::PushConstants,
            5 => Region::Tables,
            6 => Region::Descriptors { resource: (raw >> OFFSET_BITS) as u16 },
            7 => Region::NoTexel,
            FIRST_IMAGE.. => Region::Texels { buffer: ((raw >> OFFSET_BITS) - (FIRST_IMAGE << ELEMENT_BITS)) as usize },
            tag => Region::Buffer {
                binding: (tag - FIRST_BUFFER) as usize,
                element: u32::from((raw >> OFFSET_BITS) as u16),
            },
        };
        Self { region, offset: sign_extend(raw, OFFSET_BITS) }
    }
}

/// A pointer or a device address, moved forward by some bytes.
pub(crate) fn displace(raw: u64, physical: bool, bytes: u64) -> u64 {
    match Pointer::unpack(raw) {
        _ if physical => raw.saturating_add(bytes),
        base if base.region == Region::Stray || base.is_clamped() => raw,
        base => Pointer { offset: base.offset.saturating_add_unsigned(bytes), ..base }.pack(),
    }
}

/// Applies `step` unless the index is outside the array, whose length is 0 if unknown.
fn indexed(operands: &Operands, step: impl Fn(Pointer, i64) -> Option<Pointer>) -> u64 {
    let (index, base, length) = (operands.signed(0), Pointer::unpack(operands.unsigned(1)), operands.unsigned(3));
    if base.region == Region::Stray {
        return base.pack();
    }
    let inside = length == 0 || (index as u64) < length;
    step(base, index).filter(|_| inside).unwrap_or(Pointer { region: Region::Stray, offset: index }).pack()
}

// Each of these takes an index, a pointer, a stride and a length.

pub(crate) const ADVANCE: Operation = Operation::total(|o| {
    indexed(o, |base, index| {
        let index = if base.is_clamped() { 0 } else { index };
        Some(Pointer { offset: base.offset.saturating_add(index.saturating_mul(o.unsigned(2) as i64)), ..base })
    })
});

pub(crate) const ADVANCE_ADDRESS: Operation =
    Operation::total(|o| o.unsigned(1).wrapping_add((o.signed(0) as u64).wrapping_mul(o.unsigned(2))));

pub(crate) const PICK_BUFFER: Operation = Operation::total(|o| {
    indexed(o, |base, index| match base.region {
        Region::Buffer { binding, .. } => {
            Some(Pointer::start_of(Region::Buffer { binding, element: u16::try_from(index).ok()?.into() }))
        }
        _ => None,
    })
});

/// The signed distance between two logical pointers.
pub(crate) const DISTANCE: Operation =
    Operation::total(|o| (Pointer::unpack(o.unsigned(0)).offset - Pointer::unpack(o.unsigned(1)).offset) as u64);
