//! The extensions that are offered.

use ash::vk;

pub struct Extension {
    /// Without `VK_`.
    pub(super) name: &'static str,
    revision: u32,
    /// Without `vk` and the extension's suffix. One that was promoted is the core command under another name.
    commands: &'static [&'static str],
}

impl Extension {
    pub fn is_named(&self, name: &str) -> bool {
        name.strip_prefix("VK_") == Some(self.name)
    }

    /// The name without its suffix, if the command is one of this extension's.
    pub fn command<'a>(&self, name: &'a str) -> Option<&'a str> {
        let plain = name.strip_suffix(&self.name[..3])?;
        self.commands.contains(&plain.strip_prefix("vk")?).then_some(plain)
    }

    pub fn properties(&self) -> vk::ExtensionProperties {
        let extension_name = super::properties::text(&format!("VK_{}", self.name));
        vk::ExtensionProperties { extension_name, spec_version: self.revision }
    }
}

macro_rules! extensions {
    ($($name:ident $revision:literal $([$($command:ident)*])?)*) => {
        &[$(Extension { name: stringify!($name), revision: $revision, commands: &[$($(stringify!($command)),*)?] }),*]
    };
}

pub static INSTANCE_EXTENSIONS: &[Extension] = extensions! {
    KHR_device_group_creation 1 [EnumeratePhysicalDeviceGroups]
    KHR_external_fence_capabilities 1 [GetPhysicalDeviceExternalFenceProperties]
    KHR_external_memory_capabilities 1 [GetPhysicalDeviceExternalBufferProperties]
    KHR_external_semaphore_capabilities 1 [GetPhysicalDeviceExternalSemaphoreProperties]
    KHR_get_physical_device_properties2 2 [
        GetPhysicalDeviceFeatures2 GetPhysicalDeviceProperties2 GetPhysicalDeviceFormatProperties2
        GetPhysicalDeviceImageFormatProperties2 GetPhysicalDeviceQueueFamilyProperties2
        GetPhysicalDeviceMemoryProperties2 GetPhysicalDeviceSparseImageFormatProperties2
    ]
    KHR_surface 25
    KHR_xcb_surface 6
    KHR_xlib_surface 6
};

/// Some targets lack a few.
pub static DEVICE_EXTENSIONS: &[Extension] = extensions! {
    AMD_shader_core_properties 2
    AMD_shader_core_properties2 1
    EXT_descriptor_indexing 2
    EXT_host_query_reset 1 [ResetQueryPool]
    EXT_image_robustness 1
    EXT_inline_uniform_block 1
    EXT_pipeline_creation_cache_control 3
    EXT_pipeline_creation_feedback 1
    EXT_pipeline_robustness 1
    EXT_private_data 1 [CreatePrivateDataSlot DestroyPrivateDataSlot SetPrivateData GetPrivateData]
    EXT_robustness2 1
    EXT_sampler_filter_minmax 2
    EXT_scalar_block_layout 1
    EXT_shader_atomic_float 1
    EXT_shader_atomic_float2 1
    EXT_shader_float8 1
    EXT_shader_replicated_composites 1
    EXT_shader_subgroup_ballot 1
    EXT_shader_subgroup_vote 1
    EXT_subgroup_size_control 2
    EXT_texel_buffer_alignment 1
    GOOGLE_decorate_string 1
    GOOGLE_hlsl_functionality1 1
    GOOGLE_user_type 1
    KHR_16bit_storage 1
    KHR_8bit_storage 1
    KHR_bind_memory2 1 [BindBufferMemory2 BindImageMemory2]
    KHR_buffer_device_address 1 [GetBufferDeviceAddress GetBufferOpaqueCaptureAddress GetDeviceMemoryOpaqueCaptureAddress]
    KHR_compute_shader_derivatives 1
    KHR_cooperative_matrix 2
    KHR_copy_commands2 1 [
        CmdCopyBuffer2 CmdCopyImage2 CmdCopyBufferToImage2 CmdCopyImageToBuffer2 CmdBlitImage2 CmdResolveImage2
    ]
    KHR_dedicated_allocation 3
    KHR_descriptor_update_template 1 [
        CreateDescriptorUpdateTemplate DestroyDescriptorUpdateTemplate UpdateDescriptorSetWithTemplate
    ]
    KHR_device_group 4 [GetDeviceGroupPeerMemoryFeatures CmdSetDeviceMask CmdDispatchBase]
    KHR_driver_properties 1
    KHR_format_feature_flags2 2
    KHR_get_memory_requirements2 1 [
        GetImageMemoryRequirements2 GetBufferMemoryRequirements2 GetImageSparseMemoryRequirements2
    ]
    KHR_image_format_list 1
    KHR_maintenance1 2 [TrimCommandPool]
    KHR_maintenance2 1
    KHR_maintenance3 1 [GetDescriptorSetLayoutSupport]
    KHR_maintenance4 2 [
        GetDeviceBufferMemoryRequirements GetDeviceImageMemoryRequirements GetDeviceImageSparseMemoryRequirements
    ]
    KHR_pipeline_executable_properties 1 [
        GetPipelineExecutableProperties GetPipelineExecutableStatistics GetPipelineExecutableInternalRepresentations
    ]
    KHR_push_descriptor 2 [CmdPushDescriptorSet CmdPushDescriptorSetWithTemplate]
    KHR_relaxed_block_layout 1
    KHR_robustness2 1
    KHR_sampler_mirror_clamp_to_edge 3
    KHR_shader_atomic_int64 1
    KHR_shader_bfloat16 1
    KHR_shader_expect_assume 1
    KHR_shader_float16_int8 1
    KHR_shader_float_controls 4
    KHR_shader_float_controls2 1
    KHR_shader_fma 1
    KHR_shader_integer_dot_product 1
    KHR_shader_maximal_reconvergence 1
    KHR_shader_non_semantic_info 1
    KHR_shader_relaxed_extended_instruction 1
    KHR_shader_subgroup_extended_types 1
    KHR_shader_subgroup_rotate 2
    KHR_shader_subgroup_uniform_control_flow 1
    KHR_shader_untyped_pointers 1
    KHR_spirv_1_4 1
    KHR_storage_buffer_storage_class 1
    KHR_swapchain 70 [
        CreateSwapchain DestroySwapchain GetSwapchainImages AcquireNextImage AcquireNextImage2 QueuePresent
        GetDeviceGroupPresentCapabilities GetDeviceGroupSurfacePresentModes
    ]
    KHR_synchronization2 1 [
        CmdSetEvent2 CmdResetEvent2 CmdWaitEvents2 CmdPipelineBarrier2 CmdWriteTimestamp2 QueueSubmit2
    ]
    KHR_timeline_semaphore 2 [GetSemaphoreCounterValue WaitSemaphores SignalSemaphore]
    KHR_uniform_buffer_standard_layout 1
    KHR_variable_pointers 1
    KHR_vulkan_memory_model 3
    KHR_workgroup_memory_explicit_layout 1
    KHR_zero_initialize_workgroup_memory 1
    NV_compute_shader_derivatives 1
    VALVE_shader_mixed_float_dot_product 1
};
