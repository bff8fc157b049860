use std::f64::consts::TAU;

use half::f16;

use super::{Item, wide};

twins!(float_arithmetic float_division float_conversions transcendentals half_arithmetic double_arithmetic double_division);

fn small(bits: u32) -> f32 {
    (bits as i32 >> 8) as f32 / 65536.0
}

fn finite(bits: u32) -> f32 {
    f32::from_bits(if bits >> 23 & 255 == 255 { bits & 0x807f_ffff } else { bits })
}

fn float_arithmetic(item: Item) -> Vec<u32> {
    let ([a, b, c], exponent) = (item.abc().map(small), item.abc()[1] as i32 >> 24);
    rows![
        a * b + c,
        (-a).mul_add(b.abs(), c),
        a.max(b).min(c),
        a.floor() + b.ceil() - c.trunc(),
        a.round_ties_even(),
        (a * 0.01).clamp(0.0, 1.0),
        if a < b { c.copysign(a) } else { a.mul_add(3.5, b) },
        (f64::from(a) * 2f64.powi(exponent)) as f32,
    ]
}

fn float_division(item: Item) -> Vec<u32> {
    let [a, b, c] = item.abc();
    rows![small(a) / small(b | 256), finite(a) / finite(b | 1), finite(c).abs().sqrt()]
}

fn float_conversions(item: Item) -> Vec<u32> {
    let ([_, b, c], a) = (item.abc(), small(item.a()));
    let split = f64::from(finite(c | 1));
    let exponent = split.abs().log2().floor() as i32 + 1;
    rows![
        (a * 1000.0) as i32,
        (a * 1e7).abs() as u32,
        b as f32,
        (b >> 8 & 255) as f32,
        wide(b, c) as i64 as f32,
        (a * 1e12) as i64,
        (split / 2f64.powi(exponent)) as f32,
        exponent,
        f32::from_bits(c & 0x81ff_ffff).is_normal(),
    ]
}

fn transcendentals(item: Item) -> Vec<u32> {
    let [a, b, _] = item.abc().map(small);
    let (positive, angle) = (b.abs() + 1.5, f64::from(a) * TAU);
    rows![
        (a * 0.5).exp2(),
        positive.log2(),
        3.0 / positive.sqrt(),
        positive.recip() + 1.0,
        angle.sin() as f32 + 2.0,
        angle.cos() as f32 + 2.0,
        (a * 0.25).exp(),
    ]
}

/// Rounds once. The `half` crate's own conversion may go through `f32`.
fn nearest_half(exact: f64) -> f16 {
    let near = f16::from_f64(exact).to_bits();
    let around = [near, near.wrapping_sub(1), near + 1].map(f16::from_bits);
    let rank = |half: &f16| ((half.to_f64() - exact).abs(), half.to_bits() & 1);
    around.into_iter().reduce(|best, other| if rank(&other) < rank(&best) { other } else { best }).unwrap()
}

fn half_arithmetic(item: Item) -> Vec<u32> {
    let [a, b, c] = item.abc().map(|bits| f16::from_f32(small(bits)));
    let [low, high] = [a * c + b, b * a + f16::from_f32(2.0)].map(|half| u32::from(half.to_bits()));
    rows![
        a + b,
        a * b,
        nearest_half(a.to_f64() * b.to_f64() - c.to_f64()),
        if a < b { f16::from_f32(c.to_f32().floor()) } else { a.max(c) },
        high << 16 | low,
        a.to_f32().mul_add(b.to_f32(), small(item.abc()[2])),
        a.to_f32() as i32,
        f16::from_f32((item.a() & 0x7fff) as f32),
    ]
}

fn double_arithmetic(item: Item) -> Vec<u32> {
    let [first, second, third] = item.abc();
    let (a, b, c) = (f64::from(first as i32) * 0.001, f64::from(second) + 0.5, f64::from(small(third)));
    let chosen = if a < c { a.floor() } else { a.min(b) };
    rows![a * b + c, a.mul_add(-b, c), chosen, a as f32, a as i32, (a * b) as i64, wide(first, second) as f64]
}

fn double_division(item: Item) -> Vec<u32> {
    let [a, b, c] = item.abc();
    let [x, y] = [wide(a & 0xffef_ffff, b), wide(c & 0xffef_ffff, a | 1)].map(f64::from_bits);
    rows![x / y, x.abs().sqrt()]
}
