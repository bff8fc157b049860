#version 460
// Two blocks are views of the same bytes.
#extension GL_EXT_shared_memory_block : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared Words { uint words[128]; };
shared Pairs { uvec2 pairs[64]; };

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    pairs[t] = uvec2(v);
    dst[g] = words[t]; // expect: shared-race
}
