#version 460
// Each step that a small subgroup lacks is skipped or dropped.
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };

void main() {
    uint g = gl_GlobalInvocationID.x, lane = gl_SubgroupInvocationID;
    uint v = src[g];
    uint sum = v, scan = v;
    for (uint gap = 32; gap > 0; gap >>= 1) {
        if (gap < gl_SubgroupSize) sum += subgroupShuffleXor(sum, gap);
    }
    for (uint gap = 1; gap < 64; gap <<= 1) {
        uint left = subgroupShuffleUp(scan, gap);
        if (lane >= gap) scan += left;
    }
    uint far = subgroupShuffleXor(v, 32);
    dst[g] = sum + scan + (gl_SubgroupSize > 32 ? far : 0);
}
