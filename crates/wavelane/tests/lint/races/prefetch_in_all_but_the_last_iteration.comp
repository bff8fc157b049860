#version 460
// Double buffering, with a count from the host.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
layout(push_constant) uniform Params { uint n; };
shared uint tiles[2][64];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    tiles[0][t] = v;
    barrier();
    for (uint k = 0; k < n; ++k) {
        if (k + 1 < n) tiles[(k + 1) & 1][t] = src[k * 64 + t];
        v += tiles[k & 1][63 - t];
        if (k + 1 < n) barrier();
    }
    tiles[n & 1][t] = v;
    barrier();
    dst[g] = tiles[n & 1][t ^ 1];
}
