//! Picks the accesses to shared memory that need watching: those that barriers do not keep apart on every path.

use crate::analysis::{Analysis, Paths, Program};
use crate::graph::Access;
use crate::simulation::{Detail, Watch};

/// Once the search has taken this many steps, every access to the remaining variables is watched.
const MAX_STEPS: usize = 1 << 22;

pub(super) fn watch(program: &Program<'_>, analysis: Option<&Analysis<'_>>) -> Watch {
    let (graph, mut watch) = (program.graph, Watch::new(program.graph));
    watch.has_barriers = true;
    // By region, and last those through pointers of unknown origin, which may be to any.
    let mut groups = vec![Vec::new(); graph.shared.regions.len() + 1];
    for (index, access) in (0..).zip(&graph.accesses).filter(|(_, it)| it.location.is_shared() && it.extent.is_some()) {
        let group = access.location.root.map_or(Some(groups.len() - 1), |root| graph.shared.region_of(root));
        group.into_iter().for_each(|group| groups[group].push(index));
    }
    if groups.len() == 1 {
        return watch;
    } else if !groups[groups.len() - 1].is_empty() {
        groups = vec![groups.concat()];
        groups[0].sort_unstable();
    }
    let (paths, mut steps) = (Paths::new(program, analysis), 0);
    let declared = |index: u32| -> &Access { &graph.accesses[index as usize] };
    for mut accesses in groups {
        accesses.retain(|&index| paths.is_live(declared(index).function, declared(index).block));
        let writes: Vec<_> = accesses.iter().copied().filter(|&index| declared(index).is_write).collect();
        let near_writes = (steps < MAX_STEPS).then(|| paths.unfenced(&writes, &mut steps));
        let is_near = |index: u32| near_writes.as_ref().is_none_or(|near| near.contains_key(&index));
        let meets_atomics = accesses.iter().any(|&index| !declared(index).is_atomic && is_near(index));
        for &index in &accesses {
            let needs_watching = match declared(index) {
                Access { is_atomic: true, is_write, .. } => is_near(index) || *is_write && meets_atomics,
                // Two invocations may meet in one store.
                Access { is_write, .. } => *is_write || is_near(index),
            };
            if needs_watching {
                watch.add_access(index, Detail::Addresses);
            }
        }
    }
    watch
}
