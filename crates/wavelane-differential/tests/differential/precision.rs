//! The functions that compiled code builds from simpler ones, against the host's. The emulator's own approximations are
//! closer than a GPU's need be, so this judges the formulas alone.

use std::ops::Range;

use fastrand::Rng;
use spirv::GlslStd450Op as Glsl;
use wavelane_interp::Scalar;

use crate::assembly::{LANES, buffer, operation};
use crate::settings::machines;

/// Requires an error of at most `ulps` units of the result, or of `floor` where that is larger, for operands of either
/// sign whose exponents are in `exponents`. Where the host gives NaN, anything will do.
fn check(bits: u8, body: &str, host: fn(f64, f64) -> f64, exponents: Range<i32>, ulps: f64, floor: f64) {
    let (scalar, mut random) = (if bits == 64 { Scalar::F64 } else { Scalar::F32 }, Rng::with_seed(1));
    let epsilon = if bits == 64 { f64::EPSILON } else { f32::EPSILON.into() };
    for _ in 0..8 {
        let mut operand =
            || (1.0 + random.f64()) * 2f64.powi(random.i32(exponents.clone())) * [1.0, -1.0][random.usize(..2)];
        let operands: Vec<_> = (0..3 * LANES).map(|_| scalar.encode_float(operand())).collect();
        let judge = |lane: usize, result: u64| {
            let [a, b, ours] = [operands[3 * lane], operands[3 * lane + 1], result].map(|raw| scalar.decode_float(raw));
            let right = host(a, b);
            let is_close = right.is_nan() || (ours - right).abs() <= ulps * epsilon * right.abs().max(floor);
            if is_close { Ok(()) } else { Err(format!("`{body}` of {a:e} and {b:e} is {ours:e}, not {right:e}")) }
        };
        let case = operation("precision".into(), [scalar; 2], "", body, &operands);
        let outcome = case.emulate(&machines()[..1], |done| {
            let mut results = buffer(done).as_chunks().0.iter().step_by(3).enumerate();
            results.try_for_each(|(lane, &raw)| judge(lane, u64::from_le_bytes(raw)))
        });
        outcome.unwrap_or_else(|problem| panic!("{problem}"));
    }
}

fn call(function: Glsl) -> String {
    let second = if matches!(function, Glsl::Atan2 | Glsl::Pow) { " %b" } else { "" };
    format!("%r = OpExtInst %T %glsl {} %a{second}", function as u32)
}

/// Vulkan allows 4,096 units.
#[test]
fn inverse_trigonometry() {
    check(32, &call(Glsl::Asin), |a, _| a.asin(), -5..0, 4.0, 0.0);
    check(32, &call(Glsl::Acos), |a, _| a.acos(), -5..0, 4.0, 0.0);
    check(32, &call(Glsl::Atan), |a, _| a.atan(), -8..8, 10.0, 0.0);
    check(32, &call(Glsl::Atan2), f64::atan2, -3..3, 10.0, 0.0);
    check(32, &call(Glsl::Atan2), f64::atan2, -30..30, 10.0, 0.0);
}

/// These inherit their errors from `exp` and `log`, so near zero the error is absolute.
#[test]
fn exponentials() {
    check(32, &call(Glsl::Exp), |a, _| a.exp(), -8..3, 8.0, 0.0);
    check(32, &call(Glsl::Log), |a, _| a.ln(), -20..20, 3.0, 1.0);
    check(32, &call(Glsl::Pow), f64::powf, -2..2, 8.0, 0.0);
    check(32, &call(Glsl::Sinh), |a, _| a.sinh(), -8..3, 8.0, 1.0);
    check(32, &call(Glsl::Cosh), |a, _| a.cosh(), -8..3, 8.0, 1.0);
    check(32, &call(Glsl::Tanh), |a, _| a.tanh(), -8..10, 3.0, 1.0);
    check(32, &call(Glsl::Asinh), |a, _| a.asinh(), -8..20, 3.0, 1.0);
    check(32, &call(Glsl::Acosh), |a, _| a.acosh(), 0..20, 3.0, 1.0);
    check(32, &call(Glsl::Atanh), |a, _| a.atanh(), -8..0, 3.0, 1.0);
}

/// Vulkan asks only for single precision.
#[test]
fn doubles_keep_their_precision() {
    check(64, "%r = OpFDiv %T %a %b", |a, b| a / b, -400..400, 1.0, 0.0);
    check(64, &call(Glsl::Sqrt), |a, _| a.sqrt(), -900..900, 1.0, 0.0);
    check(64, &call(Glsl::InverseSqrt), |a, _| a.sqrt().recip(), -900..900, 2.0, 0.0);
}
