#version 460
// Each shape of control flow, with a varying condition and with a uniform one.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint data[]; };
layout(push_constant) uniform Params { uint n; };
#define T gl_LocalInvocationIndex

void switches() {
    switch (T & 3) {
    case 0: data[0] = 1; break;
    case 1: barrier(); break; // expect: divergent-barrier
    default: data[1] = 1;
    }
    barrier();
    switch (n) {
    case 0: barrier();
    case 1: barrier(); break;
    default: if (T == 0) break; data[2] = 1;
    }
    barrier();
    switch (T) {
    case 0: data[3] = 1;
    default: barrier(); // expect: divergent-barrier
    }
    switch (n) {
    case 2: if (T == 0) break; barrier(); // expect: divergent-barrier
    }
}

void loops() {
    for (uint i = T; i < n; i += 64) barrier(); // expect: divergent-barrier
    for (uint i = T; i < 256; i += 64) barrier();
    for (uint i = T; i < 200; i += 64) barrier(); // expect: divergent-barrier
    for (uint i = T; i < n * 64; i += 64) barrier();
    for (uint i = n + T; i < 2 * n + T; i += n) barrier();
    for (uint base = 0; base < n; base += 64) {
        if (base + T < n) data[base + T] = 0;
        barrier();
    }
    uint k = 0;
    do { barrier(); } while (++k < T); // expect: divergent-barrier
    do { barrier(); } while (false);
    for (uint i = 0; i < n; ++i) {
        if (data[T] == 0) continue;
        barrier(); // expect: divergent-barrier
    }
    for (uint i = 0; i < n; ++i) {
        for (uint j = 0; j < T; ++j) if (data[j] == i) break;
        barrier();
    }
    for (uint i = 0; i < n; ++i) {
        barrier(); // expect: divergent-barrier
        if (T == 3) ++i;
    }
}

void returnInInnerLoop() {
    for (uint i = 0; i < n; ++i) {
        barrier(); // expect: divergent-barrier
        for (uint j = 0; j < 4; ++j) if (data[T + j] == 7) return;
    }
    barrier(); // expect: divergent-barrier
}

void uniformReturnUnderVaryingBranch() {
    if (T < 8) { if (n == 0) return; }
    barrier(); // expect: divergent-barrier
}

void barrierInBreakingBlock() {
    for (uint i = 0;; ++i) {
        if (i == T) { barrier(); break; } // expect: divergent-barrier; spirv-opt changes this
    }
}

bool first() { barrier(); return n > 0; } // expect: divergent-barrier
bool second() { barrier(); return n > 0; }

void shortCircuits() {
    if (T == 0 && first()) data[0] = 1;
    if (n == 0 || second()) data[1] = 1;
}

void main() {
    switches();
    loops();
    returnInInnerLoop();
    uniformReturnUnderVaryingBranch();
    barrierInBreakingBlock();
    shortCircuits();
    barrier();
}
