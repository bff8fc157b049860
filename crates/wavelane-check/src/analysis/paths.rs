//! Finds the accesses that no barrier separates, along the paths through all functions.

use foldhash::{HashMap, HashSet};

use super::{Analysis, Program, first_iteration};
use crate::graph::{BlockId, Choice, Event, Graph};

/// The blocks of all functions as one graph.
pub(crate) struct Paths<'a> {
    graph: &'a Graph,
    /// By function: the number of its first block.
    first_block: Vec<usize>,
    is_live: Vec<bool>,
    /// By block: whether invocations may go different ways at its end, and so run its arms at the same time.
    is_fork: Vec<bool>,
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

/// A block that the search from some writes has yet to visit.
struct Search {
    block: usize,
    /// The write that reaches it. `None` for a block that the search starts from, because it holds writes.
    write: Option<u32>,
    /// Whether the search may leave this function for any of its callers.
    may_return: bool,
}

impl<'a> Paths<'a> {
    /// With `analysis`, only the edges that it takes count.
    pub fn new(program: &Program<'a>, analysis: Option<&Analysis<'_>>) -> Self {
        let graph = program.graph;
        let (mut first_block, mut events) = (Vec::new(), Vec::new());
        for function in &graph.functions {
            first_block.push(events.len());
            events.extend(function.blocks.iter().map(|block| &block.events[..]));
        }
        let mut taken: Vec<_> = program.schedules.iter().map(|it| vec![analysis.is_none(); it.edge_count()]).collect();
        let mut is_fork = vec![analysis.is_none(); events.len()];
        // By function and loop header: the block that every first iteration goes on to.
        let mut shortcuts = HashMap::default();
        for (analysis, frame) in analysis.iter().flat_map(|it| it.frames().into_iter().map(move |frame| (it, frame))) {
            let (function, instance) = (analysis.function(frame.instance), analysis.instance(frame.instance));
            taken[instance.function].iter_mut().zip(&instance.is_taken).for_each(|(any, this)| *any |= this);
            for (block, is_fork) in function.blocks.iter().zip(&mut is_fork[first_block[instance.function]..]) {
                *is_fork |= block.branch().is_some_and(|branch| !instance.fact(branch).is_uniform());
            }
            let is_loop = |&block: &u32| function.block(block).predecessors.last() >= Some(&block);
            for header in (0..function.exit()).filter(|block| is_loop(block) && instance.is_live(*block)) {
                let first = first_iteration::first_block(function, instance, header);
                let agreed = shortcuts.entry((instance.function, header)).or_insert(first);
                *agreed = agreed.filter(|_| *agreed == first);
            }
        }
        let links = [0, 1].map(|_| vec![Vec::new(); events.len()]);
        let mut paths = Self { graph, first_block, is_live: vec![false; events.len()], is_fork, events, links };
        // By function: whether an invocation can pass through it without meeting a barrier.
        let mut is_open = Vec::new();
        for (index, function) in graph.functions.iter().enumerate() {
            let first = paths.first_block[index];
            let mut is_unfenced = vec![false; function.blocks.len()];
            is_unfenced[0] = true;
            for (from, block) in (0..).zip(&function.blocks) {
                let has_barrier = block.events.iter().any(|event| event.is_barrier());
                for &to in &block.successors {
                    if taken[index][program.schedules[index].edge(function, from, to)] {
                        paths.is_live[first + to as usize] = true;
                        let shortcut = shortcuts.get(&(index, to)).filter(|_| from < to).copied().flatten();
                        let next = shortcut.unwrap_or(to);
                        let is_open =
                            paths.connect(first + from as usize, first + next as usize, &block.choice, &is_open);
                        is_unfenced[to as usize] |= is_unfenced[from as usize] && is_open && !has_barrier;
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

    /// The accesses that no barrier separates from one of `writes`, which are in order, each with such a write.
    pub fn unfenced(&self, writes: &[u32], steps: &mut usize) -> HashMap<u32, u32> {
        let mut races = HashMap::default();
        let mut starts: Vec<_> = writes.iter().map(|&write| self.block_of(write)).collect();
        starts.dedup();
        // The search backwards comes first, and finds the arms that run beside a write's own.
        let (mut arms, mut forks) = (Vec::new(), HashMap::default());
        for (direction, links) in self.links.iter().enumerate().rev() {
            // A search that went into a callee must not come out at another of its calls.
            let mut seen = HashSet::default();
            let mut pending: Vec<_> =
                starts.iter().map(|&block| Search { block, write: None, may_return: true }).collect();
            pending.append(&mut arms);
            while let Some(Search { block, mut write, may_return }) = pending.pop() {
                let (events, is_start) = (self.events[block], write.is_none());
                *steps += events.len() + 1;
                for at in 0..events.len() {
                    match events[if direction == 0 { at } else { events.len() - 1 - at }] {
                        Event::Access(access) => {
                            write.into_iter().for_each(|write| _ = races.entry(access).or_insert(write));
                            write = Some(access).filter(|it| is_start && writes.binary_search(it).is_ok()).or(write);
                        }
                        event => write = write.filter(|_| !event.is_barrier()),
                    }
                }
                let may_follow = |link: &&Link| write.is_some() && (may_return || link.kind != LinkKind::ToCaller);
                for link in links[block].iter().filter(may_follow) {
                    let may_return = may_return && link.kind != LinkKind::IntoCallee;
                    if direction == 1 && link.kind == LinkKind::Within && self.is_fork[link.to] {
                        // A second arm that leads back here adds the first, and further ones add nothing.
                        let visits: &mut u8 = forks.entry((link.to, may_return)).or_default();
                        let others =
                            self.links[0][link.to].iter().filter(|arm| arm.kind == LinkKind::Within && arm.to != block);
                        if *visits < 2 {
                            *visits += 1;
                            arms.extend(others.map(|arm| Search { block: arm.to, write, may_return }));
                        }
                    }
                    if seen.insert((link.to, may_return)) {
                        pending.push(Search { block: link.to, write, may_return });
                    }
                }
            }
        }
        races
    }

    pub fn is_live(&self, function: usize, block: BlockId) -> bool {
        self.is_live[self.first_block[function] + block as usize]
    }

    fn block_of(&self, access: u32) -> usize {
        let access = &self.graph.accesses[access as usize];
        self.first_block[access.function] + access.block as usize
    }
}
