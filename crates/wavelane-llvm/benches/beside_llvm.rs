//! Times dominators, cycles and uniformity, ours and `opt-22`'s, on the `.ll` files that the arguments name.
//!
//! Each side runs in fresh memory and leaves out parsing. The figure is the best of several runs.

#![allow(clippy::print_stdout)]

use std::error::Error;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;
use wavelane_uniformity::Uniformity;

const RUNS: usize = 5;

/// LLVM is not run again once it has taken this long on a file.
const PATIENCE: Duration = Duration::from_secs(5);

fn ours(path: &str) -> Result<f64, Box<dyn Error>> {
    let text = std::fs::read_to_string(path)?;
    let functions = wavelane_llvm::read(&text, &Default::default())?;
    let start = Instant::now();
    let results: Vec<_> = functions.iter().map(Uniformity::compute).collect();
    results.iter().for_each(|uniformity| _ = uniformity.dominators());
    Ok(start.elapsed().as_secs_f64() * 1e6)
}

/// A process of its own, as LLVM has, so that neither finds its memory already mapped.
fn ours_in_new_process(path: &str) -> Result<f64, Box<dyn Error>> {
    let output = Command::new(std::env::current_exe()?).args(["--once", path]).output()?;
    Ok(String::from_utf8(output.stdout)?.trim().parse().map_err(|_| String::from_utf8_lossy(&output.stderr))?)
}

/// The uniformity pass's span in LLVM's time trace, which holds dominators and cycles, less setting up the target.
fn llvms(path: &str) -> Result<f64, Box<dyn Error>> {
    let flags = ["-passes=require<uniformity>", "-disable-output", "-disable-verify"];
    let tracing = ["-time-trace", "-time-trace-granularity=0", "-time-trace-file=-"];
    let trace: Value =
        serde_json::from_slice(&Command::new("opt-22").args(flags).args(tracing).arg(path).output()?.stdout)?;
    let total = |name: &str| {
        let event = trace["traceEvents"].as_array()?.iter().find(|event| event["name"] == format!("Total {name}"))?;
        event["dur"].as_f64()
    };
    let spans = total("UniformityInfoAnalysis").zip(total("TargetIRAnalysis"));
    Ok(spans.map(|(whole, target)| whole - target).ok_or("opt-22 traced no uniformity analysis")?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    if let [flag, path] = &args[..]
        && flag == "--once"
    {
        println!("{}", ours(path)?);
        return Ok(());
    }
    println!("| File | Wavelane, µs | LLVM 22, µs | Ratio |\n|---|--:|--:|--:|");
    for path in &args {
        let (start, mut best, mut best_of_llvm) = (Instant::now(), f64::INFINITY, f64::INFINITY);
        for run in 0..RUNS {
            best = best.min(ours_in_new_process(path)?);
            if run == 0 || start.elapsed() < PATIENCE {
                best_of_llvm = best_of_llvm.min(llvms(path)?);
            }
        }
        println!("| {path} | {best:.0} | {best_of_llvm:.0} | {:.1} |", best_of_llvm / best);
    }
    Ok(())
}
