#version 460
// The widest workgroup, with the barrier missing after the last step.
layout(local_size_x = 1024) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared uint sums[1024];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    sums[t] = v;
    for (uint gap = 1; gap < 1024; gap <<= 1) {
        barrier();
        if (t >= gap) v += sums[t - gap];
        barrier();
        sums[t] = v;
    }
    dst[g] = sums[1023] - v; // expect: shared-race
}
