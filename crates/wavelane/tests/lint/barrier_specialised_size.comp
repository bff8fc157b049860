#version 460
// A specialisable size that is left at 1 stands for a real one.
layout(local_size_x_id = 0) in;
layout(push_constant) uniform Params { uint n; };

void main() {
    if (gl_LocalInvocationID.x < gl_WorkGroupSize.x) barrier();
    if (gl_GlobalInvocationID.x / gl_WorkGroupSize.x < n) barrier();
    if (gl_GlobalInvocationID.y < n) barrier();
    if (gl_GlobalInvocationID.x < n) barrier(); // expect: divergent-barrier
}
