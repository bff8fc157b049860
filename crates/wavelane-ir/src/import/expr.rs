//! Scalars that know their type and their builder, so that a lowering reads as its formula.

use std::cell::{RefCell, RefMut};
use std::ops;

use super::types::{Class, Scalar};
use crate::{Builder, FloatCondition, FloatOp, IntCondition, Op, Ty, Value};

#[derive(Clone, Copy)]
pub(super) struct Emitter<'a>(pub &'a RefCell<Builder>);

impl<'a> Emitter<'a> {
    #[inline]
    pub fn builder(self) -> RefMut<'a, Builder> {
        self.0.borrow_mut()
    }

    #[inline]
    pub fn wrap(self, scalar: Scalar, value: Value) -> Expr<'a> {
        Expr { emit: self, value, scalar }
    }

    #[inline]
    pub fn build(self, scalar: Scalar, build: impl FnOnce(&mut Builder) -> Value) -> Expr<'a> {
        self.wrap(scalar, build(&mut self.builder()))
    }

    pub fn constant(self, scalar: Scalar, bits: u64) -> Expr<'a> {
        self.build(scalar, |builder| match scalar {
            Scalar::Bool => builder.boolean(bits != 0),
            _ => builder.integer(scalar.ty(), bits & u64::MAX >> (64 - scalar.bits())),
        })
    }

    #[inline]
    pub fn word(self, word: u32) -> Expr<'a> {
        self.build(Scalar::I32, |builder| builder.constant(word))
    }

    pub fn boolean(self, truth: bool) -> Expr<'a> {
        self.constant(Scalar::Bool, truth.into())
    }
}

/// Above the bits of a narrow type, the value is unspecified.
#[derive(Clone, Copy)]
pub(super) struct Expr<'a> {
    pub emit: Emitter<'a>,
    pub value: Value,
    pub scalar: Scalar,
}

/// An expression, or a literal that takes the type of the other operand.
pub(super) trait Operand<'a>: Copy {
    fn beside(self, other: Expr<'a>) -> Expr<'a>;
}

impl<'a> Operand<'a> for Expr<'a> {
    #[inline]
    fn beside(self, _: Expr<'a>) -> Expr<'a> {
        self
    }
}

impl<'a> Operand<'a> for u32 {
    #[inline]
    fn beside(self, other: Expr<'a>) -> Expr<'a> {
        other.emit.build(other.scalar, |builder| builder.integer(other.scalar.ty(), self.into()))
    }
}

impl<'a> Operand<'a> for f64 {
    fn beside(self, other: Expr<'a>) -> Expr<'a> {
        other.emit.build(other.scalar, |builder| builder.float_constant(other.scalar.precision(), self))
    }
}

impl<'a> Expr<'a> {
    /// A constant of the same type.
    pub fn like(self, literal: impl Operand<'a>) -> Self {
        literal.beside(self)
    }

    /// The same bits as another type.
    #[inline]
    pub fn cast(self, scalar: Scalar) -> Self {
        Expr { scalar, ..self }
    }

    /// The bits of a constant, zero-extended.
    #[inline]
    pub fn as_constant(self) -> Option<u64> {
        let builder = self.emit.builder();
        match self.scalar.ty() {
            Ty::W2 => builder.as_constant64(self.value),
            _ => builder.as_constant(self.value).map(|word| u64::from(word & u32::MAX >> (32 - self.scalar.bits()))),
        }
    }

    #[inline]
    fn is_float(self) -> bool {
        self.scalar.class() == Class::Float
    }

    #[inline]
    pub fn binary(self, op: Op, other: impl Operand<'a>) -> Self {
        let other = other.beside(self);
        self.emit.build(self.scalar, |builder| builder.binary(op, self.value, other.value))
    }

    #[inline]
    pub fn float(self, op: FloatOp) -> Self {
        self.emit.build(self.scalar, |builder| builder.float(op, self.scalar.precision(), &[self.value]))
    }

    #[inline]
    pub fn float_binary(self, op: FloatOp, other: impl Operand<'a>) -> Self {
        let operands = [self.value, other.beside(self).value];
        self.emit.build(self.scalar, |builder| builder.float(op, self.scalar.precision(), &operands))
    }

    pub fn fma(self, factor: impl Operand<'a>, addend: impl Operand<'a>) -> Self {
        let operands = [self.value, factor.beside(self).value, addend.beside(self).value];
        self.emit.build(self.scalar, |builder| builder.float(FloatOp::Fma, self.scalar.precision(), &operands))
    }

    /// An operation from one word to another.
    pub fn word_op(self, op: Op) -> Self {
        self.emit.build(Scalar::I32, |builder| builder.word_op(op, &[self.value]))
    }

    /// An integer of at least 32 bits, with the same value.
    #[inline]
    pub fn extend(self, signed: bool) -> Self {
        match self.scalar.bits() {
            32.. => self,
            bits => self.emit.build(Scalar::I32, |builder| builder.extend(signed, self.value, bits)),
        }
    }

    /// Extends or truncates an integer.
    #[inline]
    pub fn resize(self, signed: bool, to: Scalar) -> Self {
        match (self.scalar.bytes(), to.bytes()) {
            (8, ..8) => self.split()[0],
            (..8, 8) => {
                let word = self.extend(signed);
                self.emit.build(to, |builder| builder.widen(signed, word.value))
            }
            (from, to) if from < to => self.extend(signed),
            _ => self,
        }
        .cast(to)
    }

    /// The low and the high word of a 64-bit value.
    pub fn split(self) -> [Self; 2] {
        let words = self.emit.builder().split(self.value);
        words.map(|word| self.emit.wrap(Scalar::I32, word))
    }

