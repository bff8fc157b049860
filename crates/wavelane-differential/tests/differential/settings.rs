//! What the environment asks for, and the loop that every sweep shares.

use std::env;
use std::fmt;
use std::ops::Range;

use rayon::prelude::*;
use wavelane_isa::Target;

/// One GPU of each generation, at each width that it has.
const ALL_MACHINES: &str = "gfx1100:32,gfx1100:64,gfx1030:32,gfx1030:64,gfx1201:32,gfx1201:64,gfx942:64";

#[derive(Clone, Debug)]
pub struct Machine {
    pub target: String,
    pub wave: u32,
}

pub fn machines() -> Vec<Machine> {
    let list = env::var("WAVELANE_MACHINES").unwrap_or_else(|_| ALL_MACHINES.into());
    let machine = |text: &str| {
        text.split_once(':')
            .and_then(|(target, wave)| Some(Machine { target: target.into(), wave: wave.parse().ok()? }))
    };
    list.split(',')
        .map(|text| machine(text).expect("WAVELANE_MACHINES should look like gfx1100:32,gfx942:64"))
        .collect()
}

impl Machine {
    pub fn has_images(&self) -> bool {
        Target::by_name(&self.target).is_ok_and(|target| target.texture_unit.is_some())
    }
}

pub fn textured_machines() -> Vec<Machine> {
    machines().into_iter().filter(Machine::has_images).collect()
}

/// The machines, in groups that share a wave size and so a reference result.
pub fn machines_by_wave() -> Vec<(u32, Vec<Machine>)> {
    let of_size = |wave| (wave, machines().into_iter().filter(|machine| machine.wave == wave).collect::<Vec<_>>());
    [32, 64].map(of_size).into_iter().filter(|(_, machines)| !machines.is_empty()).collect()
}

pub fn seeds(default: Range<u64>) -> Vec<u64> {
    wavelane_shapes::seeds(default).collect()
}

pub fn filter() -> Option<String> {
    env::var("WAVELANE_ONLY").ok()
}

/// The slow sweeps over the corpus take one kernel in this many.
pub fn stride() -> usize {
    env::var("WAVELANE_STRIDE").map_or(1, |text| text.parse().expect("WAVELANE_STRIDE should be a number"))
}

pub fn is_selected(name: &str) -> bool {
    filter().is_none_or(|parts| parts.split(',').any(|part| name.contains(part)))
}

/// Tests every item in parallel, and then fails if any did. A panic counts as that item's failure.
pub fn sweep<T: Sync + fmt::Display>(what: &str, items: &[T], test: impl Fn(&T) -> Result<(), String> + Sync) {
    let attempt =
        |item| std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| test(item))).unwrap_or(Err("panicked".into()));
    let failures = items
        .par_iter()
        .filter_map(|item| attempt(item).err().map(|problem| println!("FAILED {item}: {problem}")))
        .count();
    println!("{}/{} {what}", items.len() - failures, items.len());
    assert!(!items.is_empty() || filter().is_some(), "there was nothing to test");
    assert_eq!(failures, 0, "some of the {what} do not");
}
