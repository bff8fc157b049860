//! Fills the structures of properties that a program chains. Members that are not named here are zero.

use ash::vk;

use super::properties::{shader_core, version_1_1, version_1_2, version_1_3};
use super::{Client, Gpu};
use crate::api::Chain;
use crate::api::newer::PhysicalDeviceComputeShaderDerivativesPropertiesKHR;

/// Fills a structure of the chain with the whole of one, or with its members of the same names.
macro_rules! copy {
    ($chain:ident, $from:expr => $to:ident) => {{
        let whole = $from;
        $chain.with(|it: &mut vk::$to| (*it, it.p_next) = (whole, it.p_next))
    }};
    ($chain:ident, $from:ident => $to:ident [$($member:ident)*]) => {
        copy!($chain, vk::$to { $($member: $from.$member,)* ..Default::default() } => $to)
    };
}

pub fn fill_properties(gpu: &Gpu, client: Client, chain: &mut impl Chain) {
    fill_1_1(version_1_1(gpu), chain);
    fill_1_2(version_1_2(gpu, client), chain);
    fill_1_3(version_1_3(gpu), chain);
    copy!(chain, shader_core(gpu) => PhysicalDeviceShaderCorePropertiesAMD);
    chain.with(|it: &mut vk::PhysicalDeviceShaderCoreProperties2AMD| {
        (it.shader_core_features, it.active_compute_unit_count) = (Default::default(), gpu.product.compute_units);
    });
    chain.with(|it: &mut vk::PhysicalDeviceCooperativeMatrixPropertiesKHR| {
        let stages = gpu.target.matrix_unit.map(|_| vk::ShaderStageFlags::COMPUTE);
        it.cooperative_matrix_supported_stages = stages.unwrap_or_default();
    });
    chain.with(|it: &mut vk::PhysicalDevicePushDescriptorPropertiesKHR| it.max_push_descriptors = 32);
    chain.with(|it: &mut vk::PhysicalDeviceRobustness2PropertiesEXT| {
        (it.robust_storage_buffer_access_size_alignment, it.robust_uniform_buffer_access_size_alignment) = (1, 1);
    });
    chain.with(|it: &mut vk::PhysicalDevicePipelineRobustnessPropertiesEXT| {
        let off = vk::PipelineRobustnessBufferBehaviorEXT::DISABLED;
        (it.default_robustness_storage_buffers, it.default_robustness_uniform_buffers) = (off, off);
        it.default_robustness_vertex_inputs = off;
        it.default_robustness_images = vk::PipelineRobustnessImageBehaviorEXT::ROBUST_IMAGE_ACCESS_2;
    });
    chain.with(|it: &mut PhysicalDeviceComputeShaderDerivativesPropertiesKHR| {
        it.mesh_and_task_shader_derivatives = vk::FALSE
    });
}

fn fill_1_1(all: vk::PhysicalDeviceVulkan11Properties<'static>, chain: &mut impl Chain) {
    copy!(chain, all => PhysicalDeviceVulkan11Properties);
    copy!(chain, all => PhysicalDeviceIDProperties [device_uuid driver_uuid]);
    copy!(chain, all => PhysicalDevicePointClippingProperties []);
    copy!(chain, all => PhysicalDeviceMultiviewProperties []);
    copy!(chain, all => PhysicalDeviceProtectedMemoryProperties []);
    copy!(chain, all => PhysicalDeviceMaintenance3Properties [max_per_set_descriptors max_memory_allocation_size]);
    chain.with(|it: &mut vk::PhysicalDeviceSubgroupProperties| {
        (it.subgroup_size, it.supported_stages) = (all.subgroup_size, all.subgroup_supported_stages);
        it.supported_operations = all.subgroup_supported_operations;
        it.quad_operations_in_all_stages = all.subgroup_quad_operations_in_all_stages;
    });
}

