//! Works out the addresses that a cohort touches.

use std::rc::Rc;

use super::machine::{Cohort, Machine};
use super::trace::OUT_OF_BOUNDS;
use super::{Accessed, ContextId, Detail, Lanes, MAX_LANES, Touch, Touches, Value};
use crate::graph::{Access, Rows};

/// No more rows of a cooperative matrix are followed.
const MAX_ROWS: u32 = 64;
/// Where each lane copies a whole array, only as many are followed as touch this many words.
const MAX_WORDS: usize = 1 << 19;

impl Machine<'_> {
    pub(super) fn access(&mut self, cohort: &Cohort, context: ContextId, index: u32) -> Accessed {
        let access = &self.simulator.graph.accesses[index as usize];
        let (base, rows) = (self.value(cohort.function, access.address.base), access.extent.and_then(|it| it.rows));
        let words = access.extent.map_or(1, |extent| extent.bytes.div_ceil(4).max(1)) as usize;
        let (touches, stray) = match rows {
            Some(rows) => self.matrix_rows(cohort, access, base, rows),
            None => elements(cohort, base, access.address.offset, MAX_WORDS / words),
        };
        let value = access.value.filter(|_| self.simulator.watch.detail(index) == Detail::Values);
        let accessed = Accessed {
            access: index,
            context,
            guard: cohort.guard,
            taint: rows.map_or(base.lane_taint(), |rows| base.taint | self.value(cohort.function, rows.stride).taint),
            touches,
            stray,
            value: value.map(|node| self.value(cohort.function, node).clone()),
        };
        self.work += accessed.touches.count() * (1 + words) / 8;
        self.trace.uses_subgroups |= rows.is_some();
        self.coverage.note_access(&accessed);
        accessed
    }

    /// The first lane of each subgroup stands for it. A row that passes the end of its variable is out of bounds.
    fn matrix_rows(&self, cohort: &Cohort, access: &Access, base: &Value, rows: Rows) -> (Touches, Option<usize>) {
        let (resolved, stride) = (&self.simulator.shader.types.resolved, self.value(cohort.function, rows.stride));
        let contents = access.location.root.and_then(|root| resolved.contents(resolved.module().get(root)?).ok());
        let start = self.simulator.graph.shared.locate(access.address.offset).map_or(0, |(_, offset)| offset);
        let room = contents.map_or(0, |ty| resolved[ty].bytes).checked_sub(access.extent.map_or(0, |it| it.bytes));
        let last = room.and_then(|room| room.checked_sub(start));
        let leaders = cohort.lanes.by_subgroup(self.trace.subgroup_size).map(|(_, members)| members[0]);
        let (mut touches, mut stray) = (Vec::new(), None);
        for (lane, row) in leaders.flat_map(|lane| (0..rows.count.min(MAX_ROWS)).map(move |row| (lane, row))) {
            let start = row.saturating_mul(stride.get(lane)).saturating_mul(rows.unit).saturating_add(base.get(lane));
            if Some(start) <= last {
                touches.push(Touch { lane: lane as u32, address: start.wrapping_add(access.address.offset) });
            } else {
                stray = stray.or(Some(lane));
            }
        }
        (Touches::Rows(touches), stray)
    }
}

/// The touches of up to `limit` lanes, and the first lane that is out of bounds.
fn elements(cohort: &Cohort, bases: &Value, offset: u32, limit: usize) -> (Touches, Option<usize>) {
    let strays = bases.lanes(&cohort.lanes, |base| base == OUT_OF_BOUNDS);
    let surplus = (limit < MAX_LANES).then(|| cohort.lanes.iter().nth(limit)).flatten();
    let left_out = surplus.map_or(strays, |first| strays | Lanes::range(first..MAX_LANES));
    let lanes = if left_out.is_empty() { cohort.lanes.clone() } else { Rc::new(*cohort.lanes - left_out) };
    (Touches::Elements { lanes, bases: bases.clone(), offset }, strays.iter().next())
}
