//! From a lane's request to its colour: the level of detail, the texels round the point, and their blend.

use wavelane_image::Numeric;

use super::Texel;
use super::cube::across_edge;
use super::port::Port;
use super::request::{Detail, Request, face_and_layer};
use super::sampler::{MipFilter, ONE, Reduction, Sampler};
use super::surface::Surface;
use crate::error::{Cause, Outcome};

/// Far beyond any image, and far from an overflow.
const FARTHEST: f32 = (1u64 << 40) as f32;
const LARGEST_LOD: f32 = 128.0;
const QUIET_NAN: u32 = 0xffc0_0000;

pub(super) struct Filter<'a, 'p, 'm> {
    pub surface: &'a Surface,
    pub sampler: &'a Sampler,
    pub port: &'a mut Port<'p, 'm>,
}

/// A NaN becomes 0.
fn fixed_lod(lod: f32) -> i64 {
    (lod.clamp(-LARGEST_LOD, LARGEST_LOD) * ONE as f32).round_ties_even() as i64
}

/// A sample flushes denormals, where a load keeps them.
fn flushed(bits: u32) -> u32 {
    if f32::from_bits(bits).is_subnormal() { bits & 1 << 31 } else { bits }
}

/// The texels of one sample so far.
#[derive(Default)]
struct Blend {
    count: u32,
    /// The only one, if there is no other, passes through as it is.
    first: Texel,
    total: [f64; 4],
}

impl Blend {
    #[inline]
    fn add(&mut self, texel: Texel, weight: f64, reduction: Reduction) {
        for (total, bits) in self.total.iter_mut().zip(texel) {
            let value = f64::from(f32::from_bits(bits));
            *total = match reduction {
                Reduction::Blend => *total + weight * value,
                _ if self.count == 0 || total.is_nan() => value,
                Reduction::Min if value < *total => value,
                Reduction::Max if value > *total => value,
                Reduction::Min | Reduction::Max => *total,
            };
        }
        if self.count == 0 {
            self.first = texel;
        }
        self.count += 1;
    }

    #[inline]
    fn colour(&self) -> Texel {
        match self.count {
            1 => self.first,
            _ => self.total.map(|total| if total.is_nan() { QUIET_NAN } else { (total as f32).to_bits() }),
        }
    }
}

