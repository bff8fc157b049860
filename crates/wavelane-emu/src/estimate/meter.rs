//! Times the blocks that one thread's waves execute.

use std::collections::BTreeMap;

use foldhash::HashMap;
use wavelane_isa::{Cycles, Op, Rate};

use super::{Clock, Footprint, Stall, Time, Unit};
use crate::block::Block;
use crate::control::is_hint;
use crate::loader::Descriptor;
use crate::step::Step;
use crate::wave::{Status, WaveState};

/// Which workgroups are timed: one from each of up to 256 equal stretches of the launch.
#[derive(Clone, Copy)]
pub(crate) struct Sample {
    stretch: u64,
}

impl Sample {
    const SIZE: u64 = 256;

    pub fn of(workgroups: u64) -> Self {
        Self { stretch: workgroups.div_ceil(Self::SIZE).max(1) }
    }

    /// The place within a stretch varies, or else the sample could be one column of a grid.
    pub fn holds(self, workgroup: u64) -> bool {
        let scattered = (workgroup / self.stretch).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        workgroup % self.stretch == scattered % self.stretch
    }
}

/// The sums over some timed workgroups.
#[derive(Default)]
pub(crate) struct Reading {
    pub workgroups: u64,
    /// By [`Unit`], in cycles of one SIMD.
    pub busy: [u64; Unit::ALL.len()],
    pub sites: BTreeMap<i64, Time>,
}

pub(crate) struct Meter<'a> {
    kernel: &'a Descriptor,
    cycles: [Cycles; Rate::ALL.len()],
    /// By wave.
    clocks: Vec<Clock>,
    /// When the last wave reached the barriers of even and of odd number. No wave gets two ahead of another.
    arrivals: [u64; 2],
    /// The accesses of the block that is running, each with the index of its instruction.
    pub footprints: Vec<(usize, Footprint)>,
    workgroups: u64,
    busy: [u64; Unit::ALL.len()],
    sites: HashMap<u64, Time>,
}

impl<'a> Meter<'a> {
    pub fn new(kernel: &'a Descriptor) -> Self {
        let cycles = Rate::ALL.map(|rate| kernel.target.cycles(rate, kernel.wave));
        let (clocks, arrivals, footprints, workgroups, busy, sites) = Default::default();
        Self { kernel, cycles, clocks, arrivals, footprints, workgroups, busy, sites }
    }

    pub fn start_workgroup(&mut self, waves: usize) {
        self.clocks.clear();
        self.clocks.resize_with(waves, Clock::default);
        (self.arrivals, self.workgroups) = ([0; 2], self.workgroups + 1);
    }

    /// Times a block that the wave has just run.
    #[inline(never)]
    pub fn time(&mut self, block: &Block, wave: &WaveState) {
        let (index, mut footprints) = (wave.index as usize, std::mem::take(&mut self.footprints));
        let last = block.steps.len() - 1;
        if let Some(pc) = self.clocks[index].barrier.take() {
            // The block may have ended at the next barrier.
            let number = wave.barriers_passed - u64::from(wave.status == Status::AtBarrier);
            let stall = self.clocks[index].stall_until(self.arrivals[number as usize % 2]);
            let time = self.sites.entry(pc).or_default();
            time.cycles += stall;
            time.stalls[Stall::Barrier as usize] += stall;
        }
        let mut accesses = footprints.drain(..).peekable();
        for (at, step) in
            block.steps.iter().enumerate().filter(|(_, step)| !is_hint(step.inst()) || step.inst().op == Op::SNop)
        {
            let footprint = accesses.next_if(|access| access.0 == at).map(|access| access.1);
            let jumps = step.inst().op == Op::SBranch || at == last && wave.pc != block.end;
            let time = self.issue(index, step, footprint, jumps);
            *self.sites.entry(step.pc).or_default() += time;
        }
        drop(accesses);
        self.footprints = footprints;
        let (clock, step) = (&mut self.clocks[index], &block.steps[last]);
        if matches!(step.inst().op, Op::SBarrier | Op::SBarrierSignal) {
            let arrival = &mut self.arrivals[wave.barriers_signalled as usize % 2];
            *arrival = clock.now.max(*arrival);
        }
        clock.barrier = (wave.status == Status::AtBarrier).then_some(step.pc);
    }

    fn issue(&mut self, wave: usize, step: &Step, footprint: Option<Footprint>, jumps: bool) -> Time {
        let Descriptor { target, wave: size, .. } = *self.kernel;
        let (clock, rate, mut time) = (&mut self.clocks[wave], step.inst().op.rate(), Time::default());
        let (start, Cycles { issue, latency }) = (clock.now, self.cycles[rate as usize]);
        let (issue, latency) = (u64::from(issue), u64::from(latency));
        let mut occupy = |unit: Unit, cycles: u64| self.busy[unit as usize] += cycles;
        if let Some(wait) = step.wait {
            clock.await_counters(wait, |stall, cycles| time.stalls[stall as usize] += cycles);
        } else {
            time.stalls[Stall::Alu as usize] = clock.await_sources(&step.uses);
            // An exchange of lanes has no addresses, and neither has an access with no lane on.
            let rows = u64::from(size.lanes() / 32);
            let Footprint { cycles, excess } = footprint.unwrap_or(Footprint { cycles: rows, excess: 0 });
            let sharers = u64::from(target.timing.simds_per_unit);
            match rate {
                Rate::Control => {}
                Rate::Scalar | Rate::ScalarFloat | Rate::ScalarMemory => occupy(Unit::Scalar, issue),
                Rate::Dual | Rate::Vector | Rate::Multiply | Rate::Double => occupy(Unit::VectorAlu, issue),
                Rate::Matrix | Rate::ByteMatrix | Rate::LargeMatrix => {
                    occupy(Unit::VectorAlu, issue);
                    occupy(Unit::Matrix, latency);
                    time.stalls[Stall::Alu as usize] += clock.take_matrix_unit(latency);
                }
                Rate::Transcendental => {
                    occupy(Unit::VectorAlu, issue);
                    occupy(Unit::Transcendental, (target.timing.transcendental * target.passes(size)).into());
                }
                Rate::Lds => {
                    occupy(Unit::Lds, sharers * cycles);
                    time.conflict_cycles = excess;
                }
                Rate::VectorMemory => {
                    occupy(Unit::VectorMemory, sharers * cycles);
                    time.extra_lines = excess;
                }
            }
            match step.queue {
                Some(queue) => clock.access(queue, cycles, latency),
                None if rate == Rate::VectorMemory => {}
                None => clock.compute(&step.uses, latency),
            }
            clock.now += issue * if step.inst().op == Op::SNop { 1 + (step.inst().mods.offset & 15) as u64 } else { 1 };
        }
        if jumps {
            time.stalls[Stall::Branch as usize] = clock.stall_until(clock.now + u64::from(target.timing.taken_branch));
        }
        Time { cycles: clock.now - start, ..time }
    }

    pub fn add_to(&self, reading: &mut Reading) {
        reading.workgroups += self.workgroups;
        reading.busy.iter_mut().zip(self.busy).for_each(|(sum, own)| *sum += own);
        for (pc, &time) in &self.sites {
            *reading.sites.entry(pc.wrapping_sub(self.kernel.entry) as i64).or_default() += time;
        }
    }
}
