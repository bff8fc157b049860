//! One thread of a launch. It runs workgroups one after another, and the waves of each in turns.

use std::ops::Range;
use std::thread::{self, Scope};

use wavelane_isa::{Operand, Type};

use crate::access::{Global, Lds, Memories};
use crate::block::Block;
use crate::bugs::{Bugs, Event};
use crate::error::{Cause, Trap};
use crate::estimate::{Meter, Sample};
use crate::lanes::vectorised;
use crate::ledger::{Batch, launch_step_limit};
use crate::schedule::Schedule;
use crate::setup::Setup;
use crate::tally::Tally;
use crate::units::Units;
use crate::wave::{Status, WaveState};

/// About how many instructions a wave runs before the next gets a turn, so that one may wait for another.
const TURN: usize = 1024;
/// About how many instructions a workgroup runs between checks on the other threads. Running them takes longer than
/// starting a thread or submitting a batch, so neither is done for less work.
const EPOCH: u64 = 1 << 14;
/// How many epochs a workgroup may spin after another has faulted, before it is abandoned. The faulting one may have
/// held a lock that is now never released.
const PATIENCE: u32 = 64;

/// Why a workgroup did not reach its end.
enum Stop {
    Fault(Box<Trap>),
    /// Another workgroup's fault already ends the launch.
    Abandoned,
}

impl From<Box<Trap>> for Stop {
    fn from(trap: Box<Trap>) -> Self {
        Self::Fault(trap)
    }
}

pub(crate) struct Worker<'scope, 'a> {
    setup: &'a Setup<'a>,
    schedule: &'a Schedule<'a>,
    scope: &'scope Scope<'scope, 'a>,
    thread: usize,
    units: Units<'a>,
    tally: Tally<'a>,
    /// It goes to `units` for each workgroup that is timed.
    spare_meter: Option<Box<Meter<'a>>>,
    batch: Range<u64>,
    /// The steps of the batch's earlier workgroups.
    batch_steps: u64,
    /// The current workgroup's steps so far. `limit` is the most that it may take, and `epoch_start` its count when
    /// this epoch began.
    steps: u64,
    limit: u64,
    epoch_start: u64,
    /// The steps since this thread last started another.
    solo_steps: u64,
    seen_spins: Vec<u64>,
    patience: u32,
}

impl<'scope, 'a> Worker<'scope, 'a> {
    /// Runs workgroups until none is left. More threads join in as the launch proves to be long.
    pub fn run(setup: &'a Setup<'a>, schedule: &'a Schedule<'a>, scope: &'scope Scope<'scope, 'a>, thread: usize) {
        let (launch, kernel) = (setup.launch, setup.kernel);
        let lds = Lds::new(setup.lds_bytes, launch.allow_undefined);
        let memories = Memories::new(Global::new(setup.memory, &setup.runtime), lds);
        let mut worker = Self {
            setup,
            schedule,
            scope,
            thread,
            units: Units { target: kernel.target(), memories, bugs: Bugs::new(launch.keep_going), meter: None },
            spare_meter: launch.estimate.then(|| Meter::new(&kernel.descriptor).into()),
            tally: Tally::new(setup.program, kernel.wave_size),
            batch: 0..0,
            batch_steps: 0,
            steps: 0,
            limit: launch.step_limit.min(launch.group_step_limit),
            epoch_start: 0,
            solo_steps: 0,
            seen_spins: Vec::new(),
            patience: PATIENCE,
        };
        let mut waves: Vec<_> = (0..setup.waves()).map(|index| setup.new_wave(index)).collect();
        let mut size = 1;
        schedule.enter(thread);
        while let Some(batch) = schedule.claim(size) {
            let count = batch.end - batch.start;
            if !worker.run_batch(batch, &mut waves) {
                break;
            }
            size = (count * EPOCH / worker.batch_steps.max(1)).clamp(1, 4 * count);
        }
        schedule.leave(thread, &worker.tally, worker.units.meter.or(worker.spare_meter).as_deref());
    }

