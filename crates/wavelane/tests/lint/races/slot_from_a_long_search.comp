#version 460
// The search returns from inside a loop that is too long to follow.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
layout(push_constant) uniform Params { uint n; };
shared uint row[64];
uint slot(uint key, uint count) { for (uint i = 0; i < count; ++i) { if (i == key) return i; } return 0; }

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    row[slot(t, n)] = v;
    barrier();
    dst[g] = row[t];
}
