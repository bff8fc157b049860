//! What is offered of cooperative matrices and 8-bit floats, which depends on the target.

use ash::vk;
use wavelane_isa::Target;
use wavelane_matrix::{Element, Product};

fn multiplies(target: &Target, element: Element) -> bool {
    target.matrix_unit.is_some_and(|unit| unit.has_element(element))
}

/// Whether the target goes without an extension or a feature that the driver has for others.
pub fn is_withheld(target: &Target, name: &str) -> bool {
    match name {
        "KHR_cooperative_matrix" | "cooperative_matrix" | "cooperative_matrix_robust_buffer_access" => {
            target.matrix_unit.is_none()
        }
        "shader_b_float16_cooperative_matrix" => !multiplies(target, Element::BFloat16),
        "shader_float8_cooperative_matrix" => !multiplies(target, Element::Float8E4M3),
        // llama.cpp takes any RDNA that has the extension for RDNA4, and then reads accumulators in that one's layout.
        "EXT_shader_float8" | "shader_float8" | "shader_mixed_float_dot_product_float8_acc_float32" => {
            target.waves.len() > 1 && !multiplies(target, Element::Float8E4M3)
        }
        // With these, llama.cpp takes a GPU that has only wave64 for GCN, and gives its matrix kernels tiles of 2 x 2.
        "AMD_shader_core_properties" | "AMD_shader_core_properties2" => {
            target.waves.len() == 1 && target.matrix_unit.is_some()
        }
        _ => false,
    }
}

fn component_type(element: Element) -> vk::ComponentTypeKHR {
    match element {
        Element::F16 => vk::ComponentTypeKHR::FLOAT16,
        Element::F32 => vk::ComponentTypeKHR::FLOAT32,
        Element::I8 => vk::ComponentTypeKHR::SINT8,
        Element::U8 => vk::ComponentTypeKHR::UINT8,
        Element::I32 => vk::ComponentTypeKHR::SINT32,
        Element::U32 => vk::ComponentTypeKHR::UINT32,
        // These are newer than `ash`.
        Element::BFloat16 => vk::ComponentTypeKHR::from_raw(1_000_141_000),
        Element::Float8E4M3 => vk::ComponentTypeKHR::from_raw(1_000_491_002),
        Element::Float8E5M2 => vk::ComponentTypeKHR::from_raw(1_000_491_003),
    }
}

/// Each product of the target, followed by its saturating form if it has one.
pub fn products(target: &Target) -> Vec<vk::CooperativeMatrixPropertiesKHR<'static>> {
    let forms = |product: &Product| {
        let ([m, n, k], sum) = (product.size, component_type(product.accumulator));
        let plain = vk::CooperativeMatrixPropertiesKHR::default().m_size(m).n_size(n).k_size(k);
        let plain = plain.a_type(component_type(product.a)).b_type(component_type(product.b));
        let plain = plain.c_type(sum).result_type(sum).scope(vk::ScopeKHR::SUBGROUP);
        std::iter::once(plain).chain(product.can_saturate().then_some(plain.saturating_accumulation(true)))
    };
    target.matrix_unit.into_iter().flat_map(|unit| unit.products()).flat_map(forms).collect()
}
