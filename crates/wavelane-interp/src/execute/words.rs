//! Scalars in memory that the host and other queues may use at the same time.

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
    fn widen(bytes: &[u8]) -> u64 {
        bytes.iter().rfold(0, |raw, &byte| raw << 8 | u64::from(byte))
    }
    fn sized<const N: usize>(view: &View, offset: usize, change: impl Fn(u64) -> u64) -> u64 {
        widen(&view.update(offset, |old: [u8; N]| {
            let new = change(widen(&old)).to_le_bytes();
            std::array::from_fn(|index| new[index])
        }))
    }
    match size {
        1 => sized::<1>(view, offset, change),
        2 => sized::<2>(view, offset, change),
        4 => sized::<4>(view, offset, change),
        _ => sized::<8>(view, offset, change),
    }
}
