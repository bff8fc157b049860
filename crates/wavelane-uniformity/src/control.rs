//! What divergent branches do to convergence: joins, divergent exits, and the places where convergence is unknown.

use std::sync::OnceLock;

use crate::Context;
use crate::cfg::CfgOf;
use crate::cycles::{Forest, ROOT};
use crate::dominators::Dominators;
use crate::graph::Graph;
use crate::joins::{Event, Joins};
use crate::regions::{Kind, Node, Place, Regions};
use crate::tables::{NONE, Table};

/// A consequence for values. `branch` is the block to blame.
#[derive(Clone, Copy)]
pub(crate) enum Effect {
    /// Phis must bring the same value along this link as along the others so marked.
    Joined { link: u32, branch: u32 },
    /// The convergence in this cycle depends on the choice of its header.
    Assumed { cycle: u32 },
    /// Lanes may execute this block in several groups, and reconverge later.
    Unmerged { block: u32, branch: u32 },
}

#[derive(Default)]
pub(crate) struct Control {
    pub graph: Graph,
    pub forest: Forest,
    pub regions: Regions,
    pub joins: Joins,
    pub effects: Vec<Effect>,
    /// For a cycle that is assumed divergent, the branch to blame.
    pub assumed: Table<Option<u32>>,
    /// For a block that lanes may execute in several groups: the construct that gathers them, and the branch to blame.
    pub unmerged: Table<Option<(u32, u32)>>,
    /// For each cycle, the innermost of it and its ancestors that has a divergent exit, or the root.
    nearest_divergent: Table<u32>,
    dominators: OnceLock<Dominators>,
    stack: Vec<u32>,
}

impl Control {
    pub fn read(&mut self, context: &impl Context, work_limit: usize) {
        self.graph.read(&CfgOf(context));
        self.forest.build(&self.graph);
        self.regions.build(&self.graph, &self.forest);
        self.joins.reset(&self.forest, &self.regions, work_limit);
        self.assumed.reset(self.forest.cycles.len(), None);
        self.unmerged.reset(self.graph.reachable, None);
        self.dominators.take();
    }

    pub fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(&self.graph))
    }

    pub fn diverge_at_branch(&mut self, block: u32) {
        self.joins.diverge_at_branch(&self.regions, block);
        self.interpret_events();
    }

    pub fn diverge_at_next_cycle(&mut self) -> Option<u32> {
        let cycle = self.joins.diverge_at_next_cycle(&self.forest, &self.regions);
        self.interpret_events();
        cycle
    }

    fn interpret_events(&mut self) {
        while let Some(event) = self.joins.events.pop() {
            match event {
                Event::Link { link, branch } => self.effects.push(Effect::Joined { link, branch }),
                Event::Join { node, origin, branch } => {
                    self.check_declared(node, branch);
                    if self.forest.has_irreducible {
                        self.check_entry_from_outside(node, branch);
                        self.check_entry_from_inside(node, origin, branch);
                    }
                }
                Event::Exit { link, branch } => {
                    let link = self.regions.links[link];
                    self.check_declared(link.to, branch);
                    if self.forest.has_irreducible && self.could_be_reheaded(link.from) {
                        self.check_entry_from_inside(link.to, None, branch);
                    }
                }
            }
        }
    }

    /// Whether another choice of headers could break up the cycle that `node` stands for. A loop with two ways into its
    /// header may be entered by one, and become part of a larger cycle that closes through the other.
    fn could_be_reheaded(&self, node: u32) -> bool {
        let Node { block, region, .. } = self.regions.nodes[node];
        self.forest.is_irreducible(self.forest.innermost[block])
            || self.forest.is_entry(block, region)
            || self.regions.incoming.iter(node).nth(1).is_some()
    }

    /// Diverged lanes that meet in an irreducible cycle may have come in by different entries.
    fn check_entry_from_outside(&mut self, join: u32, branch: u32) {
        let node = self.regions.nodes[join];
        let cycle = self.forest.innermost[node.block];
        if node.kind == Kind::Cycle && self.forest.is_irreducible(cycle) {
            self.assume(cycle, branch);
        }
    }

    /// Inside an irreducible cycle, diverged lanes may pass an entry before they meet, unless a dominator rules it out.
    fn check_entry_from_inside(&mut self, join: u32, origin: Option<u32>, branch: u32) {
        let node = self.regions.nodes[join];
        let mut cycle = node.region;
        if !self.forest.is_irreducible(cycle) {
            return;
        }
        let origin = origin.map(|origin| self.regions.nodes[origin].block);
        if origin.is_some_and(|origin| self.dominators().strictly_dominates(origin, node.block)) {
            return;
        }
        let mut failing = None;
        while cycle != ROOT && !self.dominators().strictly_dominates(self.forest.cycles[cycle].header, node.block) {
            if !self.joins.spend(1) {
                cycle = self.forest.tree.ancestor_at(cycle, 1);
            }
            failing = Some(cycle);
            cycle = self.forest.tree.parent(cycle);
        }
        if let Some(cycle) = failing {
            self.assume(cycle, branch);
        }
    }

    fn assume(&mut self, outer: u32, branch: u32) {
        let mut cycle = outer;
        while cycle < self.forest.cycles[outer].end {
            if self.assumed[cycle].is_some() {
                cycle = self.forest.cycles[cycle].end;
                continue;
            }
            self.assumed[cycle] = Some(branch);
            self.effects.push(Effect::Assumed { cycle });
            cycle += 1;
        }
        self.joins.scatter(outer, branch);
    }

    /// Inside a construct, lanes that reach an undeclared block separately may stay apart until its merge.
    fn check_declared(&mut self, join: u32, branch: u32) {
        let node = self.regions.nodes[join];
        let block = self.graph.blocks[node.block];
        let Some(construct) = block.construct.filter(|_| node.kind != Kind::Latch && !block.is_declared_join) else {
            return;
        };
        self.stack.push(node.block);
        while let Some(block) = self.stack.pop() {
            let is_inside = self.graph.blocks[block].construct >= Some(construct);
            if is_inside && self.unmerged[block].map_or(NONE, |(earlier, _)| earlier) > construct {
                if self.unmerged[block].replace((construct, branch)).is_none() {
                    self.effects.push(Effect::Unmerged { block, branch });
                }
                self.stack.extend(self.graph.successors(block));
            }
        }
    }

    /// Prepares [`Control::left_apart`], once nothing changes any more.
    pub fn settle(&mut self) {
        self.nearest_divergent.reset(self.forest.cycles.len(), ROOT);
        for cycle in 1..self.forest.cycles.len() {
            let inherited = self.nearest_divergent[self.forest.tree.parent(cycle)];
            self.nearest_divergent[cycle] = if self.joins.exits[cycle].branch.is_some() { cycle } else { inherited };
        }
    }

    /// The outermost of `home` and its ancestors that the lanes at `place` may have left in different iterations.
    pub fn left_apart(&self, home: u32, place: Place) -> Option<u32> {
        let (region, nearest) = (self.regions.nodes[place.node].region, self.nearest_divergent[home]);
        let left = self.forest.outermost_without(nearest, region)?;
        if self.joins.mixes_iterations(left, self.regions.passage(&self.forest, left, place)) {
            return Some(left);
        }
        (nearest != left).then(|| self.forest.tree.highest(nearest, |above| self.nearest_divergent[above] > left))
    }
}
