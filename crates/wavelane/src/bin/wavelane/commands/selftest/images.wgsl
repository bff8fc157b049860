// Images in their linear layout, launched as the kernels of kernels.wgsl are. images.rs gives their sizes and texels.
// Odd sides put each level where only the right rules find it.
enable wgpu_binding_array;

const INVOCATIONS = 512u;

@group(0) @binding(0) var<storage, read> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> output: array<u32>;

@group(1) @binding(0) var row: texture_1d<u32>;
@group(1) @binding(1) var layers: texture_2d_array<f32>;
@group(1) @binding(2) var volume: texture_3d<u32>;
@group(1) @binding(3) var tile: texture_2d<f32>;
@group(1) @binding(4) var cube: texture_cube<f32>;
@group(1) @binding(5) var depths: texture_depth_2d;
@group(1) @binding(6) var pair: binding_array<texture_2d<u32>, 2>;

@group(2) @binding(0) var nearest_mirrored: sampler;
@group(2) @binding(1) var linear_repeated: sampler;
@group(2) @binding(2) var white_border: sampler;
@group(2) @binding(3) var less: sampler_comparison;

// These have a texel for each invocation.
@group(3) @binding(0) var colours: texture_storage_2d<rgba8unorm, write>;
@group(3) @binding(1) var sums: texture_storage_3d<r32uint, atomic>;

struct Place {
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) local: u32,
}

var<private> id: u32;

fn start(place: Place) -> vec3u {
    id = (place.group.y * 2 + place.group.x) * 128 + place.local;
    return vec3(input[id], input[INVOCATIONS + id], input[2 * INVOCATIONS + id]) >> vec3(8);
}

fn put(row: u32, value: u32) {
    output[row * INVOCATIONS + id] = value;
}

// The channels of sampled images are multiples of 64, and every blend below gives a multiple of 8. Rounding to that
// leaves out the last bits, which are the hardware's own.
fn put_colour(row: u32, colour: vec4f) {
    put(row, pack4xU8(vec4u(round(colour * (255.0 / 8)))));
}

@compute @workgroup_size(128)
fn image_loads(place: Place) {
    let r = start(place);
    let level = r.z % textureNumLevels(layers);
    let size = textureDimensions(layers, level);
    put(0, size.x | size.y << 8 | textureNumLayers(layers) << 16 | textureNumLevels(layers) << 24);
    put_colour(1, textureLoad(layers, r.xy % size, (r.z >> 8) % 3, level));
    let deep = r.z % textureNumLevels(volume);
    put(2, textureLoad(volume, (r >> vec3(4)) % textureDimensions(volume, deep), deep).x);
    put(3, textureLoad(row, r.x % textureDimensions(row), 0).x);
    put(4, textureLoad(pair[r.z & 1], r.xy % 5, 0).x);
    // Many of these lie outside the image.
    put_colour(5, textureLoad(layers, vec2i(r.xy % 48) - 4, r.z & 3, 0));
}

@compute @workgroup_size(128)
fn image_samples(place: Place) {
    let r = start(place);
    let texel = vec2f(r.xy % 96) - 32;
    let level = r.z % 3;
    let centre = (texel + 0.5) / vec2f(textureDimensions(layers, level));
    put_colour(0, textureSampleLevel(layers, nearest_mirrored, centre, (r.z >> 8) % 3, f32(level)));

    let step = 1 / vec2f(textureDimensions(tile));
    let corner = texel * step;
    put_colour(1, textureSampleLevel(tile, linear_repeated, corner + vec2(0.25, 0) * step, 0));
    put_colour(2, textureSampleLevel(tile, linear_repeated, 2 * corner, 0.5));
    let inside = corner + 0.5 * step;
    put_colour(3, textureSampleLevel(tile, white_border, inside / 4 + step / 16, 0));
    put_colour(4, textureSampleLevel(tile, nearest_mirrored, inside, 0, vec2(3, -2)));
    put_colour(5, textureSampleGrad(tile, nearest_mirrored, inside, vec2(4 * step.x, 0), vec2(0, step.y)));
    put_colour(6, textureGather(1, tile, linear_repeated, corner));

    // The middle of a texel, on any face.
    let toward = vec3((vec2f(r.xy & vec2(7)) - 3.5) / 4, select(1.0, -1.0, (r.z & 1) == 0));
    let direction = array(toward, toward.zxy, toward.yzx)[(r.z >> 1) % 3];
    put_colour(7, textureSampleLevel(cube, nearest_mirrored, direction, 0));
    put(8, u32(round(textureSampleCompareLevel(depths, less, inside, f32(r.z & 255) / 256 + 0.0005))));
}

@compute @workgroup_size(128)
fn image_stores(place: Place) {
    let r = start(place);
    textureStore(colours, vec2(id % 32, id / 32), unpack4x8unorm(input[id]));
    // Outside the image, but inside the padding of its row.
    textureStore(colours, vec2(32 + id % 4, id / 32), vec4(1.0));
    textureAtomicAdd(sums, r % textureDimensions(sums), r.x);
}
