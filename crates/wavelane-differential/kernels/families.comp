#version 460
// The frame of the arithmetic test, which fills in the type and one line for each expression.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_integer_dot_product : require
// DEFINES
layout(local_size_x = 2, local_size_x_id = 0) in;
layout(constant_id = 1) const bool UNIFORM = false;
layout(binding = 0) readonly buffer Input { uvec2 operands[]; };
layout(binding = 1) writeonly buffer Output { uvec2 results[]; };

T operand(uint index) {
    uvec2 r = operands[(UNIFORM ? gl_WorkGroupID.x : gl_GlobalInvocationID.x) * 3u + index];
    return T(MAKE);
}

void put(uint row, T v) { results[gl_GlobalInvocationID.x * 64u + row] = uvec2(PACK); }

void main() {
    T a = operand(0u), b = operand(1u), c = operand(2u), whole;
    V3 p = V3(a, b, c), q = V3(c, a + T(1), b - T(2));
    uint high, low;
    int signed_high, signed_low, exponent;
// ROWS
}
