/*
diagnostic(off, derivative_uniformity);
*/

/*
@diagnostic(off, derivative_uniformity)
*/
@fragment
fn paint(@location(0) x: f32) -> @location(0) vec4f {
    if x < 0 { return vec4(0); }
    return vec4(dpdx(x)); // expect: divergent-derivative
}
