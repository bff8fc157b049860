//! Times each command on functions of 10,000 and 100,000 blocks: `cargo bench -p wavelane --bench scaling [-- WORD]`.
//! It fails if the larger takes more than 20 times as long. With WORD, only rows that hold that word run.
#![allow(clippy::print_stdout)]

use std::error::Error;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wavelane_shapes::{Large, assemble};

const COMMANDS: &[&str] = &[
    "regions",
    "regions --format json",
    "regions --format dot",
    "regions --format mlir",
    "check",
    "explain",
    "compile -o -",
    "run --on interpreter --groups 1 --buffer 0=zeros:512",
];

fn best_of_three(command: &str, file: &Path) -> Result<Duration, Box<dyn Error>> {
    let mut best = Duration::MAX;
    for _ in 0..3 {
        let (mut process, start) = (Command::new(env!("CARGO_BIN_EXE_wavelane")), Instant::now());
        let output = process.args(command.split(' ')).arg(file).stdout(Stdio::null()).output()?;
        if !output.status.success() {
            return Err(format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr).trim()).into());
        }
        best = best.min(start.elapsed());
    }
    Ok(best)
}

fn main() -> Result<(), Box<dyn Error>> {
    let (folder, mut failures) = (tempfile::tempdir()?, 0);
    let word = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).unwrap_or_default();
    let [small, large] = ["small.spv", "large.spv"].map(|name| folder.path().join(name));
    for shape in Large::ALL {
        std::fs::write(&small, assemble(&shape.kernel(10_000)))?;
        std::fs::write(&large, assemble(&shape.kernel(100_000)))?;
        for command in COMMANDS {
            let row = format!("{:10}{command:54}", format!("{shape:?}"));
            if !row.contains(&word) {
                continue;
            }
            match best_of_three(command, &small).and_then(|small| Ok((small, best_of_three(command, &large)?))) {
                Ok((small, large)) => {
                    let ratio = large.div_duration_f64(small);
                    failures += usize::from(ratio > 20.0);
                    println!("{row}{small:9.1?}{large:9.1?}{ratio:6.1} times");
                }
                Err(error) => {
                    failures += 1;
                    println!("{row}{error}");
                }
            }
        }
    }
    if failures == 0 { Ok(()) } else { Err(format!("{failures} rows failed or grew too fast").into()) }
}
