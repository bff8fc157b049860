//! Runs workgroups one after another, and the waves of each in turns.

use wavelane_isa::{Operand, Type};

use crate::access::{self, Global, Lds};
use crate::alu::Alu;
use crate::bugs::{Bugs, Place};
use crate::error::{Cause, Error, Fault, Outcome, Trap};
use crate::loader::Kernel;
use crate::profile::Site;
use crate::program::Program;
use crate::step::{Action, Step};
use crate::waits::Queue;
use crate::wave::{Status, WaveState};
use crate::{control, exchange};

/// How many instructions a wave runs before the next gets a turn, so that one may spin on a flag that another sets.
const TURN: u32 = 1024;

pub(crate) struct Dispatch<'a> {
    pub kernel: &'a Kernel,
    pub program: &'a Program,
    pub groups: [u32; 3],
    pub sites: Vec<Option<Site>>,
    pub group_step_limit: u64,
    pub group_steps: u64,
    pub units: Units<'a>,
    pub step_limit: u64,
    pub steps: u64,
}

/// What the waves of a workgroup share.
pub(crate) struct Units<'a> {
    pub global: Global<'a>,
    pub lds: Lds,
    pub alu: Alu,
    pub bugs: Bugs,
}

impl Dispatch<'_> {
    pub fn run_workgroup(&mut self, workgroup: u64, waves: &mut [WaveState]) -> Result<(), Error> {
        self.units.lds.reset();
        self.group_steps = 0;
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

    fn run_turn(&mut self, workgroup: u64, wave: &mut WaveState) -> Result<(), Error> {
        for _ in 0..TURN {
            if wave.status != Status::Running {
                break;
            }
            self.units.bugs.place = Place { workgroup, wave: wave.index, pc: wave.pc };
            self.step(wave).map_err(|trap| Error::Fault(Box::new(self.fault(self.units.bugs.place, *trap))))?;
        }
        Ok(())
    }

    pub fn workgroup_id(&self, position: u64) -> [u32; 3] {
        let [width, height, _] = self.groups.map(u64::from);
        [position % width, position / width % height, position / width / height].map(|id| id as u32)
    }

    pub fn fault(&self, place: Place, trap: Trap) -> Fault {
        Fault {
            kernel: self.kernel.name.clone(),
            workgroup: self.workgroup_id(place.workgroup),
            wave: place.wave,
            lane: trap.lane,
            offset: self.program.offset(place.pc),
            instruction: self.program.text(place.pc),
            cause: trap.cause,
            message: trap.message,
        }
    }

    #[inline]
    fn step(&mut self, wave: &mut WaveState) -> Outcome {
        if self.steps == self.step_limit {
            let limit = self.step_limit;
            return Cause::StepLimit.trap(format!(
                "the kernel has not ended after {limit} steps, the step limit for all workgroups together"
            ));
        }
        if self.group_steps == self.group_step_limit {
            let limit = self.group_step_limit;
            return Cause::StepLimit.trap(format!("the workgroup has not ended after {limit} steps, its step limit"));
        }
        self.steps += 1;
        self.group_steps += 1;
        let (slot, step) = self.program.fetch(wave.pc)?;
        self.sites.resize(self.sites.len().max(slot + 1), None);
        let offset = self.program.offset(wave.pc);
        let site = self.sites[slot].get_or_insert(Site {
            offset,
            class: step.class,
            executions: 0,
            active_lanes: 0,
            idle_lanes: 0,
        });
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
            let m0 =
                self.units.bugs.observe(wave.registers.read(Operand::M0, Type::B32), "the register index in m0")?;
            return match step.resolved(m0, wave.indexed_operands, &self.kernel.descriptor) {
                Ok(resolved) => self.units.execute(&resolved, wave, self.kernel),
                Err(trap) if trap.cause == Cause::OutOfRange => {
                    self.units.bugs.report(trap.cause, None, || trap.message)
                }
                Err(trap) => Err(trap),
            };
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
            Action::Scalar(op) => {
                op.execute(inst, &mut wave.registers);
                Ok(())
            }
            Action::Exchange => exchange::execute(inst, &mut wave.registers, target, &mut self.bugs),
            Action::Access(access) => {
                access.execute(inst, wave, &mut self.global, &mut self.lds, target, &mut self.bugs)
            }
            Action::ScalarLoad => access::scalar_load(inst, &mut wave.registers, &mut self.global, &mut self.bugs),
            Action::Control => {
                control::execute(inst, wave, &mut self.lds, &mut self.bugs)?;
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
        }?;
        self.bugs.undefined_in(wave.registers.settle_exec(), "an undefined value decides whether the lane is on")
    }
}
