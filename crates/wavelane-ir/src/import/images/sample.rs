//! The instructions that take a sampler.

use spirv::{ImageOperands as Mask, Op};
use wavelane_image::Shape;
use wavelane_spirv::Id;

use super::cube::CubePoint;
use super::{Address, Handle, Image};
use crate::import::derivatives::Axis;
use crate::import::expr::{Expr, Exprs};
use crate::import::types::{Class, Kind, Scalar};
use crate::import::values::Operation;
use crate::import::{Import, Result};
use crate::{Extras, FloatOp, ImageKind, ImageOp, Value};

const OFFSET: Mask = Mask::CONST_OFFSET.union(Mask::OFFSET);

/// What a sample needs, in SPIR-V's terms.
#[derive(Clone, Copy)]
struct Sample<'a> {
    image: Image,
    sampler: Handle,
    /// For a cube, a direction.
    position: Exprs<'a>,
    layer: Option<Expr<'a>>,
    offset: Option<Expr<'a>>,
    bias: Option<Expr<'a>>,
    reference: Option<Expr<'a>>,
    gradients: Option<[Exprs<'a>; 2]>,
    level: Option<Expr<'a>>,
    min_lod: Option<Expr<'a>>,
}

fn axes(shape: Shape) -> usize {
    if shape.is_cube() { 3 } else { shape.dimensions() }
}

/// `None` if the offsets are all zero.
fn pack_offsets<'a>(offsets: &[Expr<'a>]) -> Option<Expr<'a>> {
    let fields = (0..).zip(offsets).map(|(axis, &offset)| (offset & 0x3f) << (8 * axis));
    fields.reduce(|all, field| all | field).filter(|packed| packed.as_constant() != Some(0))
}

impl<'a> Import<'a> {
    /// Reads the first two operands. With `reads_next`, it also gives the coordinate after the position.
    fn start_sample(
        &mut self,
        operation: Operation<'_>,
        reads_next: impl FnOnce(Shape) -> bool,
    ) -> Result<(Sample<'a>, Option<Expr<'a>>)> {
        let [image, coordinates] = self.operands(operation)?;
        let (image, Some(sampler)) = self.image_and_sampler(image)? else { return Err(self.mismatch()) };
        let axes = axes(image.ty.shape);
        let all = self.coordinates(coordinates, Class::Float, axes + usize::from(reads_next(image.ty.shape)))?;
        let position = all[..axes].iter().copied().collect();
        let [layer, offset, bias, reference, level, min_lod] = [None; 6];
        let sample =
            Sample { image, sampler, position, layer, offset, bias, reference, gradients: None, level, min_lod };
        Ok((sample, all.get(axes).copied()))
    }

