#version 460
// The last 32 words are folded by lanes that may be in several subgroups.
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared uint sums[128];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    sums[t] = v;
    barrier();
    if (t < 32) {
        sums[t] += sums[t + 32] + sums[t + 64] + sums[t + 96];
        for (uint span = 16; span > 0; span >>= 1) {
            subgroupBarrier();
            if (t < span) sums[t] += sums[t + span]; // expect: subgroup-size
        }
    }
    if (t == 0) dst[gl_WorkGroupID.x] = sums[0];
}
