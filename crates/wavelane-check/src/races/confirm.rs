//! Finds the conflicts of each run, and runs a conflict's scenario again with one thing changed, to learn what the
//! conflict depends on.

use std::rc::Rc;

use foldhash::HashMap;

use super::accesses;
use super::conflicts::{self, Certainty, Conflict};
use super::screen::Screen;
use super::shadow::Granules;
use super::statics::Statics;
use crate::simulation::{Detail, LARGE, SUBGROUP_SIZES, Scenario, Study, Trace, slots_in};
use crate::sizes::Sizes;

/// After this many further runs, a conflict that needs more is dropped.
const MAX_RUNS: usize = 96;
/// How many of those are kept, for the next conflict to use.
const RECENT_RUNS: usize = 16;

pub(super) struct Examiner<'a, 'p> {
    study: &'a Study<'a>,
    statics: &'a Statics<'p>,
    granules: &'a Granules,
    screen: Screen<'a>,
    /// By pair of writes that has met, and by size of subgroups: whether they wrote different values then.
    differ: HashMap<([u32; 2], usize), bool>,
    outcomes: Vec<Rc<Outcome>>,
    runs: usize,
}

/// A run, with the conflicts that are sure enough to report.
pub(super) struct Outcome {
    pub trace: Rc<Trace>,
    pub conflicts: Vec<Conflict>,
}

impl Outcome {
    pub fn pairs(&self) -> impl Iterator<Item = [u32; 2]> {
        self.conflicts.iter().map(|conflict| accesses(&self.trace, conflict))
    }

    /// Whether the later of two accesses has a conflict, if both ran and stayed in bounds.
    fn verdict(&self, pair: [u32; 2]) -> Option<bool> {
        let are_in_bounds = pair.iter().all(|&access| self.in_bounds(access) == Some(true));
        are_in_bounds.then(|| self.pairs().any(|other| other.contains(&pair[1])))
    }

    /// `None` if an access did not run, and else whether it stayed in bounds.
    fn in_bounds(&self, access: u32) -> Option<bool> {
        let executions = self.trace.accesses().filter(|(_, accessed)| accessed.access == access);
        executions.map(|(_, accessed)| accessed.stray.is_none()).reduce(|a, b| a && b)
    }
}

impl<'a, 'p> Examiner<'a, 'p> {
    pub fn new(study: &'a Study<'a>, statics: &'a Statics<'p>, granules: &'a Granules) -> Self {
        let screen = Screen::new(study.program.graph, granules);
        Self { study, statics, granules, screen, differ: HashMap::default(), outcomes: Vec::new(), runs: 0 }
    }

    /// The conflicts that are sure enough to report, and not known to write equal values.
    fn conflicts(&mut self, trace: &Trace) -> Vec<Conflict> {
        let mut all = conflicts::find(self.study, self.statics, self.granules, trace, &self.screen.suspects(trace));
        let least = if self.study.program.shader.options.strict { Certainty::SomeData } else { Certainty::AnyData };
        all.retain(|it| {
            it.certainty >= least
                && !(it.may_be_equal && self.differ.get(&(accesses(trace, it), trace.subgroup_size)) == Some(&false))
        });
        all
    }

    fn examine(&mut self, trace: Rc<Trace>) -> Rc<Outcome> {
        let size = trace.subgroup_size;
        let mut outcome = Outcome { conflicts: self.conflicts(&trace), trace };
        let of_writes = outcome.conflicts.iter().zip(outcome.pairs()).filter(|(conflict, _)| conflict.may_be_equal);
        let unjudged: Vec<_> =
            of_writes.map(|(_, pair)| pair).filter(|pair| !self.differ.contains_key(&(*pair, size))).collect();
        // Two writes of one value do no harm, so it takes another run to judge them.
        if !unjudged.is_empty() {
            let closer = self.study.look_closer(|watch| {
                unjudged.iter().flatten().for_each(|&write| watch.add_access(write, Detail::Values));
            });
            let trace = Rc::new(self.study.run(&closer, &outcome.trace.scenario, size));
            outcome = Outcome { conflicts: self.conflicts(&trace), trace };
            self.differ
                .extend(unjudged.into_iter().map(|pair| ((pair, size), outcome.pairs().any(|other| other == pair))));
        }
        Rc::new(outcome)
    }

