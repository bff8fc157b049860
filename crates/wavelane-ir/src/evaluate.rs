//! What each arithmetic operation computes.

use half::f16;
use wavelane_spirv::resolved::FloatFormat;

use crate::{EarlyOp, FloatCondition, FloatOp, Inst, IntCondition, Number, Op, Precision, Ty};

/// The result of an operation on words and `Bool`s that gives a word or a `Bool`, from its operands' values. `None`
/// for any other operation, and for one that depends on more than its operands.
pub fn evaluate(inst: &Inst, operands: &[u32]) -> Option<u32> {
    if !matches!(inst.ty, Ty::Bool | Ty::W1) {
        return None;
    }
    match inst.op {
        Op::Extract | Op::Float(_, Precision::F64) | Op::FloatCompare(_, Precision::F64) => None,
        Op::Convert { from: Number::F64, .. } => None,
        _ => {
            let operands = std::array::from_fn(|index| operands.get(index).map_or(0, |&word| word.into()));
            evaluate_wide(inst, operands, false).map(|bits| bits as u32)
        }
    }
}

/// The same for values of up to two words. `wide` tells whether the first operand has two.
pub(crate) fn evaluate_wide(inst: &Inst, [a, b, c]: [u64; 3], wide: bool) -> Option<u64> {
    let signed = |bits: u64| if wide { bits as i64 } else { i64::from(bits as i32) };
    let (word, amount) = (a as u32, b as u32 & if wide { 63 } else { 31 });
    let bits = match inst.op {
        Op::Const => inst.imm.into(),
        Op::Tuple if inst.ty == Ty::W2 => a | b << 32,
        Op::Extract => a.checked_shr(32 * inst.imm)?,
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::MulHighU => a.wrapping_mul(b) >> 32,
        Op::MulHighS => (signed(a).wrapping_mul(signed(b)) >> 32) as u64,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Shl => a << amount,
        Op::ShrU => a >> amount,
        Op::ShrS => (signed(a) >> amount) as u64,
        Op::MinU => a.min(b),
        Op::MaxU => a.max(b),
        Op::MinS => signed(a).min(signed(b)) as u64,
        Op::MaxS => signed(a).max(signed(b)) as u64,
        Op::BitFieldU => a >> amount & ((1 << (c & 31)) - 1),
        Op::BitFieldS if c & 31 == 0 => 0,
        Op::BitFieldS => (signed(a) >> amount << (64 - (c & 31)) >> (64 - (c & 31))) as u64,
        Op::BitSelect => a & b | !a & c,
        Op::BitCount => word.count_ones().into(),
        Op::BitReverse => word.reverse_bits().into(),
        Op::LeadingZeros | Op::TrailingZeros if word == 0 => u64::MAX,
        Op::LeadingZeros => word.leading_zeros().into(),
        Op::TrailingZeros => word.trailing_zeros().into(),
        Op::Dot4 { a_signed, b_signed } => {
            let byte = |bits: u64, index: u32, signed: bool| match (bits >> (8 * index)) as u8 {
                byte if signed => i64::from(byte as i8),
                byte => i64::from(byte),
            };
            c.wrapping_add_signed((0..4).map(|index| byte(a, index, a_signed) * byte(b, index, b_signed)).sum())
        }
        Op::PackHalves => a & 0xffff | b << 16,
        Op::Compare(condition) => u64::from(match condition {
            IntCondition::Eq => a == b,
            IntCondition::Ne => a != b,
            IntCondition::LtU => a < b,
            IntCondition::LeU => a <= b,
            IntCondition::LtS => signed(a) < signed(b),
            IntCondition::LeS => signed(a) <= signed(b),
        }),
        Op::Select => [c, b][usize::from(a != 0)],
        Op::Float(op, Precision::F16x2) => {
            float(op, Precision::F16, [a, b, c]) | float(op, Precision::F16, [a >> 16, b >> 16, c >> 16]) << 16
        }
        Op::Float(op, precision) => float(op, precision, [a, b, c]),
        Op::FloatCompare(condition, precision) => {
            let order = to_float(precision, a).partial_cmp(&to_float(precision, b));
            u64::from(order.is_some_and(|order| match condition {
                FloatCondition::Eq => order.is_eq(),
                FloatCondition::Lt => order.is_lt(),
                FloatCondition::Le => order.is_le(),
                FloatCondition::Lg => order.is_ne(),
                FloatCondition::Ordered => true,
            }))
        }
        Op::Convert { from, to } => convert(from, to, a),
        Op::PackFloat8(to) => convert(Number::F32, to, a) | convert(Number::F32, to, b) << 8,
        Op::Early(EarlyOp::Divide { signed: false }) => a.checked_div(b).unwrap_or(u64::MAX),
        Op::Early(EarlyOp::Divide { signed: true }) if b == 0 => u64::MAX,
        Op::Early(EarlyOp::Divide { signed: true }) => signed(a).wrapping_div(signed(b)) as u64,
        _ => return None,
    };
    Some(match inst.ty {
        Ty::Bool => bits & 1,
        Ty::W1 => bits & u64::from(u32::MAX),
        _ => bits,
    })
}

