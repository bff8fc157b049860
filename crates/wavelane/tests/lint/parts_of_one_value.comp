#version 460
// Two parts of one uniform value are not equal, so a divergent choice between them is divergent.
layout(local_size_x = 64) in;
layout(push_constant) uniform Params { uvec2 size; };
layout(binding = 0) uniform usampler2D counts;

void components() {
    uvec2 both = size;
    uint chosen;
    if (gl_LocalInvocationIndex < 5) chosen = both.x; else chosen = both.y;
    if (chosen > 0) barrier(); // expect: divergent-barrier
}

void channels() {
    uvec4 texel = texelFetch(counts, ivec2(0), 0);
    uint chosen;
    if (gl_LocalInvocationIndex < 5) chosen = texel.r; else chosen = texel.g;
    if (chosen > 0) barrier(); // expect: divergent-barrier
}

void elements() {
    uint list[20];
    for (uint i = 0; i < 20; ++i) list[i] = size.x * i;
    uint chosen;
    if (gl_LocalInvocationIndex < 5) chosen = list[0]; else chosen = list[1];
    if (chosen > 0) barrier(); // expect: divergent-barrier
}

void main() {
    components();
    channels();
    elements();
}
