//! Gathers the conflicts that one change mends into one race.

use foldhash::HashMap;

use super::conflicts::{Certainty, Conflict};
use super::remedy::{self, Anchor, Remedy};
use super::{Race, accesses};
use crate::simulation::{Study, Time, Trace};
use crate::sizes::Sizes;

/// No more are reported for one entry point.
const MAX_RACES: usize = 100;

#[derive(Default)]
pub(super) struct Groups(Vec<Group>);

struct Group {
    race: Race,
    sizes: Option<Sizes>,
    /// Each of these mends all its conflicts. The first is the race's.
    remedies: Vec<Remedy>,
}

/// A trace, and when it comes to each statement.
pub(super) struct Timetable<'a> {
    trace: &'a Trace,
    arrivals: HashMap<Anchor, Vec<Time>>,
}

impl<'a> Timetable<'a> {
    pub fn new(study: &Study<'_>, trace: &'a Trace) -> Self {
        let mut arrivals = HashMap::<_, Vec<_>>::default();
        remedy::arrivals(study.program.graph, trace)
            .for_each(|(anchor, time)| arrivals.entry(anchor).or_default().push(time));
        Self { trace, arrivals }
    }

    fn comes_between(&self, anchor: Anchor, conflict: &Conflict) -> bool {
        let times = self.arrivals.get(&anchor).map_or(&[][..], Vec::as_slice);
        let next = times.get(times.partition_point(|&time| time <= conflict.earlier.time()));
        next.is_some_and(|&time| time <= conflict.later.time())
    }
}

impl Groups {
    /// `remedies` are those for this conflict, best first. There is at least one.
    pub fn add(
        &mut self,
        study: &Study<'_>,
        timetable: &Timetable<'_>,
        conflict: &Conflict,
        sizes: Option<Sizes>,
        remedies: Vec<Remedy>,
    ) {
        let pair = accesses(timetable.trace, conflict);
        let mends = |race: &Race, remedy: &Remedy| match *remedy {
            Remedy::Atomic | Remedy::OneWriter => pair.contains(&race.later.access),
            Remedy::Before(anchor) => remedies.contains(remedy) || timetable.comes_between(anchor, conflict),
            Remedy::After(_) | Remedy::Split(_) => remedies.contains(remedy),
        };
        let takes = |group: &&mut Group| {
            // An error must not hide in a warning.
            let is_as_sure = group.race.certainty > Certainty::SomeData || conflict.certainty == Certainty::SomeData;
            group.sizes == sizes && is_as_sure && group.remedies.iter().any(|remedy| mends(&group.race, remedy))
        };
        if let Some(Group { race, remedies: common, .. }) = self.0.iter_mut().find(takes) {
            common.retain(|remedy| mends(race, remedy));
            race.remedy = common[0];
            race.others.push(pair);
        } else if self.0.len() < MAX_RACES {
            self.0.push(Group { race: Race::new(study, timetable.trace, conflict, remedies[0]), sizes, remedies });
        }
    }

    pub fn into_races(self) -> Vec<(Race, Option<Sizes>)> {
        self.0.into_iter().map(|group| (group.race, group.sizes)).collect()
    }
}
