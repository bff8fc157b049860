//! What the branches taken so far say about conditions, and which values are known to be uniform.

use super::Builder;
use super::simplify::opposite;
use crate::draft::Variance;
use crate::properties::LaneRule;
use crate::{Inst, Op, Ty, Value};

/// How many `And`s, `Or`s and `Not`s deep a condition is taken apart.
const MAX_DEPTH: u32 = 3;
const RECENT: usize = 16;

impl Builder {
    /// The value that a `Bool` is known to have here.
    #[inline]
    pub(crate) fn truth(&self, condition: Value) -> Option<bool> {
        self.draft.info(condition).truth
    }

    /// Records a condition's value for all that the next instruction dominates.
    pub(super) fn assume(&mut self, condition: Value, truth: bool) {
        if self.enabled.simplify {
            self.assume_parts(condition, truth, MAX_DEPTH);
        }
    }

    fn assume_parts(&mut self, condition: Value, truth: bool, depth: u32) {
        if self.truth(condition).is_some() {
            return;
        }
        self.draft.infos[condition.index()].truth = Some(truth);
        self.assumptions.push((self.draft.len(), condition));
        let Inst { op, args: [a, b, _], .. } = *self.draft.inst(condition);
        match (op, truth) {
            _ if depth == 0 => {}
            (Op::Not, _) => self.assume_parts(a, !truth, depth - 1),
            (Op::And, true) | (Op::Or, false) => {
                [a, b].into_iter().for_each(|part| self.assume_parts(part, truth, depth - 1))
            }
            (Op::Compare(relation), _) => {
                let (relation, a, b) = opposite(relation, a, b);
                if let Some(other) = self.find_available(&Inst::new(Op::Compare(relation), Ty::Bool, &[a, b], 0)) {
                    self.assume_parts(other, !truth, 0);
                }
            }
            _ => {}
        }
    }

    pub(super) fn forget_assumptions_after(&mut self, position: u32) {
        while let Some((_, condition)) = self.assumptions.pop_if(|&mut (start, _)| start > position) {
            self.draft.infos[condition.index()].truth = None;
        }
    }

    pub(super) fn recent_assumptions(&self) -> impl Iterator<Item = (Value, bool)> {
        let recent = self.assumptions.iter().rev().take(RECENT);
        recent.map(|&(_, condition)| (condition, self.truth(condition) == Some(true)))
    }

    #[inline]
    pub(super) fn variance(&self, value: Value) -> Variance {
        self.draft.info(value).variance
    }

    /// `operands` is the greatest variance among the instruction's operands.
    #[inline(always)]
    pub(super) fn variance_of(&self, inst: &Inst, operands: Variance) -> Variance {
        // In a loop, lanes may carry away the results of different iterations.
        let once = || if self.is_in_loop() { Variance::Unknown } else { Variance::Uniform };
        match inst.lane_rule(self.interface.wave_size) {
            LaneRule::Divergent => Variance::Varying,
            LaneRule::Uniform => once(),
            LaneRule::Pure => operands,
            LaneRule::Operands => operands.max(once()),
            LaneRule::EitherOperand | LaneRule::Phi | LaneRule::Unexpanded => operands.max(Variance::Unknown),
        }
    }
}
