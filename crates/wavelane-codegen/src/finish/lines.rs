//! The finished code as a sequence, which the encoder and the two text forms all walk.

use wavelane_isa::{AluWait, Inst, Op, Target};

use super::input::Label;
use super::slot::{Role, Slot};
use super::waits::Wait;

#[derive(Clone, Copy)]
pub enum Line<'a> {
    Label(Label),
    /// A wait, a hazard fix or a hint for the slot, with its immediate.
    Before(Op, u16, &'a Slot),
    /// A slot's instruction, with the second half if it is a pair.
    Slot(&'a Slot, Option<&'a Inst>),
}

/// The waits and hazard fixes before a slot.
#[inline]
pub fn stall_instructions(slot: &Slot, target: &Target, mut emit: impl FnMut(Op, u16)) {
    if slot.wait != Wait::NONE {
        slot.wait.instructions(target, &mut emit);
    }
    if slot.alu_wait != AluWait::NONE {
        emit(Op::SWaitcntDepctr, slot.alu_wait.pack() as u16);
    }
    if slot.nops != 0 {
        emit(Op::SNop, u16::from(slot.nops) - 1);
    }
}

#[inline(always)]
pub fn for_each<E>(slots: &[Slot], target: &Target, mut visit: impl FnMut(Line) -> Result<(), E>) -> Result<(), E> {
    for (at, slot) in slots.iter().enumerate() {
        if slot.stalls() {
            let mut result = Ok(());
            stall_instructions(slot, target, |op, immediate| {
                if result.is_ok() {
                    result = visit(Line::Before(op, immediate, slot));
                }
            });
            result?;
        }
        if slot.delay != 0 {
            visit(Line::Before(Op::SDelayAlu, slot.delay, slot))?;
        }
        if slot.clause != 0 {
            visit(Line::Before(Op::SClause, slot.clause.into(), slot))?;
        }
        match slot.role {
            Role::Label(label) => visit(Line::Label(label))?,
            Role::DualSecond => {}
            role => visit(Line::Slot(slot, matches!(role, Role::DualFirst).then(|| &slots[at + 1].inst)))?,
        }
    }
    Ok(())
}
