//! A quick first look at a trace. It finds the accesses near which two lanes touch one cell, and so spares most
//! accesses the full comparison.

use super::shadow::Granules;
use crate::Scope;
use crate::graph::{Graph, SyncKind};
use crate::simulation::{Accessed, MAX_LANES, Record, Time, Trace};

pub(super) struct Screen<'a> {
    graph: &'a Graph,
    granules: &'a Granules,
    /// By region and cell: the lane that wrote it, plus a multiple of [`MAX_LANES`] that says between which barriers.
    writers: Vec<Vec<u32>>,
    /// That multiple for the current interval.
    interval: u32,
    /// By region: the latest interval in which it was written, and in which two lanes met there.
    written: Vec<u32>,
    contested: Vec<u32>,
}

impl<'a> Screen<'a> {
    pub fn new(graph: &'a Graph, granules: &'a Granules) -> Self {
        let regions = graph.shared.regions.len();
        let (writers, written) = (vec![Vec::new(); regions], vec![0; regions]);
        Self { graph, granules, writers, interval: 0, contested: written.clone(), written }
    }

    /// The times of the accesses that may conflict, in order.
    pub fn suspects(&mut self, trace: &Trace) -> Vec<Time> {
        let ends_interval = |record: &Record| {
            matches!(record, Record::Gap | Record::Sync { sync: SyncKind::Barrier(Scope::Workgroup), .. })
        };
        let (mut suspects, mut start, graph) = (Vec::new(), 0, self.graph);
        for records in trace.records.split(ends_interval) {
            let accesses = (start..).zip(records).filter_map(|(time, record)| {
                let Record::Access(accessed) = record else { return None };
                Some((time, accessed, graph.shared.locate(accessed.touches.iter().next()?.address)?.0))
            });
            start += records.len() + 1;
            if accesses.clone().next().is_none() {
                continue;
            }
            self.next_interval();
            for is_write in [true, false] {
                for (_, accessed, region) in accesses.clone() {
                    let is_open =
                        self.contested[region] != self.interval && (is_write || self.written[region] == self.interval);
                    if graph.accesses[accessed.access as usize].is_write == is_write
                        && is_open
                        && self.meets(accessed, region)
                    {
                        self.contested[region] = self.interval;
                    }
                }
            }
            suspects.extend(accesses.filter(|access| self.contested[access.2] == self.interval).map(|access| access.0));
        }
        suspects
    }

    fn next_interval(&mut self) {
        match self.interval.checked_add(MAX_LANES as u32) {
            Some(next) => self.interval = next,
            None => *self = Self { interval: MAX_LANES as u32, ..Self::new(self.graph, self.granules) },
        }
    }

    /// Whether a lane touches what another has written.
    fn meets(&mut self, accessed: &Accessed, region: usize) -> bool {
        let (access, interval) = (&self.graph.accesses[accessed.access as usize], self.interval);
        let (writers, bytes) = (&mut self.writers[region], access.extent.map_or(0, |extent| extent.bytes));
        if access.is_write {
            self.written[region] = interval;
        }
        accessed.touches.iter().any(|touch| {
            let Some((_, offset)) = self.graph.shared.locate(touch.address).filter(|it| it.0 == region) else {
                return true;
            };
            let (cells, own) = (self.granules.cells(region, offset, bytes), interval + touch.lane);
            if writers.len() < cells.end {
                writers.resize(cells.end.next_power_of_two(), 0);
            }
            writers[cells].iter_mut().any(|writer| {
                let is_foreign = *writer >= interval && *writer != own;
                *writer = if access.is_write { own } else { *writer };
                is_foreign
            })
        })
    }
}
