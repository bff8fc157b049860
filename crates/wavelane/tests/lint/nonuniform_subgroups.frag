#version 460
// Ways to make an index uniform within the subgroup.
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_quad : require
layout(binding = 0) uniform sampler2D maps[64];
layout(push_constant) uniform Params { uint base; };
layout(location = 0) flat in uint material;
layout(location = 0) out vec4 result;
#define READ(i) result += textureLod(maps[i], result.xy, 0.0)

vec4 fetch(sampler2D map) { return texelFetch(map, ivec2(0), 0); } // expect: missing-nonuniform
vec4 fetchUniform(sampler2D map) { return texelFetch(map, ivec2(0), 0); }
vec4 guarded(uint i) { return texelFetch(maps[i + 1], ivec2(0), 0); }
vec4 alone() { return texelFetch(maps[material], ivec2(0), 0); }
vec4 guardedOnce(uint i) { return texelFetch(maps[i], ivec2(0), 0); } // expect: missing-nonuniform

void main() {
    result = fetch(maps[material]) + fetchUniform(maps[base]);
    READ(subgroupMin(material));
    READ(subgroupInclusiveMin(material)); // expect: missing-nonuniform
    READ(subgroupShuffle(material, 3));
    READ(subgroupShuffleXor(material, 1)); // expect: missing-nonuniform
    READ(subgroupQuadBroadcast(material, 0)); // expect: missing-nonuniform
    READ(subgroupBallotFindLSB(subgroupBallot(material > 0)));
    READ(gl_PrimitiveID); // expect: missing-nonuniform
    READ(gl_FrontFacing ? 1 : 0); // expect: missing-nonuniform
    if (subgroupAllEqual(material)) READ(base + material);
    else READ(material + 1); // expect: missing-nonuniform
    uint first;
    for (;;) {
        first = subgroupBroadcastFirst(material);
        if (first == material) {
            READ(first); // spirv-opt changes this
            READ(material); // spirv-opt changes this
            break;
        }
    }
    READ(first); // expect: missing-nonuniform
    READ(material + 2); // expect: missing-nonuniform
    if (material == base) READ(material);
    if (material != base) READ(material); // expect: missing-nonuniform
    if (subgroupElect()) READ(material + 3);
    if (subgroupAllEqual(material)) result += guarded(material) + guardedOnce(material);
    if (subgroupElect()) result += alone();
    result += guardedOnce(material);
    bool isMine;
    do isMine = material == subgroupBroadcastFirst(material); while (!isMine);
    if (isMine) READ(material + 4); // expect: missing-nonuniform
    do isMine = subgroupElect(); while (!isMine);
    if (isMine) READ(material + 5); // expect: missing-nonuniform
    if (material == first) READ(material + 6); // expect: missing-nonuniform
}
