//! How an image is sampled. Each setting means what it does in Vulkan.

/// How texels, or levels, are blended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Filter {
    /// The nearest one alone.
    #[default]
    Nearest,
    /// Those on each side, by their distance.
    Linear,
}

/// What a coordinate outside the image reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum AddressMode {
    /// The image tiles.
    Repeat,
    /// It tiles, and every other tile is mirrored.
    MirroredRepeat,
    /// The nearest texel.
    #[default]
    ClampToEdge,
    /// The [`Border`].
    ClampToBorder,
    /// It is mirrored about 0, and then clamped.
    MirrorClampToEdge,
}

/// The colour outside the image, for [`AddressMode::ClampToBorder`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Border {
    /// (0, 0, 0, 0).
    #[default]
    TransparentBlack,
    /// (0, 0, 0, 1).
    OpaqueBlack,
    /// (1, 1, 1, 1).
    OpaqueWhite,
}

/// When a depth comparison passes. The reference is on the left, and the texel on the right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Compare {
    #[default]
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    Always,
}

/// What a linear filter makes of its texels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Reduction {
    /// Their weighted average.
    #[default]
    Average,
    /// The least of those whose weight is not zero.
    Min,
    /// The greatest of them.
    Max,
}

/// A sampler. The default takes the nearest texel of the nearest level, and clamps to the edge.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sampler {
    /// For a level of detail of 0 or less.
    pub mag_filter: Filter,
    /// For a level of detail above 0.
    pub min_filter: Filter,
    /// Between levels.
    pub mip_filter: Filter,
    /// Along u, v and w. A cube ignores them.
    pub address_modes: [AddressMode; 3],
    /// The colour outside the image.
    pub border: Border,
    /// Added to the level of detail.
    pub lod_bias: f32,
    /// The least level of detail.
    pub min_lod: f32,
    /// The greatest.
    pub max_lod: f32,
    /// For the instructions that compare depth.
    pub compare: Compare,
    /// What a linear filter makes of its texels.
    pub reduction: Reduction,
    /// Coordinates count texels, instead of running from 0 to 1.
    pub unnormalised: bool,
}

impl Default for Sampler {
    fn default() -> Self {
        Self {
            mag_filter: Filter::default(),
            min_filter: Filter::default(),
            mip_filter: Filter::default(),
            address_modes: Default::default(),
            border: Border::default(),
            lod_bias: 0.0,
            min_lod: 0.0,
            max_lod: f32::INFINITY,
            compare: Compare::default(),
            reduction: Reduction::default(),
            unnormalised: false,
        }
    }
}
