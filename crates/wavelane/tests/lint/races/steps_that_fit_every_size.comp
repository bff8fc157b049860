#version 460
// The workgroup's width, groups of eight, and rows that are padded to the widest subgroup.
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
layout(push_constant) uniform Params { uint n; };

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x, lane = gl_SubgroupInvocationID;
    uint v = src[g];
    for (uint i = gl_SubgroupID * gl_SubgroupSize + lane; i < n; i += 128) v += src[i];
    for (uint i = lane % 8; i < n; i += 8) v += src[i];
    for (uint i = lane; i < 64 * gl_NumSubgroups; i += 64) v += src[i];
    v = subgroupMax(v);
    if (t % 8 == 0) atomicMax(dst[0], v);
}
