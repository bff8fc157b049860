#version 460
// Other data makes two invocations meet.
// options: --strict
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared uint scattered[64];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    scattered[v & 63] = t; // expect: shared-race
    barrier();
    dst[g] = scattered[t];
}
