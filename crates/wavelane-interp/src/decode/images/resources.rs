//! The types and the variables of images and samplers.
//!
//! The value of an image or a sampler is a pointer to its descriptor, and that of a sampled image is one of each. So
//! they pass through variables, phis and calls as any scalar does.

use spirv::{Decoration, Dim, ImageFormat, Op};
use wavelane_image::{Format, ImageType, Resource, Shape, TexelClass};
use wavelane_spirv::raw::Inst;

use crate::ResourceBinding;
use crate::decode::types::{self, Kind, Type};
use crate::decode::{Component, Decoder, Error, ErrorKind, Result};
use crate::pointer::{self, Pointer, Region};
use crate::scalar::Scalar;

#[derive(Clone, Copy)]
pub(in crate::decode) enum Opaque {
    Image(ImageType),
    Sampler,
    SampledImage(ImageType),
}

impl Opaque {
    pub fn components(self) -> u64 {
        if matches!(self, Self::SampledImage(_)) { 2 } else { 1 }
    }

    fn resources(self) -> Vec<Resource> {
        match self {
            Self::Sampler => vec![Resource::Sampler],
            // glslang gives a uniform texel buffer the type of a sampled image, but it has no sampler.
            Self::SampledImage(ty) if ty.shape != Shape::Buffer => vec![Resource::Image(ty), Resource::Sampler],
            Self::Image(ty) | Self::SampledImage(ty) => vec![Resource::Image(ty)],
        }
    }
}

/// What a variable holds, and the length of its array if it is one.
fn contents(ty: &Type) -> Result<(Opaque, Option<u64>)> {
    let (element, length) = match &ty.kind {
        Kind::Sequence { shape: types::Shape::Array, element, length, .. } => (&**element, Some(*length)),
        _ => (ty, None),
    };
    match element.kind {
        Kind::Opaque(opaque) => Ok((opaque, length)),
        Kind::Sequence { shape: types::Shape::Array, .. } => {
            Err(Error::unsupported("arrays of arrays of images or samplers"))
        }
        _ => Err(Error::unsupported("variables of the UniformConstant storage class, other than images and samplers")),
    }
}

impl Decoder<'_> {
    pub(in crate::decode) fn opaque_type(&self, op: Op, inst: Inst) -> Result<Opaque> {
        if self.options.texture_unit.is_none() {
            let message = "the kernel uses images or samplers, but the target has no texture unit";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        match op {
            Op::TypeImage => self.image_type(inst).map(Opaque::Image),
            Op::TypeSampledImage => match self.ty(inst.operand(0)?)?.kind {
                Kind::Opaque(Opaque::Image(ty)) => Ok(Opaque::SampledImage(ty)),
                _ => Err(inst.error("does not hold an image").into()),
            },
            _ => Ok(Opaque::Sampler),
        }
    }

    fn image_type(&self, inst: Inst) -> Result<ImageType> {
        let [component, _, _, arrayed, multisampled, sampled, format] = inst.first()?;
        let shapes: &[Shape] = match inst.enumerant(1, Dim::from_u32)? {
            Dim::DimSubpassData => return Err(Error::unsupported("subpass inputs")),
            _ if multisampled != 0 => return Err(Error::unsupported("multisampled images")),
            Dim::Dim1D => &[Shape::D1, Shape::D1Array],
            Dim::Dim2D => &[Shape::D2, Shape::D2Array],
            Dim::Dim3D => &[Shape::D3],
            Dim::DimCube => &[Shape::Cube, Shape::CubeArray],
            Dim::DimBuffer => &[Shape::Buffer],
            other => return Err(Error::unsupported(format_args!("images with the dimensions {other:?}"))),
        };
        let shape = *shapes.get(usize::from(arrayed != 0)).ok_or_else(|| inst.error("cannot be arrayed"))?;
        let class = match self.ty(component)?.scalar() {
            Some(Scalar::Int(64) | Scalar::F64) => return Err(Error::unsupported("images of 64-bit numbers")),
            Some(Scalar::Float(_)) => TexelClass::Float,
            Some(Scalar::Int(_)) if self.module.def(component)?.operand(1)? == 0 => TexelClass::Uint,
            Some(Scalar::Int(_)) => TexelClass::Sint,
            _ => return Err(inst.error("has texels of the wrong type").into()),
        };
        let unknown = |named| Error::unsupported(format_args!("the image format {named:?}"));
        let format = match inst.enumerant(6, ImageFormat::from_u32)? {
            ImageFormat::Unknown => None,
            named => Some(Format::from_spirv(format).ok_or_else(|| unknown(named))?),
        };
        Ok(ImageType { shape, class: format.map_or(class, Format::class), format, is_storage: sampled == 2 })
    }

    pub(in crate::decode) fn place_resource(&mut self, variable: Inst, ty: &Type) -> Result<Pointer> {
        let ((opaque, length), (set, binding)) = (contents(ty)?, self.binding_of(variable)?);
        let (first, is_read_only) =
            (self.resources.len(), self.module.has_decoration(variable.id(), Decoration::NonWritable));
        for resource in opaque.resources() {
            let declared = ResourceBinding { set, binding, resource, is_array: length.is_some() };
            if !self.resources.contains(&declared) {
                self.resources.push(declared);
            }
            if matches!(resource, Resource::Image(ty) if ty.is_storage && !is_read_only) {
                self.writes.images.insert((set, binding));
            }
        }
        let index = self.resources.iter().position(|it| (it.set, it.binding) == (set, binding)).unwrap_or(first);
        let too_many = |_| Error::limit(format_args!("more than {} images and samplers", 1 << u16::BITS));
        Ok(Pointer::start_of(Region::Descriptors { resource: index.try_into().map_err(too_many)? }))
    }

    /// What a pointer of the UniformConstant class points to.
    pub(in crate::decode) fn load_resource(&mut self, pointer: Component, ty: &Type) -> Result<Vec<Component>> {
        let ((opaque, length), mut value) = (contents(ty)?, Vec::new());
        self.spend(ty.components)?;
        for element in 0..length.unwrap_or(1) {
            let [index, stride, unchecked] = [element, 1, 0].map(|it| self.constant(Scalar::U64, it));
            let descriptor = match element {
                0 => pointer,
                _ => self.compute(pointer::ADVANCE, Scalar::Pointer, &[index, pointer, stride, unchecked]),
            };
            value.extend(std::iter::repeat_n(descriptor, opaque.components() as usize));
        }
        Ok(value)
    }
}
