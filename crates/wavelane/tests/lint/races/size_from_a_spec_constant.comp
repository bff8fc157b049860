#version 460
// The host sets the constant to the device's size.
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
layout(constant_id = 0) const uint SIZE = 32;
shared uint partial[128 / SIZE];

void main() {
    uint g = gl_GlobalInvocationID.x, lane = gl_SubgroupInvocationID;
    uint v = src[g];
    for (uint gap = SIZE / 2; gap > 0; gap >>= 1) v += subgroupShuffleXor(v, gap);
    if (lane == 0) partial[gl_SubgroupID] = v;
    barrier();
    for (uint i = 0; i < 128 / SIZE; ++i) v += partial[i];
    dst[g] = v;
}
