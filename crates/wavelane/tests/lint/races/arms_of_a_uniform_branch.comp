#version 460
// The whole workgroup takes one arm.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
layout(push_constant) uniform Params { uint n; };
shared uint row[64];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    row[t] = v;
    barrier();
    if (n > 3) row[t] = 0;
    else dst[g] = row[63 - t];
}
