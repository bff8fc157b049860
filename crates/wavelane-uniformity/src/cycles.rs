//! The cycle forest, irreducible cycles included, in near-linear time and linear space.
//!
//! This is Havlak's algorithm with Ramalingam's repair: an edge is looked at once, however many cycles it enters.

use std::marker::PhantomData;

use crate::Id;
use crate::graph::Graph;
use crate::tables::{Lists, NONE, Table, Tree};

/// The pseudo-cycle that holds the whole function.
pub(crate) const ROOT: u32 = 0;

#[derive(Clone, Copy)]
pub(crate) struct CycleData {
    pub header: u32,
    /// Cycles are numbered in preorder. This is one past the last descendant.
    pub end: u32,
    /// The least depth among the cycles that an edge enters by a block of this one other than its header.
    side_entry_depth: u32,
}

#[derive(Default)]
pub(crate) struct Forest {
    pub cycles: Table<CycleData>,
    pub tree: Tree,
    /// The innermost cycle of each block.
    pub innermost: Table<u32>,
    pub has_irreducible: bool,
    /// For each block, the depth of the outermost cycle that is entered by it.
    entry_depth: Table<u32>,
    own_blocks: Lists<u32>,
    search: Search,
}

/// Finds, for each block, the header of the innermost cycle that holds it and that it does not head.
#[derive(Default)]
struct Search {
    enclosing: Table<u32>,
    /// For a header, how many cycles its own holds, itself included.
    sizes: Table<u32>,
    latches: Lists<u32>,
    /// Union-find: leads to the header of the outermost cycle found so far.
    leaders: Table<u32>,
    predecessors: Lists<u32>,
    declared_loops: Table<u32>,
    stack: Vec<u32>,
}

impl Search {
    /// Returns whether there is any cycle.
    fn run(&mut self, graph: &Graph) -> bool {
        let count = graph.reachable;
        self.latches.reset(count);
        let mut found = false;
        for block in 0..count {
            for &header in graph.successors(block).iter().take_while(|&&successor| successor <= block) {
                self.latches.push(header, block);
                found = true;
            }
        }
        if !found {
            return false;
        }
        self.extend_declared_loops(graph);
        self.enclosing.reset(count, NONE);
        self.sizes.reset(count, 0);
        self.leaders.reset(count, NONE);
        self.predecessors.reset_for(count, graph.edge_count());
        for block in (0..count).rev() {
            // Only now can a header at or before `block` be a common ancestor of both ends of these edges.
            for &successor in graph.successors(block).iter().filter(|&&successor| successor > block) {
                let leader = self.leader(successor);
                self.predecessors.push(leader, block);
            }
            if !self.latches.is_empty(block) {
                self.gather(block);
            }
        }
        true
    }

    /// Every block before a declared loop's merge runs once per iteration, so it counts as a latch.
    fn extend_declared_loops(&mut self, graph: &Graph) {
        self.declared_loops.reset(graph.reachable, NONE);
        for block in 0..graph.reachable {
            let Some(construct) = graph.blocks[block].construct else { continue };
            let header = if self.latches.is_empty(construct) { self.declared_loops[construct] } else { construct };
            self.declared_loops[block] = header;
            if header != NONE {
                self.latches.push(header, block);
            }
        }
    }

    fn gather(&mut self, header: u32) {
        self.sizes[header] = 1;
        self.stack.extend(self.latches.iter(header));
        while let Some(block) = self.stack.pop() {
            let leader = self.leader(block);
            if leader != header {
                self.leaders[leader] = header;
                self.enclosing[leader] = header;
                self.sizes[header] += self.sizes[leader];
                self.stack.extend(self.predecessors.iter(leader));
            }
        }
    }

    fn leader(&mut self, mut block: u32) -> u32 {
        while let Some(above) = self.leaders.get(self.leaders[block]) {
            let next = self.leaders[block];
            if above != NONE {
                self.leaders[block] = above;
            }
            block = if above == NONE { next } else { above };
        }
        block
    }
}

impl Forest {
    pub fn build(&mut self, graph: &Graph) {
        self.innermost.reset(graph.blocks.len(), ROOT);
        self.has_irreducible = false;
        let found = self.search.run(graph);
        let headers = if found { self.search.sizes.slice(0..graph.reachable) } else { &[] };
        let count = 1 + headers.iter().filter(|&&size| size > 0).count() as u32;
        self.cycles.reset(count, CycleData { header: NONE, end: 1, side_entry_depth: NONE });
        self.tree.reset(count);
        if found {
            self.number_cycles(graph);
            self.find_entries(graph);
        }
    }

    fn number_cycles(&mut self, graph: &Graph) {
        for block in 0..graph.reachable {
            let parent = self.innermost.get(self.search.enclosing[block]).unwrap_or(ROOT);
            self.innermost[block] = parent;
            if self.search.sizes[block] > 0 {
                // Until its last child is placed, a cycle's `end` is where the next child goes.
                let cycle = self.cycles[parent].end;
                self.cycles[parent].end += self.search.sizes[block];
                self.cycles[cycle] = CycleData { header: block, end: cycle + 1, side_entry_depth: NONE };
                self.tree.attach(cycle, parent);
                self.innermost[block] = cycle;
            }
        }
    }

