//! Seeded transfers between images of every format and shape, beside lavapipe.

use ash::vk::{self, Filter};
use fastrand::Rng;
use wavelane::{Format, TexelClass};

use crate::harness::{GENERAL, Gpu, Image, extent, image_info, offset, with_images};

const SEEDS: u64 = 600;

fn random_colour(random: &mut Rng, format: Format) -> [u32; 4] {
    let mut texel = [0; 16];
    random.fill(&mut texel);
    match format.class() {
        TexelClass::Float => [0; 4].map(|_| random.f32().to_bits()),
        _ => format.decode(&texel),
    }
}

/// It has two levels, both filled.
fn random_image(gpu: &Gpu, random: &mut Rng, format: Format, dimensions: usize, layers: u32) -> Image {
    let sides: Vec<_> = (0..dimensions).map(|axis| random.u32(2..if axis == 0 { 24 } else { 7 })).collect();
    let image = gpu.image(image_info(vk::Format::from_raw(format.vulkan()), &sides).array_layers(layers).mip_levels(2));
    for level in 0..2 {
        let mut bytes = vec![0; image.bytes(level)];
        bytes.chunks_mut(format.bytes()).for_each(|texel| format.encode(random_colour(random, format), texel));
        gpu.upload(image, level, &bytes);
    }
    image
}

fn random_copy(gpu: &Gpu, random: &mut Rng, from: Image, to: Image, [source, target]: [u32; 2]) {
    let size = [0, 1, 2].map(|axis| random.u32(1..=from.size(source)[axis].min(to.size(target)[axis])));
    let mut place = |room: [u32; 3]| offset([0, 1, 2].map(|axis| random.u32(..=room[axis] - size[axis]) as i32));
    let region = vk::ImageCopy::default().src_subresource(from.level(source)).src_offset(place(from.size(source)));
    let region = region.dst_subresource(to.level(target)).dst_offset(place(to.size(target))).extent(extent(size));
    gpu.run(|it| unsafe { gpu.cmd_copy_image(it, from.raw, GENERAL, to.raw, GENERAL, &[region]) });
}

/// Vulkan leaves it open whether a linear filter reads outside the region, so it gets the whole source. Nor does it say
/// which texel is nearest to a point between two, so the source then has an odd size.
fn random_blit(gpu: &Gpu, random: &mut Rng, from: Image, to: Image, [source, target]: [u32; 2]) {
    let format = from.format();
    let is_linear = format.class() == TexelClass::Float && !format.is_depth() && random.bool();
    let (mut from_corners, mut to_corners) = ([[0, 0, 0], [1; 3]], [[0, 0, 0], [1; 3]]);
    for axis in 0..=from.info.image_type.as_raw() as usize {
        let mut span = |corners: &mut [[i32; 3]; 2], room: u32, length: u32| {
            let (start, first) = (random.u32(..=room - length), random.usize(..2));
            (corners[first][axis], corners[1 - first][axis]) = (start as i32, (start + length) as i32);
        };
        let (from_room, to_room) = (from.size(source)[axis], to.size(target)[axis]);
        span(&mut from_corners, from_room, if is_linear { from_room } else { (from_room - 1) | 1 });
        span(&mut to_corners, to_room, to_room - to_room / 3);
    }
    let region = vk::ImageBlit::default().src_subresource(from.level(source)).src_offsets(from_corners.map(offset));
    let region = region.dst_subresource(to.level(target)).dst_offsets(to_corners.map(offset));
    let filter = if is_linear { Filter::LINEAR } else { Filter::NEAREST };
    gpu.run(|it| unsafe { gpu.cmd_blit_image(it, from.raw, GENERAL, to.raw, GENERAL, &[region], filter) });
}

fn random_clear(gpu: &Gpu, random: &mut Rng, image: Image, level: u32) {
    let (uint32, ranges) =
        (random_colour(random, image.format()), [image.whole().base_mip_level(level).level_count(1)]);
    let depth = vk::ClearDepthStencilValue { depth: f32::from_bits(uint32[0]), stencil: 0 };
    gpu.run(|it| unsafe {
        match image.format().is_depth() {
            true => gpu.cmd_clear_depth_stencil_image(it, image.raw, GENERAL, &depth, &ranges),
            false => gpu.cmd_clear_color_image(it, image.raw, GENERAL, &vk::ClearColorValue { uint32 }, &ranges),
        }
    });
}

