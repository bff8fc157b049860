#version 460
// Specialisation constants of each type, in expressions, array lengths and the workgroup size.
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int OFFSET = 1;
layout(constant_id = 2) const float SCALE = 1.0;
layout(constant_id = 3) const bool FLAG = false;
layout(constant_id = 4) const uint64_t WIDE = 0ul;
const uint LENGTH = gl_WorkGroupSize.x / 16u + (FLAG && OFFSET < 0 ? 3u : 1u);
layout(binding = 1) buffer Output { uint dst[]; };

void main() {
    uint lane = gl_LocalInvocationIndex, table[LENGTH];
    for (uint index = 0u; index < LENGTH; index++) table[index] = index * index;
    dst[lane] = table[lane % LENGTH] + uint(OFFSET / 2) + uint(SCALE * 4.0) + uint(WIDE >> 32);
}
