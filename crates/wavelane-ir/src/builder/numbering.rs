//! Value numbering: an operation that is already available is not built again.
//!
//! A value is available while it dominates the place where the builder is. A load also needs that nothing has written
//! its memory since, and a lane operation that no control flow has come between.

use super::Builder;
use crate::facts::Facts;
use crate::properties::Class;
use crate::{Coherence, Inst, Op, Space, Ty, Value};

const FIRST_CAPACITY: usize = 1024;

#[derive(Debug, Default)]
pub(super) struct Numbering {
    /// Open addressing. [`Value::ROOT`] marks a free entry.
    table: Vec<Value>,
    entries: usize,
    /// The available values, in order.
    available: Vec<Value>,
    last_bracket: u32,
    /// By [`Space`], the last position where it may have changed.
    last_write: [u32; 3],
}

impl Numbering {
    /// Makes room for about `expected` values.
    pub fn clear(&mut self, expected: usize) {
        self.table.clear();
        self.table.resize((2 * expected).next_power_of_two().max(FIRST_CAPACITY), Value::ROOT);
        self.available.clear();
        (self.entries, self.last_bracket, self.last_write) = (0, 0, [0; 3]);
    }

    #[inline]
    pub fn note_bracket(&mut self, op: Op, position: u32) {
        self.last_bracket = position;
        if op == Op::Loop {
            self.last_write = [position; 3];
        }
    }

    /// The entry that holds an equal instruction, or else the free one where it belongs.
    #[inline]
    fn entry(&self, insts: &[Inst], inst: &Inst) -> usize {
        // Few instructions differ only in their operations, so the hash leaves that out.
        let [Value(a), Value(b), Value(c)] = inst.args;
        let key = (u64::from(a ^ c << 16) << 32 | u64::from(b ^ inst.imm)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut index = ((key ^ key >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 36) as usize;
        loop {
            index &= self.table.len() - 1;
            let value = self.table[index];
            if value == Value::ROOT {
                return index;
            }
            let other = &insts[value.index()];
            if (other.args, other.imm) == (inst.args, inst.imm) && other == inst {
                return index;
            }
            index += 1;
        }
    }

    #[inline]
    fn insert(&mut self, insts: &[Inst], entry: usize, value: Value) {
        self.entries += usize::from(std::mem::replace(&mut self.table[entry], value) == Value::ROOT);
        if self.entries * 2 > self.table.len() {
            self.grow(insts);
        }
    }

    #[cold]
    fn grow(&mut self, insts: &[Inst]) {
        let larger = vec![Value::ROOT; self.table.len() * 4];
        for value in std::mem::replace(&mut self.table, larger).into_iter().filter(|&value| value != Value::ROOT) {
            let entry = self.entry(insts, &insts[value.index()]);
            self.table[entry] = value;
        }
    }
}

impl Builder {
    pub(super) fn floating(&mut self, inst: Inst) -> Value {
        if self.optimise && inst.op == Op::LocalId && self.interface.workgroup_size[inst.imm as usize] == 1 {
            return self.constant(0);
        }
        let entry = self.numbering.entry(&self.draft.insts, &inst);
        let found = self.numbering.table[entry];
        if found != Value::ROOT {
            return found;
        }
        let value = self.draft.push(inst, self.origin, 0, Facts::of(&inst, &self.draft, &self.interface));
        let (spread, has_addend) = (self.spread_of(&inst), self.has_addend(&inst));
        let truth = (inst.op == Op::Const && inst.ty == Ty::Bool).then_some(inst.imm != 0);
        let note = &mut self.draft.notes[value.index()];
        (note.floating, note.spread, note.has_addend, note.truth) = (true, spread, has_addend, truth);
        self.draft.floating.push(value);
        self.numbering.insert(&self.draft.insts, entry, value);
        value
    }

    pub(super) fn numbered(&mut self, inst: Inst) -> Value {
        let facts = Facts::of(&inst, &self.draft, &self.interface);
        let valid_after = match (inst.op.class(), inst.op) {
            _ if !self.optimise => return self.push(inst, facts),
            (Class::Pure, _) => 0,
            (Class::Convergent, _) => self.numbering.last_bracket,
            (Class::Read, Op::Load(access)) if access.coherence == Coherence::Constant => 0,
            (Class::Read, Op::Load(access)) => self.numbering.last_write[access.space as usize],
            _ => return self.effect(inst, facts),
        };
        if facts.bound == 0 {
            return self.constant(0);
        }
        let entry = self.numbering.entry(&self.draft.insts, &inst);
        let found = self.numbering.table[entry];
        if found.0 > valid_after && self.draft.note(found).available {
            return found;
        }
        let value = self.push_available(inst, facts);
        self.numbering.insert(&self.draft.insts, entry, value);
        value
    }

    #[inline]
    fn push_available(&mut self, inst: Inst, facts: Facts) -> Value {
        let (spread, has_addend) = (self.spread_of(&inst), self.has_addend(&inst));
        let value = self.push(inst, facts);
        let note = &mut self.draft.notes[value.index()];
        (note.available, note.spread, note.has_addend) = (true, spread, has_addend);
        self.numbering.available.push(value);
        value
    }

    /// An equal pure instruction.
    pub(super) fn find_available(&self, inst: &Inst) -> Option<Value> {
        let found = self.numbering.table[self.numbering.entry(&self.draft.insts, inst)];
        self.draft.note(found).available.then_some(found)
    }

    /// The last instruction that may have changed a memory, on any path.
    pub(super) fn last_write(&self, space: Space) -> Value {
        Value(self.numbering.last_write[space as usize])
    }

    fn effect(&mut self, inst: Inst, facts: Facts) -> Value {
        let value = self.push_available(inst, facts);
        for space in Space::ALL {
            if inst.op.may_change(space) {
                self.numbering.last_write[space as usize] = value.0;
            }
        }
        value
    }

    pub(super) fn hide_values_after(&mut self, position: u32) {
        self.forget_assumptions_after(position);
        while let Some(value) = self.numbering.available.pop_if(|value| value.0 > position) {
            self.draft.notes[value.index()].available = false;
        }
    }
}
