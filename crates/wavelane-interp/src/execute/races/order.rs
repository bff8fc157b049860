//! The happens-before relation for one class of memory.
//!
//! A release fence records the lane's own accesses, and those already ordered before it, in a vector clock. A barrier
//! or an atomic carries that clock to other lanes, where it is pending until they acquire it. Each of these steps has a
//! scope.

use std::mem::take;
use std::ops::{Range, RangeInclusive};

use super::clock::{Agent, Clock, Time};
use crate::semantics::{Scope, Semantics};

/// The scopes that hold more than one invocation. Arrays by scope are in this order.
const SCOPES: [Scope; 3] = [Scope::Subgroup, Scope::Workgroup, Scope::Device];
const SUBGROUP: usize = 0;
const WORKGROUP: usize = 1;
const DEVICE: usize = 2;

/// The indices of the scopes that `scope` includes.
fn within(scope: Scope) -> Range<usize> {
    0..SCOPES.partition_point(|&other| other <= scope)
}

/// What a lane's last release fence at some scope covers.
#[derive(Clone, Default)]
struct Released {
    others: Clock,
    /// For the lane's own accesses.
    time: Time,
    /// The fence also acquired. GLSL and HLSL promise that such a fence and then a barrier are enough.
    is_full: bool,
}

#[derive(Clone, Default)]
struct Knowledge {
    known: Clock,
    released: [Released; 3],
    pending: [Clock; 3],
}

impl Knowledge {
    fn acquire(&mut self, scope: Scope, running: Agent) {
        for pending in &mut self.pending[within(scope)] {
            self.known.join(&take(pending), running);
        }
    }

    fn is(&self, other: &Self) -> bool {
        self.known.is(&other.known)
            && (0..SCOPES.len()).all(|at| {
                let (a, b) = (&self.released[at], &other.released[at]);
                a.others.is(&b.others)
                    && (a.time, a.is_full) == (b.time, b.is_full)
                    && self.pending[at].is(&other.pending[at])
            })
    }
}

/// The lanes of a subgroup that have the same clocks. Most subgroups are one cohort, so a barrier costs little for each
/// lane.
struct Cohort {
    lanes: u64,
    knowledge: Knowledge,
}

/// What the atomic writes to one place have released, since the last write that did not read it.
#[derive(Default)]
pub(super) struct ReleaseSequence {
    /// Each with a scope's index, and the first invocation of the instance of that scope which may acquire it.
    clocks: Vec<(usize, Agent, Clock)>,
}

impl ReleaseSequence {
    pub fn is_empty(&self) -> bool {
        self.clocks.is_empty()
    }
}

pub(super) struct Order {
    /// The widest scope in which this class of memory is shared.
    widest: Scope,
    /// The logarithm of the subgroup size.
    width_bits: u32,
    /// The first invocation of the present workgroup.
    running: Agent,
    /// For each subgroup.
    cohorts: Vec<Vec<Cohort>>,
}

impl Order {
    pub fn new(widest: Scope, subgroups: usize, width: usize) -> Self {
        Self { widest, width_bits: width.ilog2(), running: 0, cohorts: (0..subgroups).map(|_| Vec::new()).collect() }
    }

    pub fn start_workgroup(&mut self, running: Agent) {
        self.running = running;
        for cohorts in &mut self.cohorts {
            cohorts.clear();
            cohorts.push(Cohort { lanes: u64::MAX >> (64 - (1 << self.width_bits)), knowledge: Knowledge::default() });
        }
    }

    /// An invocation's subgroup, and its bit there.
    fn split(&self, invocation: usize) -> (usize, u64) {
        (invocation >> self.width_bits, 1 << (invocation & ((1 << self.width_bits) - 1)))
    }

    fn knowledge(&self, invocation: usize) -> &Knowledge {
        let (subgroup, lane) = self.split(invocation);
        let cohort = self.cohorts[subgroup].iter().find(|cohort| cohort.lanes & lane != 0);
        &cohort.expect("cohorts hold every lane").knowledge
    }

    /// The accesses of others that happen before what an invocation does next.
    pub fn known(&self, invocation: usize) -> &Clock {
        &self.knowledge(invocation).known
    }

    /// Whether an acquire fence at a wide enough scope would order an access.
    pub fn lacks_only_acquire(&self, invocation: usize, agent: Agent, time: Time) -> bool {
        self.knowledge(invocation).pending.iter().any(|pending| pending.covers(agent, time))
    }

    /// Changes the clocks of some lanes of a subgroup.
    fn update(&mut self, subgroup: usize, lanes: u64, mut change: impl FnMut(&mut Knowledge)) {
        let cohorts = &mut self.cohorts[subgroup];
        for index in 0..cohorts.len() {
            let (inside, outside) = (cohorts[index].lanes & lanes, cohorts[index].lanes & !lanes);
            if inside != 0 {
                if outside != 0 {
                    cohorts.push(Cohort { lanes: outside, knowledge: cohorts[index].knowledge.clone() });
                    cohorts[index].lanes = inside;
                }
                change(&mut cohorts[index].knowledge);
            }
        }
        cohorts.dedup_by(|later, earlier| {
            let is_same = later.knowledge.is(&earlier.knowledge);
            earlier.lanes |= if is_same { later.lanes } else { 0 };
            is_same
        });
    }