/// A line with the seed, the operation, the destination's format and its bytes.
fn transfer(gpu: &Gpu, seed: u64) -> String {
    let random = &mut Rng::with_seed(seed);
    let operation = ["copy", "blit", "blit", "clear"][seed as usize % 4];
    let from = *random.choice(Format::ALL).unwrap();
    let suits = |to: &&Format| match operation {
        _ if from.is_depth() || to.is_depth() => from == **to,
        "copy" => from.bytes() == to.bytes(),
        // lavapipe cannot blit to a shared exponent.
        _ => from.class() == to.class() && (**to != Format::E5B9G9R9Float || operation == "clear"),
    };
    let to = *random.choice(Format::ALL.iter().filter(suits).collect::<Vec<_>>()).unwrap();
    let dimensions = if from.is_depth() { 2 } else { random.usize(1..=3) };
    let (layers, levels) = (if dimensions == 3 { 1 } else { random.u32(1..4) }, [random.u32(..2), random.u32(..2)]);
    let [source, target] = [from, to].map(|format| random_image(gpu, random, format, dimensions, layers));
    match operation {
        "copy" => random_copy(gpu, random, source, target, levels),
        "blit" => random_blit(gpu, random, source, target, levels),
        _ => random_clear(gpu, random, target, levels[1]),
    }
    let bytes = [0, 1].map(|level| gpu.download::<u8>(target, level)).concat();
    serde_json::to_string(&(seed, operation, from.to_string(), to.to_string(), bytes)).unwrap() + "\n"
}

/// How far two roundings of a number from 0 to 1 may lie apart, for each component.
fn tolerances(format: Format) -> [f32; 4] {
    // lavapipe filters with weights of 8 bits.
    const FILTERING: f32 = 3.0 / 255.0;
    let alone = |bit: usize| format.decode(&(1u128 << bit).to_le_bytes()).map(f32::from_bits);
    let unit = |component: usize| {
        let values = (0..8 * format.bytes()).map(|bit| alone(bit)[component]);
        values.filter(|&value| value > 0.0).reduce(f32::min).filter(|_| component < format.components())
    };
    let coarse_float = if format == Format::B10G11R11Float { 1.0 / 64.0 } else { 0.0 };
    [0, 1, 2, 3].map(|component| FILTERING + coarse_float + unit(component).unwrap_or(0.0))
}

#[test]
#[ignore = "needs lavapipe's manifest in WAVELANE_LAVAPIPE, and the Vulkan loader"]
fn random_transfers_agree_with_lavapipe() {
    let program = with_images(|gpu| {
        std::fs::write("lines", (0..SEEDS).map(|seed| transfer(gpu, seed)).collect::<String>()).unwrap();
    });
    let lines = || -> Vec<(u64, String, String, String, Vec<u8>)> {
        let text = std::fs::read_to_string(program.folder.path("lines")).unwrap();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    assert!(program.passes_on_lavapipe(), "WAVELANE_LAVAPIPE is not set");
    let theirs = lines();
    program.passes(&["--target", "gfx1201"]);
    assert_eq!(theirs.len() as u64, SEEDS);
    let mut wrong = Vec::new();
    for ((seed, operation, from, to, ours), (.., theirs)) in lines().into_iter().zip(theirs) {
        let format: Format = to.parse().unwrap();
        let (may_round, tolerances) = (operation != "copy" && format.class() == TexelClass::Float, tolerances(format));
        let is_near = |&(at, (a, b)): &(usize, (u32, u32))| {
            a == b || may_round && (f32::from_bits(a) - f32::from_bits(b)).abs() <= tolerances[at % 4]
        };
        let colours = |bytes: &[u8]| bytes.chunks(format.bytes()).flat_map(|it| format.decode(it)).collect::<Vec<_>>();
        if let Some(pair) = colours(&ours).into_iter().zip(colours(&theirs)).enumerate().find(|pair| !is_near(pair)) {
            wrong.push(format!("seed {seed}, {operation} from {from} to {to}: {pair:x?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
