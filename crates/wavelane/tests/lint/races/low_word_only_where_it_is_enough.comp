#version 460
// A test of the size guards the first word, a mask wants only eight lanes, and only 32 lanes vote.
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
layout(push_constant) uniform Params { uint n; };

void main() {
    uint g = gl_GlobalInvocationID.x, lane = gl_SubgroupInvocationID;
    uint v = src[g];
    uvec4 votes = subgroupBallot((v & 1) != 0);
    if (gl_SubgroupSize <= 32) dst[g] = bitCount(votes.x);
    else dst[g] = subgroupBallotBitCount(votes);
    dst[g] += subgroupBallot(v > 7).x & 255;
    bool passes = false;
    if (lane < 32) passes = v == n;
    dst[g] += subgroupBallot(passes).x;
}