    fn float_operand(&mut self, id: Option<Id>) -> Result<Option<Expr<'a>>> {
        id.map(|id| Ok(self.scalar(id, Class::Float)?.as_word(false))).transpose()
    }

    fn offset_operand(&mut self, id: Option<Id>, shape: Shape) -> Result<Option<Expr<'a>>> {
        let offsets = id.map(|id| self.coordinates(id, Class::Int, shape.dimensions())).transpose()?;
        Ok(offsets.and_then(|offsets| pack_offsets(&offsets)))
    }

    pub(super) fn sample(&mut self, op: Op, operation: Operation<'a>) -> Result {
        // The eight opcodes count through these in binary.
        let variant = op as u32 - Op::ImageSampleImplicitLod as u32;
        let [is_explicit, compares, projects] = [1, 2, 4].map(|bit| variant & bit != 0);
        let (mut sample, next) = self.start_sample(operation, |shape| projects || shape.is_arrayed())?;
        let shape = sample.image.ty.shape;
        let allowed = OFFSET | Mask::MIN_LOD | if is_explicit { Mask::LOD | Mask::GRAD } else { Mask::BIAS };
        let operands = self.image_operands(operation.operands, 2 + usize::from(compares), allowed)?;
        let reference = if compares { Some(self.operands::<3>(operation)?[2]) } else { None };
        sample.image.coherence = operands.coherence(sample.image.coherence);
        (sample.reference, sample.bias) = (self.float_operand(reference)?, self.float_operand(operands.bias)?);
        (sample.level, sample.min_lod) = (self.float_operand(operands.lod)?, self.float_operand(operands.min_lod)?);
        sample.offset = self.offset_operand(operands.offset, shape)?;
        if let Some([x, y]) = operands.gradients {
            let mut gradient = |id| self.coordinates(id, Class::Float, axes(shape));
            sample.gradients = Some([gradient(x)?, gradient(y)?]);
        }
        match next {
            Some(_) if projects && shape.is_arrayed() => return Err(self.invalid("cannot project into an array")),
            Some(divisor) if projects => {
                sample.position = sample.position.map(|coordinate| coordinate / divisor);
                sample.reference = sample.reference.map(|reference| reference / divisor);
            }
            layer => sample.layer = layer,
        }
        let kind = match (sample.level, sample.gradients) {
            (Some(_), None) => ImageKind::SampleLevel,
            (None, Some(_)) => ImageKind::SampleGradients,
            _ if is_explicit => return Err(self.invalid("needs either a level of detail or gradients")),
            _ if sample.bias.is_some() => ImageKind::SampleBias,
            _ => ImageKind::Sample,
        };
        self.define_texel(operation, self.build_sample(kind, &sample, 0)?)
    }

    pub(super) fn gather(&mut self, op: Op, operation: Operation<'a>) -> Result {
        let (mut sample, layer) = self.start_sample(operation, Shape::is_arrayed)?;
        let [_, _, third] = self.operands(operation)?;
        let operands = self.image_operands(operation.operands, 3, OFFSET | Mask::CONST_OFFSETS | Mask::OFFSETS)?;
        let channel = if op == Op::ImageGather { self.constant_operand(third)? } else { 0 };
        let channel = u32::try_from(channel).ok().filter(|&channel| channel < 4);
        let channel = channel.ok_or_else(|| self.invalid("names a component that no texel has"))?;
        sample.image.coherence = operands.coherence(sample.image.coherence);
        (sample.layer, sample.reference) = (layer, self.float_operand((op != Op::ImageGather).then_some(third))?);
        let Some(offsets) = operands.offsets else {
            sample.offset = self.offset_operand(operands.offset, sample.image.ty.shape)?;
            return self.define_texel(operation, self.build_sample(ImageKind::Gather, &sample, channel)?);
        };
        // Each offset asks for one texel, the first of its square, which a gather gives last.
        let mut texels = [Value::ROOT; 4];
        for (texel, offset) in texels.iter_mut().zip(self.gather_offsets(offsets)?.chunks(2)) {
            let square =
                self.build_sample(ImageKind::Gather, &Sample { offset: pack_offsets(offset), ..sample }, channel)?;
            *texel = self.builder().extract(square, 3);
        }
        self.define_channels(operation, |_, index| texels[index as usize])
    }

    /// The eight numbers of an array of four offsets.
    fn gather_offsets(&mut self, id: Id) -> Result<Exprs<'a>> {
        let offsets = self.object(id)?;
        let scalar = match self.ty(offsets.ty).kind {
            Kind::Array(elements) if self.ty(offsets.ty).count == 8 => self.scalar_in(elements.ty),
            _ => None,
        };
        let scalar = scalar.filter(|scalar| scalar.class() == Class::Int).ok_or_else(|| self.mismatch())?;
        Ok(self.scalars(offsets).iter().map(|&offset| self.emit.wrap(scalar, offset).as_word(true)).collect())
    }

    pub(super) fn query_lod(&mut self, operation: Operation<'a>) -> Result {
        let (sample, _) = self.start_sample(operation, |_| false)?;
        let levels = self.build_sample(ImageKind::QueryLod, &sample, 0)?;
        let [level, lod] = [0, 1].map(|index| self.emit.build(Scalar::F32, |builder| builder.extract(levels, index)));
        // Where the coordinates stand still, the hardware does not give the logarithm of zero.
        let widths = sample.position.map(|it| it.change(Axis::X, false).abs() + it.change(Axis::Y, false).abs());
        let lod = widths.reduce(|a, b| a + b).equals(0.0).select(lod.like(f64::from(f32::MIN)), lod);
        self.define_channels(operation, |_, index| if index == 0 { level.value } else { lod.value })
    }

    fn build_sample(&self, kind: ImageKind, sample: &Sample<'a>, channel: u32) -> Result<Value> {
        let Sample { image, position, offset, bias, reference, level, min_lod, .. } = *sample;
        if kind.reads_quad() {
            self.require_quads()?;
        }
        let shape = match image.ty.shape {
            Shape::CubeArray => Shape::Cube,
            Shape::D1Array if sample.layer.is_none() => Shape::D1,
            Shape::D2Array if sample.layer.is_none() => Shape::D2,
            shape => shape,
        };
        let extras = Extras::NONE
            .with(Extras::OFFSET, offset.is_some())
            .with(Extras::COMPARE, reference.is_some())
            .with(Extras::MIN_LOD, min_lod.is_some());
        let op = ImageOp { kind, shape, coherence: image.coherence, extras };
        if !op.is_valid() {
            return Err(self.invalid(format_args!("cannot take these operands for a {}", image.ty.shape)));
        }
        // How the hardware rounds a layer depends on a setting of the system's.
        let layer = sample.layer.map(|layer| layer.float(FloatOp::RoundEven));
        let cube = (shape == Shape::Cube).then(|| CubePoint::new(&position));
        let mut address = Address::default();
        address.extend([offset, bias, reference].into_iter().flatten());
        for gradient in sample.gradients.iter().flatten() {
            address.extend(cube.as_ref().map_or(*gradient, |cube| cube.gradient(gradient)).iter().copied());
        }
        match cube {
            Some(cube) => address.extend(cube.coordinates(layer).iter().copied()),
            None => address.extend(position.iter().copied().chain(layer)),
        }
        address.extend([level, min_lod].into_iter().flatten());
        Ok(self.build_image_op(op, image.handle, &address, Some(self.descriptor(sample.sampler, true)), channel))
    }
}
