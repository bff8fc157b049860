//! The operations that `OpSpecConstantOp` allows, on the bits of scalars.
//!
//! Where SPIR-V leaves a result undefined, its bits are arbitrary, and may differ from those of compiled code.

use spirv::{Decoration, FPRoundingMode, Op};

use super::{FloatFormat, Number, Scalar};
use crate::{Id, Module};

/// What an instruction's decorations ask of its float result.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rounding {
    pub mode: Option<FPRoundingMode>,
    /// What is too large becomes the largest number.
    pub saturates: bool,
}

impl Rounding {
    #[inline]
    pub fn of(module: &Module, result: Id) -> Self {
        let mut rounding = Self::default();
        for decoration in module.decorations(result) {
            match (decoration.kind, decoration.operands) {
                (Some(Decoration::FPRoundingMode), &[mode]) => rounding.mode = FPRoundingMode::from_u32(mode),
                (Some(Decoration::SaturatedToLargestFloat8NormalConversionEXT), _) => rounding.saturates = true,
                _ => {}
            }
        }
        rounding
    }

    fn apply(self, number: f64, to: FloatFormat) -> u64 {
        let mode = self.mode.unwrap_or(FPRoundingMode::RTE);
        let number = match to {
            // SPIR-V takes each conversion to it through a single.
            FloatFormat::BFloat16 => FloatFormat::F32.decode(FloatFormat::F32.encode(number, mode)),
            FloatFormat::Float8E4M3 | FloatFormat::Float8E5M2 if self.saturates => {
                number.clamp(-to.largest(), to.largest())
            }
            FloatFormat::F16 | FloatFormat::F32 | FloatFormat::F64 => number,
            FloatFormat::Float8E4M3 | FloatFormat::Float8E5M2 => number,
        };
        to.encode(number, mode)
    }
}

pub(super) enum Refusal {
    /// The types do not fit the operation.
    Types,
    Operation,
}

/// Applies `op` to operands of the types `from`. The result may have bits beyond the width of `to`.
pub(super) fn apply(
    op: Op,
    from: [Scalar; 2],
    to: Scalar,
    [a, b]: [u64; 2],
    rounding: Rounding,
) -> Result<Number, Refusal> {
    let is_shift = matches!(op, Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic);
    let is_pair =
        matches!(from, [Scalar::Int { .. }, Scalar::Int { .. }]) && (is_shift || from[0].bits() == from[1].bits());
    if !is_pair && from[0] != from[1] {
        return Err(Refusal::Types);
    }
    let result = match (from[0], to) {
        (Scalar::Bool, Scalar::Bool) => logical(op, a != 0, b != 0).map(|truth| Number::new(truth.into())),
        (Scalar::Bool, _) => None,
        (Scalar::Int { .. }, Scalar::Bool) => compare(op, from[0], a, b).map(|truth| Number::new(truth.into())),
        (Scalar::Int { .. }, Scalar::Int { .. }) => match op {
            Op::UConvert => Some(Number::new(a)),
            Op::SConvert => Some(Number::new(from[0].sign_extend(a) as u64)),
            _ if from[0].bits() != to.bits() => return Err(Refusal::Types),
            _ => integer(op, to, a, b),
        },
        (Scalar::Int { .. }, Scalar::Float(format)) => integer_to_float(op, from[0], format, a, rounding),
        (Scalar::Float(_), Scalar::Bool) => None,
        (Scalar::Float(format), Scalar::Int { .. }) => float_to_integer(op, format.decode(a), to),
        (Scalar::Float(source), Scalar::Float(format)) if source == format || op == Op::FConvert => {
            float(op, source, format, [a, b], rounding)
        }
        (Scalar::Float(_), Scalar::Float(_)) => return Err(Refusal::Types),
    };
    result.ok_or(Refusal::Operation)
}

fn logical(op: Op, a: bool, b: bool) -> Option<bool> {
    Some(match op {
        Op::LogicalAnd => a && b,
        Op::LogicalOr => a || b,
        Op::LogicalEqual => a == b,
        Op::LogicalNotEqual => a != b,
        Op::LogicalNot => !a,
        _ => return None,
    })
}

fn compare(op: Op, ty: Scalar, a: u64, b: u64) -> Option<bool> {
    let (unsigned, signed) = (a.cmp(&b), ty.sign_extend(a).cmp(&ty.sign_extend(b)));
    Some(match op {
        Op::IEqual => unsigned.is_eq(),
        Op::INotEqual => unsigned.is_ne(),
        Op::ULessThan => unsigned.is_lt(),
        Op::ULessThanEqual => unsigned.is_le(),
        Op::UGreaterThan => unsigned.is_gt(),
        Op::UGreaterThanEqual => unsigned.is_ge(),
        Op::SLessThan => signed.is_lt(),
        Op::SLessThanEqual => signed.is_le(),
        Op::SGreaterThan => signed.is_gt(),
        Op::SGreaterThanEqual => signed.is_ge(),
        _ => return None,
    })
}

