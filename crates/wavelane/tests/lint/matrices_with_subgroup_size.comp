#version 460
// options: --subgroup-size 32
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
#define STORE(at) coopMatStore(c, data, (at) * 256, 16, gl_CooperativeMatrixLayoutRowMajor)
layout(local_size_x = 32, local_size_y = 4) in;
layout(binding = 0) buffer Data { float data[]; };

void main() {
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> c;
    STORE(gl_LocalInvocationIndex / 32);
    STORE(gl_LocalInvocationIndex >> 6);
    STORE(gl_LocalInvocationIndex / 16); // expect: divergent-operand
    STORE(gl_LocalInvocationID.y);
    STORE(gl_GlobalInvocationID.x / 32);
    if (gl_LocalInvocationIndex < 64) STORE(0);
    if (gl_LocalInvocationIndex < 48) STORE(0); // expect: divergent-collective
}
