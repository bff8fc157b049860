//! The images and samplers of `images.wgsl`.

use wavelane::{AddressMode, Binding, Border, Compare, Dispatch, Filter, Format, Image, Sampler, Shape};

/// The images that kernels write. Each has a word for each invocation, and so is one more row of results.
pub const WRITTEN: [Binding; 2] = [Binding::new(3, 0), Binding::new(3, 1)];

pub fn bind(dispatch: &mut Dispatch, noise: &mut impl Iterator<Item = u8>) {
    let sampled = |binding| Binding::new(1, binding);
    let images = [
        (sampled(0), Shape::D1, Format::R16Uint, [300, 1, 1], 1, 1),
        (sampled(1), Shape::D2Array, Format::R8G8B8A8Unorm, [37, 21, 1], 3, 6),
        (sampled(2), Shape::D3, Format::R32Uint, [69, 7, 5], 1, 4),
        (sampled(3), Shape::D2, Format::R8G8B8A8Unorm, [16, 8, 1], 1, 5),
        (sampled(4), Shape::Cube, Format::R8G8B8A8Unorm, [8, 8, 1], 6, 2),
        (sampled(5), Shape::D2, Format::D16Unorm, [16, 8, 1], 1, 1),
        (sampled(6), Shape::D2, Format::R8Uint, [5, 5, 1], 1, 1),
        (Binding { element: 1, ..sampled(6) }, Shape::D2, Format::R32Uint, [6, 7, 1], 1, 1),
        (WRITTEN[0], Shape::D2, Format::R8G8B8A8Unorm, [32, 16, 1], 1, 1),
        (WRITTEN[1], Shape::D3, Format::R32Uint, [16, 8, 4], 1, 1),
    ];
    for (binding, shape, format, extent, layers, levels) in images {
        let mut image = Image::new(shape, format, extent);
        (image.layers, image.levels) = (layers, levels);
        // Coarse values keep a filter's or a comparison's result clear of the hardware's rounding.
        let mask = if matches!(format, Format::R8G8B8A8Unorm | Format::D16Unorm) { 0xc0 } else { 0xff };
        let texels = noise.take(image.packed_bytes() as usize).map(|byte| byte & mask);
        dispatch.bind_image(binding, image, texels.collect());
    }

    let samplers = [
        (Filter::Nearest, AddressMode::MirroredRepeat),
        (Filter::Linear, AddressMode::Repeat),
        (Filter::Nearest, AddressMode::ClampToBorder),
        (Filter::Nearest, AddressMode::Repeat),
    ];
    for (binding, (filter, address_mode)) in (0..).zip(samplers) {
        let mut sampler = Sampler::default();
        [sampler.mag_filter, sampler.min_filter, sampler.mip_filter] = [filter; 3];
        (sampler.address_modes, sampler.border, sampler.compare) =
            ([address_mode; 3], Border::OpaqueWhite, Compare::Less);
        dispatch.bind_sampler(Binding::new(2, binding), sampler);
    }
}
