#version 460
// The rank uses the whole ballot, and the count does not.
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };

void main() {
    uint g = gl_GlobalInvocationID.x;
    uint v = src[g];
    uvec4 votes = subgroupBallot((v & 1) != 0);
    uint count = bitCount(votes.x); // expect: subgroup-size
    dst[g] = count + subgroupBallotExclusiveBitCount(votes);
}
