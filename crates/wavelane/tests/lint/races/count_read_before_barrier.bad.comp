#version 460
// Reads a counter that others are still adding to.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared uint count;

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    if (t == 0) count = 0;
    barrier();
    atomicAdd(count, v & 1);
    memoryBarrierShared();
    dst[g] = count; // expect: shared-race
}
