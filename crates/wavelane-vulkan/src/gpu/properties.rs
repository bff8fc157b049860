//! The properties, each stated once, in its version's structure.

use std::ffi::c_char;

use ash::vk::{self, TRUE};
use wavelane_isa::{Generation, Op};
use wavelane_journal::{Engine, VERSION};

use super::limits::{self, BUFFER_BYTES, DESCRIPTORS, INLINE_BLOCK_BYTES};
use super::{Client, Gpu};

pub const API_VERSION: u32 = vk::make_api_version(0, 1, 3, vk::HEADER_VERSION);
const AMD: u32 = 0x1002;

/// A C string in an array, cut to fit.
pub fn text<const N: usize>(text: &str) -> [c_char; N] {
    let bytes = &text.as_bytes()[..text.floor_char_boundary(N - 1)];
    std::array::from_fn(|at| bytes.get(at).map_or(0, |&byte| byte as c_char))
}

fn uuid(name: &str) -> [u8; vk::UUID_SIZE] {
    text(name).map(|c| c as u8)
}

pub fn core(gpu: &Gpu) -> vk::PhysicalDeviceProperties {
    let engine = match gpu.settings.engine {
        Engine::Emulator => "emulator",
        Engine::Interpreter => "interpreter",
        Engine::Hip => "on HIP",
    };
    let [major, minor, patch] =
        [env!("CARGO_PKG_VERSION_MAJOR"), env!("CARGO_PKG_VERSION_MINOR"), env!("CARGO_PKG_VERSION_PATCH")]
            .map(|part| part.parse().unwrap_or(0));
    vk::PhysicalDeviceProperties {
        api_version: API_VERSION,
        driver_version: vk::make_api_version(0, major, minor, patch),
        vendor_id: AMD,
        device_id: gpu.product.pci_id,
        device_type: match gpu.product.memory_gib {
            Some(_) => vk::PhysicalDeviceType::DISCRETE_GPU,
            None => vk::PhysicalDeviceType::INTEGRATED_GPU,
        },
        device_name: text(&format!("AMD {} (Wavelane {engine}, {})", gpu.product.name, gpu.target.name)),
        pipeline_cache_uuid: uuid(&format!("Wavelane {VERSION}")),
        limits: limits::limits(gpu),
        sparse_properties: Default::default(),
    }
}

pub(super) fn version_1_1(gpu: &Gpu) -> vk::PhysicalDeviceVulkan11Properties<'static> {
    use vk::SubgroupFeatureFlags as Can;
    let shuffles = Can::SHUFFLE | Can::SHUFFLE_RELATIVE | Can::QUAD | Can::ROTATE_KHR | Can::ROTATE_CLUSTERED_KHR;
    vk::PhysicalDeviceVulkan11Properties {
        device_uuid: uuid(gpu.target.name),
        driver_uuid: uuid("Wavelane"),
        subgroup_size: gpu.wave_size,
        // wgpu offers subgroups to compute shaders only where fragment shaders have them too.
        subgroup_supported_stages: vk::ShaderStageFlags::COMPUTE | vk::ShaderStageFlags::FRAGMENT,
        subgroup_supported_operations: Can::BASIC
            | Can::VOTE
            | Can::ARITHMETIC
            | Can::BALLOT
            | Can::CLUSTERED
            | shuffles,
        subgroup_quad_operations_in_all_stages: TRUE,
        max_per_set_descriptors: DESCRIPTORS,
        max_memory_allocation_size: BUFFER_BYTES,
        ..Default::default()
    }
}

pub(super) fn version_1_2(gpu: &Gpu, client: Client) -> vk::PhysicalDeviceVulkan12Properties<'static> {
    let has_images = gpu.target.texture_unit.is_some().into();
    vk::PhysicalDeviceVulkan12Properties {
        driver_name: text("Wavelane"),
        driver_info: text(&format!("Wavelane {VERSION}, for compute only and not conformant")),
        conformance_version: vk::ConformanceVersion { major: client.conformance_major(), ..Default::default() },
        denorm_behavior_independence: vk::ShaderFloatControlsIndependence::NONE,
        rounding_mode_independence: vk::ShaderFloatControlsIndependence::NONE,
        shader_signed_zero_inf_nan_preserve_float16: TRUE,
        shader_signed_zero_inf_nan_preserve_float32: TRUE,
        shader_signed_zero_inf_nan_preserve_float64: TRUE,
        shader_denorm_preserve_float16: TRUE,
        shader_denorm_preserve_float32: TRUE,
        shader_denorm_preserve_float64: TRUE,
        shader_rounding_mode_rte_float16: TRUE,
        shader_rounding_mode_rte_float32: TRUE,
        shader_rounding_mode_rte_float64: TRUE,
        max_update_after_bind_descriptors_in_all_pools: u32::MAX,
        robust_buffer_access_update_after_bind: TRUE,
        max_per_stage_descriptor_update_after_bind_samplers: DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_uniform_buffers: DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_storage_buffers: DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_sampled_images: DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_storage_images: DESCRIPTORS,
        max_per_stage_update_after_bind_resources: DESCRIPTORS,
        max_descriptor_set_update_after_bind_samplers: DESCRIPTORS,
        max_descriptor_set_update_after_bind_uniform_buffers: DESCRIPTORS,
        max_descriptor_set_update_after_bind_uniform_buffers_dynamic: limits::DYNAMIC_UNIFORM_BUFFERS,
        max_descriptor_set_update_after_bind_storage_buffers: DESCRIPTORS,
        max_descriptor_set_update_after_bind_storage_buffers_dynamic: limits::DYNAMIC_STORAGE_BUFFERS,
        max_descriptor_set_update_after_bind_sampled_images: DESCRIPTORS,
        max_descriptor_set_update_after_bind_storage_images: DESCRIPTORS,
        filter_minmax_single_component_formats: has_images,
        filter_minmax_image_component_mapping: has_images,
        max_timeline_semaphore_value_difference: u64::MAX,
        framebuffer_integer_color_sample_counts: vk::SampleCountFlags::TYPE_1,
        ..Default::default()
    }
}

