#version 460
layout(triangles) in;
layout(binding = 0) uniform sampler2D heights[8];
layout(push_constant) uniform Params { uint map; };
layout(location = 0) patch in uint layer;

void main() {
    gl_Position = texture(heights[map], gl_TessCoord.xy);
    gl_Position += texture(heights[layer], gl_TessCoord.xy); // expect: missing-nonuniform
}
