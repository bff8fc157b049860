//! What each lane asks of the sampler, read from the registers of the address.

use wavelane_isa::{Dim, Lod, Sampling};

use super::cube::{OnFace, direction};
use crate::registers::Vgpr;

pub(super) enum Detail {
    Level(f32),
    /// Of the coordinates, along the quad's x and its y.
    Gradients([[f32; 3]; 2]),
}

pub(super) struct Request {
    pub lane: usize,
    pub axes: usize,
    /// Those of a cube run from 0 to 1 across a face here, and from 1 to 2 in the registers.
    pub coordinates: [f32; 3],
    /// For a cube, the face plus 8 times the layer.
    pub layer: f32,
    pub offsets: [i64; 3],
    pub reference: Option<f32>,
    pub detail: Detail,
    pub bias: f32,
    pub min_lod: Option<f32>,
}

/// The parts of an address, each as the numbers of its VGPRs. Those that it lacks are empty.
pub(super) struct Operands<'a> {
    vgprs: &'a [Vgpr],
    lod: Lod,
    is_cube: bool,
    offsets: &'a [u8],
    bias: &'a [u8],
    reference: &'a [u8],
    gradients: [&'a [u8]; 2],
    coordinates: &'a [u8],
    layer: &'a [u8],
    level: &'a [u8],
    min_lod: &'a [u8],
}

/// The face and the layer in a cube's third coordinate.
pub(super) fn face_and_layer(both: f32) -> (u32, i64) {
    let both = both.round_ties_even() as i64;
    (both.rem_euclid(8).min(5) as u32, both.div_euclid(8))
}

impl<'a> Operands<'a> {
    pub fn new(sampling: Sampling, dim: Dim, mut address: &'a [u8], vgprs: &'a [Vgpr]) -> Self {
        let mut next = |words: u8| address.split_off(..usize::from(words)).unwrap_or_default();
        let gradient = if sampling.lod == Lod::Gradients { dim.axes() } else { 0 };
        Self {
            vgprs,
            lod: sampling.lod,
            is_cube: dim == Dim::Cube,
            offsets: next(sampling.offset.into()),
            bias: next((sampling.lod == Lod::Bias).into()),
            reference: next(sampling.compare.into()),
            gradients: [next(gradient), next(gradient)],
            coordinates: next(dim.axes()),
            layer: next(dim.coordinates() - dim.axes()),
            level: next((sampling.lod == Lod::Level).into()),
            min_lod: next(sampling.clamp.into()),
        }
    }

    /// The lanes whose gradients come from a neighbour's undefined coordinates. A neighbour counts even if it is off.
    pub fn undefined_gradients(&self) -> u64 {
        const FIRST_OF_QUAD: u64 = u64::MAX / 15;
        if !matches!(self.lod, Lod::Implicit | Lod::Bias) {
            return 0;
        }
        let words = self.coordinates.iter().chain(self.layer.iter().filter(|_| self.is_cube));
        let lanes = words.fold(0, |lanes, &word| lanes | self.vgprs[usize::from(word)].undefined());
        ((lanes | lanes >> 1 | lanes >> 2) & FIRST_OF_QUAD) * 15
    }

    #[inline]
    fn word(&self, part: &[u8], at: usize, lane: usize) -> Option<u32> {
        part.get(at).map(|&word| self.vgprs[usize::from(word)].lanes[lane])
    }

    #[inline]
    fn float(&self, part: &[u8], lane: usize) -> Option<f32> {
        self.word(part, 0, lane).map(f32::from_bits)
    }

    #[inline]
    fn vector(&self, part: &[u8], lane: usize) -> [f32; 3] {
        [0, 1, 2].map(|at| self.word(part, at, lane).map_or(0.0, f32::from_bits))
    }

    #[inline]
    pub fn of(&self, lane: usize) -> Request {
        let (offsets, origin) = (self.word(self.offsets, 0, lane).unwrap_or(0), f32::from(self.is_cube));
        let detail = match self.lod {
            Lod::Level | Lod::Zero => Detail::Level(self.float(self.level, lane).unwrap_or(0.0)),
            Lod::Gradients => Detail::Gradients(self.gradients.map(|part| self.vector(part, lane))),
            Lod::Implicit | Lod::Bias => Detail::Gradients([1, 2].map(|step| self.difference(lane & !3, step))),
        };
        Request {
            lane,
            axes: self.coordinates.len(),
            coordinates: self.vector(self.coordinates, lane).map(|coordinate| coordinate - origin),
            layer: self.float(self.layer, lane).unwrap_or(0.0),
            offsets: [0, 8, 16].map(|shift| ((offsets >> shift << 26) as i32 >> 26).into()),
            reference: self.float(self.reference, lane),
            detail,
            bias: self.float(self.bias, lane).unwrap_or(0.0),
            min_lod: self.float(self.min_lod, lane),
        }
    }

    /// From the coordinates of a quad's first lane to those of the lane `step` after it.
    fn difference(&self, first: usize, step: usize) -> [f32; 3] {
        let (from, mut to) = (self.vector(self.coordinates, first), self.vector(self.coordinates, first + step));
        let face = |lane| face_and_layer(self.float(self.layer, lane).unwrap_or(0.0)).0;
        if self.is_cube && face(first) != face(first + step) {
            let pointing = direction(face(first + step), [to[0] - 1.5, to[1] - 1.5], 0.5);
            let OnFace { s, t, major, .. } = OnFace::seen_from(face(first), pointing);
            // A direction that never meets the plane of the first lane's face is as far away as can be.
            let distance = if face(first) % 2 == 0 { major } else { -major };
            let on_plane = |place: f32| if distance > 0.0 { 0.5 * place / distance + 1.5 } else { f32::MAX };
            to = [on_plane(s), on_plane(t), 0.0];
        }
        [0, 1, 2].map(|axis| to[axis] - from[axis])
    }
}
