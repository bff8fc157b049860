#version 460
// Every invocation stores its own value in one place.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared uint last;

void main() {
    uint g = gl_GlobalInvocationID.x;
    uint v = src[g];
    last = v; // expect: shared-race
    barrier();
    dst[g] = last;
}