pub(super) fn version_1_3(gpu: &Gpu) -> vk::PhysicalDeviceVulkan13Properties<'static> {
    let smallest = gpu.wave_sizes().min().unwrap_or(gpu.wave_size);
    let mixed = gpu.target.has(Op::VDot4I32Iu8).into();
    vk::PhysicalDeviceVulkan13Properties {
        min_subgroup_size: smallest,
        max_subgroup_size: gpu.wave_sizes().max().unwrap_or(gpu.wave_size),
        max_compute_workgroup_subgroups: limits::INVOCATIONS / smallest,
        required_subgroup_size_stages: vk::ShaderStageFlags::COMPUTE,
        max_inline_uniform_block_size: INLINE_BLOCK_BYTES,
        max_per_stage_descriptor_inline_uniform_blocks: 64,
        max_per_stage_descriptor_update_after_bind_inline_uniform_blocks: 64,
        max_descriptor_set_inline_uniform_blocks: 64,
        max_descriptor_set_update_after_bind_inline_uniform_blocks: 64,
        max_inline_uniform_total_size: 65535,
        integer_dot_product8_bit_unsigned_accelerated: TRUE,
        integer_dot_product8_bit_signed_accelerated: TRUE,
        integer_dot_product8_bit_mixed_signedness_accelerated: mixed,
        integer_dot_product4x8_bit_packed_unsigned_accelerated: TRUE,
        integer_dot_product4x8_bit_packed_signed_accelerated: TRUE,
        integer_dot_product4x8_bit_packed_mixed_signedness_accelerated: mixed,
        integer_dot_product_accumulating_saturating8_bit_unsigned_accelerated: TRUE,
        integer_dot_product_accumulating_saturating8_bit_signed_accelerated: TRUE,
        integer_dot_product_accumulating_saturating8_bit_mixed_signedness_accelerated: mixed,
        integer_dot_product_accumulating_saturating4x8_bit_packed_unsigned_accelerated: TRUE,
        integer_dot_product_accumulating_saturating4x8_bit_packed_signed_accelerated: TRUE,
        integer_dot_product_accumulating_saturating4x8_bit_packed_mixed_signedness_accelerated: mixed,
        storage_texel_buffer_offset_alignment_bytes: 4,
        storage_texel_buffer_offset_single_texel_alignment: TRUE,
        uniform_texel_buffer_offset_alignment_bytes: 4,
        uniform_texel_buffer_offset_single_texel_alignment: TRUE,
        max_buffer_size: BUFFER_BYTES,
        ..Default::default()
    }
}

/// The compute units are given as one array, since programs only multiply the three counts.
pub(super) fn shader_core(gpu: &Gpu) -> vk::PhysicalDeviceShaderCorePropertiesAMD<'static> {
    let target = gpu.target;
    let is_cdna = target.generation == Generation::Gfx9;
    // These figures are for wave64, where the target's are for its default wave size.
    let in_wave64 = |vgprs: u32| vgprs * target.default_wave().lanes() / 64;
    vk::PhysicalDeviceShaderCorePropertiesAMD {
        shader_engine_count: 1,
        shader_arrays_per_engine_count: 1,
        compute_units_per_shader_array: gpu.product.compute_units,
        simd_per_compute_unit: if is_cdna { 4 } else { 2 },
        wavefronts_per_simd: target.max_waves,
        wavefront_size: 64,
        sgprs_per_simd: if is_cdna { 800 } else { 128 * target.max_waves },
        min_sgpr_allocation: if is_cdna { 16 } else { 128 },
        max_sgpr_allocation: target.sgprs,
        sgpr_allocation_granularity: if is_cdna { 16 } else { 128 },
        vgprs_per_simd: in_wave64(target.vgpr_file),
        min_vgpr_allocation: in_wave64(target.vgpr_step),
        max_vgpr_allocation: 256,
        vgpr_allocation_granularity: in_wave64(target.vgpr_step),
        ..Default::default()
    }
}
