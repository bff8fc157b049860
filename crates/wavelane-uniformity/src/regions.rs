//! The function as one acyclic graph for each cycle, which describes one iteration.
//!
//! A region's nodes are the cycle's own blocks, one node for each child cycle, a *latch* that receives the edges back
//! to the header, and an *exit*. An edge of the function *lands* in the innermost region that holds both its ends. If
//! it leaves cycles on the way, it also has a link to the exit of the first, and all edges that pass right through a
//! region share one link there. So the regions together are linear in the size of the function, however deep the nest.

use crate::cycles::{Forest, ROOT};
use crate::graph::Graph;
use crate::tables::{Lists, NONE, Table, Tree};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Block,
    Cycle,
    Latch,
    Exit,
}

#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub kind: Kind,
    /// The block, or the header of the cycle that the node stands for or ends.
    pub block: u32,
    pub region: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub from: u32,
    pub to: u32,
    /// For an edge that lands from a cycle, the link by which it reached that cycle's exit.
    pub gate: u32,
    /// For a link to an exit, whether some edge along it leaves the parent cycle too.
    pub goes_further: bool,
}

#[derive(Clone, Copy)]
struct CycleLinks {
    /// The depth of the outermost cycle that an edge from this one leaves.
    exit_depth: u32,
    /// The link to the parent's exit.
    further: u32,
}

/// Where a value is read: in a block's node or, by a phi, on a link out of `node`.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub node: u32,
    pub link: Option<u32>,
}

/// What lanes pass on the way from a cycle to a place after it.
#[derive(Clone, Copy)]
pub(crate) enum Passage {
    Link(u32),
    /// The node that the cycle's node immediately dominates.
    Node(u32),
    /// The cycle does not dominate the place, which breaks SSA form.
    Unknown,
}

/// Node 0 is a root above all regions. Within a region, links lead to higher numbers.
#[derive(Default)]
pub(crate) struct Regions {
    pub nodes: Table<Node>,
    pub links: Table<Link>,
    pub outgoing: Lists<u32>,
    pub incoming: Lists<u32>,
    /// Dominators within a region. Latches and exits hang from the root, so they are in every frontier that leads there.
    pub dominators: Tree,
    pub block_nodes: Table<u32>,
    /// The link on which each edge lands.
    pub landings: Table<u32>,
    first_latch: u32,
    cycles: Table<CycleLinks>,
}

impl Regions {
    pub fn build(&mut self, graph: &Graph, forest: &Forest) {
        self.add_nodes(graph, forest);
        let most_links = 2 * graph.edge_count() + forest.cycles.len();
        self.links.clear_for(most_links);
        self.landings.clear_for(graph.edge_count());
        self.outgoing.reset_for(self.nodes.len(), most_links);
        self.incoming.reset_for(self.nodes.len(), most_links);
        self.add_further_links(graph, forest);
        for block in 0..graph.reachable {
            for &target in graph.successors(block) {
                let link = self.add_edge(forest, block, target);
                self.landings.push(link);
            }
        }
        self.dominators.reset(self.nodes.len());
        for node in 1..self.nodes.len() {
            let sources = self.incoming.iter(node).map(|link| self.links[link].from);
            let common = || sources.reduce(|a, b| self.dominators.common_ancestor(a, b));
            let parent = (node < self.first_latch).then(common).flatten().unwrap_or(0);
            self.dominators.attach(node, parent);
        }
    }

    fn add_nodes(&mut self, graph: &Graph, forest: &Forest) {
        self.nodes.clear_for(graph.reachable + 3 * forest.cycles.len());
        self.nodes.push(Node { kind: Kind::Exit, block: NONE, region: ROOT });
        self.block_nodes.clear_for(graph.reachable);
        for block in 0..graph.reachable {
            let region = forest.innermost[block];
            if forest.cycles[region].header == block {
                self.nodes.push(Node { kind: Kind::Cycle, block, region: forest.tree.parent(region) });
            }
            let node = self.nodes.push(Node { kind: Kind::Block, block, region });
            self.block_nodes.push(node);
        }
        self.first_latch = self.nodes.len();
        for region in 1..forest.cycles.len() {
            for kind in [Kind::Latch, Kind::Exit] {
                self.nodes.push(Node { kind, block: forest.cycles[region].header, region });
            }
        }
    }

