//! RADV's linear layouts and its descriptors must be ours, for random images, views and samplers.

use std::fs::{self, File};
use std::process::Command;

use fastrand::Rng;
use tempfile::NamedTempFile;
use wavelane_image::AddressMode::{ClampToBorder, ClampToEdge, MirrorClampToEdge, MirroredRepeat, Repeat};
use wavelane_image::{
    Border, Channel, Compare, Field, Filter, Format, Image, ImageView, Layout, Level, Reduction, Sampler, Shape,
    TextureUnit,
};
use wavelane_isa::Target;

use super::{TARGETS, new_aco};
use crate::settings::sweep;
use crate::tools::output_of;

const BUFFER_ADDRESS: u64 = 0x1234_5678_9ab0;

/// A line for `radv-images`, and what to compare with its answer.
struct Request {
    line: String,
    subject: Subject,
}

enum Subject {
    Image { view: ImageView, is_storage: bool },
    Buffer(ImageView),
    Sampler(Sampler),
}

/// One of the `choices`, which are in Vulkan's order, with its number.
fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> (T, usize) {
    let at = random.usize(..choices.len());
    (choices[at], at)
}

fn buffer(format: Format, random: &mut Rng) -> Request {
    let image = Image::new(Shape::Buffer, format, [random.u32(1..1 << 20), 1, 1]);
    let line = format!("buffer {} {BUFFER_ADDRESS} {}", format.vulkan(), image.packed_bytes());
    Request { line, subject: Subject::Buffer(image.into()) }
}

fn image(format: Format, random: &mut Rng) -> Request {
    use Shape::{Cube, CubeArray, D1, D1Array, D2, D2Array, D3};
    let (shape, view_type) = pick(random, &[D1, D2, D3, Cube, D1Array, D2Array, CubeArray]);
    let (axes, faces) = (shape.dimensions(), if shape.is_cube() { 6 } else { 1 });
    let mut extent = [0, 1, 2].map(|axis| if axis < axes { random.u32(1..=[16384, 700, 70][axes - 1]) } else { 1 });
    if shape.is_cube() {
        extent[1] = extent[0];
    }
    let mut image = Image::new([D1Array, D2Array, D3][axes - 1], format, extent);
    let shown = faces * if shape.is_arrayed() { random.u32(1..4) } else { 1 };
    image.layers = if shape == D3 { 1 } else { shown + random.u32(..3) };
    image.levels = if random.bool() { 1 } else { random.u32(1..=image.max_levels()) };

    let (mut view, is_storage) = (ImageView::from(image), format.is_storable() && random.bool());
    let (level, layer) = (random.u32(..image.levels), random.u32(..=image.layers - shown));
    let levels = if is_storage { 1 } else { random.u32(1..=image.levels - level) };
    (view.shape, view.levels, view.layers) = (shape, level..level + levels, layer..layer + shown);
    let channels = [Channel::Zero, Channel::One, Channel::R, Channel::G, Channel::B, Channel::A];
    let swizzle = [2, 3, 4, 5].map(|own| if is_storage { (channels[own], own) } else { pick(random, &channels) });
    view.swizzle = swizzle.map(|(channel, _)| channel);

    let ([width, height, depth], [r, g, b, a]) = (extent, swizzle.map(|(_, at)| at + 1));
    let (ty, flags, format, storage) =
        (axes - 1, 16 * u32::from(shape.is_cube()), format.vulkan(), u8::from(is_storage));
    let line = format!(
        "image {ty} {flags} {format} {width} {height} {depth} {} {} {view_type} {level} {levels} {layer} {shown} {r} {g} {b} {a} {storage}",
        image.levels, image.layers
    );
    Request { line, subject: Subject::Image { view, is_storage } }
}

fn sampler(random: &mut Rng) -> Request {
    use Compare::{Always, Equal, Greater, GreaterOrEqual, Less, LessOrEqual, Never, NotEqual};
    let filters = [(); 3].map(|()| pick(random, &[Filter::Nearest, Filter::Linear]));
    let modes =
        [(); 3].map(|()| pick(random, &[Repeat, MirroredRepeat, ClampToEdge, ClampToBorder, MirrorClampToEdge]));
    let compare = pick(random, &[Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always]);
    let border = pick(random, &[Border::TransparentBlack, Border::OpaqueBlack, Border::OpaqueWhite]);
    let reduction = pick(random, &[Reduction::Average, Reduction::Min, Reduction::Max]);
    let [bias, least, most] = [32.0 * random.f32() - 16.0, 8.0 * random.f32(), 8.0 + 12.0 * random.f32()];

    let mut sampler = Sampler::default();
    [sampler.mag_filter, sampler.min_filter, sampler.mip_filter] = filters.map(|(filter, _)| filter);
    (sampler.address_modes, sampler.unnormalised) = (modes.map(|(mode, _)| mode), random.bool());
    (sampler.compare, sampler.border, sampler.reduction) = (compare.0, border.0, reduction.0);
    (sampler.lod_bias, sampler.min_lod, sampler.max_lod) = (bias, least, most);
    let ([mag, min, mip], [u, v, w]) = (filters.map(|(_, at)| at), modes.map(|(_, at)| at));
    // Each border comes in floats and in integers.
    let (border, unnormalised) = (2 * border.1 + random.usize(..2), u8::from(sampler.unnormalised));
    let line = format!(
        "sampler {mag} {min} {mip} {u} {v} {w} {bias} {least} {most} {} {border} {unnormalised} {}",
        compare.1, reduction.1
    );
    Request { line, subject: Subject::Sampler(sampler) }
}

