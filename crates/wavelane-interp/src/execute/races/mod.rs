//! Finds data races as Vulkan's memory model defines them: two accesses to one byte by different invocations, of
//! which one writes, that are not both atomic at a wide enough scope, and that no happens-before relation orders.
//!
//! [`order`] keeps that relation in vector clocks, and [`shadow`] the accesses to compare with. docs/interpreter.md
//! lists where the rules differ from the model's.

mod clock;
mod explain;
mod order;
mod shadow;
mod watched;

use rustc_hash::FxHashMap;

use self::clock::{Agent, Clock, LOCAL_BITS, Time};
use self::order::{Order, ReleaseSequence};
use self::shadow::{Full, Kind, Shadow, Touch};
use self::watched::Watched;
use crate::semantics::{Class, Scope, Semantics};
use crate::step::Step;
use crate::{Dispatch, Origin, Program};

/// One lane's access to a scalar.
#[derive(Clone, Copy)]
pub(super) struct Event {
    /// `None` for shared memory.
    pub origin: Option<Origin>,
    /// An offset in shared memory, or the host's address of a buffer's byte, which is the same through every view.
    pub address: usize,
    pub size: usize,
    pub invocation: usize,
    pub step: usize,
    pub reads: bool,
    pub writes: bool,
    /// Whether the bytes are different afterwards.
    pub changes: bool,
    pub atomic: Option<Semantics>,
    /// The lane stands for its whole subgroup, which accesses a matrix.
    pub is_for_subgroup: bool,
}

impl Event {
    fn class(&self) -> Class {
        match self.origin {
            None => Class::Shared,
            Some(Origin::Image(_)) => Class::Images,
            Some(_) => Class::Buffers,
        }
    }

    fn kind(&self) -> Kind {
        match (self.writes, self.atomic.is_some()) {
            (true, false) => Kind::Write,
            (true, true) => Kind::AtomicWrite,
            (false, false) => Kind::Read,
            (false, true) => Kind::AtomicRead,
        }
    }
}

/// The earlier of two accesses that race.
#[derive(Clone, Copy)]
pub(super) struct Race {
    touch: Touch,
    kind: Kind,
}

pub(super) enum Problem {
    Race(Race),
    OutOfMemory,
}

impl From<Full> for Problem {
    fn from(Full: Full) -> Self {
        Self::OutOfMemory
    }
}

/// When a barrier or a fence ran, for a report to say why it did not help.
#[derive(Clone, Copy, Default)]
struct Mark {
    time: Time,
    step: usize,
}

/// Arrays of two are by [`Class::space`].
pub(super) struct Races<'a> {
    program: &'a Program,
    watched: Watched,
    group: u32,
    now: Time,
    /// By class. A kernel without images has none for them.
    orders: Vec<Order>,
    shadows: [Shadow; 2],
    /// By the space and address of an atomic, and then by the class that is released.
    sequences: [FxHashMap<usize, [ReleaseSequence; 3]>; 2],
    last_barrier: Mark,
    /// For each subgroup.
    last_subgroup_barriers: Vec<Mark>,
    last_fences: Vec<Mark>,
}

impl<'a> Races<'a> {
    /// `written` are the indices of the buffers at the bindings that the program writes.
    pub fn new(program: &'a Program, dispatch: &Dispatch, written: impl Iterator<Item = usize>) -> Self {
        let subgroups = program.subgroups();
        let scopes =
            &[Scope::Workgroup, Scope::Device, Scope::Device][..if program.resources.is_empty() { 2 } else { 3 }];
        Self {
            program,
            watched: Watched::new(program, dispatch, written),
            group: 0,
            now: 0,
            orders: scopes.iter().map(|&scope| Order::new(scope, subgroups, program.subgroup_size)).collect(),
            shadows: Default::default(),
            sequences: Default::default(),
            last_barrier: Mark::default(),
            last_subgroup_barriers: vec![Mark::default(); subgroups],
            last_fences: vec![Mark::default(); subgroups],
        }
    }

