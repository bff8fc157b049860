//! The limits: RADV's for the same GPU, unless the compiler's are lower.

use ash::vk;
use wavelane::{Dispatch, Image, Shape};

use super::Gpu;

pub const BOUND_SETS: u32 = 32;
pub const PUSH_CONSTANT_BYTES: u32 = 256;
pub const WORKGROUP_COUNTS: [u32; 3] = [u32::MAX, 65535, 65535];
pub const INVOCATIONS: u32 = 1024;
/// For a buffer, an image and an allocation.
pub const BUFFER_BYTES: u64 = Dispatch::BUFFER_LIMIT & !0xffff;
/// The most elements that the compiler's table of an array has.
pub const DESCRIPTORS: u32 = 1 << 16;
pub const TEXEL_BUFFER_ELEMENTS: u32 = 1 << 29;
pub const INLINE_BLOCK_BYTES: u32 = 4096;
pub const DYNAMIC_UNIFORM_BUFFERS: u32 = 16;
pub const DYNAMIC_STORAGE_BUFFERS: u32 = 8;

pub fn limits(gpu: &Gpu) -> vk::PhysicalDeviceLimits {
    vk::PhysicalDeviceLimits {
        max_uniform_buffer_range: BUFFER_BYTES as u32,
        max_storage_buffer_range: BUFFER_BYTES as u32,
        max_push_constants_size: PUSH_CONSTANT_BYTES,
        max_memory_allocation_count: u32::MAX,
        buffer_image_granularity: 1,
        max_bound_descriptor_sets: BOUND_SETS,
        max_per_stage_descriptor_uniform_buffers: DESCRIPTORS,
        max_per_stage_descriptor_storage_buffers: DESCRIPTORS,
        max_per_stage_resources: DESCRIPTORS,
        max_descriptor_set_uniform_buffers: DESCRIPTORS,
        max_descriptor_set_uniform_buffers_dynamic: DYNAMIC_UNIFORM_BUFFERS,
        max_descriptor_set_storage_buffers: DESCRIPTORS,
        max_descriptor_set_storage_buffers_dynamic: DYNAMIC_STORAGE_BUFFERS,
        max_compute_shared_memory_size: gpu.target.lds_bytes,
        max_compute_work_group_count: WORKGROUP_COUNTS,
        max_compute_work_group_invocations: INVOCATIONS,
        max_compute_work_group_size: [INVOCATIONS; 3],
        min_memory_map_alignment: 64,
        min_uniform_buffer_offset_alignment: 4,
        min_storage_buffer_offset_alignment: 4,
        timestamp_compute_and_graphics: vk::TRUE,
        timestamp_period: 1.0,
        discrete_queue_priorities: 2,
        optimal_buffer_copy_offset_alignment: 1,
        optimal_buffer_copy_row_pitch_alignment: 1,
        non_coherent_atom_size: 64,
        ..images()
    }
}

/// A GPU with no texture unit states these too, as programs pass over a device that lacks them.
fn images() -> vk::PhysicalDeviceLimits {
    vk::PhysicalDeviceLimits {
        max_image_dimension1_d: Shape::D1.max_side(),
        max_image_dimension2_d: Shape::D2.max_side(),
        max_image_dimension3_d: Shape::D3.max_side(),
        max_image_dimension_cube: Shape::Cube.max_side(),
        max_image_array_layers: Image::MAX_LAYERS,
        max_texel_buffer_elements: TEXEL_BUFFER_ELEMENTS,
        min_texel_buffer_offset_alignment: 4,
        max_sampler_allocation_count: 65536,
        max_per_stage_descriptor_samplers: DESCRIPTORS,
        max_per_stage_descriptor_sampled_images: DESCRIPTORS,
        max_per_stage_descriptor_storage_images: DESCRIPTORS,
        max_descriptor_set_samplers: DESCRIPTORS,
        max_descriptor_set_sampled_images: DESCRIPTORS,
        max_descriptor_set_storage_images: DESCRIPTORS,
        sub_texel_precision_bits: 8,
        mipmap_precision_bits: 8,
        max_sampler_lod_bias: 16.0,
        max_sampler_anisotropy: 1.0,
        min_texel_offset: -32,
        max_texel_offset: 31,
        min_texel_gather_offset: -32,
        max_texel_gather_offset: 31,
        ..graphics()
    }
}

/// Nothing can be drawn, but programs pass over a device whose limits for that are below a desktop GPU's.
fn graphics() -> vk::PhysicalDeviceLimits {
    let samples = vk::SampleCountFlags::TYPE_1 | vk::SampleCountFlags::TYPE_4;
    vk::PhysicalDeviceLimits {
        max_per_stage_descriptor_input_attachments: 8,
        max_descriptor_set_input_attachments: 8,
        max_vertex_input_attributes: 32,
        max_vertex_input_bindings: 32,
        max_vertex_input_attribute_offset: 2047,
        max_vertex_input_binding_stride: 2048,
        max_vertex_output_components: 128,
        max_fragment_input_components: 128,
        max_fragment_output_attachments: 8,
        max_fragment_combined_output_resources: DESCRIPTORS,
        sub_pixel_precision_bits: 8,
        max_draw_indexed_index_value: (1 << 24) - 1,
        max_draw_indirect_count: 1,
        max_viewports: 1,
        max_viewport_dimensions: [16384; 2],
        viewport_bounds_range: [-32768.0, 32767.0],
        max_framebuffer_width: 16384,
        max_framebuffer_height: 16384,
        max_framebuffer_layers: 1024,
        framebuffer_color_sample_counts: samples,
        framebuffer_depth_sample_counts: samples,
        framebuffer_stencil_sample_counts: samples,
        framebuffer_no_attachments_sample_counts: samples,
        max_color_attachments: 8,
        sampled_image_color_sample_counts: samples,
        sampled_image_integer_sample_counts: vk::SampleCountFlags::TYPE_1,
        sampled_image_depth_sample_counts: samples,
        sampled_image_stencil_sample_counts: samples,
        storage_image_sample_counts: vk::SampleCountFlags::TYPE_1,
        max_sample_mask_words: 1,
        point_size_range: [1.0; 2],
        line_width_range: [1.0; 2],
        ..Default::default()
    }
}
