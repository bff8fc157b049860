#version 460
layout(local_size_x = 64) in;
layout(push_constant) uniform Push { uint count; };
layout(binding = 0) buffer Data { uint data[]; };

void main() {
    uint trips;
    if (gl_LocalInvocationIndex == 0) {
        data[0] = 1;
        trips = count;
    }
    for (uint trip = 0; trip < trips; trip++) {
        barrier(); // expect: divergent-barrier
    }
}
