#version 460
// The host keeps the two halves, and the rows, apart.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
layout(push_constant) uniform Params { uint n; uint m; };
shared uint both[128];
shared uint tile[256];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    both[t] = v;
    barrier();
    both[n + t] = both[63 - t];
    tile[t / 8 * m + t % 8] = v;
    barrier();
    dst[g] = both[t] + tile[t];
}
