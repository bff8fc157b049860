#version 460
// Misses a key that lanes 32 and up hold.
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
layout(push_constant) uniform Params { uint n; };

void main() {
    uint g = gl_GlobalInvocationID.x;
    uint v = src[g];
    dst[g] = findLSB(subgroupBallot(v == n).x); // expect: subgroup-size
}
