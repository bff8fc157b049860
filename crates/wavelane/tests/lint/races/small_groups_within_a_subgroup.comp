#version 460
// Groups of eight lanes fit every subgroup, and so do these ballots.
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_clustered : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x, lane = gl_SubgroupInvocationID;
    uint v = src[g];
    for (uint gap = 4; gap > 0; gap >>= 1) v += subgroupShuffleXor(v, gap);
    v += subgroupClusteredMax(v, 8);
    uvec4 votes = subgroupBallot(v > 9);
    v += bitCount(votes.x) + bitCount(votes.y) + (votes[lane / 32] >> (lane % 32));
    v += subgroupBallot(lane < 8 && v > 3).x;
    if (t % 8 == 0) dst[g / 8] = v;
}
