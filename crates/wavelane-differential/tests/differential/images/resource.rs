//! Random images, views and samplers.

use fastrand::Rng;
use wavelane::{
    AddressMode, Binding, Border, Channel, Compare, Dispatch, Filter, Format, Image, ImageView, Reduction, Sampler,
    Shape, TexelClass,
};
use wavelane_image::Numeric;

use super::{Dialect, pick};

const ATOMIC_FORMATS: [Format; 3] = [Format::R32Uint, Format::R32Sint, Format::R32Float];
/// None puts a level of detail of 0 half way between two levels.
const LOD_BIASES: [f32; 8] = [0.0, 0.0, 0.0, 0.0, -0.75, 0.25, 1.0, 1.25];
pub const LOD_LIMITS: [f32; 5] = [0.0, 0.25, 0.75, 1.0, 2.25];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Sampled,
    /// Sampled, with a depth to compare.
    Compared,
    /// Sampled, with coordinates that count texels.
    Unnormalised,
    Storage,
    Atomic,
}

pub struct Element {
    pub view: ImageView,
    pub texels: Vec<u8>,
    /// Its descriptor is null, and the view only guides the operands.
    pub is_null: bool,
}

/// The images at one binding, with their samplers.
pub struct Resource {
    pub binding: u32,
    pub usage: Usage,
    /// More than one make an array.
    pub elements: Vec<Element>,
    pub samplers: Vec<Sampler>,
    /// Otherwise the samplers are at the next binding.
    pub is_combined: bool,
    /// An array states no length, and a storage image no format.
    pub is_open: bool,
}

impl Usage {
    pub fn is_storage(self) -> bool {
        matches!(self, Self::Storage | Self::Atomic)
    }

    fn formats(self, dialect: Dialect) -> Vec<Format> {
        let suits = |format: &Format| match self {
            Self::Sampled | Self::Unnormalised => true,
            Self::Compared => format.is_depth(),
            Self::Storage => format.is_storable(),
            Self::Atomic => {
                ATOMIC_FORMATS.contains(format) && (dialect != Dialect::Wgsl || *format != Format::R32Float)
            }
        };
        Format::ALL.iter().copied().filter(suits).collect()
    }

    fn allows(self, shape: Shape, format: Format, dialect: Dialect) -> bool {
        let is_in_wgsl = match shape {
            Shape::Buffer | Shape::D1Array => false,
            Shape::D1 => self.is_storage(),
            _ => !(shape.is_cube() && self.is_storage()),
        };
        (is_in_wgsl || dialect != Dialect::Wgsl)
            && match shape {
                Shape::D1 | Shape::D2 => true,
                _ if self == Self::Unnormalised => false,
                Shape::Buffer => format.suits_texel_buffers(),
                Shape::D3 => !format.is_depth(),
                _ => true,
            }
    }
}

/// Floats lie between -1 and 1, and depths are eighths, so that a reference can equal one or keep clear of all.
pub fn texel(format: Format, random: &mut Rng) -> Vec<u8> {
    let mut bytes = vec![0; format.bytes()];
    match format.packing().numeric {
        _ if format.is_depth() => format.encode([(random.u8(..=8) as f32 / 8.0).to_bits(); 4], &mut bytes),
        Numeric::Float | Numeric::SharedExponent => {
            let least = if format.components() == 3 { 0.0 } else { -1.0 };
            format.encode([(); 4].map(|()| (1.0 - (1.0 - least) * random.f32()).to_bits()), &mut bytes);
        }
        _ => random.fill(&mut bytes),
    }
    bytes
}

/// All of `0..count`, or some of it.
fn part(count: u32, random: &mut Rng) -> std::ops::Range<u32> {
    let length = if random.bool() { count } else { random.u32(1..=count) };
    let start = random.u32(..=count - length);
    start..start + length
}

fn view(shape: Shape, format: Format, usage: Usage, dialect: Dialect, random: &mut Rng) -> ImageView {
    let longest = [0, 90, 19, 7][shape.dimensions()];
    let mut side =
        || if random.u8(..4) == 0 { 1 << random.u32(..=u32::ilog2(longest)) } else { random.u32(1..=longest) };
    let mut extent = std::array::from_fn(|axis| if axis < shape.dimensions() { side() } else { 1 });
    if shape.is_cube() {
        extent = [extent[0].div_ceil(2), extent[0].div_ceil(2), 1];
    }
    let layers = if shape.is_cube() { 6 } else { 1 } * if shape.is_arrayed() { random.u32(1..=3) } else { 1 };
    let spare = if matches!(shape, Shape::Buffer | Shape::D3) || random.bool() { 0 } else { random.u32(1..=2) };
    let whole = if spare == 0 { shape } else { [Shape::D1Array, Shape::D2Array][shape.dimensions() - 1] };
    let mut image = Image::new(whole, format, extent);
    (image.layers, image.levels) = (layers + spare, part(image.max_levels(), random).len() as u32);

    let (mut view, first) = (ImageView::from(image), random.u32(..=spare));
    (view.shape, view.layers, view.levels) = (shape, first..first + layers, part(image.levels, random));
    if usage == Usage::Unnormalised {
        // With such a sampler, lavapipe gives ones for a view of any level but 0 (Mesa's `compile_sample_function`).
        let level = if dialect == Dialect::Portable { 0 } else { view.levels.start };
        view.levels = level..level + 1;
    }
    if usage == Usage::Sampled && shape != Shape::Buffer && !format.is_depth() && random.u8(..3) == 0 {
        use Channel::{A, B, G, One, R, Zero};
        view.swizzle = [(); 4].map(|()| pick(random, &[R, R, G, G, B, A, Zero, One]));
    }
    view
}

