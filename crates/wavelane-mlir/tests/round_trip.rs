//! Our text, through MLIR's serialiser, gives valid SPIR-V that computes what the original does.

mod common;

use std::fs;
use std::path::Path;

use common::tools::assert_survives;
use wavelane_shapes::{BUFFER_BYTES, assemble, nest, random};
use wavelane_spirv::{EdgeKind, Module};

/// Whether it has a fall-through, and a break, a continue and a return from inside a nested construct.
fn has_every_exit(spirv: &[u8]) -> bool {
    let module = Module::parse(spirv).unwrap();
    let tree = module.region_tree(module.function_ids().next().unwrap()).unwrap();
    let has = |kind| {
        (0..).zip(tree.blocks()).filter(|(_, block)| block.is_reachable).any(|(position, block)| {
            let is_nested = |region| kind == EdgeKind::FallThrough || region != block.region;
            tree.edges(position).iter().any(|edge| edge.kind == kind && is_nested(edge.region))
        })
    };
    [EdgeKind::Break, EdgeKind::Continue, EdgeKind::Return, EdgeKind::FallThrough].into_iter().all(has)
}

#[test]
#[ignore = "needs mlir-translate-22 and spirv-val"]
fn kernels_with_every_kind_of_exit_keep_their_meaning() {
    let kernels = (0..).map(|seed| (seed, assemble(&random(seed)))).filter(|(_, spirv)| has_every_exit(spirv));
    for (seed, spirv) in kernels.take(60) {
        assert_survives(&format!("seed {seed}"), &spirv, 1, &[vec![0; BUFFER_BYTES]]);
    }
}

#[test]
#[ignore = "needs mlir-translate-22 and spirv-val"]
fn a_deep_nest_keeps_its_meaning() {
    assert_survives("the nest", &assemble(&nest(200)), 1, &[vec![0; BUFFER_BYTES]]);
}

#[test]
#[ignore = "needs mlir-translate-22, spirv-val and ../shared"]
fn golden_kernels_keep_their_meaning_or_are_refused_by_name() {
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/golden");
    let (buffers, mut kept) = ([fs::read(golden.join("input.bin")).unwrap(), vec![0; 4096]], 0);
    for entry in fs::read_dir(golden.join("modules")).unwrap() {
        let path = entry.unwrap().path();
        let spirv = fs::read(&path).unwrap();
        if !matches!(wavelane_mlir::write(&Module::parse(&spirv).unwrap(), &[]), Err(wavelane_mlir::Error::Lacks(_))) {
            assert_survives(&path.to_string_lossy(), &spirv, 4, &buffers);
            kept += 1;
        }
    }
    assert!(kept >= 10, "only {kept} were not refused");
}
