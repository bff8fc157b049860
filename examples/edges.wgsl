// Keeps only the edges of a picture, in their own colours: a Sobel filter. Each lane makes one pixel.

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var bilinear: sampler;
@group(0) @binding(2) var edges: texture_storage_2d<rgba8unorm, write>;

// At a pixel's corner, a linear filter averages the four pixels that meet there. So four samples do the work of eight.
fn corner(at: vec2u) -> vec3f {
    return textureSampleLevel(picture, bilinear, vec2f(at) / vec2f(textureDimensions(edges)), 0).rgb;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let falling = corner(id.xy + vec2(1, 1)) - corner(id.xy);
    let rising = corner(id.xy + vec2(1, 0)) - corner(id.xy + vec2(0, 1));
    let across = falling + rising;
    let down = falling - rising;
    textureStore(edges, id.xy, vec4(sqrt(across * across + down * down), 1));
}
