//! The log of faults that are the kernel's own bugs. A launch may record these and continue.

use std::collections::BTreeSet;

use crate::error::{Cause, Outcome, Trap};
use crate::registers::Bits;

/// One execution of an instruction.
#[derive(Clone, Copy, Default)]
pub(crate) struct Place {
    /// The workgroup's position in the order of launch.
    pub workgroup: u64,
    pub wave: u32,
    pub pc: u64,
}

/// Something whose outcome depends on earlier workgroups, so the ledger evaluates it once they have all ended.
pub(crate) enum Event {
    /// The first fault that this thread met at one instruction for one cause.
    Bug(Box<Trap>),
    /// A fault that ends the launch.
    Fatal(Box<Trap>),
    /// A scalar load, which read stale data if an earlier batch of workgroups stored to these bytes.
    ScalarLoad { address: u64, size: usize },
    /// The batch has executed this many instructions.
    Steps(u64),
}

pub(crate) struct Bugs {
    keep_going: bool,
    /// The instruction that is executing.
    pub place: Place,
    seen: BTreeSet<(u64, Cause)>,
    /// What the current batch has done, in order.
    pub events: Vec<(Place, Event)>,
}

impl Bugs {
    pub fn new(keep_going: bool) -> Self {
        Self { keep_going, place: Place::default(), seen: BTreeSet::new(), events: Vec::new() }
    }

    pub fn log(&mut self, event: Event) {
        self.events.push((self.place, event));
    }

    /// If this returns `Ok`, the caller goes on as hardware would.
    #[cold]
    pub fn report(&mut self, cause: Cause, lane: Option<usize>, message: impl FnOnce() -> String) -> Outcome {
        let trap = || Trap { cause, lane: lane.map(|lane| lane as u32), message: message() };
        if !self.keep_going {
            return Err(Box::new(trap()));
        }
        if self.seen.insert((self.place.pc, cause)) {
            self.log(Event::Bug(Box::new(trap())));
        }
        Ok(())
    }

    /// Reports an undefined value in the first of `lanes`, if there is one.
    #[inline]
    pub fn undefined_in(&mut self, lanes: u64, message: &str) -> Outcome {
        if lanes == 0 {
            return Ok(());
        }
        self.report(Cause::Undefined, Some(lanes.trailing_zeros() as usize), || message.into())
    }

    /// The value, for a use that makes it observable.
    #[inline]
    pub fn observe(&mut self, bits: Bits, what: &str) -> Outcome<u64> {
        if bits.poison != 0 {
            self.report(Cause::Undefined, None, || format!("{what} is undefined"))?;
        }
        Ok(bits.value)
    }
}
