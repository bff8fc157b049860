//! RDNA3's hazards on VGPR results that are still in flight. `va_vdst(0)` cures both.

use wavelane_isa::{AluWait, Flags, Format};

use crate::finish::registers::{EXEC, Registers};
use crate::finish::slot::Slot;

/// A VALU instruction's result, and what has been issued since.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Write {
    registers: Registers,
    transcendental: bool,
    valus: u8,
    transcendentals: u8,
    /// How many VALU instructions came before the first scalar write of EXEC, if there was one.
    exec_change: Option<u8>,
}

/// A transcendental's result is safe to read after this many VALU instructions, or after two transcendentals.
const TRANSCENDENTAL_VALUS: u8 = 6;
/// Reading two VGPRs, written before and after a change of EXEC, is safe this many VALU instructions after the later
/// write.
const FORWARDED_VALUS: u8 = 5;
/// It is also safe if more VALU instructions than this lie between the two writes.
const FORWARDED_GAP: u8 = 2;

#[derive(Clone, Copy)]
pub struct Rules {
    pub transcendentals: bool,
    pub exec_changes: bool,
}

impl Rules {
    #[inline]
    pub fn step(self, writes: &mut Vec<Write>, slot: &mut Slot) {
        if !writes.is_empty() {
            self.advance(writes, slot);
        }
        let transcendental = self.transcendentals && slot.inst.op.is(Flags::TRANSCENDENTAL);
        if transcendental || self.exec_changes && slot.format.is_valu() {
            let registers = slot.writes.vectors();
            writes.push(Write { registers, transcendental, valus: 0, transcendentals: 0, exec_change: None });
        }
    }

    fn advance(self, writes: &mut Vec<Write>, slot: &mut Slot) {
        if slot.format.is_valu() && self.is_unsafe(writes, &slot.reads) {
            slot.alu_wait |= AluWait::VA_VDST;
        }
        // Memory instructions wait for the VALU by themselves.
        if slot.alu_wait.has(AluWait::VA_VDST) || slot.format.is_vmem() || slot.format == Format::Ds {
            writes.clear();
        } else if slot.format.is_valu() {
            let lifetime = if self.exec_changes { FORWARDED_VALUS + FORWARDED_GAP + 1 } else { TRANSCENDENTAL_VALUS };
            writes.retain_mut(|write| {
                write.valus += 1;
                write.transcendentals += u8::from(slot.inst.op.is(Flags::TRANSCENDENTAL));
                write.valus < lifetime
            });
        } else if self.exec_changes && slot.writes.scalars() & EXEC != 0 {
            writes.iter_mut().for_each(|write| write.exec_change = write.exec_change.or(Some(write.valus)));
        }
    }

    fn is_unsafe(self, writes: &[Write], reads: &Registers) -> bool {
        let sources = || writes.iter().filter(|write| write.registers.meets(reads));
        sources().any(|first| {
            let too_soon = first.transcendental && first.valus < TRANSCENDENTAL_VALUS && first.transcendentals < 2;
            let straddles = |second: &Write| {
                let between = first.valus.wrapping_sub(second.valus + 1);
                second.valus < FORWARDED_VALUS
                    && between <= FORWARDED_GAP
                    && first.exec_change.is_some_and(|before| before <= between)
            };
            too_soon || first.exec_change.is_some() && sources().any(straddles)
        })
    }
}
