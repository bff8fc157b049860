//! Times the reader and region recovery on the modules in a folder: `cargo bench -p wavelane-spirv --bench read -- FOLDER`.
#![allow(clippy::print_stdout)]

use std::hint::black_box;
use std::time::{Duration, Instant};
use std::{env, fs};

use wavelane_spirv::Module;

fn best_of_five<T>(work: impl Fn() -> T) -> Duration {
    let once = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed()
    };
    (0..5).map(once).min().unwrap_or_default()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = env::args().skip(1).find(|arg| !arg.starts_with('-')).ok_or("name a folder of SPIR-V modules")?;
    let (mut reading, mut recovering, mut bytes) = (Vec::new(), Vec::new(), 0);
    for entry in fs::read_dir(folder)? {
        let spirv = fs::read(entry?.path())?;
        let module = Module::parse(&spirv)?;
        bytes += spirv.len();
        reading.push(best_of_five(|| Module::parse(&spirv)));
        recovering.push(best_of_five(|| module.function_ids().for_each(|id| drop(black_box(module.region_tree(id))))));
    }
    for (name, mut times) in [("reading", reading), ("regions", recovering)] {
        times.sort();
        let rate = bytes as f64 / 1e6 / times.iter().sum::<Duration>().as_secs_f64();
        println!("{name}: median {:.1?} a module, {rate:.0} MB/s over {} modules", times[times.len() / 2], times.len());
    }
    Ok(())
}
