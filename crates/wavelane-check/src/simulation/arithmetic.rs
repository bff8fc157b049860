//! Integer operations on simulated values.

use spirv::{GlslStd450Op as Glsl, Op as Spirv};
use wavelane_spirv::Module;
use wavelane_spirv::raw::{ExtSet, Inst};

use super::{Lanes, Taint, Value};
use crate::analysis::{mask, sign_extend};
use crate::graph::Integer;

/// The word for an integer of `bits` bits, if it can be followed.
pub(super) fn narrow(value: u64, bits: u8) -> Option<u32> {
    (bits <= 32 || value as i32 as u64 & mask(bits) == value).then_some(value as u32)
}

/// The result of `operation` on operands of `bits` bits. It is unfounded if it is undefined in an active lane.
pub(super) fn apply(operation: Integer, bits: u8, a: &Value, b: &Value, active: &Lanes) -> Value {
    let power = b.uniform().filter(|divisor| divisor.is_power_of_two());
    match (operation, bits, power) {
        (Integer::And, ..) => a.zip(b, |a, b| a & b),
        (Integer::Or, ..) => a.zip(b, |a, b| a | b),
        (Integer::Xor, ..) => a.zip(b, |a, b| a ^ b),
        (Integer::Equal, ..) => a.zip(b, |a, b| (a == b).into()),
        (Integer::Add, 32, _) => a.zip(b, u32::wrapping_add),
        (Integer::Subtract, 32, _) => a.zip(b, u32::wrapping_sub),
        (Integer::Multiply, 32, _) => a.zip(b, u32::wrapping_mul),
        (Integer::ShiftLeft, 32, _) => a.zip(b, u32::wrapping_shl),
        (Integer::ShiftRight { signed: false }, 32, _) => a.zip(b, u32::wrapping_shr),
        (Integer::Less { signed: false }, 32, _) => a.zip(b, |a, b| (a < b).into()),
        (Integer::Less { signed: true }, 32, _) => a.zip(b, |a, b| ((a as i32) < b as i32).into()),
        (Integer::Divide { signed: false }, 32, Some(power)) => a.zip(b, |a, _| a >> power.trailing_zeros()),
        (Integer::Remainder { signed: false }, 32, Some(power)) => a.zip(b, |a, _| a & (power - 1)),
        _ => {
            let has_failed = std::cell::Cell::new(false);
            let result = a.zip(b, |a, b| {
                fold(operation, bits, a, b).unwrap_or_else(|| {
                    has_failed.set(true);
                    0
                })
            });
            let fails = |lane| fold(operation, bits, a.get(lane), b.get(lane)).is_none();
            if has_failed.get() && active.iter().any(fails) { result.tainted(Taint::UNFOUNDED) } else { result }
        }
    }
}

pub(super) fn fold(operation: Integer, bits: u8, a: u32, b: u32) -> Option<u32> {
    let widen = |word: u32| word as i32 as u64 & mask(bits);
    let (x, y, amount) = (widen(a), widen(b), b % u32::from(bits));
    let (signed_x, signed_y) = (sign_extend(x, bits), sign_extend(y, bits));
    let is_less = |signed| if signed { signed_x < signed_y } else { x < y };
    let result = match operation {
        Integer::Add => x.wrapping_add(y),
        Integer::Subtract => x.wrapping_sub(y),
        Integer::Multiply => x.wrapping_mul(y),
        Integer::Divide { signed: false } => x.checked_div(y)?,
        Integer::Divide { signed: true } => signed_x.checked_div(signed_y)? as u64,
        // The two signed remainders differ for negative operands, which Vulkan leaves undefined.
        Integer::Remainder { signed: true } if signed_x < 0 || signed_y < 0 => return None,
        Integer::Remainder { .. } => x.checked_rem(y)?,
        Integer::ShiftLeft => x << amount,
        Integer::ShiftRight { signed: false } => x >> amount,
        Integer::ShiftRight { signed: true } => (signed_x >> amount) as u64,
        Integer::And => x & y,
        Integer::Or => x | y,
        Integer::Xor => x ^ y,
        Integer::Minimum { signed } => return Some(if is_less(signed) { a } else { b }),
        Integer::Maximum { signed } => return Some(if is_less(signed) { b } else { a }),
        Integer::Less { signed } => return Some(is_less(signed).into()),
        Integer::Equal => return Some((x == y).into()),
        Integer::Convert { signed, to } => return narrow(if signed { signed_x as u64 } else { x } & mask(to), to),
    };
    narrow(result & mask(bits), bits)
}

