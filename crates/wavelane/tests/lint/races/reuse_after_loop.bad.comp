#version 460
// The last iteration's reads meet the write after the loop.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
layout(push_constant) uniform Params { uint n; };
shared uint tile[64];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    for (uint k = 0; k < n; ++k) {
        barrier();
        tile[t] = src[k * 64 + t];
        barrier();
        v += tile[63 - t];
    }
    tile[t] = v; // expect: shared-race
    barrier();
    dst[g] = tile[t ^ 1];
}
