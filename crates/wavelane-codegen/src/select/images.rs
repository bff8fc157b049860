//! Operations on images and texel buffers.

use wavelane_ir::{AtomicOp, Coherence, CubePart, Extras, Field, ImageKind, ImageOp, Op as IrOp, Shape, Value};
use wavelane_isa::Op::{self, *};
use wavelane_isa::{Dim, ImageShape, Lod, Modifiers, Sampling, Scope};

use super::Selector;
use crate::machine::{Class, Inst, Kind, Operand};

/// Every encoding can name this many words of an address one by one.
const LONGEST_FIRST_PART: usize = 3;

/// On an image, and on a texel buffer.
fn atomic_ops(op: AtomicOp) -> [Op; 2] {
    match op {
        AtomicOp::Exchange => [ImageAtomicSwap, TexelAtomicSwap],
        AtomicOp::CompareExchange => [ImageAtomicCmpswap, TexelAtomicCmpswap],
        AtomicOp::Add => [ImageAtomicAdd, TexelAtomicAdd],
        AtomicOp::Sub => [ImageAtomicSub, TexelAtomicSub],
        AtomicOp::MinU => [ImageAtomicUmin, TexelAtomicUmin],
        AtomicOp::MinS => [ImageAtomicSmin, TexelAtomicSmin],
        AtomicOp::MaxU => [ImageAtomicUmax, TexelAtomicUmax],
        AtomicOp::MaxS => [ImageAtomicSmax, TexelAtomicSmax],
        AtomicOp::And => [ImageAtomicAnd, TexelAtomicAnd],
        AtomicOp::Or => [ImageAtomicOr, TexelAtomicOr],
        AtomicOp::Xor => [ImageAtomicXor, TexelAtomicXor],
        AtomicOp::AddF32 => unreachable!("only shared memory adds floats"),
    }
}

/// `channels` is how many are read or written.
fn instruction(ImageOp { kind, shape, extras, .. }: ImageOp, has_level: bool, channels: usize) -> Op {
    let is_buffer = shape == Shape::Buffer;
    let lod = match kind {
        ImageKind::Load if is_buffer => {
            return [BufferLoadFormatX, BufferLoadFormatXy, BufferLoadFormatXyz, BufferLoadFormatXyzw][channels - 1];
        }
        ImageKind::Store if is_buffer => {
            return [BufferStoreFormatX, BufferStoreFormatXy, BufferStoreFormatXyz, BufferStoreFormatXyzw]
                [channels - 1];
        }
        ImageKind::Load => return if has_level { ImageLoadMip } else { ImageLoad },
        ImageKind::Store => return if has_level { ImageStoreMip } else { ImageStore },
        ImageKind::Atomic(op) => return atomic_ops(op)[usize::from(is_buffer)],
        ImageKind::QueryLod => return ImageGetLod,
        ImageKind::Sample => Lod::Implicit,
        ImageKind::SampleBias => Lod::Bias,
        ImageKind::SampleLevel if has_level => Lod::Level,
        ImageKind::SampleLevel | ImageKind::Gather => Lod::Zero,
        ImageKind::SampleGradients => Lod::Gradients,
    };
    let [offset, compare, clamp] = [Extras::OFFSET, Extras::COMPARE, Extras::MIN_LOD].map(|extra| extras.has(extra));
    let sampling = Sampling { lod, gather: kind == ImageKind::Gather, compare, offset, clamp };
    sampling.op().expect("the IR has only the hardware's samples")
}

/// A texel buffer has none.
fn dim(shape: Shape) -> Option<Dim> {
    match shape {
        Shape::Buffer => None,
        Shape::D1 => Some(Dim::D1),
        Shape::D1Array => Some(Dim::D1Array),
        Shape::D2 => Some(Dim::D2),
        Shape::D2Array => Some(Dim::D2Array),
        Shape::D3 => Some(Dim::D3),
        Shape::Cube | Shape::CubeArray => Some(Dim::Cube),
    }
}

