//! Random operations on a resource, and how closely two results of one must agree.

use fastrand::Rng;
use wavelane::{Filter, Reduction, Shape, TexelClass};
use wavelane_image::Numeric;

use super::resource::{Resource, Usage};
use super::{Dialect, pick};

/// How an element of an array is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Index {
    Constant(usize),
    Workgroup,
    Iteration,
    Divergent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lod {
    Zero,
    Given,
    Gradients,
    Implicit,
    Biased,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offset {
    None,
    Constant([i32; 3]),
    Varying,
    /// One for each texel of a gather.
    Four([[i32; 2]; 4]),
}

/// Who loads a texel after it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    Nobody,
    Writer,
    /// Another lane of the workgroup, after a barrier.
    Neighbour,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Sample {
        lod: Lod,
        projects: bool,
        has_min_lod: bool,
    },
    Gather {
        component: u8,
    },
    Fetch,
    Size,
    Levels,
    QueryLod,
    Load,
    Store(Reader),
    /// GLSL's name for it. Lanes that contend for a texel do not use the old value.
    Atomic {
        name: &'static str,
        contends: bool,
    },
    /// GLSL's name for it. It uses no image.
    Derivative(&'static str),
    /// Each lane's place among the subgroups of its workgroup.
    Lane,
}

#[derive(Clone, Copy, Debug)]
pub struct Operation {
    /// An index into the kernel's resources.
    pub resource: usize,
    pub kind: Kind,
    pub offset: Offset,
    pub image: Index,
    pub sampler: Index,
    /// Whether it names a level of a storage image.
    pub has_level: bool,
    /// Every lane has the same operands.
    pub is_uniform: bool,
    /// The image is passed to a function that does the work.
    pub is_called: bool,
    /// A bit for each component of the result that is kept.
    pub kept: u8,
}

/// What a kernel may use.
#[derive(Clone, Copy)]
pub struct Abilities {
    pub dialect: Dialect,
    pub has_quads: bool,
}

impl Kind {
    pub fn needs_quads(self) -> bool {
        matches!(self, Self::Sample { lod: Lod::Implicit | Lod::Biased, .. } | Self::QueryLod | Self::Derivative(_))
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::Store(_) | Self::Atomic { .. })
    }

    fn sample(resource: &Resource, Abilities { dialect, has_quads }: Abilities, random: &mut Rng) -> Self {
        let (shape, compares) = (resource.shape(), resource.usage == Usage::Compared);
        let all = [Lod::Zero, Lod::Given, Lod::Given, Lod::Gradients, Lod::Implicit, Lod::Implicit, Lod::Biased];
        let lod = match pick(random, &all[..if has_quads { 7 } else { 4 }]) {
            _ if resource.usage == Usage::Unnormalised || compares && dialect == Dialect::Wgsl => Lod::Zero,
            // GLSL has no functions for these.
            Lod::Gradients if compares && shape == Shape::CubeArray => Lod::Given,
            Lod::Biased if compares && matches!(shape, Shape::D2Array | Shape::CubeArray) => Lod::Implicit,
            lod => lod,
        };
        let is_plain = dialect == Dialect::Wgsl || resource.usage == Usage::Unnormalised;
        let projects = !is_plain && !shape.is_arrayed() && !shape.is_cube() && random.u8(..3) == 0;
        let has_min_lod = !is_plain && !projects && !matches!(lod, Lod::Zero | Lod::Given) && random.u8(..3) == 0;
        Self::Sample { lod, projects, has_min_lod }
    }

    fn atomic(resource: &Resource, dialect: Dialect, random: &mut Rng) -> Self {
        let is_float = resource.format().class() == TexelClass::Float;
        let names: &[_] = match dialect {
            Dialect::Wgsl => &["Add", "Min", "Max", "And", "Or", "Xor"],
            _ if is_float => &["Add", "Min", "Max", "Exchange", "Load", "Store"],
            _ => &["Add", "Min", "Max", "And", "Or", "Xor", "Exchange", "CompSwap", "Load", "Store"],
        };
        let name = pick(random, names);
        let commutes = matches!(name, "Min" | "Max" | "And" | "Or" | "Xor") || name == "Add" && !is_float;
        Self::Atomic { name, contends: commutes && random.bool() }
    }

    /// The first operation on a resource does its main work, and only that one may write.
    fn new(resource: &Resource, is_first: bool, abilities: Abilities, random: &mut Rng) -> Self {
        let (shape, usage, dialect) = (resource.shape(), resource.usage, abilities.dialect);
        let can_fetch = !shape.is_cube() && usage != Usage::Compared;
        // Lavapipe's query does not clamp where a sampler's limits are equal (Mesa's `lp_build_lod_selector`).
        let is_pinned = dialect == Dialect::Portable && resource.samplers.iter().any(|it| it.min_lod == it.max_lod);
        let can_query_lod = abilities.has_quads && !is_pinned;
        match (usage, random.u8(if is_first { 0..8 } else { 0..14 })) {
            (Usage::Storage | Usage::Atomic, _) if !is_first => Self::Size,
            (Usage::Atomic, _) => Self::atomic(resource, dialect, random),
            (Usage::Storage, 0 | 1) => Self::Load,
            (Usage::Storage, _) => Self::Store(pick(random, &[Reader::Nobody, Reader::Writer, Reader::Neighbour])),
            (_, 8 | 9) => Self::Size,
            _ if shape == Shape::Buffer => Self::Fetch,
            (_, 0 | 10) if can_fetch => Self::Fetch,
            // WGSL gathers integers, but does not sample them.
            _ if dialect == Dialect::Wgsl && resource.format().class() != TexelClass::Float => {
                if can_fetch {
                    Self::Fetch
                } else {
                    Self::Gather { component: random.u8(..4) }
                }
            }
            (Usage::Unnormalised, _) => Self::sample(resource, abilities, random),
            (_, 1 | 2) if shape.dimensions() == 2 => Self::Gather { component: random.u8(..4) },
            (_, 11) => Self::Levels,
            (_, 12) if can_query_lod => Self::QueryLod,
            _ => Self::sample(resource, abilities, random),
        }
    }
}

