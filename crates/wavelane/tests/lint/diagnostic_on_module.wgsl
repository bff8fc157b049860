diagnostic(off, derivative_uniformity);

@diagnostic(error, derivative_uniformity)
fn held_to_the_rule(x: f32) -> f32 {
    return dpdx(x); // expect: divergent-derivative
}

@fragment
fn paint(@location(0) x: f32) -> @location(0) vec4f {
    if x < 0 { return vec4(0); }
    let excused = dpdy(x);
    return vec4(held_to_the_rule(x), excused, 0, 0);
}
