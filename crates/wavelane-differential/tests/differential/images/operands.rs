//! Each lane's operands. No two lanes race.

use fastrand::Rng;
use wavelane::{Format, ImageView, Shape, TexelClass};
use wavelane_image::Numeric;

use super::operation::{Index, Kind, Offset, Operation};
use super::resource::{Resource, Usage, texel};
use super::sampling::Sampling;
use super::{Dialect, GROUPS, ITERATIONS, pick};

/// The struct `Row` of the kernels.
#[derive(Clone, Copy, Debug, Default)]
pub struct Row {
    /// The last is the layer.
    pub position: [f32; 4],
    pub gradients: [[f32; 4]; 2],
    /// The last is the level.
    pub texel: [i32; 4],
    pub value: [u32; 4],
    /// Or the bias.
    pub lod: f32,
    pub min_lod: f32,
    pub reference: f32,
    pub divisor: f32,
    pub image: usize,
    pub sampler: usize,
    pub offset: [i32; 2],
    /// Vulkan leaves its result to the implementation.
    pub is_open: bool,
}

impl Row {
    pub fn words(&self) -> Vec<u32> {
        let floats = [
            self.position,
            self.gradients[0],
            self.gradients[1],
            [self.lod, self.min_lod, self.reference, self.divisor],
        ];
        let integers = [self.texel, [self.image as i32, self.sampler as i32, self.offset[0], self.offset[1]]];
        let floats = floats.into_iter().flatten().map(f32::to_bits);
        floats.chain(integers.into_iter().flatten().map(|it| it as u32)).chain(self.value).collect()
    }
}

/// The ends of the integer coordinates, in the order in which a shader gives them.
fn bounds(view: &ImageView, level: u32) -> [i32; 3] {
    let ([width, height, depth], layers) =
        (view.image.level_extent(view.levels.start + level), view.layers.len() as u32);
    (if view.shape == Shape::D1Array { [width, layers, 1] } else { [width, height, depth * layers] })
        .map(|it| it as i32)
}

/// A colour that a format holds exactly, or that it clamps.
fn colour(format: Format, random: &mut Rng) -> [u32; 4] {
    let clamps = matches!(format.packing().numeric, Numeric::Unorm | Numeric::Snorm);
    let beyond = |random: &mut Rng| pick(random, &[-2f32, 1.5]).to_bits();
    format
        .decode(&texel(format, random))
        .map(|exact| if clamps && random.u8(..8) == 0 { beyond(random) } else { exact })
}

/// A texel of a level, or one that is out of range along some axis.
fn any_texel(view: &ImageView, level: u32, is_inside: bool, random: &mut Rng) -> [i32; 4] {
    let ends = bounds(view, level);
    let mut texel = ends.map(|end| random.i32(0..end));
    if !is_inside {
        let axis =
            random.usize(..view.shape.dimensions() + usize::from(view.shape.is_arrayed() || view.shape.is_cube()));
        texel[axis] = pick(random, &[-1, ends[axis], ends[axis], ends[axis] + 64, (1 << 16) + texel[axis], i32::MIN]);
    }
    [texel[0], texel[1], texel[2], level as i32]
}

/// What an atomic finds in a texel of level 0.
fn old_value(resource: &Resource, row: &Row) -> u32 {
    let (element, [x, y, z, _]) = (&resource.elements[row.image], row.texel.map(i64::from));
    let (view, mut above) = (&element.view, element.view.image);
    let (y, z) = if view.shape == Shape::D1Array { (0, y) } else { (y, z) };
    let [width, height, _] = view.image.level_extent(view.levels.start).map(i64::from);
    above.levels = view.levels.start;
    let at = above.packed_bytes() as i64 / 4 + ((z + i64::from(view.layers.start)) * height + y) * width + x;
    element.texels.as_chunks().0.get(at as usize).map_or(0, |&word| u32::from_le_bytes(word))
}

/// The rows of an operation: by iteration, then by workgroup, and then by lane, in the order of quads.
pub fn rows(operation: &Operation, resource: &Resource, lanes: usize, dialect: Dialect, random: &mut Rng) -> Vec<Row> {
    let (mut rows, mut taken) = (Vec::<Row>::new(), std::collections::HashSet::new());
    while rows.len() < ITERATIONS * GROUPS * lanes {
        let mut choose = |index, count: usize| match index {
            Index::Constant(element) => element,
            Index::Workgroup => rows.len() / lanes % GROUPS % count,
            Index::Iteration => rows.len() / lanes / GROUPS % count,
            Index::Divergent => random.usize(..count),
        };
        let image = choose(operation.image, resource.elements.len());
        let sampler = if resource.is_combined { image } else { choose(operation.sampler, resource.samplers.len()) };
        let (mut row, view) = (Row { image, sampler, ..Row::default() }, &resource.elements[image].view);
        let levels = if resource.usage.is_storage() && !operation.has_level { 1 } else { view.levels.len() as u32 };
        match operation.kind {
            Kind::Sample { .. } | Kind::Gather { .. } | Kind::QueryLod => {
                let compares = resource.usage == Usage::Compared;
                let mut sampling = Sampling { operation, view, sampler: &resource.samplers[sampler], compares, random };
                let quad = (0..1 << 20).find_map(|_| sampling.attempt(row)).expect("some draw is clear");
                rows.extend(&quad[..if operation.kind.needs_quads() { 4 } else { 1 }]);
                continue;
            }
            Kind::Derivative(name) => {
                // Vulkan lets any other derivative be fine or coarse. They are the same on a plane.
                let bend = f32::from(name.ends_with("Fine") || dialect == Dialect::Extended);
                let [first, dx, dy, twist] = [(); 4].map(|()| [(); 4].map(|()| random.i32(-99..99) as f32 / 8.0));
                let at = |x: f32, y: f32| {
                    [0, 1, 2, 3].map(|it| first[it] + x * dx[it] + y * dy[it] + x * y * bend * twist[it])
                };
                rows.extend(
                    [at(0.0, 0.0), at(1.0, 0.0), at(0.0, 1.0), at(1.0, 1.0)].map(|position| Row { position, ..row }),
                );
                continue;
            }
            Kind::Size | Kind::Levels | Kind::Lane => row.texel[3] = random.u32(..levels) as i32,
            Kind::Fetch | Kind::Load | Kind::Store(_) | Kind::Atomic { .. } => {
                let level = random.u32(..levels);
                row.texel = any_texel(view, level, random.u8(..5) != 0, random);
                let is_alone =
                    operation.kind.writes() && !matches!(operation.kind, Kind::Atomic { contends: true, .. });
                if is_alone && !taken.insert((image, row.texel)) {
                    row.texel = any_texel(view, level, false, random);
                }
                if let Offset::Constant(offset) = operation.offset {
                    (0..view.shape.dimensions())
                        .for_each(|axis| row.texel[axis] = row.texel[axis].wrapping_sub(offset[axis]));
                }
                if (operation.kind == Kind::Fetch || operation.has_level) && random.u8(..16) == 0 {
                    row.texel[3] = pick(random, &[levels as i32, -1]);
                }
                row.value = colour(view.image.format, random);
                if view.image.format.class() != TexelClass::Float && matches!(operation.kind, Kind::Atomic { .. }) {
                    row.value[1] = old_value(resource, &row) ^ u32::from(random.bool());
                }
            }
        }
        rows.push(row);
    }
    if operation.is_uniform { vec![rows[0]; rows.len()] } else { rows }
}
