//! Which bytes of buffers a dispatch may write. Most that real kernels read are others, and need no record.

use std::ops::Range;

use wavelane_memory::View;

use crate::{Dispatch, Program};

pub(super) struct Watched {
    /// The host addresses that may be written, sorted by start. Each end is raised to the highest so far, for a binary
    /// search.
    ranges: Vec<Range<usize>>,
}

fn bytes(view: &View) -> Range<usize> {
    view.as_ptr().addr()..view.as_ptr().addr() + view.len()
}

impl Watched {
    pub fn new(program: &Program, dispatch: &Dispatch, written: impl Iterator<Item = usize>) -> Self {
        let mut ranges: Vec<_> = written.map(|index| bytes(&dispatch.buffers[index].view)).collect();
        ranges.extend(program.writes.anywhere.then_some(0..usize::MAX));
        ranges.sort_unstable_by_key(|range| range.start);
        for index in 1..ranges.len() {
            ranges[index].end = ranges[index].end.max(ranges[index - 1].end);
        }
        Self { ranges }
    }

    pub fn overlaps(&self, bytes: Range<usize>) -> bool {
        let before = &self.ranges[..self.ranges.partition_point(|range| range.start < bytes.end)];
        before.last().is_some_and(|range| range.end > bytes.start)
    }
}