fn sampler(usage: Usage, elements: &[Element], dialect: Dialect, random: &mut Rng) -> Sampler {
    use AddressMode::{ClampToBorder, ClampToEdge, MirrorClampToEdge, MirroredRepeat, Repeat};
    use Compare::{Always, Equal, Greater, GreaterOrEqual, Less, LessOrEqual, Never, NotEqual};
    let mut sampler = Sampler::default();
    if elements[0].view.image.format.class() == TexelClass::Float {
        [sampler.mag_filter, sampler.min_filter, sampler.mip_filter] =
            [(); 3].map(|()| pick(random, &[Filter::Nearest, Filter::Linear, Filter::Linear]));
    }
    let modes = [ClampToEdge, ClampToBorder, Repeat, MirroredRepeat, MirrorClampToEdge];
    sampler.address_modes =
        [(); 3].map(|()| pick(random, if usage == Usage::Unnormalised { &modes[..2] } else { &modes }));
    // Vulkan leaves opaque black undefined under a swizzle.
    let is_swizzled = elements.iter().any(|element| element.view.swizzle != Channel::IDENTITY);
    let borders = [Border::OpaqueBlack, Border::TransparentBlack, Border::OpaqueWhite];
    sampler.border = pick(random, &borders[usize::from(is_swizzled)..]);
    if usage == Usage::Compared {
        sampler.compare = pick(random, &[Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always]);
    } else if random.u8(..3) == 0 {
        sampler.reduction = pick(random, &[Reduction::Min, Reduction::Max]);
        // Lavapipe averages two levels whatever the reduction (Mesa's `lp_build_sample_mipmap`). Where the two filters
        // differ, it gives the nearest texel a weight of 1, and `lp_build_sample_min` still counts the other.
        if dialect == Dialect::Portable {
            (sampler.min_filter, sampler.mip_filter) = (sampler.mag_filter, Filter::Nearest);
        }
    }
    if usage == Usage::Unnormalised {
        (sampler.unnormalised, sampler.max_lod) = (true, 0.0);
        (sampler.min_filter, sampler.mip_filter) = (sampler.mag_filter, Filter::Nearest);
    } else {
        sampler.lod_bias = pick(random, &LOD_BIASES);
        let [a, b] = [(); 2].map(|()| pick(random, &LOD_LIMITS));
        (sampler.min_lod, sampler.max_lod) =
            pick(random, &[(0.0, 1000.0), (0.0, 1000.0), (a, 1000.0), (a.min(b), a.max(b))]);
    }
    sampler
}

impl Resource {
    /// Consecutive `turn`s go through all the formats of a usage.
    pub fn new(binding: u32, usage: Usage, turn: usize, dialect: Dialect, random: &mut Rng) -> Self {
        let formats = usage.formats(dialect);
        let format = formats[turn % formats.len()];
        let shapes: Vec<_> = Shape::ALL.into_iter().filter(|&shape| usage.allows(shape, format, dialect)).collect();
        let shape = pick(random, &shapes);
        let count = |random: &mut Rng| if dialect == Dialect::Wgsl { 1 } else { pick(random, &[1, 1, 1, 2, 3]) };
        let is_alike = |it: &Format| it.class() == format.class() && usage.allows(shape, *it, dialect);
        let others: Vec<_> = formats.into_iter().filter(is_alike).collect();
        let length = count(random);
        let element = |index| {
            let format = if index == 0 || usage.is_storage() { format } else { pick(random, &others) };
            let view = view(shape, format, usage, dialect, random);
            let texels = (0..view.image.packed_bytes() as usize / format.bytes()).flat_map(|_| texel(format, random));
            Element { texels: texels.collect(), view, is_null: index == 2 && dialect == Dialect::Extended }
        };
        let elements: Vec<_> = (0..length).map(element).collect();
        let is_combined = dialect != Dialect::Wgsl && random.bool();
        let samplers = match (usage.is_storage() || shape == Shape::Buffer, is_combined) {
            (true, _) => 0,
            (false, true) => elements.len(),
            (false, false) => count(random),
        };
        let samplers = (0..samplers).map(|_| sampler(usage, &elements, dialect, random)).collect();
        Self { binding, usage, elements, samplers, is_combined, is_open: random.u8(..3) == 0 }
    }

    pub fn shape(&self) -> Shape {
        self.elements[0].view.shape
    }

    /// That of the first element. The others have its class.
    pub fn format(&self) -> Format {
        self.elements[0].view.image.format
    }

    pub fn sampler_binding(&self) -> u32 {
        self.binding + u32::from(!self.is_combined)
    }

    pub fn bind(&self, dispatch: &mut Dispatch) {
        for (element, Element { view, texels, is_null }) in (0..).zip(&self.elements) {
            let binding = Binding { element, ..self.binding.into() };
            if *is_null {
                dispatch.bind(binding, Vec::new())
            } else {
                dispatch.bind_image(binding, view.clone(), texels.clone())
            };
        }
        for (element, &sampler) in (0..).zip(&self.samplers) {
            dispatch.bind_sampler(Binding { element, ..self.sampler_binding().into() }, sampler);
        }
    }
}
