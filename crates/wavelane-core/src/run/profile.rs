//! What an emulated run executed.

use std::collections::BTreeMap;

use wavelane_emu::{Class, Stall, Time};

use crate::Kernel;

/// What an emulated run executed. An instruction counts once for a whole wave.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Profile {
    /// The waves that ran.
    pub waves: u64,
    /// The whole run.
    pub total: Work,
    /// By the unit that executes them, such as "vector ALU".
    pub by_class: Vec<(&'static str, Work)>,
    /// By the word offset of the SPIR-V instruction that they were made for.
    pub by_origin: Vec<(u32, Work)>,
    /// The run's modelled time, if [`Dispatch::estimate`](crate::Dispatch::estimate) asked for it.
    pub estimate: Option<Estimate>,
}

/// How long a run would take on a model of the GPU, which has no caches. It is for comparing versions of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Estimate {
    /// The cycles that one SIMD would take over all the waves.
    pub cycles: u64,
    /// What decides that: a unit that is always busy, such as "vector ALU", or else "latency".
    pub bound_by: &'static str,
    /// How many waves share the SIMD.
    pub waves_per_simd: u32,
}

/// The modelled cycles in which waves issue nothing, by what they wait for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stalls {
    /// Global, scalar or scratch memory.
    pub memory: u64,
    /// Shared memory, or an exchange of lanes through it.
    pub lds: u64,
    /// The result of an earlier operation.
    pub alu: u64,
    /// The workgroup's other waves.
    pub barrier: u64,
    /// The instructions after a branch that was taken.
    pub branch: u64,
}

impl Stalls {
    /// Each cause's name, with its cycles.
    pub fn by_cause(&self) -> [(&'static str, u64); 5] {
        [
            ("memory", self.memory),
            ("LDS", self.lds),
            ("ALU", self.alu),
            ("barrier", self.barrier),
            ("branch", self.branch),
        ]
    }

    /// All of them.
    pub fn total(&self) -> u64 {
        self.by_cause().iter().map(|(_, cycles)| cycles).sum()
    }
}

/// Some executed instructions. The fields from `cycles` on are modelled, and zero unless the profile has an estimate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Work {
    /// How many there were.
    pub instructions: u64,
    /// How many of them were matrix products: WMMA or MFMA.
    pub matrix_instructions: u64,
    /// The lanes that were on, summed over the vector instructions among them.
    pub active_lanes: u64,
    /// The lanes that were off, which is what divergence costs.
    pub idle_lanes: u64,
    /// The cycles that waves spend on them, each with a SIMD to itself.
    pub cycles: u64,
    /// The part of those that is spent waiting.
    pub stalls: Stalls,
    /// The cycles that bank conflicts add to the work of LDS.
    pub conflict_cycles: u64,
    /// The cache lines that accesses touch beyond those that neighbouring addresses would.
    pub extra_lines: u64,
}

impl Work {
    fn of_time(Time { cycles, stalls, conflict_cycles, extra_lines, .. }: Time) -> Self {
        let causes = [Stall::Memory, Stall::Lds, Stall::Alu, Stall::Barrier, Stall::Branch];
        let [memory, lds, alu, barrier, branch] = causes.map(|cause| stalls[cause as usize]);
        Self {
            cycles,
            stalls: Stalls { memory, lds, alu, barrier, branch },
            conflict_cycles,
            extra_lines,
            ..Self::default()
        }
    }

    /// The share of lanes that were on, from 0 to 1. It is 1 if there was no vector instruction.
    pub fn active_share(&self) -> f64 {
        if self.idle_lanes == 0 { 1.0 } else { self.active_lanes as f64 / (self.active_lanes + self.idle_lanes) as f64 }
    }
}

impl std::ops::AddAssign for Work {
    fn add_assign(&mut self, other: Self) {
        self.instructions += other.instructions;
        self.matrix_instructions += other.matrix_instructions;
        self.active_lanes += other.active_lanes;
        self.idle_lanes += other.idle_lanes;
        self.cycles += other.cycles;
        self.stalls.memory += other.stalls.memory;
        self.stalls.lds += other.stalls.lds;
        self.stalls.alu += other.stalls.alu;
        self.stalls.barrier += other.stalls.barrier;
        self.stalls.branch += other.stalls.branch;
        self.conflict_cycles += other.conflict_cycles;
        self.extra_lines += other.extra_lines;
    }
}

impl Profile {
    pub(crate) fn new(kernel: &Kernel, profile: &wavelane_emu::Profile) -> Self {
        let (mut total, mut by_class, mut by_origin) =
            (Work::default(), BTreeMap::<Class, Work>::new(), BTreeMap::new());
        let times = profile.estimate.as_ref().map_or(&[][..], |estimate| &estimate.sites);
        for site in &profile.sites {
            let time = times.binary_search_by_key(&site.offset, |&(offset, _)| offset).map(|at| times[at].1);
            let mut work = Work::of_time(time.unwrap_or_default());
            (work.instructions, work.active_lanes, work.idle_lanes) =
                (site.executions, site.active_lanes, site.idle_lanes);
            work.matrix_instructions = if site.class == Class::Matrix { site.executions } else { 0 };
            total += work;
            *by_class.entry(site.class).or_default() += work;
            if let Some(origin) = kernel.origin(site.offset) {
                *by_origin.entry(origin).or_default() += work;
            }
        }
        let by_class = by_class.into_iter().map(|(class, work)| (class.name(), work)).collect();
        let estimate = profile.estimate.as_ref().map(|estimate| Estimate {
            cycles: estimate.cycles,
            bound_by: estimate.bottleneck.map_or("latency", |unit| unit.name()),
            waves_per_simd: estimate.occupancy,
        });
        Self { waves: profile.waves, total, by_class, by_origin: by_origin.into_iter().collect(), estimate }
    }
}
