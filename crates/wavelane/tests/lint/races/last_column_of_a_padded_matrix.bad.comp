#version 460
// The columns of a matrix in a block lie further apart than their size.
#extension GL_EXT_shared_memory_block : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared Block { mat3 matrix; };

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    if (t == 0) matrix = mat3(float(v)); // expect: shared-race
    if (matrix[2][2] > 0.0) barrier(); // expect: divergent-barrier
}
