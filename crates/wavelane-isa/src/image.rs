//! What image instructions have beyond other instructions: a dimension, a mask of components and a long address.
//!
//! An address has these words, in order, as far as the instruction has them: the offsets (six bits in each byte), the
//! bias, the reference of a comparison, the gradients (all those along x, then all those along y), the coordinates with
//! the layer or the face, and last the level or the clamp.

use crate::inst::{Decoded, Inst, Modifiers};
use crate::op::{Flags, Format, Type};
use crate::operand::Operand;
use crate::table::Op;
use crate::target::{Generation, Wave};

/// Which coordinates an instruction gives, numbered as in its encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dim {
    D1,
    D2,
    D3,
    /// The coordinates on a face, and the face plus 8 times the layer.
    Cube,
    D1Array,
    D2Array,
}

impl Dim {
    pub const ALL: [Self; 6] = [Self::D1, Self::D2, Self::D3, Self::Cube, Self::D1Array, Self::D2Array];

    /// How many coordinates run across texels, and so have gradients and offsets.
    pub const fn axes(self) -> u8 {
        match self {
            Self::D1 | Self::D1Array => 1,
            Self::D2 | Self::D2Array | Self::Cube => 2,
            Self::D3 => 3,
        }
    }

    /// The axes, and the layer or the face.
    pub const fn coordinates(self) -> u8 {
        self.axes() + matches!(self, Self::Cube | Self::D1Array | Self::D2Array) as u8
    }
}

/// Where a sample's level of detail comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lod {
    /// The differences between the coordinates of a quad's lanes.
    Implicit,
    /// The same, with a bias.
    Bias,
    Level,
    Zero,
    Gradients,
}

/// What tells the instructions that use a sampler apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampling {
    pub lod: Lod,
    pub gather: bool,
    pub compare: bool,
    pub offset: bool,
    /// The address has a least level of detail.
    pub clamp: bool,
}

impl Sampling {
    /// A sample with none of the other features.
    pub const fn new(lod: Lod) -> Self {
        Self { lod, gather: false, compare: false, offset: false, clamp: false }
    }

    /// There is none for a clamp with `Level` or `Zero`, or for a gather with anything but `Zero`.
    pub fn op(self) -> Option<Op> {
        let mut samples = Op::ALL[Op::ImageSample as usize..Op::ImageGetLod as usize].iter().copied();
        samples.find(|op| op.sampling() == Some(self))
    }
}

/// The modifiers of an image instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageShape {
    pub dim: Dim,
    /// The components that are read or written, which fill consecutive registers. A gather has the one bit of its
    /// component, and gives four words. An atomic has 1, and `cmpswap` has 3.
    pub dmask: u8,
    /// How many words the first part of the address has, if there is a second part.
    pub split: u8,
}

impl Modifiers {
    /// An image instruction has no offset, so its shape lies there.
    pub const fn image(shape: ImageShape) -> Self {
        Self::offset(i32::from_le_bytes([shape.dmask, shape.dim as u8, shape.split, 0]))
    }

    /// The inverse of [`image`](Self::image).
    pub const fn image_shape(&self) -> ImageShape {
        let [dmask, dim, split, _] = self.offset.to_le_bytes();
        ImageShape { dim: Dim::ALL[dim as usize % Dim::ALL.len()], dmask, split }
    }
}

impl Op {
    /// The features of an instruction that uses a sampler. `image_get_lod` has those of a plain `image_sample`.
    pub const fn sampling(self) -> Option<Sampling> {
        // gfx10's opcodes spell the features out.
        let (true, Some(opcode)) = (self.is(Flags::SAMPLER), self.opcode(Generation::Gfx10)) else { return None };
        let lod = match opcode & 7 {
            0 | 1 => Lod::Implicit,
            2 | 3 => Lod::Gradients,
            4 => Lod::Level,
            5 | 6 => Lod::Bias,
            _ => Lod::Zero,
        };
        let clamp = matches!(opcode & 7, 1 | 3 | 6);
        Some(Sampling { lod, gather: opcode >> 5 == 2, compare: opcode & 8 != 0, offset: opcode & 16 != 0, clamp })
    }

    /// How many words an image instruction's address has.
    pub const fn address_dwords(self, dim: Dim) -> u8 {
        let Some(sampling) = self.sampling() else {
            return dim.coordinates() + matches!(self, Op::ImageLoadMip | Op::ImageStoreMip) as u8;
        };
        let for_lod = match sampling.lod {
            Lod::Implicit | Lod::Zero => 0,
            Lod::Bias | Lod::Level => 1,
            Lod::Gradients => 2 * dim.axes(),
        };
        dim.coordinates() + for_lod + sampling.offset as u8 + sampling.compare as u8 + sampling.clamp as u8
    }