impl Filter<'_, '_, '_> {
    pub fn sample(&mut self, request: &Request) -> Outcome<Texel> {
        let lod = self.clamped(self.biased_lod(request), request);
        let is_linear = if lod > 0 { self.sampler.minifies_linearly } else { self.sampler.magnifies_linearly };
        let (level, mut blend) = (self.level(lod), Blend::default());
        for (level, share) in [(level / ONE, ONE - level % ONE), (level / ONE + 1, level % ONE)] {
            if share != 0 {
                self.blend_level(request, level as u32, is_linear, share, &mut blend)?;
            }
        }
        if blend.count > 1 && self.surface.format.is_integer() {
            return Cause::UnfitImage.trap_in(request.lane, "a linear filter cannot blend an image of integers");
        }
        Ok(self.finish(blend.colour()))
    }

    /// One component of the four texels that a linear filter would blend on the view's first level.
    pub fn gather(&mut self, request: &Request, component: usize) -> Outcome<Texel> {
        let [x, y, _] = self.position(request, 0).map(|place| (place - ONE / 2).div_euclid(ONE));
        let (slice, mut gathered) = (self.slice(request), [0; 4]);
        self.port.count_filtering(1);
        for (word, [x, y]) in gathered.iter_mut().zip([[x, y + 1], [x + 1, y + 1], [x + 1, y], [x, y]]) {
            let texel = self.texel(request, 0, [x, y, slice])?;
            *word = self.finish(texel)[component];
        }
        Ok(gathered)
    }

    /// The level that a sample would read, and the level of detail before any clamp.
    pub fn query_lod(&self, request: &Request) -> Texel {
        let lod = self.biased_lod(request);
        [self.level(self.clamped(lod, request)), lod, 0, 0].map(|lod| (lod as f32 / ONE as f32).to_bits())
    }

    fn finish(&self, channels: Texel) -> Texel {
        let format = self.surface.format;
        format.select(if format.is_integer() { channels } else { channels.map(flushed) })
    }

    /// The texels in one unit of each coordinate.
    fn scale(&self, level: u32) -> [f32; 3] {
        if self.sampler.is_unnormalised { [1.0; 3] } else { self.surface.size(level).map(|side| side as f32) }
    }

    fn biased_lod(&self, request: &Request) -> i64 {
        let base = match request.detail {
            Detail::Level(level) => level,
            Detail::Gradients(gradients) => {
                let scale = self.scale(0).map(f64::from);
                let square = |gradient: [f32; 3]| -> f64 {
                    gradient.into_iter().zip(scale).map(|(step, scale)| f64::from(step) * scale).map(|it| it * it).sum()
                };
                (libm::log2(square(gradients[0]).max(square(gradients[1]))) / 2.0) as f32
            }
        };
        fixed_lod(base) + fixed_lod(request.bias) + self.sampler.lod_bias
    }

    fn clamped(&self, lod: i64, request: &Request) -> i64 {
        lod.max(self.sampler.min_lod).max(request.min_lod.map_or(0, fixed_lod)).min(self.sampler.max_lod)
    }

    /// The level to read, in fixed point. It has a fraction only if two levels are blended.
    fn level(&self, lod: i64) -> i64 {
        let level = lod.min(i64::from(self.surface.last_level) * ONE);
        match self.sampler.mip_filter {
            MipFilter::FirstLevel => 0,
            MipFilter::Nearest => (level + ONE / 2 - 1) / ONE * ONE,
            MipFilter::Linear => level,
        }
    }

    /// The point in texels of a level, in fixed point and with the offsets.
    fn position(&self, request: &Request, level: u32) -> [i64; 3] {
        let scale = self.scale(level);
        [0, 1, 2].map(|axis| {
            let place = (request.coordinates[axis] * scale[axis]).clamp(-FARTHEST, FARTHEST) * ONE as f32;
            let place = if self.sampler.truncates { place.floor() } else { place.round_ties_even() };
            place as i64 + request.offsets[axis] * ONE
        })
    }

    /// The layer, or for a cube the slice that holds the face.
    fn slice(&self, request: &Request) -> i64 {
        let layers = i64::from(self.surface.size(0)[2]);
        if self.surface.is_cube {
            let (face, cube) = face_and_layer(request.layer);
            return 6 * cube.clamp(0, layers / 6 - 1) + i64::from(face);
        }
        let layer = if self.sampler.truncates { request.layer } else { request.layer.round_ties_even() };
        (layer as i64).clamp(0, layers - 1)
    }

    fn blend_level(
        &mut self,
        request: &Request,
        level: u32,
        is_linear: bool,
        share: i64,
        blend: &mut Blend,
    ) -> Outcome {
        let position = self.position(request, level);
        // Along each axis, the first texel and the weight of the one after it.
        let (mut first, mut fractions) = ([0, 0, self.slice(request)], [0; 3]);
        for axis in 0..request.axes {
            let place = position[axis] - if is_linear { ONE / 2 } else { 0 };
            first[axis] = place.div_euclid(ONE);
            if is_linear {
                fractions[axis] = place.rem_euclid(ONE);
            } else if self.surface.is_cube {
                first[axis] = first[axis].clamp(0, i64::from(self.surface.size(level)[axis]) - 1);
            }
        }
        self.port.count_filtering(if is_linear && request.axes == 3 { 2 } else { 1 });
        for corner in 0..if is_linear { 1 << request.axes } else { 1 } {
            let steps = [corner & 1, corner >> 1 & 1, corner >> 2];
            let weights = [0, 1, 2].map(|axis| if steps[axis] == 1 { fractions[axis] } else { ONE - fractions[axis] });
            let weight = share * weights[0] * weights[1] * weights[2];
            if weight != 0 {
                let texel = self.texel(request, level, [0, 1, 2].map(|axis| first[axis] + steps[axis]))?;
                blend.add(texel, weight as f64 / ONE.pow(4) as f64, self.sampler.reduction);
            }
        }
        Ok(())
    }

    /// The channels of a texel that may lie outside the level, or the outcome of comparing the reference with it.
    fn texel(&mut self, request: &Request, level: u32, texel: [i64; 3]) -> Outcome<Texel> {
        if self.surface.is_cube {
            return self.on_cube(request, level, texel);
        }
        self.wrapped(request, level, texel).map(|channels| self.compared(request, channels))
    }

    fn compared(&self, request: &Request, channels: Texel) -> Texel {
        let Some(reference) = request.reference else { return channels };
        let is_unorm = self.surface.format.packing.numeric == Numeric::Unorm;
        let reference = if is_unorm { reference.clamp(0.0, 1.0) } else { reference };
        [f32::from(self.sampler.passes(reference, f32::from_bits(channels[0]))).to_bits(); 4]
    }

    fn read(&mut self, lane: usize, level: u32, texel: [u32; 3]) -> Outcome<Texel> {
        self.surface.locate(level, texel).map_or(Ok([0; 4]), |address| self.port.load(lane, address))
    }

    fn wrapped(&mut self, request: &Request, level: u32, texel: [i64; 3]) -> Outcome<Texel> {
        let (sampler, size) = (self.sampler, self.surface.size(level));
        if let [Some(x), Some(y), Some(z)] = [0, 1, 2].map(|axis| sampler.wraps[axis].apply(texel[axis], size[axis])) {
            return self.read(request.lane, level, [x, y, z]);
        }
        let one_if = |is_set: bool| if is_set { self.surface.format.one() } else { 0 };
        let mut border = [one_if(sampler.has_white_border); 4];
        border[self.surface.border_alpha] = one_if(sampler.has_opaque_border);
        Ok(border)
    }

    /// A cube has no seams, and ignores the address modes. Beyond a corner lies the mean of the three texels that meet there,
    /// or of their comparisons.
    fn on_cube(&mut self, request: &Request, level: u32, [x, y, slice]: [i64; 3]) -> Outcome<Texel> {
        let (side, face) = (self.surface.size(level)[0], slice as u32 % 6);
        let [x, y] = [x, y].map(|index| index.clamp(-1, side.into()));
        let [inner_x, inner_y] = [x, y].map(|index| index.clamp(0, i64::from(side) - 1));
        let is_integer = self.surface.format.is_integer();
        let mut read = |texel| {
            let [x, y, other] = across_edge(face, texel, side);
            self.read(request.lane, level, [x, y, slice as u32 - face + other]).map(|it| self.compared(request, it))
        };
        if x == inner_x || y == inner_y {
            return read([x, y]);
        } else if is_integer {
            return read([inner_x, inner_y]);
        }
        let mut mean = Blend::default();
        for texel in [[inner_x, inner_y], [x, inner_y], [inner_x, y]] {
            mean.add(read(texel)?, 1.0 / 3.0, Reduction::Blend);
        }
        Ok(mean.colour())
    }
}