    /// Tells whether every workgroup reached its end.
    fn run_batch(&mut self, workgroups: Range<u64>, waves: &mut [WaveState]) -> bool {
        (self.batch, self.batch_steps) = (workgroups.clone(), 0);
        self.units.memories.global.start_batch(workgroups.start == 0);
        let outcome = workgroups.clone().try_for_each(|workgroup| run_workgroup(self, workgroup, waves));
        let is_complete = outcome.is_ok();
        if let Err(Stop::Fault(trap)) = outcome {
            self.units.bugs.log(Event::Fatal(trap));
        }
        let (events, written) = (std::mem::take(&mut self.units.bugs.events), self.units.memories.global.end_batch());
        self.schedule.submit(Batch { workgroups, steps: self.batch_steps, events, written });
        is_complete
    }

    fn time_if_sampled(&mut self, workgroup: u64) {
        let Some(mut meter) = self.units.meter.take().or(self.spare_meter.take()) else { return };
        if Sample::of(self.setup.workgroups()).holds(workgroup) {
            meter.start_workgroup(self.setup.waves() as usize);
            self.units.meter = Some(meter);
        } else {
            self.spare_meter = Some(meter);
        }
    }

    #[inline(always)]
    fn run_turn(&mut self, wave: &mut WaveState) -> Result<(), Stop> {
        self.units.bugs.place.wave = wave.index;
        let (program, mut taken) = (self.setup.program, 0);
        while wave.status == Status::Running && taken < TURN {
            self.units.bugs.place.pc = wave.pc;
            if self.steps - self.epoch_start >= EPOCH {
                self.end_epoch()?;
            }
            let block = program.block(wave.pc, wave.mode)?;
            if block.is_movrel || wave.indexed_operands != 0 {
                self.run_relative(wave)?;
                taken += 1;
                continue;
            }
            self.tally.count(block, wave.registers.exec());
            let steps = self.steps + block.steps.len() as u64;
            if steps <= self.limit && block.transitions.follow(&mut wave.past) {
                self.steps = steps;
                self.units.execute(block, block.effects.len(), wave)?;
            } else {
                run_unproven(self, block, wave)?;
            }
            taken += block.steps.len();
        }
        Ok(())
    }

    /// Runs the next instruction alone, with M0 added to its registers.
    #[cold]
    fn run_relative(&mut self, wave: &mut WaveState) -> Result<(), Stop> {
        let (mut step, mut actions) = self.setup.program.instruction(wave.pc, wave.mode)?;
        self.tally.count_single(&step, wave.registers.exec());
        if step.is_movrel() || step.is_valu() {
            let m0 =
                self.units.bugs.observe(wave.registers.read(Operand::M0, Type::B32), "the register index in m0")?;
            match step.resolved(m0, wave.indexed_operands, &self.setup.kernel.descriptor, wave.mode) {
                Err(trap) if trap.cause == Cause::OutOfRange => {
                    self.units.bugs.report(trap.cause, None, || trap.message)?;
                    actions.clear();
                }
                resolved => (step, actions) = resolved?,
            }
        }
        run_unproven(self, &Block::single(wave.mode, (step, actions)), wave)
    }

    /// Checks a block and counts its steps. A failure comes with the index of the instruction.
    fn check(&mut self, block: &Block, wave: &mut WaveState) -> Result<Option<(usize, Box<Trap>)>, Stop> {
        let failure = self.setup.program.histories.check(block, &mut wave.past).err();
        let steps = failure.as_ref().map_or(block.steps.len(), |(index, _)| index + 1) as u64;
        if self.steps + steps > self.limit {
            self.refund_spinning()?;
        }
        if self.steps + steps <= self.limit {
            self.steps += steps;
            return Ok(failure);
        }
        let trap = match self.limit {
            limit if limit == self.setup.launch.step_limit => launch_step_limit(limit),
            limit => {
                Cause::StepLimit.of_wave(format!("the workgroup has not ended after {limit} steps, its step limit"))
            }
        };
        Ok(Some(((self.limit - self.steps) as usize, trap)))
    }

