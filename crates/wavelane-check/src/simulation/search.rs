//! Picks the scenarios to run, and the sizes of subgroups.

use super::coverage::{Coverage, Goal};
use super::{Inputs, Scenario, Simulator, Trace, slots_in};

/// The sizes at which portable code must be right. The first is the one that is searched.
pub(crate) const SUBGROUP_SIZES: [usize; 4] = [32, 8, 16, 64];
/// The search ends after this many runs, or this much work, or this many runs in a row that meet no goal.
const MAX_RUNS: usize = 12;
const SEARCH_ALLOWANCE: usize = 12_000;
const MAX_FRUITLESS_RUNS: usize = 4;
/// A count that lets any loop end, and an index that any array has.
const SMALL: u32 = 2;
/// A count that no loop gets through, and a bound that every invocation passes.
pub(crate) const LARGE: u32 = (1 << 14) - 1;

impl Simulator<'_> {
    /// Runs scenarios until no other is likely to show more, or the allowance is spent. The first trace has the usual
    /// scenario, and so has the first at each further size of subgroups.
    pub fn explore(&self, inputs: &mut Inputs, only_size: Option<usize>) -> Vec<Trace> {
        let required = self.shader.required_subgroup_size().map(|size| size as usize).or(only_size);
        let coverage = Coverage::new(self.graph.accesses.len());
        let mut search =
            Search { simulator: self, inputs, coverage, traces: Vec::new(), useful: Vec::new(), work: 0, fruitless: 0 };
        let size = required.unwrap_or(SUBGROUP_SIZES[0]);
        // Each invocation passes a bounds check, a loop that strides by the workgroup runs twice, and no mask gives 0.
        search.run(Scenario::all(2 * self.lanes as u32 - 1), size);
        search.try_other_addresses(size);
        search.try_common_values(size);
        search.try_single_inputs(size);
        if required.is_none() && search.traces.iter().any(|trace| trace.uses_subgroups) {
            for scenario in search.useful.clone() {
                SUBGROUP_SIZES[1..].iter().for_each(|&size| search.run(scenario.clone(), size));
                if search.work > 2 * SEARCH_ALLOWANCE {
                    break;
                }
            }
        }
        search.traces
    }
}

struct Search<'a> {
    simulator: &'a Simulator<'a>,
    inputs: &'a mut Inputs,
    coverage: Coverage,
    traces: Vec<Trace>,
    /// The first scenario, and each that reached an access which none before it had.
    useful: Vec<Scenario>,
    work: usize,
    fruitless: usize,
}

impl Search<'_> {
    fn run(&mut self, scenario: Scenario, size: usize) {
        let (progress, met) = (self.coverage.progress, self.coverage.met);
        self.coverage.run = self.traces.len();
        let (trace, work) = self.simulator.run_with(self.inputs, &mut self.coverage, scenario, size);
        if self.traces.is_empty() || self.coverage.progress > progress {
            self.useful.push(trace.scenario.clone());
            self.coverage.reopen_barriers();
        }
        self.fruitless = if self.coverage.met > met { 0 } else { self.fruitless + 1 };
        self.traces.push(trace);
        self.work += work;
    }

    fn is_spent(&self) -> bool {
        self.traces.len() >= MAX_RUNS || self.work > SEARCH_ALLOWANCE || self.fruitless >= MAX_FRUITLESS_RUNS
    }

    /// An address that depends on inputs may be harmless for the usual ones alone, as in the first workgroup.
    fn try_other_addresses(&mut self, size: usize) {
        let inputs = self.traces[0].accesses().fold(0, |inputs, (_, accessed)| inputs | accessed.taint.inputs);
        if inputs != 0 && self.simulator.watch.has_barriers && !self.is_spent() {
            let ids = slots_in(inputs).filter(|&slot| self.inputs.slots[slot].input.is_workgroup_id());
            let scenario = ids.fold(self.traces[0].scenario.clone(), |scenario, slot| scenario.with(slot, 1));
            let is_new = scenario != self.traces[0].scenario;
            self.run(if is_new { scenario } else { Scenario::all(SMALL) }, size);
        }
    }

    fn try_common_values(&mut self, size: usize) {
        for value in [SMALL, LARGE, 0] {
            let helps = |(goal, _): &(Goal, _)| match goal {
                Goal::Edge(..) => true,
                Goal::Repeat(..) => value == LARGE,
                Goal::Finish(..) | Goal::InBounds(_) => value == SMALL,
                Goal::Skip(..) => value == 0,
            };
            let scenario = Scenario::all(value);
            let is_new = self.traces.iter().all(|trace| trace.scenario != scenario);
            if is_new && !self.is_spent() && self.coverage.open_goals(self.simulator).iter().any(helps) {
                self.run(scenario, size);
            }
        }
    }

    /// Changes one input at a time, in the run that came closest to a goal.
    fn try_single_inputs(&mut self, size: usize) {
        while !self.is_spent() {
            let goals = self.coverage.open_goals(self.simulator);
            let (inputs, traces) = (&*self.inputs, &self.traces);
            // Each goal gets its likeliest value before any gets its second.
            let mut candidates = (0..MAX_RUNS).flat_map(|rank| goals.iter().map(move |goal| (rank, goal))).filter_map(
                |(rank, (goal, chance))| {
                    let base = &traces[chance.run].scenario;
                    let changes = slots_in(chance.inputs).rev().flat_map(|slot| {
                        let values = likely_values(*goal, &inputs.slots[slot].hints);
                        values.filter(move |&value| value != inputs.value(slot, base)).map(move |value| (slot, value))
                    });
                    changes.map(|(slot, value)| base.with(slot, value)).nth(rank)
                },
            );
            let Some(scenario) = candidates.find(|new| traces.iter().all(|trace| trace.scenario != *new)) else {
                break;
            };
            self.run(scenario, size);
        }
    }
}

fn likely_values(goal: Goal, hints: &[u32]) -> impl Iterator<Item = u32> {
    let (hints, others): (&[u32], &[u32]) = match goal {
        Goal::Edge(..) => (hints, &[LARGE, 1, 0]),
        Goal::Repeat(..) => (&[], &[LARGE]),
        Goal::Finish(..) | Goal::InBounds(_) => (&[], &[1]),
        Goal::Skip(..) => (&[], &[0]),
    };
    hints.iter().chain(others).copied()
}
