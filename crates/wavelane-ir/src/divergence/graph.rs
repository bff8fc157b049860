//! A kernel's brackets as basic blocks with declared merges.
//!
//! Every bracket starts a block. A loop's `Param`s have one to themselves, since a block declares only one merge.

use std::ops::Range;

use crate::{Kernel, Op, Value};

#[derive(Clone, Copy, Debug, Default)]
enum Ending {
    /// The kernel's end, or the place after an `End` that no jump targets.
    #[default]
    Nothing,
    /// A `Block`, `Loop`, `If` or `Jump`.
    Inst(Value),
    /// The last of this loop's `Param`s.
    Params(Value),
}

#[derive(Debug, Default)]
pub(super) struct Block {
    /// A range of [`Graph::listed`].
    listed: Range<u32>,
    ending: Ending,
    successors: [u32; 2],
    successor_count: u8,
    pub merge: Option<u32>,
    /// The jumps to a block form a list, each with the block that it ends. A `Loop` is the first jump to its header.
    first_jump: Option<(u32, Value)>,
    next_jump: Option<(u32, Value)>,
}

impl Block {
    pub fn successors(&self) -> &[u32] {
        &self.successors[..usize::from(self.successor_count)]
    }

    fn lead_to(&mut self, successor: u32) {
        self.successors[usize::from(self.successor_count)] = successor;
        self.successor_count += 1;
    }
}

#[derive(Debug, Default)]
pub(super) struct Graph {
    pub blocks: Vec<Block>,
    /// These need not dominate their uses, so they stand in no block.
    pub constants: Vec<u32>,
    listed: Vec<u32>,
    /// By position, and valid only for brackets.
    blocks_after: Vec<u32>,
}

impl Graph {
    pub fn read(&mut self, kernel: &Kernel) {
        self.split(kernel);
        for block in 0..self.blocks.len() as u32 {
            self.connect(kernel, block);
        }
    }

    fn split(&mut self, kernel: &Kernel) {
        self.blocks.clear();
        self.constants.clear();
        self.listed.clear();
        self.blocks_after.resize(kernel.insts.len(), 0);
        let mut ending = Ending::Nothing;
        let mut loop_header = None;
        for (position, inst) in (0..).zip(&kernel.insts) {
            if let Some(opener) = loop_header.take_if(|_| inst.op != Op::Param) {
                self.close(Ending::Params(opener));
            }
            match inst.op {
                Op::Const | Op::Undef => self.constants.push(position),
                Op::Jump => ending = Ending::Inst(Value(position)),
                Op::Else | Op::End => self.close_at(position, std::mem::take(&mut ending)),
                Op::Block | Op::Loop | Op::If => {
                    self.listed.extend((inst.op == Op::If).then_some(position));
                    loop_header = (inst.op == Op::Loop).then_some(Value(position));
                    self.close_at(position, Ending::Inst(Value(position)));
                }
                _ => self.listed.push(position),
            }
        }
        self.close(Ending::Nothing);
    }

    fn close(&mut self, ending: Ending) {
        let start = self.blocks.last().map_or(0, |block| block.listed.end);
        self.blocks.push(Block { listed: start..self.listed.len() as u32, ending, ..Block::default() });
    }

    fn close_at(&mut self, bracket: u32, ending: Ending) {
        self.close(ending);
        self.blocks_after[bracket as usize] = self.blocks.len() as u32;
    }

    fn connect(&mut self, kernel: &Kernel, index: u32) {
        let opener = match self.block(index).ending {
            Ending::Nothing => return,
            Ending::Params(opener) => opener,
            Ending::Inst(last) => match kernel.inst(last).op {
                Op::Jump => return self.add_jump(kernel, index, last, Value(kernel.inst(last).imm)),
                Op::Loop => return self.add_jump(kernel, index, last, last),
                _ => last,
            },
        };
        let inst = kernel.inst(opener);
        let otherwise = (inst.op == Op::If).then(|| self.block_after(inst.imm));
        let merge = self.block_after(kernel.end_of(opener).0);
        let block = &mut self.blocks[index as usize];
        block.merge = Some(merge);
        block.lead_to(index + 1);
        otherwise.into_iter().for_each(|otherwise| block.lead_to(otherwise));
    }

    fn add_jump(&mut self, kernel: &Kernel, from: u32, jump: Value, target: Value) {
        let to = self.block_after(kernel.first_param(target).0 - 1);
        self.blocks[from as usize].next_jump = self.blocks[to as usize].first_jump.replace((from, jump));
        self.blocks[from as usize].lead_to(to);
    }

    #[inline]
    pub fn block(&self, block: u32) -> &Block {
        &self.blocks[block as usize]
    }

    #[inline]
    pub fn block_after(&self, bracket: u32) -> u32 {
        self.blocks_after[bracket as usize]
    }

    #[inline]
    pub fn instructions(&self, block: u32) -> &[u32] {
        let Range { start, end } = self.block(block).listed;
        &self.listed[start as usize..end as usize]
    }

    #[inline]
    pub fn jumps_to(&self, block: u32) -> impl Iterator<Item = (u32, Value)> {
        std::iter::successors(self.block(block).first_jump, |&(from, _)| self.block(from).next_jump)
    }
}
