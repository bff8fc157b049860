//! Operations across subgroups, each of which is a run of consecutive lanes.

use spirv::GroupOperation;

use super::arithmetic::fold;
use super::value::hash;
use super::{Lanes, Taint, Value};
use crate::graph::{ExchangeKind, Integer, Shuffle};

/// One execution of an [`Exchange`](crate::graph::Exchange).
pub(super) struct Operands<'a> {
    pub kind: ExchangeKind,
    pub value: Vec<&'a Value>,
    pub selector: Option<&'a Value>,
    /// The width of the result's scalars.
    pub bits: u8,
}

/// The lane that `lane` reads, counted from the start of its subgroup. It may lie outside the subgroup.
pub(crate) fn source_lane(shuffle: Shuffle, lane: u32, selector: u32, size: u32) -> u32 {
    match shuffle {
        Shuffle::Lane => selector,
        Shuffle::Xor => lane ^ selector,
        Shuffle::Up => lane.wrapping_sub(selector),
        Shuffle::Down => lane.saturating_add(selector),
        Shuffle::Rotate => lane.wrapping_add(selector) % size,
        Shuffle::QuadLane => lane & !3 | selector & 3,
        Shuffle::QuadSwap => lane ^ selector.wrapping_add(1) & 3,
    }
}

impl Operands<'_> {
    /// One leaf of the result, in a workgroup of `lanes`.
    pub fn evaluate(&self, leaf: usize, active: &Lanes, lanes: usize, size: usize) -> Value {
        let mut words = vec![0; lanes];
        for (start, members) in active.by_subgroup(size) {
            self.evaluate_subgroup(leaf, &members, start, size, &mut words);
        }
        let operands = self.value.iter().chain(&self.selector);
        let mut taint = operands.fold(Taint::NONE, |taint, operand| taint | operand.taint);
        if matches!(self.kind, ExchangeKind::Combine(operation, _) if operation.is_none() || self.bits > 32) {
            taint |= Taint::HASHED;
        }
        Value::from_fn(lanes, taint, |lane| words[lane])
    }

    fn word(&self, leaf: usize, lane: usize) -> u32 {
        self.value.get(leaf).map_or(0, |value| value.get(lane))
    }

    /// The bits of the ballot that `lane` holds, below bit `end`.
    fn ballot(&self, lane: usize, end: usize) -> u128 {
        let all = (0..4).fold(0, |ballot, leaf| ballot | u128::from(self.word(leaf, lane)) << (32 * leaf));
        all & 1u128.checked_shl(end as u32).unwrap_or(0).wrapping_sub(1)
    }

    fn evaluate_subgroup(&self, leaf: usize, members: &[usize], start: usize, size: usize, words: &mut [u32]) {
        let first = members[0];
        let selector = |lane| self.selector.map_or((lane - start) as u32, |selector| selector.get(lane));
        let mut set = |word: &dyn Fn(usize) -> u32| members.iter().for_each(|&lane| words[lane] = word(lane));
        match self.kind {
            ExchangeKind::Elect => set(&|lane| (lane == first).into()),
            ExchangeKind::First => set(&|_| self.word(leaf, first)),
            ExchangeKind::Ballot => {
                let voters = members.iter().filter(|&&lane| (lane - start) / 32 == leaf && self.word(0, lane) != 0);
                let ballot = voters.fold(0, |ballot, lane| ballot | 1 << ((lane - start) % 32));
                set(&|_| ballot);
            }
            ExchangeKind::AllEqual => {
                let agrees = |&lane: &usize| self.value.iter().all(|value| value.get(lane) == value.get(first));
                let are_equal = members.iter().all(agrees);
                set(&|_| are_equal.into());
            }
            ExchangeKind::Shuffle(shuffle) => set(&|lane| {
                let source = source_lane(shuffle, (lane - start) as u32, selector(lane), size as u32) as usize;
                self.word(
                    leaf,
                    if source < size && members[members.len() - 1] >= start + source { start + source } else { lane },
                )
            }),
            ExchangeKind::BitCount(scan) => set(&|lane| {
                let end = match scan {
                    GroupOperation::InclusiveScan => lane - start + 1,
                    GroupOperation::ExclusiveScan => lane - start,
                    _ => size,
                };
                self.ballot(lane, end).count_ones()
            }),
            ExchangeKind::Bit => set(&|lane| self.ballot(lane, size).wrapping_shr(selector(lane)) as u32 & 1),
            ExchangeKind::LowestBit => set(&|lane| self.ballot(lane, size).trailing_zeros()),
            ExchangeKind::HighestBit => set(&|lane| self.ballot(lane, size).checked_ilog2().unwrap_or(!0)),
            ExchangeKind::Combine(operation, scan) => {
                let cluster = self.selector.map_or(size, |cluster| (cluster.get(first) as usize).max(1));
                for members in members.chunk_by(|a, b| a / cluster == b / cluster) {
                    self.combine(operation, scan, leaf, members, words);
                }
            }
        }
    }

    fn combine(
        &self,
        operation: Option<Integer>,
        scan: GroupOperation,
        leaf: usize,
        members: &[usize],
        words: &mut [u32],
    ) {
        let ones = u32::MAX >> 32u8.saturating_sub(self.bits);
        let mut total = match operation {
            Some(Integer::Multiply) => 1,
            Some(Integer::And | Integer::Minimum { signed: false }) => ones,
            Some(Integer::Minimum { signed: true }) => ones >> 1,
            Some(Integer::Maximum { signed: true }) => ones ^ ones >> 1,
            _ => 0,
        };
        for &lane in members {
            let (before, word) = (total, self.word(leaf, lane));
            let exact = operation.and_then(|operation| fold(operation, self.bits, before, word));
            total = exact.unwrap_or_else(|| hash(before, word));
            words[lane] = if scan == GroupOperation::ExclusiveScan { before } else { total };
        }
        if matches!(scan, GroupOperation::Reduce | GroupOperation::ClusteredReduce) {
            members.iter().for_each(|&lane| words[lane] = total);
        }
    }
}
