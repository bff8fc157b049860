//! A workgroup's shared memory, and the writes to it that a barrier may overtake.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::cells::{self, Cell};
use super::whole_wave::{Offsets, Stored, Window};
use super::{Space, Value};
use crate::bugs::Bugs;
use crate::error::{Cause, Outcome};
use crate::lanes::{Lanes, lanes_of};
use crate::waits::MAX_OUTSTANDING;

pub(crate) struct Lds {
    cells: Vec<Cell>,
    unwritten: Cell,
    size: u32,
    /// The bytes that a wave had not finished writing when it reached a barrier: the wave, and the barrier's number.
    late: HashMap<u32, (u32, u64)>,
    /// One more than the highest barrier number in `late`, or 0.
    late_until: u64,
}

impl Lds {
    pub fn new(size: u32, starts_defined: bool) -> Self {
        Self {
            cells: Vec::new(),
            unwritten: Cell::unwritten(starts_defined),
            size,
            late: HashMap::default(),
            late_until: 0,
        }
    }

    #[inline(always)]
    pub fn reset(&mut self) {
        self.cells.resize(self.size.div_ceil(4) as usize, self.unwritten);
        self.cells.fill(self.unwritten);
        self.late.clear();
        self.late_until = 0;
    }

    /// Notes that `wave` has reached its `barrier`th barrier with these writes still under way.
    pub fn arrive(&mut self, wave: u32, barrier: u64, unreleased: &Unreleased) {
        for write in &unreleased.writes {
            let starts = lanes_of(write.lanes).map(|lane| write.addresses[lane].wrapping_add(write.offset));
            let bytes = starts.flat_map(|start| start..start.saturating_add(write.size).min(self.size));
            self.late.extend(bytes.map(|byte| (byte, (wave, barrier))));
            self.late_until = self.late_until.max(barrier + 1);
        }
    }

    /// Whether a wave that has passed this many barriers may read a write that is still under way.
    #[inline]
    pub(super) fn has_late_writes(&self, barriers_passed: u64) -> bool {
        barriers_passed < self.late_until
    }

    /// The window for accesses of `size` bytes at `offset` from each lane's address.
    #[inline(always)]
    pub(super) fn window(&self, offset: u32, size: usize) -> Option<Window<'_, Cell>> {
        Some(Window {
            words: &self.cells,
            first: offset.wrapping_neg(),
            span: self.size.checked_sub(size as u32)?,
            skew: 0,
        })
    }

    /// Stores defined values of `N` bytes at aligned offsets.
    #[inline(never)]
    pub(super) fn scatter<const N: usize>(&mut self, offsets: &Offsets, stored: Stored) {
        let (cells, data) = (&mut self.cells[..], &stored.data[..N.div_ceil(4)]);
        for lane in lanes_of(offsets.lanes) {
            let at = offsets.words[lane] as usize;
            if N < 4 {
                cells[at].insert(
                    offsets.bytes[lane] as usize % 4,
                    N,
                    Cell::new(data[0].lanes[lane] >> stored.shift, 0),
                );
            } else {
                cells[at..][..N / 4]
                    .iter_mut()
                    .zip(data)
                    .for_each(|(cell, vgpr)| *cell = Cell::new(vgpr.lanes[lane], 0));
            }
        }
    }
}

/// One transfer that wrote LDS.
struct Write {
    /// The instruction's number in its queue.
    number: u64,
    lanes: u64,
    addresses: Lanes,
    offset: u32,
    size: u32,
}

/// A wave's LDS writes that no wait has covered yet.
#[derive(Default)]
pub(crate) struct Unreleased {
    /// The instructions that have joined the LDS queue.
    issued: u64,
    writes: VecDeque<Write>,
}

impl Unreleased {
    #[inline]
    pub fn issue(&mut self) {
        self.issued += 1;
        self.wait(MAX_OUTSTANDING);
    }

    #[inline]
    pub fn wait(&mut self, left: u8) {
        while self.writes.front().is_some_and(|write| self.issued - write.number >= left.into()) {
            self.writes.pop_front();
        }
    }

    #[inline(never)]
    pub(super) fn push(&mut self, lanes: u64, &addresses: &Lanes, offset: u32, size: usize) {
        self.writes.push_back(Write { number: self.issued, lanes, addresses, offset, size: size as u32 });
    }
}

/// LDS as one wave sees it.
pub(super) struct LdsPort<'a> {
    pub lds: &'a mut Lds,
    pub wave: u32,
    pub barriers_passed: u64,
}

impl Space for LdsPort<'_> {
    fn holds(&mut self, address: u64, size: usize) -> bool {
        cells::holds(self.lds.size, address, size)
    }

    fn outside(&self, address: u64, size: usize) -> String {
        cells::outside("LDS", self.lds.size, address, size)
    }

    #[inline]
    fn load<const N: usize>(&mut self, lane: usize, address: u64) -> Outcome<Value<N>> {
        if self.lds.has_late_writes(self.barriers_passed) {
            let mut late = (address as u32..).take(N).filter_map(|byte| self.lds.late.get(&byte));
            if let Some((writer, _)) =
                late.find(|&&(wave, barrier)| wave != self.wave && barrier == self.barriers_passed)
            {
                let message = format!("reads LDS that wave {writer} wrote before the barrier, but did not wait for");
                return Cause::MissingWait.trap_in(lane, message);
            }
        }
        Ok(cells::load(&self.lds.cells, 1, address))
    }

    #[inline]
    fn store<const N: usize>(&mut self, _lane: usize, address: u64, value: Value<N>, _: &mut Bugs) -> Outcome {
        cells::store(&mut self.lds.cells, 1, address, value);
        Ok(())
    }
}
