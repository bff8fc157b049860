//! Decides which loads see the same memory in every invocation.
//!
//! A buffer must not be written at all, since other workgroups run at their own pace. Shared memory needs a barrier
//! on every path between the load and a write, in either order.

use std::collections::HashMap;

use spirv::{Decoration, StorageClass};
use wavelane_spirv::Module;

use super::{Analysis, Program, first_iteration};
use crate::graph::{Choice, Event, Graph, Location, Op, Origin, binding};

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

/// The stability of each load that matters. With `analysis`, only the edges that it takes count.
pub(super) fn classify(program: &Program<'_>, analysis: Option<&Analysis<'_>>) -> Vec<Stability> {
    let graph = program.graph;
    let mut stability = vec![Stability::Unwritten; graph.accesses.len()];
    let mut loads: Vec<(&Location, Vec<u32>)> = Vec::new();
    let mut groups = HashMap::new();
    for (function, schedule) in graph.functions.iter().zip(&program.schedules) {
        for &node in &schedule.order {
            if let Op::Source(Origin::Memory(access)) = function.node(node).op {
                let location = &graph.accesses[access as usize].location;
                let group = *groups.entry(location).or_insert_with(|| {
                    loads.push((location, Vec::new()));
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
        access.is_write && paths.is_live[paths.first_block[access.function] + access.block as usize]
    };
    let all_writes: Vec<_> = (0..graph.accesses.len() as u32).filter(is_live_write).collect();
    let mut steps = 0;
    for (location, loads) in loads {
        let is_shared = location.is_shared();
        let may_overlap =
            |&write: &u32| overlap(program.shader.module, location, &graph.accesses[write as usize].location);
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

/// The blocks of all functions as one graph.
struct Paths<'a> {
    graph: &'a Graph,
    /// By function: the number of its first block.
    first_block: Vec<usize>,
    is_live: Vec<bool>,
    events: Vec<&'a [Event]>,
    /// Forwards, then backwards: each block's neighbours.
    links: [Vec<Vec<Link>>; 2],
}

#[derive(Clone, Copy)]
struct Link {
    to: usize,
    kind: LinkKind,
}

#[derive(Clone, Copy, PartialEq)]
enum LinkKind {
    Within,
    IntoCallee,
    ToCaller,
}

/// A block that the search from a write has yet to visit.
struct Search {
    block: usize,
    write: u32,
    /// Set in the write's own block, whose events up to the write are skipped.
    is_before_write: bool,
    /// Whether the search may leave this function for any of its callers.
    may_return: bool,
}

impl<'a> Paths<'a> {
    fn new(program: &Program<'a>, analysis: Option<&Analysis<'_>>) -> Self {
        let graph = program.graph;
        let (mut first_block, mut events) = (Vec::new(), Vec::new());
        for function in &graph.functions {
            first_block.push(events.len());
            events.extend(function.blocks.iter().map(|block| &block.events[..]));
        }
        let mut taken: Vec<_> = program.schedules.iter().map(|it| vec![analysis.is_none(); it.edge_count()]).collect();
        // By function and loop header: the block that every first iteration goes on to.
        let mut shortcuts = HashMap::new();
        for (analysis, frame) in analysis.iter().flat_map(|it| it.frames().into_iter().map(move |frame| (it, frame))) {
            let (function, instance) = (analysis.function(frame.instance), analysis.instance(frame.instance));
            taken[instance.function].iter_mut().zip(&instance.is_taken).for_each(|(any, this)| *any |= this);
            let is_loop = |&block: &u32| function.block(block).predecessors.last() >= Some(&block);
            for header in (0..function.exit()).filter(|block| is_loop(block) && instance.is_live(*block)) {
                let first = first_iteration::first_block(function, instance, header);
                let agreed = shortcuts.entry((instance.function, header)).or_insert(first);
                *agreed = agreed.filter(|_| *agreed == first);
            }
        }
        let links = [0, 1].map(|_| vec![Vec::new(); events.len()]);
        let mut paths = Self { graph, first_block, is_live: vec![false; events.len()], events, links };
        // By function: whether an invocation can pass through it without meeting a barrier.
        let mut is_open = Vec::new();
        for (index, function) in graph.functions.iter().enumerate() {
            let first = paths.first_block[index];
            let mut is_unfenced = vec![false; function.blocks.len()];
            is_unfenced[0] = true;
            for (from, block) in (0..).zip(&function.blocks) {
                let is_fence = block.events.iter().any(|event| matches!(event, Event::Fence));
                for &to in &block.successors {
                    if taken[index][program.schedules[index].edge(function, from, to)] {
                        paths.is_live[first + to as usize] = true;
                        let shortcut = shortcuts.get(&(index, to)).filter(|_| from < to).copied().flatten();
                        let next = shortcut.unwrap_or(to);
                        let is_open =
                            paths.connect(first + from as usize, first + next as usize, &block.choice, &is_open);
                        is_unfenced[to as usize] |= is_unfenced[from as usize] && is_open && !is_fence;
                    }
                }
            }
            is_open.push(is_unfenced[function.exit() as usize]);
        }
        paths
    }

    /// Returns whether an invocation can take the edge without meeting a barrier.
    fn connect(&mut self, from: usize, to: usize, choice: &Choice, is_open: &[bool]) -> bool {
        let mut link = |from: usize, to: usize, forwards, backwards| {
            self.links[0][from].push(Link { to, kind: forwards });
            self.links[1][to].push(Link { to: from, kind: backwards });
        };
        if let &Choice::Call { callee } = choice {
            let entry = self.first_block[callee];
            link(from, entry, LinkKind::IntoCallee, LinkKind::ToCaller);
            link(entry + self.graph.functions[callee].exit() as usize, to, LinkKind::ToCaller, LinkKind::IntoCallee);
            if !is_open[callee] {
                return false;
            }
        }
        link(from, to, LinkKind::Within, LinkKind::Within);
        true
    }

    /// The accesses that no barrier separates from one of `writes`, each with such a write.
    fn unfenced(&self, writes: &[u32], steps: &mut usize) -> HashMap<u32, u32> {
        let mut races = HashMap::new();
        for (direction, links) in self.links.iter().enumerate() {
            // A search that went into a callee must not come out at another of its calls.
            let mut seen = std::collections::HashSet::new();
            let start = |&write| Search { block: self.block_of(write), write, is_before_write: true, may_return: true };
            let mut pending: Vec<_> = writes.iter().map(start).collect();
            while let Some(Search { block, write, mut is_before_write, may_return }) = pending.pop() {
                let events = self.events[block];
                *steps += events.len() + 1;
                let mut events =
                    (0..events.len()).map(|at| events[if direction == 0 { at } else { events.len() - 1 - at }]);
                let is_fenced = events.any(|event| match event {
                    Event::Access(access) if is_before_write => {
                        is_before_write = access != write;
                        false
                    }
                    Event::Access(access) => {
                        races.entry(access).or_insert(write);
                        false
                    }
                    Event::Fence => !is_before_write,
                });
                for link in
                    links[block].iter().filter(|link| !is_fenced && (may_return || link.kind != LinkKind::ToCaller))
                {
                    let may_return = may_return && link.kind != LinkKind::IntoCallee;
                    if seen.insert((link.to, may_return)) {
                        pending.push(Search { block: link.to, write, is_before_write: false, may_return });
                    }
                }
            }
        }
        races
    }

    fn block_of(&self, access: u32) -> usize {
        let access = &self.graph.accesses[access as usize];
        self.first_block[access.function] + access.block as usize
    }
}
