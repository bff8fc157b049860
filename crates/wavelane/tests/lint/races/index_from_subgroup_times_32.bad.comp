#version 460
// Lanes 32 and up land in the next subgroup's slice.
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };

void main() {
    uint g = gl_GlobalInvocationID.x, lane = gl_SubgroupInvocationID;
    uint v = src[g];
    dst[gl_SubgroupID * 32 + lane] = v; // expect: subgroup-size
}
