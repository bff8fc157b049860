#version 460
// A tree whose width comes from the host has no barrier between its steps.
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
layout(push_constant) uniform Params { uint n; };
shared uint sums[128];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    sums[t] = v;
    barrier();
    for (uint span = n / 2; span > 0; span >>= 1) {
        if (t < span) sums[t] += sums[t + span]; // expect: shared-race
    }
    dst[g] = sums[t];
}
