//! The estimates that the driver leaves for each pipeline.

use std::cmp::Reverse;
use std::fs;
use std::path::Path;

use wavelane_journal::Timing;

use crate::console::{self, one_line};
use crate::files;
use crate::outcome::Failure;

/// How many pipelines are shown. The report has them all.
const COSTLIEST: usize = 5;

/// The costliest comes first.
pub fn read(folder: &Path) -> Result<Vec<Timing>, Failure> {
    let mut timings: Vec<Timing> = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if files::has_extension(&path, "json") {
            timings.push(serde_json::from_slice(&fs::read(path)?)?);
        }
    }
    timings.sort_by_key(|timing| (Reverse(timing.cycles), timing.pipeline.clone()));
    Ok(timings)
}

pub fn show(timings: &[Timing]) {
    let all = timings.iter().map(|timing| timing.cycles as f64).sum::<f64>().max(1.0);
    for timing in timings.iter().take(COSTLIEST) {
        let (name, share) = (one_line(&timing.pipeline), 100.0 * timing.cycles as f64 / all);
        console::note(format_args!("wavelane: pipeline `{name}` takes {share:.0}% of the modelled time\n{timing}"));
    }
}
