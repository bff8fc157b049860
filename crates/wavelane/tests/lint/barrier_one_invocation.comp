#version 460
// A workgroup of one cannot part.
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint data[]; };

void main() {
    if (atomicAdd(data[gl_GlobalInvocationID.x], 1) == 0) return;
    barrier();
}
