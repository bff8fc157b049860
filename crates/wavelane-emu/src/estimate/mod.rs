//! Estimates how long a launch would take, on the model that `docs/estimate.md` describes.

mod clock;
mod footprint;
mod meter;

use std::ops::AddAssign;

pub(crate) use clock::Clock;
pub(crate) use footprint::Footprint;
pub(crate) use meter::{Meter, Reading, Sample};

use crate::Kernel;

/// A part of a compute unit that instructions occupy.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    VectorAlu,
    Transcendental,
    Matrix,
    Scalar,
    Lds,
    VectorMemory,
}

impl Unit {
    pub const ALL: [Self; 6] =
        [Self::VectorAlu, Self::Transcendental, Self::Matrix, Self::Scalar, Self::Lds, Self::VectorMemory];

    pub fn name(self) -> &'static str {
        match self {
            Self::VectorAlu => "vector ALU",
            Self::Transcendental => "transcendental unit",
            Self::Matrix => "matrix unit",
            Self::Scalar => "scalar unit",
            Self::Lds => "LDS",
            Self::VectorMemory => "vector memory",
        }
    }
}

/// What a wave waits for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stall {
    Memory,
    Lds,
    Alu,
    Barrier,
    Branch,
}

/// The time that waves spend at one instruction, each with a SIMD to itself.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Time {
    /// With the stalls.
    pub cycles: u64,
    /// By [`Stall`].
    pub stalls: [u64; 5],
    /// The cycles that bank conflicts add to LDS's work.
    pub conflict_cycles: u64,
    /// The cache lines that accesses touch beyond those that neighbouring addresses would.
    pub extra_lines: u64,
}

impl AddAssign for Time {
    fn add_assign(&mut self, other: Self) {
        self.cycles += other.cycles;
        self.stalls.iter_mut().zip(other.stalls).for_each(|(own, other)| *own += other);
        self.conflict_cycles += other.conflict_cycles;
        self.extra_lines += other.extra_lines;
    }
}

/// A launch's modelled time.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Estimate {
    /// The cycles that one SIMD would take over all the waves.
    pub cycles: u64,
    /// The unit that is busy for all that time. With none, waves wait more than their neighbours can hide.
    pub bottleneck: Option<Unit>,
    /// How many waves share a SIMD.
    pub occupancy: u32,
    /// By an instruction's offset, in order.
    pub sites: Vec<(i64, Time)>,
}

impl Estimate {
    /// Scales what was read off a sample up to all the `workgroups`, each of `waves`.
    pub(crate) fn new(reading: Reading, kernel: &Kernel, lds_bytes: u32, workgroups: u64, waves: u32) -> Self {
        let (target, descriptor) = (kernel.target(), &kernel.descriptor);
        let scale =
            |count: u64| (u128::from(count) * u128::from(workgroups) / u128::from(reading.workgroups.max(1))) as u64;
        let scaled = |time: Time| Time {
            cycles: scale(time.cycles),
            stalls: time.stalls.map(scale),
            conflict_cycles: scale(time.conflict_cycles),
            extra_lines: scale(time.extra_lines),
        };
        let sites: Vec<_> = reading.sites.iter().map(|(&offset, &time)| (offset, scaled(time))).collect();
        let fitting =
            target.waves_per_simd(descriptor.wave, descriptor.vgprs as u32).min(target.waves_for_lds(lds_bytes, waves));
        let occupancy = workgroups.saturating_mul(waves.into()).clamp(1, fitting.into());
        let waiting = sites.iter().map(|(_, time)| time.cycles).sum::<u64>() / occupancy;
        let busy = Unit::ALL.map(|unit| (scale(reading.busy[unit as usize]), Some(unit)));
        let (cycles, bottleneck) =
            busy.into_iter().fold((waiting, None), |most, it| if it.0 > most.0 { it } else { most });
        Self { cycles, bottleneck, occupancy: occupancy as u32, sites }
    }
}
