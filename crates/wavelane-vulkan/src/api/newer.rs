//! Structures that are newer than `ash`. Their types and members are those of `vk.xml`.

use std::ffi::c_void;

use ash::vk::{Bool32, StructureType, TaggedStructure};

macro_rules! structures {
    ($($name:ident = $type:literal [$($member:ident)*])*) => {$(
        #[repr(C)]
        #[derive(Clone, Copy, Default)]
        #[allow(clippy::upper_case_acronyms)]
        pub struct $name {
            s_type: StructureType,
            p_next: *mut c_void,
            $(pub $member: Bool32,)*
        }

        // SAFETY: it starts with its type and `pNext`.
        unsafe impl TaggedStructure for $name {
            const STRUCTURE_TYPE: StructureType = StructureType::from_raw($type);
        }
    )*};
}

structures! {
    PhysicalDeviceShaderBfloat16FeaturesKHR = 1_000_141_000 [
        shader_b_float16_type shader_b_float16_dot_product shader_b_float16_cooperative_matrix
    ]
    PhysicalDeviceShaderUntypedPointersFeaturesKHR = 1_000_387_000 [shader_untyped_pointers]
    PhysicalDeviceComputeShaderDerivativesPropertiesKHR = 1_000_511_000 [mesh_and_task_shader_derivatives]
    PhysicalDeviceShaderRelaxedExtendedInstructionFeaturesKHR = 1_000_558_000 [shader_relaxed_extended_instruction]
    PhysicalDeviceShaderReplicatedCompositesFeaturesEXT = 1_000_564_000 [shader_replicated_composites]
    PhysicalDeviceShaderFloat8FeaturesEXT = 1_000_567_000 [shader_float8 shader_float8_cooperative_matrix]
    PhysicalDeviceShaderFmaFeaturesKHR = 1_000_579_000 [shader_fma_float16 shader_fma_float32 shader_fma_float64]
    PhysicalDeviceShaderMixedFloatDotProductFeaturesVALVE = 1_000_673_000 [
        shader_mixed_float_dot_product_float16_acc_float32 shader_mixed_float_dot_product_float16_acc_float16
        shader_mixed_float_dot_product_b_float16_acc shader_mixed_float_dot_product_float8_acc_float32
    ]
}
