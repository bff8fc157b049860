//! Where a checked access goes, and its offset as a number that cannot wrap round into the buffer.

use crate::{Address, Builder, Inst, IntCondition, Op, Ty, Value};

/// Buffers are smaller than 4 GiB less 64 KiB, so no buffer holds an offset within 32 KiB of this.
const NOWHERE: u32 = 0xffff_8000;
/// The most for a stride, and for all that is added to its multiple, if clamping the index is to end near [`NOWHERE`].
const CLAMPED_REACH: u32 = 1 << 13;
/// A product is limited to this, which is far outside any buffer, so that a sum of products cannot overflow.
const FAR: i64 = 1 << 48;

#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
    /// A signed word or pair.
    pub index: Value,
    pub stride: u32,
    /// The array's length, or 0. An index may pass it, and still be inside the buffer.
    pub length: u32,
}

/// A sum of terms and a constant, in bytes from a buffer's start.
#[derive(Clone, Debug)]
pub(super) struct Place {
    pub base: Option<Value>,
    pub size: Value,
    /// The outermost array's comes first.
    pub terms: Vec<Term>,
    pub constant: i64,
}

impl Builder {
    pub(super) fn place(&self, address: Address, size: Value) -> Place {
        let mut place = Place { base: address.base, size, terms: Vec::new(), constant: address.imm.into() };
        let mut rest = address.offset;
        for &Inst { args: [outer, index, length], imm: stride, .. } in self.links(address.offset) {
            self.add_term(&mut place, Term { index, stride, length: self.draft.inst(length).imm });
            rest = outer;
        }
        self.add_term(&mut place, Term { index: rest, stride: 1, length: 0 });
        place.terms.reverse();
        place
    }

    fn add_term(&self, place: &mut Place, term: Term) {
        let word = self.as_constant(term.index).map(|word| i64::from(word as i32));
        match word.or(self.as_constant64(term.index).map(|bits| bits as i64)) {
            Some(index) => {
                place.constant =
                    place.constant.saturating_add(index.saturating_mul(term.stride.into()).clamp(-FAR, FAR))
            }
            None if term.stride == 0 => {}
            None => place.terms.push(term),
        }
    }

    /// The offset as a signed pair.
    pub(super) fn wide_offset(&mut self, place: &Place) -> Value {
        let products: Vec<_> = place.terms.iter().map(|&term| self.wide_product(term)).collect();
        let constant = self.constant64(place.constant as u64);
        products.into_iter().chain([constant]).reduce(|sum, addend| self.add(sum, addend)).unwrap_or(constant)
    }

    fn wide_product(&mut self, Term { mut index, stride, .. }: Term) -> Value {
        match self.ty(index) {
            Ty::W1 if stride == 1 => return self.widen(true, index),
            Ty::W1 if i64::from(stride) <= FAR >> 31 => {
                let words = [Op::Mul, Op::MulHighS].map(|op| self.binary_imm(op, index, stride));
                return self.tuple(&words);
            }
            Ty::W1 => index = self.widen(true, index),
            _ => {}
        }
        let most = FAR / i64::from(stride);
        for (op, bound) in [(Op::MinS, most), (Op::MaxS, -most)] {
            let bound = self.constant64(bound as u64);
            index = self.binary(op, index, bound);
        }
        let stride = self.constant64(stride.into());
        self.mul(index, stride)
    }

    /// The offset as a word, if any of the 16 bytes from it may be in a buffer. Otherwise all of those are in none.
    pub(super) fn narrow_offset(&mut self, place: &Place) -> Value {
        if let Some(offset) = self.clamped_offset(place) {
            return offset;
        }
        let shifted = self.wide_offset(&Place { constant: place.constant.saturating_add(16), ..place.clone() });
        let ([low, high], zero, nowhere) = (self.split(shifted), self.constant(0), self.constant(NOWHERE));
        let (fits, offset) = (self.compare(IntCondition::Eq, high, zero), self.binary_imm(Op::Sub, low, 16));
        self.select(fits, offset, nowhere)
    }

    /// The same without pairs, where only the first term can be large.
    fn clamped_offset(&mut self, place: &Place) -> Option<Value> {
        let (&outer, inner) = place.terms.split_first()?;
        let reach = inner.iter().try_fold(u32::try_from(place.constant).ok()?, |reach, term| {
            reach.checked_add(self.upper_bound(term.index).checked_mul(term.stride)?)
        })?;
        if reach.max(outer.stride) > CLAMPED_REACH || place.terms.iter().any(|term| self.ty(term.index) != Ty::W1) {
            return None;
        }
        let index = self.binary_imm(Op::MaxS, outer.index, (NOWHERE as i32 / outer.stride as i32) as u32);
        let index = self.binary_imm(Op::MinS, index, (NOWHERE / outer.stride).min(i32::MAX as u32));
        let sum = self.wrapping_sum([Term { index, ..outer }].into_iter().chain(inner.iter().copied()));
        Some(self.binary_imm(Op::Add, sum, place.constant as u32))
    }

    /// Of terms whose indices are words.
    pub(super) fn wrapping_sum(&mut self, terms: impl Iterator<Item = Term>) -> Value {
        let products: Vec<_> = terms.map(|term| self.binary_imm(Op::Mul, term.index, term.stride)).collect();
        products.into_iter().reduce(|sum, product| self.add(sum, product)).unwrap_or_else(|| self.constant(0))
    }

    /// How many indices, from 0, have `index * stride + end <= size`. The stride may pass `end` by 64 KiB at most.
    pub(super) fn fitting_count(&mut self, size: Value, stride: u32, end: u32) -> Value {
        let size = if end > stride { self.binary_imm(Op::MaxU, size, end - stride) } else { size };
        let room = self.binary_imm(Op::Add, size, stride.wrapping_sub(end));
        if stride == 1 {
            return room;
        }
        let stride = self.constant(stride);
        self.divide(false, room, stride)
    }

    /// The same as a limit for a signed index that is compared as unsigned.
    pub(super) fn index_limit(&mut self, size: Value, stride: u32, end: u32) -> Value {
        let count = self.fitting_count(size, stride, end);
        if stride == 1 { self.binary_imm(Op::MinU, count, 1 << 31) } else { count }
    }
}