    fn find_entries(&mut self, graph: &Graph) {
        self.entry_depth.reset(graph.reachable, NONE);
        self.own_blocks.reset_for(self.cycles.len(), graph.reachable);
        for block in (0..graph.reachable).rev() {
            self.own_blocks.push(self.innermost[block], block);
            for &target in graph.successors(block) {
                let inner = self.innermost[target];
                let Some(entered) = self.outermost_without(inner, self.innermost[block]) else { continue };
                let depth = self.tree.depth(entered);
                self.entry_depth[target] = self.entry_depth[target].min(depth);
                let sideways = if self.cycles[inner].header == target { self.tree.parent(inner) } else { inner };
                self.lower_side_entry(sideways, depth);
            }
        }
        for cycle in (1..self.cycles.len()).rev() {
            self.lower_side_entry(self.tree.parent(cycle), self.cycles[cycle].side_entry_depth);
            self.has_irreducible |= self.is_irreducible(cycle);
        }
    }

    fn lower_side_entry(&mut self, cycle: u32, depth: u32) {
        let least = &mut self.cycles[cycle].side_entry_depth;
        *least = depth.min(*least);
    }

    #[inline]
    pub fn contains(&self, outer: u32, inner: u32) -> bool {
        outer <= inner && inner < self.cycles[outer].end
    }

    /// The outermost of `cycle` and its ancestors that does not contain `other`.
    #[inline]
    pub fn outermost_without(&self, cycle: u32, other: u32) -> Option<u32> {
        (!self.contains(cycle, other)).then(|| self.tree.highest(cycle, |above| !self.contains(above, other)))
    }

    pub fn is_irreducible(&self, cycle: u32) -> bool {
        self.cycles[cycle].side_entry_depth <= self.tree.depth(cycle)
    }

    /// Whether `block`, which lies in `cycle`, has a predecessor outside it.
    pub fn is_entry(&self, block: u32, cycle: u32) -> bool {
        self.entry_depth[block] <= self.tree.depth(cycle)
    }
}

/// A cycle of the control-flow graph. [`Cycles`] describes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cycle(pub(crate) u32);

/// The forest of a function's cycles.
///
/// A cycle is a maximal strongly connected region. Its header is the block that a depth-first search meets first, and
/// its children are the cycles that remain without the header. A loop that declares a merge also holds the blocks
/// that lead out of it to that merge.
#[derive(Clone, Copy)]
pub struct Cycles<'a, Block> {
    pub(crate) graph: &'a Graph,
    pub(crate) forest: &'a Forest,
    pub(crate) ids: PhantomData<Block>,
}

impl<'a, Block: Id> Cycles<'a, Block> {
    /// All cycles, each before its children.
    pub fn iter(self) -> impl ExactSizeIterator<Item = Cycle> {
        (1..self.forest.cycles.len()).map(Cycle)
    }

    /// The innermost cycle that holds `block`.
    pub fn innermost(self, block: Block) -> Option<Cycle> {
        real(self.forest.innermost[self.graph.number(block)?])
    }

    /// The cycle directly around `cycle`.
    pub fn parent(self, cycle: Cycle) -> Option<Cycle> {
        real(self.forest.tree.parent(cycle.0))
    }

    /// The cycles directly inside `cycle`.
    pub fn children(self, cycle: Cycle) -> impl Iterator<Item = Cycle> {
        let inside = move |child: u32| (child < self.forest.cycles[cycle.0].end).then_some(Cycle(child));
        std::iter::successors(inside(cycle.0 + 1), move |child| inside(self.forest.cycles[child.0].end))
    }

    /// 1 for an outermost cycle.
    pub fn depth(self, cycle: Cycle) -> usize {
        self.forest.tree.depth(cycle.0) as usize
    }

    /// The block at which each iteration begins.
    pub fn header(self, cycle: Cycle) -> Block {
        self.graph.id(self.forest.cycles[cycle.0].header)
    }

    /// Whether the header is the only entry.
    pub fn is_reducible(self, cycle: Cycle) -> bool {
        !self.forest.is_irreducible(cycle.0)
    }

    /// Whether `block` lies in `cycle` or one of its descendants. Takes constant time.
    pub fn contains(self, cycle: Cycle, block: Block) -> bool {
        self.innermost(block).is_some_and(|inner| self.forest.contains(cycle.0, inner.0))
    }

    /// The blocks of `cycle` and its descendants, the header first.
    pub fn blocks(self, cycle: Cycle) -> impl Iterator<Item = Block> {
        self.numbers(cycle).map(move |block| self.graph.id(block))
    }

    /// The header, then the other blocks that have a reachable predecessor outside.
    pub fn entries(self, cycle: Cycle) -> impl Iterator<Item = Block> {
        let others = self.numbers(cycle).skip(1).filter(move |&block| self.forest.is_entry(block, cycle.0));
        std::iter::once(self.header(cycle)).chain(others.map(move |block| self.graph.id(block)))
    }

    fn numbers(self, cycle: Cycle) -> impl Iterator<Item = u32> + use<'a, Block> {
        (cycle.0..self.forest.cycles[cycle.0].end).flat_map(move |inner| self.forest.own_blocks.iter(inner))
    }
}

fn real(cycle: u32) -> Option<Cycle> {
    (cycle != ROOT).then_some(Cycle(cycle))
}
