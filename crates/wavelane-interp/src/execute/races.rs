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

/// Accesses of one kind, which do not race with each other. Two stand for all.
#[derive(Clone, Copy, Default)]
struct Witnesses {
    last: Touch,
    /// One by someone else, from another subgroup if there was one.
    other: Touch,
}

/// Each kind is kept apart, so that an atomic never hides a plain access.
#[derive(Clone, Copy, Default)]
struct History {
    write: Touch,
    reads: Witnesses,
    atomic_reads: Witnesses,
    atomic_writes: Witnesses,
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

impl Witnesses {
    fn add(&mut self, touch: Touch, clock: &Clock) {
        let is_foreign = self.other.time >= clock.workgroup_barrier
            && self.other.invocation / clock.width != touch.invocation / clock.width;
        if self.last.invocation != touch.invocation && !is_foreign {
            self.other = self.last;
        }
        self.last = touch;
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
            let check = |touches: &[Touch], earlier_wrote| {
                let unordered = touches.iter().find(|&&earlier| !clock.orders(earlier, touch));
                unordered.map_or(Ok(()), |&earlier| Err(Race { earlier, earlier_wrote }))
            };
            let History { write, reads, atomic_reads, atomic_writes } = history;
            if effect != Effect::Rewrite {
                check(&[*write, atomic_writes.last, atomic_writes.other], true)?;
            }
            if effect != Effect::Read {
                check(&[reads.last, reads.other, atomic_reads.last, atomic_reads.other], false)?;
            }
            match (effect, touch.atomic) {
                (Effect::Read, false) => reads.add(touch, clock),
                (Effect::Read, true) => atomic_reads.add(touch, clock),
                (_, false) => *write = touch,
                (_, true) => atomic_writes.add(touch, clock),
            }
        }
        Ok(())
    }
}
