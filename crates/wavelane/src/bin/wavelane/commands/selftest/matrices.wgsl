// A tiled product of cooperative matrices, launched as the kernels of kernels.wgsl are. Each workgroup multiplies 32 x 64
// by 64 x 32. The factors are small, whole and not negative, so every sum is exact on hardware too.
enable f16, wgpu_cooperative_matrix;

@group(0) @binding(0) var<storage, read> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<f32>;

// A by rows, and then B by columns.
var<workgroup> factors: array<f16, 4096>;

@compute @workgroup_size(128)
fn tiled_product(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) local: u32,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(num_subgroups) subgroups: u32,
) {
    let number = 2 * group.y + group.x;
    for (var at = local; at < 4096; at += 128) {
        factors[at] = f16((input[(300 * number + at / 8) % 1536] >> (4 * (at % 8))) & 15);
    }
    workgroupBarrier();
    for (var tile = subgroup; tile < 4; tile += subgroups) {
        let corner = 16 * vec2(tile % 2, tile / 2);
        var sum = coop_mat16x16<f32, C>();
        for (var k = 0u; k < 64; k += 16) {
            let a = coopLoadT<coop_mat16x16<f16, A>>(&factors[64 * corner.y + k], 64);
            let b = coopLoad<coop_mat16x16<f16, B>>(&factors[2048 + 64 * corner.x + k], 64);
            sum = coopMultiplyAdd(a, b, sum);
        }
        coopStoreT(sum, &output[1024 * number + 32 * corner.y + corner.x], 32);
    }
}
