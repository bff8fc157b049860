#version 460
// Each kind of descriptor, unmarked and marked.
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Storage { uint count; uint items[]; } storage[];
layout(binding = 1) uniform Uniforms { uvec4 v[4]; } uniforms[8];
layout(binding = 2, r32ui) uniform uimage2D images[];
layout(binding = 3) uniform usamplerBuffer texels[];
layout(binding = 4, r32ui) uniform uimageBuffer cells[];
layout(binding = 5) uniform utexture2D textures[];
layout(binding = 6) uniform sampler samplers[4];
layout(binding = 7) uniform usampler2D combined[];
layout(binding = 8) buffer Out { uint sums[]; };
#define N nonuniformEXT

void main() {
    uint i = sums[gl_LocalInvocationIndex], s = 0;
    s += storage[i].count; // expect: missing-nonuniform
    storage[i].items[1] = s; // expect: missing-nonuniform
    s += atomicAdd(storage[i].items[2], 1); // expect: missing-nonuniform
    s += storage[i].items.length(); // expect: missing-nonuniform
    s += uniforms[i].v[0].x; // expect: missing-nonuniform
    s += imageLoad(images[i], ivec2(0)).x; // expect: missing-nonuniform
    imageStore(images[i], ivec2(1), uvec4(s)); // expect: missing-nonuniform
    s += imageSize(images[i]).x; // expect: missing-nonuniform
    s += texelFetch(texels[i], 0).x; // expect: missing-nonuniform
    s += imageLoad(cells[i], 0).x; // expect: missing-nonuniform
    s += texelFetch(textures[i], ivec2(0), 0).x; // expect: missing-nonuniform
    s += textureLod(usampler2D(textures[0], samplers[i]), vec2(0), 0.0).x; // expect: missing-nonuniform
    s += textureSize(combined[i], 0).x; // expect: missing-nonuniform

    i = s;
    s += storage[N(i)].count;
    storage[N(i)].items[1] = s;
    s += atomicAdd(storage[N(i)].items[2], 1);
    s += storage[N(i)].items.length();
    s += uniforms[N(i)].v[0].x;
    s += imageLoad(images[N(i)], ivec2(0)).x;
    imageStore(images[N(i)], ivec2(1), uvec4(s));
    s += imageAtomicAdd(images[N(i)], ivec2(2), 1);
    s += imageSize(images[N(i)]).x;
    s += texelFetch(texels[N(i)], 0).x;
    s += imageLoad(cells[N(i)], 0).x;
    s += texelFetch(textures[N(i)], ivec2(0), 0).x;
    s += textureLod(N(usampler2D(textures[0], samplers[N(i)])), vec2(0), 0.0).x;
    s += textureSize(combined[N(i)], 0).x;
    s += texelFetch(combined[N(i)], ivec2(0), 0).x;
    s += textureGather(combined[N(i)], vec2(0)).x;
    s += storage[N(i) + 1].count;
    nonuniformEXT uint j = s;
    s += storage[j].count;

    s += storage[gl_WorkGroupID.x].items[i] + uniforms[2].v[i].x;
    for (uint k = 0; k < i; ++k) s += storage[k].count;
    sums[gl_LocalInvocationIndex] = s;
}
