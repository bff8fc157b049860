#version 460
// One patch's invocations share the barrier.
layout(vertices = 3) out;
layout(binding = 0) uniform sampler2D heights[8];
layout(location = 0) in vec2 uv[];

void main() {
    gl_out[gl_InvocationID].gl_Position = textureLod(heights[gl_InvocationID], uv[0], 0.0); // expect: missing-nonuniform
    barrier();
    gl_TessLevelInner[0] = textureLod(heights[gl_PrimitiveID & 7], uv[0], 0.0).x; // expect: missing-nonuniform
}
