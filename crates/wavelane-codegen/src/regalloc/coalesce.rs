//! Merges the two sides of each copy, with the tuples that they lie in, wherever their live intervals allow.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::intervals::{Alignment, Intervals};
use super::liveness::CopyPair;
use crate::machine::Reg;

/// Merging two tuples that overlap in part makes a longer one. Past this length it would be hard to place.
const LONGEST_GROWTH: usize = 16;
/// Comparing intervals of up to this many ranges costs less than remembering the answer.
const FEW_RANGES: usize = 8;

#[derive(Default)]
pub struct Coalescer {
    tuples: [Tuple; 2],
    /// Pairs of long intervals that have been tried. Many copies may join the same two, and each try is slow.
    tried: FxHashSet<(Reg, Reg)>,
}

/// The tuple on one side of a copy.
#[derive(Default)]
struct Tuple {
    words: Vec<Reg>,
    /// Which of the words the copy names.
    copied: usize,
}

impl Tuple {
    fn fill(&mut self, intervals: &Intervals, copied: Reg) {
        self.words.clear();
        self.words.extend(intervals.tuple_from(intervals.first_of_tuple(copied)));
        self.copied = self.words.iter().take_while(|&&word| word != copied).count();
    }
}

impl Coalescer {
    pub fn run(&mut self, copies: &mut [CopyPair], intervals: &mut Intervals) {
        copies.sort_by_key(|copy| Reverse((copy.loop_depth, copy.is_in_bare_block)));
        self.tried.clear();
        for copy in copies {
            let (to, from) = (intervals.leader(copy.to), intervals.leader(copy.from));
            let are_long = || intervals.ranges(to).len().min(intervals.ranges(from).len()) > FEW_RANGES;
            let is_worth_trying = to != from && (!are_long() || self.tried.insert((to, from)));
            if is_worth_trying && !intervals.overlap(to, from) {
                self.tuples[0].fill(intervals, to);
                self.tuples[1].fill(intervals, from);
                self.try_merge(intervals);
            }
        }
    }

    fn try_merge(&self, intervals: &mut Intervals) {
        // With the two copied words lined up, `lower` starts first, and `upper` starts `shift` words into it.
        let [a, b] = &self.tuples;
        let (lower, upper) = if a.copied >= b.copied { (&a.words, &b.words) } else { (&b.words, &a.words) };
        let shift = a.copied.abs_diff(b.copied);
        let length = lower.len().max(shift + upper.len());
        let alignment = intervals.tuple_alignment(lower[0]).and(intervals.tuple_alignment(upper[0]).below(shift));
        // A launch register cannot move, so its tuple must not grow or ask for another place.
        let stays_in_place = match (intervals[lower[0]].fixed, intervals[upper[0]].fixed) {
            (None, None) => true,
            (Some(first), None) => length == lower.len() && alignment.allows(first.into()),
            (None, Some(first)) => length == upper.len() && alignment.allows(first.into()),
            (Some(_), Some(_)) => false,
        };
        let is_placeable = alignment != Alignment::NONE && length <= LONGEST_GROWTH.max(lower.len()).max(upper.len());
        let overlaps = || lower[shift..].iter().zip(upper).any(|(&a, &b)| intervals.overlap(a, b));
        if lower[0] == upper[0] || !stays_in_place || !is_placeable || (length > 1 && overlaps()) {
            return;
        }
        let mut below = None;
        for at in 0..length {
            let word = match (lower.get(at), at.checked_sub(shift).and_then(|at| upper.get(at))) {
                (Some(&a), Some(&b)) => intervals.merge(a, b),
                (Some(&only), None) | (None, Some(&only)) => only,
                (None, None) => unreachable!("the tuples share the copied word"),
            };
            if let Some(below) = below.replace(word) {
                intervals.link(below, word);
            }
        }
    }
}
