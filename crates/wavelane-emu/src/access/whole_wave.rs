//! Loads and stores that are checked once for the whole wave.
//!
//! This fast path handles only accesses that raise no fault. Otherwise it gives `None`, and the transfer is made again
//! lane by lane, which overwrites whatever it had loaded.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use wavelane_isa::Wave;

use super::cells::Cell;
use super::vector::{Kind, Transfer};
use crate::lanes::{LaneMask, Lanes, all_lanes, all_ones_if, lanes_of, vectorised};
use crate::registers::{Active, Registers, TEMPORARIES, Vgpr};

pub(super) trait Word {
    /// The value, with more than 32 bits if a byte is undefined.
    fn read(&self) -> u64;
}

impl Word for AtomicU32 {
    #[inline(always)]
    fn read(&self) -> u64 {
        self.load(Relaxed).into()
    }
}

impl Word for Cell {
    #[inline(always)]
    fn read(&self) -> u64 {
        self.0
    }
}

/// A range of memory. An access stays inside it if its address VGPR is between `first` and `first + span`.
#[derive(Clone, Copy)]
pub(super) struct Window<'a, W> {
    pub words: &'a [W],
    pub first: u32,
    pub span: u32,
    /// The byte of the first word at which an access with address `first` starts.
    pub skew: u32,
}

/// The offset of each active lane's access in a [`Window`].
pub(super) struct Offsets {
    pub lanes: u64,
    /// From the first word.
    pub bytes: Lanes,
    /// The same in words.
    pub words: Lanes,
    /// The OR of the two lowest bits of `bytes`.
    misalignment: u32,
}

impl Offsets {
    pub fn new() -> Self {
        Self { lanes: 0, bytes: Lanes::ZERO, words: Lanes::ZERO, misalignment: 0 }
    }

    #[inline(always)]
    pub fn place<W>(&mut self, window: &Window<W>, registers: &Registers, addresses: &Lanes) -> Option<()> {
        let exec = &registers.masks[Active::Exec as usize];
        self.misalignment = place(self, [window.first, window.span, window.skew], registers.wave, exec, addresses);
        self.lanes = exec.bits;
        (self.misalignment < 4).then_some(())
    }

    /// Whether every access of `size` bytes lies within one word, or is made of whole ones.
    #[inline(always)]
    pub fn are_aligned(&self, size: usize) -> bool {
        self.misalignment as usize & (size.min(4) - 1) == 0
    }

    /// Reads a word into each of `vgprs`, in the lanes that are on.
    #[inline(always)]
    fn gather(&self, words: &[impl Word], wave: Wave, vgprs: &mut [Vgpr]) -> Option<()> {
        match vgprs.len() {
            1 => self.gather_exactly::<1>(words, wave, vgprs.first_chunk_mut()?),
            2 => self.gather_exactly::<2>(words, wave, vgprs.first_chunk_mut()?),
            3 => self.gather_exactly::<3>(words, wave, vgprs.first_chunk_mut()?),
            4 => self.gather_exactly::<4>(words, wave, vgprs.first_chunk_mut()?),
            _ => self.gather_exactly::<5>(words, wave, vgprs.first_chunk_mut()?),
        }
    }

    #[inline(never)]
    fn gather_exactly<const N: usize>(&self, words: &[impl Word], wave: Wave, vgprs: &mut [Vgpr; N]) -> Option<()> {
        let (starts, mut union) = ((words.len() + 1).checked_sub(N)?, 0);
        let mut read = |lane: usize| {
            let first = Some(self.words[lane] as usize).filter(|&first| first < starts)?;
            for (vgpr, word) in vgprs.iter_mut().zip(words.get(first..)?.first_chunk::<N>()?) {
                let value = word.read();
                (vgpr.lanes[lane], union) = (value as u32, union | value);
            }
            Some(())
        };
        if self.lanes == all_lanes(wave) {
            for quad in 0..if wave == Wave::W64 { 16 } else { 8 } {
                for lane in 0..4 {
                    read(4 * quad + lane)?;
                }
            }
        } else {
            for lane in lanes_of(self.lanes) {
                read(lane)?;
            }
        }
        vgprs.iter_mut().for_each(|vgpr| vgpr.set_poison(self.lanes, [0; 2]));
        (union >> 32 == 0).then_some(())
    }
}

vectorised!(
    /// Gives the misalignment, or all ones if a lane is outside the window.
    fn place(offsets: &mut Offsets, window: [u32; 3], wave: Wave, exec: &LaneMask, addresses: &Lanes) -> u32 {
        let ([first, span, skew], mut amiss) = (window, 0);
        let lanes = addresses.iter().zip(exec.lanes.iter()).zip(offsets.bytes.iter_mut().zip(offsets.words.iter_mut()));
        for ((address, on), (bytes, words)) in lanes.take(wave.lanes() as usize) {
            let distance = address.wrapping_sub(first);
            let offset = distance.wrapping_add(skew);
            (*bytes, *words) = (offset, offset / 4);
            amiss |= (offset & 3 | all_ones_if(distance > span)) & on;
        }
        amiss
    }
);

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
    pub(super) fn load_all<W: Word>(&self, words: &[W], offsets: &Offsets, registers: &mut Registers) -> Option<()> {
        if self.size < 4 || offsets.misalignment != 0 {
            return load_parts(self, words, offsets, registers);
        }
        offsets.gather(words, registers.wave, &mut registers.vgprs[self.result?..][..self.size / 4])
    }
}

vectorised!(
    /// Reads the words that hold each lane's bytes into temporaries, and cuts the bytes out.
    fn load_parts<W: Word>(
        transfer: &Transfer,
        words: &[W],
        offsets: &Offsets,
        registers: &mut Registers,
    ) -> Option<()> {
        let Transfer { kind: Kind::Load { signed, half }, size, .. } = *transfer else { return None };
        let (wave, dwords, declared) = (registers.wave, size.div_ceil(4), registers.vgprs.len() - TEMPORARIES);
        let (vgprs, temporaries) = registers.vgprs.split_at_mut(declared);
        offsets.gather(words, wave, &mut temporaries[..dwords + usize::from(!offsets.are_aligned(size))])?;
        let unused = 32 - 8 * size.min(4) as u32;
        let kept = if signed { u32::MAX } else { u32::MAX >> unused };
        let (shift, changed) = half.map_or((0, u32::MAX), |half| (16 * half as u32, 0xffff << (16 * half)));
        let exec = &registers.masks[Active::Exec as usize];
        for (dword, vgpr) in vgprs[transfer.result?..][..dwords].iter_mut().enumerate() {
            let (low, high) = (&temporaries[dword].lanes, &temporaries[dword + 1].lanes);
            vgpr.lanes.update(
                wave,
                #[inline(always)]
                |lane, old| {
                    let skipped = offsets.bytes[lane] % 4 * 8;
                    let bytes = low[lane] >> skipped | high[lane] << 1 << (31 - skipped);
                    let value = ((bytes << unused) as i32 >> unused) as u32 & kept;
                    old ^ (old ^ value << shift) & changed & exec.lanes[lane]
                },
            );
            vgpr.poison[half.map_or(0..2, |half| half..half + 1)].iter_mut().for_each(|poison| *poison &= !exec.bits);
        }
        Some(())
    }
);
