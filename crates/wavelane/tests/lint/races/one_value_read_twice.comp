#version 460
// Both writes copy the same shared word.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared uint a, b;

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    if (t == 0) a = v;
    barrier();
    b = a;
    if (t == 1) b = a;
    barrier();
    dst[g] = b;
}
