//! The parities that the scheduler's pairs ask of each interval.

use index_vec::IndexVec;

use super::intervals::{Alignment, Intervals};
use crate::machine::{Code, Inst, Reg};
use crate::parity::{Half, Parities, Relative};

#[derive(Default)]
pub struct Pairs {
    parities: Parities,
    /// By root, whether it is odd, once an interval that depends on it has been placed. Empty if there are no pairs.
    is_odd: IndexVec<Reg, Option<bool>>,
}

/// The first interval of the register's tuple, and whether an odd number of words lie between them.
#[inline]
fn in_tuple(intervals: &Intervals, reg: Reg) -> Relative {
    let (first, index) = intervals.position_in_tuple(intervals.leader(reg));
    (first, index % 2 == 1)
}

impl Pairs {
    pub fn find(&mut self, code: &Code, intervals: &Intervals) {
        self.is_odd.clear();
        for [first, second] in code.insts.array_windows().filter(|[first, _]| first.constraints.pairs) {
            if self.is_odd.is_empty() {
                self.is_odd.resize(code.regs.len(), None);
                self.parities.reset(code.regs.len());
            }
            let half = |inst: &Inst| {
                let can_share = |addend: Reg| {
                    let (addend, result) = (intervals.leader(addend), intervals.leader(inst.defs[0].reg()));
                    addend == result || !intervals.overlap(addend, result)
                };
                Half::is_possible(inst).then(|| Half::of(inst, can_share))?
            };
            if let Some((first, second)) = half(first).zip(half(second)) {
                self.parities.pair(&first, &second, |reg| in_tuple(intervals, reg));
            }
        }
    }

    /// Where the tuple that starts with `first` should start, if any pair depends on that.
    #[inline]
    pub fn wish(&self, first: Reg) -> Option<Alignment> {
        let (root, differs) = self.root(first)?;
        Some(self.is_odd[root].map_or(Alignment::ANY, |is_odd| Alignment::of_parity(is_odd ^ differs)))
    }

    #[inline]
    pub fn record(&mut self, first: Reg, register: usize) {
        if let Some((root, differs)) = self.root(first) {
            self.is_odd[root].get_or_insert((register % 2 == 1) ^ differs);
        }
    }

    #[inline]
    fn root(&self, first: Reg) -> Option<Relative> {
        (!self.is_odd.is_empty()).then(|| self.parities.root(first))?
    }
}
