enable wgpu_binding_array;
struct In { @builtin(position) at: vec4f, @location(0) uv: vec2f, @location(1) @interpolate(flat) layer: u32 }
@group(0) @binding(0) var maps: binding_array<texture_2d<f32>, 8>;
@group(0) @binding(1) var linear: sampler;
@group(0) @binding(2) var<uniform> base: u32;

@fragment
fn main(in: In, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    var color = textureSample(maps[base], linear, in.uv);
    color += textureSample(maps[in.layer], linear, in.uv);
    color += textureLoad(maps[in.layer], vec2(0), 0);
    if color.a < 0.5 { discard; }
    if front || in.layer > 0 { color.x += dpdx(in.uv.x); }
    if in.at.x > 4.0 { color.x += dpdx(in.uv.y); } // expect: divergent-derivative
    if in.uv.x > 0.5 { return textureSampleLevel(maps[0], linear, in.uv, 0.0); }
    return color + textureSampleBias(maps[0], linear, in.uv, 1.0); // expect: divergent-derivative
}
