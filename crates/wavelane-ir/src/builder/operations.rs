//! Typed helpers for arithmetic and lane operations. Those on integers take words or pairs unless they say otherwise.

use super::Builder;
use crate::{EarlyOp, FloatCondition, FloatOp, IntCondition, Number, Op, Precision, Reduction, Tile, Ty, Value};

impl Builder {
    /// Word `index` of a value. Word 0 of a word is itself.
    pub fn extract(&mut self, value: Value, index: u32) -> Value {
        if self.ty(value) == Ty::W1 { value } else { self.op(Op::Extract, Ty::W1, &[value], index) }
    }

    /// The low and the high word of a pair.
    pub fn split(&mut self, pair: Value) -> [Value; 2] {
        [0, 1].map(|index| self.extract(pair, index))
    }

    pub fn argument(&mut self, byte: u32) -> Value {
        self.op(Op::Argument, Ty::W1, &[], byte)
    }

    pub fn argument64(&mut self, byte: u32) -> Value {
        let words = [self.argument(byte), self.argument(byte + 4)];
        self.tuple(&words)
    }

    pub fn constant_data(&mut self) -> Value {
        self.op(Op::ConstantData, Ty::W2, &[], 0)
    }

    pub fn argument_address(&mut self) -> Value {
        self.op(Op::ArgumentAddress, Ty::W2, &[], 0)
    }

    pub fn workgroup_id(&mut self, axis: u32) -> Value {
        self.op(Op::WorkgroupId, Ty::W1, &[], axis)
    }

    pub fn local_id(&mut self, axis: u32) -> Value {
        self.op(Op::LocalId, Ty::W1, &[], axis)
    }

    /// The lane's place in its workgroup.
    pub fn local_index(&mut self) -> Value {
        let size = self.interface.workgroup_size;
        let axes = [(0, 1), (1, size[0]), (2, size[0] * size[1])].into_iter().filter(|&(axis, _)| size[axis] > 1);
        axes.fold(self.constant(0), |sum, (axis, stride)| {
            let id = self.local_id(axis as u32);
            let term = self.binary_imm(Op::Mul, id, stride);
            self.add(sum, term)
        })
    }

    pub fn lane_id(&mut self) -> Value {
        self.op(Op::LaneId, Ty::W1, &[], 0)
    }

