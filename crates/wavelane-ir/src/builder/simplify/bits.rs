//! Masks, shifts and bit fields of words.

use crate::draft::Variance;
use crate::facts::smear;
use crate::{Builder, Inst, Op, Value};

pub(in crate::builder) const LOW_HALF: u32 = 0xffff;
/// How many operations [`Builder::only_for`] looks through.
const MAX_STEPS: usize = 4;

/// A mask of 0 to 32 low bits.
fn low_bits(width: u32) -> u32 {
    !u32::MAX.checked_shl(width).unwrap_or(0)
}

impl Builder {
    /// An earlier value that agrees with `value` in the `wanted` bits, or else `value`.
    #[inline]
    pub(in crate::builder) fn only_for(&self, wanted: u32, mut value: Value) -> Value {
        for _ in 0..MAX_STEPS {
            let Inst { op, args: [a, b, c], .. } = *self.draft.inst(value);
            value = match op {
                Op::And if self.as_constant(b).is_some_and(|mask| wanted & self.bits(a) & !mask == 0) => a,
                Op::Or | Op::Xor if self.bits(b) & wanted == 0 => a,
                Op::Or | Op::Xor if self.bits(a) & wanted == 0 => b,
                Op::Add if self.bits(b) & smear(wanted) == 0 => a,
                Op::Add if self.bits(a) & smear(wanted) == 0 => b,
                Op::PackHalves if wanted <= LOW_HALF => a,
                Op::BitFieldS
                    if self.upper_bound(b) == 0 && self.as_constant(c).is_some_and(|c| wanted >> (c & 31) == 0) =>
                {
                    a
                }
                _ => break,
            };
        }
        value
    }

    /// A word as (another, offset, width): an unsigned field of it, moved down to bit 0.
    #[inline(always)]
    fn as_field(&self, value: Value) -> Option<(Value, u32, u32)> {
        let Inst { op, args: [word, b, c], .. } = *self.draft.inst(value);
        match op {
            Op::ShrU => self.as_constant(b).map(|by| (word, by & 31, 32 - (by & 31))),
            Op::BitFieldU => Some((word, self.as_constant(b)? & 31, self.as_constant(c)? & 31)),
            Op::And => self.as_constant(b).filter(|&mask| mask == smear(mask)).map(|mask| (word, 0, mask.count_ones())),
            _ => None,
        }
    }

    /// The cheapest form of a field, which may run past the top of the word.
    fn field(&mut self, signed: bool, word: Value, offset: u32, width: u32) -> Value {
        if offset >= 32 || width == 0 {
            return self.constant(0);
        }
        if offset + width >= 32 {
            return self.binary_imm(if signed { Op::ShrS } else { Op::ShrU }, word, offset);
        }
        if offset == 0 && !signed {
            return self.binary_imm(Op::And, word, low_bits(width));
        }
        let [offset, width] = [offset, width].map(|number| self.constant(number));
        self.bit_field(signed, word, offset, width)
    }

    /// A field that lies within the word, taken from what the word was made of.
    fn field_of_source(&mut self, signed: bool, word: Value, offset: u32, width: u32) -> Option<Value> {
        if signed && self.bits(word) >> (offset + width - 1) & 1 == 0 {
            return Some(self.field(false, word, offset, width));
        }
        let source = self.only_for(low_bits(width) << offset, word);
        if source != word {
            return Some(self.field(signed, source, offset, width));
        }
        if let Some((source, start, length)) = self.as_field(word) {
            let room = length.saturating_sub(offset);
            return Some(self.field(signed && width <= room, source, start + offset, width.min(room)));
        }
        let Inst { op, args: [a, b, c], .. } = *self.draft.inst(word);
        let (source, offset) = match (op, self.draft.constant(b).map(|amount| amount & 31)) {
            (Op::PackHalves, _) if offset >= 16 => (b, offset - 16),
            (Op::Shl, Some(by)) if by <= offset => (a, offset - by),
            (Op::ShrS, Some(by)) if by + offset + width <= 32 => (a, offset + by),
            (Op::BitFieldS, Some(start)) if offset + width <= (self.as_constant(c)? & 31).min(32 - start) => {
                (a, offset + start)
            }
            _ => return None,
        };
        Some(self.field(signed, source, offset, width))
    }