impl Selector<'_> {
    pub(super) fn cube(&mut self, value: Value, part: CubePart) -> Operand {
        let op = match part {
            CubePart::Face => VCubeidF32,
            CubePart::S => VCubescF32,
            CubePart::T => VCubetcF32,
            CubePart::Major => VCubemaF32,
        };
        self.valu(op, self.operands(value))
    }

    /// The channels of a result that the instruction fetches, a bit each. They fill consecutive registers.
    fn fetched(&self, value: Value, op: ImageOp) -> u8 {
        let all = (1 << self.kernel.inst(value).ty.words()) - 1;
        let read = (self.plan.words_read(value) & all).max(1);
        match op.kind {
            ImageKind::Gather => all,
            _ if op.shape == Shape::Buffer => u8::MAX >> read.leading_zeros(),
            _ => read,
        }
    }

    /// Word `index` of any value, though it be a texel that is fetched in part.
    #[inline]
    pub(super) fn extract(&self, value: Value, index: u32) -> Operand {
        match self.kernel.inst(value).op {
            IrOp::Image(op) => {
                self.get(value).word((self.fetched(value, op) & ((1 << index) - 1)).count_ones() as usize)
            }
            _ => self.word(value, index as usize),
        }
    }

    pub(super) fn image(&mut self, value: Value, op: ImageOp) -> Operand {
        let ir = *self.kernel.inst(value);
        let [image, address, third] = ir.args;
        let all = self.kernel.inst(address).ty.words();
        let drops_level = op.ends_in_level() && self.word(address, all - 1) == Operand::ZERO;
        let [first, second] = self.address_parts(address, all - usize::from(drops_level));
        let data = matches!(op.kind, ImageKind::Store | ImageKind::Atomic(_)).then(|| self.vector(third));
        let channels = data.map_or_else(|| self.fetched(value, op), |data| (1 << data.words) - 1);
        let count = channels.count_ones() as usize;

        let mut inst = Inst::new(instruction(op, !drops_level, count), Operand::NONE, [first]);
        if let Some(dim) = dim(op.shape) {
            let dmask = if op.kind == ImageKind::Gather { 1 << ir.imm } else { channels };
            let split = if second == Operand::NONE { 0 } else { first.words };
            inst.mods = Modifiers::image(ImageShape { dim, dmask, split });
        }
        inst.kind = match op.coherence {
            Coherence::Constant | Coherence::Plain if data.is_none() => {
                Kind::Load { is_constant: op.coherence == Coherence::Constant }
            }
            _ => Kind::Effect,
        };
        if op.coherence == Coherence::Device {
            inst.mods.cache = self.target.cache(inst.op, Scope::Device);
        }

        let image = self.descriptor(image, if op.shape == Shape::Buffer { 4 } else { 8 });
        let sampler = op.kind.has_sampler().then(|| self.descriptor(third, 4));
        let returns = data.is_none() || self.plan.uses(value) != 0;
        let words = if returns { data.map_or(count, |_| 1) } else { 0 };
        self.with_descriptors([Some(image), sampler], words, |this, [image, sampler]| {
            let sampler = if op.kind == ImageKind::Gather { this.for_gather(sampler) } else { sampler };
            inst.srcs = [first, data.unwrap_or(sampler), image, second];
            if !returns {
                this.push(inst);
                return Operand::NONE;
            }
            inst.defs[0] = this.new_vector(count);
            this.push(data.map_or(inst, |data| inst.tied_to(data)));
            inst.defs[0].part(0, words)
        })
    }

    /// The first `count` words of an address, in VGPRs. Two parts need fewer copies than one, as neighbouring texels
    /// mostly share a coordinate.
    fn address_parts(&mut self, address: Value, count: usize) -> [Operand; 2] {
        let words: [Operand; 12] = std::array::from_fn(|at| self.word(address, at.min(count - 1)));
        let words = &words[..count];
        if count == 1 || words[0].is_vector() && self.is_aligned_run(words) {
            return [self.gather(words, Class::Vector), Operand::NONE];
        }
        let (first, second) = words.split_at(LONGEST_FIRST_PART.min(count - 1));
        let mut quads = [Operand::NONE; 2];
        for (quad, words) in quads.iter_mut().zip(second.chunks(4)) {
            *quad = self.gather(words, Class::Vector);
        }
        [self.gather(first, Class::Vector), self.collect(Class::Vector, &quads[..second.len().div_ceil(4)])]
    }

    /// A gather picks the texels of a linear filter, even with a sampler that rounds coordinates for a nearest one.
    fn for_gather(&mut self, sampler: Operand) -> Operand {
        let first = self.salu(SAndB32, [sampler.word(0), Operand::constant(!Field::TRUNCATE_COORDINATES.mask())]);
        self.collect(Class::Scalar, &[first, sampler.word(1), sampler.word(2), sampler.word(3)])
    }
}
