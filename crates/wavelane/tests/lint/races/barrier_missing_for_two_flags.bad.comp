#version 460
// The race needs one flag set, and the other clear.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
layout(push_constant) uniform Params { uint n; uint m; };
shared uint row[64];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    row[t] = v;
    if (m != 0) barrier();
    if (n == 7) v += row[63 - t]; // expect: shared-race
    dst[g] = v;
}
