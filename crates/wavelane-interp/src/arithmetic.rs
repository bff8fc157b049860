//! The meaning of each operation that works on one component at a time.

use spirv::{FPRoundingMode, GlslStd450Op as Glsl, Op};

use crate::conversions;
use crate::scalar::{Scalar, ones, sign_extend};

/// The types of an operation's first operand and of its result, with their widths.
#[derive(Clone, Copy)]
pub(crate) struct Types {
    pub first: Scalar,
    pub result: Scalar,
    pub bits: u8,
    pub result_bits: u8,
}

impl Types {
    pub fn new(first: Scalar, result: Scalar) -> Self {
        Self { first, result, bits: first.bits(), result_bits: result.bits() }
    }
}

/// One lane's operands.
#[derive(Clone, Copy)]
pub(crate) struct Operands {
    pub raw: [u64; 4],
    pub types: Types,
}

impl Operands {
    pub fn unsigned(&self, index: usize) -> u64 {
        self.raw[index]
    }

    pub fn signed(&self, index: usize) -> i64 {
        sign_extend(self.raw[index], self.types.bits)
    }

    pub fn float(&self, index: usize) -> f64 {
        self.types.first.decode_float(self.raw[index])
    }

    fn round(&self, value: f64) -> u64 {
        self.types.result.encode_float(value)
    }

    fn shift(&self) -> u64 {
        self.raw[1] & u64::from(self.types.bits - 1)
    }

    /// The bit field whose offset and count start at operand `index`.
    fn field(&self, index: usize) -> (u64, u8) {
        let offset = self.raw[index] & u64::from(self.types.bits - 1);
        (offset, self.raw[index + 1].min(u64::from(self.types.bits) - offset) as u8)
    }

    fn field_fits(&self, index: usize) -> bool {
        self.raw[index].saturating_add(self.raw[index + 1]) <= self.types.bits.into()
    }

