#version 460
// options: --subgroup-size 32
// Each quad is a square, so a subgroup has lanes from two rows, though a row is as long as a subgroup.
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_NV_compute_shader_derivatives : require
#pragma use_vulkan_memory_model
#define STORE(at) coopMatStore(c, data, (at) * 256, 16, gl_CooperativeMatrixLayoutRowMajor)
layout(local_size_x = 32, local_size_y = 4) in;
layout(derivative_group_quadsNV) in;
layout(binding = 0) buffer Data { float data[]; };

void main() {
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> c;
    STORE(gl_SubgroupID);
    STORE(gl_LocalInvocationID.y); // expect: divergent-operand
    STORE(gl_LocalInvocationIndex / 32); // expect: divergent-operand
}
