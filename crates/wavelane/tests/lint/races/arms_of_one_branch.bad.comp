#version 460
// One half writes while the other half reads.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared uint row[32];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    if (t < 32) row[t] = v;
    else dst[g] = row[t - 32]; // expect: shared-race
}
