//! Wrapping, filtering and gathering.

use wavelane_image::{AddressMode, Border, Channel, Compare, Filter, Numeric, Reduction, Sampler, TexelClass};

use super::{Colour, Texture, cube};
use crate::image::{Output, Request};

/// Rounds to the 8 bits of `subTexelPrecisionBits` and `mipmapPrecisionBits`. Without that, the rounding error of a
/// coordinate at a texel's centre would decide which texels a gather or a minimum takes.
pub(super) fn snapped(value: f64) -> f64 {
    (value * 256.0).round_ties_even() / 256.0
}

/// `None` for the border.
fn wrapped(mode: AddressMode, at: i64, size: i64) -> Option<i64> {
    let mirror = |at: i64| if at < 0 { -1 - at } else { at };
    match mode {
        AddressMode::Repeat => Some(at.rem_euclid(size)),
        AddressMode::MirroredRepeat => Some(size - 1 - mirror(at.rem_euclid(2 * size) - size)),
        AddressMode::ClampToEdge => Some(at.clamp(0, size - 1)),
        AddressMode::ClampToBorder => (0..size).contains(&at).then_some(at),
        AddressMode::MirrorClampToEdge => Some(mirror(at).min(size - 1)),
    }
}

fn passes(compare: Compare, reference: f32, depth: f32) -> bool {
    match compare {
        Compare::Never => false,
        Compare::Less => reference < depth,
        Compare::Equal => reference == depth,
        Compare::LessOrEqual => reference <= depth,
        Compare::Greater => reference > depth,
        Compare::NotEqual => reference != depth,
        Compare::GreaterOrEqual => reference >= depth,
        Compare::Always => true,
    }
}

/// Combines colours whose weights sum to 1. One that is alone keeps its bits.
fn reduced(reduction: Reduction, weighted: &[(Colour, f64)]) -> Colour {
    if let [(only, _)] = weighted {
        return *only;
    }
    std::array::from_fn(|component| {
        let values = weighted.iter().map(|&(colour, weight)| (f64::from(f32::from_bits(colour[component])), weight));
        let result = match reduction {
            Reduction::Average => values.map(|(value, weight)| value * weight).sum(),
            Reduction::Min => values.fold(f64::NAN, |least, (value, _)| least.min(value)),
            Reduction::Max => values.fold(f64::NAN, |greatest, (value, _)| greatest.max(value)),
        };
        (result as f32).to_bits()
    })
}

/// One lane's use of a sampler.
pub(crate) struct Sampling<'a> {
    pub texture: &'a Texture<'a>,
    pub sampler: &'a Sampler,
    pub request: Request<u32>,
    /// Receives the offset of each texel that is read.
    pub reads: &'a mut Vec<usize>,
}

