#version 460
// options: --strict
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint data[]; };
layout(push_constant) uniform Params { uint n; };
#define T gl_LocalInvocationIndex

void leaves(uint x) { if (x == 0) return; data[x] = 1; }

void main() {
    if (T == 0) data[0] = 1;
    barrier();
    for (uint i = 0; i < n; ++i) {
        if (T == i) data[i] = 1;
        barrier();
    }
    for (uint i = 0; i < n; ++i) {
        barrier(); // expect: divergent-barrier
        if (T == i) continue;
        data[i] = 2;
    }
    barrier();
    for (uint i = 0; i < n; ++i) if (data[i] == T) break;
    leaves(n);
    barrier();
    if (n > 0) {
        leaves(T);
        barrier(); // expect: divergent-barrier; spirv-opt changes this
    }
    barrier();
}
