#version 460
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_EXT_terminate_invocation : require
layout(binding = 0) uniform sampler2D color;
layout(binding = 1) uniform sampler2DShadow shadow;
layout(binding = 2) uniform Params { uint n; float cut; };
layout(binding = 3) readonly buffer Materials { uint flags[]; };
layout(input_attachment_index = 0, binding = 4) uniform subpassInput previous;
layout(location = 0) in vec2 uv;
layout(location = 1) flat in uint material;
layout(location = 2) in Block { flat uint kind; float depth; } block;
layout(location = 0) out vec4 result;

vec4 early(float x) {
    if (x < 0.0) return vec4(0.0);
    return texture(color, uv); // expect: divergent-derivative
}
vec4 earlyUniform(float x) {
    if (x < 0.0) return vec4(0.0);
    return texture(color, uv);
}
void clip(float x) { if (x < 0.0) terminateInvocation; }

void main() {
    result = early(uv.x) + earlyUniform(cut);
    result += texture(color, uv);
    if (uv.x > 0.5) {
        result += textureLod(color, uv, 0.0) + textureGrad(color, uv, uv, uv);
        result += texelFetch(color, ivec2(uv), 0) + textureGather(color, uv) + vec4(textureSize(color, 0), 0, 0);
        result += texture(color, uv, 1.0); // expect: divergent-derivative
        result += textureProj(color, vec3(uv, 2.0)); // expect: divergent-derivative
        result += textureOffset(color, uv, ivec2(1)); // expect: divergent-derivative
        result.x += texture(shadow, vec3(uv, 0.5)); // expect: divergent-derivative
        result.xy += textureQueryLod(color, uv); // expect: divergent-derivative
        result.xy += fwidth(uv); // expect: divergent-derivative
        result.xy += dFdxCoarse(uv); // expect: divergent-derivative
    }
    result += uv.y > 0.5 ? texture(color, uv * 2.0) : vec4(0.0); // expect: divergent-derivative
    if (uv.y > 0.2 && texture(color, uv * 3.0).a > 0.5) result.x += 1.0; // expect: divergent-derivative
    if (gl_FrontFacing) result += texture(color, uv * 4.0);
    if (gl_PrimitiveID > 4) result += texture(color, uv * 5.0);
    if (flags[material] != 0) result += texture(color, uv * 6.0);
    if (block.kind != 0) result += texture(color, uv * 7.0);
    if (block.depth > 0.0) result += texture(color, uv * 8.0); // expect: divergent-derivative
    if (gl_FragCoord.x > 9.0) result += texture(color, uv * 9.0); // expect: divergent-derivative
    if (!gl_HelperInvocation) result += texture(color, uv * 10.0); // expect: divergent-derivative
    if (subpassLoad(previous).x > 0.0) result += texture(color, uv * 11.0); // expect: divergent-derivative
    if (texelFetch(color, ivec2(material), 0).x > 0.0) result += texture(color, uv * 12.0);
    if (dFdx(uv.x) > 0.0) result += texture(color, uv * 13.0); // expect: divergent-derivative
    if (result.x > 0.0) result += texture(color, uv * 14.0); // expect: divergent-derivative
    for (uint i = 0; i < material; ++i) result += texture(color, uv + i);
    for (uint i = 0; i < n; ++i) {
        if (uv.x > i) continue;
        result += texture(color, uv - i); // expect: divergent-derivative
    }
    if (uv.x < cut) demote;
    result += texture(color, uv * 15.0);
    if (helperInvocationEXT()) result += texture(color, uv * 16.0); // expect: divergent-derivative
    clip(cut);
    if (material == 9) terminateInvocation;
    result += texture(color, uv * 17.0);
    for (uint i = 0; i < n; ++i) {
        result += texture(color, uv * i); // expect: divergent-derivative
        clip(result.a);
    }
    result += texture(color, uv * 18.0); // expect: divergent-derivative
}
