#version 460
// Different members, components and bytes do not race.
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
struct Pair { uint low; uint high; };
shared Pair pairs[4];
shared uvec4 vector;
shared uint8_t bytes[4];

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    pairs[t].high = v;
    barrier();
    pairs[t].low = pairs[3 - t].high;
    vector[t] = v;
    bytes[t] = uint8_t(v);
    barrier();
    dst[g] = pairs[t ^ 1].low + vector.x + bytes[0];
}
