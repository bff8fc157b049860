//! Images and samplers.

use spirv::{Dim, ImageFormat, Op};
use wavelane_image::{Format, ImageType, Resource, Shape, TexelClass};

use super::constants::misfit;
use super::{Descriptor, Kind, Resolved, Scalar, TypeId, unsupported};
use crate::Result;
use crate::raw::Inst;

/// An image, a sampler or both combined, or an array of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opaque {
    pub descriptor: Descriptor,
    pub image: Option<ImageType>,
    pub has_sampler: bool,
    /// For an array, how many elements it has, which is 0 if it has no fixed length.
    pub array_length: Option<u32>,
}

impl Opaque {
    /// What each element has descriptors for.
    pub fn resources(&self) -> impl Iterator<Item = Resource> + use<> {
        self.image.map(Resource::Image).into_iter().chain(self.has_sampler.then_some(Resource::Sampler))
    }
}

impl Resolved<'_> {
    /// Describes a variable of the UniformConstant class.
    pub fn opaque(&self, variable: Inst<'_>) -> Result<Opaque> {
        let ty = self.contents(variable)?;
        if ty == TypeId::NOTHING {
            return Err(unsupported(variable, "descriptor heaps"));
        }
        let (element, array_length) = match self[ty].kind {
            Kind::Array(elements) => (elements.ty, Some(elements.length)),
            _ => (ty, None),
        };
        let declaration = self.module.def(self[element].id)?;
        let (image, has_sampler) = match self.module.known_op(declaration)? {
            Op::TypeImage => (Some(self.image_type(element)?), false),
            Op::TypeSampledImage => (Some(self.image_type(element)?), true),
            Op::TypeSampler => (None, true),
            Op::TypeArray | Op::TypeRuntimeArray => {
                return Err(unsupported(variable, "arrays of arrays of images or samplers"));
            }
            _ => return Err(unsupported(declaration, declaration.name())),
        };
        let descriptor = self.descriptor(variable).ok_or_else(|| variable.error("has no binding"))?;
        // glslang gives a texel buffer the type of a combined image, though it has no sampler.
        let has_sampler = has_sampler && image.is_none_or(|image| image.shape != Shape::Buffer);
        Ok(Opaque { descriptor, image, has_sampler, array_length })
    }

    /// Describes the type of an image, with or without a sampler.
    pub fn image_type(&self, ty: TypeId) -> Result<ImageType> {
        let mut inst = self.module.def(self[ty].id)?;
        if inst.is(Op::TypeSampledImage) {
            inst = self.module.def(inst.operand(0)?)?;
        }
        if !inst.is(Op::TypeImage) {
            return Err(inst.error("is not the type of an image"));
        }
        let [texel, _, _, arrayed, multisampled, sampled, format] = inst.first()?;
        let shape = match (inst.enumerant(1, Dim::from_u32)?, arrayed != 0) {
            _ if multisampled != 0 => return Err(unsupported(inst, "multisampled images")),
            (Dim::DimBuffer, false) => Shape::Buffer,
            (Dim::Dim1D, false) => Shape::D1,
            (Dim::Dim1D, true) => Shape::D1Array,
            (Dim::Dim2D, false) => Shape::D2,
            (Dim::Dim2D, true) => Shape::D2Array,
            (Dim::Dim3D, false) => Shape::D3,
            (Dim::DimCube, false) => Shape::Cube,
            (Dim::DimCube, true) => Shape::CubeArray,
            (Dim::DimBuffer | Dim::Dim3D, true) => return Err(inst.error("is arrayed, but can have no layers")),
            (dim, _) => return Err(unsupported(inst, format_args!("images with the dimensions {dim:?}"))),
        };
        let class = match self[self.earlier_type(inst, texel)?].kind {
            Kind::Scalar(Scalar::Int { bits: 64, .. }) => return Err(unsupported(inst, "images of 64-bit integers")),
            Kind::Scalar(Scalar::Int { signed: true, .. }) => TexelClass::Sint,
            Kind::Scalar(Scalar::Int { signed: false, .. }) => TexelClass::Uint,
            Kind::Scalar(Scalar::Float(_)) => TexelClass::Float,
            _ => return Err(misfit(inst)),
        };
        let format = match (inst.enumerant(6, ImageFormat::from_u32)?, Format::from_spirv(format)) {
            (ImageFormat::Unknown, _) => None,
            (named, None) => return Err(unsupported(inst, format_args!("the image format {named:?}"))),
            (_, known) => known,
        };
        // Signedness may come from an instruction's operands, so a stated format knows better than the type.
        Ok(ImageType { shape, class: format.map_or(class, Format::class), format, is_storage: sampled == 2 })
    }
}
