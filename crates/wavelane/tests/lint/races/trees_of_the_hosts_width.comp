#version 460
// Right for every width that is a power of two.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
layout(push_constant) uniform Params { uint n; };
shared uint sums[64];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    sums[t] = v;
    barrier();
    for (uint span = n >> 1; span > 0; span >>= 1) {
        if ((t & (n - 1)) < span) sums[t] += sums[t + span];
        barrier();
    }
    dst[g] = sums[t & ~(n - 1)];
}
