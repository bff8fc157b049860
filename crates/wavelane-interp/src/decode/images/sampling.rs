//! The instructions that use a sampler.

use spirv::{ImageOperands as Mask, Op};
use wavelane_image::Shape;

use super::operands::{Optional, padded};
use super::{Opaque, texel_scalar};
use crate::decode::derivatives::Axis;
use crate::decode::{Component, Decoder, Result};
use crate::image::{Lod, Output, ReadKind, Request};
use crate::scalar::Scalar;
use crate::step::{Slot, ZERO};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    Implicit,
    Explicit,
    Gather,
    Query,
}

/// What an opcode says.
#[derive(Clone, Copy)]
pub(super) struct Form {
    family: Family,
    projects: bool,
    compares: bool,
}

impl Form {
    pub fn of(op: Op) -> Option<Self> {
        let (family, projects, compares) = match op {
            Op::ImageSampleImplicitLod => (Family::Implicit, false, false),
            Op::ImageSampleExplicitLod => (Family::Explicit, false, false),
            Op::ImageSampleDrefImplicitLod => (Family::Implicit, false, true),
            Op::ImageSampleDrefExplicitLod => (Family::Explicit, false, true),
            Op::ImageSampleProjImplicitLod => (Family::Implicit, true, false),
            Op::ImageSampleProjExplicitLod => (Family::Explicit, true, false),
            Op::ImageSampleProjDrefImplicitLod => (Family::Implicit, true, true),
            Op::ImageSampleProjDrefExplicitLod => (Family::Explicit, true, true),
            Op::ImageGather => (Family::Gather, false, false),
            Op::ImageDrefGather => (Family::Gather, false, true),
            Op::ImageQueryLod => (Family::Query, false, false),
            _ => return None,
        };
        Some(Self { family, projects, compares })
    }

    fn allowed(self) -> Mask {
        let offset = Mask::CONST_OFFSET | Mask::OFFSET;
        match self.family {
            Family::Implicit => offset | Mask::BIAS | Mask::MIN_LOD,
            Family::Explicit => offset | Mask::LOD | Mask::GRAD | Mask::MIN_LOD,
            Family::Gather => offset | Mask::CONST_OFFSETS | Mask::OFFSETS,
            Family::Query => Mask::NONE,
        }
    }

    fn suits(self, shape: Shape) -> bool {
        shape != Shape::Buffer
            && (self.family != Family::Gather || shape.dimensions() == 2)
            && !(self.projects && (shape.is_arrayed() || shape.is_cube()))
    }
}

impl Decoder<'_> {
    pub(super) fn sample(&mut self, form: Form, operands: &[u32]) -> Result<()> {
        let [sampled, coordinate] = self.take(operands)?;
        let (Opaque::SampledImage(ty), sampled) = self.opaque(sampled)? else { return Err(self.mismatch()) };
        if !form.suits(ty.shape) {
            return Err(self.damaged(format_args!("cannot be used on a {}", ty.shape)));
        }
        // A depth to compare with, or the component to gather.
        let third =
            if form.compares || form.family == Family::Gather { Some(self.take::<3>(operands)?[2]) } else { None };
        let optional = self.optional(&operands[2 + usize::from(third.is_some())..], form.allowed())?;

        let axes = if ty.shape.is_cube() { 3 } else { ty.shape.dimensions() };
        let has_layer = ty.shape.is_arrayed() && form.family != Family::Query;
        let mut position = self.leading(coordinate, axes + usize::from(has_layer || form.projects), Scalar::F32)?;
        let last = position.drain(axes..).next();
        let mut reference =
            third.filter(|_| form.compares).map_or(Ok(Vec::new()), |id| self.leading(id, 1, Scalar::F32))?;
        if let Some(divisor) = last.filter(|_| form.projects) {
            position.iter_mut().chain(&mut reference).for_each(|it| *it = self.op(Op::FDiv, &[*it, divisor]));
        }
        if ty.shape.is_cube() && optional.offset.or(optional.offsets).is_some() {
            return Err(self.damaged("cannot offset the texels of a cube"));
        }
        let request = Request {
            position: padded(&position),
            layer: last.filter(|_| has_layer).map_or(ZERO, |layer| layer.slot),
            offset: self.or_zeros(optional.offset, axes, Scalar::U32)?,
            reference: reference.first().map(|reference| reference.slot),
            lod: self.lod(form.family, &optional, &position)?,
            bias: self.or_zeros::<1>(optional.bias, 1, Scalar::F32)?[0],
            min_lod: self.or_zeros::<1>(optional.min_lod, 1, Scalar::F32)?[0],
            output: match form.family {
                Family::Implicit | Family::Explicit => Output::Filtered,
                Family::Gather => self.gather(third.filter(|_| !form.compares), &optional)?,
                Family::Query => Output::Lod,
            },
        };
        let scalar = if form.family == Family::Query { Scalar::F32 } else { texel_scalar(ty) };
        let (image, sampler) = (self.image_operand(&sampled, ty), sampled.components[1].slot);
        self.read_image(ReadKind::Sample { image, sampler, request }, scalar)
    }

    fn lod(&mut self, family: Family, optional: &Optional, position: &[Component]) -> Result<Lod<Slot>> {
        Ok(match (family, optional.lod, optional.gradients) {
            (Family::Gather, ..) => Lod::Given(ZERO),
            (Family::Implicit | Family::Query, ..) => {
                let [x, y] = [Axis::X, Axis::Y]
                    .map(|axis| position.iter().map(|&it| self.slope(it, axis, false)).collect::<Result<Vec<_>>>());
                Lod::Gradients([padded(&x?), padded(&y?)])
            }
            (Family::Explicit, Some(lod), None) => Lod::Given(self.leading(lod, 1, Scalar::F32)?[0].slot),
            (Family::Explicit, None, Some(gradients)) => {
                let [x, y] = gradients.map(|id| self.leading(id, position.len(), Scalar::F32));
                Lod::Gradients([padded(&x?), padded(&y?)])
            }
            (Family::Explicit, ..) => return Err(self.damaged("needs either Lod or Grad")),
        })
    }

    fn gather(&mut self, component: Option<u32>, optional: &Optional) -> Result<Output<Slot>> {
        let component = component.map_or(Ok(0), |id| self.constant_value(id))?;
        if component > 3 {
            return Err(self.damaged(format_args!("gathers component {component}, but a texel has 4")));
        }
        let offsets = optional.offsets.map(|id| self.leading(id, 8, Scalar::U32)).transpose()?;
        let offsets = offsets.map(|all| std::array::from_fn(|texel| padded(&all[2 * texel..])));
        Ok(Output::Gathered { component: component as usize, offsets })
    }
}
