#version 460
// Each key's rank is a place of its own, and the first rank elects one invocation.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared uint keys[64], sorted[64], least;

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    keys[t] = v;
    barrier();
    uint rank = 0;
    for (uint i = 0; i < 64; ++i) {
        if (keys[i] < v || (keys[i] == v && i < t)) rank++;
    }
    sorted[rank] = v;
    if (rank == 0) least = v;
    barrier();
    dst[g] = sorted[t] - least;
}
