//! `s_delay_alu` and `s_clause`, which change only how fast the code runs.
//!
//! A delay lets another wave issue while this one would stall on an ALU result. A clause keeps a run of loads together.

use wavelane_isa::{AluWait, Flags, Format, Target};

use super::lines::stall_instructions;
use super::slot::{Role, Slot};

/// The cycles until a result is ready, as LLVM's scheduling model has them. Each instruction takes at least one.
const VALU_LATENCY: u32 = 5;
const TRANSCENDENTAL_LATENCY: u32 = 10;
/// The codes of `s_delay_alu` for a dependency on the latest instruction of each kind.
const VALU_DEP_1: u16 = 1;
const TRANS32_DEP_1: u16 = 5;
const SALU_CYCLE_1: u16 = 9;
/// A delay's second field reaches this many instructions beyond its first.
const LONGEST_SKIP: u32 = 5;
const LONGEST_CLAUSE: u8 = 32;

/// The slots of the last four results of one kind, with the cycles at which they are ready.
#[derive(Default)]
struct Pipeline {
    results: [(usize, u32); 4],
    issued: usize,
}

impl Pipeline {
    #[inline]
    fn push(&mut self, slot: usize, ready: u32) {
        self.results[self.issued % 4] = (slot, ready);
        self.issued += 1;
    }

    /// Finds the latest result that `user` reads and that is not ready by `now`. Gives how many results back it is, and
    /// the cycle at which it is ready.
    #[inline]
    fn dependency(&self, slots: &[Slot], user: &Slot, now: u32, depth: usize) -> Option<(u16, u32)> {
        let latest_first = (0..depth).map(|back| (back as u16, self.results[self.issued.wrapping_sub(back + 1) % 4]));
        let mut unready = latest_first.take_while(|&(_, (_, ready))| ready > now);
        unready.find(|&(_, (slot, _))| slots[slot].writes.meets(&user.reads)).map(|(back, (_, ready))| (back, ready))
    }
}

pub fn insert_delays(slots: &mut [Slot], target: &Target) {
    let (mut valus, mut transcendentals) = (Pipeline::default(), Pipeline::default());
    let (mut now, mut issued) = (0, 0);
    // An `s_delay_alu` has room for two dependencies. This is the slot of the last one with room left, and how many
    // instructions had been issued before that slot's.
    let mut open: Option<(usize, u32)> = None;
    for at in 0..slots.len() {
        let slot = &slots[at];
        if slot.stalls() {
            stall_instructions(slot, target, |_, _| issued += 1);
        }
        let memory = slot.format.is_vmem() || slot.format == Format::Ds;
        if memory || slot.alu_wait.has(AluWait::VA_VDST) {
            now += TRANSCENDENTAL_LATENCY;
        }
        if memory || matches!(slot.role, Role::Label(_) | Role::Branch(_)) || slot.clause != 0 {
            open = None;
        }
        if !slot.issues() {
            continue;
        }
        if slot.format.is_valu() {
            let after_salu = || {
                let last = &slots[at.checked_sub(1)?];
                (last.format.is_salu() && !slot.stalls() && last.writes.meets(&slot.reads))
                    .then_some((SALU_CYCLE_1, now))
            };
            let dependency =
                (transcendentals.dependency(slots, slot, now, 3).map(|(back, ready)| (TRANS32_DEP_1 + back, ready)))
                    .or_else(|| valus.dependency(slots, slot, now, 4).map(|(back, ready)| (VALU_DEP_1 + back, ready)))
                    .or_else(after_salu);
            let transcendental = slot.inst.op.is(Flags::TRANSCENDENTAL);
            if let Some((code, ready)) = dependency {
                now = ready;
                match open.take().filter(|&(_, first)| issued - first <= LONGEST_SKIP) {
                    Some((delay, first)) => slots[delay].delay |= ((issued - first) as u16) << 4 | code << 7,
                    None => (slots[at].delay, open) = (code, Some((at, issued))),
                }
            }
            if transcendental {
                transcendentals.push(at, now + TRANSCENDENTAL_LATENCY);
            } else {
                valus.push(at, now + VALU_LATENCY);
            }
        }
        now += 1;
        issued += 1;
    }
}

pub fn insert_clauses(slots: &mut [Slot], target: &Target) {
    let is_load = |Slot { format, inst, .. }: &Slot| {
        (format.is_vmem() || *format == Format::Smem) && inst.op.is(Flags::LOAD) && !target.may_bypass_sampler(inst.op)
    };
    let kind = |slot: &Slot| (slot.format, slot.inst.op.is(Flags::SAMPLER));
    let mut at = 0;
    while at < slots.len() {
        let first = &slots[at];
        if is_load(first) {
            let rest = slots[at + 1..].iter().take(usize::from(LONGEST_CLAUSE) - 1);
            let more = rest.take_while(|slot| kind(slot) == kind(first) && is_load(slot) && !slot.stalls()).count();
            slots[at].clause = more as u8;
            at += more;
        }
        at += 1;
    }
}
