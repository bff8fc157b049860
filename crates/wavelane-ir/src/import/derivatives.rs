//! Derivatives: differences between the lanes of a quad, which selection makes with DPP.

use spirv::Op;

use super::expr::Expr;
use super::types::Class;
use super::values::Operation;
use super::{Import, Result};

/// The bit of a lane's number that changes along the axis.
#[derive(Clone, Copy)]
pub(super) enum Axis {
    X = 1,
    Y = 2,
}

impl Expr<'_> {
    /// A fine change is that of the lane's own row or column, and a coarse one that of the quad's first.
    pub fn change(self, axis: Axis, is_fine: bool) -> Self {
        let lane = self.emit.build(super::types::Scalar::I32, |builder| builder.lane_id());
        let first = lane & !if is_fine { axis as u32 } else { 3 };
        self.shuffle(first | axis as u32) - self.shuffle(first)
    }
}

impl<'a> Import<'a> {
    pub(super) fn require_quads(&self) -> Result {
        let missing = || self.invalid("needs the execution mode DerivativeGroupQuadsKHR or DerivativeGroupLinearKHR");
        self.launch.derivative_group.map(drop).ok_or_else(missing)
    }

    pub(super) fn derivative(&mut self, op: Op, operation: Operation<'a>) -> Result {
        self.require_quads()?;
        let is_fine = matches!(op, Op::DPdxFine | Op::DPdyFine | Op::FwidthFine);
        self.map(operation, Class::Float, |[value]| match op {
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => value.change(Axis::X, is_fine),
            Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => value.change(Axis::Y, is_fine),
            _ => value.change(Axis::X, is_fine).abs() + value.change(Axis::Y, is_fine).abs(),
        })
    }
}
