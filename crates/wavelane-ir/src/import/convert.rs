//! Conversions between types, and the packing of narrow scalars into words.

use spirv::{FPRoundingMode, Op as Spv};
use wavelane_spirv::Id;
use wavelane_spirv::resolved::Rounding;

use super::expr::{Expr, Exprs};
use super::pointers::Pointer;
use super::small_floats::Float8;
use super::types::{Class, Kind, Scalar};
use super::values::{Entry, Object, Operation};
use super::{Import, Result};
use crate::{FloatOp, Number, Op};

const TWO_TO_32: f64 = (1u64 << 32) as f64;

/// Word `index` of scalars of one size, laid end to end. Bits past the last scalar are unspecified.
pub(super) fn pack_word<'a>(items: &[Expr<'a>], index: u32) -> Expr<'a> {
    let (index, word) = (index as usize, |item: Expr<'a>| item.cast(Scalar::I32));
    let halves =
        |low: Expr<'a>, high: Option<Expr<'a>>| high.map_or(word(low), |high| word(low).binary(Op::PackHalves, high));
    let bytes = |at: usize| {
        let low = *items.get(at)?;
        Some(items.get(at + 1).map_or(low, |&high| low.extend(false) | word(high) << 8))
    };
    match items[0].scalar.bytes() {
        8 => items[index / 2].split()[index % 2],
        4 => word(items[index]),
        2 => halves(items[index * 2], items.get(index * 2 + 1).copied()),
        _ => halves(bytes(index * 4).expect("the word holds a scalar"), bytes(index * 4 + 2)),
    }
}

/// Scalar `index` of those that are laid end to end in words.
#[inline]
pub(super) fn unpack<'a>(word: impl Fn(u32) -> Expr<'a>, scalar: Scalar, index: u32) -> Expr<'a> {
    let byte = index * scalar.bytes();
    let first = word(byte / 4);
    match byte % 4 {
        _ if scalar.bytes() == 8 => first.join(word(byte / 4 + 1)),
        0 => first,
        within => first >> (within * 8),
    }
    .cast(scalar)
}

fn number(scalar: Scalar, signed: bool) -> Number {
    match scalar {
        Scalar::F16 => Number::F16,
        Scalar::F32 => Number::F32,
        Scalar::F64 => Number::F64,
        _ if signed => Number::I32,
        _ => Number::U32,
    }
}

impl Expr<'_> {
    fn convert(self, signed: bool, to: Scalar) -> Self {
        self.emit.build(to, |builder| builder.convert(number(self.scalar, signed), number(to, signed), self.value))
    }

    /// From one float type to another, rounding to nearest even.
    pub fn to_precision(self, to: Scalar) -> Self {
        match (self.scalar, to) {
            _ if self.scalar == to => self,
            (Scalar::F16, Scalar::F64) => self.to_precision(Scalar::F32).to_precision(to),
            (Scalar::F64, Scalar::F16) => self.rounded_to_odd().to_precision(to),
            _ => self.convert(false, to),
        }
    }

    /// A double as a single, from which a second rounding cannot move a tie.
    fn rounded_to_odd(self) -> Self {
        let single = self.rounded(FPRoundingMode::RTZ, Scalar::F32);
        let (is_exact, bits) = (single.to_precision(Scalar::F64).equals(self), single.cast(Scalar::I32));
        is_exact.select(bits, bits | 1).cast(Scalar::F32)
    }

    /// Corrects the nearest value by one step, where that lies on the wrong side.
    fn rounded(self, mode: FPRoundingMode, to: Scalar) -> Self {
        self.exactly(|| {
            let nearest = self.to_precision(to);
            if mode == FPRoundingMode::RTE || to.bytes() >= self.scalar.bytes() {
                return nearest;
            }
            let (back, bits) = (nearest.to_precision(self.scalar), nearest.cast(to.as_int()));
            let upwards = || bits.sign_mask() | 1;
            match mode {
                FPRoundingMode::RTP => back.less(self).select(bits + upwards(), bits),
                FPRoundingMode::RTN => self.less(back).select(bits - upwards(), bits),
                _ => self.abs().less(back.abs()).select(bits - 1, bits),
            }
            .cast(to)
        })
    }

    fn is_extended_word(self, signed: bool) -> bool {
        let [low, high] = self.split();
        high.value == low.resize(signed, Scalar::I64).split()[1].value
    }

    pub fn to_float(self, signed: bool, to: Scalar) -> Self {
        match (self.scalar, to) {
            (_, Scalar::F16) => self.to_float(signed, Scalar::F32).to_precision(to),
            (Scalar::I64, _) if self.is_extended_word(signed) => self.split()[0].convert(signed, to),
            (Scalar::I64, Scalar::F64) => {
                let [low, high] = self.split();
                high.convert(signed, to).fma(TWO_TO_32, low.convert(false, to))
            }
            (Scalar::I64, _) if signed => {
                let sign = self.sign_mask();
                ((self ^ sign) - sign).to_float(false, to).with_sign_of(sign.split()[0].cast(to))
            }
            (Scalar::I64, _) => {
                let shift = self.split()[1].word_op(Op::LeadingZeros).int_min(false, self.emit.word(32));
                let [low, high] = (self << shift).split();
                // The low word matters only for breaking a tie.
                (high | low.int_min(false, low.like(1)))
                    .convert(false, to)
                    .float_binary(FloatOp::Ldexp, shift.like(32) - shift)
            }
            _ => self.extend(signed).convert(signed, to),
        }
    }

    pub fn to_int(self, signed: bool, to: Scalar) -> Self {
        match (self.scalar, to) {
            (Scalar::F16, _) => self.to_precision(Scalar::F32).convert(signed, Scalar::I32).resize(signed, to),
            (_, Scalar::I64) if signed => {
                let sign = self.cast(self.scalar.as_int()).sign_mask().resize(true, to);
                (self.abs().to_int(false, to) ^ sign) - sign
            }
            (_, Scalar::I64) => {
                let whole = self.float(FloatOp::Trunc);
                let high = (whole * TWO_TO_32.recip()).float(FloatOp::Floor);
                high.fma(-TWO_TO_32, whole).convert(false, Scalar::I32).join(high.convert(false, Scalar::I32))
            }
            _ => self.convert(signed, to),
        }
    }

    /// The nearest normal 16-bit float, or a zero.
    pub fn quantise(self) -> Self {
        self.exactly(|| {
            let nearest = self.to_precision(Scalar::F16).to_precision(self.scalar);
            nearest.abs().less(half::f16::MIN_POSITIVE.to_f64()).select(self.like(0.0).with_sign_of(self), nearest)
        })
    }
}

