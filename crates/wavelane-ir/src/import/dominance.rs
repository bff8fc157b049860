//! Whether a definition dominates the block being read, in one look-up.
//!
//! Blocks come in an order in which every edge but a back edge goes forward, so a block's immediate dominator is known
//! when it is reached. The chain of dominators of the current block is kept marked.

/// One visit to a block. Each inlined copy of a function has its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Node(u32);

impl Node {
    /// Stands for what is outside all functions.
    pub const ROOT: Node = Node(0);
}

#[derive(Debug, Default)]
pub(super) struct Dominance {
    parents: Vec<Node>,
    marked: Vec<bool>,
    here: Node,
    /// How many steps have been taken along chains since it was last asked.
    steps: usize,
}

impl Dominance {
    pub fn clear(&mut self) {
        self.parents.clear();
        self.marked.clear();
        (self.here, self.steps) = (Node::ROOT, 0);
        self.add_below_here();
    }

    #[inline]
    pub fn here(&self) -> Node {
        self.here
    }

    #[inline]
    pub fn dominates_here(&self, node: Node) -> bool {
        self.marked[node.0 as usize]
    }

    /// The nearest node that dominates both `node` and the current block.
    #[inline]
    pub fn common_with_here(&mut self, mut node: Node) -> Node {
        while !self.dominates_here(node) {
            node = self.parents[node.0 as usize];
            self.steps += 1;
        }
        node
    }

    /// Goes on to a new block, whose immediate dominator is `parent`, and tells how much walking there has been.
    #[inline]
    pub fn enter(&mut self, parent: Node) -> usize {
        self.move_to(parent);
        self.add_below_here();
        std::mem::take(&mut self.steps)
    }

    #[inline]
    pub fn move_to(&mut self, node: Node) {
        let common = self.common_with_here(node);
        for (mut link, marked) in [(self.here, false), (node, true)] {
            while link != common {
                self.marked[link.0 as usize] = marked;
                link = self.parents[link.0 as usize];
            }
        }
        self.here = node;
    }

    #[inline]
    fn add_below_here(&mut self) {
        self.parents.push(self.here);
        self.here = Node(self.marked.len() as u32);
        self.marked.push(true);
    }
}
