#version 460
// A pointer and an offset that are aligned only together, read at a uniform address.
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(buffer_reference, buffer_reference_align = 4) readonly restrict buffer Word { uint word; };
layout(push_constant) uniform Push { uint64_t odd_address; uint odd_offset; };
layout(binding = 1) restrict writeonly buffer Output { uint dst[]; };

void main() {
    dst[gl_LocalInvocationIndex] = Word(odd_address + odd_offset).word ^ Word(odd_address + 10).word;
}
