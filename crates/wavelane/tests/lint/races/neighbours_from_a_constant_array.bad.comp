#version 460
// The offsets of a stencil come from a local array.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared uint line[66];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    int offsets[3] = int[](0, -1, 1);
    line[t + 1] = v;
    for (int i = 0; i < 3; ++i) v += line[int(t) + 1 + offsets[i]]; // expect: shared-race
    dst[g] = v;
}
