#version 450
// Transposes a 256 x 256 matrix, badly: `run --profile` finds a bank conflict and a scattered store.
layout(local_size_x = 32, local_size_y = 32) in;
layout(binding = 0) readonly buffer Input { float a[]; };
layout(binding = 1) writeonly buffer Output { float b[]; };
shared float tile[32][32];

void main() {
    uvec2 lane = gl_LocalInvocationID.xy, id = gl_GlobalInvocationID.xy;
    tile[lane.x][lane.y] = a[id.y * 256 + id.x];
    barrier();
    b[id.x * 256 + id.y] = tile[lane.x][lane.y];
}