fn same<T: PartialEq + std::fmt::Debug>(what: &str, ours: T, theirs: T) -> Result<(), String> {
    if ours == theirs { Ok(()) } else { Err(format!("{what} is {ours:x?}, but RADV's is {theirs:x?}")) }
}

fn words(answer: &[u64]) -> Vec<u32> {
    answer.iter().map(|&word| word as u32).collect()
}

fn check(subject: &Subject, unit: TextureUnit, answer: &[u64]) -> Result<(), String> {
    match subject {
        Subject::Buffer(view) => {
            same("the descriptor", unit.describe_image(view, BUFFER_ADDRESS, false).unwrap(), words(answer))
        }
        Subject::Sampler(sampler) => {
            // RADV leaves out a border that no address mode uses.
            let mut sampler = *sampler;
            if !sampler.address_modes.contains(&ClampToBorder) {
                sampler.border = Border::TransparentBlack;
            }
            // It always sets TRUNC_COORD on a GPU that limits the bit to nearest filters, as the shim's RDNA3 does.
            let (mut ours, truncates) = (unit.describe_sampler(&sampler), Field::TRUNCATE_COORDINATES);
            if unit == TextureUnit::Rdna3 {
                ours[usize::from(truncates.word)] |= truncates.mask();
            }
            same("the descriptor", ours.into(), words(answer))
        }
        Subject::Image { view, is_storage } => check_image(view, *is_storage, unit, answer),
    }
}

fn check_image(view: &ImageView, is_storage: bool, unit: TextureUnit, answer: &[u64]) -> Result<(), String> {
    let (image, layout, is_rdna4) = (view.image, Layout::new(&view.image, unit), unit == TextureUnit::Rdna4);
    let (address, mut descriptor, bytes, levels) = (answer[0], words(&answer[1..9]), answer[9], &answer[10..]);
    // RADV gives a lone 2D level a pitch of its own, so that older GPUs can share the image.
    let is_widened = is_rdna4 && image.shape == Shape::D2Array && (image.layers, image.levels) == (1, 1);
    if is_widened {
        descriptor[4] = 0;
    }
    // This word lets RDNA4 compress the memory, where its pages allow it.
    if is_rdna4 {
        descriptor[6] = 0;
    }
    same("the descriptor", unit.describe_image(view, address, is_storage).unwrap(), descriptor)?;

    // It also trims the padding from the end of a lone slice.
    let is_trimmed = is_rdna4 && image.layers * image.extent[2] == 1 && bytes < layout.bytes();
    same("the size", if is_trimmed { bytes } else { layout.bytes() }, bytes)?;
    let ours = (0..image.levels).map(|level| layout.level(level)).flat_map(|Level { offset, row_pitch }| {
        let row_pitch = if is_widened { row_pitch.next_multiple_of(256) } else { row_pitch };
        [offset, row_pitch, if is_trimmed { bytes } else { layout.slice_pitch() }]
    });
    same("the layout", &ours.collect::<Vec<_>>()[..], levels)
}

#[test]
#[ignore = "needs radv-images on a newer Mesa"]
fn radv_has_our_layouts_and_descriptors() {
    let (mut random, mut requests) = (Rng::with_seed(1), Vec::new());
    // RADV has no linear images of depth.
    for &format in Format::ALL.iter().filter(|format| !format.is_depth()) {
        requests.extend(format.suits_texel_buffers().then(|| buffer(format, &mut random)));
        requests.extend((0..20).map(|_| image(format, &mut random)));
    }
    requests.extend((0..200).map(|_| sampler(&mut random)));
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, requests.iter().map(|request| format!("{}\n", request.line)).collect::<String>()).unwrap();

    for (name, family) in TARGETS {
        let mut command = Command::new(new_aco().with_file_name("radv-images"));
        let output = output_of(command.env("FAMILY", family).stdin(File::open(&file).unwrap()));
        let numbers = |line: &str| line.split_whitespace().map(|number| number.parse().unwrap()).collect();
        let answers: Vec<Vec<u64>> = String::from_utf8(output).unwrap().lines().map(numbers).collect();
        let unit = Target::by_name(name).unwrap().texture_unit.unwrap();
        sweep(&format!("layouts and descriptors are RADV's on {name}"), &Vec::from_iter(0..requests.len()), |&at| {
            check(&requests[at].subject, unit, &answers[at])
                .map_err(|problem| format!("{}: {problem}", requests[at].line))
        });
    }
}
