//! Makes the blocks. They are numbered as they are first named, and put in program order at the end.

use index_vec::IndexVec;
use wavelane_isa::Op;

use super::Selector;
use crate::machine::{Block, BlockId, Code, LaneExit, WaveExit};

#[derive(Default)]
pub struct Layout {
    /// The blocks that have been started.
    order: Vec<BlockId>,
    /// Whether an edge leads to each block.
    is_reached: IndexVec<BlockId, bool>,
}

impl Layout {
    /// Makes the first block, and starts it.
    pub fn start(&mut self, code: &mut Code) {
        self.order.clear();
        self.is_reached.clear();
        self.order.push(code.blocks.push(Block::default()));
        self.is_reached.push(true);
    }

    pub fn finish(&self, code: &mut Code) {
        let last = self.order[self.order.len() - 1];
        code.blocks[last].insts.end = code.insts.len() as u32;
        code.lay_out(&self.order);
    }
}

impl Selector<'_> {
    pub(super) fn new_block(&mut self) -> BlockId {
        self.layout.is_reached.push(false);
        self.code.blocks.push(Block::default())
    }

    /// Ends the current block and starts this one, unless nothing leads to it. Says whether it started.
    pub(super) fn start_block(&mut self, block: BlockId) -> bool {
        if !(self.layout.is_reached[block] || self.code.blocks[self.block].wave.falls_through()) {
            return false;
        }
        let here = self.code.insts.len() as u32;
        self.code.blocks[self.block].insts.end = here;
        self.code.blocks[block].insts = here..here;
        self.layout.order.push(block);
        (self.block, self.scc) = (block, None);
        true
    }

    /// The position of the current block's first instruction.
    pub(super) fn start_of_block(&self) -> usize {
        self.code.blocks[self.block].insts.start as usize
    }

    pub(super) fn exit_wave(&mut self, exit: WaveExit) {
        if let Some(target) = exit.target() {
            self.layout.is_reached[target] = true;
        }
        let block = &mut self.code.blocks[self.block];
        (block.wave, block.origin) = (exit, self.origin);
    }

    pub(super) fn lanes_jump(&mut self, target: BlockId) {
        self.layout.is_reached[target] = true;
        let block = &mut self.code.blocks[self.block];
        (block.lanes, block.origin) = (LaneExit::Jump(target), self.origin);
    }

    /// Starts a block that the lanes fall into.
    pub(super) fn next_block(&mut self) {
        let next = self.new_block();
        self.lanes_jump(next);
        self.start_block(next);
    }

    /// Starts a block that some of the lanes fall into, while the rest go to `other`.
    pub(super) fn split_lanes(&mut self, other: BlockId) {
        let next = self.new_block();
        self.layout.is_reached[other] = true;
        self.code.blocks[self.block].lanes = LaneExit::Branch(next, other);
        self.start_block(next);
    }

    pub(super) fn skip_if_no_lanes(&mut self, target: BlockId) {
        self.exit_wave(WaveExit::Branch(Op::SCbranchExecz, target));
    }
}
