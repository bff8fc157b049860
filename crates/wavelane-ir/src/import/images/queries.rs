//! An image's size and levels. They are read from its descriptor, so the scalar unit can work them out.

use wavelane_image::{Field, ImageFields, Shape};

use super::Handle;
use crate::import::expr::{Expr, Exprs};
use crate::import::types::Class;
use crate::import::values::Operation;
use crate::import::{Import, Result};

impl<'a> Import<'a> {
    fn image_fields(&self) -> ImageFields {
        self.options.texture_unit.expect("a target with no texture unit has no images").image_fields()
    }

    /// Defines the answers, or zeros for a null descriptor.
    fn define_answers(&mut self, operation: Operation<'_>, image: Handle, answers: &[Expr<'a>]) -> Result {
        if self.ty(operation.ty).count as usize != answers.len() {
            return Err(self.mismatch());
        }
        let is_bound = self.descriptor_word(image, self.image_fields().width_low.word).is_nonzero();
        self.define_channels(operation, |_, index| is_bound.select(answers[index as usize], 0).value)
    }

    pub(super) fn query_size(&mut self, operation: Operation<'a>) -> Result {
        let image = self.image(self.operands::<1>(operation)?[0])?;
        let lod = operation.operands.get(1).map(|&id| self.scalar(id, Class::Int)).transpose()?;
        let (shape, fields) = (image.ty.shape, self.image_fields());
        let field = |field: Field| self.descriptor_field(image.handle, field);
        if shape == Shape::Buffer {
            let length = field(Field::BUFFER_LENGTH);
            return self.define_channels(operation, |_, _| length.value);
        }
        let level = lod.map_or_else(|| field(fields.base_level), |lod| field(fields.base_level) + lod.as_word(false));
        let side = |axis: usize| {
            let last = match axis {
                0 => (field(fields.width_high) << u32::from(fields.width_low.bits)) + field(fields.width_low),
                1 => field(fields.height),
                _ => field(fields.depth),
            };
            ((last + 1) >> level).binary(crate::Op::MaxU, 1)
        };
        let layers = shape.is_arrayed().then(|| {
            let layers = field(fields.depth) - field(fields.base_layer) + 1;
            if shape.is_cube() { layers / 6 } else { layers }
        });
        let answers: Exprs<'a> = (0..shape.dimensions()).map(side).chain(layers).collect();
        self.define_answers(operation, image.handle, &answers)
    }

    pub(super) fn query_levels(&mut self, operation: Operation<'a>) -> Result {
        let (image, fields) = (self.image(self.operands::<1>(operation)?[0])?, self.image_fields());
        if image.ty.shape == Shape::Buffer {
            return Err(self.mismatch());
        }
        let [first, last] = [fields.base_level, fields.last_level].map(|it| self.descriptor_field(image.handle, it));
        self.define_answers(operation, image.handle, &[last - first + 1])
    }
}
