//! Types that SPIR-V allows in an instruction, but that MLIR's verifier rejects and no cast can mend.

use spirv::Op;

use super::{Value, Writer};
use crate::types::{Kind, Type};
use crate::{Result, lacks};

/// The bit of `Grad` among the image operands.
const GRAD: u32 = 4;

impl Writer<'_, '_> {
    /// Checks `op`, with its operand `words` and the type of its `result`.
    pub(super) fn check_types(&mut self, op: Op, words: &[u32], result: Type) -> Result<()> {
        let problem = match (op, words) {
            (Op::Select, _) if matches!(self.kind(result), Kind::Array { .. } | Kind::Struct { .. }) => {
                "of arrays, matrices or structs"
            }
            (Op::VectorTimesScalar, _) if self.globals.types.components(result) > 4 => "of more than 4 components",
            (Op::FConvert, &[source]) if self.bits_of(source)? == self.globals.types.bits(result) => {
                "between types of one width"
            }
            (Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat, &[vector, ..])
                if self.bits_of(vector)? > self.globals.types.bits(result) =>
            {
                "whose result has fewer bits than a whole vector"
            }
            (Op::GroupBroadcast, &[_, _, id]) if self.components_of(id)? > 3 => "with an id of more than 3 components",
            (Op::ImageSampleExplicitLod, &[image, coordinate, GRAD, dx, _])
                if self.components_of(coordinate)? != self.components_of(dx)? + self.layer_components(image)? =>
            {
                "with Grad and a coordinate that has unused components"
            }
            _ => return Ok(()),
        };
        lacks(format_args!("Op{op:?} {problem}"))
    }

    fn bits_of(&mut self, id: u32) -> Result<u32> {
        self.value(id).map(|Value { ty, .. }| self.globals.types.bits(ty))
    }

    fn components_of(&mut self, id: u32) -> Result<u32> {
        self.value(id).map(|Value { ty, .. }| self.globals.types.components(ty))
    }

    fn layer_components(&mut self, image: u32) -> Result<u32> {
        self.value(image).map(|Value { ty, .. }| matches!(self.kind(ty), Kind::Image { is_arrayed: true }).into())
    }
}
