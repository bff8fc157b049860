//! Notices a wave that spins on global memory.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use crate::bugs::Place;

/// Hashes of the recent atomics and coherent loads, with their results.
#[derive(Default)]
pub(crate) struct Polls {
    recent: Vec<u64>,
    repeated: bool,
}

impl Polls {
    const ENTRIES: usize = 512;

    pub(super) fn note(&mut self, place: Place, address: u64, value: u32) {
        let hash = FixedState::default().hash_one((place.workgroup, place.wave, place.pc, address, value));
        self.recent.resize(Self::ENTRIES, 0);
        self.repeated |= std::mem::replace(&mut self.recent[hash as usize % Self::ENTRIES], hash) == hash;
    }

    /// Whether, since the last call, a wave has read the same value again with the same instruction.
    pub fn take_repeated(&mut self) -> bool {
        std::mem::take(&mut self.repeated)
    }
}
