//! Finds accesses to shared memory that no barrier orders.
//!
//! Time advances at each barrier. An earlier access is ordered before the present one if the same invocation made
//! it, if a workgroup barrier came since, or if the same subgroup made it and has passed a subgroup barrier since.

use std::ops::Range;

#[derive(Clone, Copy, Default)]
pub(super) struct Touch {
    time: u64,
    pub step: u32,
    pub invocation: u16,
    atomic: bool,
}

#[derive(Clone, Copy, Default)]
struct History {
    write: Touch,
    read: Touch,
    /// A read by someone else than the last reader, from another subgroup if there was one.
    other_read: Touch,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    Read,
    Write,
    /// A write of the value that is there already, as when every lane stores one uniform value.
    Rewrite,
}

pub(super) struct Race {
    pub earlier: Touch,
    pub earlier_wrote: bool,
}

pub(super) struct Races {
    histories: Vec<History>,
    clock: Clock,
}

struct Clock {
    width: u16,
    now: u64,
    workgroup_barrier: u64,
    subgroup_barriers: Vec<u64>,
}

impl Clock {
    fn orders(&self, earlier: Touch, later: Touch) -> bool {
        let subgroup = later.invocation / self.width;
        earlier.time < self.workgroup_barrier
            || earlier.invocation == later.invocation
            || earlier.atomic && later.atomic
            || earlier.invocation / self.width == subgroup
                && earlier.time < self.subgroup_barriers[usize::from(subgroup)]
    }
}

impl Races {
    pub fn new(granules: usize, subgroups: usize, width: usize) -> Self {
        let clock = Clock { width: width as u16, now: 0, workgroup_barrier: 0, subgroup_barriers: vec![0; subgroups] };
        Self { histories: vec![History::default(); granules], clock }
    }

    pub fn workgroup_barrier(&mut self) {
        self.clock.now += 1;
        self.clock.workgroup_barrier = self.clock.now;
    }

    pub fn subgroup_barrier(&mut self, subgroup: usize) {
        self.clock.now += 1;
        self.clock.subgroup_barriers[subgroup] = self.clock.now;
    }

    pub fn touch(&self, step: usize, invocation: usize, atomic: bool) -> Touch {
        Touch { time: self.clock.now, step: step as u32, invocation: invocation as u16, atomic }
    }

    pub fn record(&mut self, granules: Range<usize>, touch: Touch, effect: Effect) -> Result<(), Race> {
        let clock = &self.clock;
        for history in &mut self.histories[granules] {
            if effect != Effect::Rewrite && !clock.orders(history.write, touch) {
                return Err(Race { earlier: history.write, earlier_wrote: true });
            }
            if effect == Effect::Read {
                let foreign = |read: Touch| {
                    read.time >= clock.workgroup_barrier
                        && read.invocation / clock.width != touch.invocation / clock.width
                };
                if history.read.invocation != touch.invocation && !foreign(history.other_read) {
                    history.other_read = history.read;
                }
                history.read = touch;
            } else {
                let reads = [history.read, history.other_read];
                if let Some(earlier) = reads.into_iter().find(|&read| !clock.orders(read, touch)) {
                    return Err(Race { earlier, earlier_wrote: false });
                }
                history.write = touch;
            }
        }
        Ok(())
    }
}
