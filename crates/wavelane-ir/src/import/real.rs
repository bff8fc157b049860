//! Functions of floats, within the errors that Vulkan's SPIR-V environment allows.

use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI, TAU};

use super::expr::{Expr, Operand};
use super::types::Scalar;
use crate::{FloatCondition, FloatOp};

/// Minimax fits of `(f(x) / x - 1) / x²` as a polynomial in `x²`, highest power first. For `asin` up to 1/2, the
/// relative error is under 1e-7; for `atan` up to 1, it is under 1e-6.
const ASIN: [f64; 4] = [0.049953202, 0.040034948, 0.075405317, 0.1666558];
const ATAN: [f64; 6] = [0.0081062923, -0.037796505, 0.08484081, -0.13544565, 0.19897871, -0.33328492];

impl<'a> Expr<'a> {
    /// Builds `f` with no rewriting of its float operations.
    pub fn exactly(self, f: impl FnOnce() -> Self) -> Self {
        let before = self.emit.builder().set_exact(true);
        let result = f();
        self.emit.builder().set_exact(before);
        result
    }

    /// Computes `f` in single precision.
    pub fn in_single(self, f: impl FnOnce(Self) -> Self) -> Self {
        f(self.to_precision(Scalar::F32)).to_precision(self.scalar)
    }

    /// An operation that has no 64-bit form.
    fn approximate(self, op: FloatOp) -> Self {
        if self.scalar == Scalar::F64 { self.in_single(|x| x.float(op)) } else { self.float(op) }
    }

    pub fn abs(self) -> Self {
        self.float(FloatOp::Abs)
    }

    pub fn min(self, other: impl Operand<'a>) -> Self {
        self.float_binary(FloatOp::Min, other)
    }

    pub fn max(self, other: impl Operand<'a>) -> Self {
        self.float_binary(FloatOp::Max, other)
    }

    pub fn clamp(self, low: impl Operand<'a>, high: impl Operand<'a>) -> Self {
        self.max(low).min(high)
    }

    pub fn is_nan(self) -> Self {
        !self.exactly(|| self.float_compare(FloatCondition::Ordered, self))
    }

    pub fn is_infinite(self) -> Self {
        self.exactly(|| self.abs().equals(f64::INFINITY))
    }

    pub fn with_sign_of(self, other: Self) -> Self {
        if self.scalar == Scalar::F64 {
            let ([low, high], sign) = (self.split(), other.split()[1]);
            return low.join(high.cast(Scalar::F32).with_sign_of(sign)).cast(self.scalar);
        }
        self.emit.word((1 << (self.scalar.bits() - 1)) - 1).bit_select(self, other).cast(self.scalar)
    }

    pub fn sign(self) -> Self {
        self.float_compare(FloatCondition::Lg, 0.0).select(self.like(1.0).with_sign_of(self), self)
    }

    /// Refinement turns zeros and infinities into NaNs, and the estimate is right for those.
    fn or_estimate(self, estimate: Self) -> Self {
        self.is_nan().select(estimate, self)
    }

    /// Of floats, or of unsigned integers.
    pub fn quotient(self, divisor: Self) -> Self {
        match self.scalar {
            Scalar::F16 | Scalar::F32 => self * divisor.float(FloatOp::Rcp),
            Scalar::F64 => self.exactly(|| {
                let estimate = divisor.float(FloatOp::Rcp);
                let newton = |inverse: Self| inverse.fma((-divisor).fma(inverse, 1.0), inverse);
                let inverse = newton(newton(estimate));
                let quotient = self * inverse;
                (-divisor).fma(quotient, self).fma(inverse, quotient).or_estimate(self * estimate)
            }),
            _ => self.divide(false, divisor),
        }
    }

    pub fn sqrt(self) -> Self {
        if self.scalar != Scalar::F64 {
            return self.float(FloatOp::Sqrt);
        }
        // One step of Goldschmidt's iteration, then two corrections by the residual.
        self.exactly(|| {
            let inverse = self.float(FloatOp::Rsq);
            let (root, half_inverse) = (self * inverse, inverse * 0.5);
            let error = (-half_inverse).fma(root, 0.5);
            let half_inverse = half_inverse.fma(error, half_inverse);
            let correct = |root: Self| (-root).fma(root, self).fma(half_inverse, root);
            correct(correct(root.fma(error, root))).or_estimate(self.float(FloatOp::Sqrt))
        })
    }

    pub fn inverse_sqrt(self) -> Self {
        let estimate = self.float(FloatOp::Rsq);
        if self.scalar != Scalar::F64 {
            return estimate;
        }
        self.exactly(|| {
            let error = (-self * estimate).fma(estimate, 1.0);
            (estimate * error).fma(error.fma(0.375, 0.5), estimate).or_estimate(estimate)
        })
    }

    pub fn exp2(self) -> Self {
        self.approximate(FloatOp::Exp2)
    }

    pub fn log2(self) -> Self {
        self.approximate(FloatOp::Log2)
    }