fn fill_1_2(all: vk::PhysicalDeviceVulkan12Properties<'static>, chain: &mut impl Chain) {
    copy!(chain, all => PhysicalDeviceVulkan12Properties);
    copy!(chain, all => PhysicalDeviceDriverProperties [driver_name driver_info conformance_version]);
    copy!(chain, all => PhysicalDeviceFloatControlsProperties [
        denorm_behavior_independence rounding_mode_independence shader_signed_zero_inf_nan_preserve_float16
        shader_signed_zero_inf_nan_preserve_float32 shader_signed_zero_inf_nan_preserve_float64
        shader_denorm_preserve_float16 shader_denorm_preserve_float32 shader_denorm_preserve_float64
        shader_rounding_mode_rte_float16 shader_rounding_mode_rte_float32 shader_rounding_mode_rte_float64
    ]);
    copy!(chain, all => PhysicalDeviceDescriptorIndexingProperties [
        max_update_after_bind_descriptors_in_all_pools robust_buffer_access_update_after_bind
        max_per_stage_descriptor_update_after_bind_samplers max_per_stage_descriptor_update_after_bind_uniform_buffers
        max_per_stage_descriptor_update_after_bind_storage_buffers
        max_per_stage_descriptor_update_after_bind_sampled_images
        max_per_stage_descriptor_update_after_bind_storage_images max_per_stage_update_after_bind_resources
        max_descriptor_set_update_after_bind_samplers max_descriptor_set_update_after_bind_uniform_buffers
        max_descriptor_set_update_after_bind_uniform_buffers_dynamic
        max_descriptor_set_update_after_bind_storage_buffers
        max_descriptor_set_update_after_bind_storage_buffers_dynamic max_descriptor_set_update_after_bind_sampled_images
        max_descriptor_set_update_after_bind_storage_images
    ]);
    copy!(chain, all => PhysicalDeviceDepthStencilResolveProperties []);
    copy!(chain, all => PhysicalDeviceSamplerFilterMinmaxProperties [
        filter_minmax_single_component_formats filter_minmax_image_component_mapping
    ]);
    copy!(chain, all => PhysicalDeviceTimelineSemaphoreProperties [max_timeline_semaphore_value_difference]);
}

fn fill_1_3(all: vk::PhysicalDeviceVulkan13Properties<'static>, chain: &mut impl Chain) {
    copy!(chain, all => PhysicalDeviceVulkan13Properties);
    copy!(chain, all => PhysicalDeviceSubgroupSizeControlProperties [
        min_subgroup_size max_subgroup_size max_compute_workgroup_subgroups required_subgroup_size_stages
    ]);
    copy!(chain, all => PhysicalDeviceInlineUniformBlockProperties [
        max_inline_uniform_block_size max_per_stage_descriptor_inline_uniform_blocks
        max_per_stage_descriptor_update_after_bind_inline_uniform_blocks max_descriptor_set_inline_uniform_blocks
        max_descriptor_set_update_after_bind_inline_uniform_blocks
    ]);
    copy!(chain, all => PhysicalDeviceShaderIntegerDotProductProperties [
        integer_dot_product8_bit_unsigned_accelerated integer_dot_product8_bit_signed_accelerated
        integer_dot_product8_bit_mixed_signedness_accelerated integer_dot_product4x8_bit_packed_unsigned_accelerated
        integer_dot_product4x8_bit_packed_signed_accelerated
        integer_dot_product4x8_bit_packed_mixed_signedness_accelerated
        integer_dot_product_accumulating_saturating8_bit_unsigned_accelerated
        integer_dot_product_accumulating_saturating8_bit_signed_accelerated
        integer_dot_product_accumulating_saturating8_bit_mixed_signedness_accelerated
        integer_dot_product_accumulating_saturating4x8_bit_packed_unsigned_accelerated
        integer_dot_product_accumulating_saturating4x8_bit_packed_signed_accelerated
        integer_dot_product_accumulating_saturating4x8_bit_packed_mixed_signedness_accelerated
    ]);
    copy!(chain, all => PhysicalDeviceTexelBufferAlignmentProperties [
        storage_texel_buffer_offset_alignment_bytes storage_texel_buffer_offset_single_texel_alignment
        uniform_texel_buffer_offset_alignment_bytes uniform_texel_buffer_offset_single_texel_alignment
    ]);
    copy!(chain, all => PhysicalDeviceMaintenance4Properties [max_buffer_size]);
}
