//! The faults that a run continues past, one for each instruction and kind.

use std::collections::HashSet;

use super::Machine;
use crate::fault::{Fault, FaultKind, Trap};

#[derive(Default)]
pub(super) struct Findings {
    /// For each step, a bit for each kind of fault that it has had. Empty until the first fault.
    kinds: Vec<u8>,
    /// An instruction on a composite has several steps.
    instructions: HashSet<(FaultKind, u32)>,
    pub faults: Vec<Fault>,
}

impl Machine<'_> {
    /// Stops the run, or notes the fault and goes on. `describe` is called only for the first at its place.
    pub(super) fn report(
        &mut self,
        kind: FaultKind,
        step: usize,
        describe: impl FnOnce(&Self) -> Box<Trap>,
    ) -> Result<(), Box<Trap>> {
        if !self.dispatch.keep_going {
            return Err(describe(self));
        }
        let (sources, bit) = (&self.program.code.sources, 1 << kind as u8);
        self.findings.kinds.resize(sources.len(), 0);
        if self.findings.kinds[step] & bit == 0 {
            self.findings.kinds[step] |= bit;
            if self.findings.instructions.insert((kind, sources[step])) {
                let fault = describe(self).into_fault(self.program, self.workgroup);
                self.findings.faults.push(fault);
            }
        }
        Ok(())
    }
}
