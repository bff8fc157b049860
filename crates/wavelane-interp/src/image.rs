//! The steps on images. Coordinates and texels are 32 bits wide here, whatever the instruction's types.

use wavelane_image::ImageType;

use crate::step::Slot;

/// An image, as an instruction sees it.
#[derive(Clone, Copy)]
pub(crate) struct ImageOperand {
    /// Holds a pointer to its descriptor.
    pub descriptor: Slot,
    pub ty: ImageType,
    /// As in [`crate::step::Place`].
    pub volatile: bool,
}

/// One texel, by integer coordinates.
#[derive(Clone, Copy)]
pub(crate) struct Texel {
    pub image: ImageOperand,
    /// x, y, and the depth or the layer.
    pub position: [Slot; 3],
    pub level: Slot,
}

pub(crate) struct ImageWrite {
    pub texel: Texel,
    pub colour: [Slot; 4],
}

/// A step that gives four words, and changes nothing.
pub(crate) struct ImageRead {
    pub results: [Slot; 4],
    pub kind: ReadKind,
}

pub(crate) enum ReadKind {
    Texel(Texel),
    /// The components of `OpImageQuerySizeLod`.
    Size {
        image: ImageOperand,
        level: Slot,
    },
    Levels(ImageOperand),
    Sample {
        image: ImageOperand,
        sampler: Slot,
        request: Request<Slot>,
    },
}

/// What an instruction asks of a sampler. `T` is a slot, and then the word that one lane has in it.
#[derive(Clone, Copy)]
pub(crate) struct Request<T> {
    /// After projection. For a cube it is a direction.
    pub position: [T; 3],
    pub layer: T,
    pub offset: [T; 3],
    /// The depth with which each texel is compared.
    pub reference: Option<T>,
    pub lod: Lod<T>,
    pub bias: T,
    pub min_lod: T,
    pub output: Output<T>,
}

#[derive(Clone, Copy)]
pub(crate) enum Lod<T> {
    Given(T),
    /// How the position changes along x, and along y.
    Gradients([[T; 3]; 2]),
}

#[derive(Clone, Copy)]
pub(crate) enum Output<T> {
    Filtered,
    /// One component of four texels: those of a linear filter, or the first of them at each of four offsets.
    Gathered {
        component: usize,
        offsets: Option<[[T; 2]; 4]>,
    },
    /// The level that would be read, and the level of detail before it is clamped.
    Lod,
}

impl<T: Copy> Request<T> {
    pub fn map<U>(&self, mut read: impl FnMut(T) -> U) -> Request<U> {
        Request {
            position: self.position.map(&mut read),
            layer: read(self.layer),
            offset: self.offset.map(&mut read),
            reference: self.reference.map(&mut read),
            lod: match self.lod {
                Lod::Given(lod) => Lod::Given(read(lod)),
                Lod::Gradients(gradients) => Lod::Gradients(gradients.map(|gradient| gradient.map(&mut read))),
            },
            bias: read(self.bias),
            min_lod: read(self.min_lod),
            output: match self.output {
                Output::Filtered => Output::Filtered,
                Output::Gathered { component, offsets } => {
                    Output::Gathered { component, offsets: offsets.map(|all| all.map(|one| one.map(&mut read))) }
                }
                Output::Lod => Output::Lod,
            },
        }
    }
}
