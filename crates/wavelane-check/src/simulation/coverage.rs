//! What the runs so far have not seen, although other inputs might bring it about.

use std::collections::{BTreeMap, BTreeSet};

use super::constructs::ConstructId;
use super::{Accessed, Simulator, Taint};
use crate::graph::BlockId;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Goal {
    /// An edge of a branch: its function, its block and its position.
    Edge(usize, BlockId, usize),
    /// A loop's body runs twice, so that one iteration meets the next.
    Repeat(usize, ConstructId),
    /// A loop's body runs, and the loop then ends by itself.
    Finish(usize, ConstructId),
    /// A loop ends at its first test.
    Skip(usize, ConstructId),
    /// An access stays in bounds.
    InBounds(u32),
}

/// The first chance to meet a goal.
#[derive(Clone, Copy)]
pub(super) struct Chance {
    /// The inputs that decided it, and the number of the run.
    pub inputs: u64,
    pub run: usize,
    is_met: bool,
    /// The latest runs in which it could have been met, and in which it was.
    last_seen: usize,
    last_met: Option<usize>,
}

pub(super) struct Coverage {
    goals: BTreeMap<Goal, Chance>,
    /// By access.
    has_run: Vec<bool>,
    /// The branches that decide whether a barrier comes.
    barrier_choices: BTreeSet<(usize, BlockId)>,
    /// The number of the current run.
    pub run: usize,
    /// How many different accesses have run.
    pub progress: usize,
    /// How many goals have been met.
    pub met: usize,
}

impl Coverage {
    pub fn new(accesses: usize) -> Self {
        let has_run = vec![false; accesses];
        Self { goals: BTreeMap::new(), has_run, barrier_choices: BTreeSet::new(), run: 0, progress: 0, met: 0 }
    }

    fn note(&mut self, goal: Goal, inputs: u64, is_met: bool) {
        if inputs != 0 {
            let first = Chance { inputs, run: self.run, is_met: false, last_seen: self.run, last_met: None };
            let chance = self.goals.entry(goal).or_insert(first);
            (chance.last_seen, chance.last_met) = (self.run, is_met.then_some(self.run).or(chance.last_met));
            self.met += usize::from(is_met && !std::mem::replace(&mut chance.is_met, true));
        }
    }

    pub fn note_access(&mut self, accessed: &Accessed) {
        let is_in_bounds = accessed.stray.is_none();
        self.progress +=
            usize::from(is_in_bounds && !std::mem::replace(&mut self.has_run[accessed.access as usize], true));
        let inputs = (accessed.taint | accessed.guard.varying).inputs;
        if !is_in_bounds {
            self.note(Goal::InBounds(accessed.access), inputs, false);
        }
    }

    pub fn note_edge(&mut self, function: usize, block: BlockId, edge: usize, taint: Taint, is_taken: bool) {
        self.note(Goal::Edge(function, block, edge), taint.inputs, is_taken);
    }

    pub fn note_barrier_choice(&mut self, function: usize, block: BlockId) {
        self.barrier_choices.insert((function, block));
    }

    /// `tests` is how often the loop's header ran, or `None` if the loop was cut short.
    pub fn note_loop(&mut self, function: usize, construct: ConstructId, exits: Taint, tests: Option<u32>) {
        self.note(Goal::Repeat(function, construct), exits.inputs, tests.is_none_or(|tests| tests > 2));
        self.note(Goal::Finish(function, construct), exits.inputs, tests > Some(1));
        self.note(Goal::Skip(function, construct), exits.inputs, tests == Some(1));
    }

    /// The current run has reached an access for the first time, so each barrier that it passed is worth skipping again.
    pub fn reopen_barriers(&mut self) {
        for (goal, chance) in &mut self.goals {
            let skips_barrier = match *goal {
                Goal::Edge(function, block, _) => self.barrier_choices.contains(&(function, block)),
                goal => matches!(goal, Goal::Skip(..)),
            };
            if skips_barrier && chance.last_seen == self.run && chance.last_met != Some(self.run) {
                (chance.run, chance.is_met) = (self.run, false);
            }
        }
    }

    /// The goals that are still worth a run.
    pub fn open_goals(&self, simulator: &Simulator<'_>) -> Vec<(Goal, Chance)> {
        let unseen = self.unseen_blocks(simulator);
        let holds_sync =
            |function: usize, construct: ConstructId| simulator.plans[function].slice.holds_sync[construct];
        let matters = |goal: Goal| match goal {
            Goal::Edge(function, block, edge) => {
                let constructs = &simulator.constructs[function];
                let construct = &constructs.all[constructs.of_branch(block)];
                let successors = &simulator.graph.functions[function].block(block).successors;
                let target = successors[edge];
                let next = successors.iter().skip(edge.saturating_sub(1)).take(3).filter(|&&it| it > target).min();
                // About the arm that the edge starts or, if the other arms may leave, all that follows.
                let end = next.copied().unwrap_or(if construct.has_exits() { BlockId::MAX } else { construct.merge });
                let first = unseen[function].partition_point(|&it| it < target);
                unseen[function].get(first).is_some_and(|&it| it < end)
                    || !construct.is_loop && self.barrier_choices.contains(&(function, block))
            }
            Goal::Repeat(..) => simulator.watch.has_barriers,
            Goal::Finish(function, construct) | Goal::Skip(function, construct) => holds_sync(function, construct),
            Goal::InBounds(access) => !self.has_run[access as usize],
        };
        self.goals.iter().filter(|(goal, chance)| !chance.is_met && matters(**goal)).map(|(a, b)| (*a, *b)).collect()
    }

    /// By function, in order: the blocks with a watched access that has never run, or with a call that leads to one.
    fn unseen_blocks(&self, simulator: &Simulator<'_>) -> Vec<Vec<BlockId>> {
        let mut unseen: Vec<Vec<BlockId>> = Vec::new();
        for (index, function) in simulator.graph.functions.iter().enumerate() {
            let is_unseen =
                |&(access, _): &(u32, _)| simulator.watch.has_access(access) && !self.has_run[access as usize];
            let accesses = simulator.graph.accesses_of(index).filter(is_unseen).map(|(_, access)| access.block);
            let calls = (0..function.exit())
                .filter(|&block| function.callee(block).is_some_and(|callee| !unseen[callee].is_empty()));
            let mut blocks: Vec<_> = accesses.chain(calls).collect();
            blocks.sort_unstable();
            unseen.push(blocks);
        }
        unseen
    }
}
