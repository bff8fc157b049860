#version 460
// The refill meets the reads of the iteration before.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
layout(push_constant) uniform Params { uint n; };
shared uint tile[64];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    for (uint k = 0; k < n; k++) {
        if (k % 16 == 0) {
            tile[t] = src[k + t]; // expect: shared-race
            barrier();
        }
        v += tile[k % 16];
    }
    dst[g] = v;
}
