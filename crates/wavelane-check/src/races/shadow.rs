//! Remembers who last touched each cell of shared memory.

use std::ops::Range;

use crate::graph::{Graph, Op};
use crate::simulation::{Time, Watch};

/// One lane's part in an access.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Mark {
    /// One more than the access's time, so that 0 is no mark.
    stamp: u32,
    pub lane: u16,
}

impl Mark {
    pub fn new(time: Time, lane: u32) -> Self {
        Self { stamp: time as u32 + 1, lane: lane as u16 }
    }

    pub fn time(self) -> Time {
        self.stamp as Time - 1
    }

    pub fn is_since(self, start: Time) -> bool {
        self.stamp as Time > start
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manner {
    Write,
    Read,
    Atomic,
}

/// Two marks of a kind are enough to hold one that is not the next lane's own.
#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    write: Mark,
    reads: [Mark; 2],
    atomics: [Mark; 2],
}

impl Cell {
    /// Visits the marks that an access in this manner may conflict with.
    #[inline(always)]
    pub fn for_each_rival(&self, manner: Manner, mut visit: impl FnMut(Mark)) {
        visit(self.write);
        if manner != Manner::Read {
            self.reads.into_iter().for_each(&mut visit);
        }
        if manner != Manner::Atomic {
            self.atomics.into_iter().for_each(&mut visit);
        }
    }

    /// Marks before `start` no longer matter. The older mark that stays is from another subgroup, if any was.
    pub fn mark(&mut self, manner: Manner, mark: Mark, start: Time, subgroup_size: usize) {
        let [latest, older] = match manner {
            Manner::Write => return self.write = mark,
            Manner::Read => &mut self.reads,
            Manner::Atomic => &mut self.atomics,
        };
        let is_foreign = usize::from(latest.lane ^ mark.lane) >= subgroup_size;
        if latest.lane != mark.lane && (is_foreign || !older.is_since(start) || older.lane == mark.lane) {
            *older = *latest;
        }
        *latest = mark;
    }
}

/// How each region divides into cells. No watched access covers only part of one.
pub(super) struct Granules {
    /// By region: the logarithm of a cell's bytes.
    shifts: Vec<u32>,
}

impl Granules {
    pub fn new(graph: &Graph, watch: &Watch) -> Self {
        let (mut shifts, mut of_any) = (vec![u32::BITS - 1; graph.shared.regions.len()], u32::BITS - 1);
        for (_, access) in (0..).zip(&graph.accesses).filter(|&(index, _)| watch.has_access(index)) {
            let (function, Some(extent)) = (&graph.functions[access.function], access.extent) else { continue };
            let mut steps = access.address.offset | extent.bytes | extent.rows.map_or(0, |rows| rows.unit);
            let mut node = access.address.base;
            while let Op::Index { stride, .. } = function.node(node).op {
                (steps, node) = (steps | stride, function.operands(node)[0]);
            }
            // A pointer that was passed in may be to any byte.
            let is_known = function.node(node).op == Op::Constant(0);
            let shift = match graph.region_of(access) {
                Some(region) => &mut shifts[region],
                None => &mut of_any,
            };
            *shift = if is_known { steps.trailing_zeros().min(*shift) } else { 0 };
        }
        Self { shifts: shifts.into_iter().map(|shift| shift.min(of_any)).collect() }
    }

    pub fn cells(&self, region: usize, offset: u32, bytes: u32) -> Range<usize> {
        let shift = self.shifts[region];
        (offset >> shift) as usize..(offset as usize + bytes as usize).div_ceil(1 << shift)
    }
}

/// By region, as far as it has been touched.
#[derive(Default)]
pub(super) struct Shadow(Vec<Vec<Cell>>);

impl Shadow {
    pub fn get(&self, region: usize) -> &[Cell] {
        self.0.get(region).map_or(&[], Vec::as_slice)
    }

    /// Lends a region's cells, until they are [put](Self::put) back.
    pub fn take(&mut self, region: usize) -> Vec<Cell> {
        self.0.resize_with(self.0.len().max(region + 1), Vec::new);
        std::mem::take(&mut self.0[region])
    }

    pub fn put(&mut self, region: usize, cells: Vec<Cell>) {
        self.0[region] = cells;
    }
}
