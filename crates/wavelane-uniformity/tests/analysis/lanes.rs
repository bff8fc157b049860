//! Runs lanes through a program, and looks for two that are converged and disagree on something called uniform.

use std::collections::HashMap;

use wavelane_uniformity::{Rule, Uniformity};

use crate::naive::Set;
use crate::program::Program;

const LANES: u64 = 6;
const STEPS: usize = 60;

/// Names the dynamic instance of each block that one lane executes. Lanes are converged where the names are equal.
pub trait Convergence: Clone {
    fn enter(&mut self, program: &Program, block: usize) -> u64;
}

/// Maximal convergence: the same iteration of every cycle around the block.
#[derive(Clone)]
pub struct Earliest(Vec<(usize, Set, u64)>);

impl Earliest {
    pub fn new(cycles: Vec<(usize, Set)>) -> Self {
        Self(cycles.into_iter().map(|(header, blocks)| (header, blocks, 0)).collect())
    }
}

impl Convergence for Earliest {
    fn enter(&mut self, _: &Program, block: usize) -> u64 {
        self.0.iter_mut().fold(block as u64, |name, (header, blocks, iterations)| {
            *iterations = if *blocks >> block & 1 == 1 { *iterations + u64::from(*header == block) } else { 0 };
            mix(name, *iterations)
        })
    }
}

/// Lanes that diverge stay apart until a declared block, or a loop's next iteration.
#[derive(Clone, Default)]
pub struct Latest {
    name: u64,
    /// Each open construct's header, with the name on entry and the name of the current iteration.
    open: Vec<(usize, u64, u64)>,
}

impl Convergence for Latest {
    fn enter(&mut self, program: &Program, block: usize) -> u64 {
        let merge = |header: usize| program.blocks[header].merge.unwrap();
        if let Some(depth) = self.open.iter().position(|&(header, ..)| header == block) {
            self.open.truncate(depth + 1);
            self.name = mix(self.open[depth].2, u64::MAX);
            self.open[depth].2 = self.name;
            return self.name;
        }
        if let Some(depth) = self.open.iter().position(|&(header, ..)| merge(header).block == block) {
            self.name = self.open[depth].1;
            self.open.truncate(depth);
        } else if let Some(depth) =
            self.open.iter().position(|&(header, ..)| merge(header).continue_block == Some(block))
        {
            self.name = self.open[depth].2;
            self.open.truncate(depth + 1);
        }
        self.name = mix(self.name, block as u64);
        if program.blocks[block].merge.is_some() {
            self.open.push((block, self.name, self.name));
        }
        self.name
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Claim {
    Def(usize),
    Use(usize, usize),
    Terminator(usize),
    AllLanesReach(usize),
}

impl Claim {
    pub fn is_made(self, program: &Program, uniformity: &Uniformity<Program>) -> bool {
        match self {
            Self::Def(value) => uniformity.is_uniform_at_def(value),
            Self::Use(inst, position) => uniformity.is_uniform_at_use(program, (inst, position)),
            Self::Terminator(block) => !uniformity.has_divergent_terminator(block),
            Self::AllLanesReach(block) => uniformity.all_lanes_reach(block),
        }
    }
}

/// The claims that one run shows to be false.
pub fn refuted(program: &Program, convergence: &impl Convergence, trial: u64) -> Vec<Claim> {
    let (mut seen, mut visitors, mut wrong) = (HashMap::new(), HashMap::new(), Vec::new());
    let mut all_finished = true;
    for lane in 0..LANES {
        let mut convergence = convergence.clone();
        let mut values = vec![0; program.insts.len()];
        let (mut previous, mut next) = (0, Some(0));
        for _ in 0..STEPS {
            let Some(block) = next else { break };
            let instance = convergence.enter(program, block);
            *visitors.entry((block, instance)).or_insert(0) += 1;
            let mut observe = |claim, value| {
                if *seen.entry((claim, instance)).or_insert(value) != value {
                    wrong.push(claim);
                }
            };
            let (on_entry, mut last) = (values.clone(), 0);
            for &index in &program.blocks[block].insts {
                let inst = &program.insts[index];
                let mut operands = Vec::new();
                for (position, &operand) in inst.operands.iter().enumerate() {
                    if inst.incoming.get(position).is_none_or(|&from| from == previous) {
                        let value = if inst.rule == Rule::Phi { on_entry[operand] } else { values[operand] };
                        observe(Claim::Use(index, position), value);
                        operands.push(value);
                    }
                }
                let pure = operands.iter().fold(mix(trial, inst.opcode as u64), |hash, &operand| mix(hash, operand));
                last = match inst.rule {
                    Rule::Divergent => lane,
                    Rule::Uniform => mix(trial, instance),
                    Rule::Operands => mix(pure, instance),
                    Rule::Custom => mix(operands[0], instance),
                    Rule::Phi => operands[0],
                    _ => pure,
                };
                values[index] = last;
                observe(Claim::Def(index), last);
            }
            let successors = &program.blocks[block].successors;
            (previous, next) = (block, last.checked_rem(successors.len() as u64).map(|way| successors[way as usize]));
            observe(Claim::Terminator(block), next.unwrap_or(0) as u64);
        }
        all_finished &= next.is_none();
    }
    let missed = visitors.into_iter().filter(|&(_, count)| all_finished && count < LANES);
    wrong.extend(missed.map(|((block, _), _)| Claim::AllLanesReach(block)));
    wrong
}

/// A hash of two words: the finaliser of SplitMix64.
fn mix(a: u64, b: u64) -> u64 {
    let mut x = a.rotate_left(23).wrapping_mul(0x2545_F491_4F6C_DD1D).wrapping_add(b) ^ 0x9E37_79B9_7F4A_7C15;
    x = (x ^ x >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    x = (x ^ x >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    x ^ x >> 31
}
