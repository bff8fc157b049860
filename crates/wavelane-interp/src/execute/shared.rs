//! A workgroup's shared memory, with a record of which bits are undefined and why.

use super::registers::{CauseId, Cell, Undefined};
use crate::scalar::{Scalar, ones};

/// Each array has an entry for each byte.
pub(super) struct Shared {
    bytes: Vec<u8>,
    undefined: Vec<u8>,
    /// Meaningful only where a bit is undefined. `None` where nothing was written.
    causes: Vec<Option<CauseId>>,
}

fn read(bytes: &[u8], offset: usize, scalar: Scalar) -> u64 {
    u64::from_le_bytes(*bytes[offset..].first_chunk().expect("there is padding")) & ones(scalar.bits())
}

fn write(bytes: &mut [u8], offset: usize, scalar: Scalar, raw: u64) {
    let window = bytes[offset..].first_chunk_mut().expect("there is padding");
    *window = (u64::from_le_bytes(*window) & !ones(8 * scalar.bytes() as u8) | raw).to_le_bytes();
}

impl Shared {
    pub fn new(size: usize) -> Self {
        // So that any scalar can be read as eight bytes.
        let size = size + size_of::<u64>();
        Self { bytes: vec![0; size], undefined: vec![0; size], causes: vec![None; size] }
    }

    pub fn clear(&mut self) {
        self.bytes.fill(0);
        self.undefined.fill(u8::MAX);
        self.causes.fill(None);
    }

    /// The value, its undefined bits, and their cause unless nothing was written.
    pub fn load(&self, offset: usize, scalar: Scalar) -> (u64, u64, Option<CauseId>) {
        let bits = read(&self.undefined, offset, scalar);
        let cause = if bits == 0 { None } else { self.causes[offset + bits.trailing_zeros() as usize / 8] };
        (read(&self.bytes, offset, scalar), bits, cause)
    }

    pub fn store(&mut self, offset: usize, scalar: Scalar, cell: Cell) {
        let all = ones(scalar.bits());
        write(&mut self.bytes, offset, scalar, cell.raw & all);
        write(&mut self.undefined, offset, scalar, cell.undefined_bits() & all);
        if let Some(Undefined { cause, .. }) = cell.undefined {
            self.causes[offset..][..scalar.bytes()].fill(Some(cause));
        }
    }
}
