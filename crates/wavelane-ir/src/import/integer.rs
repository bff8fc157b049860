//! Integer operations at every width.

use spirv::Op as Spv;

use super::convert::{pack_word, unpack};
use super::expr::{Expr, Exprs};
use super::types::{Class, Scalar};
use super::values::Operation;
use super::{Import, Result};
use crate::{IntCondition, Op};

impl<'a> Expr<'a> {
    #[inline]
    pub fn shift(self, op: Op, amount: Self) -> Self {
        let value = if op == Op::Shl { self } else { self.extend(op == Op::ShrS) };
        value.binary(op, amount.resize(false, Scalar::I32)).cast(self.scalar)
    }

    pub fn divide(self, signed: bool, divisor: Self) -> Self {
        let (a, b) = (self.extend(signed).value, divisor.extend(signed).value);
        self.emit.build(self.scalar, |builder| builder.divide(signed, a, b))
    }

    pub fn remainder(self, signed: bool, divisor: Self) -> Self {
        let (a, b) = (self.extend(signed).value, divisor.extend(signed).value);
        self.emit.build(self.scalar, |builder| builder.remainder(signed, a, b))
    }

    pub fn modulo(self, divisor: Self) -> Self {
        let (a, b) = (self.extend(true).value, divisor.extend(true).value);
        self.emit.build(self.scalar, |builder| builder.modulo(a, b))
    }

    pub fn int_min(self, signed: bool, other: Self) -> Self {
        self.extend(signed).binary(if signed { Op::MinS } else { Op::MinU }, other.extend(signed)).cast(self.scalar)
    }

    pub fn int_max(self, signed: bool, other: Self) -> Self {
        self.extend(signed).binary(if signed { Op::MaxS } else { Op::MaxU }, other.extend(signed)).cast(self.scalar)
    }

    /// Each bit is the sign bit.
    pub fn sign_mask(self) -> Self {
        self.shift(Op::ShrS, self.emit.word(self.scalar.bits() - 1))
    }

    pub fn int_abs(self) -> Self {
        let wide = self.extend(true);
        wide.binary(Op::MaxS, -wide).cast(self.scalar)
    }

    pub fn int_sign(self) -> Self {
        self.int_max(true, self.emit.constant(self.scalar, u64::MAX)).int_min(true, self.like(1))
    }

    /// Takes bits from `set` where this has them set, and from `clear` elsewhere.
    pub fn bit_select(self, set: Self, clear: Self) -> Self {
        if self.scalar.bits() == 64 {
            return set & self | clear & !self;
        }
        self.emit.build(self.scalar, |builder| builder.word_op(Op::BitSelect, &[self.value, set.value, clear.value]))
    }

    pub fn count_ones(self) -> Self {
        if self.scalar.bits() == 64 {
            let [low, high] = self.split();
            return low.count_ones() + high.count_ones();
        }
        self.extend(false).word_op(Op::BitCount)
    }

    pub fn reverse_bits(self) -> Self {
        match self.scalar.bits() {
            64 => {
                let [low, high] = self.split();
                high.reverse_bits().join(low.reverse_bits())
            }
            32 => self.word_op(Op::BitReverse),
            bits => (self.word_op(Op::BitReverse) >> (32 - bits)).cast(self.scalar),
        }
    }

    /// A word, which is -1 if no bit is set.
    pub fn lowest_bit(self) -> Self {
        if self.scalar.bits() == 64 {
            let [low, high] = self.split();
            return low.lowest_bit().int_min(false, high.lowest_bit() | 32);
        }
        self.extend(false).word_op(Op::TrailingZeros)
    }

    /// A word, which is -1 if no bit is set.
    pub fn highest_bit(self) -> Self {
        if self.scalar.bits() == 64 {
            let [low, high] = self.split();
            return low.highest_bit().int_max(true, high.highest_bit() | 32);
        }
        let word = self.extend(false);
        word.is_nonzero().select(word.word_op(Op::LeadingZeros) ^ 31, u32::MAX)
    }

    /// `count` ones, from 0 to the whole width.
    fn low_ones(self, count: Self) -> Self {
        count.less(self.scalar.bits().max(32)).select((self.like(1) << count) - 1, !self.like(0))
    }

    fn insert_bits(self, new: Self, offset: Self, count: Self) -> Self {
        (self.low_ones(count) << offset).bit_select(new << offset, self)
    }

    fn extract_bits(self, signed: bool, offset: Self, count: Self) -> Self {
        if self.scalar.bits() == 64 {
            let unused = count.like(64) - count;
            let field = (self << (unused - offset)).shift(if signed { Op::ShrS } else { Op::ShrU }, unused);
            return count.is_nonzero().select(field, 0);
        }
        let field =
            self.emit.build(self.scalar, |builder| builder.bit_field(signed, self.value, offset.value, count.value));
        if self.scalar.bits() < 32 { field } else { count.less(32).select(field, self) }
    }

