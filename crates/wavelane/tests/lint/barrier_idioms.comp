#version 460
// Patterns from real kernels.
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint data[]; };
layout(binding = 1) buffer Written { uint viaOne; };
layout(binding = 1) readonly buffer Alias { uint viaOther; };
layout(binding = 2) volatile buffer Status { uint status; };
layout(push_constant) uniform Params { uint n; };
struct State { uint done; uint scratch[64]; };
shared State state;
shared uint sums[64], scan[64], changed, again;
#define T gl_LocalInvocationIndex

void reduction() {
    sums[T] = data[T];
    barrier();
    for (uint s = 32; s > 0; s >>= 1) {
        if (T < s) sums[T] += sums[T + s];
        barrier();
    }
    if (sums[0] > n) barrier();
}

void barriersInsideTheLoopOnly() {
    scan[T] = data[T];
    for (uint s = 1; s < 64; s *= 2) {
        barrier();
        uint left = T >= s ? scan[T - s] : 0;
        barrier();
        scan[T] += left;
        barrier();
    }
    if (scan[63] > n) barrier();
    barrier();
    scan[T] = data[T]; // expect: shared-race
    for (uint s = 1; s < n; s *= 2) barrier();
    if (scan[63] > n) barrier(); // expect: divergent-barrier
}

void untilNothingChanges() {
    bool more;
    do {
        if (T == 0) changed = 0;
        barrier();
        if (data[T] > n) changed = 1;
        barrier();
        more = changed != 0;
        barrier();
    } while (more);
    do {
        if (T == 0) again = 0; // expect: shared-race
        barrier(); // expect: divergent-barrier
        if (data[T] > n) again = 1;
        barrier(); // expect: divergent-barrier
    } while (again != 0);
}

void main() {
    reduction();
    barriersInsideTheLoopOnly();
    untilNothingChanges();
    if (T == 0) state.done = data[0];
    barrier();
    state.scratch[T] = T;
    if (state.done != 0) barrier();
    viaOne = T;
    if (viaOther > 0) barrier(); // expect: divergent-barrier
    if (status > 0) barrier(); // expect: divergent-barrier
    if (T == 0) controlBarrier(gl_ScopeSubgroup, gl_ScopeWorkgroup, 0, 0);
    if (T == 0) controlBarrier(gl_ScopeWorkgroup, gl_ScopeSubgroup, 0, 0); // expect: divergent-barrier
    if (uint64_t(gl_GlobalInvocationID.x) / 64 < n) barrier();
    if (gl_GlobalInvocationID.x < ((n + 63) & ~63u)) barrier();
    if (gl_GlobalInvocationID.x < (n + 63) / 64 * 64) barrier();
    if (gl_GlobalInvocationID.x < gl_NumWorkGroups.x * 64) barrier();
    if (gl_GlobalInvocationID.x - gl_GlobalInvocationID.x % 64 < n) barrier();
    if (gl_GlobalInvocationID.x - T < n) barrier();
    if (min(T, 64u) < 64 && max(T, 64u) == 64) barrier();
    if (T % 2 < 2) barrier();
    if (T - T == n) barrier();
    for (uint i = gl_GlobalInvocationID.x; i < n * 64; i += gl_NumWorkGroups.x * 64) barrier();
    for (uint i = gl_GlobalInvocationID.x; i < n; i += gl_NumWorkGroups.x * 64) barrier(); // expect: divergent-barrier
    for (int i = int(T); i < 128; i += 64) barrier();
}
