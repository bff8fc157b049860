//! CDNA's hazards after a matrix instruction, which reads C and writes D over several passes.

use wavelane_isa::{Flags, Op, Target, Wave};

use crate::finish::registers::VgprRange;
use crate::finish::slot::Slot;
use crate::finish::waits::Wait;

/// A matrix instruction that may still be under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Product {
    op: Op,
    passes: u8,
    c: VgprRange,
    d: VgprRange,
    /// The wait states since.
    age: u8,
}

impl Product {
    /// How many wait states must lie between this and `slot`.
    fn distance(&self, slot: &Slot, wave: Wave) -> u8 {
        let inst = &slot.inst;
        let source = |at: usize| VgprRange::of(inst.srcs[at], inst.src_type(at).dwords(wave));
        let writes = |range| inst.writes(wave).any(|(def, words)| VgprRange::of(def, words).meets(range));
        match (inst.op.is(Flags::MATRIX), (0..4).find(|&at| source(at).meets(self.d))) {
            (true, None) => 0,
            (true, Some(2)) if inst.op == self.op && source(2) == self.d => 0,
            (true, Some(2)) => self.passes + 1,
            (_, Some(_)) => self.passes + 3,
            (false, None) if writes(self.d) => self.passes + 3,
            (false, None) if writes(self.c) => self.passes - 1,
            (false, None) => 0,
        }
    }
}

pub fn step(products: &mut Vec<Product>, slot: &mut Slot, target: &Target, wave: Wave) {
    let waits = u8::from(slot.wait != Wait::NONE);
    if slot.issues() {
        let missing = products.iter().map(|product| product.distance(slot, wave).saturating_sub(product.age + waits));
        slot.nops = missing.fold(slot.nops, u8::max);
    }
    products.retain_mut(|product| {
        product.age += waits + slot.nops + u8::from(slot.issues());
        product.age < product.passes + 3
    });
    let inst = &slot.inst;
    if inst.op.is(Flags::MATRIX) {
        let words = inst.op.info().defs[0].dwords(wave);
        let [c, d] = [inst.srcs[2], inst.defs[0]].map(|operand| VgprRange::of(operand, words));
        products.push(Product { op: inst.op, passes: target.matrix_passes(inst.op) as u8, c, d, age: 0 });
    }
}
