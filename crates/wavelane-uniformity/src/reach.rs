//! Which blocks all lanes reach: those that lie between no divergent branch and its post-dominator.

use crate::control::Control;
use crate::cycles::ROOT;
use crate::regions::Kind;
use crate::tables::{NONE, Table, Tree};

/// For each reachable block, a divergent branch that may keep some lanes from it.
pub(crate) fn parting_branches(control: &Control, is_divergent: impl Fn(u32) -> bool) -> Table<Option<u32>> {
    let Control { graph, forest, regions, .. } = control;
    let partings = partings(control, is_divergent);

    // For each node, the parting in its region that lasts longest. Post-dominators come in the order of their numbers.
    let mut open = Table::<Option<Parting>>::default();
    open.reset(regions.nodes.len(), None);
    for node in 1..regions.nodes.len() {
        let Some(parting) = longest(open[node], partings[node]) else { continue };
        for target in regions.outgoing.iter(node).map(|link| regions.links[link].to) {
            if target < parting.until {
                open[target] = longest(open[target], Some(parting));
            }
        }
    }
    let blame = |node: u32| open[node].map(|parting| parting.branch);

    // Lanes that miss the latch are absent from the whole of the next trip.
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
struct Parting {
    branch: u32,
    /// The node at which the lanes are together again, or `NONE` if that is not within the trip.
    until: u32,
}

fn longest(a: Option<Parting>, b: Option<Parting>) -> Option<Parting> {
    if b.map(|b| b.until) > a.map(|a| a.until) { b } else { a }
}

/// The parting that begins at each node. A cycle parts lanes if some parting in it outlasts a trip.
fn partings(control: &Control, is_divergent: impl Fn(u32) -> bool) -> Table<Option<Parting>> {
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
        let meeting = common.filter(|&meeting| !loses_lanes && regions.nodes[meeting].kind != Kind::Exit);
        post_dominators.attach(node, meeting.unwrap_or(0));
        if let Some(branch) = branch {
            result[node] = Some(Parting { branch, until: meeting.unwrap_or(NONE) });
            if meeting.is_none() && data.region != ROOT {
                torn_by[data.region] = Some(branch);
            }
        }
    }
    result
}
