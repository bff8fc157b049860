#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform sampler2D maps[];
layout(push_constant) uniform Params { uint sky; };
layout(shaderRecordEXT) buffer Record { uint own; };
layout(location = 0) rayPayloadInEXT Payload { vec4 color; uint next; } payload;
hitAttributeEXT vec2 uv;

void main() {
    payload.color = texture(maps[sky], uv);
    payload.color += texture(maps[gl_InstanceCustomIndexEXT], uv); // expect: missing-nonuniform
    payload.color += texture(maps[own], uv); // expect: missing-nonuniform
    payload.color += texture(maps[payload.next], uv); // expect: missing-nonuniform
    payload.color += texture(maps[nonuniformEXT(gl_GeometryIndexEXT)], uv);
}