    /// `group` counts the workgroups that have run.
    pub fn start_workgroup(&mut self, group: u32) {
        (self.group, self.now, self.last_barrier) = (group, 1, Mark::default());
        self.orders.iter_mut().for_each(|order| order.start_workgroup(Agent::from(group) << LOCAL_BITS));
        self.sequences[Class::Shared.space()].clear();
        self.last_subgroup_barriers.fill(Mark::default());
        self.last_fences.fill(Mark::default());
    }

    /// Ends the present time, so that a release covers no later access.
    fn tick(&mut self, step: usize) -> Mark {
        let time = self.now;
        self.now = time.saturating_add(1);
        Mark { time, step }
    }

    pub fn fence(&mut self, step: usize, subgroup: usize, lanes: u64, semantics: Semantics) {
        let mark = self.tick(step);
        self.last_fences[subgroup] = mark;
        for (_, order) in Class::ALL.into_iter().zip(&mut self.orders).filter(|it| semantics.covers(it.0)) {
            order.fence(subgroup, lanes, semantics, mark.time);
        }
    }

    pub fn subgroup_barrier(&mut self, step: usize, subgroup: usize, lanes: u64, semantics: Semantics) {
        let mark = self.tick(step);
        self.last_subgroup_barriers[subgroup] = mark;
        for (class, order) in Class::ALL.into_iter().zip(&mut self.orders) {
            order.subgroup_barrier(subgroup, lanes, semantics.covers(class).then_some(semantics), mark.time);
        }
    }

    pub fn workgroup_barrier(&mut self, step: usize, semantics: Semantics) {
        self.last_barrier = self.tick(step);
        for (class, order) in Class::ALL.into_iter().zip(&mut self.orders) {
            order.workgroup_barrier(semantics.covers(class).then_some(semantics), self.last_barrier.time);
        }
    }

    /// Whether the dispatch may write a buffer's bytes, by the host's address. No others can race.
    pub fn watches(&self, address: usize, size: usize) -> bool {
        self.watched.overlaps(address..address + size)
    }

    /// Checks and records an access. It is recorded even if it races.
    pub fn access(&mut self, event: &Event) -> Result<(), Problem> {
        let sequences = &mut self.sequences[event.class().space()];
        if !event.reads && !sequences.is_empty() {
            sequences.remove(&event.address);
        }
        let Some(semantics) = event.atomic else { return self.record(event, false) };

        let mut sequence =
            if sequences.is_empty() { None } else { sequences.remove(&event.address) }.unwrap_or_default();
        for (class, order) in Class::ALL.into_iter().zip(&mut self.orders) {
            let acquires = semantics.acquire && semantics.covers(class);
            order.read(event.invocation, &sequence[class as usize], semantics.scope, acquires);
        }
        let is_used = |sequence: &[ReleaseSequence; 3]| sequence.iter().any(|part| !part.is_empty());
        let outcome = self.record(event, event.writes && is_used(&sequence));
        if event.writes {
            let time = semantics.release.then(|| self.tick(event.step).time);
            for (class, order) in Class::ALL.into_iter().zip(&self.orders) {
                let releases = time.filter(|_| semantics.covers(class));
                order.write(event.invocation, &mut sequence[class as usize], semantics.scope, releases);
            }
        }
        if is_used(&sequence) {
            self.sequences[event.class().space()].insert(event.address, sequence);
        }
        outcome
    }

