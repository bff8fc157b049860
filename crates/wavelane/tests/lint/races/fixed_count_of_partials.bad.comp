#version 460
// Has room for every size, but adds up four entries.
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared uint partial[16];

void main() {
    uint g = gl_GlobalInvocationID.x;
    uint v = src[g];
    uint sum = subgroupAdd(v);
    if (subgroupElect()) partial[gl_SubgroupID] = sum;
    barrier();
    uint total = 0;
    for (uint i = 0; i < 4; ++i) total += partial[i]; // expect: subgroup-size
    dst[g] = total;
}
