#version 460
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_rotate : require
layout(local_size_x = 128) in;
layout(binding = 0) buffer Data { uint data[]; };
struct Light { uint color[2]; };
layout(push_constant) uniform Params { uint n; uint table[4]; Light lights[2]; };
#define LANE gl_SubgroupInvocationID

void main() {
    uint x = data[gl_GlobalInvocationID.x];
    x += subgroupBroadcast(x, n) + subgroupBroadcast(x, gl_SubgroupID) + subgroupBroadcast(x, gl_SubgroupSize - 1); // expect: subgroup-size
    x += subgroupBroadcast(x, subgroupBallotFindLSB(subgroupBallot(x > 0)));
    x += subgroupBroadcast(x, x); // expect: divergent-operand
    uint i = 0;
    for (; i < LANE; ++i) x += subgroupBroadcast(x, i);
    x += subgroupBroadcast(x, i); // expect: divergent-operand
    x += subgroupShuffle(x, LANE ^ 1) + subgroupShuffleXor(x, x) + subgroupShuffleUp(x, x);
    x += subgroupQuadBroadcast(x, n);
    x += subgroupQuadBroadcast(x, LANE & 3); // expect: divergent-operand
    x += subgroupRotate(x, n);
    x += subgroupRotate(x, LANE); // expect: divergent-operand
    if (subgroupInverseBallot(subgroupBallot(x > 0))) ++x;
    if (subgroupInverseBallot(gl_SubgroupLtMask)) ++x; // expect: divergent-operand
    x += table[n] + table[gl_WorkGroupID.x];
    x += table[gl_SubgroupID]; // expect: divergent-operand
    x += lights[n].color[x]; // expect: divergent-operand
    for (uint k = 0; k < x; ++k) data[k] += table[k];
    uint copy[4] = table;
    data[gl_GlobalInvocationID.x] = x + copy[x]; // spirv-opt changes this
}
