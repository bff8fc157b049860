//! Seeded random programs against running lanes, and against the definitions.

use wavelane_uniformity::{Cause, Cfg, ControlFlow, Cycles, DominatorTree, Storage, Uniformity, verify};

use crate::generate::{self, Family};
use crate::lanes::{Claim, Convergence, Earliest, Latest, refuted};
use crate::naive::{self, Set};
use crate::program::Program;

fn programs(family: Family) -> impl Iterator<Item = (u64, Program)> {
    wavelane_shapes::seeds(0..300).map(move |seed| (seed, generate::program(family, seed)))
}

fn claims_refuted(program: &Program, convergence: &impl Convergence) -> Vec<Claim> {
    (0..4).flat_map(|trial| refuted(program, convergence, trial)).collect()
}

/// Also with no work allowed, and in reused storage. An analysis that says "divergent" of everything fails too.
fn assert_sound<C: Convergence>(family: Family, convergence: impl Fn(&Program) -> C) {
    let mut storages = vec![Storage::default(), Storage::with_work_limit(0)];
    let (mut uniform, mut unrefuted) = (0, 0);
    for (seed, program) in programs(family) {
        verify(&program).unwrap_or_else(|violation| panic!("seed {seed}: {violation}"));
        let wrong = claims_refuted(&program, &convergence(&program));
        let results: Vec<_> = storages.drain(..).map(|storage| Uniformity::compute_in(&program, storage)).collect();
        for uniformity in &results {
            if let Some(claim) = wrong.iter().find(|claim| claim.is_made(&program, uniformity)) {
                let edges: Vec<_> = program.blocks.iter().map(|block| &block.successors).enumerate().collect();
                panic!("seed {seed}: lanes refute {claim:?}\n{edges:?}\n{}", uniformity.display(&program));
            }
            assert_explained(&program, uniformity);
        }
        assert!(!results[0].reached_work_limit());
        uniform += (0..program.insts.len()).filter(|&value| results[0].is_uniform_at_def(value)).count();
        unrefuted += (0..program.insts.len()).filter(|&value| !wrong.contains(&Claim::Def(value))).count();
        storages.extend(results.into_iter().map(Uniformity::into_storage));
    }
    assert!(uniform * 10 > unrefuted * 7, "only {uniform} of {unrefuted} unrefuted values are proved uniform");
}

fn assert_explained(program: &Program, uniformity: &Uniformity<Program>) {
    for value in 0..program.insts.len() {
        let ends_at_lane_id = matches!(uniformity.causes(value).last(), Some(Cause::Source { value: 0 }));
        assert_eq!(ends_at_lane_id, uniformity.is_divergent_at_def(value));
    }
}

#[test]
fn lanes_never_refute_reducible_graphs() {
    assert_sound(Family::Reducible, |program| Earliest::new(naive::cycles(program, true)));
}

#[test]
fn lanes_never_refute_irreducible_graphs() {
    assert_sound(Family::Irreducible, |program| Earliest::new(naive::cycles(program, true)));
}

#[test]
fn lanes_never_refute_irreducible_graphs_under_other_headers() {
    assert_sound(Family::Irreducible, |program| Earliest::new(naive::cycles(program, false)));
}

#[test]
fn lanes_never_refute_declared_merges() {
    assert_sound(Family::Declared, |_| Latest::default());
}

#[test]
fn lanes_refute_an_analysis_that_ignores_declared_merges() {
    assert!(programs(Family::Declared).any(|(_, program)| {
        let mut undeclared = program.clone();
        undeclared.blocks.iter_mut().for_each(|block| block.merge = None);
        let uniformity = Uniformity::compute(&undeclared);
        let wrong = claims_refuted(&program, &Latest::default());
        wrong
            .iter()
            .any(|claim| matches!(claim, Claim::Def(_) | Claim::Use(..)) && claim.is_made(&undeclared, &uniformity))
    }));
}

fn set(blocks: impl Iterator<Item = usize>) -> Set {
    blocks.map(|block| 1 << block).sum()
}

/// A program's graph alone.
struct Edges<'a>(&'a Program);

impl Cfg for Edges<'_> {
    type Block = usize;

    fn blocks(&self) -> impl Iterator<Item = usize> {
        0..self.0.blocks.len()
    }

    fn successors(&self, block: usize) -> impl Iterator<Item = usize> {
        self.0.blocks[block].successors.iter().copied()
    }
}

#[test]
fn dominators_and_cycles_match_their_definitions() {
    for (seed, program) in programs(Family::Irreducible) {
        let (uniformity, flow) = (Uniformity::compute(&program), ControlFlow::new(&Edges(&program)));
        assert_defined(&program, uniformity.dominators(), uniformity.cycles(), seed);
        assert_defined(&program, flow.dominators(), flow.cycles(), seed);
    }
}

fn assert_defined(program: &Program, tree: DominatorTree<usize>, cycles: Cycles<usize>, seed: u64) {
    for (a, dominated) in naive::dominated(program).into_iter().enumerate() {
        assert_eq!(set((0..program.blocks.len()).filter(|&b| tree.dominates(a, b))), dominated, "seed {seed}");
    }
    let mut ours: Vec<_> = cycles.iter().map(|cycle| (cycles.header(cycle), set(cycles.blocks(cycle)))).collect();
    let mut expected = naive::cycles(program, true);
    ours.sort_unstable();
    expected.sort_unstable();
    assert_eq!(ours, expected, "seed {seed}");
    for cycle in cycles.iter() {
        let outside = naive::reachable(program) & !set(cycles.blocks(cycle));
        let entries = set(cycles.blocks(cycle).filter(|&block| set(program.predecessors(block)) & outside != 0));
        assert_eq!(set(cycles.entries(cycle)), entries, "seed {seed}");
        assert_eq!(cycles.is_reducible(cycle), entries.count_ones() == 1, "seed {seed}");
        let children = cycles.iter().filter(|&child| cycles.parent(child) == Some(cycle));
        assert!(cycles.children(cycle).eq(children), "seed {seed}");
    }
}

/// By Menger's theorem, two disjoint paths lead to a block unless one block or edge lies on all paths there.
#[test]
fn joins_of_acyclic_graphs_match_their_definition() {
    for (seed, mut program) in programs(Family::Reducible) {
        for (index, block) in program.blocks.iter_mut().enumerate() {
            block.successors.retain(|&successor| successor > index);
        }
        let uniformity = Uniformity::compute(&program);
        for branch in naive::members(naive::reachable(&program)) {
            let after = naive::reach(&program, branch, !0);
            let is_join = |&join: &usize| {
                let avoids = |cut: usize| cut == join || naive::reach(&program, branch, !(1 << cut)) >> join & 1 == 1;
                (set(program.predecessors(join)) & (after | 1 << branch)).count_ones() > 1
                    && naive::members(after).all(avoids)
            };
            let expected = set(naive::members(after).filter(is_join));
            assert_eq!(set(uniformity.joins(branch).into_iter()), expected, "seed {seed}, block {branch}");
        }
    }
}