impl Operation {
    pub fn plain(kind: Kind) -> Self {
        let (image, sampler, offset) = (Index::Constant(0), Index::Constant(0), Offset::None);
        Self {
            resource: 0,
            kind,
            offset,
            image,
            sampler,
            has_level: false,
            is_uniform: false,
            is_called: false,
            kept: 15,
        }
    }

    pub fn new(resources: &[Resource], at: usize, is_first: bool, abilities: Abilities, random: &mut Rng) -> Self {
        let (resource, dialect) = (&resources[at], abilities.dialect);
        let (kind, shape) = (Kind::new(resource, is_first, abilities, random), resource.shape());
        let is_uniform = !kind.needs_quads() && !kind.writes() && random.u8(..8) == 0;
        let mut index = |count: usize| match Index::Constant(random.usize(..count.max(1))) {
            constant if count <= 1 || is_uniform => constant,
            constant => {
                pick(random, &[constant, Index::Workgroup, Index::Iteration, Index::Divergent, Index::Divergent])
            }
        };
        let image = index(resource.elements.len());
        let sampler = if resource.is_combined { image } else { index(resource.samplers.len()) };
        let can_offset = !shape.is_cube() && shape != Shape::Buffer && resource.usage != Usage::Unnormalised;
        let offset = match (kind, random.u8(..5)) {
            _ if !can_offset || kind == Kind::Fetch && dialect == Dialect::Wgsl => Offset::None,
            (Kind::Sample { .. } | Kind::Gather { .. } | Kind::Fetch, 0 | 1) => {
                Offset::Constant([(); 3].map(|()| random.i32(-8..8)))
            }
            _ if dialect == Dialect::Wgsl => Offset::None,
            (Kind::Gather { .. }, 2) => Offset::Varying,
            (Kind::Gather { .. }, 3) => Offset::Four([(); 4].map(|()| [(); 2].map(|()| random.i32(-8..8)))),
            _ => Offset::None,
        };
        let can_name_level = matches!(kind, Kind::Load | Kind::Store(_)) && shape != Shape::Buffer;
        Self {
            resource: at,
            kind,
            offset,
            image,
            sampler,
            has_level: dialect == Dialect::Extended && can_name_level && random.bool(),
            is_uniform,
            // A parameter would lose the mark of a divergent index.
            is_called: resource.is_combined
                && !resource.usage.is_storage()
                && image != Index::Divergent
                && random.bool(),
            kept: if random.u8(..3) == 0 { random.u8(1..16) } else { 15 },
        }
    }

    pub fn gives_floats(&self, resource: &Resource) -> bool {
        match self.kind {
            Kind::Size | Kind::Levels | Kind::Lane => false,
            Kind::QueryLod | Kind::Derivative(_) => true,
            _ => resource.format().class() == TexelClass::Float,
        }
    }

    /// How far two floats may differ. `is_foreign` is for an implementation that decodes texels in its own way.
    pub fn tolerance(&self, resource: &Resource, is_foreign: bool) -> f32 {
        /// Weights and levels of detail have 8 bits.
        const STEP: f32 = 1.0 / 256.0;
        let packings = || resource.elements.iter().map(|element| element.view.image.format.packing());
        let has = |numeric| packings().any(|packing| packing.numeric == numeric);
        let decoding = match self.kind {
            Kind::Derivative(_) => return 0.0,
            Kind::QueryLod => return 2.0 * STEP,
            // Vulkan allows half a step of the encoded value.
            _ if is_foreign && has(Numeric::Srgb) => STEP,
            // Lavapipe widens these to 8 bits.
            _ if is_foreign && packings().any(|packing| packing.bits[0] < 8) => STEP,
            _ if is_foreign && (has(Numeric::Unorm) || has(Numeric::Snorm)) => f32::EPSILON,
            _ => 0.0,
        };
        let blends = |filter| filter == Filter::Linear;
        let weights = resource.samplers.iter().filter(|it| it.reduction == Reduction::Average).map(|it| {
            usize::from(blends(it.mag_filter) || blends(it.min_filter)) * resource.shape().dimensions()
                + usize::from(blends(it.mip_filter))
        });
        let weights = weights.max().unwrap_or(0) as f32;
        let span =
            if has(Numeric::Snorm) || has(Numeric::Float) && resource.usage != Usage::Compared { 2.0 } else { 1.0 };
        // Lavapipe blends narrow texels in 8 bits, and rounds after each step.
        let is_narrow = is_foreign && packings().any(|it| it.numeric == Numeric::Unorm && it.bits[0] <= 8);
        decoding
            + match self.kind {
                Kind::Sample { .. } => weights * STEP * (span / 2.0 + f32::from(is_narrow)) + f32::EPSILON * weights,
                // The average of three texels, at a corner.
                Kind::Gather { .. } if resource.shape().is_cube() => 2.0 * f32::EPSILON,
                _ => 0.0,
            }
    }
}
