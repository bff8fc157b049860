#version 460
// Most invocations own no entry of the table, so no index is safe for them.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared uint table[16];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    if (t < 16) table[t] = t * t;
    dst[g] = table[v & 15]; // expect: shared-race
}
