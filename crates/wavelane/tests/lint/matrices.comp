#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#pragma use_vulkan_memory_model
#define Matrix(use) coopmat<float16_t, gl_ScopeSubgroup, 16, 16, use>
#define ROWS gl_CooperativeMatrixLayoutRowMajor
#define LANE gl_SubgroupInvocationID
layout(local_size_x = 128) in;
layout(binding = 0) buffer Data { float16_t data[]; };
layout(push_constant) uniform Params { uint n; };
shared float16_t tile[1024];

void main() {
    Matrix(gl_MatrixUseA) a;
    Matrix(gl_MatrixUseB) b;
    Matrix(gl_MatrixUseAccumulator) c = Matrix(gl_MatrixUseAccumulator)(float16_t(n));
    coopMatLoad(a, data, gl_SubgroupID * 256, n, ROWS);
    coopMatLoad(b, tile, LANE, 16, ROWS); // expect: divergent-operand
    c = coopMatMulAdd(a, b, c);
    coopMatLoad(b, data, 0, 16 + LANE, ROWS); // expect: divergent-operand
    for (uint k = 0; k < gl_SubgroupID; ++k) c = coopMatMulAdd(a, b, c);
    for (uint k = LANE; k < n; k += 32) c = coopMatMulAdd(a, b, c); // expect: divergent-collective // expect: subgroup-size
    if (subgroupAny(LANE == n)) c = c + c;
    if (LANE == n) c = c + c; // expect: divergent-collective
    c = c * float16_t(n);
    c = c * float16_t(LANE); // expect: divergent-operand
    c += Matrix(gl_MatrixUseAccumulator)(float16_t(LANE)); // expect: divergent-operand
    for (int i = 0; i < c.length(); ++i) if (c[i] < 0.0hf) c[i] = 0.0hf;
    if (c[0] > 1.0hf) coopMatStore(c, data, 256, 16, ROWS); // expect: divergent-collective
    if (gl_SubgroupID >= n) return;
    coopMatStore(c, data, 0, 16, ROWS);
}
