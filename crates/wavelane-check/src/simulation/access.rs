//! Works out the addresses that a cohort touches.

use super::machine::{Cohort, Machine};
use super::trace::OUT_OF_BOUNDS;
use super::value::Words;
use super::{Accessed, ContextId, Detail, Touch, Value};
use crate::graph::{Access, Rows};

/// No more rows of a cooperative matrix are followed.
const MAX_ROWS: u32 = 64;
/// Where each lane copies a whole array, only as many are followed as touch this many words.
const MAX_WORDS: usize = 1 << 19;

impl Machine<'_> {
    pub(super) fn access(&mut self, cohort: &Cohort, context: ContextId, index: u32) -> Accessed {
        let access = &self.simulator.graph.accesses[index as usize];
        let (base, rows) = (self.value(cohort.function, access.address.base), access.extent.and_then(|it| it.rows));
        let mut touches = match rows {
            Some(rows) => self.matrix_rows(cohort, access, base, rows),
            None => self.elements(cohort, base),
        };
        let is_stray = |touch: &Touch| touch.address == OUT_OF_BOUNDS;
        let stray = touches.iter().find(|touch| is_stray(touch)).map(|touch| touch.lane as usize);
        if stray.is_some() {
            touches.retain(|touch| !is_stray(touch));
        }
        let words = access.extent.map_or(1, |extent| extent.bytes.div_ceil(4).max(1)) as usize;
        touches.truncate(MAX_WORDS / words);
        touches.iter_mut().for_each(|touch| touch.address = touch.address.wrapping_add(access.address.offset));
        let value = access.value.filter(|_| self.simulator.watch.detail(index) == Detail::Values);
        let accessed = Accessed {
            access: index,
            context,
            guard: cohort.guard,
            taint: rows.map_or(base.taint, |rows| base.taint | self.value(cohort.function, rows.stride).taint),
            is_address_uniform: base.uniform().is_some(),
            touches,
            stray,
            value: value.map(|node| self.value(cohort.function, node).clone()),
        };
        self.work += accessed.touches.len() * (1 + words) / 8;
        self.trace.uses_subgroups |= rows.is_some();
        self.coverage.note_access(&accessed);
        accessed
    }

    fn elements(&self, cohort: &Cohort, base: &Value) -> Vec<Touch> {
        if let (Words::Each(words), true) = (&base.words, *cohort.lanes == self.simulator.everyone) {
            return words.iter().enumerate().map(|(lane, &address)| Touch { lane: lane as u32, address }).collect();
        }
        let mut touches = Vec::with_capacity(cohort.lanes.count());
        touches.extend(cohort.lanes.iter().map(|lane| Touch { lane: lane as u32, address: base.get(lane) }));
        touches
    }

    /// The first lane of each subgroup stands for it. A row that passes the end of its variable is out of bounds.
    fn matrix_rows(&self, cohort: &Cohort, access: &Access, base: &Value, rows: Rows) -> Vec<Touch> {
        let (resolved, stride) = (&self.simulator.shader.types.resolved, self.value(cohort.function, rows.stride));
        let contents = access.location.root.and_then(|root| resolved.contents(resolved.module().get(root)?).ok());
        let start = self.simulator.graph.shared.locate(access.address.offset).map_or(0, |(_, offset)| offset);
        let room = contents.map_or(0, |ty| resolved[ty].bytes).checked_sub(access.extent.map_or(0, |it| it.bytes));
        let last = room.and_then(|room| room.checked_sub(start));
        let leaders = cohort.lanes.by_subgroup(self.trace.subgroup_size).map(|(_, members)| members[0]);
        let touches = leaders.flat_map(|lane| {
            (0..rows.count.min(MAX_ROWS)).map(move |row| {
                let address =
                    row.saturating_mul(stride.get(lane)).saturating_mul(rows.unit).saturating_add(base.get(lane));
                Touch { lane: lane as u32, address: if Some(address) <= last { address } else { OUT_OF_BOUNDS } }
            })
        });
        touches.collect()
    }
}
