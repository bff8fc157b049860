#version 460
#extension GL_AMD_shader_image_load_store_lod : require
#extension GL_ARB_sparse_texture_clamp : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_atomic_float2 : require
#extension GL_EXT_shader_image_load_formatted : require
#extension GL_EXT_texture_shadow_lod : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_NV_compute_shader_derivatives : require

struct Row {
    vec4 position, dx, dy;
    float lod, min_lod, reference, divisor;
    ivec4 texel;
    uint image, state;
    ivec2 offset;
    uvec4 value;
};

layout(binding = 0) readonly buffer Rows { Row rows[]; };
layout(binding = 1) writeonly buffer Results { uvec4 results[]; };

#define R rows[row]

uvec4 four(uint v) { return uvec4(v, 0, 0, 0); }
uvec4 four(uvec2 v) { return uvec4(v, 0, 0); }
uvec4 four(uvec3 v) { return uvec4(v, 0); }
uvec4 four(uvec4 v) { return v; }

// GLOBALS

void main() {
    // The lanes of a quad have consecutive slots.
    uvec3 size = gl_WorkGroupSize, id = gl_LocalInvocationID;
    uint slot = gl_WorkGroupID.x * size.x * size.y * size.z;
#ifdef SQUARES
    slot += (id.z * size.y + id.y / 2 * 2) * size.x + id.x / 2 * 4 + id.y % 2 * 2 + id.x % 2;
#else
    slot += gl_LocalInvocationIndex;
#endif
    // The iteration, outside a loop.
    const uint k = 0;
// BODY
}
