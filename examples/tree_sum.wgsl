// Sums 128 words. It lacks a barrier between the steps of the tree.
@group(0) @binding(0) var<storage, read_write> data: array<u32, 128>;
var<workgroup> sums: array<u32, 128>;

@compute @workgroup_size(128)
fn main(@builtin(local_invocation_index) lane: u32) {
    sums[lane] = data[lane];
    workgroupBarrier();
    for (var half = 64u; half > 0; half /= 2) {
        if lane < half {
            sums[lane] += sums[lane + half];
        }
    }
    if lane == 0 { data[0] = sums[0]; }
}
