//! The last accesses to each place, held only for the pages that a dispatch touches.

use bytemuck::{Zeroable, try_zeroed_slice_box};
use rustc_hash::FxHashMap;

use super::clock::{Agent, LOCAL_BITS, Time};

const PAGE_BYTES: usize = 256;
/// Past this many pages, all records are discarded. That may hide a race between distant accesses, but never reports a
/// false one.
const MOST_PAGES: usize = (128 << 20) / PAGE_BYTES;

/// One lane's access. All zeros stand for none.
#[derive(Clone, Copy, Default, Zeroable)]
pub(super) struct Touch {
    /// The workgroup's position in the order of execution.
    pub group: u32,
    pub time: Time,
    pub step: u32,
    pub invocation: u16,
    /// The index of the dispatch's buffer that it went through, or `u16::MAX`.
    pub buffer: u16,
}

impl Touch {
    pub fn exists(self) -> bool {
        self.time != 0
    }

    pub fn agent(self) -> Agent {
        Agent::from(self.group) << LOCAL_BITS | Agent::from(self.invocation)
    }
}

/// Earlier accesses are remembered separately for each kind, so that an atomic never displaces a plain access, nor a
/// read a write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Write,
    AtomicWrite,
    Read,
    AtomicRead,
}

impl Kind {
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::AtomicWrite)
    }

    pub fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicWrite | Self::AtomicRead)
    }
}

/// The host has no memory for another record.
pub(super) struct Full;

/// Cells as large as the smallest access to the page so far, each with two witnesses of each kind.
pub(super) struct Page {
    cell_bits: u32,
    /// By kind, then by witness. A plane is empty until it is needed.
    planes: [[Box<[Touch]>; 2]; 4],
}

impl Page {
    /// The cells of a naturally aligned access.
    pub fn cells(&mut self, address: usize, size: usize) -> Result<std::ops::Range<usize>, Full> {
        let finer = self.cell_bits.saturating_sub(size.trailing_zeros());
        if finer > 0 {
            for plane in self.planes.as_flattened_mut() {
                let mut cells: Box<[Touch]> = try_zeroed_slice_box(plane.len() << finer).map_err(|()| Full)?;
                cells.chunks_mut(1 << finer).zip(&**plane).for_each(|(parts, &touch)| parts.fill(touch));
                *plane = cells;
            }
            self.cell_bits -= finer;
        }
        let start = address % PAGE_BYTES;
        Ok(start >> self.cell_bits..(start + size) >> self.cell_bits)
    }

    pub fn has(&self, kind: Kind) -> bool {
        !self.planes[kind as usize][0].is_empty()
    }

    pub fn witnesses(&self, kind: Kind, cell: usize) -> [Touch; 2] {
        let [last, other] = &self.planes[kind as usize];
        [last.get(cell).copied().unwrap_or_default(), other.get(cell).copied().unwrap_or_default()]
    }

    pub fn set(&mut self, kind: Kind, cell: usize, witnesses: [Touch; 2]) -> Result<(), Full> {
        for (plane, touch) in self.planes[kind as usize].iter_mut().zip(witnesses) {
            if plane.is_empty() && touch.exists() {
                *plane = try_zeroed_slice_box(PAGE_BYTES >> self.cell_bits).map_err(|()| Full)?;
            }
            if let Some(slot) = plane.get_mut(cell) {
                *slot = touch;
            }
        }
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct Shadow {
    pages: Vec<Page>,
    positions: FxHashMap<usize, usize>,
    /// The number and position of the page used last. Neighbouring lanes tend to use the same.
    recent: Option<(usize, usize)>,
}

impl Shadow {
    pub fn page(&mut self, address: usize) -> Result<&mut Page, Full> {
        let number = address / PAGE_BYTES;
        let position = match self.recent {
            Some((recent, position)) if recent == number => position,
            _ => self.find(number)?,
        };
        Ok(&mut self.pages[position])
    }

    fn find(&mut self, number: usize) -> Result<usize, Full> {
        if self.pages.len() > MOST_PAGES {
            *self = Self::default();
        }
        self.pages.try_reserve(1).and_then(|()| self.positions.try_reserve(1)).map_err(|_| Full)?;
        let position = *self.positions.entry(number).or_insert_with(|| {
            self.pages.push(Page { cell_bits: size_of::<u64>().ilog2(), planes: Default::default() });
            self.pages.len() - 1
        });
        self.recent = Some((number, position));
        Ok(position)
    }
}