    pub(super) fn simplify_field(&mut self, inst: &mut Inst) -> Option<Value> {
        let ([word, offset, width], signed) = (inst.args, inst.op == Op::BitFieldS);
        let (Some(offset), Some(width)) = (self.as_constant(offset), self.as_constant(width)) else {
            inst.args = [word, self.only_for(31, offset), self.only_for(31, width)];
            return None;
        };
        let (offset, width) = (offset & 31, width & 31);
        if width == 0 || offset + width >= 32 || (offset == 0 && !signed) {
            return Some(self.field(signed, word, offset, width));
        }
        self.field_of_source(signed, word, offset, width)
    }

    pub(super) fn simplify_and(&mut self, a: Value, b: Value) -> Option<Value> {
        let Some(mask) = self.as_constant(b) else { return (a == b).then_some(a) };
        if self.bits(a) & !mask == 0 {
            return Some(a);
        }
        let source = self.only_for(mask, a);
        if source != a {
            return Some(self.and(source, b));
        }
        if let Some((word, inner)) = self.with_constant(Op::And, a) {
            return Some(self.binary_imm(Op::And, word, inner & mask));
        }
        if mask != smear(mask) || mask == 0 {
            return None;
        }
        if let Some(field) = self.field_of_source(false, a, 0, mask.count_ones()) {
            return Some(field);
        }
        // The scalar unit has no field at an offset in a register.
        let [word, offset, _] = self.made_by(Op::ShrU, a).filter(|_| self.variance(a) == Variance::Varying)?;
        let width = self.constant(mask.count_ones());
        Some(self.bit_field(false, word, offset, width))
    }

    pub(super) fn simplify_or(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let Some(bits) = self.as_constant(b) else {
            return match op {
                Op::Or if a == b => Some(a),
                _ if a == b => Some(self.constant(0)),
                _ => self.join_fields(a, b),
            };
        };
        match op {
            _ if bits == 0 => Some(a),
            Op::Or if self.bits(a) & !bits == 0 => Some(b),
            Op::Xor if bits == u32::MAX => Some(self.not(a)),
            _ => {
                let (word, inner) = self.with_constant(op, a)?;
                let both = self.binary_imm(op, b, inner);
                Some(self.binary(op, word, both))
            }
        }
    }

    /// A word as (another, amount, mask): that one rotated left by the amount, then masked.
    fn as_moved_bits(&self, value: Value) -> (Value, u32, u32) {
        let (inner, by) = self.with_constant(Op::Shl, value).map_or((value, 0), |(word, by)| (word, by & 31));
        let (word, down, mask) = match (self.with_constant(Op::And, inner), self.as_field(inner)) {
            (Some((word, mask)), _) => (word, 0, mask),
            (_, Some((word, offset, width))) => (word, offset, low_bits(width.min(32 - offset))),
            _ => (inner, 0, u32::MAX),
        };
        (word, by.wrapping_sub(down) & 31, mask << by)
    }

    /// The union of two words, if they have no bit in common and are parts that one operation can join.
    #[inline(always)]
    pub(super) fn join_fields(&mut self, a: Value, b: Value) -> Option<Value> {
        if self.bits(a) & self.bits(b) != 0 {
            return None;
        }
        let (low, high) = if self.bits(a) < self.bits(b) { (a, b) } else { (b, a) };
        let ((word, moved, low_mask), (other, other_moved, high_mask)) =
            (self.as_moved_bits(low), self.as_moved_bits(high));
        let mask = low_mask | high_mask;
        if (word, moved) == (other, other_moved) {
            if moved == 0 {
                return Some(self.binary_imm(Op::And, word, mask));
            }
            if mask == smear(mask) && mask.count_ones() <= moved {
                return Some(self.field(false, word, 32 - moved, mask.count_ones()));
            }
        }
        let is_half = |moved: u32| moved.is_multiple_of(16);
        if (low_mask, high_mask) == (LOW_HALF, !LOW_HALF) && is_half(moved) && is_half(other_moved) {
            let high = self.binary_imm(Op::ShrU, other, 16 - other_moved);
            return Some(self.binary(Op::PackHalves, low, high));
        }
        None
    }

