#version 460
// How divergence travels through variables.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint data[]; };
layout(push_constant) uniform Params { uint n, m; };
#define T gl_LocalInvocationIndex
struct Pair { uint own, common_; };
uint flag;
Pair global;

void set(out uint x, uint value) { x = value; }
void bump(inout uint x) { if (T > 3) ++x; }
void raise() { flag = 1; }
uint pick(uint a, uint b, bool which) { return which ? a : b; }
uint sign_(uint x) { if (x > 4) return 1; return 0; }
Pair swap(Pair p) { return Pair(p.common_, p.own); }

void joins() {
    uint x = 0;
    if (T == 0) x = 1;
    if (x == 1) barrier(); // expect: divergent-barrier
    x = n;
    if (x == 1) barrier();
    if (T == 0) x = m; else x = m;
    if (T == 0) { data[0] = 1; x = 5; } else x = 5;
    if (x > n) barrier();
    x = T < 3 ? n : m;
    if (x == 1) barrier(); // expect: divergent-barrier
    uint trips = 0;
    while (data[trips] != T) ++trips;
    for (uint i = 0; i < trips; ++i) barrier(); // expect: divergent-barrier
    uint a = 0, b = 0, c = 0;
    for (uint i = 0; i < n; ++i) {
        if (c == 0) barrier(); // expect: divergent-barrier
        c = b; b = a; a = T;
    }
}

void composites() {
    uvec2 v = uvec2(T, n);
    if (v.y > 0) barrier();
    if (v.yx.y > 0) barrier(); // expect: divergent-barrier
    if ((v * 2 + 1).y > 9) barrier();
    if (any(greaterThan(v, uvec2(1)))) barrier(); // expect: divergent-barrier
    if (length(vec2(v)) > 3.0) barrier(); // expect: divergent-barrier
    uint list[3] = uint[](n, T, m);
    if (list[2] > 0) barrier();
    if (list[n] > 0) barrier(); // expect: divergent-barrier
    list[1] = 3;
    if (list[n] > 0) barrier();
    if (list[T % 3] > 0) barrier(); // expect: divergent-barrier
    list[T % 3] = 0;
    if (list[0] > 0) barrier(); // expect: divergent-barrier
    uint many[40];
    for (uint i = 0; i < 40; ++i) many[i] = n + i;
    if (many[m] > 0) barrier();
    many[m] = T;
    if (many[n] > 0) barrier(); // expect: divergent-barrier
}

void calls() {
    uint x;
    set(x, T);
    if (x > 0) barrier(); // expect: divergent-barrier
    set(x, n);
    if (x > 0) barrier();
    bump(x);
    if (x > 0) barrier(); // expect: divergent-barrier
    flag = n;
    if (m > 0) raise();
    if (flag > 0) barrier();
    if (T > 0) raise();
    if (flag > 0) barrier(); // expect: divergent-barrier
    if (pick(n, T, true) > 0) barrier();
    if (pick(n, T, false) > 0) barrier(); // expect: divergent-barrier
    if (sign_(n) > 0) barrier();
    if (sign_(T) > 0) barrier(); // expect: divergent-barrier
    global = swap(Pair(T, n));
    if (global.own > 0) barrier();
    if (global.common_ > 0) barrier(); // expect: divergent-barrier
}

void main() {
    joins();
    composites();
    calls();
}
