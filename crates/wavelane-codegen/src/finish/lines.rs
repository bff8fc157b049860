//! The finished code as a sequence, which the encoder and the two text forms all walk.

use wavelane_isa::{AluWait, Inst, Op, Target};

use super::input::Label;
use super::slot::{Role, Slot};
use super::waits::Wait;

#[derive(Clone, Copy)]
pub enum Line<'a> {
    Label(Label),
    /// A wait, a hazard fix or a hint for the slot.
    Before(&'a Inst, &'a Slot),
    /// A slot's instruction, with the second half if it is a pair.
    Slot(&'a Slot, Option<&'a Inst>),
}

/// The waits and hazard fixes before a slot.
pub fn stall_instructions(slot: &Slot, target: &Target, mut emit: impl FnMut(Inst)) {
    if slot.wait != Wait::NONE {
        slot.wait.instructions(target, &mut emit);
    }
    if slot.alu_wait != AluWait::NONE {
        emit(Inst::immediate(Op::SWaitcntDepctr, slot.alu_wait.pack()));
    }
    if slot.nops != 0 {
        emit(Inst::immediate(Op::SNop, i32::from(slot.nops) - 1));
    }
}

#[inline]
pub fn for_each(slots: &[Slot], target: &Target, mut visit: impl FnMut(Line)) {
    for (at, slot) in slots.iter().enumerate() {
        if slot.stalls() {
            stall_instructions(slot, target, |inst| visit(Line::Before(&inst, slot)));
        }
        if slot.delay != 0 {
            visit(Line::Before(&Inst::immediate(Op::SDelayAlu, slot.delay.into()), slot));
        }
        if slot.clause != 0 {
            visit(Line::Before(&Inst::immediate(Op::SClause, slot.clause.into()), slot));
        }
        match slot.role {
            Role::Label(label) => visit(Line::Label(label)),
            Role::DualSecond => {}
            role => visit(Line::Slot(slot, (role == Role::DualFirst).then(|| &slots[at + 1].inst))),
        }
    }
}
