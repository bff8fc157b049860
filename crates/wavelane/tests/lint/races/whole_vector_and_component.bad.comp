#version 460
// A read of the whole vector meets the writes of its components.
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared uvec4 vector;

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    vector[t] = v;
    uvec4 all = vector; // expect: shared-race
    dst[g] = all.x + all.w;
}
