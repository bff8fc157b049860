//! A kernel's open values, in basic blocks with declared merges.
//!
//! A construct is kept if it holds an open `Param`, or if a jump leaves it for a kept one. Each of its markers starts a
//! block, and a loop's `Param`s have one to themselves, since a block declares only one merge. The values of any other
//! construct join the block round it.

use std::ops::Range;

use super::sweep::{State, Step, Sweep};
use crate::{Kernel, Op, Value};

#[derive(Clone, Copy, Debug, Default)]
enum Ending {
    /// A return, or the place after an `End` that no jump targets.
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
    /// The open values, and the kept `If`s.
    pub listed: Vec<u32>,
    /// The settled values that those read.
    pub inputs: Vec<u32>,
    /// By position. For a kept marker, the block that it starts. For an input, not zero.
    places: Vec<u32>,
}

impl Graph {
    pub fn read(&mut self, kernel: &Kernel, sweep: &Sweep) {
        self.blocks.clear();
        self.listed.clear();
        self.inputs.clear();
        self.places.clear();
        self.places.resize(kernel.insts.len(), 0);
        self.split(kernel, sweep);
        for block in 0..self.blocks.len() as u32 {
            self.connect(kernel, block);
        }
    }

    fn split(&mut self, kernel: &Kernel, sweep: &Sweep) {
        let (mut ending, mut dropped_until) = (Ending::Nothing, 0);
        // The root's markers need no blocks.
        for &step in &sweep.steps[1..sweep.steps.len() - 1] {
            match step {
                Step::Value(value) => self.list(kernel, sweep, value),
                Step::Begin { opener, has_open_param, has_way_out } => {
                    if opener.0 > dropped_until && (has_open_param || has_way_out) {
                        self.begin(kernel, sweep, opener);
                        continue;
                    }
                    dropped_until = dropped_until.max(kernel.end_of(opener).0);
                    if sweep.states[opener.index()] == State::Open {
                        self.list(kernel, sweep, opener);
                    }
                }
                Step::Control(value) if value.0 <= dropped_until => {}
                Step::Control(jump) if matches!(kernel.inst(jump).op, Op::Jump) => {
                    self.add_inputs(kernel, sweep, jump);
                    ending = Ending::Inst(jump);
                }
                Step::Control(marker) => {
                    self.close_at(marker.0, std::mem::take(&mut ending));
                    let inst = kernel.inst(marker);
                    if matches!(inst.op, Op::End) && !matches!(kernel.inst(Value(inst.imm)).op, Op::Loop) {
                        self.list_params(kernel, sweep, Value(inst.imm));
                    }
                }
            }
        }
        self.close(Ending::Nothing);
    }

    fn begin(&mut self, kernel: &Kernel, sweep: &Sweep, opener: Value) {
        let op = kernel.inst(opener).op;
        self.add_inputs(kernel, sweep, opener);
        self.listed.extend((matches!(op, Op::If)).then_some(opener.0));
        self.close_at(opener.0, Ending::Inst(opener));
        if matches!(op, Op::Loop) {
            self.list_params(kernel, sweep, opener);
            self.close(Ending::Params(opener));
        }
    }

    fn list_params(&mut self, kernel: &Kernel, sweep: &Sweep, opener: Value) {
        self.listed.extend(sweep.open_params(kernel, opener).map(|param| param.0));
    }

    #[inline]
    fn list(&mut self, kernel: &Kernel, sweep: &Sweep, value: Value) {
        self.listed.push(value.0);
        self.add_inputs(kernel, sweep, value);
    }

    #[inline(always)]
    fn add_inputs(&mut self, kernel: &Kernel, sweep: &Sweep, user: Value) {
        for operand in kernel.args(user).iter().filter(|operand| sweep.states[operand.index()] != State::Open) {
            if std::mem::replace(&mut self.places[operand.index()], 1) == 0 {
                self.inputs.push(operand.0);
            }
        }
    }

    fn close(&mut self, ending: Ending) {
        let start = self.blocks.last().map_or(0, |block| block.listed.end);
        self.blocks.push(Block { listed: start..self.listed.len() as u32, ending, ..Block::default() });
    }

    fn close_at(&mut self, marker: u32, ending: Ending) {
        self.close(ending);
        self.places[marker as usize] = self.blocks.len() as u32;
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
        let otherwise = (matches!(inst.op, Op::If)).then(|| self.block_after(inst.imm));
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
    pub fn block_after(&self, marker: u32) -> u32 {
        self.places[marker as usize]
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
