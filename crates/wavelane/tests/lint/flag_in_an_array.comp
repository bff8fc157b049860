#version 460
// A flag that shares an array is uniform only if no write can reach it.
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint data[]; };
#define T gl_LocalInvocationIndex
shared uint guarded[257], reached[257], fromData[257], bySize[513];

void main() {
    if (T == 0) guarded[256] = reached[256] = fromData[256] = bySize[512] = data[0];
    barrier();
    for (uint i = T; i < 256; i += 64) guarded[i] = 0;
    if (guarded[256] > 0) barrier();
    for (uint i = T; i <= 256; i += 64) reached[i] = 0; // expect: shared-race
    if (reached[256] > 0) barrier(); // expect: divergent-barrier
    barrier();
    atomicAdd(fromData[data[T]], 1);
    if (fromData[256] > 0) barrier(); // expect: divergent-barrier
    barrier();
    uint end = gl_SubgroupSize >= 8 ? 64 / gl_SubgroupSize * 64 : 512;
    for (uint i = T; i < end; i += 64) bySize[i] = 0;
    if (bySize[512] > 0) barrier();
}
