//! Decides which loads see the same memory in every invocation.
//!
//! A buffer must not be written at all, since other workgroups run at their own pace. Shared memory needs a barrier
//! on every path between the load and a write that may reach its bytes, in either order.

use foldhash::HashMap;
use spirv::{Decoration, StorageClass};
use wavelane_spirv::Module;

use super::{Analysis, Footprint, Paths, Program};
use crate::graph::{Location, Op, Origin, binding};

/// Once the search has taken this many steps, the remaining loads are taken to race with any write.
const MAX_STEPS: usize = 1 << 26;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stability {
    Unwritten,
    Fenced,
    /// `write` is the offset of an instruction that may run at the same time.
    Racy {
        write: u32,
    },
}

/// The stability of each load that matters. With `analysis`, only the edges and the addresses that it allows count.
pub(super) fn classify(program: &Program<'_>, analysis: Option<&Analysis<'_>>) -> Vec<Stability> {
    let graph = program.graph;
    let mut stability = vec![Stability::Unwritten; graph.accesses.len()];
    let footprints = analysis.map(Analysis::footprints).unwrap_or_default();
    let bytes = |access: u32| footprints.get(access as usize)?.as_ref().map(Footprint::hull);
    let (mut loads, mut groups) = (Vec::new(), HashMap::default());
    for (function, schedule) in graph.functions.iter().zip(&program.schedules) {
        for &node in &schedule.order {
            if let Op::Source(Origin::Memory(access)) = function.node(node).op {
                let key = (&graph.accesses[access as usize].location, bytes(access));
                let group = *groups.entry(key.clone()).or_insert_with(|| {
                    loads.push((key, Vec::new()));
                    loads.len() - 1
                });
                loads[group].1.push(access);
            }
        }
    }
    if loads.is_empty() {
        return stability;
    }
    let paths = Paths::new(program, analysis);
    let is_live_write = |&index: &u32| {
        let access = &graph.accesses[index as usize];
        access.is_write && paths.is_live(access.function, access.block)
    };
    let all_writes: Vec<_> = (0..graph.accesses.len() as u32).filter(is_live_write).collect();
    let mut steps = 0;
    for ((location, read), loads) in loads {
        let is_shared = location.is_shared();
        let may_overlap = |&write: &u32| {
            overlap(program.shader.module, location, &graph.accesses[write as usize].location)
                && read.clone().zip(bytes(write)).is_none_or(|(a, b)| a.start < b.end && b.start < a.end)
        };
        let is_affordable = steps < MAX_STEPS;
        let writes: Vec<_> = match is_affordable {
            true => all_writes.iter().copied().filter(may_overlap).collect(),
            false => all_writes.iter().copied().take(1).collect(),
        };
        steps += all_writes.len();
        let races = (is_shared && is_affordable).then(|| paths.unfenced(&writes, &mut steps));
        for load in loads {
            let write = races.as_ref().map_or(writes.first(), |races| races.get(&load));
            stability[load as usize] = match write {
                Some(&write) => Stability::Racy { write: graph.accesses[write as usize].inst },
                None if is_shared => Stability::Fenced,
                None => Stability::Unwritten,
            };
        }
    }
    stability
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
