//! Sets of a workgroup's invocations.

use std::ops::{BitAnd, BitOr, Range, Sub};

/// The most invocations that a simulated workgroup has.
pub(crate) const MAX_LANES: usize = 1024;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Lanes([u64; MAX_LANES / 64]);

impl Lanes {
    pub fn range(range: Range<usize>) -> Self {
        let below = |end: usize, word: usize| u64::MAX.checked_shr(64 - end.saturating_sub(word * 64).min(64) as u32);
        Self(std::array::from_fn(|word| below(range.end, word).unwrap_or(0) & !below(range.start, word).unwrap_or(0)))
    }

    /// The lanes whose value passes `test`.
    pub fn matching(values: &[u32], test: impl Fn(u32) -> bool) -> Self {
        const GATHER: u64 = 0x0102_0408_1020_4080;
        let mut lanes = Self::default();
        for (word, values) in lanes.0.iter_mut().zip(values.chunks(64)) {
            let mut flags = [0; 64];
            flags.iter_mut().zip(values).for_each(|(flag, &value)| *flag = test(value).into());
            // The product gathers the low bits of eight bytes in its top byte.
            let bytes = flags.as_chunks().0.iter().map(|&eight| u64::from_le_bytes(eight).wrapping_mul(GATHER) >> 56);
            *word = bytes.rev().fold(0, |word, byte| word << 8 | byte);
        }
        lanes
    }

    pub fn insert(&mut self, lane: usize) {
        self.0[lane / 64] |= 1 << (lane % 64);
    }

    pub fn contains(&self, lane: usize) -> bool {
        self.0[lane / 64] >> (lane % 64) & 1 != 0
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> + use<> {
        let (words, mut index, mut word) = (self.0, 0, self.0[0]);
        std::iter::from_fn(move || {
            while word == 0 {
                index += 1;
                word = *words.get(index)?;
            }
            let lane = index * 64 + word.trailing_zeros() as usize;
            word &= word - 1;
            Some(lane)
        })
    }

    /// The members of each subgroup of `size` lanes that has any, with its first lane.
    pub fn by_subgroup(&self, size: usize) -> impl Iterator<Item = (usize, Vec<usize>)> + use<> {
        let mut lanes = self.iter().peekable();
        std::iter::from_fn(move || {
            let start = lanes.peek()? / size * size;
            Some((start, std::iter::from_fn(|| lanes.next_if(|&lane| lane < start + size)).collect()))
        })
    }

    fn zip(self, other: Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|word| operation(self.0[word], other.0[word])))
    }
}

impl BitOr for Lanes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.zip(other, |a, b| a | b)
    }
}

impl BitAnd for Lanes {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.zip(other, |a, b| a & b)
    }
}

impl Sub for Lanes {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, |a, b| a & !b)
    }
}

#[test]
fn a_range_holds_its_lanes_and_no_others() {
    for range in [0..0, 0..1, 5..64, 63..129, 64..128, 1000..MAX_LANES] {
        let lanes = Lanes::range(range.clone());
        assert!(lanes.iter().eq(range.clone()), "{range:?}");
        assert_eq!(lanes.count(), range.len());
        let numbers: Vec<_> = (0..MAX_LANES as u32).collect();
        assert!(Lanes::matching(&numbers, |lane| range.contains(&(lane as usize))) == lanes, "{range:?}");
    }
    let subgroups: Vec<_> = (Lanes::range(6..10) | Lanes::range(31..32)).by_subgroup(8).collect();
    assert_eq!(subgroups, [(0, vec![6, 7]), (8, vec![8, 9]), (24, vec![31])]);
}
