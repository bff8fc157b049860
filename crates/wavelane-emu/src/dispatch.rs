//! Runs workgroups one after another, and the waves of each in turns.

use crate::access::{self, Global, Lds};
use crate::alu::Alu;
use crate::error::{Cause, Error, Fault, Outcome};
use crate::loader::Kernel;
use crate::program::Program;
use crate::step::{Action, Step};
use crate::waits::Queue;
use crate::wave::{Status, WaveState};
use crate::{control, exchange};

/// How many instructions a wave runs before the next gets a turn, so that one may spin on a flag that another sets.
const TURN: u32 = 1024;

pub(crate) struct Dispatch<'a> {
    pub kernel: &'a Kernel,
    pub program: Program<'a>,
    pub units: Units<'a>,
    pub step_limit: u64,
    pub steps: u64,
}

/// What the waves of a workgroup share.
pub(crate) struct Units<'a> {
    pub global: Global<'a>,
    pub lds: Lds,
    pub alu: Alu,
}

impl Dispatch<'_> {
    pub fn run_workgroup(&mut self, workgroup: [u32; 3], waves: &mut [WaveState]) -> Result<(), Error> {
        self.units.lds.reset();
        let live = |wave: &&WaveState| wave.status != Status::Ended;
        while let Some(signalled) = waves.iter().filter(live).map(|wave| wave.barriers_signalled).min() {
            for wave in &mut *waves {
                if wave.status == Status::AtBarrier && wave.barriers_passed <= signalled {
                    wave.status = Status::Running;
                }
                self.run_turn(workgroup, wave)?;
            }
        }
        Ok(())
    }

    fn run_turn(&mut self, workgroup: [u32; 3], wave: &mut WaveState) -> Result<(), Error> {
        for _ in 0..TURN {
            if wave.status != Status::Running {
                break;
            }
            let pc = wave.pc;
            self.step(wave).map_err(|trap| {
                Error::Fault(Box::new(Fault {
                    kernel: self.kernel.name.clone(),
                    workgroup,
                    wave: wave.index,
                    lane: trap.lane,
                    offset: self.program.offset(pc),
                    instruction: self.program.text(pc),
                    cause: trap.cause,
                    message: trap.message,
                }))
            })?;
        }
        Ok(())
    }

    #[inline]
    fn step(&mut self, wave: &mut WaveState) -> Outcome {
        if self.steps == self.step_limit {
            let limit = self.step_limit;
            return Cause::StepLimit.trap(format!(
                "the kernel has not ended after {limit} steps, the step limit for all workgroups together"
            ));
        }
        self.steps += 1;
        let (step, site) = self.program.fetch(wave.pc)?;
        wave.pc += 4 * u64::from(step.decoded.dwords);
        site.executions += 1;
        if step.class.is_vector() {
            let active = u64::from(wave.registers.exec().count_ones());
            site.active_lanes += active;
            site.idle_lanes += wave.registers.lanes as u64 - active;
            if wave.deallocated {
                return Cause::OutOfRange.trap("the wave has given up its VGPRs");
            }
        }
        if matches!(step.action, Action::Relative) || wave.indexed_operands != 0 && step.is_valu() {
            let resolved = step.resolved(&wave.registers, wave.indexed_operands, &self.kernel.descriptor)?;
            return self.units.execute(&resolved, wave, self.kernel);
        }
        self.units.execute(step, wave, self.kernel)
    }
}

impl Units<'_> {
    fn execute(&mut self, step: &Step, wave: &mut WaveState, kernel: &Kernel) -> Outcome {
        wave.waits.issue(&step.uses, step.queue)?;
        wave.hazards.issue(step)?;
        let (inst, target) = (step.inst(), kernel.target());
        match &step.action {
            Action::Alu(passes) => self.alu.execute(passes, &mut wave.registers, wave.mode),
            Action::Scalar(op) => op.execute(inst, &mut wave.registers),
            Action::Exchange => exchange::execute(inst, &mut wave.registers, target),
            Action::Access(access) => access.execute(inst, wave, &mut self.global, &mut self.lds, target),
            Action::ScalarLoad => access::scalar_load(inst, wave.index, &mut wave.registers, &mut self.global),
            Action::Control => {
                control::execute(inst, wave, &mut self.lds)?;
                if wave.status == Status::Ended {
                    self.global.retire_scalar_loads(wave.index);
                }
                Ok(())
            }
            Action::Wait(wait) => {
                wave.waits.wait(*wait);
                if wave.waits.retired(Queue::Scalar) == wave.waits.issued(Queue::Scalar) {
                    self.global.retire_scalar_loads(wave.index);
                }
                Ok(())
            }
            Action::Relative | Action::Nothing => Ok(()),
        }
    }
}