    /// The outcomes of the study's runs.
    pub fn examine_all(&mut self) -> Vec<Rc<Outcome>> {
        self.outcomes = self.study.traces.iter().map(|trace| self.examine(trace.clone())).collect();
        self.outcomes.clone()
    }

    fn run(&mut self, scenario: &Scenario, size: usize) -> Option<Rc<Outcome>> {
        let is_alike = |known: &&Rc<Outcome>| known.trace.subgroup_size == size && known.trace.scenario == *scenario;
        if let Some(known) = self.outcomes.iter().find(is_alike) {
            return Some(known.clone());
        }
        self.runs += 1;
        let outcome = (self.runs <= MAX_RUNS)
            .then(|| self.examine(Rc::new(self.study.run(&self.study.simulator, scenario, size))))?;
        if self.outcomes.len() >= self.study.traces.len() + RECENT_RUNS {
            self.outcomes.remove(self.study.traces.len());
        }
        self.outcomes.push(outcome.clone());
        Some(outcome)
    }

    /// The host may keep two indices apart, with an offset or a stride that it passes. So each input of an address is
    /// raised as far as the bounds allow, and the conflict must still be there. One that also picks the lanes is a
    /// width, which may have to be a power of two.
    pub fn holds_for_other_inputs(&mut self, trace: &Trace, conflict: &Conflict) -> bool {
        let [a, b] = [conflict.earlier, conflict.later].map(|mark| trace.access(mark.time()));
        let (inputs, pair) = ((a.taint | b.taint).inputs, accesses(trace, conflict));
        let (widths, power) = (inputs & (a.guard | b.guard).varying.inputs, 1 << self.study.lanes.ilog2());
        self.study.program.shader.options.strict
            || slots_in(inputs).all(|slot| self.holds_when_raised(trace, pair, slot) == Some(true))
                && slots_in(widths).all(|slot| {
                    let outcome = self.run(&trace.scenario.with(slot, power), trace.subgroup_size);
                    outcome.is_some_and(|outcome| outcome.verdict(pair) != Some(false))
                })
    }

    fn holds_when_raised(&mut self, trace: &Trace, pair: [u32; 2], slot: usize) -> Option<bool> {
        let mut fits = self.study.inputs.borrow().value(slot, &trace.scenario).min(LARGE - 1);
        let (mut too_large, mut value, mut holds) = (LARGE + 1, LARGE, true);
        while value > fits {
            let outcome = self.run(&trace.scenario.with(slot, value), trace.subgroup_size)?;
            match outcome.verdict(pair) {
                Some(verdict) => (fits, holds) = (value, verdict),
                None => too_large = value,
            }
            value = fits.midpoint(too_large);
        }
        Some(holds)
    }

    /// `None` unless there is a size of subgroups at which both accesses run, and neither race nor give way to
    /// another race on their variable.
    pub fn sizes(&mut self, known: &Outcome, conflict: &Conflict) -> Option<Sizes> {
        let (shader, shared) = (self.study.program.shader, &self.study.program.graph.shared);
        if !known.trace.uses_subgroups || shader.required_subgroup_size().is_some() {
            return None;
        }
        let region = |conflict: &Conflict| shared.locate(conflict.address).map(|(region, _)| region);
        let (pair, mut sizes) = (accesses(&known.trace, conflict), Sizes::default());
        for size in SUBGROUP_SIZES {
            let outcome = self.run(&known.trace.scenario, size)?;
            let is_like = |(other, its_pair): (&Conflict, [u32; 2])| {
                its_pair == pair || region(other) == region(conflict) && known.pairs().all(|it| it != its_pair)
            };
            if outcome.conflicts.iter().zip(outcome.pairs()).any(is_like) {
                sizes.note(size, false);
            } else if pair.iter().all(|&access| outcome.in_bounds(access).is_some()) {
                sizes.note(size, true);
            }
        }
        sizes.is_mixed().then_some(sizes)
    }
}
