//! Integer division, which the hardware lacks.
//!
//! By a constant it follows Granlund and Montgomery, "Division by Invariant Integers using Multiplication", with the
//! smallest shift that the dividend's bound allows. By a variable it follows Rodeheffer, "Software Integer Division".

use super::Builder;
use crate::IntCondition::{LeU, LtS, LtU, Ne};
use crate::{FloatOp, Hint, Number, Op, Precision, Ty, Value};

impl Builder {
    /// The quotient, unless it is better to wait and see whether unrolling makes the divisor a constant.
    pub(super) fn expand_division(&mut self, signed: bool, a: Value, b: Value) -> Option<Value> {
        if self.defer_division && self.is_in_loop() && !self.draft.info(b).is_invariant {
            return None;
        }
        let exact = self.set_exact(true);
        let quotient = if signed { self.divide_signed(a, b) } else { self.divide_unsigned(a, b) };
        self.set_exact(exact);
        Some(quotient)
    }

    fn divide_signed(&mut self, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        let top = if ty == Ty::W2 { 63 } else { 31 };
        if [a, b].iter().all(|&value| self.draft.facts(value).is_non_negative()) {
            return self.divide_unsigned(a, b);
        }
        if let Some(divisor) = self.as_constant(b) {
            let quotient = self.divide_signed_by(a, (divisor as i32).unsigned_abs());
            return if (divisor as i32) < 0 { self.negate(quotient) } else { quotient };
        }
        let [magnitude_a, magnitude_b] = [a, b].map(|value| {
            let negated = self.negate(value);
            self.binary(Op::MaxS, value, negated)
        });
        let quotient = self.divide_unsigned(magnitude_a, magnitude_b);
        let signs = self.xor(a, b);
        let sign = self.binary_imm(Op::ShrS, signs, top);
        let flipped = self.xor(quotient, sign);
        self.sub(flipped, sign)
    }

    fn divide_signed_by(&mut self, a: Value, divisor: u32) -> Value {
        if divisor <= 1 {
            return a;
        }
        let log = (divisor - 1).ilog2() + 1;
        if divisor.is_power_of_two() {
            let sign = if log == 1 { a } else { self.binary_imm(Op::ShrS, a, 31) };
            let bias = self.binary_imm(Op::ShrU, sign, 32 - log);
            let biased = self.add(a, bias);
            return self.binary_imm(Op::ShrS, biased, log);
        }
        let (factor, shift) = magic(divisor.into(), 1 << 31, 32);
        let mut product = self.binary_imm(Op::MulHighS, a, factor as u32);
        if factor >> 31 != 0 {
            product = self.add(product, a);
        }
        let (floor, negative) = (self.binary_imm(Op::ShrS, product, shift), self.binary_imm(Op::ShrU, a, 31));
        self.add(floor, negative)
    }

    fn divide_unsigned(&mut self, a: Value, b: Value) -> Value {
        match self.draft.constant_bits(b) {
            Some(0) => self.integer(self.ty(a), u64::MAX),
            Some(divisor) => self.divide_unsigned_by(a, divisor),
            None if self.ty(a) == Ty::W1 => self.divide_words(a, b),
            None => self.divide_pairs(a, b),
        }
    }

    fn divide_unsigned_by(&mut self, a: Value, divisor: u64) -> Value {
        if divisor.is_power_of_two() {
            return self.binary_imm(Op::ShrU, a, divisor.ilog2());
        }
        let ty = self.ty(a);
        let (width, bound) = if ty == Ty::W2 { (64, u64::MAX) } else { (32, self.upper_bound(a).into()) };
        if divisor > bound / 2 {
            let [divisor, one, zero] = [divisor, 1, 0].map(|bits| self.integer(ty, bits));
            let fits = self.compare(LeU, divisor, a);
            return self.select(fits, one, zero);
        }
        if ty == Ty::W1 && bound < 1 << 16 {
            // Both factors fit 24 bits, which multiply at full rate.
            let (factor, shift) = magic(divisor, bound, 0);
            if factor * u128::from(bound) <= u32::MAX.into() && shift < 32 {
                let product = self.binary_imm(Op::Mul, a, factor as u32);
                return self.binary_imm(Op::ShrU, product, shift);
            }
        }
        let (factor, shift) = magic(divisor, bound, width);
        if factor >> width != 0 && divisor.is_multiple_of(2) && ty == Ty::W1 {
            let halved = self.binary_imm(Op::ShrU, a, divisor.trailing_zeros());
            return self.divide_unsigned_by(halved, divisor >> divisor.trailing_zeros());
        }
        let low_factor = self.integer(ty, factor as u64);
        let high = self.multiply_high(a, low_factor);
        if factor >> width == 0 {
            return self.binary_imm(Op::ShrU, high, shift);
        }
        // The factor's top bit adds `a`, without overflow.
        let difference = self.sub(a, high);
        let half = self.binary_imm(Op::ShrU, difference, 1);
        let sum = self.add(half, high);
        self.binary_imm(Op::ShrU, sum, shift - 1)
    }

