#version 460
// Each subgroup walks a row as if it had 32 lanes.
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
layout(push_constant) uniform Params { uint n; };

void main() {
    uint g = gl_GlobalInvocationID.x, lane = gl_SubgroupInvocationID;
    uint v = src[g];
    for (uint i = lane; i < n; i += 32) v += src[gl_SubgroupID * n + i]; // expect: subgroup-size
    dst[g] = subgroupAdd(v);
}
