#version 460
// One case of a switch lacks its barrier.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
layout(push_constant) uniform Params { uint n; };
shared uint row[64];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    row[t] = v;
    switch (n) {
    case 3: barrier(); v += row[t ^ 1]; break;
    case 17: v += row[t ^ 2]; break; // expect: shared-race
    default: barrier(); v += row[t ^ 4]; break;
    }
    dst[g] = v;
}
