#version 460
// Each subgroup repeats the second step, which one subgroup skips.
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared uint partial[8];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x, lane = gl_SubgroupInvocationID;
    uint v = src[g];
    uint sum = subgroupAdd(v);
    if (gl_NumSubgroups > 1) {
        if (subgroupElect()) partial[gl_SubgroupID] = sum;
        barrier();
        sum = subgroupAdd(lane < gl_NumSubgroups ? partial[lane] : 0);
    }
    if (t == 0) dst[gl_WorkGroupID.x] = sum;
}
