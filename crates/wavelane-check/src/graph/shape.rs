//! The order of a function's blocks, and their dominators.

use wavelane_spirv::raw;
use wavelane_uniformity::{Cfg, ControlFlow};

use super::{BlockId, Function};

/// The indices of the blocks that can be reached, for a function that declares no structure.
pub(super) fn reverse_post_order(function: raw::Function<'_>) -> Vec<u32> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; function.block_count()]);
    let mut stack = vec![(0, false)];
    while let Some((block, is_finished)) = stack.pop() {
        if is_finished {
            order.push(block);
        } else if !std::mem::replace(&mut is_seen[block as usize], true) {
            stack.push((block, true));
            stack.extend(function.block(block).successors().iter().map(|&next| (next, false)));
        }
    }
    order.reverse();
    order
}

/// The dominator tree. A block's parent has a lower number than the block.
pub(super) struct Dominators {
    parents: Vec<Option<BlockId>>,
    /// By block: its position in a preorder of the tree, and the size of its subtree.
    spans: Vec<(u32, u32)>,
    preorder: Vec<BlockId>,
}

impl Dominators {
    pub fn new(function: &Function) -> Self {
        let flow = ControlFlow::new(function);
        let parents: Vec<_> = (0..=function.exit()).map(|it| flow.dominators().immediate_dominator(it)).collect();
        let children = || (0..parents.len()).filter_map(|block| Some((block, parents[block]? as usize)));
        let mut spans = vec![(u32::MAX, 1); parents.len()];
        children().rev().for_each(|(block, parent)| spans[parent].1 += spans[block].1);
        spans[0].0 = 0;
        let (mut preorder, mut placed) = (vec![0; spans[0].1 as usize], vec![1; parents.len()]);
        for (block, parent) in children() {
            spans[block].0 = spans[parent].0 + placed[parent];
            placed[parent] += spans[block].1;
            preorder[spans[block].0 as usize] = block as BlockId;
        }
        Self { parents, spans, preorder }
    }

    pub fn parent(&self, block: BlockId) -> Option<BlockId> {
        self.parents[block as usize]
    }

    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        let (start, size) = self.spans[a as usize];
        self.spans[b as usize].0.wrapping_sub(start) < size
    }

    pub fn preorder(&self) -> impl Iterator<Item = BlockId> {
        self.preorder.iter().copied()
    }
}

impl Cfg for Function {
    type Block = BlockId;

    fn blocks(&self) -> impl Iterator<Item = BlockId> {
        0..=self.exit()
    }

    fn successors(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        self.block(block).successors.iter().copied()
    }
}
