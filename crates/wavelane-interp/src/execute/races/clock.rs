//! A vector clock over all the invocations of a dispatch, as a persistent binary trie.
//!
//! Clocks that derive from one another share their nodes, so a join costs about as much as they differ. That keeps a
//! chain through 100,000 workgroups near linear.

use std::rc::Rc;

/// Counts the barriers, fences and releases of one workgroup, from 1.
pub(super) type Time = u32;

/// An invocation's number in the dispatch: its workgroup's ordinal, then its local index in the low bits.
pub(super) type Agent = u64;
pub(super) const LOCAL_BITS: u32 = 10;

/// After so many pairs of nodes, a join takes the latest time for whole runs of workgroups that have ended. That may
/// hide a race, and never invents one.
const JOIN_BUDGET: u32 = 512;

/// For each invocation, the time up to which its accesses are covered.
#[derive(Clone, Default)]
pub(super) struct Clock(Option<Rc<Node>>);

/// The `1 << level` invocations from `first`, which is a multiple of that.
struct Node {
    first: Agent,
    level: u32,
    /// Holds for all of them.
    time: Time,
    /// The latest time here or below.
    latest: Time,
    halves: [Clock; 2],
}

impl Node {
    fn holds(&self, agent: Agent) -> bool {
        (agent ^ self.first) >> self.level == 0
    }

    fn side(&self, agent: Agent) -> usize {
        (agent >> self.level.saturating_sub(1) & 1) as usize
    }
}

impl Clock {
    fn node(first: Agent, level: u32, time: Time, halves: [Self; 2]) -> Self {
        let whole = |half: &Self| half.0.as_ref().filter(|node| node.level + 1 == level).map_or(0, |node| node.time);
        let time = time.max(whole(&halves[0]).min(whole(&halves[1])));
        let halves = halves.map(|half| if half.latest() > time { half } else { Self::default() });
        let latest = time.max(halves[0].latest()).max(halves[1].latest());
        Self(Some(Rc::new(Node { first, level, time, latest, halves })))
    }

    /// Covers some of the `1 << level` lanes from `first`, a bit each.
    pub fn of_lanes(first: Agent, level: u32, lanes: u64, time: Time) -> Self {
        let all = u64::MAX >> (64 - (1 << level));
        if lanes & all == 0 || time == 0 {
            return Self::default();
        } else if lanes & all == all {
            return Self::node(first, level, time, Default::default());
        }
        match [0, 1 << (level - 1)].map(|skip| Self::of_lanes(first + skip, level - 1, lanes >> skip, time)) {
            [only, Self(None)] | [Self(None), only] => only,
            halves => Self::node(first, level, 0, halves),
        }
    }

    fn latest(&self) -> Time {
        self.0.as_ref().map_or(0, |node| node.latest)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Whether they are the same object, which is a cheap proof that they are equal.
    pub fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }

    pub fn covers(&self, agent: Agent, time: Time) -> bool {
        let mut clock = self;
        while let Some(node) = clock.0.as_deref().filter(|node| node.holds(agent)) {
            if time <= node.time {
                return true;
            }
            clock = &node.halves[node.side(agent)];
        }
        false
    }

    /// Takes the later time for each invocation. `running` is the first invocation of the present workgroup.
    pub fn join(&mut self, other: &Self, running: Agent) {
        if !other.is_empty() {
            *self = Join { budget: JOIN_BUDGET, running }.of(self, other);
        }
    }
}

struct Join {
    budget: u32,
    running: Agent,
}

impl Join {
    /// Gives back one of the two where it can, so that they go on sharing.
    fn of(&mut self, left: &Clock, right: &Clock) -> Clock {
        let (a, b) = match (&left.0, &right.0) {
            (Some(a), Some(b)) if !Rc::ptr_eq(a, b) => (a, b),
            (None, _) => return right.clone(),
            _ => return left.clone(),
        };
        if a.level < b.level {
            return self.of(right, left);
        }
        if !a.holds(b.first) {
            let level = (a.first ^ b.first).ilog2() + 1;
            let halves = if a.first < b.first { [left, right] } else { [right, left] };
            return Clock::node(a.first >> level << level, level, 0, halves.map(Clock::clone));
        }
        if a.level == b.level && a.latest <= b.time {
            return right.clone();
        } else if b.latest <= a.time {
            return left.clone();
        } else if self.budget == 0 && a.first + (1 << a.level) <= self.running {
            return Clock::node(a.first, a.level, a.latest.max(b.latest), Default::default());
        }
        self.budget = self.budget.saturating_sub(1);

        let (mut time, mut halves) = (a.time, a.halves.clone());
        if a.level == b.level {
            time = time.max(b.time);
            halves = [0, 1].map(|side| self.of(&a.halves[side], &b.halves[side]));
        } else {
            halves[a.side(b.first)] = self.of(&a.halves[a.side(b.first)], right);
        }
        let equals = |node: &Node| {
            let same = |side: usize| halves[side].is(&node.halves[side]) || halves[side].latest() <= time;
            node.level == a.level && node.time == time && same(0) && same(1)
        };
        match () {
            () if equals(b) => right.clone(),
            () if equals(a) => left.clone(),
            () => Clock::node(a.first, a.level, time, halves),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const AGENTS: usize = 512;

    fn times(clock: &Clock) -> Vec<Time> {
        (0..AGENTS as Agent).map(|agent| (1..).take_while(|&time| clock.covers(agent, time)).count() as Time).collect()
    }

    #[test]
    fn joins_agree_with_plain_vectors() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut clocks = vec![(Clock::default(), vec![0; AGENTS]); 6];
        for round in 0..1500 {
            let (other, plain) = if random.bool() {
                random.choice(&clocks).unwrap().clone()
            } else {
                let (first, time) = (random.usize(..AGENTS / 32) * 32, random.u32(..4 + round / 100));
                let lanes = [u64::MAX, random.u64(..), 1 << random.u8(..32)][random.usize(..3)];
                let is_in = |agent: usize| (first..first + 32).contains(&agent) && lanes >> (agent - first) & 1 == 1;
                let plain = (0..AGENTS).map(|agent| if is_in(agent) { time } else { 0 }).collect();
                (Clock::of_lanes(first as Agent, 5, lanes, time), plain)
            };
            let (clock, expected) = &mut clocks[random.usize(..6)];
            clock.join(&other, 0);
            expected.iter_mut().zip(plain).for_each(|(time, other)| *time = other.max(*time));
            assert_eq!(&times(clock), expected);
        }
    }

    #[test]
    fn a_join_over_its_budget_loses_nothing_and_keeps_the_running_workgroup_exact() {
        let every_third = |start| {
            (start..9000).step_by(3).fold(Clock::default(), |mut clock, agent| {
                clock.join(&Clock::of_lanes(agent, 0, 1, 1), 0);
                clock
            })
        };
        let mut clock = every_third(0);
        clock.join(&every_third(1), 8192);
        assert!((0..9000).all(|agent| agent % 3 == 2 || clock.covers(agent, 1)));
        assert!(clock.covers(8000, 1) && (8192..9000).all(|agent| agent % 3 != 2 || !clock.covers(agent, 1)));
    }
}
