//! Operands for samplers. They keep clear of the places where a legal rounding would pick another texel or level.

use fastrand::Rng;
use wavelane::{Filter, Format, ImageView, Reduction, Sampler, TexelClass};

use super::operands::Row;
use super::operation::{Kind, Lod, Operation};
use super::pick;
use super::resource::LOD_LIMITS;

/// In texels, or in levels.
const MARGIN: f32 = 1.0 / 32.0;

fn between(random: &mut Rng, low: f32, high: f32) -> f32 {
    low + (high - low) * random.f32()
}

/// Two gradients in texels, of which the longer has this length. They are at right angles, since only then do the
/// measures that Vulkan allows agree.
fn gradients(dimensions: usize, length: f32, random: &mut Rng) -> [[f32; 3]; 2] {
    let [turn, tilt] = [(); 2].map(|()| between(random, 0.0, std::f32::consts::TAU));
    let ((sin, cos), (rise, run)) = (turn.sin_cos(), if dimensions == 3 { tilt.sin_cos() } else { (0.0, 1.0) });
    let [long, short] = match dimensions {
        1 => [[sin.signum(), 0.0, 0.0], [cos, 0.0, 0.0]],
        _ => [[cos * run, sin * run, rise], [-sin, cos, 0.0]],
    };
    let share = between(random, 0.1, 0.9);
    let mut both = [long.map(|it| it * length), short.map(|it| it * length * share)];
    random.shuffle(&mut both);
    both
}

/// Draws the operands of a sample, a gather or a query of the level of detail.
pub struct Sampling<'a> {
    pub operation: &'a Operation,
    pub view: &'a ImageView,
    pub sampler: &'a Sampler,
    pub compares: bool,
    pub random: &'a mut Rng,
}