    fn add_further_links(&mut self, graph: &Graph, forest: &Forest) {
        self.cycles.reset(forest.cycles.len(), CycleLinks { exit_depth: NONE, further: NONE });
        for block in 0..graph.reachable {
            let cycle = forest.innermost[block];
            if cycle == ROOT {
                continue;
            }
            for &target in graph.successors(block) {
                if let Some(left) = forest.outermost_without(cycle, forest.innermost[target]) {
                    self.lower_exit_depth(cycle, forest.tree.depth(left));
                }
            }
        }
        for cycle in (1..forest.cycles.len()).rev() {
            let (parent, depth) = (forest.tree.parent(cycle), self.cycles[cycle].exit_depth);
            if depth <= forest.tree.depth(parent) {
                self.lower_exit_depth(parent, depth);
                let goes_further = depth < forest.tree.depth(parent);
                self.cycles[cycle].further = self.add_exit(self.cycle_node(forest, cycle), goes_further);
            }
        }
    }

    fn lower_exit_depth(&mut self, cycle: u32, depth: u32) {
        let least = &mut self.cycles[cycle].exit_depth;
        *least = depth.min(*least);
    }

    fn add_edge(&mut self, forest: &Forest, source: u32, target: u32) -> u32 {
        let (inner, target_cycle) = (forest.innermost[source], forest.innermost[target]);
        let to = match forest.outermost_without(target_cycle, inner) {
            Some(entered) => self.cycle_node(forest, entered),
            None if target <= source => self.latch(target_cycle),
            None => self.block_nodes[target],
        };
        let (mut from, mut gate) = (self.block_nodes[source], NONE);
        if let Some(left) = forest.outermost_without(inner, target_cycle) {
            gate = self.add_exit(from, left != inner);
            if left != inner {
                gate = self.cycles[forest.tree.ancestor_at(inner, forest.tree.depth(left) + 1)].further;
            }
            from = self.cycle_node(forest, left);
        }
        self.add_link(Link { from, to, gate, goes_further: false })
    }

    fn add_exit(&mut self, from: u32, goes_further: bool) -> u32 {
        self.add_link(Link { from, to: self.latch(self.nodes[from].region) + 1, gate: NONE, goes_further })
    }

    #[inline(always)]
    fn add_link(&mut self, link: Link) -> u32 {
        let index = self.links.push(link);
        self.outgoing.push(link.from, index);
        self.incoming.push(link.to, index);
        index
    }

    /// The node of `cycle` in its parent's region.
    pub fn cycle_node(&self, forest: &Forest, cycle: u32) -> u32 {
        self.block_nodes[forest.cycles[cycle].header] - 1
    }

    pub fn latch(&self, cycle: u32) -> u32 {
        self.first_latch + 2 * (cycle - 1)
    }

    #[inline]
    pub fn in_block(&self, block: u32) -> Place {
        Place { node: self.block_nodes[block], link: None }
    }

    #[inline]
    pub fn on_edge(&self, edge: u32) -> Place {
        let link = self.landings[edge];
        Place { node: self.links[link].from, link: Some(link) }
    }

    /// How lanes get from the cycle `left` to `place`, which lies outside it but inside its parent.
    pub fn passage(&self, forest: &Forest, left: u32, place: Place) -> Passage {
        let start = self.cycle_node(forest, left);
        let entered = forest.outermost_without(self.nodes[place.node].region, left);
        let node = entered.map_or(place.node, |cycle| self.cycle_node(forest, cycle));
        if let Some(link) = place.link.filter(|_| node == start) {
            return Passage::Link(link);
        }
        let first = self.dominators.ancestor_at(node, self.dominators.depth(start) + 1);
        if self.dominators.parent(first) == start { Passage::Node(first) } else { Passage::Unknown }
    }
}
