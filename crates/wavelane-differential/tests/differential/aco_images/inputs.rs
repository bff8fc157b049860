//! The images, the sampler and the operands of a kernel.

use fastrand::Rng;
use wavelane::{Dispatch, Shape};
use wavelane_image::{AddressMode, Border, Compare, Filter, Format, Image, ImageView, Sampler};

use super::kernels::{INPUT, Kernel, Kind, OPERANDS, OUTPUT, SAMPLERS, SUBJECT};
use crate::case::bytes_of;

const VIEW_LEVELS: u32 = 3;

/// Every filter is linear, so that a rounded coordinate changes a result only a little.
pub fn sampler() -> Sampler {
    let mut sampler = Sampler::default();
    (sampler.mag_filter, sampler.min_filter, sampler.mip_filter) = (Filter::Linear, Filter::Linear, Filter::Linear);
    sampler.address_modes = [AddressMode::Repeat, AddressMode::MirroredRepeat, AddressMode::ClampToBorder];
    (sampler.border, sampler.compare, sampler.lod_bias) = (Border::OpaqueBlack, Compare::Less, 0.25);
    sampler
}

/// The view leaves out the image's first and last level and layer, and no side is a power of two.
fn subject(kernel: &Kernel) -> ImageView {
    let format = match kernel.kind {
        Kind::Colour | Kind::Storage => Format::R8G8B8A8Unorm,
        Kind::Depth | Kind::DepthGathers => Format::D16Unorm,
        Kind::SignedAtomics => Format::R32Sint,
        Kind::UnsignedAtomics => Format::R32Uint,
    };
    let (shape, extent, layers) = match kernel.shape {
        Shape::Buffer => return Image::new(Shape::Buffer, format, [63, 1, 1]).into(),
        Shape::D1 => (Shape::D1Array, [133, 1, 1], 1),
        Shape::D1Array => (Shape::D1Array, [37, 1, 1], 3),
        Shape::D2 => (Shape::D2Array, [37, 19, 1], 1),
        Shape::D2Array => (Shape::D2Array, [37, 19, 1], 3),
        Shape::D3 => (Shape::D3, [21, 13, 11], 1),
        Shape::Cube => (Shape::D2Array, [21, 21, 1], 6),
        Shape::CubeArray => (Shape::D2Array, [21, 21, 1], 18),
    };
    let (mut image, margin) = (Image::new(shape, format, extent), u32::from(shape != Shape::D3));
    (image.layers, image.levels) = (layers + 2 * margin, VIEW_LEVELS + 2);
    let mut view = ImageView::from(image);
    (view.shape, view.layers) = (kernel.shape, margin..margin + layers);
    view.levels = 1..1 + if kernel.kind.is_storage() { 1 } else { VIEW_LEVELS };
    view
}

/// A different texel for each lane, of which some lie just outside the view.
fn texels(view: &ImageView, random: &mut Rng) -> Vec<[f32; 3]> {
    let [width, height, depth] = view.image.level_extent(view.levels.start).map(|side| side as i32);
    let span = |is_present: bool, side: i32| if is_present { -1..=side } else { 0..=0 };
    let has_slices = view.shape == Shape::D3 || view.shape.is_arrayed() || view.shape.is_cube();
    let mut all = Vec::new();
    for slice in span(has_slices, depth * view.layers.len() as i32) {
        for y in span(view.shape.dimensions() > 1, height) {
            all.extend(span(true, width).map(|x| [x, y, slice].map(|it| it as f32)));
        }
    }
    random.shuffle(&mut all);
    all
}

/// The [`OPERANDS`] of a quad's lanes, less their texels.
fn quad(view: &ImageView, random: &mut Rng) -> [[[f32; 4]; 5]; 4] {
    let (major, distance) = (random.usize(..3), [-2.0, -1.0, 1.0, 2.0][random.usize(..4)]);
    // Odd multiples of 1/128 keep a gather clear of the places where it moves on by a texel.
    let mut vector = |reach: i32| [(); 3].map(|()| (2 * random.i32(-reach..reach) + 1) as f32 / 128.0);
    let is_cube = view.shape.is_cube();
    let aimed = |mut point: [f32; 3], along: f32| {
        if is_cube {
            point = point.map(|it| it * f32::abs(distance));
            point[major] = along;
        }
        point
    };
    // A quad stays on one face of a cube, where its differences are the derivatives.
    let (corner, steps) = (aimed(vector(16), distance), [(); 2].map(|()| aimed(vector(16), 0.0)));
    let reach = if is_cube { 64 } else { 80 };
    let lanes = [(); 4].map(|()| [aimed(vector(reach), distance), vector(16), vector(16)]);
    std::array::from_fn(|lane| {
        let in_quad =
            [0, 1, 2].map(|at| corner[at] + (lane % 2) as f32 * steps[0][at] + (lane / 2) as f32 * steps[1][at]);
        let [point, dx, dy] = lanes[lane];
        let layer = random.i32(-1..4) as f32 + [-0.375, 0.375][random.usize(..2)];
        let [point, in_quad, dx, dy] = [point, in_quad, dx, dy].map(|[x, y, z]| [x, y, z, layer]);
        [point, in_quad, dx, dy, [3.0 * random.f32() - 0.5, 2.0 * random.f32() - 1.0, random.f32(), 1.5 * random.f32()]]
    })
}

pub fn dispatch(kernel: &Kernel) -> Dispatch {
    let (view, mut random, lanes) = (subject(kernel), Rng::with_seed(1), kernel.wave as usize);
    let operands: Vec<_> = (0..lanes / 4).flat_map(|_| quad(&view, &mut random)).collect();
    let mut input: Vec<f32> = (0..5).flat_map(|row| operands.iter().flat_map(move |lane| lane[row])).collect();
    let texels = texels(&view, &mut random);
    input.extend(texels[..lanes].iter().flat_map(|&[x, y, z]| [x, y, z, random.u32(..VIEW_LEVELS) as f32]));
    let contents = (0..view.image.packed_bytes()).map(|_| random.u8(..)).collect();

    let table = |rows: usize| Image::new(Shape::D2, Format::R32G32B32A32Float, [kernel.wave, rows as u32, 1]);
    let (output, mut dispatch) = (table(kernel.expressions().len()), Dispatch::new([1; 3]));
    dispatch.bind_image(INPUT, table(OPERANDS.len()), bytes_of(input.into_iter().map(f32::to_bits)));
    dispatch.bind_image(OUTPUT, output, vec![0; output.packed_bytes() as usize]).bind_image(SUBJECT, view, contents);
    dispatch.bind_sampler(wavelane::Binding { element: 1, ..SAMPLERS.into() }, sampler());
    dispatch
}
