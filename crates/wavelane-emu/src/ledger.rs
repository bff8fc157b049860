//! Threads finish batches of workgroups in any order. The ledger evaluates their events in launch order, so that the
//! reported faults do not depend on thread timing.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use wavelane_memory::AddressSpace;

use crate::access::{ByteSet, stale_scalar_load};
use crate::bugs::{Event, Place};
use crate::error::{Cause, Trap};
use crate::launch::Launch;

/// What one thread did in some consecutive workgroups.
pub(crate) struct Batch {
    pub workgroups: Range<u64>,
    pub steps: u64,
    pub events: Vec<(Place, Event)>,
    pub written: ByteSet,
}

pub(crate) type Finding = (Place, Box<Trap>);

pub(crate) struct Ledger<'a> {
    launch: &'a Launch<'a>,
    memory: &'a AddressSpace,
    /// The workgroups below this have been judged.
    pub judged: u64,
    /// Their steps, and the bytes that they stored.
    pub steps: u64,
    written: ByteSet,
    /// The batches that have ended before an earlier one, by their first workgroup.
    waiting: BTreeMap<u64, Batch>,
    seen: BTreeSet<(u64, Cause)>,
    pub bugs: Vec<Finding>,
    pub fatal: Option<Finding>,
}

pub(crate) fn launch_step_limit(limit: u64) -> Box<Trap> {
    let message = format!("the kernel has not ended after {limit} steps, the step limit for all workgroups together");
    Cause::StepLimit.of_wave(message)
}

impl<'a> Ledger<'a> {
    pub fn new(launch: &'a Launch, memory: &'a AddressSpace) -> Self {
        let (written, waiting, seen, bugs) = Default::default();
        Self { launch, memory, judged: 0, steps: 0, written, waiting, seen, bugs, fatal: None }
    }

    pub fn add(&mut self, batch: Batch) {
        if batch.workgroups.start != self.judged {
            self.waiting.insert(batch.workgroups.start, batch);
            return;
        }
        let mut next = Some(batch);
        while let Some(batch) = next.filter(|_| self.fatal.is_none()) {
            self.judged = batch.workgroups.end;
            self.fatal = self.judge(batch).err();
            next = self.waiting.remove(&self.judged);
        }
    }

    fn judge(&mut self, batch: Batch) -> Result<(), Finding> {
        for (place, event) in batch.events {
            match event {
                Event::Fatal(trap) => return Err((place, trap)),
                Event::Bug(trap) => self.bug(place, trap.cause, || trap)?,
                Event::ScalarLoad { address, size } => {
                    if let Some(message) = stale_scalar_load(self.memory, &self.written, address, size) {
                        self.bug(place, Cause::StaleScalarLoad, || Cause::StaleScalarLoad.of_wave(message()))?;
                    }
                }
                Event::Steps(steps) if self.steps + steps > self.launch.step_limit => {
                    return Err((place, launch_step_limit(self.launch.step_limit)));
                }
                Event::Steps(_) => {}
            }
        }
        self.steps += batch.steps;
        let place = Place { workgroup: batch.workgroups.start, ..Place::default() };
        self.written.absorb(batch.written).map_err(|trap| (place, trap))
    }

    fn bug(&mut self, place: Place, cause: Cause, trap: impl FnOnce() -> Box<Trap>) -> Result<(), Finding> {
        if !self.launch.keep_going {
            return Err((place, trap()));
        }
        if self.seen.insert((place.pc, cause)) {
            self.bugs.push((place, trap()));
        }
        Ok(())
    }
}
