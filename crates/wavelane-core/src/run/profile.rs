//! What an emulated run executed.

use std::collections::BTreeMap;

use wavelane_emu::Class;

use crate::Kernel;

/// What an emulated run executed. An instruction counts once for a whole wave; these are not timings.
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
}

/// Some executed instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Work {
    /// How many there were.
    pub instructions: u64,
    /// The lanes that were on, summed over the vector instructions among them.
    pub active_lanes: u64,
    /// The lanes that were off, which is what divergence costs.
    pub idle_lanes: u64,
}

impl Work {
    /// The share of lanes that were on, from 0 to 1. It is 1 if there was no vector instruction.
    pub fn active_share(&self) -> f64 {
        if self.idle_lanes == 0 { 1.0 } else { self.active_lanes as f64 / (self.active_lanes + self.idle_lanes) as f64 }
    }
}

impl std::ops::AddAssign for Work {
    fn add_assign(&mut self, other: Self) {
        self.instructions += other.instructions;
        self.active_lanes += other.active_lanes;
        self.idle_lanes += other.idle_lanes;
    }
}

impl Profile {
    pub(crate) fn new(kernel: &Kernel, profile: &wavelane_emu::Profile) -> Self {
        let (mut total, mut by_class, mut by_origin) =
            (Work::default(), BTreeMap::<Class, Work>::new(), BTreeMap::new());
        for site in &profile.sites {
            let work =
                Work { instructions: site.executions, active_lanes: site.active_lanes, idle_lanes: site.idle_lanes };
            total += work;
            *by_class.entry(site.class).or_default() += work;
            if let Some(origin) = kernel.origin(site.offset) {
                *by_origin.entry(origin).or_default() += work;
            }
        }
        let by_class = by_class.into_iter().map(|(class, work)| (class.name(), work)).collect();
        Self { waves: profile.waves, total, by_class, by_origin: by_origin.into_iter().collect() }
    }
}
