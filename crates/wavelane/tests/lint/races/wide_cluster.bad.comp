#version 460
// A cluster of 16 does not fit a subgroup of 8.
#extension GL_KHR_shader_subgroup_clustered : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };

void main() {
    uint g = gl_GlobalInvocationID.x;
    uint v = src[g];
    dst[g] = subgroupClusteredAdd(v, 16); // expect: subgroup-size
}
