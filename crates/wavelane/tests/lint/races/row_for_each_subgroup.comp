#version 460
// Each subgroup sums a row of its own, while there are rows.
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
layout(push_constant) uniform Params { uint n; uint m; };

void main() {
    uint g = gl_GlobalInvocationID.x, lane = gl_SubgroupInvocationID;
    uint v = src[g];
    uint row = gl_WorkGroupID.x * gl_NumSubgroups + gl_SubgroupID, sum = 0;
    for (uint i = lane; i < m; i += gl_SubgroupSize) sum += src[row * m + i];
    sum = subgroupAdd(sum);
    if (subgroupElect() && row < n) dst[row] = sum + v;
}