    /// An update that continues a release sequence `supersedes` those before it: whoever is ordered after it has seen
    /// them too. That lets the last workgroup to arrive reset the counter with a plain store.
    fn record(&mut self, event: &Event, supersedes: bool) -> Result<(), Problem> {
        let (class, kind) = (event.class(), event.kind());
        let buffer = if let Some(Origin::Buffer(index) | Origin::Image(index)) = event.origin {
            index.try_into().ok()
        } else {
            None
        };
        let touch = Touch {
            group: self.group,
            time: self.now,
            step: event.step as u32,
            invocation: event.invocation as u16,
            buffer: buffer.unwrap_or(u16::MAX),
        };
        let judge =
            Judge { program: self.program, event, touch, known: self.orders[class as usize].known(event.invocation) };
        let rivals: &[Kind] = if event.writes {
            &[Kind::Write, Kind::AtomicWrite, Kind::Read, Kind::AtomicRead]
        } else {
            &[Kind::Write, Kind::AtomicWrite]
        };
        let (mut race, mut address) = (None, event.address);
        let piece = 1 << (event.size | event.address).trailing_zeros();
        while address < event.address + event.size {
            let page = self.shadows[class.space()].page(address)?;
            for cell in page.cells(address, piece)? {
                for &rival in rivals.iter().filter(|&&rival| page.has(rival)) {
                    let found = page.witnesses(rival, cell).into_iter().find(|&earlier| judge.races(earlier, rival));
                    race = race.or(found.map(|touch| Race { touch, kind: rival }));
                }
                let other = if supersedes { Touch::default() } else { judge.farthest(page.witnesses(kind, cell)) };
                page.set(kind, cell, [touch, other])?;
            }
            address += piece;
        }
        race.map_or(Ok(()), |race| Err(Problem::Race(race)))
    }
}

/// Compares one access with earlier ones.
struct Judge<'a> {
    program: &'a Program,
    event: &'a Event,
    touch: Touch,
    known: &'a Clock,
}

impl Judge<'_> {
    fn is_ordered(&self, earlier: Touch) -> bool {
        !earlier.exists()
            || earlier.agent() == self.touch.agent()
            // Each workgroup has shared memory of its own.
            || earlier.group != self.touch.group && self.event.class() == Class::Shared
            || self.known.covers(earlier.agent(), earlier.time)
    }

    /// The smallest scope that holds both invocations.
    fn distance(&self, earlier: Touch) -> Scope {
        if earlier.group != self.touch.group {
            Scope::Device
        } else if usize::from(earlier.invocation ^ self.touch.invocation) >= self.program.subgroup_size {
            Scope::Workgroup
        } else {
            Scope::Subgroup
        }
    }

    fn races(&self, earlier: Touch, kind: Kind) -> bool {
        if self.is_ordered(earlier) {
            return false;
        }
        let steps = &self.program.code.steps;
        let is_store = |step: &Step| matches!(step, Step::Store { .. } | Step::MatrixStore(_) | Step::ImageWrite(_));
        match (&steps[earlier.step as usize], &steps[self.event.step], self.event.atomic) {
            // A subgroup's accesses to matrices follow one another, as those of one lane do.
            (Step::MatrixLoad(_) | Step::MatrixStore(_), _, _)
                if self.event.is_for_subgroup && self.distance(earlier) == Scope::Subgroup =>
            {
                false
            }
            // Stores that agree leave the same value in any order. Others race even if they are volatile.
            (earlier, later, _) if is_store(earlier) && is_store(later) => self.event.changes,
            (step, _, Some(semantics)) if kind.is_atomic() => {
                let scope = if let Step::Atomic { atomic, .. } = step { atomic.semantics.scope } else { Scope::Device };
                scope.min(semantics.scope) < self.distance(earlier)
            }
            _ => true,
        }
    }

    /// Which of two earlier accesses to remember along with this one. One that is ordered before this access can be
    /// dropped, since whatever races with it also races with this access. Of two unordered ones, the one from the more
    /// distant invocation is kept, since a barrier that orders it also orders the nearer.
    fn farthest(&self, [last, other]: [Touch; 2]) -> Touch {
        match (self.is_ordered(last), self.is_ordered(other)) {
            (true, true) => Touch::default(),
            (false, false) if self.distance(last) > self.distance(other) => last,
            (false, true) => last,
            (_, false) => other,
        }
    }
}
