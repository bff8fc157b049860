#version 460
// A fence and an atomic hand the row to the last invocation.
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) buffer Dst { uint dst[]; };
shared uint row[64];
shared uint done;

void main() {
    uint t = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
    uint v = src[g];
    if (t == 0) done = 0;
    barrier();
    row[t] = v;
    if (atomicAdd(done, 1, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease) == 63) {
        for (uint i = 0; i < 64; ++i) dst[i] = row[i];
    }
}
