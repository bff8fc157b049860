//! Builds a kernel whose SSA form would be too large, with a slot for each value that crosses control flow.
//!
//! N variables across M jumps take N * M operands of `Param`s. When a draft passes its [`crate::draft::Budget`], the
//! front end starts again in this mode, in which the first draft has next to no `Param`s:
//!
//! - Each write to a variable is a store, and each read is a load unless it follows the write in one construct.
//! - Each value made in a loop is stored, and each use after that loop is a load.
//!
//! Stores to a slot that nothing loads are dead code. `passes/slots.rs` then promotes the slots that are cheap in SSA
//! form, and leaves the others in private memory.

use super::{Builder, Slot};
use crate::draft::NONE;
use crate::{EarlyOp, Inst, IntCondition, Op, SlotInfo, Ty, Value};

impl Builder {
    pub(super) fn slot_for(&mut self, ty: Ty) -> Slot {
        self.slots.push(SlotInfo { bytes: 4 * ty.words().max(1) as u32, variable: None });
        Slot(self.slots.len() as u32 - 1)
    }

    pub(super) fn store_whole(&mut self, slot: Slot, value: Value) {
        let (mut value, zero) = (self.reloaded(value), self.constant(0));
        if self.ty(value) == Ty::Bool {
            // No rule sees this, since one could make a new `Bool` that would be stored in turn.
            let one = self.constant(1);
            value = self.numbered(&Inst::new(Op::Select, Ty::W1, &[value, one, zero], 0));
        }
        for index in 0..self.ty(value).words() as u32 {
            let word = self.extract(value, index);
            self.store_slot(slot, zero, 4 * index, 4, word);
        }
    }

    pub(super) fn load_whole(&mut self, slot: Slot, ty: Ty) -> Value {
        let zero = self.constant(0);
        let words: Vec<_> =
            (0..ty.words().max(1) as u32).map(|index| self.load_slot(slot, zero, 4 * index, 4)).collect();
        let whole = self.tuple(&words);
        if ty == Ty::Bool { self.compare(IntCondition::Ne, whole, zero) } else { whole }
    }

    /// Builds an instruction with each operand from a closed loop loaded, and stores its result if it is in a loop.
    #[cold]
    pub(super) fn build_demoted(&mut self, mut inst: Inst) -> Value {
        for index in 0..inst.operands(&self.draft.pool).len() {
            let operand = self.reloaded(inst.operands(&self.draft.pool)[index]);
            inst.operands_mut(&mut self.draft.pool)[index] = operand;
        }
        let size = self.size();
        let value = self.build_as_given(inst);
        // An older value was stored where it was defined, if at all.
        if value.index() >= size {
            self.store_if_in_loop(value);
        }
        value
    }

    /// `value` must have just been defined.
    pub(super) fn store_if_in_loop(&mut self, value: Value) {
        let Inst { op, ty, .. } = *self.draft.inst(value);
        // The parts of a checked address are built again at each access.
        let is_data = ty != Ty::Void && !matches!(op, Op::Early(EarlyOp::Range { .. } | EarlyOp::Index));
        if is_data && self.loop_of(value) != NONE && !self.loop_results.contains_key(&value) {
            let slot = self.slot_for(ty);
            self.loop_results.insert(value, slot);
            self.store_whole(slot, value);
        }
    }

    /// The value itself, or a load of it if it has a slot and its loop is closed.
    pub(super) fn reloaded(&mut self, value: Value) -> Value {
        match self.loop_results.get(&value) {
            Some(&slot) if self.draft.construct(self.loop_of(value)).end != NONE => {
                self.load_whole(slot, self.ty(value))
            }
            _ => value,
        }
    }

    fn loop_of(&self, value: Value) -> u32 {
        self.draft.construct(self.draft.info(value).scope).in_loop
    }
}