/// An operation on 32-bit integers that the graph knows only as some function of its operands.
pub(super) fn bit_operation(module: &Module, inst: Inst<'_>, operands: &[&Value]) -> Option<Value> {
    let is_glsl = inst.is(Spirv::ExtInst) && module.ext_set(inst.operand(0).ok()?) == Some(ExtSet::Glsl);
    let glsl = inst.operands().get(1).copied().filter(|_| is_glsl).and_then(Glsl::from_u32);
    let ones = |count: u32| 1u32.checked_shl(count).unwrap_or(0).wrapping_sub(1);
    Some(match (inst.op()?, glsl, operands) {
        (Spirv::BitCount, _, [value]) => value.map(u32::count_ones),
        (Spirv::BitReverse, _, [value]) => value.map(u32::reverse_bits),
        (Spirv::BitFieldUExtract, _, [value, offset, count]) => {
            value.zip(offset, u32::wrapping_shr).zip(count, |value, count| value & ones(count))
        }
        (Spirv::BitFieldInsert, _, [base, new, offset, count]) => {
            let field = count.zip(offset, |count, offset| ones(count).wrapping_shl(offset));
            let changes = new.zip(offset, u32::wrapping_shl).zip(base, |new, base| new ^ base);
            changes.zip(&field, |changes, field| changes & field).zip(base, |changes, base| changes ^ base)
        }
        (_, Some(Glsl::SAbs), [value]) => value.map(|value| (value as i32).unsigned_abs()),
        (_, Some(Glsl::FindILsb), [value]) => value.map(|value| if value == 0 { !0 } else { value.trailing_zeros() }),
        (_, Some(Glsl::FindUMsb), [value]) => value.map(|value| value.checked_ilog2().unwrap_or(!0)),
        (_, Some(Glsl::FindSMsb), [value]) => {
            value.map(|value| (value ^ (value as i32 >> 31) as u32).checked_ilog2().unwrap_or(!0))
        }
        _ => return None,
    })
}

#[test]
fn the_fast_paths_agree_with_folding() {
    let words = [0, 1, 2, 5, 31, 64, 0x7fff_ffff, 0x8000_0000, !0];
    let (a, active) = (Value::from_fn(words.len(), Taint::NONE, |lane| words[lane]), Lanes::range(0..words.len()));
    for (signed, b) in [false, true].into_iter().flat_map(|signed| words.map(|word| (signed, word))) {
        use Integer::*;
        let operations = [Divide { signed }, Remainder { signed }, ShiftRight { signed }, Less { signed }];
        for operation in [Add, Subtract, Multiply, ShiftLeft, And, Or, Xor, Equal].into_iter().chain(operations) {
            let result = apply(operation, 32, &a, &Value::same(b, Taint::NONE), &active);
            let folded: Option<Vec<_>> = words.iter().map(|&a| fold(operation, 32, a, b)).collect();
            let applied = result.taint.is_exact().then(|| active.iter().map(|lane| result.get(lane)).collect());
            assert_eq!(applied, folded, "{operation:?} {b}");
        }
    }
    assert_eq!(fold(Integer::Add, 8, 200, 100), Some(44));
    assert_eq!(fold(Integer::Subtract, 64, 1, 2), Some(!0));
    assert_eq!(fold(Integer::ShiftLeft, 64, 1, 32), None);
}
