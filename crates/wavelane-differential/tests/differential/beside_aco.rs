//! Our code must wait for memory little more often than that of Mesa's ACO, for gfx1100 in wave32.

use std::fs;
use std::process::Command;

use rayon::prelude::*;
use wavelane::{Compiler, Listing, Options};
use wavelane_spirv::Module;
use wavelane_spirv::spirv::Op;

use crate::corpus::buffer_kernel_names;
use crate::tools::CORPUS;

/// The most that the geometric mean of our count over ACO's may be.
const MOST_WAITS: f64 = 1.1;

fn memory_waits(assembly: &str) -> f64 {
    let mnemonics = assembly.lines().filter_map(|line| line.split_whitespace().next());
    mnemonics.filter(|&it| it.starts_with("s_waitcnt") && it != "s_waitcnt_depctr").count().max(1) as f64
}

/// Our count over ACO's. A kernel with a loop gives `None`, as unrolling would decide its static count.
fn wait_ratio(name: &str) -> Option<f64> {
    let path = CORPUS.join(name);
    let bytes = fs::read(&path).unwrap();
    if Module::parse(&bytes).unwrap().insts().any(|inst| inst.is(Op::LoopMerge)) {
        return None;
    }
    let done = Command::new("aco-stats").args(["-n", "0", "-d", "Assembly"]).arg(path).output().unwrap();
    let theirs = String::from_utf8(done.stderr).unwrap();
    assert!(theirs.contains("s_endpgm"), "aco-stats gave no assembly for {name}: {theirs}");
    let ours = Compiler::new().list(&bytes, &Options::default(), Listing::Assembly).unwrap();
    Some(memory_waits(&ours) / memory_waits(&theirs))
}

#[test]
#[ignore = "needs aco-stats and the corpus"]
fn kernels_without_loops_wait_no_more_than_acos() {
    let ratios: Vec<_> = buffer_kernel_names().par_iter().filter_map(|name| wait_ratio(name)).collect();
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    println!("{mean:.2} times ACO's memory waits, on {} kernels", ratios.len());
    assert!(mean <= MOST_WAITS, "we wait for memory {mean:.2} times as often as ACO does");
}