    /// How many words an image instruction's result or data has.
    pub const fn texel_dwords(self, dmask: u8) -> u8 {
        if matches!(self.sampling(), Some(Sampling { gather: true, .. })) { 4 } else { dmask.count_ones() as u8 }
    }

    /// The widths of an image instruction's sources, where its address has two parts or one.
    pub const fn image_source_dwords(self, shape: ImageShape, is_split: bool) -> [u8; 4] {
        let total = self.address_dwords(shape.dim);
        let first = if is_split { shape.split } else { total };
        let second = match self.info().srcs[1] {
            Type::None => 0,
            _ if self.is(Flags::SAMPLER) => 4,
            _ => self.texel_dwords(shape.dmask),
        };
        [first, second, 8, total.saturating_sub(first)]
    }

    pub(crate) const fn takes_dmask(self, dmask: u8) -> bool {
        match self.sampling() {
            Some(Sampling { gather: true, .. }) => matches!(dmask, 1 | 2 | 4 | 8),
            _ if matches!(self, Op::ImageAtomicCmpswap) => dmask == 3,
            _ if self.is(Flags::ATOMIC) => dmask == 1,
            _ => matches!(dmask, 1..16),
        }
    }
}

/// The VGPR of each word of an address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Address {
    vgprs: [u8; Self::MAX_DWORDS],
    len: u8,
}

impl Address {
    pub const MAX_DWORDS: usize = 12;

    /// Whether the words from this one on lie in consecutive registers.
    pub(crate) fn is_run_from(&self, first: usize) -> bool {
        self.get(first..).is_none_or(|rest| rest.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1])))
    }

    /// How many operands the encoding names. The last one holds all the words that remain.
    pub(crate) fn fields(&self, generation: Generation) -> usize {
        self.len().min(match generation {
            Generation::Gfx12 => 4,
            _ if self.is_run_from(0) => 1,
            Generation::Gfx11 => 5,
            Generation::Gfx9 | Generation::Gfx10 => Self::MAX_DWORDS,
        })
    }

    /// Those operands, each as its first VGPR and its width.
    pub(crate) fn operands(self, generation: Generation) -> impl ExactSizeIterator<Item = (u8, u8)> {
        let fields = self.fields(generation);
        (0..fields).map(move |at| (self[at], if at + 1 == fields { self.len - at as u8 } else { 1 }))
    }
}

impl FromIterator<u8> for Address {
    fn from_iter<I: IntoIterator<Item = u8>>(vgprs: I) -> Self {
        let mut address = Self::default();
        for (slot, vgpr) in address.vgprs.iter_mut().zip(vgprs) {
            *slot = vgpr;
            address.len += 1;
        }
        address
    }
}

impl std::ops::Deref for Address {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.vgprs[..usize::from(self.len)]
    }
}

impl Inst {
    pub(crate) fn image_source_dwords(&self) -> [u8; 4] {
        self.op.image_source_dwords(self.mods.image_shape(), self.srcs[3] != Operand::None)
    }

    /// The registers of both parts of an image instruction's address.
    pub fn address(&self) -> Address {
        let dwords = self.image_source_dwords();
        let part = |at: usize| match self.srcs[at] {
            Operand::Vgpr(first) => (first..=u8::MAX).take(dwords[at].into()),
            _ => (0..=0).take(0),
        };
        part(0).chain(part(3)).collect()
    }

    /// Whether it is an image instruction of four words or more, as only gfx10's NSA form can be.
    pub fn is_long_nsa(&self, generation: Generation) -> bool {
        self.op.format() == Format::Image && self.address().fields(generation) > 5
    }
}

impl Decoded {
    /// The registers of an image instruction's address.
    pub fn address(&self) -> Address {
        self.scattered.unwrap_or_else(|| self.inst.address())
    }

    /// [`Inst::reads`], and the registers of a scattered address.
    pub fn reads(&self, wave: Wave) -> impl Iterator<Item = (Operand, u8)> {
        let scattered = self.scattered.iter().flat_map(|address| address.iter());
        self.inst.reads(wave).chain(scattered.map(|&vgpr| (Operand::Vgpr(vgpr), 1)))
    }
}