    /// All that some lanes have released.
    fn gather(&self, into: &mut Clock, subgroup: usize, lanes: u64, released: &Released) {
        let first = self.running + ((subgroup as Agent) << self.width_bits);
        into.join(&Clock::of_lanes(first, self.width_bits, lanes, released.time), self.running);
        into.join(&released.others, self.running);
    }

    pub fn fence(&mut self, subgroup: usize, lanes: u64, semantics: Semantics, time: Time) {
        let (scope, running) = (semantics.scope.min(self.widest), self.running);
        self.update(subgroup, lanes, |knowledge| {
            if semantics.acquire {
                knowledge.acquire(scope, running);
            }
            if semantics.release {
                let released = Released { others: knowledge.known.clone(), time, is_full: semantics.acquire };
                knowledge.released[within(scope)].fill(released);
            }
        });
    }

    /// Lanes meet, and pass on what they have released, or seen through atomics, at the scope `at` and above.
    fn meet(&mut self, subgroups: RangeInclusive<usize>, lanes: u64, at: usize) {
        let (mut pool, running) = (Knowledge::default(), self.running);
        for subgroup in subgroups.clone() {
            for cohort in self.cohorts[subgroup].iter().filter(|cohort| cohort.lanes & lanes != 0) {
                for scope in at..SCOPES.len() {
                    let released = &cohort.knowledge.released[scope];
                    self.gather(&mut pool.released[scope].others, subgroup, cohort.lanes & lanes, released);
                    pool.released[scope].is_full |= released.is_full;
                    pool.pending[scope].join(&cohort.knowledge.pending[scope], running);
                }
            }
        }
        let met = pool.released[at].clone();
        (if met.is_full { &mut pool.known } else { &mut pool.pending[at] }).join(&met.others, running);
        for subgroup in subgroups {
            self.update(subgroup, lanes, |knowledge| {
                knowledge.known.join(&pool.known, running);
                knowledge.released[at..].clone_from_slice(&pool.released[at..]);
                knowledge.pending[at..].clone_from_slice(&pool.pending[at..]);
                // Every lane of the workgroup now has these clocks, so releases at workgroup scope or below need not
                // carry them again.
                if at == WORKGROUP {
                    knowledge.released[..DEVICE].fill(Released::default());
                }
            });
        }
    }

    /// `semantics` are the barrier's, if they cover this class.
    pub fn subgroup_barrier(&mut self, subgroup: usize, lanes: u64, semantics: Option<Semantics>, time: Time) {
        semantics.inspect(|&semantics| self.fence(subgroup, lanes, semantics, time));
        self.meet(subgroup..=subgroup, lanes, SUBGROUP);
        semantics.inspect(|&semantics| self.fence(subgroup, lanes, Semantics { release: false, ..semantics }, time));
    }

    /// Lanes that miss the barrier count as present. That is a fault of its own, and hardware orders them anyway.
    pub fn workgroup_barrier(&mut self, semantics: Option<Semantics>, time: Time) {
        let all = 0..=self.cohorts.len() - 1;
        for subgroup in all.clone() {
            match semantics {
                Some(wide) if wide.scope >= Scope::Workgroup && wide.release => {
                    self.fence(subgroup, u64::MAX, wide, time)
                }
                _ => self.subgroup_barrier(subgroup, u64::MAX, semantics, time),
            }
        }
        self.meet(all.clone(), u64::MAX, WORKGROUP);
        if let Some(semantics) = semantics.filter(|semantics| semantics.acquire && !semantics.release) {
            all.for_each(|subgroup| self.fence(subgroup, u64::MAX, semantics, time));
        }
    }

    /// The first invocation of the instance of a scope that holds `invocation`.
    fn instance(&self, scope: usize, invocation: usize) -> Agent {
        [self.running + (invocation >> self.width_bits << self.width_bits) as Agent, self.running, 0][scope]
    }

    /// An atomic reads from a release sequence. It acquires at once if `acquires`, and else at the next fence.
    pub fn read(&mut self, invocation: usize, sequence: &ReleaseSequence, scope: Scope, acquires: bool) {
        let ((subgroup, lane), running) = (self.split(invocation), self.running);
        for (at, instance, clock) in &sequence.clocks {
            if SCOPES[*at] <= scope && *instance == self.instance(*at, invocation) {
                self.update(subgroup, lane, |knowledge| {
                    (if acquires { &mut knowledge.known } else { &mut knowledge.pending[*at] }).join(clock, running);
                });
            }
        }
    }

    /// An atomic write carries the lane's last release fences, or all that it has done up to `releases`.
    pub fn write(&self, invocation: usize, sequence: &mut ReleaseSequence, scope: Scope, releases: Option<Time>) {
        let ((subgroup, lane), knowledge) = (self.split(invocation), self.knowledge(invocation));
        let own = releases.map(|time| Released { others: knowledge.known.clone(), time, is_full: false });
        sequence.clocks.retain(|&(at, instance, _)| at == DEVICE || instance >= self.running);
        for at in within(scope.min(self.widest)) {
            let (released, instance) = (own.as_ref().unwrap_or(&knowledge.released[at]), self.instance(at, invocation));
            if released.time == 0 && released.others.is_empty() {
                continue;
            }
            let position = sequence.clocks.iter().position(|entry| (entry.0, entry.1) == (at, instance));
            let position = position.unwrap_or_else(|| {
                sequence.clocks.push((at, instance, Clock::default()));
                sequence.clocks.len() - 1
            });
            self.gather(&mut sequence.clocks[position].2, subgroup, lane, released);
        }
    }
}