    /// The 64-bit integer that has this as its low word.
    pub fn join(self, high: Self) -> Self {
        self.emit.build(Scalar::I64, |builder| builder.tuple(&[self.value, high.value]))
    }

    #[inline]
    pub fn compare(self, condition: IntCondition, other: impl Operand<'a>) -> Self {
        let signed = matches!(condition, IntCondition::LtS | IntCondition::LeS);
        let (a, b) = (self.extend(signed), other.beside(self).extend(signed));
        self.emit.build(Scalar::Bool, |builder| builder.compare(condition, a.value, b.value))
    }

    #[inline]
    pub fn float_compare(self, condition: FloatCondition, other: impl Operand<'a>) -> Self {
        let (precision, other) = (self.scalar.precision(), other.beside(self));
        self.emit.build(Scalar::Bool, |builder| builder.float_compare(condition, precision, self.value, other.value))
    }

    pub fn equals(self, other: impl Operand<'a>) -> Self {
        match self.scalar.class() {
            Class::Bool => !(self ^ other),
            Class::Int | Class::SmallFloat => self.compare(IntCondition::Eq, other),
            Class::Float => self.float_compare(FloatCondition::Eq, other),
        }
    }

    /// Of floats, or of unsigned integers.
    pub fn less(self, other: impl Operand<'a>) -> Self {
        if self.is_float() {
            self.float_compare(FloatCondition::Lt, other)
        } else {
            self.compare(IntCondition::LtU, other)
        }
    }

    pub fn is_nonzero(self) -> Self {
        self.compare(IntCondition::Ne, 0)
    }

    /// Whether an integer, or the bits of a float, have the top bit set.
    pub fn has_sign_bit(self) -> Self {
        let top = if self.scalar.ty() == Ty::W2 { self.split()[1] } else { self.cast(self.scalar.as_int()) };
        top.compare(IntCondition::LtS, 0)
    }

    /// Chooses by this `Bool`.
    #[inline]
    pub fn select(self, if_true: Self, if_false: impl Operand<'a>) -> Self {
        let if_false = if_false.beside(if_true);
        self.emit.build(if_true.scalar, |builder| builder.select(self.value, if_true.value, if_false.value))
    }

    /// A `Bool` as 1 or 0, and any other type as it is.
    #[inline]
    pub fn to_stored(self) -> Self {
        if self.scalar == Scalar::Bool { self.select(self.emit.word(1), 0) } else { self }
    }

    /// Undoes [`Expr::to_stored`].
    #[inline]
    pub fn stored_as(self, scalar: Scalar) -> Self {
        if scalar == Scalar::Bool { self.cast(Scalar::I32).is_nonzero() } else { self.cast(scalar) }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident |$a:ident, $b:ident| $body:expr;)*) => {$(
        impl<'a, T: Operand<'a>> ops::$trait<T> for Expr<'a> {
            type Output = Self;

            #[inline]
            fn $method(self, $b: T) -> Self {
                let $a = self;
                $body
            }
        }
    )*};
}

operators! {
    Add add |a, b| if a.is_float() { a.float_binary(FloatOp::Add, b) } else { a.binary(Op::Add, b) };
    Sub sub |a, b| if a.is_float() { a.float_binary(FloatOp::Add, -b.beside(a)) } else { a.binary(Op::Sub, b) };
    Mul mul |a, b| if a.is_float() { a.float_binary(FloatOp::Mul, b) } else { a.binary(Op::Mul, b) };
    Div div |a, b| a.quotient(b.beside(a));
    BitAnd bitand |a, b| a.binary(Op::And, b);
    BitOr bitor |a, b| a.binary(Op::Or, b);
    BitXor bitxor |a, b| a.binary(Op::Xor, b);
    Shl shl |a, b| a.shift(Op::Shl, b.beside(a.cast(Scalar::I32)));
    Shr shr |a, b| a.shift(Op::ShrU, b.beside(a.cast(Scalar::I32)));
}

impl ops::Neg for Expr<'_> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        if self.is_float() {
            return self.float(FloatOp::Neg);
        }
        self.emit.build(self.scalar, |builder| builder.negate(self.value))
    }
}

impl ops::Not for Expr<'_> {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        self.emit.build(self.scalar, |builder| builder.not(self.value))
    }
}

/// The scalars of a vector or a matrix, or the words of one, without an allocation.
#[derive(Clone, Copy)]
pub(super) struct Exprs<'a> {
    items: [Expr<'a>; 16],
    length: usize,
}

impl<'a> FromIterator<Expr<'a>> for Exprs<'a> {
    /// Takes from 1 to 16 items.
    #[inline]
    fn from_iter<T: IntoIterator<Item = Expr<'a>>>(items: T) -> Self {
        let mut items = items.into_iter();
        let mut all = Exprs { items: [items.next().expect("a vector is never empty"); 16], length: 1 };
        for item in items {
            all.items[all.length] = item;
            all.length += 1;
        }
        all
    }
}

impl<'a> ops::Deref for Exprs<'a> {
    type Target = [Expr<'a>];

    #[inline]
    fn deref(&self) -> &[Expr<'a>] {
        &self.items[..self.length]
    }
}

impl<'a> Exprs<'a> {
    pub fn map(&self, f: impl FnMut(Expr<'a>) -> Expr<'a>) -> Self {
        self.iter().copied().map(f).collect()
    }

    pub fn zip(&self, other: &[Expr<'a>], mut f: impl FnMut(Expr<'a>, Expr<'a>) -> Expr<'a>) -> Self {
        self.iter().zip(other).map(|(&a, &b)| f(a, b)).collect()
    }

    pub fn reduce(&self, f: impl FnMut(Expr<'a>, Expr<'a>) -> Expr<'a>) -> Expr<'a> {
        self[1..].iter().copied().fold(self[0], f)
    }
}
