//! Makes accesses of several words atomic.

use std::sync::{Mutex, MutexGuard, PoisonError};

const PAGE_BYTES: usize = 4096;

/// A lock with a cache line to itself.
#[repr(align(64))]
struct Line(Mutex<()>);

static LOCKS: [Line; 61] = [const { Line(Mutex::new(())) }; _];

/// Holds the lock for the wide accesses that start in one page of the host's memory. A thread may have only one.
#[derive(Default)]
pub struct WideLock(Option<(usize, MutexGuard<'static, ()>)>);

impl WideLock {
    /// Takes the lock for an access at a host address.
    pub fn new(address: usize) -> Self {
        let page = address / PAGE_BYTES;
        Self(Some((page, LOCKS[page % LOCKS.len()].0.lock().unwrap_or_else(PoisonError::into_inner))))
    }

    /// Exchanges the lock for that of another access, unless it is the same.
    #[inline]
    pub fn move_to(&mut self, address: usize) {
        if self.0.as_ref().is_none_or(|(page, _)| *page != address / PAGE_BYTES) {
            self.0 = None;
            *self = Self::new(address);
        }
    }
}
