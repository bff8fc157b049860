//! Operations on images and texel buffers.
//!
//! A *descriptor* operand says where the hardware's descriptor lies. It is a constant `W1`, the offset of one among the
//! kernel's arguments, or a `W3`: the two words of a table's address, and an offset into that. Lanes may disagree on it.
//!
//! An *address* operand has these words, in the hardware's order, as far as the operation takes them: packed texel
//! offsets, the bias, the depth reference, the gradients in x and then in y, the coordinates, the level, the least level.

use wavelane_image::Shape;

use crate::{AtomicOp, Coherence, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageOp {
    pub kind: ImageKind,
    /// Never a cube array, whose layer is part of the face's number. A load or a store sees a cube as a 2D array.
    pub shape: Shape,
    pub coherence: Coherence,
    pub extras: Extras,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageKind {
    /// (image, address), giving four channels. The address ends in a level, except for a texel buffer.
    Load,
    /// (image, address, one to four channels). Its address is a load's.
    Store,
    /// (image, address, data), giving the old word. The address has no level.
    Atomic(AtomicOp),
    /// (image, address, sampler), as are all that follow. It gives four channels, or one if it compares. The level of
    /// detail comes from the coordinates of the lane's quad.
    Sample,
    SampleBias,
    SampleLevel,
    SampleGradients,
    /// Channel `imm` of the four texels that a linear filter would blend at the base level.
    Gather,
    /// The level that `Sample` would read, and the level of detail before any clamp.
    QueryLod,
}

/// The optional words of a sample's address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Extras(u8);

impl Extras {
    pub const NONE: Self = Self(0);
    /// Six signed bits in each of the low bytes.
    pub const OFFSET: Self = Self(1);
    pub const COMPARE: Self = Self(2);
    pub const MIN_LOD: Self = Self(4);

    pub fn has(self, extra: Self) -> bool {
        self.0 & extra.0 != 0
    }

    #[must_use]
    pub fn with(self, extra: Self, is_present: bool) -> Self {
        Self(self.0 | if is_present { extra.0 } else { 0 })
    }
}

/// One of the four results that turn a direction into a place on a cube.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CubePart {
    /// The number of the face that it points to, as a float.
    Face,
    /// Its components along that face's two axes.
    S,
    T,
    /// Twice the component that is largest in magnitude.
    Major,
}

impl ImageKind {
    pub fn has_sampler(self) -> bool {
        !matches!(self, Self::Load | Self::Store | Self::Atomic(_))
    }

    /// Whether it reads the coordinates of the other lanes in the quad.
    pub fn reads_quad(self) -> bool {
        matches!(self, Self::Sample | Self::SampleBias | Self::QueryLod)
    }
}

impl ImageOp {
    /// Whether the last word of its address is a level.
    pub fn ends_in_level(self) -> bool {
        matches!(self.kind, ImageKind::Load | ImageKind::Store | ImageKind::SampleLevel) && self.shape != Shape::Buffer
    }

    pub(crate) fn address_words(self) -> usize {
        let Self { kind, shape, extras, .. } = self;
        let coordinates = shape.dimensions() + usize::from(shape.is_arrayed() || shape.is_cube());
        let lod = match kind {
            ImageKind::SampleGradients => 2 * shape.dimensions(),
            _ => usize::from(kind == ImageKind::SampleBias || self.ends_in_level()),
        };
        coordinates + lod + extras.0.count_ones() as usize
    }

    pub(crate) fn result_type(self) -> Ty {
        match self.kind {
            ImageKind::Store => Ty::Void,
            ImageKind::Atomic(_) => Ty::W1,
            ImageKind::QueryLod => Ty::W2,
            ImageKind::Gather => Ty::W4,
            _ if self.extras.has(Extras::COMPARE) => Ty::W1,
            _ => Ty::W4,
        }
    }

    /// Whether the hardware has an instruction for it.
    pub(crate) fn is_valid(self) -> bool {
        let Self { kind, shape, coherence, extras } = self;
        let is_possible = match kind {
            ImageKind::Atomic(op) => op != AtomicOp::AddF32 && coherence == Coherence::Device,
            ImageKind::Store => coherence != Coherence::Constant,
            ImageKind::SampleLevel => !extras.has(Extras::MIN_LOD),
            ImageKind::Gather => !extras.has(Extras::MIN_LOD) && shape.dimensions() == 2,
            ImageKind::QueryLod => extras == Extras::NONE,
            ImageKind::Load | ImageKind::Sample | ImageKind::SampleBias | ImageKind::SampleGradients => true,
        };
        let suits_shape = match kind.has_sampler() {
            true if shape == Shape::D3 => !extras.has(Extras::COMPARE),
            true if shape == Shape::Cube => !extras.has(Extras::OFFSET),
            true => shape != Shape::Buffer,
            false => shape != Shape::Cube && extras == Extras::NONE,
        };
        is_possible && suits_shape && shape != Shape::CubeArray
    }
}
