#version 460
// All subgroups run the second step, and only the first one's sum is kept.
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared uint partial[32];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    uint sum = subgroupAdd(v);
    if (subgroupElect()) partial[gl_SubgroupID] = sum;
    barrier();
    uint total = subgroupAdd(t < gl_NumSubgroups ? partial[t] : 0); // expect: subgroup-size
    if (t == 0) dst[gl_WorkGroupID.x] = total;
}
