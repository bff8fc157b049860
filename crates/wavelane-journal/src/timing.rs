//! The modelled time of a kernel's runs, and the places in its source that cost most.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use wavelane_core::{Profile, Work};
use wavelane_spirv::Module;
use wavelane_spirv::raw::one_line;

use crate::Place;

/// How many places are kept for each kind of cost.
const COSTLIEST: usize = 10;

/// The sums over the profiles of one kernel's runs.
#[derive(Default)]
pub struct Totals {
    dispatches: u64,
    waves: u64,
    cycles: u64,
    /// What bounds the longest run, with its cycles and its waves on a SIMD.
    longest: (u64, &'static str, u32),
    total: Work,
    by_origin: BTreeMap<u32, Work>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Timing {
    pub pipeline: String,
    pub dispatches: u64,
    pub waves: u64,
    /// The WMMA or MFMA instructions that ran, each counted once for a whole wave.
    #[serde(default)]
    pub matrix_instructions: u64,
    /// Of one SIMD that runs every wave.
    pub cycles: u64,
    pub bound_by: String,
    pub waves_per_simd: u32,
    #[serde(flatten)]
    pub total: Cost,
    /// Those with the most stalls come first.
    pub places: Vec<CostlyPlace>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cost {
    /// Summed over the waves, each with a SIMD to itself.
    pub wave_cycles: u64,
    /// By cause.
    pub stalls: BTreeMap<String, u64>,
    pub conflict_cycles: u64,
    pub extra_lines: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CostlyPlace {
    #[serde(flatten)]
    pub place: Place,
    #[serde(flatten)]
    pub cost: Cost,
}

impl Totals {
    /// A profile with no estimate adds nothing.
    pub fn add(&mut self, profile: &Profile) {
        let Some(estimate) = profile.estimate else { return };
        self.dispatches += 1;
        self.waves += profile.waves;
        self.cycles += estimate.cycles;
        self.longest = self.longest.max((estimate.cycles, estimate.bound_by, estimate.waves_per_simd));
        self.total += profile.total;
        profile.by_origin.iter().for_each(|&(origin, work)| *self.by_origin.entry(origin).or_default() += work);
    }

    /// A place is a source line, or an instruction where the module has no debug info.
    pub fn timing(&self, pipeline: &str, module: &Module) -> Timing {
        let mut by_line = BTreeMap::new();
        for (&origin, &work) in &self.by_origin {
            let line = module.nearest_location(origin).map(|at| (&at.file.name, at.line)).ok_or(origin);
            by_line.entry(line).or_insert((origin, Work::default())).1 += work;
        }
        let (mut rest, mut kept): (Vec<_>, Vec<_>) = (by_line.into_values().collect(), Vec::new());
        let measures: [fn(&Work) -> u64; 3] = [|it| it.stalls.total(), |it| it.conflict_cycles, |it| it.extra_lines];
        for measure in measures {
            rest.sort_by_key(|(_, work)| Reverse(measure(work)));
            kept.extend(rest.drain(..rest.iter().take(COSTLIEST).take_while(|(_, work)| measure(work) > 0).count()));
        }
        kept.sort_by_key(|(_, work)| Reverse(work.stalls.total()));
        let place = |(origin, work)| CostlyPlace { place: Place::of(module, origin), cost: Cost::of(&work) };
        Timing {
            pipeline: pipeline.into(),
            dispatches: self.dispatches,
            waves: self.waves,
            matrix_instructions: self.total.matrix_instructions,
            cycles: self.cycles,
            bound_by: self.longest.1.into(),
            waves_per_simd: self.longest.2,
            total: Cost::of(&self.total),
            places: kept.into_iter().map(place).collect(),
        }
    }
}

impl Cost {
    fn of(work: &Work) -> Self {
        let stalls = work.stalls.by_cause().map(|(cause, cycles)| (cause.to_lowercase(), cycles)).into();
        Self { wave_cycles: work.cycles, stalls, conflict_cycles: work.conflict_cycles, extra_lines: work.extra_lines }
    }

    fn stalled(&self) -> u64 {
        self.stalls.values().sum()
    }
}

impl Timing {
    /// A table of the places with the most of what `measure` counts, if any has some.
    fn table(
        &self,
        f: &mut fmt::Formatter<'_>,
        [heading, noted]: [&str; 2],
        measure: fn(&Cost) -> u64,
        note: impl Fn(&Cost) -> String,
    ) -> fmt::Result {
        let mut places: Vec<_> = self.places.iter().filter(|it| measure(&it.cost) > 0).collect();
        places.sort_by_key(|it| Reverse(measure(&it.cost)));
        if !places.is_empty() {
            writeln!(f, "\n{heading:>20}{:>8}{noted:>10}  where", "share")?;
        }
        places.into_iter().take(COSTLIEST).try_for_each(|CostlyPlace { place, cost }| {
            let share = 100 * u128::from(measure(cost)) / u128::from(measure(&self.total).max(1));
            let text = match (&place.source, place.line) {
                (Some(source), Some(line)) => format!("{source}:{line}  {}", place.text.as_deref().unwrap_or_default()),
                _ => place.instruction.clone().unwrap_or_default(),
            };
            writeln!(f, "{:>20}{share:>7}%{:>10}  {}", measure(cost), note(cost), one_line(text.trim_end()))
        })
    }
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cycles, bound_by, waves_per_simd, total, .. } = self;
        writeln!(f, "estimate: {cycles} cycles of one SIMD, bound by {bound_by}, at an occupancy of {waves_per_simd}")?;
        let stalled = 100 * u128::from(total.stalled()) / u128::from(total.wave_cycles.max(1));
        writeln!(
            f,
            "a wave alone takes {} cycles, and stalls for {stalled}% of them",
            total.wave_cycles / self.waves.max(1)
        )?;
        if self.matrix_instructions > 0 {
            writeln!(f, "matrix instructions executed: {}", self.matrix_instructions)?;
        }
        let cause = |cost: &Cost| cost.stalls.iter().max_by_key(|it| it.1).map(|it| it.0.clone()).unwrap_or_default();
        self.table(f, ["stall cycles", "mostly on"], Cost::stalled, cause)?;
        self.table(f, ["bank conflict cycles", ""], |cost| cost.conflict_cycles, |_| String::new())?;
        self.table(f, ["uncoalesced lines", ""], |cost| cost.extra_lines, |_| String::new())
    }
}
