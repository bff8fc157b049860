//! Images for a shipped kernel, of which we know only what it declares.

use fastrand::Rng;
use wavelane::{Binding, Dispatch, Filter, Format, Image, Resource, Sampler, Shape, TexelClass};
use wavelane_image::Numeric;
use wavelane_interp::Program;

/// Rows this long need no padding, so an image of one level has the same bytes packed as in the hardware's layout.
const WIDTH: u32 = 256;
const HEIGHT: u32 = 32;

pub fn sampler() -> Sampler {
    let mut sampler = Sampler::default();
    [sampler.mag_filter, sampler.min_filter] = [Filter::Linear; 2];
    sampler
}

/// Binds an image or a sampler wherever the program needs one. Floats lie between 0 and 1, and integers are small.
pub fn bind(program: &Program, dispatch: &mut Dispatch) {
    let mut random = Rng::with_seed(1);
    for used in program.resources() {
        let binding = Binding::new(used.set, used.binding);
        let Resource::Image(ty) = used.resource else {
            dispatch.bind_sampler(binding, sampler());
            continue;
        };
        let format = ty.format.filter(|_| ty.is_storage).unwrap_or(match ty.class {
            TexelClass::Float => Format::R32G32B32A32Float,
            TexelClass::Sint => Format::R32G32B32A32Sint,
            TexelClass::Uint => Format::R32G32B32A32Uint,
        });
        let height = match ty.shape {
            Shape::Cube | Shape::CubeArray => WIDTH,
            shape => [1, HEIGHT][usize::from(shape.dimensions() > 1)],
        };
        let image = Image::new(ty.shape, format, [WIDTH, height, 1]);
        let mut texels = vec![0; image.packed_bytes() as usize];
        for texel in texels.chunks_mut(format.bytes()) {
            let word = |()| {
                if ty.class == TexelClass::Float { (0.05 + 0.9 * random.f32()).to_bits() } else { random.u32(..4) }
            };
            format.encode([(); 4].map(word), texel);
        }
        dispatch.bind_image(binding, image, texels);
    }
}

/// Requires integers to be equal. A float may be off by one step of its format, and by this share of 1 or of its size.
pub fn same_texels(format: Format, expected: &[u8], actual: &[u8], tolerance: f64) -> Result<(), String> {
    let packing = format.packing();
    let step = |bits: u8| match packing.numeric {
        Numeric::Float if bits == 32 => 0.0,
        Numeric::Float => (-f64::from(bits - 6)).exp2(),
        _ => (1.0 - f64::from(bits)).exp2(),
    };
    let pairs = expected.chunks(format.bytes()).zip(actual.chunks(format.bytes()));
    for (index, (expected, actual)) in pairs.enumerate().filter(|(_, (expected, actual))| expected != actual) {
        let [right, ours] =
            [expected, actual].map(|texel| format.decode(texel).map(|word| f64::from(f32::from_bits(word))));
        let is_close = |at: usize| {
            let slack = (tolerance + step(packing.bits[at])) * right[at].abs().max(1.0);
            let is_near = right[at].is_finite() && (right[at] - ours[at]).abs() <= slack;
            is_near || right[at] == ours[at] || right[at].is_nan() && ours[at].is_nan()
        };
        if format.class() != TexelClass::Float || !(0..format.components()).all(is_close) {
            return Err(format!("texel {index} is {actual:x?} ({ours:?}), not {expected:x?} ({right:?})"));
        }
    }
    Ok(())
}
