#version 460
// Sums a workgroup of 32 with one subgroup operation.
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    uint sum = subgroupAdd(v);
    if (t == 0) dst[gl_WorkGroupID.x] = sum; // expect: subgroup-size
}
