//! Static counts of our code beside those of Mesa's ACO, for gfx1100 in wave32.

use std::fs;
use std::process::Command;

use rayon::prelude::*;
use wavelane::{Compiler, Listing, Options};
use wavelane_spirv::Module;
use wavelane_spirv::spirv::Op;

use crate::corpus::buffer_kernel_names;
use crate::tools::CORPUS;

const MOST_WAITS: f64 = 1.1;
/// The starts of scalar instructions that compute nothing.
const NOT_ALU: &str = "wait nop branch cbranch endpgm code_end delay clause barrier sendmsg load buffer_load set";

fn is_alu(mnemonic: &str) -> bool {
    let computes = |rest: &str| !NOT_ALU.split(' ').any(|start| rest.starts_with(start));
    mnemonic.starts_with("v_") || mnemonic.strip_prefix("s_").is_some_and(computes)
}

fn is_memory_wait(mnemonic: &str) -> bool {
    mnemonic.starts_with("s_waitcnt") && mnemonic != "s_waitcnt_depctr"
}

/// One kernel's assembly from each compiler.
struct Pair {
    name: String,
    has_loop: bool,
    ours: String,
    theirs: String,
}

impl Pair {
    fn of(name: String) -> Self {
        let path = CORPUS.join(&name);
        let bytes = fs::read(&path).unwrap();
        let done = Command::new("aco-stats").args(["-n", "1", "-d", "Assembly"]).arg(path).output().unwrap();
        let theirs = String::from_utf8(done.stderr).unwrap();
        assert!(theirs.contains("s_endpgm"), "aco-stats gave no assembly for {name}: {theirs}");
        let ours = Compiler::new().list(&bytes, &Options::default(), Listing::Assembly).unwrap();
        let has_loop = Module::parse(&bytes).unwrap().insts().any(|inst| inst.is(Op::LoopMerge));
        Self { name, has_loop, ours, theirs }
    }

    fn ratio(&self, counts: fn(&str) -> bool) -> f64 {
        let count = |text: &str| {
            text.lines().filter(|line| line.split_whitespace().next().is_some_and(counts)).count().max(1) as f64
        };
        count(&self.ours) / count(&self.theirs)
    }
}

fn geometric_mean(pairs: &[&Pair], counts: fn(&str) -> bool) -> f64 {
    (pairs.iter().map(|pair| pair.ratio(counts).ln()).sum::<f64>() / pairs.len() as f64).exp()
}

#[test]
#[ignore = "needs aco-stats and ../shared"]
fn kernels_without_loops_wait_no_more_than_acos() {
    let pairs: Vec<_> = buffer_kernel_names().into_par_iter().map(Pair::of).collect();
    let report = |origin: &str| {
        let all: Vec<_> = pairs.iter().filter(|pair| pair.name.starts_with(origin)).collect();
        let straight: Vec<_> = all.iter().copied().filter(|pair| !pair.has_loop).collect();
        let waits = geometric_mean(&straight, is_memory_wait);
        println!(
            "{origin:12} {} kernels: ALU {:.2}; {} without loops: ALU {:.2}, memory waits {waits:.2}",
            all.len(),
            geometric_mean(&all, is_alu),
            straight.len(),
            geometric_mean(&straight, is_alu),
        );
        waits
    };
    let mut origins: Vec<_> = pairs.iter().filter_map(|pair| pair.name.split('/').next()).collect();
    origins.dedup();
    for origin in origins {
        report(origin);
    }
    assert!(report("") <= MOST_WAITS, "we wait for memory more often than ACO does");
}
