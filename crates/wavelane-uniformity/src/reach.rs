//! Which blocks all lanes reach: those that lie between no divergent branch and its post-dominator.

use crate::control::Control;
use crate::cycles::ROOT;
use crate::regions::Kind;
use crate::tables::{NONE, Table, Tree};

/// For each reachable block, a divergent branch that may keep some lanes from it.
pub(crate) fn controlling_branches(control: &Control, is_divergent: impl Fn(u32) -> bool) -> Table<Option<u32>> {
    let Control { graph, forest, regions, .. } = control;
    let divergences = divergences(control, is_divergent);

    // For each node, the divergence in its region that lasts longest. Post-dominators come in the order of their numbers.
    let mut open = Table::<Option<Divergence>>::default();
    open.reset(regions.nodes.len(), None);
    for node in 1..regions.nodes.len() {
        let Some(divergence) = longest(open[node], divergences[node]) else { continue };
        for target in regions.outgoing.iter(node).map(|link| regions.links[link].to) {
            if target < divergence.until {
                open[target] = longest(open[target], Some(divergence));
            }
        }
    }
    let blame = |node: u32| open[node].map(|divergence| divergence.branch);

    // Lanes that miss the latch are absent from the whole of the next iteration.
    let mut in_cycle = Table::default();
    in_cycle.reset(forest.cycles.len(), None);
    for cycle in 1..forest.cycles.len() {
        let from_outside = in_cycle[forest.tree.parent(cycle)].or(blame(regions.cycle_node(forest, cycle)));
        in_cycle[cycle] = from_outside.or(blame(regions.latch(cycle))).or(control.assumed[cycle]);
    }
    let mut result = Table::default();
    for block in 0..graph.reachable {
        let unmerged = control.unmerged[block].map(|(_, branch)| branch);
        result.push(blame(regions.block_nodes[block]).or(in_cycle[forest.innermost[block]]).or(unmerged));
    }
    result
}

#[derive(Clone, Copy)]
struct Divergence {
    branch: u32,
    /// The node at which the lanes are together again, or `NONE` if that is not within the iteration.
    until: u32,
}

fn longest(a: Option<Divergence>, b: Option<Divergence>) -> Option<Divergence> {
    if b.map(|b| b.until) > a.map(|a| a.until) { b } else { a }
}

/// The divergence that begins at each node. Lanes diverge at a cycle if some divergence in it outlasts an iteration.
fn divergences(control: &Control, is_divergent: impl Fn(u32) -> bool) -> Table<Option<Divergence>> {
    let Control { forest, regions, .. } = control;
    let mut post_dominators = Tree::default();
    post_dominators.reset(regions.nodes.len());
    let mut result = Table::default();
    result.reset(regions.nodes.len(), None);
    let mut torn_by = control.assumed.clone();
    let mut has_dead_end = Table::default();
    has_dead_end.reset(forest.cycles.len(), false);
    for node in (1..regions.nodes.len()).rev() {
        let data = regions.nodes[node];
        let inner = forest.innermost[data.block];
        let (branch, loses_lanes) = match data.kind {
            Kind::Block => (is_divergent(data.block).then_some(data.block), regions.outgoing.is_empty(node)),
            Kind::Cycle => (torn_by[inner], has_dead_end[inner] || regions.outgoing.is_empty(node)),
            Kind::Latch | Kind::Exit => (None, false),
        };
        has_dead_end[data.region] |= loses_lanes;
        let targets = regions.outgoing.iter(node).map(|link| regions.links[link].to);
        let common = targets.reduce(|a, b| post_dominators.common_ancestor(a, b));
        let join = common.filter(|&join| !loses_lanes && regions.nodes[join].kind != Kind::Exit);
        post_dominators.attach(node, join.unwrap_or(0));
        if let Some(branch) = branch {
            result[node] = Some(Divergence { branch, until: join.unwrap_or(NONE) });
            if join.is_none() && data.region != ROOT {
                torn_by[data.region] = Some(branch);
            }
        }
    }
    result
}
