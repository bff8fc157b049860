#version 460
// Some data is safe for each of these: a permutation, and bins of one's own.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared uint scattered[64];
shared uint bins[256];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    scattered[v & 63] = t;
    for (uint i = 0; i < 4; ++i) bins[4 * t + i] = 0;
    bins[4 * t + (v & 3)] += 1;
    barrier();
    dst[g] = scattered[t] + bins[t];
}
