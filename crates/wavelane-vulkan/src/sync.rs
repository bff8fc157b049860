//! Fences, semaphores and events, and the one monitor through which a device's threads wait for them.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use ash::vk;
use parking_lot::{Condvar, Mutex};
use wavelane_journal::Record;

use crate::failure::Result;
use crate::journal;

#[derive(Default)]
pub struct Monitor {
    /// Once it is set, no work runs and no wait succeeds.
    lost: Mutex<bool>,
    changed: Condvar,
}

impl Monitor {
    /// Makes a change that threads may be waiting for.
    pub fn signal<T>(&self, change: impl FnOnce() -> T) -> T {
        let _guard = self.lost.lock();
        self.changed.notify_all();
        change()
    }

    /// Gives `SUCCESS` once `is_done` holds, or `TIMEOUT` after so many nanoseconds.
    pub fn wait_for(&self, timeout: u64, mut is_done: impl FnMut() -> bool) -> Result<vk::Result> {
        let deadline = Instant::now().checked_add(Duration::from_nanos(timeout));
        let mut lost = self.lost.lock();
        loop {
            match deadline {
                _ if *lost => return Err(vk::Result::ERROR_DEVICE_LOST.into()),
                _ if is_done() => return Ok(vk::Result::SUCCESS),
                Some(deadline) if Instant::now() >= deadline => return Ok(vk::Result::TIMEOUT),
                Some(deadline) => drop(self.changed.wait_until(&mut lost, deadline)),
                None => self.changed.wait(&mut lost),
            }
        }
    }

    pub fn wait(&self, is_done: impl FnMut() -> bool) -> Result {
        self.wait_for(u64::MAX, is_done).map(drop)
    }

    pub fn require_alive(&self) -> Result {
        self.wait(|| true)
    }

    /// Ends all work and all waits. The reason is reported before the program can learn of the loss and exit.
    pub fn lose(&self, reason: Option<String>) {
        let mut lost = self.lost.lock();
        if let Some(reason) = reason.filter(|_| !*lost) {
            journal::write(Record::Lost(reason));
        }
        *lost = true;
        self.changed.notify_all();
    }
}

/// A fence or an event.
pub struct Flag(AtomicBool);

impl Flag {
    pub fn new(is_set: bool) -> Self {
        Self(is_set.into())
    }

    pub fn is_set(&self) -> bool {
        self.0.load(SeqCst)
    }

    pub fn put(&self, monitor: &Monitor, is_set: bool) {
        monitor.signal(|| self.0.store(is_set, SeqCst));
    }
}

pub struct Semaphore {
    pub is_timeline: bool,
    /// For a binary one, the signals that no wait has taken yet.
    value: AtomicU64,
}

impl Semaphore {
    pub fn new(timeline_start: Option<u64>) -> Self {
        Self { is_timeline: timeline_start.is_some(), value: timeline_start.unwrap_or(0).into() }
    }

    pub fn value(&self) -> u64 {
        self.value.load(SeqCst)
    }

    pub fn signal(&self, monitor: &Monitor, value: u64) {
        monitor.signal(|| match self.is_timeline {
            true => self.value.fetch_max(value, SeqCst),
            false => self.value.fetch_add(1, SeqCst),
        });
    }

    pub fn wait(&self, monitor: &Monitor, value: u64) -> Result {
        monitor.wait(|| match self.is_timeline {
            true => self.value() >= value,
            false => self.value.try_update(SeqCst, SeqCst, |signals| signals.checked_sub(1)).is_ok(),
        })
    }
}
