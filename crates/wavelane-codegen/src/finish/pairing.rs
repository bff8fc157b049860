//! Joins two independent VALU instructions into one VOPD. The scheduler has put most pairs side by side. For the rest,
//! the later one moves up and the earlier one moves down until they are adjacent.

use wavelane_isa::{Generation, Inst, Op, Operand, Target};

use super::registers::Registers;
use super::slot::{Role, Slot};

/// How many slots back a partner may be.
const REACH: usize = 8;

/// An instruction's constraints as half of a VOPD. Two instructions can pair only if they share no bit. Bit 0 stands
/// for an even result, bit 1 for an odd one, and bit 2 for an opcode that fits only the second half.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seats(u8);

impl Seats {
    /// For an instruction that cannot be paired.
    pub const ALL: Self = Self(7);

    /// The results must be one even and one odd, and only one instruction can be the second half.
    #[inline]
    pub fn of(slot: &Slot) -> Self {
        let Inst { op, defs, ref mods, .. } = slot.inst;
        let has_form = slot.short && op.dual_opcode().is_some() && mods.dpp.is_none() && op != Op::VDot2accF32F16;
        match defs[0] {
            Operand::Vgpr(result) if has_form && slot.inst.has_one_scalar_source() => {
                Self(1 << (result & 1) | u8::from(!op.leads_dual()) << 2)
            }
            _ => Self::ALL,
        }
    }
}

fn suit(early: &Slot, late: &Slot) -> bool {
    early.seats.0 & late.seats.0 == 0 && !early.writes.meets(&late.reads)
}

/// Pairs the last two slots, or else the first of them with an earlier one. All of `slots` may be reordered.
#[inline]
pub fn pair_latest(slots: &mut [Slot], target: &Target) {
    let Some(at) = slots.len().checked_sub(2).filter(|&at| slots[at].seats != Seats::ALL) else { return };
    match suit(&slots[at], &slots[at + 1]).then(|| arrange(&slots[at], &slots[at + 1], target)).flatten() {
        Some(halves) => join(&mut slots[at..], 0, halves),
        None => pair_last(&mut slots[..=at], target),
    }
}

/// Pairs the last slot with an earlier one, if any suits it.
pub fn pair_last(slots: &mut [Slot], target: &Target) {
    let start = slots.len().saturating_sub(REACH + 1);
    let slots = &mut slots[start..];
    let Some((late, before)) = slots.split_last().filter(|(late, _)| late.seats != Seats::ALL) else { return };
    let suits = |early: &Slot| suit(early, late);
    let Some(first) = before.iter().position(suits) else { return };

    // An instruction that moved above a load could bring its wait with it, and so delay the load.
    let is_load = |slot: &Slot| slot.format.is_memory() && !slot.writes.is_empty();
    let touched = late.reads | late.writes;
    let holds_down = |slot: &Slot| slot.writes.meets(&touched) || slot.reads.meets(&late.writes) || is_load(slot);
    let highest = before[first..].iter().rposition(holds_down).map_or(first, |at| first + at + 1);

    // Taking the earliest partner leaves the nearer ones for the instructions that follow.
    for (at, early) in before.iter().enumerate().skip(first).filter(|(_, early)| suits(early)) {
        let crossed = before.get(at + 1..highest).unwrap_or_default();
        if can_sink(early, crossed)
            && let Some(halves) = arrange(early, late, target)
        {
            let sinks = crossed.len();
            return join(&mut slots[at..], sinks, halves);
        }
    }
}

fn can_sink(slot: &Slot, past: &[Slot]) -> bool {
    let touched: Registers = slot.reads | slot.writes;
    !past.iter().any(|other| other.reads.meets(&slot.writes) || other.writes.meets(&touched))
}

/// An equivalent instruction that reads its VGPR as the other source, which may avoid a bank conflict.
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
        let legal = a.dual_banks(target) & b.dual_banks(target) == 0 && first.encode_dual(second, target).is_ok();
        if legal && (in_order || reversible) { Some(Halves { first: *first, second: *second, in_order }) } else { None }
    };
    attempt(&early.inst, &late.inst)
        .or_else(|| attempt(&early.inst, &other_form(&late.inst, target)?))
        .or_else(|| attempt(&other_form(&early.inst, target)?, &late.inst))
}

/// Brings the first and the last slot together, `at` places after the first.
fn join(slots: &mut [Slot], at: usize, halves: Halves) {
    let last = slots.len() - 1;
    let (early, late) = (slots[0], slots[last]);
    slots.copy_within(1..=at, 0);
    slots.copy_within(at + 1..last, at + 2);
    let (reads, writes, seats) = (early.reads | late.reads, early.writes | late.writes, Seats::ALL);
    let origins = if halves.in_order { [early.origin, late.origin] } else { [late.origin, early.origin] };
    slots[at] = Slot { reads, writes, seats, inst: halves.first, role: Role::DualFirst, origin: origins[0], ..early };
    slots[at + 1] =
        Slot { reads, writes, seats, inst: halves.second, role: Role::DualSecond, origin: origins[1], ..late };
}
