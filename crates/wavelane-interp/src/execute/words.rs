//! Scalars in memory that the host and other queues may use at the same time.

use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::sync::{Mutex, PoisonError};

use wavelane_memory::View;

pub(super) fn load(view: &View, offset: usize, size: usize) -> u64 {
    let mut bytes = [0; 8];
    view.read(offset, &mut bytes[..size]);
    u64::from_le_bytes(bytes)
}

pub(super) fn store(view: &View, offset: usize, size: usize, raw: u64) {
    view.write(offset, &raw.to_le_bytes()[..size]);
}

/// Atomically replaces a scalar with what `change` makes of it, and returns the old value.
pub(super) fn update(view: &View, offset: usize, size: usize, change: impl Fn(u64) -> u64) -> u64 {
    /// A view's words have 32 bits, so atomics that span two of them take turns.
    static WIDE: Mutex<()> = Mutex::new(());

    let at = view.start() + offset;
    if at % 4 + size > 4 {
        let _turn = WIDE.lock().unwrap_or_else(PoisonError::into_inner);
        let old = load(view, offset, size);
        let new = change(old);
        if new != old {
            store(view, offset, size, new);
        }
        return old;
    }
    let (shift, mask) = (at % 4 * 8, u32::MAX >> (32 - size * 8));
    let field = |word: u32| u64::from(word >> shift & mask);
    let replace = |word: u32| word & !(mask << shift) | (change(field(word)) as u32 & mask) << shift;
    field(view.words()[at / 4].update(AcqRel, Acquire, replace))
}
