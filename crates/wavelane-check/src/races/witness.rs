//! A conflict as data that outlives its trace.

use wavelane_spirv::Id;

use super::conflicts::{Certainty, Conflict};
use super::remedy::Remedy;
use super::shadow::Mark;
use crate::graph::SyncKind;
use crate::simulation::{ContextKind, Input, Record, Study, Trace, slots_in};

/// How many loops round an access, and how many inputs, a witness names.
const MAX_LOOPS: usize = 3;
const MAX_INPUTS: usize = 3;

pub(crate) struct Race {
    pub earlier: Side,
    pub later: Side,
    /// The address in shared memory.
    pub address: u32,
    pub certainty: Certainty,
    pub remedy: Remedy,
    /// A fence or a barrier between the two that does not order them, and its offset.
    pub near_miss: Option<(SyncKind, u32)>,
    /// The host's inputs that the addresses, or the missing barrier, depend on.
    pub inputs: Vec<Assumption>,
    /// The size of subgroups in the run, if that had any effect.
    pub subgroup_size: Option<usize>,
    /// Further races that the remedy mends, each as its two accesses.
    pub others: Vec<[u32; 2]>,
}

pub(crate) struct Side {
    /// An index into [`Graph::accesses`](crate::graph::Graph::accesses).
    pub access: u32,
    pub lane: u32,
    /// Outermost first.
    pub iterations: Vec<Iteration>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Iteration {
    /// From 1.
    pub number: u32,
    /// The loop's counter, and its value.
    pub counter: Option<(Id, u32)>,
}

pub(crate) struct Assumption {
    pub input: Input,
    /// The offset of an instruction that reads it.
    pub inst: u32,
    /// That of a branch by which it keeps a barrier from coming.
    pub branch: Option<u32>,
    pub value: u32,
}

impl Race {
    pub(super) fn new(study: &Study<'_>, trace: &Trace, conflict: &Conflict, remedy: Remedy) -> Self {
        let Conflict { earlier, later, address, decided, certainty, .. } = *conflict;
        let between = &trace.records[earlier.time()..later.time()];
        let near_misses = between.iter().filter_map(|record| match *record {
            Record::Sync { sync, inst, .. } => Some((sync, inst)),
            _ => None,
        });
        let (inputs, taint) =
            (study.inputs.borrow(), trace.access(earlier.time()).taint | trace.access(later.time()).taint);
        let assumption = |slot: usize| Assumption {
            input: inputs.slots[slot].input,
            inst: inputs.slots[slot].inst,
            branch: between.iter().rev().find_map(|record| match *record {
                Record::Decision { taint, inst } if taint.inputs >> slot & 1 != 0 => Some(inst),
                _ => None,
            }),
            value: inputs.value(slot, &trace.scenario),
        };
        Self {
            earlier: Side::new(trace, earlier),
            later: Side::new(trace, later),
            address,
            certainty,
            remedy,
            near_miss: near_misses.min_by_key(|(sync, _)| *sync == SyncKind::Fence),
            inputs: slots_in((taint | decided).inputs)
                .filter(|&slot| !matches!(inputs.slots[slot].input, Input::Written(_)))
                .take(MAX_INPUTS)
                .map(assumption)
                .collect(),
            subgroup_size: trace.uses_subgroups.then_some(trace.subgroup_size),
            others: Vec::new(),
        }
    }
}

impl Side {
    fn new(trace: &Trace, mark: Mark) -> Self {
        let accessed = trace.access(mark.time());
        let iterations = trace.outwards(accessed.context).filter_map(|context| {
            let ContextKind::Iteration(number, counter) = &context.kind else { return None };
            let counter = counter.as_ref().filter(|(_, value)| !value.taint.is_arbitrary());
            Some(Iteration {
                number: *number,
                counter: counter.map(|(name, value)| (*name, value.get(mark.lane.into()))),
            })
        });
        let mut iterations: Vec<_> = iterations.take(MAX_LOOPS).collect();
        iterations.reverse();
        Self { access: accessed.access, lane: mark.lane.into(), iterations }
    }
}
