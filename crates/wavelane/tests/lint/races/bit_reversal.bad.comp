#version 460
// The first pass of a Fourier transform.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared uint row[64];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    row[bitfieldReverse(t) >> 26] = v;
    dst[g] = row[t]; // expect: shared-race
}
