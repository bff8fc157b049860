//! Joins two independent VALU instructions into one VOPD, moving one of them a short way to meet the other.

use wavelane_isa::{Generation, Inst, Op, Operand, Target};

use super::registers::Registers;
use super::slot::{Role, Slot};

/// How many slots back a partner may be.
const REACH: usize = 12;

#[inline]
pub fn is_candidate(slot: &Slot) -> bool {
    let Slot { inst, .. } = slot;
    let unmodified = inst.mods.dpp.is_none() && inst.op != Op::VDot2accF32F16;
    slot.short && slot.role == Role::Plain && inst.op.dual_opcode().is_some() && unmodified
}

/// Pairs the last slot, a candidate, with the nearest earlier one that suits it. All of `slots` may be reordered.
pub fn pair_last(slots: &mut [Slot], target: &Target) {
    let last = slots.len() - 1;
    let late = &slots[last];
    let (mut read_between, mut written_between) = (Registers::EMPTY, Registers::EMPTY);
    let mut loads_between = false;
    for at in (last.saturating_sub(REACH)..last).rev() {
        let early = &slots[at];
        if is_candidate(early) && may_share(&early.inst, &late.inst) && !early.writes.meets(&late.reads) {
            let passes = |slot: &Slot| {
                !slot.writes.meets(&(read_between | written_between)) && !slot.reads.meets(&written_between)
            };
            // Moving an instruction above a load could bring a wait with it, and so hold the load back.
            let sinks = passes(early);
            if (sinks || !loads_between && passes(late))
                && let Some(halves) = arrange(early, late, target)
            {
                return join(&mut slots[at..], sinks, halves);
            }
        }
        read_between |= early.reads;
        written_between |= early.writes;
        loads_between |= !early.format.is_valu() && !early.format.is_salu() && !early.writes.is_empty();
    }
}

#[inline]
fn may_share(a: &Inst, b: &Inst) -> bool {
    matches!((a.defs[0], b.defs[0]), (Operand::Vgpr(a), Operand::Vgpr(b)) if (a ^ b) & 1 == 1)
        && (a.op.leads_dual() || b.op.leads_dual())
}

/// The same instruction with its VGPR source in other banks.
fn other_form(inst: &Inst, target: &Target) -> Option<Inst> {
    match inst.op {
        _ if !inst.srcs[0].is_vgpr() => None,
        Op::VMovB32 => Some(Inst::new(Op::VAddNcU32, &inst.defs[..1], &[Operand::Const(0), inst.srcs[0]])),
        _ => inst.commuted(target),
    }
}

struct Halves {
    first: Inst,
    second: Inst,
    /// Whether the earlier instruction is the first half.
    in_order: bool,
}

fn arrange(early: &Slot, late: &Slot, target: &Target) -> Option<Halves> {
    // Only gfx11 is known to let the second half read what the first overwrites.
    let reversible = target.generation == Generation::Gfx11 || !late.writes.meets(&early.reads);
    let attempt = |a: &Inst, b: &Inst| {
        let in_order = a.op.leads_dual();
        let (first, second) = if in_order { (a, b) } else { (b, a) };
        let legal = a.dual_banks() & b.dual_banks() == 0 && first.encode_dual(second, target).is_ok();
        (legal && (in_order || reversible)).then_some(Halves { first: *first, second: *second, in_order })
    };
    attempt(&early.inst, &late.inst)
        .or_else(|| attempt(&early.inst, &other_form(&late.inst, target)?))
        .or_else(|| attempt(&other_form(&early.inst, target)?, &late.inst))
}

/// Brings the first and the last slot together, by sinking the one or else by raising the other.
fn join(slots: &mut [Slot], sink: bool, halves: Halves) {
    let last = slots.len() - 1;
    let (early, late) = (slots[0], slots[last]);
    let at = if sink { last - 1 } else { 0 };
    slots.copy_within(1..last, if sink { 0 } else { 2 });
    let (reads, writes) = (early.reads | late.reads, early.writes | late.writes);
    let origins = if halves.in_order { [early.origin, late.origin] } else { [late.origin, early.origin] };
    slots[at] = Slot { reads, writes, inst: halves.first, role: Role::DualFirst, origin: origins[0], ..early };
    slots[at + 1] = Slot { inst: halves.second, role: Role::DualSecond, origin: origins[1], ..late };
}
