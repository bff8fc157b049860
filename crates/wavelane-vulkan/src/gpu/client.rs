//! The libraries that take no device for compute alone, and what each must be told.

/// Known by the engine name that it gives its instance.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Client {
    Wgpu,
    Dawn,
    Other,
}

impl Client {
    pub fn named(engine_name: &str) -> Self {
        match engine_name {
            "wgpu-hal" => Self::Wgpu,
            "Dawn" => Self::Dawn,
            _ => Self::Other,
        }
    }

    /// Version 0 says "not conformant", but wgpu hides such a device, and its C interface cannot be told otherwise. It
    /// gets a number that no release of the conformance tests has.
    pub fn conformance_major(self) -> u8 {
        if self == Self::Wgpu { u8::MAX } else { 0 }
    }

    /// Features that it is offered even where their use is refused.
    pub fn demanded_features(self) -> &'static str {
        match self {
            Self::Dawn => {
                "texture_compression_bc depth_bias_clamp fragment_stores_and_atomics full_draw_index_uint32
                image_cube_array independent_blend sample_rate_shading
                shader_sampled_image_array_dynamic_indexing shader_storage_image_array_dynamic_indexing"
            }
            Self::Wgpu | Self::Other => "",
        }
    }
}
