#version 460
// The same, where the pipeline fixes the size.
// options: --subgroup-size 32
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared uint partial[4];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    uint sum = subgroupAdd(v);
    if (t % 32 == 0) partial[t / 32] = sum;
    barrier();
    if (t == 0) dst[gl_WorkGroupID.x] = partial[0] + partial[1] + partial[2] + partial[3];
}
