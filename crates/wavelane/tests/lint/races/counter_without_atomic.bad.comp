#version 460
// Counts the odd words with a plain increment.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared uint count;

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    if (t == 0) count = 0;
    barrier();
    if ((v & 1) != 0) count += 1; // expect: shared-race
    barrier();
    dst[g] = count;
}
