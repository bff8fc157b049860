//! The verifier and the checker pass on what the allocator makes of random programs.

use std::ops::Range;

use rayon::prelude::*;
use wavelane_codegen::machine::{Class, Kind};
use wavelane_shapes::seeds;

use crate::{allocate, generate, parse};

/// Whether the program has scalar spills, vector spills and reloaded arguments.
fn check(seed: u64) -> [bool; 3] {
    let text = generate::program(seed);
    let disabled: &[&str] = [&[][..], &[], &[], &["coalesce"], &["split"]][seed as usize % 5];
    let code = allocate(parse(&text), seed.is_multiple_of(3), disabled);
    let code = code.unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
    let reloads = |class| code.insts.iter().any(|inst| inst.kind == Kind::Move && inst.srcs[0].class == class);
    [Class::ScalarSlot, Class::VectorSlot, Class::Argument].map(reloads)
}

fn check_all(default: Range<u64>) {
    let seeds = seeds(default.clone());
    let reloads: Vec<_> = seeds.clone().into_par_iter().map(check).collect();
    for kind in 0..3 {
        let count = reloads.iter().filter(|reloads| reloads[kind]).count();
        assert!(seeds != default || count > reloads.len() / 20, "only {count} programs have reloads of kind {kind}");
    }
}

#[test]
fn some_random_programs_are_allocated_rightly() {
    check_all(0..300);
}

#[test]
#[ignore = "takes minutes unless optimised"]
fn a_hundred_thousand_random_programs_are_allocated_rightly() {
    check_all(300..100_300);
}
