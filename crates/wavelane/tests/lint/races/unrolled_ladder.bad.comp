#version 460
// Five shuffles written out.
#extension GL_KHR_shader_subgroup_shuffle_relative : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };

void main() {
    uint g = gl_GlobalInvocationID.x, lane = gl_SubgroupInvocationID;
    uint v = src[g];
    v += subgroupShuffleDown(v, 16); // expect: subgroup-size
    v += subgroupShuffleDown(v, 8);
    v += subgroupShuffleDown(v, 4);
    v += subgroupShuffleDown(v, 2);
    v += subgroupShuffleDown(v, 1);
    if (lane == 0) atomicAdd(dst[gl_WorkGroupID.x], v);
}