fn integer(op: Op, ty: Scalar, a: u64, b: u64) -> Option<Number> {
    let (signed_a, signed_b) = (ty.sign_extend(a), ty.sign_extend(b));
    let (amount, is_in_range) = (b & if ty.bits() > 32 { 63 } else { 31 }, b < ty.bits().into());
    let quotient_fits = signed_b != -1 || a != 1 << (ty.bits() - 1);
    let (bits, is_defined) = match op {
        Op::IAdd => (a.wrapping_add(b), true),
        Op::ISub => (a.wrapping_sub(b), true),
        Op::IMul => (a.wrapping_mul(b), true),
        Op::SNegate => (a.wrapping_neg(), true),
        Op::Not => (!a, true),
        Op::BitwiseAnd => (a & b, true),
        Op::BitwiseOr => (a | b, true),
        Op::BitwiseXor => (a ^ b, true),
        Op::ShiftLeftLogical => (a << amount, is_in_range),
        Op::ShiftRightLogical => (a >> amount, is_in_range),
        Op::ShiftRightArithmetic => ((signed_a >> amount) as u64, is_in_range),
        Op::UDiv | Op::SDiv if b == 0 => (u64::MAX, false),
        Op::UMod | Op::SRem | Op::SMod if b == 0 => (a, false),
        Op::UDiv => (a / b, true),
        Op::UMod => (a % b, true),
        Op::SDiv => (signed_a.wrapping_div(signed_b) as u64, quotient_fits),
        Op::SRem => (signed_a.wrapping_rem(signed_b) as u64, quotient_fits),
        Op::SMod => {
            let remainder = signed_a.wrapping_rem(signed_b);
            let has_wrong_sign = remainder != 0 && (remainder < 0) != (signed_b < 0);
            ((if has_wrong_sign { remainder + signed_b } else { remainder }) as u64, quotient_fits)
        }
        _ => return None,
    };
    Some(Number { bits, is_defined })
}

fn integer_to_float(op: Op, from: Scalar, to: FloatFormat, bits: u64, rounding: Rounding) -> Option<Number> {
    let (is_negative, size) = match op {
        Op::ConvertUToF => (false, bits),
        Op::ConvertSToF => (from.sign_extend(bits) < 0, from.sign_extend(bits).unsigned_abs()),
        _ => return None,
    };
    // Rounding to odd first keeps the second rounding from moving a tie.
    let spare = if to == FloatFormat::F64 { 0 } else { 11u32.saturating_sub(size.leading_zeros()) };
    let size = ((size >> spare | u64::from(size.trailing_zeros() < spare)) << spare) as f64;
    Some(Number::new(rounding.apply(if is_negative { -size } else { size }, to)))
}

fn float_to_integer(op: Op, number: f64, to: Scalar) -> Option<Number> {
    let least = match op {
        Op::ConvertFToU => 0,
        Op::ConvertFToS => -1i128 << (to.bits() - 1),
        _ => return None,
    };
    let clamped = (number as i128).clamp(least, least + (1 << to.bits()) - 1);
    Some(Number { bits: clamped as u64, is_defined: clamped == number as i128 && !number.is_nan() })
}

/// A double has over twice the digits of the narrower formats, so rounding to it first does not change these results.
fn float(op: Op, from: FloatFormat, to: FloatFormat, bits: [u64; 2], rounding: Rounding) -> Option<Number> {
    let [a, b] = bits.map(|bits| from.decode(bits));
    let number = match op {
        Op::FNegate => return Some(Number::new(bits[0] ^ from.sign_bit())),
        Op::FConvert => a,
        Op::QuantizeToF16 => match FloatFormat::F16.decode(FloatFormat::F16.nearest(a)) {
            nearest if nearest.abs() < FloatFormat::F16.least_normal() => 0f64.copysign(a),
            nearest => nearest,
        },
        Op::FAdd => a + b,
        Op::FSub => a - b,
        Op::FMul => a * b,
        Op::FDiv => a / b,
        Op::FMod if a % b != 0.0 && (a < 0.0) != (b < 0.0) => a % b + b,
        Op::FRem | Op::FMod => a % b,
        _ => return None,
    };
    Some(Number { bits: rounding.apply(number, to), is_defined: b != 0.0 || !matches!(op, Op::FRem | Op::FMod) })
}
