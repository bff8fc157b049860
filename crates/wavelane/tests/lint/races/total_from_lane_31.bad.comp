#version 460
// Takes lane 31 for the last.
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };

void main() {
    uint g = gl_GlobalInvocationID.x;
    uint v = src[g];
    uint sum = subgroupInclusiveAdd(v);
    dst[g] = subgroupBroadcast(sum, 31) - sum; // expect: subgroup-size
}
