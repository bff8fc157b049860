#version 460
// Atomics on buffers and shared memory, used so that their order cannot show.
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_atomic_float2 : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 96) in;
layout(binding = 0) readonly buffer Input { uint src[]; };
layout(binding = 1) buffer Output { uint words[512]; int ints[16]; float floats[16]; uint64_t longs[16]; int64_t signed_longs[16]; };
shared uint tally[8];
shared int extreme[2];
shared float sum;
shared uint64_t wide;

void main() {
    uint id = gl_GlobalInvocationID.x, lane = gl_LocalInvocationIndex, x = src[id], group = gl_WorkGroupID.x;
    if (lane < 8u) tally[lane] = 0u;
    if (lane == 9u) { extreme = int[](0, 0); sum = 0.0; wide = 0ul; }
    barrier();
    atomicAdd(tally[x & 3u], x);
    atomicXor(tally[4], atomicAdd(tally[5], 1u) * 77u);
    if (atomicCompSwap(tally[6], 0u, 7u) == 0u) atomicOr(tally[7], 1u << group);
    atomicMin(extreme[0], int(x));
    atomicMax(extreme[1], int(x));
    atomicAdd(sum, float(x & 63u));
    atomicAdd(wide, uint64_t(x) << 8);
    barrier();
    if (lane < 8u) words[16u + group * 8u + lane] = tally[lane];
    if (lane == 0u) { ints[8u + group] = extreme[0] ^ extreme[1]; floats[8u + group] = sum; longs[8u + group] = wide; }

    atomicMax(words[x % 3u], x);
    atomicOr(words[3], x & 0x0f0f0f0fu & src[id + 1u]);
    atomicXor(words[4], atomicAdd(words[5], 3u) * 31u);
    atomicMin(ints[x & 1u], int(x));
    atomicAdd(floats[x & 3u], float(x >> 28));
    atomicMax(floats[4], float(x));
    atomicMin(floats[5], -float(x));
    atomicAdd(longs[0], uint64_t(x) * 1000ul);
    atomicMax(longs[1], uint64_t(x) << 20);
    atomicMin(signed_longs[0], int64_t(int(x)) << 9);
    atomicStore(words[128u + id], x, gl_ScopeDevice, 0, 0);
    uint old = atomicExchange(words[128u + id], ~x);
    atomicCompSwap(words[128u + id], lane % 2u == 0u ? ~x : 5u, old + 1u);
    atomicAnd(words[128u + id], atomicLoad(words[128u + id], gl_ScopeDevice, 0, 0) >> 1);
}