impl Sampling<'_> {
    /// The two levels that a level of detail reads, unless one that is `slack` away would be treated differently.
    fn levels(&self, lod: f32, min_lod: f32, slack: f32) -> Option<[u32; 2]> {
        let Sampler { lod_bias, max_lod, mip_filter, .. } = *self.sampler;
        let outcome = |lod: f32| {
            let lod = (lod + lod_bias).clamp(min_lod.max(self.sampler.min_lod), max_lod);
            let level = lod.min((self.view.levels.len() - 1) as f32);
            let levels = match mip_filter {
                Filter::Nearest => [(level + 0.5).ceil() - 1.0, level.round()],
                Filter::Linear => [level.floor(), level.ceil()],
            };
            (lod > 0.0, levels.map(|level| level as u32))
        };
        let (low, high) = (outcome(lod - slack), outcome(lod + slack));
        (low == high && (mip_filter == Filter::Linear || low.1[0] == low.1[1])).then_some(low.1)
    }

    /// Whether a coordinate is clear of each place in a level at which the result jumps.
    fn is_clear(&self, at: f32, side: u32) -> bool {
        let (sampler, gathers) = (self.sampler, matches!(self.operation.kind, Kind::Gather { .. }));
        let jumps_at_edges = !gathers && [sampler.mag_filter, sampler.min_filter].contains(&Filter::Nearest);
        let jumps_at_centres = gathers || sampler.reduction != Reduction::Average;
        let from_edge = (at * side as f32 - (at * side as f32).round()).abs();
        (!jumps_at_edges || from_edge > MARGIN)
            && (!jumps_at_centres || from_edge < 0.5 - MARGIN)
            && (!self.view.shape.is_cube() || (0.004..0.996).contains(&at))
    }

    /// Beyond a cube's corner there should be the average of three texels, but Vulkan allows other values.
    /// Implementations differ for integers, for a minimum or a maximum, and in whether they compare depths first.
    fn is_open(&self, [s, t, _]: [f32; 3], side: u32) -> bool {
        let averages = self.sampler.reduction == Reduction::Average
            && !self.compares
            && self.view.image.format.class() == TexelClass::Float;
        let filters = [self.sampler.mag_filter, self.sampler.min_filter];
        let takes_four = filters.contains(&Filter::Linear) || matches!(self.operation.kind, Kind::Gather { .. });
        let is_at_corner = [s, t].into_iter().all(|at| at.min(1.0 - at) * (side as f32) < 0.5);
        self.view.shape.is_cube() && is_at_corner && takes_four && !averages
    }

    /// A normalised coordinate, at times on a texel's very centre or edge.
    fn coordinate(&mut self, side: u32) -> f32 {
        let reach = if self.view.shape.is_cube() || self.random.bool() { 0.0 } else { 1.5 };
        let (at, halves) = (between(self.random, -reach, 1.0 + reach), 2.0 * side as f32);
        if self.random.u8(..4) == 0 { (at * halves).round() / halves } else { at }
    }

    /// The rows of a quad, or `None` if this draw is too close to a jump. Only the first counts without derivatives.
    pub fn attempt(&mut self, mut row: Row) -> Option<[Row; 4]> {
        let (lod, projects, has_min_lod) = match self.operation.kind {
            Kind::Sample { lod, projects, has_min_lod } => (lod, projects, has_min_lod),
            Kind::QueryLod => (Lod::Implicit, false, false),
            _ => (Lod::Zero, false, false),
        };
        let (view, shape, count) = (self.view, self.view.shape, self.view.levels.len() as i32);
        // Lavapipe's logarithm is exact only where the squared length is a power of two.
        let scale = self.random.i32(-3..=2 * count) as f32 / 2.0;
        row.min_lod = if has_min_lod { pick(self.random, &LOD_LIMITS).min(self.sampler.max_lod) } else { 0.0 };
        row.lod = match lod {
            Lod::Given | Lod::Biased => between(self.random, -1.0, if lod == Lod::Given { count as f32 } else { 1.0 }),
            _ => 0.0,
        };
        let levels = match lod {
            _ if matches!(self.operation.kind, Kind::Gather { .. }) => [0; 2],
            Lod::Zero => self.levels(0.0, 0.0, 0.0)?,
            Lod::Given if self.random.bool() => {
                row.lod = row.lod.round();
                self.levels(row.lod, 0.0, 0.0)?
            }
            Lod::Given => self.levels(row.lod, 0.0, MARGIN)?,
            _ => self.levels(scale + row.lod, row.min_lod, MARGIN)?,
        };
        let [base, finer, coarser] =
            [0, levels[0], levels[1]].map(|level| view.image.level_extent(view.levels.start + level));
        let slopes = gradients(shape.dimensions(), scale.exp2(), self.random);
        let slopes = slopes.map(|slope| [0, 1, 2].map(|axis| slope[axis] / base[axis] as f32));
        let spread = f32::from(self.operation.kind.needs_quads());
        let mut positions = [[0.0; 3]; 4];
        for axis in 0..shape.dimensions() {
            let (first, [dx, dy]) = (self.coordinate(finer[axis]), slopes.map(|slope| slope[axis] * spread));
            for (position, at) in positions.iter_mut().zip([first, first + dx, first + dy, first + dx + dy]) {
                let is_clear = self.is_clear(at, finer[axis]) && self.is_clear(at, coarser[axis]);
                position[axis] =
                    is_clear.then_some(at)? * if self.sampler.unnormalised { base[axis] as f32 } else { 1.0 };
            }
        }
        row.is_open = positions.iter().any(|&position| self.is_open(position, coarser[0]));
        let slopes = if shape.is_cube() { self.onto_cube(&mut positions, slopes) } else { slopes };
        row.gradients = slopes.map(|[x, y, z]| [x, y, z, 0.0]);
        Some(positions.map(|position| self.finish(row, position, projects)))
    }

    /// Turns places on a face into directions, and gives the gradients of those.
    fn onto_cube(&mut self, positions: &mut [[f32; 3]; 4], slopes: [[f32; 3]; 2]) -> [[f32; 3]; 2] {
        let (axis, length) = (self.random.usize(..3), between(self.random, 0.5, 3.0) * pick(self.random, &[-1.0, 1.0]));
        let placed = |mut vector: [f32; 3]| {
            vector.rotate_right(axis);
            vector.map(|it| it * length)
        };
        *positions = positions.map(|[s, t, _]| placed([2.0 * s - 1.0, 2.0 * t - 1.0, 1.0]));
        slopes.map(|[s, t, _]| {
            // A change along the direction itself moves nothing.
            let (across, along) = (placed([2.0 * s, 2.0 * t, 0.0]), between(self.random, -1.0, 1.0));
            [0, 1, 2].map(|axis| across[axis] + along * positions[0][axis])
        })
    }

    fn finish(&mut self, mut row: Row, [x, y, z]: [f32; 3], projects: bool) -> Row {
        let layers = self.view.layers.len() as i32 / if self.view.shape.is_cube() { 6 } else { 1 };
        let layer = self.random.i32(-1..=layers) as f32 + pick(self.random, &[0.0, -0.4, 0.4]);
        let can_equal = !projects && self.view.image.format == Format::D32Float && self.random.bool();
        let reference = (self.random.i32(-2..10) as f32 + if can_equal { 0.0 } else { 0.5 }) / 8.0;
        row.divisor = if projects { between(self.random, 0.5, 2.0) * pick(self.random, &[-1.0, 1.0]) } else { 1.0 };
        (row.position, row.reference) =
            ([x * row.divisor, y * row.divisor, z * row.divisor, layer], reference * row.divisor);
        row.offset = [(); 2].map(|()| self.random.i32(-32..32) >> self.random.u8(..4));
        row
    }
}
