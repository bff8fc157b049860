#version 460
// Blocks of shared memory lie over one another.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shared_memory_block : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Input { uint src[]; };
layout(binding = 1) buffer Output { uint dst[]; };
shared Words { uint words[64]; };
shared Bytes { uint16_t skipped; uint8_t bytes[254]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    words[lane] = src[lane];
    barrier();
    dst[lane] = uint(bytes[lane * 3u]);
}
