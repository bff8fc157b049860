//! How long the addresses of an access keep LDS or the vector cache busy.

use crate::lanes::lanes_of;

const BANKS: u64 = 32;
const LINE_BYTES: u64 = 128;

#[derive(Clone, Copy, Default)]
pub(crate) struct Footprint {
    pub cycles: u64,
    /// How many of those a better choice of addresses would save: bank conflicts, or further cache lines.
    pub excess: u64,
}

impl std::ops::Add for Footprint {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { cycles: self.cycles + other.cycles, excess: self.excess + other.excess }
    }
}

impl Footprint {
    /// In a cycle, LDS serves as many neighbouring lanes as fill its banks, and one word from each bank. Lanes may share
    /// a word, unless they update it atomically.
    pub fn in_lds(lanes: u64, size: usize, is_atomic: bool, address: impl Fn(usize) -> u64) -> Self {
        let dwords = size.div_ceil(4) as u64;
        let together = BANKS / dwords.next_power_of_two();
        let groups = (0..64).step_by(together as usize).map(|first| lanes & ((1 << together) - 1) << first);
        let mut words = Vec::with_capacity(BANKS as usize);
        groups.filter(|&group| group != 0).fold(Self::default(), |sum, group| {
            words.clear();
            words.extend(lanes_of(group).flat_map(|lane| (address(lane) as u32 as u64 / 4..).take(dwords as usize)));
            if !is_atomic {
                words.sort_unstable();
                words.dedup();
            }
            let mut demands = [0; BANKS as usize];
            words.iter().for_each(|word| demands[(word % BANKS) as usize] += 1);
            let cycles = demands.into_iter().fold(1, u64::max);
            sum + Self { cycles, excess: cycles - 1 }
        })
    }

    /// The cache serves a line in a cycle.
    pub fn in_memory(lanes: u64, size: usize, address: impl Fn(usize) -> u64) -> Self {
        Self::of_addresses(lanes_of(lanes).map(address).collect(), size)
    }

    pub fn of_addresses(mut starts: Vec<u64>, size: usize) -> Self {
        starts.sort_unstable();
        starts.dedup();
        let ends = |start: &u64| [start / LINE_BYTES, start.saturating_add(size as u64 - 1) / LINE_BYTES];
        let (lines, _) = starts.iter().flat_map(ends).fold((0, None), |(count, last), line| {
            if Some(line) > last { (count + 1, Some(line)) } else { (count, last) }
        });
        let fewest = ((starts.len() * size) as u64).div_ceil(LINE_BYTES);
        // Neighbouring addresses that do not start a line take one more, which is not worth a report.
        Self { cycles: lines, excess: if lines > fewest + 1 { lines - fewest } else { 0 } }
    }
}