/// What one of SPIR-V's conversions does to each number.
#[derive(Clone, Copy)]
pub(super) struct Conversion {
    to: Scalar,
    signed: bool,
    /// `None` if the instruction does not state one.
    mode: Option<FPRoundingMode>,
    saturates: bool,
    has_float8: bool,
}

impl Conversion {
    /// To an 8-bit float, this gives the single that is still to be rounded.
    #[inline]
    fn apply(self, number: Expr<'_>) -> Expr<'_> {
        let (number, Self { to, signed, mode, .. }) = (number.widen_small(self.has_float8), self);
        let through = if to.class() == Class::SmallFloat { Scalar::F32 } else { to };
        let result = match (number.scalar.class(), to, mode) {
            (Class::Int, ..) if to.class() == Class::Int => number.resize(signed, to),
            (Class::Int, ..) => number.to_float(signed, through),
            _ if to.class() == Class::Int => number.to_int(signed, to),
            (_, Scalar::Float8E4M3 | Scalar::Float8E5M2, _) if number.scalar == Scalar::F64 => number.rounded_to_odd(),
            (.., Some(mode)) => number.rounded(mode, through),
            (.., None) => number.to_precision(through),
        };
        if to == Scalar::BFloat16 { result.to_bfloat16(mode.unwrap_or(FPRoundingMode::RTE)) } else { result }
    }

    pub fn apply_to_all<'a>(self, numbers: &Exprs<'a>) -> Exprs<'a> {
        let results = numbers.map(|number| self.apply(number));
        let Some(float8) = Float8::of(self.to, self.has_float8) else { return results };
        let pairs = results.chunks(2).map(|pair| float8.narrow_pair([pair[0], pair[pair.len() - 1]], self.saturates));
        pairs.flatten().take(results.len()).collect()
    }
}

impl Import<'_> {
    pub(super) fn conversion(&self, op: Spv, result: Id, from: Scalar, to: Scalar) -> Result<Conversion> {
        let is_float = |scalar: Scalar| matches!(scalar.class(), Class::Float | Class::SmallFloat);
        let floats = [
            matches!(op, Spv::FConvert | Spv::ConvertFToS | Spv::ConvertFToU),
            matches!(op, Spv::FConvert | Spv::ConvertSToF | Spv::ConvertUToF),
        ];
        if [from, to].map(is_float) != floats || from == Scalar::Bool || to == Scalar::Bool {
            return Err(self.mismatch());
        }
        let (Rounding { mode, saturates }, has_float8) = (Rounding::of(self.module, result), self.options.float8);
        if mode.is_some_and(|mode| mode != FPRoundingMode::RTE) && Float8::of(to, has_float8).is_some() {
            return Err(self.unsupported("rounding to 8-bit floats in any way but to nearest even"));
        }
        let signed = matches!(op, Spv::SConvert | Spv::ConvertFToS | Spv::ConvertSToF);
        Ok(Conversion { to, signed, mode, saturates, has_float8 })
    }

    pub(super) fn convert(&mut self, op: Spv, operation: Operation<'_>) -> Result {
        let (numbers, to) = (self.numbers(self.operands::<1>(operation)?[0])?, self.scalar_of(operation.ty)?);
        let conversion = self.conversion(op, operation.id, numbers.scalar, to)?;
        match to.class() {
            Class::SmallFloat => self.define_from(operation, &conversion.apply_to_all(&self.components(numbers))),
            _ => self.map_over(operation, [numbers], &|[number]| conversion.apply(number)),
        }
    }

    pub(super) fn bitcast(&mut self, operation: Operation<'_>) -> Result {
        let [operand] = self.operands(operation)?;
        if let (Entry::Pointer(_), Kind::Pointer { .. }) = (self.entry(operand)?, self.ty(operation.ty).kind) {
            let pointer = self.pointer(operand)?;
            let pointer = self.retype(pointer, self.pointee(operation.ty)?)?;
            return self.define_pointer(operation.id, Pointer { ty: operation.ty, ..pointer });
        }
        let (from, to, count) = (self.numbers(operand)?, self.scalar_of(operation.ty)?, self.ty(operation.ty).count);
        if from.count * from.scalar.bytes() != count * to.bytes() || from.scalar == Scalar::Bool || to == Scalar::Bool {
            return Err(self.mismatch());
        }
        if from.count == count {
            return self.define(operation.id, Object { ty: operation.ty, ..from.object });
        }
        let items = self.components(from);
        let result: Exprs<'_> = (0..count).map(|index| unpack(|word| pack_word(&items, word), to, index)).collect();
        self.define_from(operation, &result)
    }
}
