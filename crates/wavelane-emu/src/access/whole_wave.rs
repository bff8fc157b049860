//! Loads and stores that are checked once for the whole wave.
//!
//! These handle only accesses in which nothing is amiss. Otherwise they give `None` having changed nothing, and the
//! transfer is made lane by lane.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use wavelane_isa::Wave;

use super::cells::Cell;
use super::vector::Transfer;
use crate::lanes::{Lanes, all_lanes, all_ones_if, lanes_of, spread, union};
use crate::registers::{Registers, Vgpr};

/// The dwords that each lane has read: up to four, and one more if it is misaligned.
pub(super) type Rows = [Lanes; 5];

pub(super) trait Word {
    /// The value, and something other than zero if a byte is undefined.
    fn read(&self) -> (u32, u32);
}

impl Word for AtomicU32 {
    #[inline(always)]
    fn read(&self) -> (u32, u32) {
        (self.load(Relaxed), 0)
    }
}

impl Word for Cell {
    #[inline(always)]
    fn read(&self) -> (u32, u32) {
        (self.value(), self.undefined())
    }
}

/// Some memory, and the values of an address VGPR that keep an access inside it: from `first` to `first + span`.
#[derive(Clone, Copy)]
pub(super) struct Window<'a, W> {
    pub words: &'a [W],
    pub first: u32,
    pub span: u32,
    /// The byte of the first word at which an access with address `first` starts.
    pub skew: u32,
}

/// Where the lanes that are on access a window.
pub(super) struct Offsets {
    pub lanes: u64,
    /// From the first word. Zero in the other lanes.
    pub bytes: Lanes,
    /// The OR of their two lowest bits.
    misalignment: u32,
}

impl Offsets {
    pub fn new() -> Self {
        Self { lanes: 0, bytes: Lanes::ZERO, misalignment: 0 }
    }

    #[inline(always)]
    pub fn place<W>(&mut self, window: &Window<W>, wave: Wave, exec: u64, addresses: &Lanes) -> Option<()> {
        let Window { first, span, skew, .. } = *window;
        let distance = |lane: usize| addresses[lane].wrapping_sub(first);
        let offset = |lane: usize| distance(lane).wrapping_add(skew) & spread(exec, lane);
        let amiss = union(wave, |lane| offset(lane) & 3 | all_ones_if(distance(lane) > span) & spread(exec, lane));
        self.bytes.update(wave, |lane, _| offset(lane));
        (self.lanes, self.misalignment) = (exec, amiss);
        (amiss < 4).then_some(())
    }

    /// Whether every access of `size` bytes lies within one word, or is made of whole ones.
    #[inline(always)]
    pub fn are_aligned(&self, size: usize) -> bool {
        self.misalignment as usize & (size.min(4) - 1) == 0
    }

    /// Reads `DWORDS` words for each lane.
    #[inline(always)]
    fn gather<const DWORDS: usize>(&self, words: &[impl Word], wave: Wave, rows: &mut Rows) -> Option<()> {
        let (starts, mut undefined) = ((words.len() + 1).checked_sub(DWORDS)?, 0);
        let mut read = |lane: usize| {
            let first = Some(self.bytes[lane] as usize / 4).filter(|&first| first < starts)?;
            for (row, word) in rows.iter_mut().zip(words.get(first..)?.first_chunk::<DWORDS>()?) {
                let (value, poison) = word.read();
                (row[lane], undefined) = (value, undefined | poison);
            }
            Some(())
        };
        if self.lanes == all_lanes(wave) {
            for eighth in 0..if wave == Wave::W64 { 8 } else { 4 } {
                for lane in 0..8 {
                    read(8 * eighth + lane)?;
                }
            }
        } else {
            for lane in lanes_of(self.lanes) {
                read(lane)?;
            }
        }
        (undefined == 0).then_some(())
    }
}

/// The registers that a store reads, if every lane's value is defined.
#[derive(Clone, Copy)]
pub(super) struct Stored<'a> {
    pub data: &'a [Vgpr],
    /// The bit at which a value of less than a dword starts.
    pub shift: u32,
}

impl Transfer {
    #[inline(always)]
    pub(super) fn stored<'a>(&self, half: usize, registers: &'a Registers) -> Option<Stored<'a>> {
        let data = &registers.vgprs[self.data..][..self.size.div_ceil(4)];
        let either_half = || data.iter().fold(0, |lanes, vgpr| lanes | vgpr.poison[0] | vgpr.poison[1]);
        let undefined = if self.size < 4 { data[0].poison[half] } else { either_half() };
        (undefined & registers.exec() == 0).then_some(Stored { data, shift: 16 * half as u32 })
    }

    #[inline(always)]
    pub(super) fn load_all(
        &self,
        (signed, half): (bool, Option<usize>),
        words: &[impl Word],
        offsets: &Offsets,
        rows: &mut Rows,
        registers: &mut Registers,
    ) -> Option<()> {
        let (wave, exec, dwords) = (registers.wave, offsets.lanes, self.size.div_ceil(4));
        match dwords + usize::from(!offsets.are_aligned(self.size)) {
            1 => offsets.gather::<1>(words, wave, rows),
            2 => offsets.gather::<2>(words, wave, rows),
            3 => offsets.gather::<3>(words, wave, rows),
            4 => offsets.gather::<4>(words, wave, rows),
            _ => offsets.gather::<5>(words, wave, rows),
        }?;
        let results = &mut registers.vgprs[self.result?..][..dwords];
        for (dword, vgpr) in results.iter_mut().enumerate() {
            let [row, next] = rows[dword..].first_chunk_mut()?;
            if offsets.misalignment != 0 {
                row.update(wave, |lane, low| {
                    let shift = offsets.bytes[lane] % 4 * 8;
                    low >> shift | next[lane] << 1 << (31 - shift)
                });
            }
            if self.size < 4 {
                let unused = 32 - 8 * self.size as u32;
                let kept = if signed { u32::MAX } else { u32::MAX >> unused };
                row.update(wave, |_, value| ((value << unused) as i32 >> unused) as u32 & kept);
            }
            let mut poison = [0; 2];
            if let Some(half) = half {
                let (shift, other) = (16 * half as u32, 0xffff_0000 >> (16 * half));
                row.update(wave, |lane, value| value << shift & !other | vgpr.lanes[lane] & other);
                poison = if half == 0 { [0, vgpr.poison[1]] } else { [vgpr.poison[0], 0] };
            }
            vgpr.write(wave, exec, row, poison);
        }
        Some(())
    }
}