    fn high_product(self, signed: bool, other: Self) -> Self {
        match self.scalar.bits() {
            32 => self.binary(if signed { Op::MulHighS } else { Op::MulHighU }, other),
            64 => {
                let widen = |word: Self| word.resize(false, Scalar::I64);
                let ([a0, a1], [b0, b1]) = (self.split().map(widen), other.split().map(widen));
                let middle = a1 * b0 + widen((a0 * b0).split()[1]);
                let [low, high] = middle.split().map(widen);
                let unsigned = a1 * b1 + high + widen((a0 * b1 + low).split()[1]);
                if signed { unsigned - (self.sign_mask() & other) - (other.sign_mask() & self) } else { unsigned }
            }
            bits => ((self.extend(signed) * other.extend(signed)) >> bits).cast(self.scalar),
        }
    }

    pub fn saturating_add(self, signed: bool, other: Self) -> Self {
        let (sum, ones) = (self + other, !self.like(0));
        if !signed {
            return sum.less(self).select(ones, sum);
        }
        ((sum ^ self) & (sum ^ other)).has_sign_bit().select(self.sign_mask() ^ (ones >> 1), sum)
    }
}

impl<'a> Import<'a> {
    pub(super) fn shift(&mut self, op: Op, operation: Operation<'_>) -> Result {
        let [value, amount] = self.operands(operation)?;
        let operands = [self.numbers_of(value, Class::Int)?, self.numbers_of(amount, Class::Int)?];
        self.map_over(operation, operands, &|[value, amount]| value.shift(op, amount))
    }

    pub(super) fn bit_field(&mut self, op: Spv, operation: Operation<'_>) -> Result {
        let at = if op == Spv::BitFieldInsert { 2 } else { 1 };
        let [offset, count] =
            self.operands(Operation { operands: operation.operands.get(at..).unwrap_or_default(), ..operation })?;
        let (offset, count) = (self.word(offset)?, self.word(count)?);
        match op {
            Spv::BitFieldInsert => self.map(operation, Class::Int, |[base, new]| base.insert_bits(new, offset, count)),
            _ => {
                self.map(operation, Class::Int, |[base]| base.extract_bits(op == Spv::BitFieldSExtract, offset, count))
            }
        }
    }

    /// The operations whose result is a struct of a low and a high part.
    pub(super) fn two_words(&mut self, op: Spv, operation: Operation<'_>) -> Result {
        let [a, b] = self.vectors(operation, Class::Int)?;
        let bit = |truth: Expr<'a>| truth.select(a[0].like(1), 0);
        let low = a.zip(&b, |a, b| match op {
            Spv::IAddCarry => a + b,
            Spv::ISubBorrow => a - b,
            _ => a * b,
        });
        let high = match op {
            Spv::IAddCarry => low.zip(&a, |sum, a| bit(sum.less(a))),
            Spv::ISubBorrow => a.zip(&b, |a, b| bit(a.compare(IntCondition::LtU, b))),
            _ => a.zip(&b, |a, b| a.high_product(op == Spv::SMulExtended, b)),
        };
        self.define_pair(operation, &low, &high)
    }

    /// Defines a struct of two scalars or vectors.
    pub(super) fn define_pair(&mut self, operation: Operation<'_>, first: &[Expr<'a>], second: &[Expr<'a>]) -> Result {
        self.define_from(operation, &first.iter().chain(second).copied().take(16).collect::<Exprs<'_>>())
    }

    pub(super) fn integer_dot(&mut self, op: Spv, operation: Operation<'_>) -> Result {
        let ([a, b], to) = (self.vectors(operation, Class::Int)?, self.scalar_of(operation.ty)?.as_int());
        let (a_signed, b_signed) =
            (!matches!(op, Spv::UDot | Spv::UDotAccSat), matches!(op, Spv::SDot | Spv::SDotAccSat));
        let is_packed = a.len() == 1 && a[0].scalar == Scalar::I32;
        let is_bytes = is_packed || a.len() == 4 && a[0].scalar == Scalar::I8;
        let dot = if is_bytes && (a_signed == b_signed || self.options.mixed_sign_dot) {
            let operands = [pack_word(&a, 0).value, pack_word(&b, 0).value, self.emit.word(0).value];
            let op = Op::Dot4 { a_signed, b_signed };
            self.emit.build(Scalar::I32, |builder| builder.word_op(op, &operands)).resize(a_signed, to)
        } else {
            let bytes = |word: Expr<'a>| (0..4).map(|index| unpack(|_| word, Scalar::I8, index)).collect();
            let (a, b) = if is_packed { (bytes(a[0]), bytes(b[0])) } else { (a, b) };
            a.zip(&b, |a, b| a.resize(a_signed, to) * b.resize(b_signed, to)).reduce(|sum, product| sum + product)
        };
        if matches!(op, Spv::SDot | Spv::UDot | Spv::SUDot) {
            return self.define_from(operation, &[dot]);
        }
        let [.., accumulator] = self.operands::<3>(operation)?;
        let accumulator = self.scalar(accumulator, Class::Int)?.resize(a_signed, to);
        self.define_from(operation, &[dot.saturating_add(a_signed, accumulator)])
    }
}
