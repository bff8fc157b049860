//! Robust buffer access: a scalar that is not wholly inside its buffer loads as zero, and a store to it is dropped.
//!
//! A *checked* access is a `Load` or `Store` whose base is an [`EarlyOp::Range`], and whose offset is a chain of
//! [`EarlyOp::Index`]es. It stays one instruction while the kernel is optimised. Then a group of them becomes
//!
//! ```text
//! If(any lane might leave a range)    one comparison for each buffer and index, in `family`
//!   each scalar under its own test    in `scalars`
//! Else
//!   plain accesses                    which are joined and batched like any others
//! End
//! ```

mod family;
mod place;
mod scalars;

use super::{Address, Builder};
use crate::draft::Variance;
use crate::{EarlyOp, Hint, Inst, Op, Ty, Value};
use place::Place;

/// A longer chain is summed, since each access through it walks all of it.
const MAX_LINKS: usize = 8;

/// A checked access with new operands, and then what it loads.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Checked {
    pub inst: Inst,
    pub origin: u32,
    pub result: Value,
}

impl Builder {
    /// The offset of a checked access, moved by a signed `index` times `stride`. `length` is that of the array, or 0.
    pub(crate) fn index(&mut self, mut offset: Value, index: Value, stride: u32, length: u32) -> Value {
        if self.links(offset).count() == MAX_LINKS {
            offset = self.exact_offset(Address { base: None, offset, imm: 0 });
        }
        let length = self.constant(length);
        self.op(Op::Early(EarlyOp::Index), Ty::W2, &[offset, index, length], stride)
    }

    /// Makes the address of a checked access to scalars of `scalar_bytes`, in a buffer of `size` bytes.
    pub(crate) fn checked(&mut self, address: Address, size: Value, scalar_bytes: u8) -> Address {
        self.has_checked_accesses = true;
        let range = Op::Early(EarlyOp::Range { scalar_bytes });
        let base = address.base.map(|base| self.op(range, Ty::W2, &[base, size], 0));
        Address { base, offset: self.chain_here(address.offset), imm: address.imm }
    }

    /// Builds a chain again. One that was made in a loop would leave it as a `Param`, which cannot be expanded.
    fn chain_here(&mut self, offset: Value) -> Value {
        let Some(&link) = self.links(offset).next() else { return offset };
        let [outer, index, length] = link.args;
        let outer = self.chain_here(outer);
        self.build(Inst { args: [outer, index, length], ..link })
    }

    /// The `Index`es that make an offset, from the last to the first.
    fn links(&self, offset: Value) -> impl Iterator<Item = &Inst> {
        let link = |value| Some(self.draft.inst(value)).filter(|inst| inst.op == Op::Early(EarlyOp::Index));
        std::iter::successors(link(offset), move |inner| link(inner.args[0]))
    }

    /// Whether one scalar of `bytes` lies in its buffer, and its plain address if it does.
    pub(crate) fn check_scalar(&mut self, address: Address, size: Value, bytes: u32) -> (Value, Address) {
        let place = self.place(address, size);
        self.test_lone_scalar(&place, bytes)
    }

    /// The offset of a checked access as a signed 64-bit number.
    pub(crate) fn exact_offset(&mut self, address: Address) -> Value {
        let place = self.place(address, Value::ROOT);
        self.wide_offset(&place)
    }

    /// Builds checked accesses as plain ones, in the order given.
    pub(crate) fn expand_checked(&mut self, group: &mut [Checked]) {
        let (Some(first), true) = (group.first(), self.reachable) else { return };
        self.set_origin(first.origin);
        let places: Vec<_> = group.iter().map(|access| self.place_of(&access.inst)).collect();
        // A load that lanes may skip must first be zeroed, so under a mask it costs more than the quick test does.
        if let [only] = group
            && (only.inst.ty == Ty::Void || self.variance(only.inst.args[1]) == Variance::Uniform)
            && self.scalar_bytes(&only.inst) == bytes_of(&only.inst)
        {
            let (inside, address) = self.test_lone_scalar(&places[0], bytes_of(&only.inst));
            only.result = self.access_if(inside, only.inst, address);
            return;
        }
        let families = self.families(group, &places);
        let may_leave = self.may_leave_range(&families);
        let may_leave = self.any(may_leave);
        if self.truth(may_leave) == Some(true) {
            let results = self.access_by_scalars(group, &places, &families);
            return group.iter_mut().zip(results).for_each(|(access, result)| access.result = result);
        }
        let is_decided = self.truth(may_leave).is_some();
        let label = self.begin_if(may_leave, Hint::Unlikely);
        let careful =
            if is_decided { Vec::new() } else { self.rarely(|it| it.access_by_scalars(group, &places, &families)) };
        let careful: Vec<_> = careful.into_iter().map(|result| self.words_of(result)).collect();
        self.begin_else();
        let mut plain = Vec::with_capacity(group.len());
        for (member, access) in group.iter().enumerate() {
            self.set_origin(access.origin);
            let address = self.plain_address(&families, member);
            let result = self.access_at(access.inst, address);
            plain.push(self.words_of(result));
        }
        self.end();
        // Each word has its own `Param`, so that one which nothing uses is not loaded.
        for (member, access) in group.iter_mut().enumerate().filter(|(_, access)| access.inst.ty != Ty::Void) {
            let words = &mut plain[member][..access.inst.ty.words()];
            for (word, &other) in words.iter_mut().zip(careful.get(member).into_iter().flatten()) {
                *word = self.merge(label.0, &[other, *word]);
            }
            access.result = self.tuple(words);
        }
    }

    fn place_of(&self, access: &Inst) -> Place {
        let [base, size, _] = self.draft.inst(access.args[0]).args;
        self.place(Address { base: Some(base), offset: access.args[1], imm: access.imm as i32 }, size)
    }

    fn scalar_bytes(&self, access: &Inst) -> u32 {
        match self.draft.inst(access.args[0]).op {
            Op::Early(EarlyOp::Range { scalar_bytes }) => scalar_bytes.into(),
            _ => unreachable!("the base of a checked access is a range"),
        }
    }

    fn access_at(&mut self, mut access: Inst, address: Address) -> Value {
        let base = address.base.expect("a buffer has a base");
        (access.args[0], access.args[1], access.imm) = (base, address.offset, address.imm as u32);
        self.build(access)
    }

    fn words_of(&mut self, value: Value) -> [Value; 4] {
        let count = self.ty(value).words();
        std::array::from_fn(|at| if at < count { self.extract(value, at as u32) } else { Value::ROOT })
    }
}

fn bytes_of(access: &Inst) -> u32 {
    match access.op {
        Op::Load(access) | Op::Store(access) => access.bytes.into(),
        _ => unreachable!("only loads and stores are checked"),
    }
}