    /// Does not count this epoch's steps against the limit if the workgroup spent them waiting for another thread.
    fn refund_spinning(&mut self) -> Result<(), Stop> {
        if !self.units.memories.global.polls.take_repeated() {
            return Ok(());
        }
        if !self.schedule.spin(self.thread, &self.batch, &mut self.seen_spins) {
            self.steps = self.epoch_start;
            thread::yield_now();
        } else if self.schedule.has_fault() {
            // Give up before the step limit, whose report would hide the other workgroup's fault.
            self.patience =
                self.patience.checked_sub(1).filter(|_| self.limit - self.steps > 2 * EPOCH).ok_or(Stop::Abandoned)?;
        }
        if self.schedule.is_needed(self.units.bugs.place.workgroup) { Ok(()) } else { Err(Stop::Abandoned) }
    }

    #[cold]
    fn end_epoch(&mut self) -> Result<(), Stop> {
        let before = self.steps;
        self.refund_spinning()?;
        if self.steps == before { self.checkpoint() } else { Ok(()) }
    }

    /// The launch's step limit is tested only here, at points that do not depend on the other threads.
    fn checkpoint(&mut self) -> Result<(), Stop> {
        self.solo_steps += self.steps - std::mem::replace(&mut self.epoch_start, self.steps);
        let (steps, limit) = (self.batch_steps + self.steps, self.setup.launch.step_limit);
        if limit != u64::MAX {
            self.units.bugs.log(Event::Steps(steps));
        }
        if self.schedule.judged_steps() + steps > limit {
            return Err(Stop::Fault(launch_step_limit(limit)));
        }
        if !self.schedule.is_needed(self.units.bugs.place.workgroup) {
            return Err(Stop::Abandoned);
        }
        if self.solo_steps >= EPOCH {
            self.solo_steps = 0;
            self.recruit();
        }
        Ok(())
    }

    fn recruit(&self) {
        let Self { setup, schedule, scope, .. } = *self;
        if let Some(thread) = schedule.recruit() {
            // If the system has no more threads, those that run do the work.
            _ = thread::Builder::new()
                .name("wavelane-emu".into())
                .spawn_scoped(scope, move || Self::run(setup, schedule, scope, thread));
        }
    }
}

vectorised!(
    /// Checks a block's waits and hazards for this wave's history, and runs it up to the first instruction that fails.
    fn run_unproven(worker: &mut Worker, block: &Block, wave: &mut WaveState) -> Result<(), Stop> {
        let failure = worker.check(block, wave)?;
        let passing = failure.as_ref().map_or(block.steps.len(), |&(index, _)| index);
        worker.units.execute(block, block.effects.partition_point(|effect| effect.step < passing), wave)?;
        let Some((index, trap)) = failure else { return Ok(()) };
        worker.units.bugs.place.pc = block.steps[index].pc;
        Err(Stop::Fault(trap))
    }
);

vectorised!(
    fn run_workgroup(worker: &mut Worker, workgroup: u64, waves: &mut [WaveState]) -> Result<(), Stop> {
        let id = worker.setup.workgroup_id(workgroup);
        for wave in &mut *waves {
            worker.setup.start(wave, id);
        }
        worker.time_if_sampled(workgroup);
        worker.units.memories.lds.reset();
        worker.units.memories.global.polls.take_repeated();
        (worker.units.bugs.place.workgroup, worker.steps, worker.epoch_start) = (workgroup, 0, 0);
        let live = |wave: &&WaveState| wave.status != Status::Ended;
        while let Some(signalled) = waves.iter().filter(live).map(|wave| wave.barriers_signalled).min() {
            for wave in &mut *waves {
                if wave.status == Status::AtBarrier && wave.barriers_passed <= signalled {
                    wave.status = Status::Running;
                }
                if wave.status == Status::Running {
                    worker.run_turn(wave)?;
                }
            }
        }
        worker.refund_spinning()?;
        worker.checkpoint()?;
        worker.batch_steps += worker.steps;
        Ok(())
    }
);
