//! The dependencies that hardware leaves to the compiler, checked along the path that a wave really takes.
//!
//! The rules are those that LLVM and ACO guard against. No code is shared with Wavelane's own hazard pass.

mod forwarding;
mod matrix;
mod operands;
mod scalar_writes;
mod wait_states;

use wavelane_isa::{Flags, Inst, Op, Target, Wave};

use crate::error::{Cause, Outcome};
use crate::step::Step;
use forwarding::Forwarding;
use matrix::{Mfma, Wmma};
pub(crate) use operands::check_alone;
use scalar_writes::{ScalarWrites, Trigger};
use wait_states::WaitStates;

/// The counters that an `s_waitcnt_depctr` waits to reach zero.
#[derive(Clone, Copy, Default)]
struct Drained {
    va_vdst: bool,
    va_sdst: bool,
    va_vcc: bool,
    sa_sdst: bool,
}

impl Drained {
    fn by(inst: &Inst) -> Self {
        let zero = |field: i32| inst.op == Op::SWaitcntDepctr && inst.mods.offset & field == 0;
        Self { va_vdst: zero(0xf000), va_sdst: zero(0x0e00), va_vcc: zero(2), sa_sdst: zero(1) }
    }
}

/// One wave's recent history, for each kind of hazard that its target has.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Hazards {
    wait_states: Option<WaitStates>,
    mfma: Option<Mfma>,
    wmma: Option<Wmma>,
    forwarding: Option<Forwarding>,
    scalar_writes: Option<ScalarWrites>,
    /// Whether the last VALU instruction was a `v_cmpx`.
    after_cmpx: Option<bool>,
    /// Whether the last instruction was a scalar one that wrote EXEC.
    after_exec_write: Option<bool>,
}

impl Hazards {
    pub fn new(target: &Target, wave: Wave) -> Self {
        let has = target.hazards;
        let partial = has.partial_forwarding && wave == Wave::W64;
        let mask_trigger = (has.mask_write && wave == Wave::W64).then_some(Trigger::MaskRead);
        Self {
            wait_states: has.wait_states.then(WaitStates::default),
            mfma: has.wait_states.then(|| Mfma::new(target)),
            wmma: (target.matrix_unit.is_some() && !has.wait_states).then(|| Wmma::new(wave)),
            forwarding: (has.transcendental_use || partial).then(|| Forwarding::new(has.transcendental_use, partial)),
            scalar_writes: has.sgpr_read.then_some(Trigger::AnyRead).or(mask_trigger).map(ScalarWrites::new),
            after_cmpx: has.cmpx_permlane.then_some(false),
            after_exec_write: has.nsa_after_exec.then_some(false),
        }
    }

    /// Checks the next instruction against the history, then adds it.
    pub fn issue(&mut self, step: &Step) -> Outcome {
        let op = step.inst().op;
        if let Some(after_cmpx) = self.after_cmpx.as_mut().filter(|_| step.is_valu() && op != Op::VNop) {
            if *after_cmpx && op.is(Flags::PERMUTE) {
                return Cause::Hazard.trap("a permlane needs a VALU instruction between it and v_cmpx");
            }
            *after_cmpx = op.is(Flags::WRITES_EXEC);
        }
        if let Some(after_exec_write) = &mut self.after_exec_write {
            if *after_exec_write && step.decoded.dwords >= 4 {
                return Cause::Hazard
                    .trap("an image instruction of four words or more must not follow a write of EXEC");
            }
            *after_exec_write = op.format().is_salu() && step.uses.writes_exec();
        }
        self.wait_states.as_mut().map_or(Ok(()), |history| history.issue(step))?;
        self.mfma.as_mut().map_or(Ok(()), |history| history.issue(step))?;
        self.wmma.as_mut().map_or(Ok(()), |history| history.issue(step))?;
        self.forwarding.as_mut().map_or(Ok(()), |history| history.issue(step))?;
        self.scalar_writes.as_mut().map_or(Ok(()), |history| history.issue(step))
    }
}
