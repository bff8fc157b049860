//! Turns a direction into the coordinates that the hardware takes for a cube: s and t from 1 to 2, and the face.

use crate::import::expr::{Expr, Exprs};
use crate::import::types::Scalar;
use crate::{CubePart, FloatOp, Op};

/// Where a direction meets the cube.
pub(super) struct CubePoint<'a> {
    face: Expr<'a>,
    /// Along the face's axes, before the division by the major component.
    along: [Expr<'a>; 2],
    /// Twice that component, and one over the magnitude of that.
    major: Expr<'a>,
    scale: Expr<'a>,
}

impl<'a> CubePoint<'a> {
    pub fn new(direction: &[Expr<'a>]) -> Self {
        let operands = [0, 1, 2].map(|axis| direction[axis].value);
        let [face, s, t, major] = [CubePart::Face, CubePart::S, CubePart::T, CubePart::Major]
            .map(|part| direction[0].emit.build(Scalar::F32, |builder| builder.word_op(Op::Cube(part), &operands)));
        Self { face, along: [s, t], major, scale: major.abs().float(FloatOp::Rcp) }
    }

    /// `layer` is a whole number. The hardware counts eight faces to a cube.
    pub fn coordinates(&self, layer: Option<Expr<'a>>) -> Exprs<'a> {
        let [s, t] = self.along.map(|along| along.fma(self.scale, 1.5));
        [s, t, layer.map_or(self.face, |layer| layer.fma(8.0, self.face))].into_iter().collect()
    }

    /// The gradient of s and t, from that of the direction, by the quotient rule.
    pub fn gradient(&self, gradient: &[Expr<'a>]) -> Exprs<'a> {
        let [x, y, z] = [gradient[0], gradient[1], gradient[2]];
        let (is_x, is_x_or_y, is_negative) = (self.face.less(2.0), self.face.less(4.0), self.major.less(0.0));
        let by_axis = |on_x, on_y, on_z| is_x.select(on_x, is_x_or_y.select(on_y, on_z));
        let outwards = |component: Expr<'a>| is_negative.select(-component, component);
        let along = [by_axis(outwards(-z), x, outwards(x)), by_axis(-y, outwards(z), -y)];
        let growth = outwards(by_axis(x, y, z)) * 2.0 * self.scale;
        along.into_iter().zip(self.along).map(|(change, along)| (change - along * growth) * self.scale).collect()
    }
}
