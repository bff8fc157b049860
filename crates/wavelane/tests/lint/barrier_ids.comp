#version 460
// What the workgroup's size says about ids.
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 16, local_size_y = 8) in;
layout(push_constant) uniform Params { uint n; };
layout(constant_id = 0) const uint LIMIT = 128;
layout(constant_id = 1) const bool FAST = true;
#define G gl_GlobalInvocationID
#define L gl_LocalInvocationID

void main() {
    if (G.z < n) barrier();
    if (G.y < n) barrier(); // expect: divergent-barrier
    if (G.x / 16 < n) barrier();
    if (G.x / 8 < n) barrier(); // expect: divergent-barrier
    if (G.x / 24 < n) barrier(); // expect: divergent-barrier
    if (G.x / 48 < n) barrier();
    if ((G.y >> 3) < n) barrier();
    if ((G.x & ~15u) < n) barrier();
    if ((G.x + 1) / 16 < n) barrier(); // expect: divergent-barrier
    if (G.x - L.x < n) barrier();
    if (G.x - L.y < n) barrier(); // expect: divergent-barrier
    if (G.x < n * 16) barrier();
    if (G.x <= n * 16) barrier(); // expect: divergent-barrier
    if (G.x < 1024) barrier();
    if (G.x < 1000) barrier(); // expect: divergent-barrier
    if (all(lessThan(G.xy / gl_WorkGroupSize.xy, uvec2(n)))) barrier();
    if (ivec2(G.xy).x / 16 < int(n)) barrier();
    if ((gl_WorkGroupID.x * 128 + gl_LocalInvocationIndex) / 128 < n) barrier();
    if (L.x < 16 && L.y < 8) barrier();
    if (L.x < 15) barrier(); // expect: divergent-barrier
    if (L.y * 16 + L.x < 128) barrier();
    if (L.x >= 16) barrier();
    if (int(L.x) - 1 >= 0) barrier(); // expect: divergent-barrier
    if (gl_LocalInvocationIndex / 128 == n) barrier();
    if (gl_LocalInvocationIndex < LIMIT) barrier();
    if (gl_LocalInvocationIndex < LIMIT / 2) barrier(); // expect: divergent-barrier
    if (FAST) barrier();
    if (gl_NumSubgroups > n || gl_SubgroupSize > n || gl_NumWorkGroups.x > n) barrier();
    if (gl_SubgroupID == 0) barrier(); // expect: divergent-barrier
    if (gl_SubgroupID < gl_NumSubgroups) barrier();
    if (subgroupAny(L.x == n)) barrier(); // expect: divergent-barrier
    if (subgroupElect()) barrier(); // expect: divergent-barrier
    if (subgroupBroadcastFirst(n) > 0) barrier();
    if (subgroupMax(L.x) > n) barrier(); // expect: divergent-barrier
    if (L.x * 0 == n) barrier();
}
