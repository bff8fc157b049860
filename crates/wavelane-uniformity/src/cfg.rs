//! Dominators and cycles of a bare graph, for callers that need no verdicts.

use std::marker::PhantomData;
use std::sync::OnceLock;

use crate::cycles::Forest;
use crate::dominators::Dominators;
use crate::graph::Graph;
use crate::{Context, Cycles, DominatorTree, Id, Merge};

/// A control-flow graph: the part of a [`Context`] that dominators and cycles depend on.
pub trait Cfg {
    /// A basic block.
    type Block: Id;

    /// All blocks, each once and the entry first. Unreachable ones are allowed.
    fn blocks(&self) -> impl Iterator<Item = Self::Block>;

    /// Where control may go next.
    fn successors(&self, block: Self::Block) -> impl Iterator<Item = Self::Block>;

    /// The merge that a header block declares, as in [`Context::merge`]. It matters only to cycles.
    fn merge(&self, _header: Self::Block) -> Option<Merge<Self::Block>> {
        None
    }
}

/// A context's graph. With a blanket impl instead, `context.blocks()` would be ambiguous where both traits are in scope.
pub(crate) struct CfgOf<'a, C>(pub &'a C);

impl<C: Context> Cfg for CfgOf<'_, C> {
    type Block = C::Block;

    #[inline]
    fn blocks(&self) -> impl Iterator<Item = C::Block> {
        self.0.blocks()
    }

    #[inline]
    fn successors(&self, block: C::Block) -> impl Iterator<Item = C::Block> {
        self.0.successors(block)
    }

    #[inline]
    fn merge(&self, header: C::Block) -> Option<Merge<C::Block>> {
        self.0.merge(header)
    }
}

/// The dominators and cycles of a [`Cfg`]. It does not borrow the graph.
///
/// ```
/// use wavelane_uniformity::{Cfg, ControlFlow};
///
/// struct Edges(&'static [&'static [usize]]);
///
/// impl Cfg for Edges {
///     type Block = usize;
///     fn blocks(&self) -> impl Iterator<Item = usize> { 0..self.0.len() }
///     fn successors(&self, block: usize) -> impl Iterator<Item = usize> { self.0[block].iter().copied() }
/// }
///
/// let flow = ControlFlow::new(&Edges(&[&[1], &[2, 3], &[1], &[]]));
/// assert_eq!(flow.dominators().immediate_dominator(3), Some(1));
/// let cycle = flow.cycles().innermost(2).unwrap();
/// assert_eq!(flow.cycles().header(cycle), 1);
/// ```
pub struct ControlFlow<Block> {
    graph: Graph,
    dominators: OnceLock<Dominators>,
    forest: OnceLock<Forest>,
    ids: PhantomData<Block>,
}

impl<Block: Id> ControlFlow<Block> {
    /// Copies the graph.
    pub fn new(cfg: &impl Cfg<Block = Block>) -> Self {
        let mut graph = Graph::default();
        graph.read(cfg);
        Self { graph, dominators: OnceLock::new(), forest: OnceLock::new(), ids: PhantomData }
    }

    /// The dominator tree. It is built on first use.
    pub fn dominators(&self) -> DominatorTree<'_, Block> {
        let dominators = self.dominators.get_or_init(|| Dominators::new(&self.graph));
        DominatorTree { graph: &self.graph, dominators, ids: PhantomData }
    }

    /// The cycle forest. It is built on first use.
    pub fn cycles(&self) -> Cycles<'_, Block> {
        let forest = self.forest.get_or_init(|| {
            let mut forest = Forest::default();
            forest.build(&self.graph);
            forest
        });
        Cycles { graph: &self.graph, forest, ids: PhantomData }
    }
}
