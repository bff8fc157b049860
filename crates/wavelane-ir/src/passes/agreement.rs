//! A quick proof that a value is uniform, for passes that run before the uniformity analysis can.

use crate::draft::{Draft, Variance};
use crate::properties::LaneRule;
use crate::{EarlyOp, Op, Value};

/// How many values a proof may look at.
const STEPS: u32 = 48;

/// Whether the active lanes surely agree on a value, as they do on a loop's counter while they are in the loop.
pub(super) fn is_uniform(draft: &Draft, value: Value) -> bool {
    Proof { draft, steps: STEPS, assumed: Vec::new() }.is_uniform(value)
}

struct Proof<'a> {
    draft: &'a Draft,
    steps: u32,
    /// The `Param`s of loops that are uniform if nothing else is found that is not.
    assumed: Vec<Value>,
}

impl Proof<'_> {
    fn is_uniform(&mut self, value: Value) -> bool {
        let (draft, inst) = (self.draft, self.draft.inst(value));
        match draft.info(value).variance {
            Variance::Uniform => return true,
            Variance::Varying => return false,
            Variance::Unknown if self.assumed.contains(&value) => return true,
            Variance::Unknown if self.steps == 0 => return false,
            Variance::Unknown => self.steps -= 1,
        }
        // Only a cluster's size depends on the wave's, and without it a reduction counts as divergent.
        let follows_operands = match inst.lane_rule(0) {
            LaneRule::Uniform => return true,
            LaneRule::Pure | LaneRule::Operands | LaneRule::EitherOperand => true,
            LaneRule::Phi => self.lanes_arrive_together(value),
            LaneRule::Unexpanded => matches!(inst.op, Op::Early(EarlyOp::Divide { .. })),
            LaneRule::Divergent => false,
        };
        follows_operands && draft.args(value).iter().all(|&operand| self.is_uniform(operand))
    }

    fn lanes_arrive_together(&mut self, param: Value) -> bool {
        let construct = self.draft.construct(self.draft.inst(param).imm);
        match construct.op {
            Op::Loop => {
                self.assumed.push(param);
                true
            }
            Op::If if !construct.has_deep_jump => self.is_uniform(self.draft.inst(Value(construct.open)).args[0]),
            _ => false,
        }
    }
}
