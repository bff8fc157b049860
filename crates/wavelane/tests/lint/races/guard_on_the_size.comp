#version 460
// Code for 32 lanes, behind a test of the size.
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    if (gl_SubgroupSize == 32) {
        for (uint gap = 16; gap > 0; gap >>= 1) v += subgroupShuffleXor(v, gap);
        v += bitCount(subgroupBallot(v > 9).x);
        if (t % 32 == 0) atomicAdd(dst[0], v);
    } else {
        v = subgroupAdd(v) + subgroupBallotBitCount(subgroupBallot(v > 9));
        if (subgroupElect()) atomicAdd(dst[0], v);
    }
}
