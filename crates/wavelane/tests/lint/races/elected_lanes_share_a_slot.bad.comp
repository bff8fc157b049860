#version 460
// Every subgroup's sum goes to the workgroup's one slot.
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };

void main() {
    uint g = gl_GlobalInvocationID.x;
    uint v = src[g];
    uint sum = subgroupAdd(v);
    if (subgroupElect()) dst[gl_WorkGroupID.x] = sum; // expect: subgroup-size
}
