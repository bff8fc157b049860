//! The features that are offered. Programs enable nearly all that they see, so each must work.

use ash::vk;
use heck::ToLowerCamelCase;

use super::feature_structures::{visit_chain, visit_core};
use super::{Client, Gpu};
use crate::api::Chain;
use crate::failure::{Failure, Result};

const OFFERED: &str = "
    robust_buffer_access robust_buffer_access2 null_descriptor pipeline_robustness

    shader_float16 shader_float64 shader_int8 shader_int16 shader_int64 shader_integer_dot_product
    shader_fma_float16 shader_fma_float32 shader_fma_float64 shader_float_controls2 shader_expect_assume
    shader_replicated_composites shader_relaxed_extended_instruction

    cooperative_matrix cooperative_matrix_robust_buffer_access
    shader_b_float16_type shader_b_float16_dot_product shader_b_float16_cooperative_matrix
    shader_float8 shader_float8_cooperative_matrix
    shader_mixed_float_dot_product_float16_acc_float32 shader_mixed_float_dot_product_float16_acc_float16
    shader_mixed_float_dot_product_b_float16_acc shader_mixed_float_dot_product_float8_acc_float32

    storage_buffer16_bit_access uniform_and_storage_buffer16_bit_access storage_push_constant16
    storage_buffer8_bit_access uniform_and_storage_buffer8_bit_access storage_push_constant8
    scalar_block_layout uniform_buffer_standard_layout buffer_device_address shader_untyped_pointers
    variable_pointers_storage_buffer variable_pointers shader_zero_initialize_workgroup_memory
    workgroup_memory_explicit_layout workgroup_memory_explicit_layout_scalar_block_layout
    workgroup_memory_explicit_layout8_bit_access workgroup_memory_explicit_layout16_bit_access

    vulkan_memory_model vulkan_memory_model_device_scope vulkan_memory_model_availability_visibility_chains
    shader_buffer_int64_atomics shader_shared_int64_atomics
    shader_buffer_float16_atomics shader_buffer_float16_atomic_add shader_buffer_float16_atomic_min_max
    shader_buffer_float32_atomics shader_buffer_float32_atomic_add shader_buffer_float32_atomic_min_max
    shader_buffer_float64_atomics shader_buffer_float64_atomic_add shader_buffer_float64_atomic_min_max
    shader_shared_float16_atomics shader_shared_float16_atomic_add shader_shared_float16_atomic_min_max
    shader_shared_float32_atomics shader_shared_float32_atomic_add shader_shared_float32_atomic_min_max
    shader_shared_float64_atomics shader_shared_float64_atomic_add shader_shared_float64_atomic_min_max

    subgroup_size_control compute_full_subgroups subgroup_broadcast_dynamic_id shader_subgroup_extended_types
    shader_subgroup_rotate shader_subgroup_rotate_clustered shader_subgroup_uniform_control_flow
    shader_maximal_reconvergence

    shader_uniform_buffer_array_dynamic_indexing shader_uniform_buffer_array_non_uniform_indexing
    shader_storage_buffer_array_dynamic_indexing shader_storage_buffer_array_non_uniform_indexing
    descriptor_binding_uniform_buffer_update_after_bind descriptor_binding_storage_buffer_update_after_bind
    descriptor_binding_update_unused_while_pending descriptor_binding_partially_bound
    descriptor_binding_variable_descriptor_count runtime_descriptor_array
    inline_uniform_block descriptor_binding_inline_uniform_block_update_after_bind

    image_cube_array shader_image_gather_extended shader_resource_min_lod shader_storage_image_extended_formats
    shader_storage_image_read_without_format shader_storage_image_write_without_format
    robust_image_access robust_image_access2 sampler_mirror_clamp_to_edge sampler_filter_minmax texel_buffer_alignment
    shader_image_float32_atomics shader_image_float32_atomic_add shader_image_float32_atomic_min_max
    compute_derivative_group_quads compute_derivative_group_linear

    shader_sampled_image_array_dynamic_indexing shader_sampled_image_array_non_uniform_indexing
    shader_storage_image_array_dynamic_indexing shader_storage_image_array_non_uniform_indexing
    shader_uniform_texel_buffer_array_dynamic_indexing shader_uniform_texel_buffer_array_non_uniform_indexing
    shader_storage_texel_buffer_array_dynamic_indexing shader_storage_texel_buffer_array_non_uniform_indexing
    descriptor_binding_sampled_image_update_after_bind descriptor_binding_storage_image_update_after_bind
    descriptor_binding_uniform_texel_buffer_update_after_bind descriptor_binding_storage_texel_buffer_update_after_bind

    timeline_semaphore synchronization2 host_query_reset private_data maintenance4
    pipeline_creation_cache_control pipeline_executable_info
";

/// Programs enable these without asking, so they may even where they are not offered. Vulkan 1.3 promises all but the
/// last two, and every desktop GPU has those.
const TAKEN_FOR_GRANTED: &str = "
    multiview imageless_framebuffer separate_depth_stencil_layouts dynamic_rendering robust_image_access
    shader_terminate_invocation shader_demote_to_helper_invocation descriptor_indexing sampler_anisotropy
";

fn is_among(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|it| it == name)
}

fn is_offered(gpu: &Gpu, client: Client, name: &str) -> bool {
    is_among(OFFERED, name) && !gpu.lacks(name) || is_among(client.demanded_features(), name)
}

pub fn core(gpu: &Gpu, client: Client) -> vk::PhysicalDeviceFeatures {
    let mut features = vk::PhysicalDeviceFeatures::default();
    visit_core(&mut features, &mut |name, member| *member = is_offered(gpu, client, name).into());
    features
}

pub fn fill(gpu: &Gpu, client: Client, chain: &mut impl Chain) {
    visit_chain(chain, &mut |name, member| *member = is_offered(gpu, client, name).into());
}

/// The features that a program asks a device for, or a failure that names those which are not offered.
pub fn enabled(
    gpu: &Gpu,
    client: Client,
    mut core: vk::PhysicalDeviceFeatures,
    chain: &mut impl Chain,
) -> Result<Vec<&'static str>> {
    let mut names = Vec::new();
    let mut collect = |name, member: &mut vk::Bool32| names.extend((*member != vk::FALSE).then_some(name));
    visit_core(&mut core, &mut collect);
    visit_chain(chain, &mut collect);
    let is_accepted = |name: &str| is_offered(gpu, client, name) || is_among(TAKEN_FOR_GRANTED, name);
    let lacking: Vec<_> =
        names.iter().filter(|name| !is_accepted(name)).map(|name| name.to_lower_camel_case()).collect();
    match lacking.is_empty() {
        true => Ok(names),
        false => Err(Failure::unsupported(format_args!("the device does not offer {}", lacking.join(", ")))),
    }
}

#[test]
fn each_offered_feature_is_a_member_of_some_structure() {
    struct Everything;
    impl Chain for Everything {
        fn with<T: vk::TaggedStructure + Copy + Default>(&mut self, visit: impl FnOnce(&mut T)) {
            visit(&mut T::default());
        }
    }
    let mut members = Vec::new();
    visit_chain(&mut Everything, &mut |name, _| members.push(name));
    assert_eq!(OFFERED.split_whitespace().find(|name| !members.contains(name)), None);
}
