//! The count of a heap's bytes, so that a program runs out of memory where it would on the chosen GPU.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

pub struct Heap {
    pub size: u64,
    free: AtomicU64,
}

/// Bytes that go back to their heap when this is dropped.
pub struct Reservation(&'static Heap, u64);

impl Heap {
    pub fn new(size: u64) -> Self {
        Self { size, free: size.into() }
    }

    pub fn reserve(&'static self, bytes: u64) -> Option<Reservation> {
        self.free.try_update(Relaxed, Relaxed, |free| free.checked_sub(bytes)).ok().map(|_| Reservation(self, bytes))
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.0.free.fetch_add(self.1, Relaxed);
    }
}
