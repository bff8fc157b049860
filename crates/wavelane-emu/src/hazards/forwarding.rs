//! RDNA3's hazards on VGPR results that are still in flight.

use wavelane_isa::{Flags, Format};

use super::Drained;
use crate::error::{Cause, Outcome};
use crate::step::Step;
use crate::uses::{REGISTERS, register_name};

/// VALU instructions are numbered from 1 as they issue, and so are transcendentals.
pub(super) struct Forwarding {
    checks_transcendentals: bool,
    checks_exec_changes: bool,
    valus: u64,
    transcendentals: u64,
    /// VALU instructions up to this one are known to have finished.
    finished: u64,
    /// The last VALU instruction to write each register.
    writers: [u64; REGISTERS],
    /// Both numbers of the last transcendental to write each register.
    transcendental_writers: [(u64, u64); REGISTERS],
    /// Bit `n` is set if a SALU instruction wrote EXEC `n` VALU instructions ago.
    exec_changes: u64,
}

impl Forwarding {
    pub fn new(checks_transcendentals: bool, checks_exec_changes: bool) -> Self {
        Self {
            checks_transcendentals,
            checks_exec_changes,
            valus: 0,
            transcendentals: 0,
            finished: 0,
            writers: [0; REGISTERS],
            transcendental_writers: [(0, 0); REGISTERS],
            exec_changes: 0,
        }
    }

    pub fn issue(&mut self, step: &Step) -> Outcome {
        let op = step.inst().op;
        if !step.is_valu() {
            if op.format().is_vmem() || op.format() == Format::Ds || Drained::by(step.inst()).va_vdst {
                self.finished = self.valus;
            }
            self.exec_changes |= u64::from(step.uses.writes_exec());
            return Ok(());
        }
        if self.checks_transcendentals && self.transcendentals > 0 {
            self.check_transcendentals(step)?;
        }
        if self.checks_exec_changes && self.exec_changes & 0xff != 0 {
            self.check_exec_changes(step)?;
        }
        self.valus += 1;
        self.exec_changes <<= 1;
        self.transcendentals += u64::from(op.is(Flags::TRANSCENDENTAL));
        for &register in &step.uses.writes {
            self.writers[register] = self.valus;
            if op.is(Flags::TRANSCENDENTAL) {
                self.transcendental_writers[register] = (self.valus, self.transcendentals);
            }
        }
        Ok(())
    }

    fn check_transcendentals(&self, step: &Step) -> Outcome {
        for &register in &step.uses.reads {
            let (valu, transcendental) = self.transcendental_writers[register];
            if valu > self.finished && self.valus - valu < 6 && self.transcendentals - transcendental < 2 {
                let name = register_name(register);
                return Cause::Hazard
                    .trap(format!("reads {name} too soon after a transcendental: wait for va_vdst(0)"));
            }
        }
        Ok(())
    }

    /// Traps if the two freshest sources on either side of a change of EXEC were written close together.
    fn check_exec_changes(&self, step: &Step) -> Outcome {
        let writers = step.uses.vector_sources.iter().filter_map(|source| self.writers[source.clone()].iter().max());
        let ages = writers.filter(|&&writer| writer > self.finished).map(|writer| self.valus - writer);
        let Some(after) = ages.clone().min().filter(|&age| age < 5) else { return Ok(()) };
        let change = after + 1 + u64::from((self.exec_changes >> (after + 1)).trailing_zeros());
        match ages.filter(|&age| age >= change).min() {
            Some(before) if before - after <= 3 => Cause::Hazard
                .trap("reads VGPRs written just before and just after a scalar write of EXEC: wait for va_vdst(0)"),
            _ => Ok(()),
        }
    }
}