    pub fn exp(self) -> Self {
        (self * LOG2_E).exp2()
    }

    pub fn ln(self) -> Self {
        self.log2() * LN_2
    }

    /// Small whole powers multiply, as on other drivers: shaders rely on that for a negative base.
    pub fn pow(self, exponent: Self) -> Self {
        let is =
            |power: f64| exponent.as_constant().is_some() && exponent.as_constant() == self.like(power).as_constant();
        match [1.0, 2.0, 3.0, 4.0].into_iter().position(is) {
            Some(0) => self,
            Some(1) => self * self,
            Some(2) => self * self * self,
            Some(_) => (self * self) * (self * self),
            None => (self.log2() * exponent).exp2(),
        }
    }

    pub fn sin(self) -> Self {
        (self * TAU.recip()).approximate(FloatOp::SinTurns)
    }

    pub fn cos(self) -> Self {
        (self * TAU.recip()).approximate(FloatOp::CosTurns)
    }

    pub fn sinh(self) -> Self {
        (self.exp() - (-self).exp()) * 0.5
    }

    pub fn cosh(self) -> Self {
        (self.exp() + (-self).exp()) * 0.5
    }

    /// In this form an overflow of the exponential still gives 1.
    pub fn tanh(self) -> Self {
        ((self * (2.0 * LOG2_E)).exp2() + 1.0).float(FloatOp::Rcp).fma(-2.0, 1.0)
    }

    pub fn asinh(self) -> Self {
        (self.abs() + self.fma(self, 1.0).sqrt()).ln().with_sign_of(self)
    }

    pub fn acosh(self) -> Self {
        (self + self.fma(self, -1.0).sqrt()).ln()
    }

    pub fn atanh(self) -> Self {
        ((self + 1.0) / (-self + 1.0)).log2() * (0.5 * LN_2)
    }

    fn odd_polynomial(self, square: Self, coefficients: &[f64]) -> Self {
        let sum = coefficients[1..].iter().fold(self.like(coefficients[0]), |sum, &next| sum.fma(square, next));
        (sum * square).fma(self, self)
    }

    /// Whether |x| is over 1/2, and then `acos(|x|) / 2`, or else `asin(|x|)`.
    fn reduced_asin(self) -> (Self, Self) {
        let is_large = self.like(0.5).less(self.abs());
        let square = is_large.select(self.abs().fma(-0.5, 0.5), self * self);
        (is_large, is_large.select(square.sqrt(), self.abs()).odd_polynomial(square, &ASIN))
    }

    pub fn asin(self) -> Self {
        let (is_large, angle) = self.reduced_asin();
        is_large.select(angle.fma(-2.0, FRAC_PI_2), angle).with_sign_of(self)
    }

    pub fn acos(self) -> Self {
        let (is_large, angle) = self.reduced_asin();
        let signed = angle.with_sign_of(self);
        is_large.select(signed.fma(2.0, self.less(0.0).select(self.like(PI), 0.0)), -signed + FRAC_PI_2)
    }

    pub fn atan(self) -> Self {
        let is_steep = self.like(1.0).less(self.abs());
        is_steep.select(self.abs().float(FloatOp::Rcp), self.abs()).first_quadrant(is_steep).with_sign_of(self)
    }

    pub fn atan2(self, x: Self) -> Self {
        let is_steep = x.abs().less(self.abs());
        let (low, high) = (is_steep.select(x.abs(), self.abs()), is_steep.select(self.abs(), x.abs()));
        // Two zeros give 0, and two infinities 1.
        let ratio = low.equals(high).select(high.equals(0.0).select(high, 1.0), low / high);
        let angle = ratio.first_quadrant(is_steep);
        x.has_sign_bit().select(-angle + PI, angle).with_sign_of(self)
    }

    /// The angle whose tangent, or if `is_steep` cotangent, is this ratio from 0 to 1.
    fn first_quadrant(self, is_steep: Self) -> Self {
        let angle = self.odd_polynomial(self * self, &ATAN);
        is_steep.select(-angle + FRAC_PI_2, angle)
    }

    pub fn ldexp(self, exponent: Self) -> Self {
        // Past this, every finite number overflows or vanishes.
        const WIDEST: u32 = 4096;
        let mut exponent = exponent.extend(true);
        if self.scalar == Scalar::F16 || exponent.scalar == Scalar::I64 {
            exponent = exponent.int_max(true, -exponent.like(WIDEST)).int_min(true, exponent.like(WIDEST));
        }
        self.float_binary(FloatOp::Ldexp, exponent.resize(true, Scalar::I32))
    }

    pub fn exponent(self) -> Self {
        let wide = if self.scalar == Scalar::F16 { self.to_precision(Scalar::F32) } else { self };
        wide.float(FloatOp::FrexpExponent).cast(Scalar::I32)
    }

    /// What is left after truncating, with the number's own sign.
    pub fn signed_fraction(self) -> Self {
        self.is_infinite().select(self.like(0.0), self - self.float(FloatOp::Trunc)).with_sign_of(self)
    }
}
