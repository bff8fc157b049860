//! `v_div_scale`, `v_div_fmas` and `v_div_fixup`, from which compilers build a correctly rounded division.
//!
//! AMD's pseudocode leaves out the direction of some scalings. Here each goes the only way that lets the usual
//! sequence give the right quotient, which the tests confirm on clang's code.

use super::float::{Float, ldexp};

/// The power of two by which operands are moved away from the ends of the range.
fn step<F: Float>() -> i32 {
    2 * F::WIDTH as i32
}

/// `v_div_scale`: `value` is the denominator or the numerator. The flag says that the quotient changes.
pub(super) fn scale<F: Float>(value: F, denominator: F, numerator: F) -> (F, bool) {
    let (d, n) = (denominator.wide(), numerator.wide());
    let denormal = |wide: f64| wide.abs() < ldexp(1.0, 1 - F::BIAS);
    let (near_overflow, tiny_numerator) = if F::WIDTH == 64 { (768, 53) } else { (96, 23) };
    let (denominator_steps, numerator_steps) = match (denormal(1.0 / d), denormal(n / d)) {
        _ if d == 0.0 || n == 0.0 => return (F::round(f64::NAN), false),
        _ if numerator.biased_exponent() - denominator.biased_exponent() >= near_overflow => (1, 0),
        _ if denormal(d) => (1, 1),
        (true, true) => (-1, 0),
        (true, false) => (-1, -1),
        (false, true) => (0, 1),
        _ if numerator.biased_exponent() <= tiny_numerator => (1, 1),
        _ => (0, 0),
    };
    let steps = if value.wide() == d { denominator_steps } else { numerator_steps };
    (F::round(ldexp(value.wide(), steps * step::<F>())), denominator_steps != numerator_steps)
}

/// `v_div_fmas` with its flag set: the last correction of `quotient`, scaled back and rounded once.
pub(super) fn unscale<F: Float>(error: F, reciprocal: F, quotient: F) -> F {
    let sum = error.fma(reciprocal, quotient).wide();
    if quotient.biased_exponent() > F::BIAS {
        return F::round(ldexp(sum, step::<F>()));
    }
    // If rounding `sum` has made a tie between two denormals, what that rounding lost breaks the tie.
    let result = F::round(ldexp(sum, -step::<F>()));
    let half_spacing = ldexp(F::from_raw(1).wide(), step::<F>() - 1);
    let lost = error.wide().mul_add(reciprocal.wide(), quotient.wide() - sum);
    let tied = (sum - ldexp(result.wide(), step::<F>())).abs() == half_spacing;
    if tied && lost != 0.0 { F::round(ldexp(sum + half_spacing.copysign(lost), -step::<F>())) } else { result }
}

/// `v_div_fixup`: the sign, and the results for zeros, infinities, NaNs, overflow and underflow.
pub(super) fn fix_up<F: Float>(quotient: F, denominator: F, numerator: F) -> F {
    let (d, n) = (denominator.wide(), numerator.wide());
    let underflow = -(F::BIAS + F::FRACTION_BITS as i32);
    let magnitude = match numerator.biased_exponent() - denominator.biased_exponent() {
        _ if n.is_nan() => return numerator.quieted(),
        _ if d.is_nan() => return denominator.quieted(),
        _ if (n / d).is_nan() => return F::round(-f64::NAN),
        _ if d == 0.0 || n.is_infinite() => f64::INFINITY,
        _ if d.is_infinite() || n == 0.0 => 0.0,
        difference if difference < underflow && F::WIDTH > 16 => 0.0,
        _ if quotient.wide().is_nan() && F::WIDTH > 16 => f64::INFINITY,
        _ => quotient.wide().abs(),
    };
    F::round(if d.is_sign_negative() == n.is_sign_negative() { magnitude } else { -magnitude })
}
