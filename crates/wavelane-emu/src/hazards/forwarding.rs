//! RDNA3's hazards on VGPR results that are still in flight.

use std::collections::BTreeMap;

use wavelane_isa::{Flags, Format};

use super::Drained;
use crate::error::{Cause, Outcome};
use crate::step::Step;
use crate::uses::register_name;

/// An age counts the VALU instructions issued since. Those known to have finished, or too old to matter, are dropped.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Forwarding {
    checks_transcendentals: bool,
    checks_exec_changes: bool,
    /// The age of the last VALU instruction to write each register.
    writers: BTreeMap<usize, u32>,
    /// The age of the last transcendental to write each register, and how many transcendentals have followed it.
    transcendental_writers: BTreeMap<usize, (u32, u32)>,
    /// Bit `n` is set if a SALU instruction wrote EXEC `n` VALU instructions ago.
    exec_changes: u8,
}

impl Forwarding {
    pub fn new(checks_transcendentals: bool, checks_exec_changes: bool) -> Self {
        let (writers, transcendental_writers) = Default::default();
        Self { checks_transcendentals, checks_exec_changes, writers, transcendental_writers, exec_changes: 0 }
    }

    pub fn issue(&mut self, step: &Step) -> Outcome {
        let op = step.inst().op;
        if !step.is_valu() {
            if op.format().is_vmem() || op.format() == Format::Ds || Drained::by(step.inst()).va_vdst {
                self.writers.clear();
                self.transcendental_writers.clear();
            }
            self.exec_changes |= u8::from(step.uses.writes_exec() && !self.writers.is_empty());
            return Ok(());
        }
        if let Some(&register) = step.uses.reads.iter().find(|read| self.transcendental_writers.contains_key(read)) {
            let name = register_name(register);
            return Cause::Hazard.trap(format!("reads {name} too soon after a transcendental: wait for va_vdst(0)"));
        }
        self.check_exec_changes(step)?;
        self.record(step);
        Ok(())
    }

    fn record(&mut self, step: &Step) {
        let (writes, is_transcendental) = (step.uses.writes.iter(), step.inst().op.is(Flags::TRANSCENDENTAL));
        self.exec_changes <<= 1;
        self.writers.retain(|_, age| {
            *age += 1;
            *age < u8::BITS
        });
        self.transcendental_writers.retain(|_, (age, followers)| {
            (*age, *followers) = (*age + 1, *followers + u32::from(is_transcendental));
            *age < 6 && *followers < 2
        });
        if self.checks_exec_changes {
            self.writers.extend(writes.clone().map(|&register| (register, 0)));
        }
        if self.checks_transcendentals && is_transcendental {
            self.transcendental_writers.extend(writes.map(|&register| (register, (0, 0))));
        }
    }

    /// Traps if the two freshest sources on either side of a change of EXEC were written close together.
    fn check_exec_changes(&self, step: &Step) -> Outcome {
        let sources = step.uses.vector_sources.iter();
        let ages = sources.filter_map(|source| self.writers.range(source.clone()).map(|(_, &age)| age).min());
        let Some(after) = ages.clone().min().filter(|&age| age < 5) else { return Ok(()) };
        let change = after + 1 + (self.exec_changes >> (after + 1)).trailing_zeros();
        match ages.filter(|&age| age >= change).min() {
            Some(before) if before - after <= 3 => Cause::Hazard
                .trap("reads VGPRs written just before and just after a scalar write of EXEC: wait for va_vdst(0)"),
            _ => Ok(()),
        }
    }
}