    /// The high half of an unsigned product of words or of pairs.
    fn multiply_high(&mut self, a: Value, b: Value) -> Value {
        if self.ty(a) == Ty::W1 {
            return self.binary(Op::MulHighU, a, b);
        }
        let ([a_low, a_high], [b_low, b_high]) = (self.split(a), self.split(b));
        let carry = self.binary(Op::MulHighU, a_low, b_low);
        let first = self.multiply_add(a_high, b_low, carry);
        let [first_low, first_high] = self.split(first);
        let second = self.multiply_add(a_low, b_high, first_low);
        let second_high = self.extract(second, 1);
        let (top, carry) = (self.multiply_add(a_high, b_high, first_high), self.widen(false, second_high));
        self.add(top, carry)
    }

    /// The whole of `a * b + addend`, for three words.
    fn multiply_add(&mut self, a: Value, b: Value, addend: Value) -> Value {
        let words = [self.mul(a, b), self.binary(Op::MulHighU, a, b)];
        let (product, addend) = (self.tuple(&words), self.widen(false, addend));
        self.add(product, addend)
    }

    fn divide_words(&mut self, a: Value, b: Value) -> Value {
        // Just under 2^32, so that the estimate of the reciprocal is never too large.
        let scale = self.float_constant(Precision::F32, 4_294_966_784.0);
        let divisor = self.convert(Number::U32, Number::F32, b);
        let reciprocal = self.float(FloatOp::Rcp, Precision::F32, &[divisor]);
        let scaled = self.float(FloatOp::Mul, Precision::F32, &[reciprocal, scale]);
        let estimate = self.convert(Number::F32, Number::U32, scaled);
        let negated = self.negate(b);
        let error = self.mul(negated, estimate);
        let correction = self.multiply_high(estimate, error);
        let inverse = self.add(estimate, correction);
        // This is at most two too small.
        let mut quotient = self.multiply_high(a, inverse);
        let multiple = self.mul(quotient, b);
        let mut remainder = self.sub(a, multiple);
        for _ in 0..2 {
            let short = self.compare(LeU, b, remainder);
            let (next, rest) = (self.binary_imm(Op::Add, quotient, 1), self.sub(remainder, b));
            (quotient, remainder) = (self.select(short, next, quotient), self.select(short, rest, remainder));
        }
        self.divisions.insert(quotient, [a, b, remainder]);
        quotient
    }

    /// If `product` is a quotient times its divisor, the dividend and the remainder.
    #[inline(always)]
    pub(super) fn as_rounded_down(&self, product: Value) -> Option<(Value, Value)> {
        let [first, second, _] = self.made_by(Op::Mul, product).filter(|_| !self.divisions.is_empty())?;
        [(first, second), (second, first)].into_iter().find_map(|(quotient, factor)| {
            let &[dividend, divisor, remainder] = self.divisions.get(&quotient)?;
            (divisor == factor && self.draft.info(remainder).available).then_some((dividend, remainder))
        })
    }

    /// Long division, one bit an iteration. The quotient's bits enter the dividend as its own bits leave.
    fn divide_pairs(&mut self, a: Value, b: Value) -> Value {
        let ([a_low, a_high], [b_low, b_high]) = (self.split(a), self.split(b));
        let [bits, remainder, iterations] = [Ty::W2, Ty::W2, Ty::W1].map(|ty| self.variable(ty));
        let (zero, wide_zero) = (self.constant(0), self.constant64(0));
        let high_words = self.or(a_high, b_high);
        let is_wide = self.compare(Ne, high_words, zero);
        self.begin_if(is_wide, Hint::Keep);
        for (variable, value) in [(bits, a), (remainder, wide_zero), (iterations, zero)] {
            self.write(variable, value);
        }
        let exit = self.begin_block();
        self.begin_loop(Hint::Keep);
        let [old_bits, old_remainder, iteration] = [bits, remainder, iterations].map(|variable| self.read(variable));
        let (top, doubled) = (self.binary_imm(Op::ShrU, old_bits, 63), self.binary_imm(Op::Shl, old_remainder, 1));
        let partial = self.or(doubled, top);
        let (too_small, reduced) = (self.compare(LtU, partial, b), self.sub(partial, b));
        let new_remainder = self.select(too_small, partial, reduced);
        let (shifted, one) = (self.binary_imm(Op::Shl, old_bits, 1), self.constant64(1));
        let with_one = self.or(shifted, one);
        let (new_bits, next_iteration) =
            (self.select(too_small, shifted, with_one), self.binary_imm(Op::Add, iteration, 1));
        for (variable, value) in [(bits, new_bits), (remainder, new_remainder), (iterations, next_iteration)] {
            self.write(variable, value);
        }
        let last = self.constant(63);
        let finished = self.compare(LtS, last, next_iteration);
        self.jump_if(finished, exit);
        self.end();
        self.end();
        self.begin_else();
        let quotient = self.divide_unsigned(a_low, b_low);
        let quotient = self.widen(false, quotient);
        self.write(bits, quotient);
        self.end();
        self.read(bits)
    }
}

/// The factor and the least shift with which `n * factor >> (width + shift)` is `n / divisor` for all `n` up to
/// `bound`. The divisor is no power of two, and is below 2^63.
fn magic(divisor: u64, bound: u64, width: u32) -> (u128, u32) {
    let (divisor, bound) = (u128::from(divisor), u128::from(bound));
    (0..)
        .find_map(|shift| {
            let power = 1u128 << (width + shift);
            let factor = power / divisor + 1;
            ((factor * divisor - power) * bound < power).then_some((factor, shift))
        })
        .expect("a shift of the divisor's width is enough")
}
