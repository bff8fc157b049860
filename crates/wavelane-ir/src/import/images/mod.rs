//! Images and samplers. Like pointers, they are followed while compiling, and never become values.

mod bindings;
mod cube;
mod operands;
mod queries;
mod sample;
mod texels;

use spirv::Op;
use wavelane_image::ImageType;
use wavelane_spirv::Id;
use wavelane_spirv::raw::Inst;

pub(super) use self::bindings::{Handle, ResourceBinding};
pub(super) use self::texels::Texel;
use super::expr::{Expr, Exprs};
use super::pointers::{Pointer, Root};
use super::types::{Class, Scalar};
use super::values::{Entry, Operation};
use super::{Error, Import, Result};
use crate::{Coherence, ImageOp, Value};

pub(super) const AS_VALUES: &str = "images and samplers in variables, in composites or chosen at run time";

/// An image that an instruction works on.
#[derive(Clone, Copy, Debug)]
struct Image {
    handle: Handle,
    ty: ImageType,
    coherence: Coherence,
}

/// The words of an address, as they are gathered.
#[derive(Default)]
struct Address {
    words: [Value; 16],
    count: usize,
}

impl<'a> Extend<Expr<'a>> for Address {
    fn extend<T: IntoIterator<Item = Expr<'a>>>(&mut self, words: T) {
        for word in words {
            self.words[self.count] = word.value;
            self.count += 1;
        }
    }
}

impl<'a> Import<'a> {
    /// An instruction whose result type the compiler has no values of. Unless it gives an image or a sampler, that is the
    /// error.
    #[cold]
    pub(super) fn resource_instruction(&mut self, op: Op, inst: Inst<'a>, refusal: Error) -> Result {
        if op == Op::Undef {
            return self.refuse_declaration(inst, inst.ty(), refusal);
        }
        let is_understood =
            matches!(op, Op::Load | Op::CopyObject | Op::CompositeExtract | Op::SampledImage | Op::Image);
        let first = inst.operands().first().filter(|_| is_understood).map(|&id| self.entry(id)).transpose()?;
        let Some(Entry::Pointer(index)) = first else { return Err(refusal) };
        let mut pointer = self.state.values.pointers[index as usize];
        pointer.root = match (op, pointer.root) {
            (Op::Load | Op::CopyObject, root @ (Root::Resources(_) | Root::Resource { .. })) => root,
            (Op::CompositeExtract, Root::Resources(binding)) => {
                self.resource(binding, self.emit.word(inst.operand(1)?))
            }
            (Op::Image, Root::Resource { image, .. }) => Root::Resource { image, sampler: None },
            (Op::SampledImage, Root::Resource { image, .. }) => match self.pointer(inst.operand(1)?)?.root {
                Root::Resource { sampler, .. } => Root::Resource { image, sampler },
                _ => return Err(self.mismatch()),
            },
            _ => return Err(refusal),
        };
        self.define_pointer(inst.id(), pointer)
    }

    /// Optimisers leave variables and undefined values of images behind, so those are an error only where they are used.
    #[cold]
    pub(super) fn refuse_declaration(&mut self, inst: Inst<'a>, ty: Id, refusal: Error) -> Result {
        match self.module.get(ty).and_then(Inst::op) {
            Some(Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage) => {
                self.state.values.refuse(inst.id(), refusal)
            }
            _ => return Err(refusal),
        }
        Ok(())
    }

    /// An instruction that reads an image, or asks about one. Gives `None` for any other.
    pub(super) fn image_instruction(&mut self, op: Op, operation: Operation<'a>) -> Option<Result> {
        Some(match op {
            Op::ImageFetch | Op::ImageRead => self.read_image(operation),
            Op::ImageTexelPointer => self.texel_pointer(operation),
            Op::ImageQuerySize | Op::ImageQuerySizeLod => self.query_size(operation),
            Op::ImageQueryLevels => self.query_levels(operation),
            Op::ImageQueryLod => self.query_lod(operation),
            Op::ImageGather | Op::ImageDrefGather => self.gather(op, operation),
            _ if (Op::ImageSampleImplicitLod..=Op::ImageSampleProjDrefExplicitLod).contains(&op) => {
                self.sample(op, operation)
            }
            _ if (Op::DPdx..=Op::FwidthCoarse).contains(&op) => self.derivative(op, operation),
            _ => return None,
        })
    }

    /// What `id` stands for, if that is an image, a sampler or an array of them.
    pub(super) fn as_resource(&mut self, id: Id) -> Result<Option<Entry>> {
        let entry @ Entry::Pointer(index) = self.entry(id)? else { return Ok(None) };
        let root = self.state.values.pointers[index as usize].root;
        Ok(matches!(root, Root::Resources(_) | Root::Resource { .. }).then_some(entry))
    }

    /// The image that `id` is or points to, and its sampler if it has one.
    fn image_and_sampler(&mut self, id: Id) -> Result<(Image, Option<Handle>)> {
        let Pointer { root: Root::Resource { image: Some(handle), sampler }, coherence, .. } = self.pointer(id)? else {
            return Err(self.mismatch());
        };
        let ty = self.state.resources[usize::from(handle.binding)].opaque.image.ok_or_else(|| self.mismatch())?;
        Ok((Image { handle, ty, coherence }, sampler))
    }

    fn image(&mut self, id: Id) -> Result<Image> {
        Ok(self.image_and_sampler(id)?.0)
    }

    /// The first `count` components of an operand, each as 32 bits. An integer is signed.
    fn coordinates(&mut self, id: Id, class: Class, count: usize) -> Result<Exprs<'a>> {
        let all = self.vector(id, class)?;
        let wanted = all.get(..count).ok_or_else(|| self.invalid("has too few coordinates"))?;
        Ok(wanted.iter().map(|&component| component.as_word(true)).collect())
    }

    /// `third` is the sampler or the data.
    fn build_image_op(&self, op: ImageOp, image: Handle, address: &Address, third: Option<Value>, imm: u32) -> Value {
        let descriptor = self.descriptor(image, false);
        let mut builder = self.builder();
        let operands = [descriptor, builder.tuple(&address.words[..address.count]), third.unwrap_or_default()];
        builder.op(crate::Op::Image(op), op.result_type(), &operands[..2 + usize::from(third.is_some())], imm)
    }

    /// Defines a result from as many 32-bit channels as it has components.
    fn define_channels(&mut self, operation: Operation<'_>, channel: impl Fn(&Self, u32) -> Value) -> Result {
        let (scalar, count) = (self.scalar_of(operation.ty)?, self.ty(operation.ty).count);
        let convert = |word: Value| match scalar.class() {
            Class::Float => self.emit.wrap(Scalar::F32, word).to_precision(scalar),
            _ => self.emit.wrap(Scalar::I32, word).resize(false, scalar.as_int()),
        };
        let channels: Exprs<'a> = (0..count.min(4)).map(|index| convert(channel(self, index))).collect();
        self.define_from(operation, &channels)
    }

    /// Defines a result from the first words of what an operation gave.
    fn define_texel(&mut self, operation: Operation<'_>, texel: Value) -> Result {
        if self.ty(operation.ty).count as usize > self.builder().ty(texel).words() {
            return Err(self.mismatch());
        }
        self.define_channels(operation, |this, index| this.builder().extract(texel, index))
    }
}

impl Expr<'_> {
    /// The same number as a 32-bit float or integer.
    fn as_word(self, signed: bool) -> Self {
        match self.scalar.class() {
            Class::Float => self.to_precision(Scalar::F32),
            _ => self.resize(signed, Scalar::I32),
        }
    }
}
