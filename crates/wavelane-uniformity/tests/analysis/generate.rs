//! Random programs in SSA form.

use fastrand::Rng;
use wavelane_uniformity::{Merge, Rule};

use crate::naive;
use crate::program::{Block, Program};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    Reducible,
    Irreducible,
    Declared,
}

pub fn program(family: Family, seed: u64) -> Program {
    let mut generator = Generator { rng: Rng::with_seed(seed), program: Program::default(), escapes: Vec::new() };
    match family {
        Family::Declared => {
            let entry = generator.new_block();
            generator.sequence(entry, 4);
        }
        _ => generator.jumps(family == Family::Irreducible),
    }
    generator.fill();
    generator.program
}

struct Generator {
    rng: Rng,
    program: Program,
    /// The merge and continue blocks of the open constructs.
    escapes: Vec<usize>,
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.rng.usize(..bound)
    }

    fn pick(&mut self, items: &[usize]) -> usize {
        items[self.below(items.len())]
    }

    fn new_block(&mut self) -> usize {
        self.program.blocks.push(Block::default());
        self.program.blocks.len() - 1
    }

    fn connect(&mut self, from: usize, to: usize) {
        let place = self.below(self.program.blocks[from].successors.len() + 1);
        self.program.blocks[from].successors.insert(place, to);
    }

    /// Random forward edges, then edges back: to a dominator, or anywhere.
    fn jumps(&mut self, anywhere: bool) {
        let count = 3 + self.below(20);
        self.program.blocks.resize(count, Block::default());
        for block in 0..count - 1 {
            for _ in 0..self.pick(&[0, 1, 1, 1, 1, 2, 2, 2, 2, 3]).max(usize::from(block < 3)) {
                let span = self.pick(&[1, 2, 4, 20]).min(count - 1 - block);
                let target = block + 1 + self.below(span);
                self.connect(block, target);
            }
        }
        let dominated = naive::dominated(&self.program);
        for _ in 0..self.below(count / 2 + 1) {
            let latch = self.below(count);
            let headers: Vec<_> = (1..=latch).filter(|&block| anywhere || dominated[block] >> latch & 1 == 1).collect();
            if !headers.is_empty() {
                let header = self.pick(&headers);
                self.connect(latch, header);
            }
        }
    }

    /// Adds statements after `block`. Returns the last block, unless it has jumped away.
    fn sequence(&mut self, mut block: usize, depth: usize) -> Option<usize> {
        for _ in 0..self.below(3) + depth / 4 {
            if depth == 0 || self.program.blocks.len() > 40 {
                break;
            }
            block = match self.below(6) {
                0..=2 => self.selection(block, depth - 1),
                3 | 4 => self.repetition(block, depth - 1),
                _ => {
                    let next = self.new_block();
                    self.connect(block, next);
                    self.escape(block);
                    next
                }
            };
        }
        match self.below(12) {
            0 => None,
            1..=3 => (!self.escape(block)).then_some(block),
            _ => Some(block),
        }
    }

    fn escape(&mut self, block: usize) -> bool {
        if !self.escapes.is_empty() {
            let target = self.pick(&self.escapes.clone());
            self.connect(block, target);
        }
        !self.escapes.is_empty()
    }

    /// Up to three arms, which may fall through into the next.
    fn selection(&mut self, header: usize, depth: usize) -> usize {
        let merge = self.new_block();
        self.program.blocks[header].merge = Some(Merge::at(merge));
        self.escapes.push(merge);
        let mut next = merge;
        for _ in 0..1 + self.below(3) {
            let arm = self.new_block();
            self.connect(header, arm);
            if let Some(end) = self.sequence(arm, depth) {
                let target = self.pick(&[merge, merge, merge, next]);
                self.connect(end, target);
            }
            next = arm;
        }
        if self.below(2) == 0 {
            self.connect(header, merge);
        }
        self.escapes.pop();
        merge
    }

    fn repetition(&mut self, before: usize, depth: usize) -> usize {
        let [header, body, latch, merge] = [(); 4].map(|()| self.new_block());
        self.program.blocks[header].merge = Some(Merge::with_continue(merge, latch));
        for (from, to) in [(before, header), (header, body), (latch, header)] {
            self.connect(from, to);
        }
        let test = self.pick(&[header, latch, body]);
        if test != body {
            self.connect(test, merge);
        }
        self.escapes.extend([merge, latch]);
        if let Some(end) = self.sequence(body, depth) {
            self.connect(end, latch);
        }
        self.escapes.truncate(self.escapes.len() - 2);
        merge
    }

    /// Lane ids reach little but branches, so most divergence comes from control flow.
    fn fill(&mut self) {
        let dominated = naive::dominated(&self.program);
        let mut blocks: Vec<_> = naive::members(naive::reachable(&self.program)).collect();
        blocks.sort_by_key(|&block| std::cmp::Reverse(dominated[block].count_ones()));
        let lane = self.program.add(0, Rule::Divergent, &[]);
        let constants = [(); 3].map(|()| self.program.add(0, Rule::Pure, &[]));
        let rarity = 2 + self.below(6);
        let mut visible = vec![constants.to_vec(); dominated.len()];
        let mut phis = Vec::new();
        for &block in &blocks {
            let mut values = visible[block].clone();
            let inherited = values.len();
            for _ in 0..if block == 0 { 0 } else { 2 } {
                values.push(self.program.add(block, Rule::Phi, &[]));
                phis.push((block, values[values.len() - 1]));
            }
            for _ in 0..self.below(4) {
                let rules = [Rule::Pure, Rule::Pure, Rule::Pure, Rule::Operands, Rule::Uniform, Rule::Custom];
                let (rule, count) = (rules[self.below(rules.len())], 1 + self.below(2));
                let operands: Vec<_> = (0..count).map(|_| self.operand(&values, &constants)).collect();
                let inst = self.program.add(block, rule, &operands);
                self.program.insts[inst].opcode = self.below(2);
                values.push(inst);
            }
            let condition = if self.below(rarity) == 0 { lane } else { self.operand(&values, &constants) };
            let rule = if self.below(4) == 0 { Rule::Pure } else { Rule::Operands };
            self.program.add(block, rule, &[condition]);
            naive::members(dominated[block]).for_each(|below| visible[below].extend(&values[inherited..]));
        }
        for block in (0..dominated.len()).filter(|block| !blocks.contains(block)) {
            self.program.add(block, Rule::Pure, &[lane]);
        }
        for (block, phi) in phis {
            for from in self.program.predecessors(block).collect::<Vec<_>>() {
                let value = self.operand(&visible[from], &constants);
                self.program.insts[phi].operands.push(value);
                self.program.insts[phi].incoming.push(from);
            }
        }
    }

    fn operand(&mut self, values: &[usize], constants: &[usize]) -> usize {
        let recent = &values[values.len().saturating_sub(6)..];
        let choice = self.below(3);
        self.pick([values, constants, recent][choice])
    }
}