    pub(super) fn simplify_bit_select(&mut self, mask: Value, set: Value, clear: Value) -> Option<Value> {
        let bits = self.as_constant(mask)?;
        let parts = [self.only_for(bits, set), self.only_for(!bits, clear)];
        if parts != [set, clear] {
            return Some(self.word_op(Op::BitSelect, &[mask, parts[0], parts[1]]));
        }
        // With one mask gone, the rest is one instruction too, and is open to more rules.
        (self.bits(set) & !bits == 0 || self.bits(clear) & bits == 0).then(|| {
            let (set, clear) = (self.and(set, mask), self.binary_imm(Op::And, clear, !bits));
            self.or(set, clear)
        })
    }

    #[inline(always)]
    pub(super) fn simplify_shift(&mut self, inst: &mut Inst) -> Option<Value> {
        let [word, amount, _] = inst.args;
        if inst.op == Op::ShrS && self.draft.facts(word).is_non_negative() {
            return Some(self.binary(Op::ShrU, word, amount));
        }
        let Some(by) = self.as_constant(amount) else {
            inst.args[1] = self.only_for(31, amount);
            return None;
        };
        match (inst.op, by) {
            (_, 0) => Some(word),
            (op, 32..) => Some(self.binary_imm(op, word, by & 31)),
            (Op::Shl, _) => self.simplify_shift_left(word, by),
            (Op::ShrU, _) => self.field_of_source(false, word, by, 32 - by).or_else(|| self.shift_terms(word, by)),
            _ => match self.with_constant(Op::ShrS, word) {
                Some((source, inner)) => Some(self.binary_imm(Op::ShrS, source, ((inner & 31) + by).min(31))),
                None => self.field_of_source(true, word, by, 32 - by),
            },
        }
    }

    fn simplify_shift_left(&mut self, word: Value, by: u32) -> Option<Value> {
        let source = self.only_for(u32::MAX >> by, word);
        if source != word {
            return Some(self.binary_imm(Op::Shl, source, by));
        }
        if let Some((source, factor)) = self.as_multiple(word) {
            return Some(self.binary_imm(Op::Mul, source, factor << by));
        }
        let (source, offset, width) = self.as_field(word)?;
        if offset == by {
            return Some(self.binary_imm(Op::And, source, low_bits(width) << by));
        }
        let loses_nothing = self.bits(source) & !(low_bits(width) << offset) == 0;
        loses_nothing.then(|| match by.checked_sub(offset) {
            Some(left) => self.binary_imm(Op::Shl, source, left),
            None => self.binary_imm(Op::ShrU, source, offset - by),
        })
    }

    /// Takes a shift right into a product or a sum with a constant, if that cannot have wrapped.
    fn shift_terms(&mut self, word: Value, by: u32) -> Option<Value> {
        if let Some((source, factor)) = self.as_multiple(word) {
            let is_whole = factor.trailing_zeros() >= by && self.upper_bound(source).checked_mul(factor).is_some();
            return is_whole.then(|| self.binary_imm(Op::Mul, source, factor >> by));
        }
        let (source, addend) = self.as_sum(word)?;
        self.upper_bound(source).checked_add(addend)?;
        // Unrolled iterations then share the shift.
        let never_carries = (self.bits(source) & low_bits(by)) + (addend & low_bits(by)) <= low_bits(by);
        never_carries.then(|| {
            let shifted = self.binary_imm(Op::ShrU, source, by);
            self.binary_imm(Op::Add, shifted, addend >> by)
        })
    }

    pub(super) fn simplify_pack(&mut self, inst: &mut Inst) -> Option<Value> {
        let [low, high] = [0, 1].map(|index| self.only_for(LOW_HALF, inst.args[index]));
        (inst.args[0], inst.args[1]) = (low, high);
        if self.with_constant(Op::ShrU, high) == Some((low, 16)) || self.draft.inst(high).op == Op::Undef {
            return Some(low);
        }
        if self.bits(high) & LOW_HALF == 0 {
            return Some(self.binary_imm(Op::And, low, LOW_HALF));
        }
        if self.bits(low) & LOW_HALF == 0 {
            return Some(self.binary_imm(Op::Shl, high, 16));
        }
        self.pack_operations(low, high)
    }
}
