//! Accesses to single texels, with no sampler.

use spirv::ImageOperands as Mask;
use wavelane_image::{Shape, TexelClass};
use wavelane_spirv::Id;
use wavelane_spirv::raw::Inst;

use super::operands::ImageOperands;
use super::{Address, Image};
use crate::import::expr::Exprs;
use crate::import::pointers::{Pointer, Root};
use crate::import::types::{Class, Scalar};
use crate::import::values::Operation;
use crate::import::{Import, Result};
use crate::{AtomicOp, Coherence, Extras, ImageKind, ImageOp, Value};

const OPERANDS: Mask = Mask::LOD.union(Mask::CONST_OFFSET).union(Mask::OFFSET);

/// The place of a texel.
#[derive(Clone, Copy, Debug)]
pub(in crate::import) struct Texel {
    image: Image,
    /// As many as its shape has.
    coordinates: [Value; 3],
    level: Value,
}

/// A texel's third coordinate in a cube is its face, and counts on through the cubes of an array.
fn shape_of(image: Image) -> Shape {
    if image.ty.shape.is_cube() { Shape::D2Array } else { image.ty.shape }
}

fn coordinate_count(shape: Shape) -> usize {
    shape.dimensions() + usize::from(shape.is_arrayed())
}

impl<'a> Import<'a> {
    fn texel(&mut self, image: Id, coordinates: Id, operands: &ImageOperands) -> Result<Texel> {
        let image = self.image(image)?;
        let (image, shape) = (Image { coherence: operands.coherence(image.coherence), ..image }, shape_of(image));
        let given = self.coordinates(coordinates, Class::Int, coordinate_count(shape))?;
        let offsets = operands.offset.map(|id| self.coordinates(id, Class::Int, shape.dimensions())).transpose()?;
        let mut coordinates = [Value::ROOT; 3];
        for (axis, (coordinate, &given)) in coordinates.iter_mut().zip(&*given).enumerate() {
            *coordinate = offsets.as_ref().and_then(|all| all.get(axis)).map_or(given, |&offset| given + offset).value;
        }
        let level = match operands.lod {
            Some(id) => self.scalar(id, Class::Int)?.as_word(true),
            None => self.emit.word(0),
        };
        Ok(Texel { image, coordinates, level: level.value })
    }

    fn access_texel(&self, Texel { image, coordinates, level }: Texel, kind: ImageKind, data: Option<Value>) -> Value {
        let op = ImageOp { kind, shape: shape_of(image), coherence: image.coherence, extras: Extras::NONE };
        let words = coordinates.into_iter().take(coordinate_count(op.shape)).chain(op.ends_in_level().then_some(level));
        let mut address = Address::default();
        address.extend(words.map(|word| self.emit.wrap(Scalar::I32, word)));
        self.build_image_op(op, image.handle, &address, data, 0)
    }

    pub(super) fn read_image(&mut self, operation: Operation<'a>) -> Result {
        let ([image, coordinates], operands) =
            (self.operands(operation)?, self.image_operands(operation.operands, 2, OPERANDS)?);
        let texel = self.texel(image, coordinates, &operands)?;
        self.define_texel(operation, self.access_texel(texel, ImageKind::Load, None))
    }

    fn require_writable(&self, texel: Texel) -> Result {
        match self.state.resources[usize::from(texel.image.handle.binding)].is_written {
            true => Ok(()),
            // The survey could not follow the pointer, so reads of this image count as constant.
            false if texel.image.ty.is_storage => Err(self.unsupported(super::AS_VALUES)),
            false => Err(self.invalid("needs a storage image")),
        }
    }

    pub(in crate::import) fn write_image(&mut self, inst: Inst<'a>) -> Result {
        let ([image, coordinates, data], operands) =
            (inst.first()?, self.image_operands(inst.operands(), 3, OPERANDS)?);
        let (texel, data) = (self.texel(image, coordinates, &operands)?, self.numbers(data)?);
        self.require_writable(texel)?;
        if !matches!(data.scalar.class(), Class::Int | Class::Float) {
            return Err(self.wrong_class(data.scalar));
        }
        let ty = texel.image.ty;
        let signed = operands.is_signed.unwrap_or(ty.class == TexelClass::Sint);
        let count = ty.format.map_or(4, |format| format.components() as u32).min(data.count);
        let channels: Exprs<'a> = (0..count).map(|index| self.component(data, index).as_word(signed)).collect();
        self.access_texel(texel, ImageKind::Store, Some(self.pack(channels)));
        Ok(())
    }

    pub(super) fn texel_pointer(&mut self, operation: Operation<'a>) -> Result {
        let [image, coordinates] = self.operands(operation)?;
        let mut texel = self.texel(image, coordinates, &ImageOperands::default())?;
        self.require_writable(texel)?;
        let pointee = self.pointee(operation.ty)?;
        texel.image.coherence = Coherence::Device;
        self.state.values.texels.push(texel);
        let root = Root::Texel(self.state.values.texels.len() as u32 - 1);
        self.define_pointer(operation.id, Pointer::new(operation.ty, pointee, root))
    }

    /// What a pointer to a texel points to.
    pub(in crate::import) fn texel_scalar(&self, pointer: Pointer) -> Result<Scalar> {
        let scalar = self.scalar_in(pointer.pointee).filter(|_| self.ty(pointer.pointee).count == 1);
        let scalar = scalar.filter(|scalar| matches!(scalar, Scalar::I32 | Scalar::F32));
        scalar.ok_or_else(|| self.unsupported("atomics on texels that are not one 32-bit number"))
    }

    /// The word behind a pointer to a texel.
    pub(in crate::import) fn load_texel(&self, texel: u32) -> Value {
        let channels = self.access_texel(self.state.values.texels[texel as usize], ImageKind::Load, None);
        self.builder().extract(channels, 0)
    }

    pub(in crate::import) fn store_texel(&self, texel: u32, word: Value) {
        self.access_texel(self.state.values.texels[texel as usize], ImageKind::Store, Some(word));
    }

    pub(in crate::import) fn texel_atomic(&self, texel: u32, op: AtomicOp, data: Value) -> Value {
        self.access_texel(self.state.values.texels[texel as usize], ImageKind::Atomic(op), Some(data))
    }
}
