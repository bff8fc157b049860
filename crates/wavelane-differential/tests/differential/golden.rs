//! Kernels whose outputs were recorded on a GPU. These tests need no outside tool.

use std::fs;
use std::path::{Path, PathBuf};

use wavelane::Dispatch;

use crate::case::{Case, Stress, output, same_words};
use crate::settings::{machines_by_wave, sweep};

pub const NAMES: [&str; 13] = [
    "bitonic-sort",
    "butterfly",
    "dequantize",
    "histogram",
    "matmul",
    "partial-wave",
    "pressure",
    "radix-rank",
    "reduce",
    "scan",
    "tree-walk",
    "waterfall",
    "wide",
];

fn path(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("golden").join(file)
}

pub fn input() -> Vec<u8> {
    fs::read(path("input.bin")).unwrap()
}

pub fn case(name: &str) -> Case {
    Case::new(name, fs::read(path(&format!("{name}.spv"))).unwrap(), 4, input(), 4096)
}

pub fn recorded(name: &str) -> Vec<u8> {
    fs::read(path(&format!("{name}.bin"))).unwrap()
}

#[test]
fn the_interpreter_gives_the_recorded_outputs() {
    sweep("golden kernels are right on the interpreter", &NAMES, |name| {
        same_words(&recorded(name), output(&case(name).interpret(32)?))
    });
}

/// The GPU had 32 lanes, so the interpreter is the reference for 64.
#[test]
fn compiled_code_gives_the_recorded_outputs() {
    sweep("golden kernels are right on the emulator", &NAMES, |name| {
        let mut case = case(name);
        for (wave, machines) in machines_by_wave() {
            let expected = if wave == 32 { recorded(name) } else { output(&case.interpret(wave)?).to_vec() };
            let judge = |done: &Dispatch| same_words(&expected, output(done));
            for stress in Stress::ALL {
                case.stress = stress;
                case.emulate(if stress == Stress::None { &machines } else { &machines[..1] }, judge)?;
            }
        }
        Ok(())
    });
}
