// Reverses each run of 64 numbers. It has a bug, which `wavelane check` finds.

@group(0) @binding(0) var<storage, read_write> data: array<f32>;
var<workgroup> tile: array<f32, 64>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    if id.x >= arrayLength(&data) { return; }
    tile[lane] = data[id.x];
    workgroupBarrier();
    data[id.x] = tile[63 - lane];
}
