#version 460
layout(triangles, invocations = 4) in;
layout(points, max_vertices = 3) out;
layout(binding = 0) uniform View { mat4 transform; } views[4];
layout(push_constant) uniform Params { vec4 offsets[4]; };

void main() {
    for (int i = 0; i < 3; ++i) {
        gl_Position = views[i].transform * gl_in[i].gl_Position + offsets[i];
        gl_Position += views[gl_InvocationID].transform[0]; // expect: missing-nonuniform
        gl_Position += offsets[gl_PrimitiveIDIn & 3]; // expect: divergent-operand
        EmitVertex();
    }
}
