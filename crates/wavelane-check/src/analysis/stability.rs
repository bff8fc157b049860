//! Decides which loads see the same memory in every invocation.
//!
//! A buffer must not be written at all, since other workgroups run at their own pace. Shared memory needs a barrier
//! on every path between the load and a write that may reach its bytes, in either order.

use std::hash::Hash;

use foldhash::HashMap;
use spirv::{Decoration, StorageClass};
use wavelane_spirv::Module;

use super::{Analysis, Footprint, Paths, Program};
use crate::graph::{Location, Op, Origin, binding};

/// Once the search has taken this many steps, the remaining loads are taken to race with any write.
const MAX_STEPS: usize = 1 << 26;
/// After this many steps, a closer look leaves the remaining loads as they were.
pub(super) const MAX_CLOSER_STEPS: usize = 1 << 22;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stability {
    Unwritten,
    Fenced,
    /// `write` is the offset of an instruction that may run at the same time.
    Racy {
        write: u32,
    },
}

/// The stability of each load that matters, on all paths and at all addresses.
pub(super) fn classify(program: &Program<'_>) -> Vec<Stability> {
    let graph = program.graph;
    let mut stability = vec![Stability::Unwritten; graph.accesses.len()];
    let nodes = graph
        .functions
        .iter()
        .zip(&program.schedules)
        .flat_map(|(function, schedule)| schedule.order.iter().map(|&node| function.node(node).op));
    let loads = nodes.filter_map(|op| if let Op::Source(Origin::Memory(access)) = op { Some(access) } else { None });
    let groups = group_by(loads, |load| &graph.accesses[load as usize].location);
    if !groups.is_empty() {
        let mut search = Search::new(program, None);
        for loads in groups {
            if search.steps < MAX_STEPS {
                search.judge(&loads, |_| true, &mut stability);
            } else if let Some(&write) = search.writes.first() {
                let write = graph.accesses[write as usize].inst;
                loads.into_iter().for_each(|load| stability[load as usize] = Stability::Racy { write });
            }
        }
    }
    stability
}

/// The program's stability, after a closer look at its racy loads on the edges and at the addresses that `analysis` allows.
pub(super) fn refine(analysis: &Analysis<'_>, max_steps: usize) -> Vec<Stability> {
    let (program, graph) = (analysis.program, analysis.program.graph);
    let (mut stability, mut search) = (program.stability.clone(), Search::new(program, Some(analysis)));
    let footprints = analysis.footprints();
    let racy = |stability: &[Stability]| -> Vec<u32> {
        (0..).zip(stability).filter(|(_, it)| matches!(it, Stability::Racy { .. })).map(|(load, _)| load).collect()
    };
    let location = |load: u32| &graph.accesses[load as usize].location;
    for loads in group_by(racy(&stability), location) {
        if search.steps < max_steps {
            search.judge(&loads, |_| true, &mut stability);
        }
    }
    let bytes = |access: u32| footprints[access as usize].as_ref().map(Footprint::hull);
    for loads in group_by(racy(&stability), |load| (location(load), bytes(load))) {
        if let Some(read) = bytes(loads[0]).filter(|_| search.steps < max_steps) {
            let may_reach =
                |write| bytes(write).is_none_or(|written| read.start < written.end && written.start < read.end);
            search.judge(&loads, may_reach, &mut stability);
        }
    }
    stability
}

/// In the order of their first members.
fn group_by<K: Hash + Eq>(loads: impl IntoIterator<Item = u32>, key: impl Fn(u32) -> K) -> Vec<Vec<u32>> {
    let (mut groups, mut positions) = (Vec::<Vec<u32>>::new(), HashMap::default());
    for load in loads {
        let position = *positions.entry(key(load)).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(load);
    }
    groups
}

struct Search<'a> {
    program: &'a Program<'a>,
    paths: Paths<'a>,
    /// Those that can run.
    writes: Vec<u32>,
    steps: usize,
}

impl<'a> Search<'a> {
    fn new(program: &'a Program<'a>, analysis: Option<&Analysis<'_>>) -> Self {
        let paths = Paths::new(program, analysis);
        let writes =
            (0..).zip(&program.graph.accesses).filter(|(_, it)| it.is_write && paths.is_live(it.function, it.block));
        Self { program, writes: writes.map(|(index, _)| index).collect(), paths, steps: 0 }
    }

    /// Sets the stability of loads from one location, given which writes there may reach their bytes.
    fn judge(&mut self, loads: &[u32], may_reach: impl Fn(u32) -> bool, stability: &mut [Stability]) {
        let (module, accesses) = (self.program.shader.module, &self.program.graph.accesses);
        let location = &accesses[loads[0] as usize].location;
        let may_overlap =
            |&write: &u32| overlap(module, location, &accesses[write as usize].location) && may_reach(write);
        let writes: Vec<_> = self.writes.iter().copied().filter(may_overlap).collect();
        self.steps += self.writes.len();
        let races = location.is_shared().then(|| self.paths.unfenced(&writes, &mut self.steps));
        for load in loads {
            stability[*load as usize] = match races.as_ref().map_or(writes.first(), |races| races.get(load)) {
                Some(&write) => Stability::Racy { write: accesses[write as usize].inst },
                None if location.is_shared() => Stability::Fenced,
                None => Stability::Unwritten,
            };
        }
    }
}

fn overlap(module: &Module, a: &Location, b: &Location) -> bool {
    let is_buffer = |class| matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer);
    if a.class != b.class && !(is_buffer(a.class) && is_buffer(b.class)) {
        return [a.class, b.class].contains(&StorageClass::Generic);
    }
    let (Some(first), Some(second)) = (a.root, b.root) else { return true };
    if first == second {
        return a.path.iter().zip(&b.path).all(|(a, b)| a.zip(*b).is_none_or(|(a, b)| a == b));
    }
    let binding = |id| binding(module, id);
    let is_aliased = |id| module.has_decoration(id, Decoration::Aliased);
    binding(first).is_some_and(|shared| binding(second) == Some(shared)) || (is_aliased(first) && is_aliased(second))
}
