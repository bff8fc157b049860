//! A toy IR in which each instruction is also the value that it defines.

use std::fmt::Display;

use wavelane_uniformity::{Context, Merge, Names, Rule};

#[derive(Clone, Debug)]
pub struct Inst {
    /// A custom instruction reads only its first operand.
    pub rule: Rule,
    /// Pure instructions with the same opcode and operands are equal.
    pub opcode: usize,
    pub operands: Vec<usize>,
    pub incoming: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub insts: Vec<usize>,
    pub successors: Vec<usize>,
    pub merge: Option<Merge<usize>>,
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub insts: Vec<Inst>,
    pub blocks: Vec<Block>,
}

impl Program {
    pub fn with_edges(successors: &[&[usize]]) -> Self {
        let blocks = successors.iter().map(|list| Block { successors: list.to_vec(), ..Block::default() });
        Self { insts: Vec::new(), blocks: blocks.collect() }
    }

    pub fn add(&mut self, block: usize, rule: Rule, operands: &[usize]) -> usize {
        let inst = self.insts.len();
        self.insts.push(Inst { rule, opcode: inst, operands: operands.to_vec(), incoming: Vec::new() });
        self.blocks[block].insts.push(inst);
        inst
    }

    pub fn add_phi(&mut self, block: usize, arms: &[(usize, usize)]) -> usize {
        let phi = self.add(block, Rule::Phi, &[]);
        (self.insts[phi].operands, self.insts[phi].incoming) = arms.iter().copied().unzip();
        phi
    }

    pub fn predecessors(&self, block: usize) -> impl Iterator<Item = usize> {
        (0..self.blocks.len()).filter(move |&other| self.blocks[other].successors.contains(&block))
    }
}

impl Context for Program {
    type Function = usize;
    type Block = usize;
    type Inst = usize;
    type Value = usize;
    type Use = (usize, usize);

    fn function(&self) -> usize {
        self.blocks.len()
    }

    fn blocks(&self) -> impl Iterator<Item = usize> {
        0..self.blocks.len()
    }

    fn successors(&self, block: usize) -> impl Iterator<Item = usize> {
        self.blocks[block].successors.iter().copied()
    }

    fn instructions(&self, block: usize) -> impl Iterator<Item = usize> {
        self.blocks[block].insts.iter().copied()
    }

    fn results(&self, inst: usize) -> impl Iterator<Item = usize> {
        std::iter::once(inst)
    }

    fn operands(&self, inst: usize) -> impl Iterator<Item = usize> {
        self.insts[inst].operands.iter().copied()
    }

    fn incoming(&self, phi: usize) -> impl Iterator<Item = usize> {
        self.insts[phi].incoming.iter().copied()
    }

    fn rule(&self, inst: usize) -> Rule {
        self.insts[inst].rule
    }

    fn is_uniform_given(&self, _: usize, uniform_operands: &[bool]) -> bool {
        uniform_operands[0]
    }

    fn are_equal(&self, a: usize, b: usize) -> bool {
        let (a, b) = (&self.insts[a], &self.insts[b]);
        a.rule == Rule::Pure && (a.rule, a.opcode, &a.operands) == (b.rule, b.opcode, &b.operands)
    }

    fn merge(&self, header: usize) -> Option<Merge<usize>> {
        self.blocks[header].merge
    }
}

impl Names for Program {
    fn block_name(&self, block: usize) -> impl Display {
        format!("b{block}")
    }

    fn value_name(&self, value: usize) -> impl Display {
        format!("%{value}")
    }

    fn inst_text(&self, inst: usize) -> impl Display {
        format!("%{inst} = {:?} {:?}", self.insts[inst].rule, self.insts[inst].operands)
    }
}
