#version 460
// The frame of the subgroup test, which fills in the type and one line for each operation.
#extension GL_EXT_maximal_reconvergence : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_subgroup_extended_types_int8 : require
#extension GL_EXT_shader_subgroup_extended_types_int16 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_EXT_shader_subgroup_extended_types_float16 : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_rotate : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
// DEFINES
#define LANE gl_SubgroupInvocationID
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const bool MASKED = false;
layout(constant_id = 2) const bool UNIFORM = false;
layout(binding = 0) readonly buffer Input { uvec2 masks[14]; uvec2 noise[]; };
layout(binding = 1) writeonly buffer Output { uvec2 results[]; };

// Sums of these, and products of these, are exact in any order, even as halves.
float exact(uint r) { return float(int(r % 32u) * 2 - 31) * 0.5; }
float exact_factor(uint r) {
    float size = UNIFORM || LANE % 8u != r % 2u * 5u + 1u ? 1.0 : (r & 4u) == 0u ? 2.0 : 0.5;
    return (r & 2u) == 0u ? size : -size;
}

void put(uint row, T v) { results[gl_GlobalInvocationID.x * ROWS + row] = uvec2(PACK); }

T from(uint source, T v) {
    bool present = subgroupBallotBitExtract(subgroupBallot(true), source % gl_SubgroupSize);
    return source < gl_SubgroupSize && present ? v : T(0);
}

void main() [[maximally_reconverges]] {
    uvec2 r = noise[UNIFORM ? gl_WorkGroupID.x : gl_GlobalInvocationID.x];
    T x = T(MAKE), factor = T(FACTOR);
    bool vote = r.x % 8u != 0u;
    uint own_lane = noise[gl_GlobalInvocationID.x + 100u].x % gl_SubgroupSize;
    uint any_lane = noise[gl_WorkGroupID.x].y % gl_SubgroupSize;
    uvec4 any_mask = uvec4(noise[gl_WorkGroupID.x] | 16u, 5u, 9u);
    if (MASKED && (masks[gl_WorkGroupID.x][LANE / 32u] >> LANE % 32u & 1u) == 0u) return;
// ROWS
}
