#version 460
// Keeps the largest float with a test and a store.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared float best;

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    if (t == 0) best = 0.0;
    barrier();
    if (uintBitsToFloat(v) > best) best = uintBitsToFloat(v); // expect: shared-race
    barrier();
    dst[g] = uint(best);
}
