//! Pairs up the `Param`s that carry the two halves of a packed value, so that each pair becomes one word.

use super::liveness::Liveness;
use crate::draft::Draft;
use crate::{FloatOp, Inst, Number, Op, Precision, Ty, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Half {
    #[default]
    Alone,
    /// With the `Param` that becomes its upper half.
    Low(Value),
    High,
}

#[derive(Debug, Default)]
pub(crate) struct Halves {
    /// By value. Empty if there are no pairs.
    roles: Vec<Half>,
    /// Whether anything may read the value's upper half.
    is_wide: Vec<bool>,
    wide: Vec<Value>,
    candidates: Vec<[Value; 2]>,
}

/// Whether it reads only the low halves of the operands that are words.
fn reads_halves(inst: &Inst) -> bool {
    match inst.op {
        Op::Float(op, Precision::F16) => op != FloatOp::Ldexp,
        Op::FloatCompare(_, Precision::F16) | Op::Convert { from: Number::F16, .. } | Op::PackHalves => true,
        _ => false,
    }
}

/// Its result is one of its operands, whole.
fn passes_on(inst: &Inst) -> bool {
    matches!(inst.op, Op::Param | Op::Select)
}

impl Halves {
    #[inline]
    pub fn of(&self, param: Value) -> Half {
        self.roles.get(param.index()).copied().unwrap_or_default()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.roles.is_empty()
    }

    pub fn clear(&mut self) {
        self.roles.clear();
    }

    pub fn find(&mut self, draft: &Draft, liveness: &Liveness) {
        let packs = liveness.live.iter().map(|&value| draft.inst(value)).filter(|inst| inst.op == Op::PackHalves);
        let pairs = packs.map(|inst| [inst.args[0], inst.args[1]]);
        self.candidates.extend(pairs.filter(|pair| pair.iter().all(|&half| passes_on(draft.inst(half)))));
        if self.candidates.is_empty() {
            return;
        }
        self.find_wide(draft, liveness);
        self.roles.resize(draft.insts.len(), Half::Alone);
        let mut has_pairs = false;
        while let Some([low, high]) = self.candidates.pop() {
            let (first, second) = (draft.inst(low), draft.inst(high));
            let is_free = |half: Value| self.roles[half.index()] == Half::Alone && !self.is_wide[half.index()];
            // The conditions of two selects are candidates too, but no words.
            let are_alike = passes_on(first) && first.ty == Ty::W1 && (first.op, first.imm) == (second.op, second.imm);
            if low != high && are_alike && is_free(low) && is_free(high) {
                (self.roles[low.index()], self.roles[high.index()]) = (Half::Low(high), Half::High);
                has_pairs |= first.op == Op::Param;
                self.candidates.extend(draft.args(low).iter().zip(draft.args(high)).map(|(&low, &high)| [low, high]));
            }
        }
        if !has_pairs {
            self.clear();
        }
    }

    fn find_wide(&mut self, draft: &Draft, liveness: &Liveness) {
        self.is_wide.clear();
        self.is_wide.resize(draft.insts.len(), false);
        for &value in &liveness.live {
            let (inst, operands) = (draft.inst(value), draft.args(value));
            match inst.op {
                Op::Store(access) if access.bytes <= 2 => self.wide.extend(&operands[..operands.len() - 1]),
                _ if reads_halves(inst) || passes_on(inst) => {}
                _ => self.wide.extend(operands),
            }
        }
        while let Some(value) = self.wide.pop() {
            if passes_on(draft.inst(value)) && !std::mem::replace(&mut self.is_wide[value.index()], true) {
                self.wide.extend(draft.args(value));
            }
        }
    }
}
