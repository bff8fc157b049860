//! Which loops are worth unrolling: wholly, or into groups of iterations whose loads overlap.

use super::agreement::is_uniform;
use super::costs::{Costs, Summary};
use super::iterations::{self, Counter};
use crate::draft::Draft;
use crate::properties::Class;
use crate::{Hint, Inst, Op, Value};

/// The most iterations that are unrolled, and the most that they may cost together.
struct Limit(u32, u32);

/// Copying a loop that holds another saves next to nothing.
const SINGLE_ITERATION: Limit = Limit(1, 0);
/// It saves a counter and a branch, and all that depends on nothing but the counter.
const PLAIN_LOOP: Limit = Limit(32, 640);
/// It saves waiting for each iteration's loads in turn.
const LOADING_LOOP: Limit = Limit(64, 896);
/// It turns an array into registers, or a shuffle into DPP.
const PROFITABLE_LOOP: Limit = Limit(64, 2048);
const HINTED_LOOP: Limit = Limit(256, 16384);
/// Its iterations cannot overlap, so it saves little more than a plain one.
const HINTED_LOOP_WITH_BRANCHES: Limit = Limit(256, 640);
/// Iterations with a branch or a barrier cannot overlap. If one costs more than this, its counter is too little to save.
const LONGEST_ITERATION_WITH_BRANCHES: u32 = 24;
const GROUP: Limit = Limit(8, 80);
/// What all the groups of a kernel may cost, beyond a sixteenth of its size.
const ALL_GROUPS: u32 = 160;
/// How many values are looked at to foresee a constant.
const FORESIGHT: usize = 32;

/// A loop that runs its iterations in groups while a whole one is left, and then the rest one by one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grouping {
    pub counter: Counter,
    /// A power of two.
    pub iterations: u32,
    /// That of one iteration.
    cost: u32,
}

impl Grouping {
    pub fn budget(draft: &Draft) -> u32 {
        ALL_GROUPS + draft.len() / 16
    }

    /// As many iterations as the budget has left, which it pays for.
    pub fn within(self, budget: &mut u32) -> Option<Self> {
        let most = Some(self.iterations.min(*budget / self.cost)).filter(|&most| most > 1)?;
        let iterations = 1 << most.ilog2();
        *budget -= iterations * self.cost;
        Some(Self { iterations, ..self })
    }
}

impl Summary {
    /// How often the loop repeats, if it should be unrolled. `known` gives the constants among values outside it.
    pub fn iterations_to_unroll(&self, draft: &Draft, id: u32, known: impl Fn(Value) -> Option<u32>) -> Option<u32> {
        let Limit(iterations, total) = match draft.construct(id).hint {
            Hint::Keep | Hint::Unlikely => return None,
            Hint::Remove if self.wants_constants || self.stops <= 1 => HINTED_LOOP,
            // Its branches mostly pick a way to load each tile, and go once the counter is known.
            Hint::Remove if self.multiplies_matrices => HINTED_LOOP,
            Hint::None if self.wants_constants => PROFITABLE_LOOP,
            // Such as a filter's loop that skips its middle texel.
            Hint::None if !self.has_lasting_stop && !self.repeats && self.traffic.can_overlap() => LOADING_LOOP,
            _ if self.stops > 1 && self.cost > LONGEST_ITERATION_WITH_BRANCHES => SINGLE_ITERATION,
            // Beyond the two loops' exits.
            Hint::Remove if self.repeats && self.stops > 2 => SINGLE_ITERATION,
            Hint::Remove => HINTED_LOOP_WITH_BRANCHES,
            Hint::None if self.repeats => SINGLE_ITERATION,
            Hint::None if self.traffic.can_overlap() => LOADING_LOOP,
            Hint::None => PLAIN_LOOP,
        };
        let most = iterations.min(total / self.cost.max(1)).max(1);
        let [first, last] = self.exits;
        let mut exits = first.into_iter().chain(last.filter(|_| last != first));
        exits.find_map(|exit| iterations::count(draft, id, exit, most, &known))
    }

    /// Loads cannot move above a branch, so only a loop with no branch but its exit gains. One that waits for constants
    /// may yet be unrolled wholly.
    pub fn grouping(&self, draft: &Draft, id: u32) -> Option<Grouping> {
        let is_free = matches!(draft.construct(id).hint, Hint::None | Hint::Remove);
        let gains =
            is_free && self.stops == 1 && !self.holds_loops && !self.wants_constants && self.traffic.can_overlap();
        let counter = self.exits[0].filter(|_| gains).and_then(|exit| Counter::of(draft, id, exit))?;
        // Lanes that leave the groups at different times meet in the rest, each in an iteration of its own.
        if self.needs_lockstep && !(is_uniform(draft, counter.param) && is_uniform(draft, counter.limit)) {
            return None;
        }
        let trips = draft.facts(counter.limit).bound / draft.constant(counter.step).unwrap_or(1).max(1);
        Grouping { counter, iterations: trips.min(GROUP.0), cost: self.cost.max(1) }.within(&mut { GROUP.1 })
    }
}

impl Costs {
    /// Whether a value depends only on the counters of loops that are about to be unrolled.
    pub fn becomes_constant(&self, draft: &Draft, value: Value) -> bool {
        follows_counters(draft, value, |id| self.of(id).iterations.is_some())
    }

    /// Whether it would be constant if all loops were unrolled.
    pub(super) fn follows_any_counters(&self, draft: &Draft, value: Value) -> bool {
        follows_counters(draft, value, |_| true)
    }
}

/// `counts` says which loops' `Param`s may be counters.
fn follows_counters(draft: &Draft, value: Value, counts: impl Fn(u32) -> bool) -> bool {
    let (mut sources, mut found, mut visited) = ([value; FORESIGHT], usize::from(!draft.info(value).constant), 0);
    while let Some(&source) = sources[..found].get(visited) {
        visited += 1;
        let Inst { op, imm, .. } = *draft.inst(source);
        let is_derived = match op {
            Op::Param if draft.construct(imm).op == Op::Loop => counts(imm),
            // It carries a counter out of an inner loop.
            Op::Param => draft.construct(imm).jumps == 1,
            _ => op.class() == Class::Pure && !draft.info(source).is_invariant,
        };
        if !is_derived {
            return false;
        }
        for &part in draft.args(source).iter().filter(|&&part| !draft.info(part).constant) {
            if !sources[..found].contains(&part) {
                let Some(place) = sources.get_mut(found) else { return false };
                (*place, found) = (part, found + 1);
            }
        }
    }
    true
}
