//! The exact test: each scalar of a checked access is loaded or stored only in the lanes where it is in range.

use super::family::Families;
use super::place::{Place, Term};
use super::{Checked, bytes_of};
use crate::{Access, Address, Builder, Hint, Inst, IntCondition, Op, Ty, Value};

impl Builder {
    /// Whether a scalar of `bytes` is in range, and its address if so.
    pub(super) fn test_lone_scalar(&mut self, place: &Place, bytes: u32) -> (Value, Address) {
        // No negative index can bring such a scalar into the buffer, so one comparison of the index is exact.
        if let [Term { index, stride: stride @ ..=0x1_0000, .. }] = place.terms[..]
            && self.ty(index) == Ty::W1
            && (0..stride.into()).contains(&place.constant)
        {
            let limit = self.index_limit(place.size, stride, place.constant as u32 + bytes);
            let inside = self.compare(IntCondition::LtU, index, limit);
            let offset = self.binary_imm(Op::Mul, index, stride);
            return (inside, Address { base: place.base, offset, imm: place.constant as i32 });
        }
        let offset = self.narrow_offset(place);
        self.test_offset(place, offset, bytes)
    }

    fn test_offset(&mut self, place: &Place, offset: Value, bytes: u32) -> (Value, Address) {
        let limit = self.fitting_count(place.size, 1, bytes);
        (self.compare(IntCondition::LtU, offset, limit), Address { base: place.base, offset, imm: 0 })
    }

    /// Gives what each access loads.
    pub(super) fn access_by_scalars(&mut self, group: &[Checked], places: &[Place], families: &Families) -> Vec<Value> {
        let mut results = Vec::with_capacity(group.len());
        for (member, (access, place)) in group.iter().zip(places).enumerate() {
            self.set_origin(access.origin);
            let place = self.relative_place(families, member, place);
            results.push(self.split_access(access.inst, &place));
        }
        results
    }

    fn split_access(&mut self, whole: Inst, place: &Place) -> Value {
        let (bytes, first) = (self.scalar_bytes(&whole), self.narrow_offset(place));
        let narrow = |access| Access { bytes: bytes as u8, align: bytes.min(4) as u8, ..access };
        let count = bytes.div_ceil(4) as usize;
        let mut words = [self.constant(0); 4];
        for start in (0..bytes_of(&whole)).step_by(bytes as usize) {
            let (offset, word, shift) = (self.binary_imm(Op::Add, first, start), start as usize / 4, start % 4 * 8);
            let (inside, address) = self.test_offset(place, offset, bytes);
            match whole.op {
                Op::Store(access) => {
                    let mut data = self.words_of(whole.args[2]);
                    data[word] = self.binary_imm(Op::ShrU, data[word], shift);
                    let args = [whole.args[0], whole.args[1], self.tuple(&data[word..][..count])];
                    self.access_if(inside, Inst { op: Op::Store(narrow(access)), args, ..whole }, address);
                }
                Op::Load(access) => {
                    let part = Inst { op: Op::Load(narrow(access)), ty: Ty::of_words(count), ..whole };
                    let loaded = self.access_if(inside, part, address);
                    for (word, part) in words[word..][..count].iter_mut().zip(self.words_of(loaded)) {
                        let part = self.binary_imm(Op::Shl, part, shift);
                        *word = self.or(*word, part);
                    }
                }
                _ => unreachable!("only loads and stores are checked"),
            }
        }
        if whole.ty == Ty::Void { Value::ROOT } else { self.tuple(&words[..whole.ty.words()]) }
    }

    pub(super) fn access_if(&mut self, condition: Value, access: Inst, address: Address) -> Value {
        let zero = if access.ty == Ty::Void { Value::ROOT } else { self.integer(access.ty, 0) };
        match self.truth(condition) {
            Some(true) => self.access_at(access, address),
            Some(false) => zero,
            None => {
                let label = self.begin_if(condition, Hint::Keep);
                let result = self.access_at(access, address);
                self.end();
                if access.ty == Ty::Void { zero } else { self.merge(label.0, &[result, zero]) }
            }
        }
    }
}
