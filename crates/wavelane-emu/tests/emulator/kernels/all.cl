// Kernels for checking the emulator against clang's code. Each has a twin of the same name in ../host/.
//
// The grid is 2 groups of 128. `in` holds three random words for each item, and a kernel writes rows of results.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define GROUP 128
#define ITEMS 256

#define KERNEL(name) \
    kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void name(global const uint *restrict in, global uint *restrict out)

#define LOCAL_ID __builtin_amdgcn_workitem_id_x()
#define GROUP_ID __builtin_amdgcn_workgroup_id_x()
#define ID (GROUP_ID * GROUP + LOCAL_ID)
#define LANE (LOCAL_ID % WAVE)
#define A in[ID]
#define B in[ITEMS + ID]
#define C in[2 * ITEMS + ID]
#define WIDE(high, low) ((ulong)(high) << 32 | (low))

#define PUT(row, value) out[(row) * ITEMS + ID] = (value)
#define PUT_FLOAT(row, value) PUT(row, __builtin_astype((float)(value), uint))
#define PUT_HALF(row, value) PUT(row, __builtin_astype((half)(value), ushort))
#define PUT_LONG(row, value) ({ ulong bits = (value); PUT(row, bits); PUT(row + 1, bits >> 32); })
#define PUT_DOUBLE(row, value) PUT_LONG(row, __builtin_astype((double)(value), ulong))

#define BARRIER() ({ \
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); \
    __builtin_amdgcn_s_barrier(); \
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"); \
})

#include "control.cl"
#include "float.cl"
#include "integer.cl"
#include "lanes.cl"
#include "memory.cl"
