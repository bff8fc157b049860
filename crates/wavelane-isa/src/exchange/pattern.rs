//! Which lane each lane wants to read.

use crate::Wave;

/// For each lane of a wave, the lane that it reads. A lane may be a "don't care", for which any value will do.
#[derive(Clone, Copy, Debug)]
pub struct Pattern {
    wave: Wave,
    cared: u64,
    /// Only the entries of the `cared` lanes mean anything.
    pub(super) sources: [u8; 64],
}

/// The set lanes of a mask, lowest first.
pub(super) fn lanes_of(mask: u64) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(mask), |mask| Some(mask & mask.wrapping_sub(1)))
        .take_while(|&mask| mask != 0)
        .map(|mask| mask.trailing_zeros() as usize % 64)
}

impl Pattern {
    /// A lane does not care if `source` gives `None` for it, or a lane that the wave does not have.
    pub fn new(wave: Wave, mut source: impl FnMut(u32) -> Option<u32>) -> Self {
        let mut pattern = Self { wave, cared: 0, sources: [0; 64] };
        for lane in 0..wave.lanes() {
            if let Some(source) = source(lane).filter(|&source| source < wave.lanes()) {
                pattern.cared |= 1 << lane;
                pattern.sources[lane as usize] = source as u8;
            }
        }
        pattern
    }

    pub fn wave(&self) -> Wave {
        self.wave
    }

    pub fn source(&self, lane: u32) -> Option<u32> {
        (self.cared.checked_shr(lane)? & 1 == 1).then(|| self.sources[lane as usize].into())
    }

    pub(super) fn cared(&self) -> u64 {
        self.cared
    }

    /// Each lane that needs a value, with its source.
    pub(super) fn pairs(&self) -> impl Iterator<Item = (u8, u8)> {
        lanes_of(self.cared).map(|lane| (lane as u8, self.sources[lane]))
    }

    pub(super) fn lanes_where(&self, test: impl Fn(u8, u8) -> bool) -> u64 {
        self.pairs().fold(0, |lanes, (lane, source)| lanes | u64::from(test(lane, source)) << lane)
    }

    /// The lanes whose number differs from their source's in any of `bits`.
    pub(super) fn crossing(&self, bits: u8) -> u64 {
        self.lanes_where(|lane, source| (lane ^ source) & bits != 0)
    }

    /// The lane that all read, if there is one.
    pub(super) fn only_source(&self) -> Option<u8> {
        let (_, first) = self.pairs().next()?;
        self.pairs().all(|(_, source)| source == first).then_some(first)
    }

    pub(super) fn without(&self, lanes: u64) -> Self {
        Self { cared: self.cared & !lanes, ..*self }
    }

    /// The pattern that remains after each lane's value has moved to the lane that `place` gives.
    pub(super) fn after(&self, place: impl Fn(u8) -> u8) -> Self {
        Self { sources: self.sources.map(place), ..*self }
    }
}
