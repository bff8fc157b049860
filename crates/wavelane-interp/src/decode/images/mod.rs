//! Image instructions.

mod operands;
mod resources;
mod sampling;

use spirv::{ImageOperands as Mask, Op};
use wavelane_image::{ImageType, Shape, TexelClass};
use wavelane_spirv::Id;

use self::operands::{Optional, padded};
pub(super) use self::resources::Opaque;
use self::sampling::Form;
use super::types::Kind;
use super::{Decoder, Error, Result, Value};
use crate::image::{ImageOperand, ImageRead, ImageWrite, ReadKind, Texel};
use crate::scalar::Scalar;
use crate::step::Step;

fn texel_scalar(ty: ImageType) -> Scalar {
    if ty.class == TexelClass::Float { Scalar::F32 } else { Scalar::U32 }
}

fn is_sparse(op: Op) -> bool {
    let sampling = Op::ImageSparseSampleImplicitLod as u32..=Op::ImageSparseTexelsResident as u32;
    op == Op::ImageSparseRead || sampling.contains(&(op as u32))
}

impl Decoder<'_> {
    /// Returns whether the instruction is of this family.
    pub(super) fn image(&mut self, op: Op, operands: &[u32]) -> Result<bool> {
        match op {
            Op::SampledImage => {
                let [image, sampler] = self.take(operands)?.map(|id| self.opaque(id));
                let ((Opaque::Image(_), image), (Opaque::Sampler, sampler)) = (image?, sampler?) else {
                    return Err(self.mismatch());
                };
                self.define(vec![image.components[0], sampler.components[0]])?;
            }
            Op::Image => {
                let (Opaque::SampledImage(_), sampled) = self.opaque(self.take::<1>(operands)?[0])? else {
                    return Err(self.mismatch());
                };
                self.define(vec![sampled.components[0]])?;
            }
            Op::ImageRead | Op::ImageFetch => {
                let [image, coordinate] = self.take(operands)?;
                let optional = self.optional(&operands[2..], Mask::LOD | Mask::CONST_OFFSET | Mask::OFFSET)?;
                let image = self.plain_image(image)?;
                let texel = self.texel(image, coordinate, &optional)?;
                self.read_image(ReadKind::Texel(texel), texel_scalar(image.ty))?;
            }
            Op::ImageWrite => self.write_image(operands)?,
            Op::ImageTexelPointer => {
                let [pointer, coordinate] = self.take(operands)?;
                let pointer = self.value(pointer)?;
                let pointee = self.pointee(&pointer.ty)?;
                let Kind::Opaque(Opaque::Image(ty)) = pointee.kind else { return Err(self.mismatch()) };
                let image = Value { components: self.load(&pointer, &pointee)?.into(), ..pointer };
                let texel = Box::new(self.texel(self.image_operand(&image, ty), coordinate, &Optional::default())?);
                let result = self.produce(Scalar::Pointer, |result| Step::TexelPointer { result, texel });
                self.define_with(vec![result], image.provenance)?;
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let image = self.plain_image(self.take::<1>(operands)?[0])?;
                let [level] = self.or_zeros(operands.get(1).copied(), 1, Scalar::U32)?;
                self.read_image(ReadKind::Size { image, level }, Scalar::U32)?;
            }
            Op::ImageQueryLevels => {
                let image = self.plain_image(self.take::<1>(operands)?[0])?;
                self.read_image(ReadKind::Levels(image), Scalar::U32)?;
            }
            _ if let Some(form) = Form::of(op) => self.sample(form, operands)?,
            _ if is_sparse(op) => return Err(Error::unsupported(format_args!("sparse images (Op{op:?})"))),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn opaque(&mut self, id: Id) -> Result<(Opaque, Value)> {
        let value = self.value(id)?;
        if let Kind::Opaque(opaque) = value.ty.kind { Ok((opaque, value)) } else { Err(self.mismatch()) }
    }

    fn image_operand(&self, image: &Value, ty: ImageType) -> ImageOperand {
        let volatile = image.provenance.is_volatile && !self.has_vulkan_model();
        ImageOperand { descriptor: image.components[0].slot, ty, volatile }
    }

    /// An image without a sampler.
    fn plain_image(&mut self, id: Id) -> Result<ImageOperand> {
        match self.opaque(id)? {
            (Opaque::Image(ty), image) => Ok(self.image_operand(&image, ty)),
            _ => Err(self.mismatch()),
        }
    }

    fn texel(&mut self, image: ImageOperand, coordinate: Id, optional: &Optional) -> Result<Texel> {
        let (shape, axes) = (image.ty.shape, image.ty.shape.dimensions());
        let has_layer = shape.is_arrayed() || shape.is_cube();
        let mut position = self.leading(coordinate, axes + usize::from(has_layer), Scalar::U32)?;
        if let Some(offset) = optional.offset {
            for (at, offset) in position.iter_mut().zip(self.leading(offset, axes, Scalar::U32)?) {
                *at = self.op(Op::IAdd, &[*at, offset]);
            }
        }
        if shape == Shape::D1Array {
            position.insert(1, self.uint(0u32));
        }
        let [level] = self.or_zeros(optional.lod, 1, Scalar::U32)?;
        Ok(Texel { image, position: padded(&position), level })
    }

    /// Emits a step whose results are `scalar`s, and gives the instruction as many as it takes, in its own width.
    fn read_image(&mut self, kind: ReadKind, scalar: Scalar) -> Result<()> {
        let (ty, results) = (self.result_type()?, [scalar; 4].map(|scalar| self.fresh(scalar)));
        self.emit(Step::ImageRead(Box::new(ImageRead { results: padded(&results), kind })));
        let wanted = ty.vector_scalar().zip(results.get(..ty.components as usize));
        let (to, results) = wanted.ok_or_else(|| self.mismatch())?;
        let results = self.resized(results, to, Op::UConvert)?;
        self.define(results)
    }

    fn write_image(&mut self, operands: &[u32]) -> Result<()> {
        let [image, coordinate, colour] = self.take(operands)?;
        let (image, optional) = (self.plain_image(image)?, self.optional(&operands[3..], Mask::LOD)?);
        let (texel, colour) = (self.texel(image, coordinate, &optional)?, self.components(colour)?);
        let is_signed = optional.is_signed.unwrap_or(image.ty.class == TexelClass::Sint);
        let colour =
            self.resized(&colour, texel_scalar(image.ty), if is_signed { Op::SConvert } else { Op::UConvert })?;
        self.emit(Step::ImageWrite(Box::new(ImageWrite { texel, colour: padded(&colour) })));
        Ok(())
    }
}