    fn signed_range(&self) -> (i64, i64) {
        let highest = ones(self.types.result_bits - 1) as i64;
        (!highest, highest)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Operation {
    /// May leave rubbish above the result's width.
    pub compute: fn(&Operands) -> u64,
    /// Where SPIR-V defines the result, if not everywhere.
    pub domain: Option<fn(&Operands) -> bool>,
    /// An operand value, cut to the width, that settles the result even if the other operand is undefined.
    pub absorbing: Option<u64>,
    /// Whether the result is independent of the first operand, as in an exchange.
    pub replaces: bool,
    /// How many leading operands are used only bit by bit, so that an undefined bit affects only the result's bits that
    /// it reaches.
    pub bitwise: usize,
}

impl Operation {
    pub const fn total(compute: fn(&Operands) -> u64) -> Self {
        Self { compute, domain: None, absorbing: None, replaces: false, bitwise: 0 }
    }

    fn only_if(self, domain: fn(&Operands) -> bool) -> Self {
        Self { domain: Some(domain), ..self }
    }

    fn absorbed_by(self, value: u64) -> Self {
        Self { absorbing: Some(value), ..self }
    }

    fn bitwise(self, operands: usize) -> Self {
        Self { bitwise: operands, ..self }
    }

    pub fn apply(&self, operands: &Operands) -> u64 {
        (self.compute)(operands) & ones(operands.types.result_bits)
    }

    pub fn is_defined(&self, operands: &Operands) -> bool {
        self.domain.is_none_or(|domain| domain(operands))
    }
}

/// An operation on operands that `$read` decodes, whose result is an integer or a Boolean.
macro_rules! exact {
    ($read:ident, |$($name:ident),+| $body:expr) => {
        Operation::total(|operands| {
            let [$($name),+] = std::array::from_fn(|index| operands.$read(index));
            ($body) as u64
        })
    };
}

/// An operation from floats to a float.
macro_rules! float {
    (|$($name:ident),+| $body:expr) => {
        Operation::total(|operands| {
            let [$($name),+] = std::array::from_fn(|index| operands.float(index));
            operands.round($body)
        })
    };
}

fn nonzero_divisor(operands: &Operands) -> bool {
    operands.unsigned(1) != 0
}

fn quotient_fits(operands: &Operands) -> bool {
    nonzero_divisor(operands) && (operands.signed(0), operands.signed(1)) != (operands.signed_range().0, -1)
}

fn shift_fits(operands: &Operands) -> bool {
    operands.unsigned(1) < operands.types.bits.into()
}

/// A NaN is outside no domain: it gives a NaN.
fn number_in(operands: &Operands, domain: fn(f64) -> bool) -> bool {
    operands.float(0).is_nan() || domain(operands.float(0))
}

fn signed_modulo(a: i64, b: i64) -> i64 {
    let remainder = a.checked_rem(b).unwrap_or(0);
    if remainder != 0 && (remainder < 0) != (b < 0) { remainder + b } else { remainder }
}

/// Ignores a NaN, and puts -0 below +0.
fn minimum(a: f64, b: f64) -> f64 {
    if a == b && a.is_sign_negative() || a < b || b.is_nan() { a } else { b }
}

fn maximum(a: f64, b: f64) -> f64 {
    -minimum(-a, -b)
}

fn unordered(a: f64, b: f64) -> bool {
    a.is_nan() || b.is_nan()
}

fn fused_multiply_add(o: &Operands) -> u64 {
    let [a, b, c] = std::array::from_fn(|index| o.float(index));
    let is_single = o.types.first.working() == Scalar::F32;
    o.round(if is_single { (a as f32).mul_add(b as f32, c as f32).into() } else { a.mul_add(b, c) })
}

fn quantize_to_half(value: f64) -> f64 {
    let half = Scalar::F16.decode_float(Scalar::F16.encode_float(value));
    if half.abs() < 2f64.powi(-14) { 0f64.copysign(value) } else { half }
}

pub(crate) fn core(op: Op) -> Option<Operation> {
    let total = Operation::total;
    Some(match op {
        Op::IAdd => exact!(unsigned, |a, b| a.wrapping_add(b)),
        Op::ISub => exact!(unsigned, |a, b| a.wrapping_sub(b)),
        Op::IMul => exact!(unsigned, |a, b| a.wrapping_mul(b)).absorbed_by(0),
        Op::SNegate => exact!(unsigned, |a| a.wrapping_neg()),
        Op::UDiv => exact!(unsigned, |a, b| a.checked_div(b).unwrap_or(u64::MAX)).only_if(nonzero_divisor),
        Op::UMod => exact!(unsigned, |a, b| a.checked_rem(b).unwrap_or(a)).only_if(nonzero_divisor),
        Op::SDiv => exact!(signed, |a, b| a.checked_div(b).unwrap_or(a)).only_if(quotient_fits),
        Op::SRem => exact!(signed, |a, b| a.checked_rem(b).unwrap_or(0)).only_if(quotient_fits),
        Op::SMod => exact!(signed, |a, b| signed_modulo(a, b)).only_if(quotient_fits),

        Op::BitwiseAnd | Op::LogicalAnd => exact!(unsigned, |a, b| a & b).bitwise(2),
        Op::BitwiseOr | Op::LogicalOr => exact!(unsigned, |a, b| a | b).bitwise(2),
        Op::BitwiseXor => exact!(unsigned, |a, b| a ^ b).bitwise(2),
        Op::Not | Op::LogicalNot => exact!(unsigned, |a| !a).bitwise(1),
        Op::ShiftLeftLogical => total(|o| o.unsigned(0) << o.shift()).only_if(shift_fits).bitwise(1),
        Op::ShiftRightLogical => total(|o| o.unsigned(0) >> o.shift()).only_if(shift_fits).bitwise(1),
        Op::ShiftRightArithmetic => total(|o| (o.signed(0) >> o.shift()) as u64).only_if(shift_fits).bitwise(1),
        Op::BitCount => exact!(unsigned, |a| a.count_ones()),
        Op::BitReverse => total(|o| o.unsigned(0).reverse_bits() >> (64 - o.types.bits)).bitwise(1),
        Op::BitFieldInsert => total(|o| {
            let (offset, count) = o.field(2);
            let field = ones(count) << offset;
            o.unsigned(0) & !field | (o.unsigned(1) << offset) & field
        })
        .only_if(|o| o.field_fits(2))
        .bitwise(2),
        Op::BitFieldUExtract => {
            total(|o| (o.unsigned(0) >> o.field(1).0) & ones(o.field(1).1)).only_if(|o| o.field_fits(1)).bitwise(1)
        }
        Op::BitFieldSExtract => total(|o| match o.field(1) {
            (_, 0) => 0,
            (offset, count) => sign_extend(o.unsigned(0) >> offset, count) as u64,
        })
        .only_if(|o| o.field_fits(1))
        .bitwise(1),

        Op::IEqual | Op::LogicalEqual | Op::PtrEqual => exact!(unsigned, |a, b| a == b),
        Op::INotEqual | Op::LogicalNotEqual | Op::PtrNotEqual => exact!(unsigned, |a, b| a != b),
        Op::ULessThan => exact!(unsigned, |a, b| a < b),
        Op::ULessThanEqual => exact!(unsigned, |a, b| a <= b),
        Op::UGreaterThan => exact!(unsigned, |a, b| a > b),
        Op::UGreaterThanEqual => exact!(unsigned, |a, b| a >= b),
        Op::SLessThan => exact!(signed, |a, b| a < b),
        Op::SLessThanEqual => exact!(signed, |a, b| a <= b),
        Op::SGreaterThan => exact!(signed, |a, b| a > b),
        Op::SGreaterThanEqual => exact!(signed, |a, b| a >= b),

        Op::FAdd => float!(|a, b| a + b),
        Op::FSub => float!(|a, b| a - b),
        Op::FMul => float!(|a, b| a * b),
        Op::FDiv => float!(|a, b| a / b),
        Op::FRem => float!(|a, b| a % b).only_if(|o| o.float(1) != 0.0),
        Op::FMod => float!(|a, b| if a % b != 0.0 && (a < 0.0) != (b < 0.0) { a % b + b } else { (a % b).copysign(b) })
            .only_if(|o| o.float(1) != 0.0),
        Op::FNegate => total(|o| o.unsigned(0) ^ 1 << (o.types.bits - 1)),
        Op::FmaKHR => total(fused_multiply_add),

        Op::IsNan => exact!(float, |a| a.is_nan()),
        Op::IsInf => exact!(float, |a| a.is_infinite()),
        Op::FOrdEqual => exact!(float, |a, b| a == b),
        Op::FOrdNotEqual => exact!(float, |a, b| a != b && !unordered(a, b)),
        Op::FOrdLessThan => exact!(float, |a, b| a < b),
        Op::FOrdLessThanEqual => exact!(float, |a, b| a <= b),
        Op::FOrdGreaterThan => exact!(float, |a, b| a > b),
        Op::FOrdGreaterThanEqual => exact!(float, |a, b| a >= b),
        Op::FUnordEqual => exact!(float, |a, b| a == b || unordered(a, b)),
        Op::FUnordNotEqual => exact!(float, |a, b| a != b),
        Op::FUnordLessThan => exact!(float, |a, b| a < b || unordered(a, b)),
        Op::FUnordLessThanEqual => exact!(float, |a, b| a <= b || unordered(a, b)),
        Op::FUnordGreaterThan => exact!(float, |a, b| a > b || unordered(a, b)),
        Op::FUnordGreaterThanEqual => exact!(float, |a, b| a >= b || unordered(a, b)),

        Op::UConvert | Op::ConvertUToPtr | Op::ConvertPtrToU => exact!(unsigned, |a| a).bitwise(1),
        Op::SConvert => exact!(signed, |a| a).bitwise(1),
        Op::FConvert => conversions::from_float::<false>(FPRoundingMode::RTE),
        Op::QuantizeToF16 => float!(|a| quantize_to_half(a)),
        Op::ConvertUToF => conversions::from_unsigned::<false>(),
        Op::ConvertSToF => conversions::from_signed::<false>(),
        Op::ConvertFToU => total(|o| (o.float(0) as u64).min(ones(o.types.result_bits)))
            .only_if(|o| o.float(0) > -1.0 && o.float(0) < 2f64.powi(o.types.result_bits.into())),
        Op::ConvertFToS => {
            total(|o| (o.float(0) as i64).clamp(o.signed_range().0, o.signed_range().1) as u64).only_if(|o| {
                let lowest = o.signed_range().0 as f64;
                (lowest..-lowest).contains(&o.float(0).trunc())
            })
        }
        _ => return None,
    })
}

fn highest_bit(value: u64) -> u64 {
    value.checked_ilog2().map_or(u64::MAX, u64::from)
}

/// Multiplies by a power of two in steps, none of which overflows by itself.
fn scale(value: f64, exponent: i64) -> f64 {
    let exponent = exponent.clamp(-3000, 3000) as i32;
    let third = 2f64.powi(exponent / 3);
    value * 2f64.powi(exponent % 3) * third * third * third
}

/// The exponent that leaves a significand in [0.5, 1).
fn exponent(value: f64) -> i64 {
    match value.classify() {
        std::num::FpCategory::Normal => (value.abs().to_bits() >> 52) as i64 - 1022,
        std::num::FpCategory::Subnormal => highest_bit(value.abs().to_bits()) as i64 - 1073,
        _ => 0,
    }
}

pub(crate) fn glsl(op: Glsl) -> Option<Operation> {
    let total = Operation::total;
    Some(match op {
        // SPIR-V lets `Round` take a half either way.
        Glsl::Round | Glsl::RoundEven => float!(|a| a.round_ties_even()),
        Glsl::Trunc => float!(|a| a.trunc()),
        Glsl::Floor => float!(|a| a.floor()),
        Glsl::Ceil => float!(|a| a.ceil()),
        Glsl::Fract => float!(|a| a - a.floor()),
        Glsl::FAbs => total(|o| o.unsigned(0) & ones(o.types.bits - 1)),
        Glsl::FSign => float!(|a| f64::from(i8::from(a > 0.0) - i8::from(a < 0.0))),
        Glsl::Radians => float!(|a| a.to_radians()),
        Glsl::Degrees => float!(|a| a.to_degrees()),
        Glsl::Sin => float!(|a| a.sin()),
        Glsl::Cos => float!(|a| a.cos()),
        Glsl::Tan => float!(|a| a.tan()),
        Glsl::Asin => float!(|a| a.asin()).only_if(|o| number_in(o, |a| a.abs() <= 1.0)),
        Glsl::Acos => float!(|a| a.acos()).only_if(|o| number_in(o, |a| a.abs() <= 1.0)),
        Glsl::Atan => float!(|a| a.atan()),
        Glsl::Atan2 => float!(|y, x| y.atan2(x)).only_if(|o| o.float(0) != 0.0 || o.float(1) != 0.0),
        Glsl::Sinh => float!(|a| a.sinh()),
        Glsl::Cosh => float!(|a| a.cosh()),
        Glsl::Tanh => float!(|a| a.tanh()),
        Glsl::Asinh => float!(|a| a.asinh()),
        Glsl::Acosh => float!(|a| a.acosh()).only_if(|o| number_in(o, |a| a >= 1.0)),
        Glsl::Atanh => float!(|a| a.atanh()).only_if(|o| number_in(o, |a| a.abs() < 1.0)),
        Glsl::Pow => float!(|a, b| a.powf(b)).only_if(|o| o.float(0) > 0.0 || o.float(0) == 0.0 && o.float(1) > 0.0),
        Glsl::Exp => float!(|a| a.exp()),
        Glsl::Exp2 => float!(|a| a.exp2()),
        Glsl::Log => float!(|a| a.ln()).only_if(|o| number_in(o, |a| a > 0.0)),
        Glsl::Log2 => float!(|a| a.log2()).only_if(|o| number_in(o, |a| a > 0.0)),
        Glsl::Sqrt => float!(|a| a.sqrt()).only_if(|o| number_in(o, |a| a >= 0.0)),
        Glsl::InverseSqrt => float!(|a| a.sqrt().recip()).only_if(|o| number_in(o, |a| a > 0.0)),
        Glsl::FMin | Glsl::NMin => float!(|a, b| minimum(a, b)),
        Glsl::FMax | Glsl::NMax => float!(|a, b| maximum(a, b)),
        Glsl::FClamp | Glsl::NClamp => {
            float!(|a, low, high| minimum(maximum(a, low), high)).only_if(|o| o.float(1) <= o.float(2))
        }
        Glsl::FMix => float!(|a, b, share| a * (1.0 - share) + b * share),
        Glsl::Step => float!(|edge, a| if a < edge { 0.0 } else { 1.0 }),
        Glsl::SmoothStep => float!(|low, high, a| {
            let t = minimum(maximum((a - low) / (high - low), 0.0), 1.0);
            t * t * (3.0 - 2.0 * t)
        })
        .only_if(|o| o.float(0) < o.float(1)),
        Glsl::Fma => total(fused_multiply_add),
        // The exponent arrives widened to 64 bits.
        Glsl::Ldexp => total(|o| o.round(scale(o.float(0), o.unsigned(1) as i64))),

        Glsl::SAbs => exact!(signed, |a| a.wrapping_abs()),
        Glsl::SSign => exact!(signed, |a| a.signum()),
        Glsl::UMin => exact!(unsigned, |a, b| a.min(b)),
        Glsl::UMax => exact!(unsigned, |a, b| a.max(b)),
        Glsl::SMin => exact!(signed, |a, b| a.min(b)),
        Glsl::SMax => exact!(signed, |a, b| a.max(b)),
        Glsl::UClamp => {
            exact!(unsigned, |a, low, high| a.max(low).min(high)).only_if(|o| o.unsigned(1) <= o.unsigned(2))
        }
        Glsl::SClamp => exact!(signed, |a, low, high| a.max(low).min(high)).only_if(|o| o.signed(1) <= o.signed(2)),
        Glsl::FindILsb => exact!(unsigned, |a| highest_bit(a & a.wrapping_neg())),
        Glsl::FindUMsb => exact!(unsigned, |a| highest_bit(a)),
        Glsl::FindSMsb => exact!(signed, |a| highest_bit((a ^ a >> 63) as u64)),
        _ => return None,
    })
}

// The parts of instructions that give two results, or that work on more than one component.

pub(crate) const CARRY: Operation = Operation::total(|o| (o.unsigned(0) > !o.unsigned(1) & ones(o.types.bits)).into());
pub(crate) const UNSIGNED_HIGH_PRODUCT: Operation =
    Operation::total(|o| ((u128::from(o.unsigned(0)) * u128::from(o.unsigned(1))) >> o.types.bits) as u64);
pub(crate) const SIGNED_HIGH_PRODUCT: Operation =
    Operation::total(|o| ((i128::from(o.signed(0)) * i128::from(o.signed(1))) >> o.types.bits) as u64);
pub(crate) const UNSIGNED_SATURATING_ADD: Operation =
    Operation::total(|o| o.unsigned(0).saturating_add(o.unsigned(1)).min(ones(o.types.result_bits)));
pub(crate) const SIGNED_SATURATING_ADD: Operation =
    Operation::total(|o| o.signed(0).saturating_add(o.signed(1)).clamp(o.signed_range().0, o.signed_range().1) as u64);
pub(crate) const SIGNIFICAND: Operation = float!(|a| scale(a, -exponent(a)));
pub(crate) const EXPONENT: Operation = exact!(float, |a| exponent(a));
pub(crate) const SIGNED_FRACTION: Operation = float!(|a| if a.is_infinite() { 0.0 } else { a.fract() }.copysign(a));
pub(crate) const REPLACE: Operation = Operation { replaces: true, ..Operation::total(|o| o.unsigned(1)) };
/// The third operand if the first equals the second, or else the first.
pub(crate) const REPLACE_IF_EQUAL: Operation =
    exact!(unsigned, |old, expected, new| if old == expected { new } else { old });
/// The bits below the one that the operand names.
pub(crate) const BITS_BELOW: Operation = exact!(unsigned, |count| ones(count.min(64) as u8));