impl Sampling<'_> {
    pub fn result(&mut self) -> [u32; 4] {
        match self.request.output {
            Output::Filtered => self.filtered(),
            Output::Gathered { component, offsets } => self.gathered(offsets).map(|colour| colour[component]),
            Output::Lod => [self.level(self.lod()), self.unclamped_lod(), 0.0, 0.0].map(|it| (it as f32).to_bits()),
        }
    }

    pub(super) fn position(&self) -> [f32; 3] {
        self.request.position.map(f32::from_bits)
    }

    /// Integers cannot be blended.
    pub(super) fn allowed(&self, filter: Filter) -> Filter {
        if self.texture.format().class() == TexelClass::Float { filter } else { Filter::Nearest }
    }

    fn filtered(&mut self) -> Colour {
        let lod = self.lod();
        let filter = self.allowed(if lod > 0.0 { self.sampler.min_filter } else { self.sampler.mag_filter });
        let (level, mut weighted) = (self.level(lod), Vec::with_capacity(16));
        for (level, share) in [(level as u32, 1.0 - level.fract()), (level as u32 + 1, level.fract())] {
            match filter {
                _ if share == 0.0 => {}
                Filter::Nearest => weighted.push((self.nearest(level), share)),
                Filter::Linear => self.linear(level, share, &mut weighted),
            }
        }
        reduced(self.sampler.reduction, &weighted)
    }

    /// The position in a level's texels. It is finite, and 0 along the axes that the image lacks.
    fn scaled(&self, level: u32) -> [f64; 3] {
        let (shape, extent) = (self.texture.view.shape, self.texture.extent(level));
        let position = if shape.is_cube() { cube::position(self.position()) } else { self.position() };
        std::array::from_fn(|axis| {
            let at = position[axis] * if self.sampler.unnormalised { 1.0 } else { extent[axis] as f32 };
            let at = if at.is_nan() { 0.0 } else { f64::from(at).clamp(i32::MIN.into(), i32::MAX.into()) };
            if axis < shape.dimensions() { at + f64::from(self.request.offset[axis] as i32) } else { 0.0 }
        })
    }

    /// The first texel of a linear filter, and along each axis the weight of the second.
    fn footprint(&self, level: u32) -> ([i64; 3], [f64; 3]) {
        let mut corner = self.scaled(level);
        corner[..self.texture.view.shape.dimensions()].iter_mut().for_each(|at| *at = snapped(*at - 0.5));
        (corner.map(|at| at.floor() as i64), corner.map(|at| at - at.floor()))
    }

    fn nearest(&mut self, level: u32) -> Colour {
        let mut texel = self.scaled(level).map(|at| at.floor() as i64);
        if self.texture.view.shape.is_cube() {
            texel = texel.map(|at| at.clamp(0, i64::from(self.texture.extent(level)[0]) - 1));
        }
        let mut weighted = Vec::new();
        self.tap(level, texel, 1.0, &mut weighted);
        weighted[0].0
    }

    fn linear(&mut self, level: u32, share: f64, weighted: &mut Vec<(Colour, f64)>) {
        let (first, fractions) = self.footprint(level);
        for corner in 0..1 << self.texture.view.shape.dimensions() {
            let steps: [i64; 3] = std::array::from_fn(|axis| corner >> axis & 1);
            let weights = steps.into_iter().zip(fractions).map(|(step, it)| if step == 1 { it } else { 1.0 - it });
            let weight = share * weights.product::<f64>();
            if weight != 0.0 {
                self.tap(level, std::array::from_fn(|axis| first[axis] + steps[axis]), weight, weighted);
            }
        }
    }

    fn gathered(&mut self, offsets: Option<[[u32; 2]; 4]>) -> [Colour; 4] {
        let ([x, y, _], _) = self.footprint(0);
        offsets.unwrap_or([[0, 1], [1, 1], [1, 0], [0, 0]]).map(|offset| {
            let ([dx, dy], mut weighted) = (offset.map(|it| i64::from(it as i32)), Vec::new());
            self.tap(0, [x + dx, y + dy, 0], 1.0, &mut weighted);
            match self.allowed(Filter::Linear) {
                Filter::Linear => reduced(Reduction::Average, &weighted),
                Filter::Nearest => weighted[0].0,
            }
        })
    }

    /// The first layer that the request's array index stands for.
    fn layer(&self) -> i64 {
        let view = self.texture.view;
        let faces = if view.shape.is_cube() { 6 } else { 1 };
        let index = f32::from_bits(self.request.layer).round_ties_even() as i64;
        index.clamp(0, view.layers.len() as i64 / faces - 1) * faces
    }

    /// Adds the texel at coordinates that are not yet wrapped. Beyond a cube's corner, three share the weight.
    fn tap(&mut self, level: u32, mut texel: [i64; 3], weight: f64, weighted: &mut Vec<(Colour, f64)>) {
        let (shape, extent, layer) = (self.texture.view.shape, self.texture.extent(level).map(i64::from), self.layer());
        if !shape.is_cube() {
            let modes = self.sampler.address_modes;
            texel[2] += layer;
            let inside = (0..shape.dimensions())
                .try_for_each(|axis| wrapped(modes[axis], texel[axis], extent[axis]).map(|at| texel[axis] = at));
            return weighted.push((self.colour(level, inside.map(|()| texel)), weight));
        }
        let (face, side) = (cube::face(self.position()), extent[0]);
        let [[x, near_x], [y, near_y]] = [texel[0], texel[1]].map(|at| [at.clamp(-1, side), at.clamp(0, side - 1)]);
        let texels: &[_] =
            if x != near_x && y != near_y { &[[near_x, near_y], [x, near_y], [near_x, y]] } else { &[[x, y]] };
        for &texel in texels {
            let [x, y, face] = cube::across_edge(face, side, texel);
            weighted.push((self.colour(level, Some([x, y, layer + face])), weight / texels.len() as f64));
        }
    }

    /// A texel or the border, compared and swizzled.
    fn colour(&mut self, level: u32, texel: Option<[i64; 3]>) -> Colour {
        let mut colour = match texel {
            Some(texel) => {
                let offset = self.texture.offset(level, texel.map(|at| at as u32));
                self.reads.extend(offset);
                self.texture.read(offset)
            }
            None => self.border(),
        };
        if let Some(reference) = self.request.reference.map(f32::from_bits) {
            let is_unorm = self.texture.format().packing().numeric == Numeric::Unorm;
            let reference = if is_unorm { reference.clamp(0.0, 1.0) } else { reference };
            colour[0] = f32::from(passes(self.sampler.compare, reference, f32::from_bits(colour[0]))).to_bits();
        }
        self.texture.swizzled(colour)
    }

    /// It replaces only the components that the format has.
    fn border(&self) -> Colour {
        use Channel::{One, Zero};
        let (format, mut colour) = (self.texture.format(), self.texture.read(None));
        let border = match self.sampler.border {
            Border::TransparentBlack => [Zero; 4],
            Border::OpaqueBlack => [Zero, Zero, Zero, One],
            Border::OpaqueWhite => [One; 4],
        };
        let border = border.map(|channel| channel.pick(colour, format.class()));
        colour[..format.components()].copy_from_slice(&border[..format.components()]);
        colour
    }
}
