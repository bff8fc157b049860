//! Derivatives, and the order of lanes that they need.

use spirv::{GlslStd450Op as Glsl, Op};
use wavelane_spirv::resolved::DerivativeGroup;

use super::{Component, Decoder, Result};
use crate::scalar::Scalar;
use crate::step::{LANE, Step};

/// The bit of a lane's index in which two neighbours along an axis differ.
#[derive(Clone, Copy)]
pub(super) enum Axis {
    X = 1,
    Y = 2,
}

impl Decoder<'_> {
    /// The `LocalInvocationIndex` of the lane at a position in its workgroup.
    pub(super) fn local_index(&mut self, position: Component) -> Component {
        if self.derivative_group != Some(DerivativeGroup::Quads) {
            return position;
        }
        // Each run of twice the width fills two rows, square by square.
        let width = self.workgroup_size[0];
        let within = self.with(Op::UMod, position, 2 * width);
        let (rows, square) = (self.op(Op::ISub, &[position, within]), self.with(Op::UDiv, within, 4u32));
        let (left, right) = (self.with(Op::IMul, square, 2u32), self.with(Op::BitwiseAnd, position, 1u32));
        let lower = self.with(Op::BitwiseAnd, position, 2u32);
        let row = self.with(Op::IMul, lower, width / 2);
        [row, left, right].into_iter().fold(rows, |sum, term| self.op(Op::IAdd, &[sum, term]))
    }

    /// A coarse derivative is that of the quad's first lane.
    pub(super) fn slope(&mut self, value: Component, axis: Axis, is_fine: bool) -> Result<Component> {
        if self.derivative_group.is_none() {
            return Err(self.damaged("needs the execution mode DerivativeGroupQuadsKHR or DerivativeGroupLinearKHR"));
        }
        let lane = Component { slot: LANE, scalar: Scalar::U32 };
        let first = self.with(Op::BitwiseAnd, lane, if is_fine { !(axis as u32) } else { !3 });
        let ends = [self.with(Op::BitwiseOr, first, axis as u32), first].map(|source| {
            self.produce(value.scalar, |result| Step::Shuffle { result, value: value.slot, source: source.slot })
        });
        Ok(self.op(Op::FSub, &ends))
    }

    /// Returns whether the instruction is of this family. Those that may be fine or coarse are coarse, as on AMD.
    pub(super) fn derivative(&mut self, op: Op, operands: &[u32]) -> Result<bool> {
        let axis = match op {
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => Some(Axis::X),
            Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => Some(Axis::Y),
            Op::Fwidth | Op::FwidthFine | Op::FwidthCoarse => None,
            _ => return Ok(false),
        };
        self.check_types(op, operands)?;
        let (is_fine, mut results) = (matches!(op, Op::DPdxFine | Op::DPdyFine | Op::FwidthFine), Vec::new());
        for &value in &*self.components(operands[0])? {
            results.push(match axis {
                Some(axis) => self.slope(value, axis, is_fine)?,
                None => {
                    let slopes = [self.slope(value, Axis::X, is_fine)?, self.slope(value, Axis::Y, is_fine)?];
                    let sizes = slopes.map(|slope| self.op(Glsl::FAbs, &[slope]));
                    self.op(Op::FAdd, &sizes)
                }
            });
        }
        self.define(results).map(|()| true)
    }
}