pub(crate) fn to_float(precision: Precision, bits: u64) -> f64 {
    match precision {
        Precision::F16 | Precision::F16x2 => f16::from_bits(bits as u16).to_f64(),
        Precision::F32 => f32::from_bits(bits as u32).into(),
        Precision::F64 => f64::from_bits(bits),
    }
}

fn from_float(precision: Precision, number: f64) -> u64 {
    match precision {
        Precision::F16 | Precision::F16x2 => FloatFormat::F16.nearest(number),
        Precision::F32 => (number as f32).to_bits().into(),
        Precision::F64 => number.to_bits(),
    }
}

fn convert(from: Number, to: Number, bits: u64) -> u64 {
    let number = match from {
        Number::U32 => f64::from(bits as u32),
        Number::I32 => f64::from(bits as i32),
        Number::F16 => to_float(Precision::F16, bits),
        Number::F32 => to_float(Precision::F32, bits),
        Number::F64 => to_float(Precision::F64, bits),
        Number::Float8E4M3 => FloatFormat::Float8E4M3.decode(bits),
        Number::Float8E5M2 => FloatFormat::Float8E5M2.decode(bits),
    };
    match to {
        Number::U32 => (number as u32).into(),
        Number::I32 => (number as i32) as u64,
        Number::F16 => from_float(Precision::F16, number),
        Number::F32 => from_float(Precision::F32, number),
        Number::F64 => from_float(Precision::F64, number),
        Number::Float8E4M3 => FloatFormat::Float8E4M3.nearest(number),
        Number::Float8E5M2 => FloatFormat::Float8E5M2.nearest(number),
    }
}

fn float(op: FloatOp, precision: Precision, operands: [u64; 3]) -> u64 {
    let [a, b, c] = operands.map(|bits| to_float(precision, bits));
    let sign = from_float(precision, -0.0);
    let bits = operands[0] & (sign | (sign - 1));
    let number = match op {
        FloatOp::Neg => return bits ^ sign,
        FloatOp::Abs => return bits & !sign,
        FloatOp::FrexpExponent => return frexp(a).1 as u64,
        FloatOp::Add => a + b,
        FloatOp::Mul => a * b,
        FloatOp::Fma if precision == Precision::F32 => (a as f32).mul_add(b as f32, c as f32).into(),
        FloatOp::Fma => a.mul_add(b, c),
        FloatOp::Min | FloatOp::Max if a == b => [a, b][usize::from(b.is_sign_negative() == (op == FloatOp::Min))],
        FloatOp::Min => a.min(b),
        FloatOp::Max => a.max(b),
        FloatOp::Floor => a.floor(),
        FloatOp::Ceil => a.ceil(),
        FloatOp::Trunc => a.trunc(),
        FloatOp::RoundEven => a.round_ties_even(),
        FloatOp::Fract if a.is_finite() => (a - a.floor()).min(to_float(precision, from_float(precision, 1.0) - 1)),
        FloatOp::Fract => f64::NAN,
        FloatOp::Ldexp => ldexp(a, operands[1] as i32),
        FloatOp::FrexpMantissa => frexp(a).0,
        FloatOp::Rcp => a.recip(),
        FloatOp::Rsq => a.sqrt().recip(),
        FloatOp::Sqrt => a.sqrt(),
        FloatOp::Exp2 => a.exp2(),
        FloatOp::Log2 => a.log2(),
        FloatOp::SinTurns => (a.fract() * std::f64::consts::TAU).sin(),
        FloatOp::CosTurns => (a.fract() * std::f64::consts::TAU).cos(),
    };
    from_float(precision, number)
}

/// Two to a power from -1022 to 1023.
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

fn frexp(number: f64) -> (f64, i32) {
    if number == 0.0 || !number.is_finite() {
        return (number, 0);
    }
    let scale = if number.is_subnormal() { 64 } else { 0 };
    let bits = (number * power_of_two(scale)).to_bits();
    (f64::from_bits(bits & !(0x7ff << 52) | 1022 << 52), (bits >> 52 & 0x7ff) as i32 - 1022 - scale)
}

fn ldexp(number: f64, exponent: i32) -> f64 {
    let (mantissa, own) = frexp(number);
    // The first product is exact, so the result is rounded once.
    let total = own.saturating_add(exponent).clamp(-2000, 2000);
    mantissa * power_of_two(total / 2) * power_of_two(total - total / 2)
}
