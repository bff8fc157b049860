//! The dominator tree, by Georgiadis's Semi-NCA. Jump pointers keep its second phase from being quadratic.

use std::marker::PhantomData;

use crate::Id;
use crate::graph::Graph;
use crate::tables::{Lists, NONE, Table, Tree};

pub(crate) struct Dominators {
    tree: Tree,
    /// Each block's range in a preorder of the tree.
    ranges: Table<(u32, u32)>,
}

impl Dominators {
    pub fn new(graph: &Graph) -> Self {
        let count = graph.reachable;
        let semidominators = semidominators(graph);
        let mut tree = Tree::default();
        tree.reset(count);
        for block in 1..count {
            let is_below = |above: u32| graph.blocks[above].preorder > semidominators[graph.blocks[block].preorder];
            let parent = graph.blocks[block].parent;
            tree.attach(block, if is_below(parent) { tree.parent(tree.highest(parent, is_below)) } else { parent });
        }
        // The second field counts a subtree's blocks, then runs from its start to its end as children are placed.
        let mut ranges = Table::default();
        ranges.reset(count, (0, 1));
        for block in (1..count).rev() {
            ranges[tree.parent(block)].1 += ranges[block].1;
        }
        if count > 0 {
            ranges[0] = (0, 1);
        }
        for block in 1..count {
            let start = ranges[tree.parent(block)].1;
            ranges[tree.parent(block)].1 += ranges[block].1;
            ranges[block] = (start, start + 1);
        }
        Self { tree, ranges }
    }

    pub fn dominates(&self, a: u32, b: u32) -> bool {
        let (start, end) = self.ranges[a];
        (start..end).contains(&self.ranges[b].0)
    }

    pub fn strictly_dominates(&self, a: u32, b: u32) -> bool {
        a != b && self.dominates(a, b)
    }
}

/// Indices and results are preorder numbers.
fn semidominators(graph: &Graph) -> Table<u32> {
    let count = graph.reachable;
    let mut predecessors = Lists::default();
    predecessors.reset_for(count, graph.edge_count());
    // For each block, an ancestor, and the least semidominator on the path up to it.
    let mut paths = Table::default();
    paths.reset(count, (0, NONE));
    for block in 0..count {
        let data = graph.blocks[block];
        paths[data.preorder].0 = graph.blocks[data.parent].preorder;
        for &successor in graph.successors(block) {
            predecessors.push(graph.blocks[successor].preorder, data.preorder);
        }
    }
    let mut result = Table::default();
    result.reset(count, 0);
    for block in (1..count).rev() {
        let mut least = NONE;
        for mut walker in predecessors.iter(block) {
            while walker > block {
                let (above, label) = paths[walker];
                if above > block {
                    paths[walker] = (paths[above].0, label.min(paths[above].1));
                }
                least = least.min(paths[walker].1);
                walker = paths[walker].0;
            }
            if walker < block {
                least = least.min(walker);
            }
        }
        result[block] = least;
        paths[block].1 = least;
    }
    result
}

/// Which blocks lie on every path from the entry to which others. Unreachable blocks are not in the tree.
#[derive(Clone, Copy)]
pub struct DominatorTree<'a, Block> {
    pub(crate) graph: &'a Graph,
    pub(crate) dominators: &'a Dominators,
    pub(crate) ids: PhantomData<Block>,
}

impl<Block: Id> DominatorTree<'_, Block> {
    /// Whether a path leads from the entry to `block`.
    pub fn is_reachable(self, block: Block) -> bool {
        self.graph.reachable_number(block).is_some()
    }

    /// The parent of `block` in the tree.
    pub fn immediate_dominator(self, block: Block) -> Option<Block> {
        let block = self.graph.reachable_number(block).filter(|&block| block > 0)?;
        Some(self.graph.id(self.dominators.tree.parent(block)))
    }

    /// Whether both are reachable and `a` is `b` or its ancestor. Takes constant time.
    pub fn dominates(self, a: Block, b: Block) -> bool {
        let numbers = self.graph.reachable_number(a).zip(self.graph.reachable_number(b));
        numbers.is_some_and(|(a, b)| self.dominators.dominates(a, b))
    }
}
