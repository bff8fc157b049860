#version 460
// Which loads give the whole workgroup one value.
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Work { uint count; uint items[]; };
layout(binding = 1) buffer Unwritten { uint limit; };
layout(binding = 2) buffer Counter { uint next; };
layout(binding = 3) uniform Table { uvec4 table[16]; };
layout(binding = 4, r32ui) uniform readonly uimage2D plan;
layout(binding = 5, r32ui) uniform uimage2D state;
layout(binding = 6) uniform usampler2D lookup;
layout(buffer_reference) readonly buffer Constant { uint value; };
layout(buffer_reference) buffer Mutable { uint value; uint other; };
layout(buffer_reference, buffer_reference_align = 4) buffer Row { uint elements[]; };
layout(push_constant) uniform Params { Constant constant; Mutable mutable_; Row row, nextRow; };
#define T gl_LocalInvocationIndex
shared uint job, early, late, cells[64], inHelper;

void sync() { memoryBarrierShared(); barrier(); }
uint share(uint value) {
    if (T == 0) inHelper = value;
    sync();
    uint result = inHelper;
    sync();
    return result;
}

void buffers() {
    items[T] = 1;
    if (count > 0) barrier();
    if (limit > 0) barrier();
    if (items[0] > 0) barrier(); // expect: divergent-barrier
    if (atomicAdd(next, 1) > 0) barrier(); // expect: divergent-barrier
    if (next > 0) barrier(); // expect: divergent-barrier
    if (table[gl_WorkGroupID.x].x > 0) barrier();
    if (table[T].x > 0) barrier(); // expect: divergent-barrier
    if (items.length() > 9) barrier();
    if (imageLoad(plan, ivec2(gl_WorkGroupID)).x > 0) barrier();
    if (imageLoad(plan, ivec2(T)).x > 0) barrier(); // expect: divergent-barrier
    imageStore(state, ivec2(T), uvec4(1));
    if (imageLoad(state, ivec2(0)).x > 0) barrier(); // expect: divergent-barrier
    if (imageSize(state).x > 9) barrier();
    if (texelFetch(lookup, ivec2(0), 0).x > 0) barrier();
    if (constant.value > 0) barrier();
    mutable_.value = T;
    if (mutable_.value > 0) barrier(); // expect: divergent-barrier
    nextRow.elements[0] = T;
    if (row.elements[1] > 0) barrier(); // expect: divergent-barrier
}

void sharedMemory() {
    if (T == 0) early = 1; // expect: shared-race
    if (early > 0) barrier(); // expect: divergent-barrier
    barrier();
    if (late > 0) barrier(); // expect: divergent-barrier
    late = T; // expect: shared-race
    cells[T] = items[T];
    barrier();
    if (cells[0] > 0) barrier();
    if (cells[T] > 0) barrier(); // expect: divergent-barrier
    if (share(items[T]) > 0) barrier();
    for (;;) {
        if (T == 0) job = atomicAdd(next, 1);
        barrier();
        if (job >= limit) break;
        items[job] = 0;
        barrier();
    }
}

uint notShared;

void setByOne() {
    uint local;
    if (T == 0) local = notShared = limit;
    barrier();
    if (local > 0) barrier(); // expect: divergent-barrier, but spirv-opt changes this
    if (notShared > 1) barrier(); // expect: divergent-barrier, but spirv-opt changes this
}

void main() {
    setByOne();
    buffers();
    sharedMemory();
}
