//! Lets a backward walk over one of the graphs skip many blocks at once, by climbing the dominator tree.

use index_vec::IndexVec;

use crate::machine::{BlockId, Code, Dominance, Edges};

/// With Myers's skew-binary jump pointers, a search among a block's ancestors takes logarithmic time.
#[derive(Clone, Copy)]
struct Node {
    parent: BlockId,
    jump: BlockId,
    depth: u32,
}

pub struct Shortcuts(IndexVec<BlockId, Node>);

impl Shortcuts {
    pub fn new(code: &Code, edges: Edges) -> Self {
        let (dominance, mut nodes) = (Dominance::new(code, edges), IndexVec::<BlockId, Node>::new());
        for block in code.blocks.indices() {
            let node = dominance.parent(block).map_or(Node { parent: block, jump: block, depth: 0 }, |parent| {
                let (near, middle) = (nodes[parent], nodes[nodes[parent].jump]);
                let are_equal_strides = near.depth - middle.depth == middle.depth - nodes[middle.jump].depth;
                Node { parent, jump: if are_equal_strides { middle.jump } else { parent }, depth: near.depth + 1 }
            });
            nodes.push(node);
        }
        Self(nodes)
    }

    /// The first block, from `earliest` on, that dominates `block`.
    pub fn first_dominator(&self, mut block: BlockId, earliest: BlockId) -> BlockId {
        loop {
            let Node { parent, jump, .. } = self.0[block];
            match [jump, parent].into_iter().find(|&above| earliest <= above && above < block) {
                Some(above) => block = above,
                None => return block,
            }
        }
    }
}