    /// An operation whose result has the type of `a`: `Add` to `MaxS` but for `Not`, and `PackHalves`. All but
    /// `MulHighU`, `MulHighS` and `PackHalves` take pairs too.
    #[inline]
    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        match self.ty(a) {
            Ty::W2 if !matches!(op, Op::Add | Op::Sub | Op::Shl | Op::ShrU | Op::ShrS) => self.binary64(op, a, b),
            ty => self.op(op, ty, &[a, b], 0),
        }
    }

    /// The same for a word and a constant word, or for a shift of a pair.
    pub fn binary_imm(&mut self, op: Op, a: Value, b: u32) -> Value {
        let b = self.constant(b);
        self.binary(op, a, b)
    }

    fn binary64(&mut self, op: Op, a: Value, b: Value) -> Value {
        if matches!(op, Op::MinU | Op::MinS | Op::MaxU | Op::MaxS) {
            let condition = if matches!(op, Op::MinU | Op::MaxU) { IntCondition::LtU } else { IntCondition::LtS };
            let less = self.compare(condition, a, b);
            return if matches!(op, Op::MinU | Op::MinS) { self.select(less, a, b) } else { self.select(less, b, a) };
        }
        let ([a_low, a_high], [b_low, b_high]) = (self.split(a), self.split(b));
        let low = self.binary(op, a_low, b_low);
        let high = if op == Op::Mul {
            let carry = self.binary(Op::MulHighU, a_low, b_low);
            [(a_low, b_high), (a_high, b_low)].into_iter().fold(carry, |sum, (a, b)| {
                let product = self.mul(a, b);
                self.add(sum, product)
            })
        } else {
            self.binary(op, a_high, b_high)
        };
        self.tuple(&[low, high])
    }

    pub fn add(&mut self, a: Value, b: Value) -> Value {
        self.binary(Op::Add, a, b)
    }

    pub fn sub(&mut self, a: Value, b: Value) -> Value {
        self.binary(Op::Sub, a, b)
    }

    pub fn mul(&mut self, a: Value, b: Value) -> Value {
        self.binary(Op::Mul, a, b)
    }

    /// Of `Bool`s too, as are `or`, `xor`, `not` and `select`.
    pub fn and(&mut self, a: Value, b: Value) -> Value {
        self.binary(Op::And, a, b)
    }

    pub fn or(&mut self, a: Value, b: Value) -> Value {
        self.binary(Op::Or, a, b)
    }

    pub fn xor(&mut self, a: Value, b: Value) -> Value {
        self.binary(Op::Xor, a, b)
    }

    pub fn not(&mut self, value: Value) -> Value {
        if self.ty(value) == Ty::W2 {
            let words = self.split(value).map(|word| self.not(word));
            return self.tuple(&words);
        }
        self.op(Op::Not, self.ty(value), &[value], 0)
    }

    pub fn negate(&mut self, value: Value) -> Value {
        let zero = self.integer(self.ty(value), 0);
        self.sub(zero, value)
    }

    /// A constant of type `W2`, or its low word.
    pub fn integer(&mut self, ty: Ty, bits: u64) -> Value {
        if ty == Ty::W2 { self.constant64(bits) } else { self.constant(bits as u32) }
    }

    /// Rounds towards zero. Division by zero gives some value.
    pub fn divide(&mut self, signed: bool, a: Value, b: Value) -> Value {
        self.op(Op::Early(EarlyOp::Divide { signed }), self.ty(a), &[a, b], 0)
    }

    /// Has the sign of `a`.
    pub fn remainder(&mut self, signed: bool, a: Value, b: Value) -> Value {
        let quotient = self.divide(signed, a, b);
        let multiple = self.mul(quotient, b);
        self.sub(a, multiple)
    }

    /// The signed remainder that has the sign of `b`.
    pub fn modulo(&mut self, a: Value, b: Value) -> Value {
        let (remainder, zero) = (self.remainder(true, a, b), self.integer(self.ty(a), 0));
        let signs = self.xor(remainder, b);
        let differ = self.compare(IntCondition::LtS, signs, zero);
        let inexact = self.compare(IntCondition::Ne, remainder, zero);
        let (adjust, adjusted) = (self.and(differ, inexact), self.add(remainder, b));
        self.select(adjust, adjusted, remainder)
    }

    /// Extends the low `bits` bits of a word, from 1 to 32, to the whole word.
    pub fn extend(&mut self, signed: bool, word: Value, bits: u32) -> Value {
        if bits >= 32 {
            return word;
        }
        let (offset, width) = (self.constant(0), self.constant(bits));
        self.bit_field(signed, word, offset, width)
    }

    /// Extends a word to a pair.
    pub fn widen(&mut self, signed: bool, word: Value) -> Value {
        let high = if signed { self.binary_imm(Op::ShrS, word, 31) } else { self.constant(0) };
        self.tuple(&[word, high])
    }

    /// `BitFieldS` or `BitFieldU` of a word.
    pub fn bit_field(&mut self, signed: bool, word: Value, offset: Value, width: Value) -> Value {
        self.op(if signed { Op::BitFieldS } else { Op::BitFieldU }, Ty::W1, &[word, offset, width], 0)
    }

    /// Any operation from words to a word, such as `BitSelect`, `BitCount`, `LeadingZeros` or `Dot4`.
    pub fn word_op(&mut self, op: Op, operands: &[Value]) -> Value {
        self.op(op, Ty::W1, operands, 0)
    }

    pub fn compare(&mut self, condition: IntCondition, a: Value, b: Value) -> Value {
        self.op(Op::Compare(condition), Ty::Bool, &[a, b], 0)
    }

    /// Of any type.
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        match self.ty(if_true) {
            ty @ (Ty::Void | Ty::Bool | Ty::W1) => self.op(Op::Select, ty, &[condition, if_true, if_false], 0),
            ty => self.by_words(ty, |builder, index| {
                let [a, b] = [if_true, if_false].map(|value| builder.extract(value, index));
                builder.select(condition, a, b)
            }),
        }
    }

    fn by_words(&mut self, ty: Ty, mut word: impl FnMut(&mut Builder, u32) -> Value) -> Value {
        let mut words = [Value::ROOT; 4];
        for (index, result) in (0..).zip(&mut words[..ty.words()]) {
            *result = word(self, index);
        }
        self.tuple(&words[..ty.words()])
    }

    /// The nearest float to `number`. In `F16x2`, both halves have it.
    pub fn float_constant(&mut self, precision: Precision, number: f64) -> Value {
        match precision {
            Precision::F16 => self.constant(half::f16::from_f64(number).to_bits().into()),
            Precision::F16x2 => self.constant(u32::from(half::f16::from_f64(number).to_bits()) * 0x1_0001),
            Precision::F32 => self.constant((number as f32).to_bits()),
            Precision::F64 => self.constant64(number.to_bits()),
        }
    }

    #[inline]
    pub fn float(&mut self, op: FloatOp, precision: Precision, operands: &[Value]) -> Value {
        let ty = if precision == Precision::F64 && op != FloatOp::FrexpExponent { Ty::W2 } else { Ty::W1 };
        self.op(Op::Float(op, precision), ty, operands, 0)
    }

    pub fn float_compare(&mut self, condition: FloatCondition, precision: Precision, a: Value, b: Value) -> Value {
        self.op(Op::FloatCompare(condition, precision), Ty::Bool, &[a, b], 0)
    }

    /// Only the conversions that [`Op::Convert`] lists.
    pub fn convert(&mut self, from: Number, to: Number, value: Value) -> Value {
        self.op(Op::Convert { from, to }, if to == Number::F64 { Ty::W2 } else { Ty::W1 }, &[value], 0)
    }

    pub fn matrix_multiply_add(&mut self, tile: Tile, operands: [Value; 3]) -> Value {
        self.op(Op::MatrixMulAdd(tile), self.ty(operands[2]), &operands, 0)
    }

    pub fn ballot(&mut self, condition: Value) -> Value {
        self.op(Op::Ballot, if self.interface.wave_size == 64 { Ty::W2 } else { Ty::W1 }, &[condition], 0)
    }

    pub fn inverse_ballot(&mut self, ballot: Value) -> Value {
        self.op(Op::InverseBallot, Ty::Bool, &[ballot], 0)
    }

    pub fn count_below(&mut self, ballot: Value) -> Value {
        self.op(Op::CountBelow, Ty::W1, &[ballot], 0)
    }

    pub fn any(&mut self, condition: Value) -> Value {
        self.op(Op::Any, Ty::Bool, &[condition], 0)
    }

    /// Of any type.
    pub fn read_first(&mut self, value: Value) -> Value {
        match self.ty(value) {
            ty @ (Ty::Void | Ty::Bool | Ty::W1) => self.op(Op::ReadFirst, ty, &[value], 0),
            ty => self.by_words(ty, |builder, index| {
                let word = builder.extract(value, index);
                builder.read_first(word)
            }),
        }
    }

    /// Of one or more words.
    pub fn shuffle(&mut self, value: Value, lane: Value) -> Value {
        self.by_words(self.ty(value), |builder, index| {
            let word = builder.extract(value, index);
            builder.word_op(Op::Shuffle, &[word, lane])
        })
    }

    /// Over clusters of `lanes` lanes: a power of two, which is limited to the wave size.
    pub fn reduce(&mut self, reduction: Reduction, value: Value, lanes: u32) -> Value {
        if lanes <= 1 {
            return value;
        }
        self.op(Op::Reduce(reduction), self.ty(value), &[value], lanes.min(self.interface.wave_size))
    }

    pub fn scan(&mut self, inclusive: bool, reduction: Reduction, value: Value) -> Value {
        let op = if inclusive { Op::InclusiveScan(reduction) } else { Op::ExclusiveScan(reduction) };
        self.op(op, self.ty(value), &[value], 0)
    }
}
