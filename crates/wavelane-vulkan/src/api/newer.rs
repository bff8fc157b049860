//! Structures of features that are newer than `ash`. Their types and members are those of `vk.xml`.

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
    PhysicalDeviceShaderUntypedPointersFeaturesKHR = 1_000_387_000 [shader_untyped_pointers]
    PhysicalDeviceShaderRelaxedExtendedInstructionFeaturesKHR = 1_000_558_000 [shader_relaxed_extended_instruction]
    PhysicalDeviceShaderReplicatedCompositesFeaturesEXT = 1_000_564_000 [shader_replicated_composites]
    PhysicalDeviceShaderFmaFeaturesKHR = 1_000_579_000 [shader_fma_float16 shader_fma_float32 shader_fma_float64]
}
