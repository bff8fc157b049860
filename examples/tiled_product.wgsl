// C = A * B for square matrices of halves in row-major order, with sums in singles. Each workgroup is one subgroup, and
// makes 32 x 32 of C from four 16 x 16 tiles, so each tile that it loads serves two products.
enable f16, wgpu_cooperative_matrix;

// A multiple of 32. Dispatch SIZE / 32 by SIZE / 32 workgroups.
override SIZE: u32 = 64;
// The subgroup size.
override LANES: u32 = 32;

@group(0) @binding(0) var<storage, read> a: array<f16>;
@group(0) @binding(1) var<storage, read> b: array<f16>;
@group(0) @binding(2) var<storage, read_write> c: array<f32>;

alias TileA = coop_mat16x16<f16, A>;
alias TileB = coop_mat16x16<f16, B>;
alias Sum = coop_mat16x16<f32, C>;

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3u) {
    let corner = 32 * group.xy;
    var sums: array<Sum, 4>;
    for (var k = 0u; k < SIZE; k += 16) {
        for (var tile = 0u; tile < 4; tile++) {
            let start = corner + 16 * vec2(tile % 2, tile / 2);
            let left = coopLoadT<TileA>(&a[start.y * SIZE + k], SIZE);
            let right = coopLoadT<TileB>(&b[k * SIZE + start.x], SIZE);
            sums[tile] = coopMultiplyAdd(left, right, sums[tile]);
        }
    }
    for (var tile = 0u; tile < 4; tile++) {
        let start = corner + 16 * vec2(tile % 2, tile / 2);
        coopStoreT(sums[tile], &c[start.y * SIZE + start.x], SIZE);
    }
}
