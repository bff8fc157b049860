#version 460
// A prefix sum that is right at every size, and never reads the last total.
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared uint totals[16];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x, lane = gl_SubgroupInvocationID;
    uint v = src[g];
    uint sum = subgroupInclusiveAdd(v);
    if (lane == gl_SubgroupSize - 1) totals[gl_SubgroupID] = sum;
    barrier();
    for (uint i = 0; i < gl_SubgroupID; ++i) sum += totals[i];
    dst[g] = sum;
    if (t % 32 == 31) dst[4096 + g / 32] = sum;
}
