//! The level of detail, and the levels that it picks.

use wavelane_image::Filter;

use super::cube;
use super::sample::{Sampling, snapped};
use crate::image::Lod;

/// Vulkan's `maxSamplerLodBias`.
const MOST_BIAS: f64 = 16.0;

fn float(bits: u32) -> f64 {
    f32::from_bits(bits).into()
}

impl Sampling<'_> {
    /// The length in texels of the longer gradient.
    fn scale(&self, gradients: [[u32; 3]; 2]) -> f64 {
        let shape = self.texture.view.shape;
        let length = |gradient: [u32; 3]| {
            let gradient = gradient.map(float);
            let gradient = if shape.is_cube() { cube::gradient(self.position(), gradient) } else { gradient };
            let texels = gradient.into_iter().zip(self.texture.extent(0)).take(shape.dimensions());
            texels.map(|(change, side)| (change * f64::from(side)).powi(2)).sum::<f64>().sqrt()
        };
        length(gradients[0]).max(length(gradients[1]))
    }

    pub(super) fn unclamped_lod(&self) -> f64 {
        let base = match self.request.lod {
            Lod::Given(lod) => float(lod),
            Lod::Gradients(gradients) => self.scale(gradients).log2(),
        };
        base + (f64::from(self.sampler.lod_bias) + float(self.request.bias)).clamp(-MOST_BIAS, MOST_BIAS)
    }

    pub(super) fn lod(&self) -> f64 {
        let least = f64::from(self.sampler.min_lod).max(float(self.request.min_lod));
        if self.sampler.unnormalised { 0.0 } else { self.unclamped_lod().max(least).min(self.sampler.max_lod.into()) }
    }

    /// The level that a level of detail picks. Its fraction is the weight of the next.
    pub(super) fn level(&self, lod: f64) -> f64 {
        let level = lod.max(0.0).min((self.texture.levels() - 1).into());
        match self.allowed(self.sampler.mip_filter) {
            Filter::Nearest => (level + 0.5).ceil() - 1.0,
            Filter::Linear => snapped(level),
        }
    }
}
