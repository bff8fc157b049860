//! Predecessors, loops and dominators, worked out from the blocks' exits.

use std::ops::Range;

use index_vec::IndexVec;
use wavelane_uniformity::{Cfg, ControlFlow};

use super::{BlockId, Class, Code, Inst, LaneExit};

/// One of the two control-flow graphs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edges {
    Lane,
    Wave,
}

impl Edges {
    /// The graph along which values of a class must be kept.
    pub fn of(class: Class) -> Self {
        if class == Class::Vector { Self::Lane } else { Self::Wave }
    }
}

impl Code {
    pub fn successors(&self, block: BlockId, edges: Edges) -> impl Iterator<Item = BlockId> + use<> {
        let exits = &self.blocks[block];
        let pair = match (edges, exits.lanes) {
            (Edges::Wave, _) => [exits.wave.falls_through().then_some(block + 1), exits.wave.target()],
            (Edges::Lane, LaneExit::None) => [None, None],
            (Edges::Lane, LaneExit::Jump(target)) => [Some(target), None],
            (Edges::Lane, LaneExit::Branch(first, second)) => [Some(first), Some(second)],
        };
        pair.into_iter().flatten()
    }

    /// The instructions over which the arrays hold their VGPRs: from the first access to the last, with the loops that
    /// those lie in.
    pub fn array_extent(&self) -> Option<Range<u32>> {
        let is_access = |inst: &Inst| [inst.defs[0].class, inst.srcs[0].class].contains(&Class::Array);
        let insts = if self.array_words > 0 { &self.insts[..] } else { &[] };
        let accesses = insts.iter().position(is_access)? as u32..insts.iter().rposition(is_access)? as u32 + 1;
        let loops = self.blocks.iter_enumerated().filter_map(|(id, latch)| {
            let header = latch.wave.target().filter(|&header| header <= id)?;
            Some(self.blocks[header].insts.start..latch.insts.end)
        });
        let met = loops.filter(|body| body.start < accesses.end && accesses.start < body.end);
        Some(met.fold(accesses.clone(), |extent, body| extent.start.min(body.start)..extent.end.max(body.end)))
    }
}

#[derive(Clone, Debug, Default)]
struct Node {
    /// By [`Edges`], in [`Flow::predecessors`].
    predecessors: [Range<u32>; 2],
    /// For a loop's header, the loop's last block.
    latch: Option<BlockId>,
    /// The header of the innermost loop that it lies in.
    header: Option<BlockId>,
    loop_depth: u32,
}

#[derive(Debug, Default)]
pub struct Flow {
    nodes: IndexVec<BlockId, Node>,
    predecessors: Vec<BlockId>,
    open_loops: Vec<BlockId>,
}

impl Flow {
    pub fn compute(&mut self, code: &Code) {
        self.nodes.clear();
        self.nodes.resize(code.blocks.len(), Node::default());
        self.predecessors.clear();
        self.find_predecessors(code, Edges::Lane);
        self.find_predecessors(code, Edges::Wave);
        self.open_loops.clear();
        for block in code.blocks.indices() {
            while self.open_loops.pop_if(|header| self.nodes[*header].latch < Some(block)).is_some() {}
            let latch = self.predecessors(block, Edges::Wave).last().copied().filter(|&last| last >= block);
            self.open_loops.extend(latch.map(|_| block));
            let node = &mut self.nodes[block];
            (node.latch, node.header) = (latch, self.open_loops.last().copied());
            node.loop_depth = self.open_loops.len() as u32;
        }
    }

    fn find_predecessors(&mut self, code: &Code, edges: Edges) {
        let all = || code.blocks.indices().flat_map(|from| code.successors(from, edges).map(move |to| (from, to)));
        all().for_each(|(_, to)| self.nodes[to].predecessors[edges as usize].end += 1);
        let mut next = self.predecessors.len() as u32;
        for node in &mut self.nodes {
            let count = std::mem::replace(&mut node.predecessors[edges as usize], next..next).end;
            next += count;
        }
        self.predecessors.resize(next as usize, BlockId::ENTRY);
        all().for_each(|(from, to)| {
            let range = &mut self.nodes[to].predecessors[edges as usize];
            self.predecessors[range.end as usize] = from;
            range.end += 1;
        });
    }

    /// In program order.
    #[inline]
    pub fn predecessors(&self, block: BlockId, edges: Edges) -> &[BlockId] {
        &self.predecessors[super::indices(&self.nodes[block].predecessors[edges as usize])]
    }

    /// The last block of the loop that starts at `header`, if one does.
    #[inline]
    pub fn latch(&self, header: BlockId) -> Option<BlockId> {
        self.nodes[header].latch
    }

    /// The header of the innermost loop that holds the block.
    pub fn header(&self, block: BlockId) -> Option<BlockId> {
        self.nodes[block].header
    }

    #[inline]
    pub fn loop_depth(&self, block: BlockId) -> u32 {
        self.nodes[block].loop_depth
    }

    /// Whether every loop that holds `earlier` holds `later` too.
    pub fn stays_in_loops_of(&self, earlier: BlockId, later: BlockId) -> bool {
        self.nodes[earlier].header.is_none_or(|header| Some(later) <= self.nodes[header].latch)
    }
}

/// The dominator tree of one of the graphs.
pub struct Dominance(ControlFlow<BlockId>);

impl Dominance {
    pub fn new(code: &Code, edges: Edges) -> Self {
        Self(ControlFlow::new(&Graph { code, edges }))
    }

    pub fn parent(&self, block: BlockId) -> Option<BlockId> {
        self.0.dominators().immediate_dominator(block)
    }

    /// A block dominates itself, even if the graph does not reach it.
    pub fn dominates(&self, earlier: BlockId, later: BlockId) -> bool {
        earlier == later || self.0.dominators().dominates(earlier, later)
    }
}

struct Graph<'a> {
    code: &'a Code,
    edges: Edges,
}

impl Cfg for Graph<'_> {
    type Block = BlockId;

    fn blocks(&self) -> impl Iterator<Item = BlockId> {
        self.code.blocks.indices()
    }

    fn successors(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        self.code.successors(block, self.edges)
    }
}
