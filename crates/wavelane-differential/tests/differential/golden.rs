//! Kernels whose outputs were recorded on a GPU. These tests need no outside tool.

use std::fs;
use std::path::{Path, PathBuf};

use crate::case::{Case, Stress, output, same_words};
use crate::settings::{Machine, machines_by_wave, sweep};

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

/// Runs a kernel, at each wave size, in the ways that `choose` picks for that size's machines.
fn check(name: &str, choose: impl Fn(&[Machine]) -> Vec<(Machine, Stress)>) -> Result<(), String> {
    let mut case = case(name);
    for (wave, machines) in machines_by_wave() {
        // The GPU had 32 lanes, so the interpreter is the reference for 64.
        let expected = if wave == 32 { recorded(name) } else { output(&case.interpret(wave)?).to_vec() };
        for (machine, stress) in choose(&machines) {
            case.stress = stress;
            case.emulate(&[machine], |done| same_words(&expected, output(done)))?;
        }
    }
    Ok(())
}

/// The kernels take turns at the machines and the stresses.
#[test]
fn compiled_code_gives_the_recorded_outputs() {
    sweep("golden kernels are right on the emulator", &NAMES, |name| {
        let turn = NAMES.iter().position(|other| other == name).unwrap();
        check(name, |machines| vec![(machines[turn % machines.len()].clone(), Stress::of_seed(turn as u64))])
    });
}

#[test]
#[ignore = "needs a release build"]
fn compiled_code_gives_the_recorded_outputs_on_every_machine_under_every_stress() {
    sweep("golden kernels are right in every way", &NAMES, |name| {
        check(name, |machines| machines.iter().flat_map(|it| Stress::ALL.map(|stress| (it.clone(), stress))).collect())
    });
}
