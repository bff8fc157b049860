//! The members of each structure of features, by name.

use ash::vk::*;

use crate::api::Chain;
use crate::api::newer::*;

/// Is called with a feature's name and its member.
pub type Visitor<'a> = &'a mut dyn FnMut(&'static str, &mut Bool32);

macro_rules! visit {
    ($structure:ident, $visitor:ident, $($member:ident)*) => {{
        $($visitor(stringify!($member), &mut $structure.$member);)*
    }};
}

/// A version's structure also has the members of those in its braces, which were promoted to it.
macro_rules! structures {
    ($($outer:ident [$($own:ident)*] { $($inner:ident [$($member:ident)*])* })*) => {
        pub fn visit_chain(chain: &mut impl Chain, visitor: Visitor) {
            chain.with(|it: &mut PhysicalDeviceFeatures2| visit_core(&mut it.features, visitor));
            $(
                chain.with(|it: &mut $outer| visit!(it, visitor, $($own)* $($($member)*)*));
                $(chain.with(|it: &mut $inner| visit!(it, visitor, $($member)*));)*
            )*
        }
    };
}

pub fn visit_core(features: &mut PhysicalDeviceFeatures, visitor: Visitor) {
    visit! {
        features, visitor,
        robust_buffer_access full_draw_index_uint32 image_cube_array independent_blend geometry_shader
        tessellation_shader sample_rate_shading dual_src_blend logic_op multi_draw_indirect draw_indirect_first_instance
        depth_clamp depth_bias_clamp fill_mode_non_solid depth_bounds wide_lines large_points alpha_to_one
        multi_viewport sampler_anisotropy texture_compression_etc2 texture_compression_astc_ldr texture_compression_bc
        occlusion_query_precise pipeline_statistics_query vertex_pipeline_stores_and_atomics fragment_stores_and_atomics
        shader_tessellation_and_geometry_point_size shader_image_gather_extended shader_storage_image_extended_formats
        shader_storage_image_multisample shader_storage_image_read_without_format
        shader_storage_image_write_without_format shader_uniform_buffer_array_dynamic_indexing
        shader_sampled_image_array_dynamic_indexing shader_storage_buffer_array_dynamic_indexing
        shader_storage_image_array_dynamic_indexing shader_clip_distance shader_cull_distance shader_float64
        shader_int64 shader_int16 shader_resource_residency shader_resource_min_lod sparse_binding
        sparse_residency_buffer sparse_residency_image2_d sparse_residency_image3_d sparse_residency2_samples
        sparse_residency4_samples sparse_residency8_samples sparse_residency16_samples sparse_residency_aliased
        variable_multisample_rate inherited_queries
    }
}

structures! {
    PhysicalDeviceVulkan11Features [] {
        PhysicalDevice16BitStorageFeatures [
            storage_buffer16_bit_access uniform_and_storage_buffer16_bit_access storage_push_constant16
            storage_input_output16
        ]
        PhysicalDeviceMultiviewFeatures [multiview multiview_geometry_shader multiview_tessellation_shader]
        PhysicalDeviceVariablePointersFeatures [variable_pointers_storage_buffer variable_pointers]
        PhysicalDeviceProtectedMemoryFeatures [protected_memory]
        PhysicalDeviceSamplerYcbcrConversionFeatures [sampler_ycbcr_conversion]
        PhysicalDeviceShaderDrawParametersFeatures [shader_draw_parameters]
    }
    PhysicalDeviceVulkan12Features [
        sampler_mirror_clamp_to_edge draw_indirect_count descriptor_indexing sampler_filter_minmax
        shader_output_viewport_index shader_output_layer subgroup_broadcast_dynamic_id
    ] {
        PhysicalDevice8BitStorageFeatures [
            storage_buffer8_bit_access uniform_and_storage_buffer8_bit_access storage_push_constant8
        ]
        PhysicalDeviceShaderAtomicInt64Features [shader_buffer_int64_atomics shader_shared_int64_atomics]
        PhysicalDeviceShaderFloat16Int8Features [shader_float16 shader_int8]
        PhysicalDeviceDescriptorIndexingFeatures [
            shader_input_attachment_array_dynamic_indexing shader_uniform_texel_buffer_array_dynamic_indexing
            shader_storage_texel_buffer_array_dynamic_indexing shader_uniform_buffer_array_non_uniform_indexing
            shader_sampled_image_array_non_uniform_indexing shader_storage_buffer_array_non_uniform_indexing
            shader_storage_image_array_non_uniform_indexing shader_input_attachment_array_non_uniform_indexing
            shader_uniform_texel_buffer_array_non_uniform_indexing
            shader_storage_texel_buffer_array_non_uniform_indexing descriptor_binding_uniform_buffer_update_after_bind
            descriptor_binding_sampled_image_update_after_bind descriptor_binding_storage_image_update_after_bind
            descriptor_binding_storage_buffer_update_after_bind
            descriptor_binding_uniform_texel_buffer_update_after_bind
            descriptor_binding_storage_texel_buffer_update_after_bind descriptor_binding_update_unused_while_pending
            descriptor_binding_partially_bound descriptor_binding_variable_descriptor_count runtime_descriptor_array
        ]
        PhysicalDeviceScalarBlockLayoutFeatures [scalar_block_layout]
        PhysicalDeviceImagelessFramebufferFeatures [imageless_framebuffer]
        PhysicalDeviceUniformBufferStandardLayoutFeatures [uniform_buffer_standard_layout]
        PhysicalDeviceShaderSubgroupExtendedTypesFeatures [shader_subgroup_extended_types]
        PhysicalDeviceSeparateDepthStencilLayoutsFeatures [separate_depth_stencil_layouts]
        PhysicalDeviceHostQueryResetFeatures [host_query_reset]
        PhysicalDeviceTimelineSemaphoreFeatures [timeline_semaphore]
        PhysicalDeviceBufferDeviceAddressFeatures [
            buffer_device_address buffer_device_address_capture_replay buffer_device_address_multi_device
        ]
        PhysicalDeviceVulkanMemoryModelFeatures [
            vulkan_memory_model vulkan_memory_model_device_scope vulkan_memory_model_availability_visibility_chains
        ]
    }
    PhysicalDeviceVulkan13Features [] {
        PhysicalDeviceImageRobustnessFeatures [robust_image_access]
        PhysicalDeviceInlineUniformBlockFeatures [
            inline_uniform_block descriptor_binding_inline_uniform_block_update_after_bind
        ]
        PhysicalDevicePipelineCreationCacheControlFeatures [pipeline_creation_cache_control]
        PhysicalDevicePrivateDataFeatures [private_data]
        PhysicalDeviceShaderDemoteToHelperInvocationFeatures [shader_demote_to_helper_invocation]
        PhysicalDeviceShaderTerminateInvocationFeatures [shader_terminate_invocation]
        PhysicalDeviceSubgroupSizeControlFeatures [subgroup_size_control compute_full_subgroups]
        PhysicalDeviceSynchronization2Features [synchronization2]
        PhysicalDeviceTextureCompressionASTCHDRFeatures [texture_compression_astc_hdr]
        PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures [shader_zero_initialize_workgroup_memory]
        PhysicalDeviceDynamicRenderingFeatures [dynamic_rendering]
        PhysicalDeviceShaderIntegerDotProductFeatures [shader_integer_dot_product]
        PhysicalDeviceMaintenance4Features [maintenance4]
    }
    PhysicalDeviceComputeShaderDerivativesFeaturesNV [compute_derivative_group_quads compute_derivative_group_linear] {}
    PhysicalDeviceTexelBufferAlignmentFeaturesEXT [texel_buffer_alignment] {}
    PhysicalDevicePipelineExecutablePropertiesFeaturesKHR [pipeline_executable_info] {}
    PhysicalDevicePipelineRobustnessFeaturesEXT [pipeline_robustness] {}
    PhysicalDeviceRobustness2FeaturesEXT [robust_buffer_access2 robust_image_access2 null_descriptor] {}
    PhysicalDeviceShaderAtomicFloatFeaturesEXT [
        shader_buffer_float32_atomics shader_buffer_float32_atomic_add shader_buffer_float64_atomics
        shader_buffer_float64_atomic_add shader_shared_float32_atomics shader_shared_float32_atomic_add
        shader_shared_float64_atomics shader_shared_float64_atomic_add shader_image_float32_atomics
        shader_image_float32_atomic_add sparse_image_float32_atomics sparse_image_float32_atomic_add
    ] {}
    PhysicalDeviceShaderAtomicFloat2FeaturesEXT [
        shader_buffer_float16_atomics shader_buffer_float16_atomic_add shader_buffer_float16_atomic_min_max
        shader_buffer_float32_atomic_min_max shader_buffer_float64_atomic_min_max shader_shared_float16_atomics
        shader_shared_float16_atomic_add shader_shared_float16_atomic_min_max shader_shared_float32_atomic_min_max
        shader_shared_float64_atomic_min_max shader_image_float32_atomic_min_max sparse_image_float32_atomic_min_max
    ] {}
    PhysicalDeviceShaderExpectAssumeFeaturesKHR [shader_expect_assume] {}
    PhysicalDeviceShaderFloatControls2FeaturesKHR [shader_float_controls2] {}
    PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR [shader_maximal_reconvergence] {}
    PhysicalDeviceShaderSubgroupRotateFeaturesKHR [shader_subgroup_rotate shader_subgroup_rotate_clustered] {}
    PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR [shader_subgroup_uniform_control_flow] {}
    PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR [
        workgroup_memory_explicit_layout workgroup_memory_explicit_layout_scalar_block_layout
        workgroup_memory_explicit_layout8_bit_access workgroup_memory_explicit_layout16_bit_access
    ] {}
    PhysicalDeviceCooperativeMatrixFeaturesKHR [cooperative_matrix cooperative_matrix_robust_buffer_access] {}
    PhysicalDeviceShaderBfloat16FeaturesKHR [
        shader_b_float16_type shader_b_float16_dot_product shader_b_float16_cooperative_matrix
    ] {}
    PhysicalDeviceShaderFloat8FeaturesEXT [shader_float8 shader_float8_cooperative_matrix] {}
    PhysicalDeviceShaderMixedFloatDotProductFeaturesVALVE [
        shader_mixed_float_dot_product_float16_acc_float32 shader_mixed_float_dot_product_float16_acc_float16
        shader_mixed_float_dot_product_b_float16_acc shader_mixed_float_dot_product_float8_acc_float32
    ] {}
    PhysicalDeviceShaderFmaFeaturesKHR [shader_fma_float16 shader_fma_float32 shader_fma_float64] {}
    PhysicalDeviceShaderReplicatedCompositesFeaturesEXT [shader_replicated_composites] {}
    PhysicalDeviceShaderUntypedPointersFeaturesKHR [shader_untyped_pointers] {}
    PhysicalDeviceShaderRelaxedExtendedInstructionFeaturesKHR [shader_relaxed_extended_instruction] {}
}
