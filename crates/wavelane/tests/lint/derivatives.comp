#version 460
#extension GL_NV_compute_shader_derivatives : require
layout(local_size_x = 8, local_size_y = 8) in;
layout(derivative_group_quadsNV) in;
layout(binding = 0) buffer Data { float data[]; };
layout(push_constant) uniform Params { uint n; };

void main() {
    float x = data[gl_LocalInvocationIndex];
    if (gl_WorkGroupID.x < n) x += dFdx(x);
    if (gl_LocalInvocationID.x < 4) x += dFdx(x);
    if (gl_LocalInvocationID.x < 3) x += dFdx(x); // expect: divergent-derivative
    if (gl_GlobalInvocationID.y / 2 < n) x += dFdy(x);
    if (gl_GlobalInvocationID.y < n) x += dFdy(x); // expect: divergent-derivative
    data[gl_LocalInvocationIndex] = x;
}
