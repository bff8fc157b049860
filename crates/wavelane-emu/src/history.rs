//! The checks that depend only on which instructions a wave has executed: waits and hazards.
//!
//! A [`History`] forgets whatever can no longer matter, so a kernel's waves pass through few distinct ones. Each gets a
//! number, and a block that has passed the checks once after some history is not checked again after the same.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use crate::block::Block;
use crate::control;
use crate::error::{Cause, Outcome, Trap};
use crate::hazards::Hazards;
use crate::loader::Descriptor;
use crate::step::Step;
use crate::waits::Waits;

/// Limits on the cache of checked histories. Past them, new paths are checked on every execution.
const MAX_HISTORIES: usize = 1 << 14;
const MAX_TRANSITIONS: usize = 1 << 18;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct History {
    waits: Waits,
    hazards: Hazards,
    /// The wave has given up its VGPRs, so it may only end.
    deallocated: bool,
}

impl History {
    /// Checks the next instruction, then adds it.
    fn issue(&mut self, step: &Step) -> Outcome {
        if self.deallocated && step.class.is_vector() {
            return Cause::OutOfRange.trap("the wave has given up its VGPRs");
        }
        self.deallocated |= control::deallocates_vgprs(step.inst());
        self.waits.issue(&step.uses, step.queue, step.route)?;
        if let Some(wait) = step.wait {
            self.waits.wait(wait);
        }
        self.hazards.issue(step)
    }
}

/// A wave's history.
pub(crate) enum Past {
    /// The number of a cached history, from 1.
    Known(u16),
    Own(Arc<History>),
}

impl Past {
    pub const START: Self = Self::Known(1);
}

/// A small lock-free cache of how a block changes a history. Each entry has the number of the history before the block
/// in its high half, and of the one after it in its low half.
#[derive(Default)]
pub(crate) struct Transitions([AtomicU32; 8]);

impl Transitions {
    /// Adds the block to a wave's history, if it is known to pass the checks.
    #[inline(always)]
    pub fn follow(&self, past: &mut Past) -> bool {
        let Past::Known(number) = past else { return false };
        let found = self.0.iter().map(|entry| entry.load(Relaxed)).find(|entry| entry >> 16 == u32::from(*number));
        found.map(|entry| *number = entry as u16).is_some()
    }

    fn insert(&self, before: u16, after: u16) {
        self.0.iter().fold(u32::from(before) << 16 | u32::from(after), |newer, entry| entry.swap(newer, Relaxed));
    }
}

/// The histories that a kernel's waves have had, in all its launches.
pub(crate) struct Histories(Mutex<Table>);

#[derive(Default)]
struct Table {
    list: Vec<Arc<History>>,
    numbers: HashMap<Arc<History>, u16>,
    /// The history after a block, by the one before and the block's id.
    transitions: HashMap<(u16, usize), u16>,
}

impl Table {
    fn intern(&mut self, history: Arc<History>) -> Past {
        match self.numbers.get(&history) {
            Some(&number) => Past::Known(number),
            None if self.list.len() == MAX_HISTORIES => Past::Own(history),
            None => {
                self.list.push(history.clone());
                self.numbers.insert(history, self.list.len() as u16);
                Past::Known(self.list.len() as u16)
            }
        }
    }
}

impl Histories {
    pub fn new(kernel: &Descriptor) -> Self {
        let (waits, hazards) = (Waits::new(kernel.target), Hazards::new(kernel.target, kernel.wave));
        let mut table = Table::default();
        table.intern(Arc::new(History { waits, hazards, deallocated: false }));
        Self(Mutex::new(table))
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Checks a block and adds it to a wave's history. A failure comes with the index of the instruction.
    pub fn check(&self, block: &Block, past: &mut Past) -> Result<(), (usize, Box<Trap>)> {
        let (mut history, key) = match std::mem::replace(past, Past::START) {
            Past::Own(history) => (history, None),
            Past::Known(before) => {
                let (table, key) = (self.table(), block.id.map(|id| (before, id)));
                if let Some(&after) = key.and_then(|key| table.transitions.get(&key)) {
                    block.transitions.insert(before, after);
                    *past = Past::Known(after);
                    return Ok(());
                }
                (table.list[usize::from(before) - 1].clone(), key)
            }
        };
        let own = Arc::make_mut(&mut history);
        block.steps.iter().enumerate().try_for_each(|(index, step)| own.issue(step).map_err(|trap| (index, trap)))?;
        let mut table = self.table();
        *past = table.intern(history);
        if let (Some(key), &mut Past::Known(after)) = (key, past) {
            block.transitions.insert(key.0, after);
            if table.transitions.len() < MAX_TRANSITIONS {
                table.transitions.insert(key, after);
            }
        }
        Ok(())
    }
}
