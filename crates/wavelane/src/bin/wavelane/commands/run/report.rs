//! What a run cost, as text.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use wavelane::{Interpreted, Kernel, Profile, Work};
use wavelane_journal::Totals;
use wavelane_spirv::Module;

use crate::console::{count, one_line};

/// How many source lines the profile shows.
const COSTLIEST: usize = 10;

pub enum Cost {
    Emulated(Box<Kernel>, Profile),
    Interpreted(Interpreted),
    /// With the name of the GPU.
    Timed(Box<Kernel>, String, Duration),
}

fn percent(share: f64) -> String {
    // Rounding down keeps "100%" for runs in which no lane was ever idle.
    format!("{}%", (100.0 * share).floor())
}

fn compiled(kernel: &Kernel) -> String {
    let cost = kernel.statistics();
    format!(
        "compiled `{}` for {} wave{}: {} instructions, {} VGPRs, {} SGPRs, {} waves a SIMD\n",
        one_line(kernel.entry()),
        kernel.target(),
        kernel.wave_size(),
        cost.instructions,
        cost.vgprs,
        cost.sgprs,
        cost.waves_per_simd,
    )
}

impl Cost {
    pub fn summary(&self) -> String {
        match self {
            Self::Emulated(kernel, Profile { waves, total, .. }) => {
                let (executed, active) = (total.instructions, percent(total.active_share()));
                let waves = count(*waves as usize, "wave");
                let matrix = match total.matrix_instructions {
                    0 => String::new(),
                    products => format!(" {products} of them on matrices,"),
                };
                compiled(kernel)
                    + &format!("emulated {waves}: {executed} instructions executed,{matrix} {active} of lanes active\n")
            }
            Self::Timed(kernel, gpu, time) => compiled(kernel) + &format!("ran on {gpu} in {time:.1?}\n"),
            Self::Interpreted(Interpreted { entry, subgroup_size, steps, active_share, .. }) => {
                let (entry, active) = (one_line(entry), percent(*active_share));
                format!(
                    "interpreted `{entry}` in subgroups of {subgroup_size}: {steps} steps, {active} of lanes active\n"
                )
            }
        }
    }
}

pub fn profile(profile: &Profile, module: &Module) -> String {
    let mut totals = Totals::default();
    totals.add(profile);
    let mut text = format!("{}{}\n{}", classes(profile), idling(profile, module), totals.timing("", module));
    if module.source_files().is_empty() {
        text += "\nFor source lines, compile the shader with debug information (-g).\n";
    }
    text
}

fn classes(profile: &Profile) -> String {
    let mut text = format!("\n{:<16}{:>12}{:>8}{:>14}\n", "class", "executed", "share", "lanes active");
    for (class, work) in &profile.by_class {
        let share = percent(work.instructions as f64 / profile.total.instructions as f64);
        let active = if work.active_lanes + work.idle_lanes == 0 { "-".into() } else { percent(work.active_share()) };
        text += &format!("{class:<16}{:>12}{share:>8}{active:>14}\n", work.instructions);
    }
    text
}

fn idling(profile: &Profile, module: &Module) -> String {
    let mut places = BTreeMap::<String, Work>::new();
    for &(origin, work) in &profile.by_origin {
        let place = match module.nearest_location(origin) {
            Some(at) => format!("{}:{}  {}", at.file.name, at.line, at.line_text().unwrap_or_default().trim()),
            None => module.disassemble(module.inst_at(origin)),
        };
        *places.entry(place).or_default() += work;
    }
    let mut places: Vec<_> = places.into_iter().filter(|(_, work)| work.idle_lanes > 0).collect();
    if places.is_empty() {
        return "\nNo lane was ever idle.\n".into();
    }
    places.sort_by_key(|(_, work)| Reverse(work.idle_lanes));
    let mut text = format!("\n{:>16}{:>12}{:>14}  where\n", "share of idling", "executed", "lanes active");
    for (place, work) in places.iter().take(COSTLIEST) {
        let share = percent(work.idle_lanes as f64 / profile.total.idle_lanes as f64);
        text += &format!(
            "{share:>16}{:>12}{:>14}  {}\n",
            work.instructions,
            percent(work.active_share()),
            one_line(place.trim_end())
        );
    }
    text
}
