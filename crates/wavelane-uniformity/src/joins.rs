//! Finds the links along which lanes that diverged at a branch reconverge.
//!
//! Each way out of the branch gets a label, labels flow forward in topological order, and a node that is offered two
//! is a join (Rosemann, Moll and Hack, POPL 2021). Three things keep the sum over all branches near-linear:
//! - A label jumps from a node straight to its dominance frontier, since no join can lie in between.
//! - A walk stays in its region. A cycle with divergent exits then acts as one branch of its parent's region.
//! - Past a limit on the work, every link that a divergent branch can reach counts as joined.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::cycles::Forest;
use crate::regions::{Kind, Passage, Regions};
use crate::tables::{Lists, NONE, Table};

/// The links into `target` from the nodes that one node dominates, as a tree. Bundle `n` is link `n` alone.
#[derive(Clone, Copy)]
struct Bundle {
    target: u32,
    first_part: u32,
    next_part: u32,
    is_joined: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Exits {
    /// A divergent branch that makes lanes leave the cycle apart.
    pub branch: Option<u32>,
    further_is_divergent: bool,
    all_are_divergent: bool,
    is_queued: bool,
}

/// What a walk found. `branch` is the block to blame, and `origin` the node at which the walk began.
#[derive(Clone, Copy)]
pub(crate) enum Event {
    /// Diverged lanes may come along this link and meet others at its end.
    Link { link: u32, branch: u32 },
    /// Diverged lanes meet at `node`, by different links.
    Join { node: u32, origin: Option<u32>, branch: u32 },
    /// Lanes leave a cycle along this link in different iterations.
    Exit { link: u32, branch: u32 },
}

/// The label that the uniform exits of a cycle share.
const TOGETHER: u32 = 0;

#[derive(Default)]
pub(crate) struct Joins {
    pub events: Vec<Event>,
    pub exits: Table<Exits>,
    /// Whether the limit on work was reached.
    pub is_coarse: bool,
    work_left: usize,
    /// Cycles with exits that have newly turned divergent, innermost first.
    queue: BinaryHeap<u32>,
    divergent_exits: Table<bool>,
    /// For a node that a cycle immediately dominates, whether a divergent exit of that cycle leads to it.
    after_divergent_exit: Table<bool>,
    flooded: Table<bool>,
    bundles: Table<Bundle>,
    frontiers: Lists<u32>,
    walk: Walk,
    stack: Vec<u32>,
}

#[derive(Default)]
struct Walk {
    origin: u32,
    branch: u32,
    pending: BinaryHeap<Reverse<u32>>,
    /// Of each pending node: its label, and whether it is a join.
    labels: Table<(u32, bool)>,
    /// The bundles that reached a pending node, while all brought the same label.
    arrivals: Lists<u32>,
    /// Bundles that reached the exit, with their labels.
    leaving: Vec<(u32, u32)>,
    /// How many pending nodes carry each label, and how many labels some node carries.
    carriers: Table<u32>,
    live_labels: u32,
}

impl Walk {
    fn carry(&mut self, label: u32) {
        self.live_labels += u32::from(self.carriers[label] == 0);
        self.carriers[label] += 1;
    }

    fn release(&mut self, label: u32) {
        self.carriers[label] -= 1;
        self.live_labels -= u32::from(self.carriers[label] == 0);
    }
}

impl Joins {
    pub fn reset(&mut self, forest: &Forest, regions: &Regions, work_limit: usize) {
        let uniform = Exits { branch: None, further_is_divergent: false, all_are_divergent: false, is_queued: false };
        self.exits.reset(forest.cycles.len(), uniform);
        self.bundles.clear();
        self.is_coarse = false;
        self.work_left = work_limit.saturating_mul(regions.links.len().max(1024) as usize);
    }

    /// Builds what only a function with a divergent branch needs.
    fn prepare(&mut self, regions: &Regions) {
        let nodes = regions.nodes.len();
        self.divergent_exits.reset(regions.links.len(), false);
        self.after_divergent_exit.reset(nodes, false);
        self.flooded.reset(nodes, false);
        self.walk.labels.reset(nodes, (NONE, false));
        self.walk.arrivals.reset(nodes);
        self.frontiers.reset_for(nodes, 2 * nodes);
        self.bundles.clear_for(regions.links.len() + 2 * nodes);
        for link in regions.links.slice(0..regions.links.len()) {
            self.bundles.push(Bundle { target: link.to, first_part: NONE, next_part: NONE, is_joined: false });
        }
        for target in 1..nodes {
            for link in regions.incoming.iter(target) {
                self.add_to_frontiers(regions, link, target);
            }
        }
    }

    fn add_to_frontiers(&mut self, regions: &Regions, link: u32, target: u32) {
        let (mut node, mut part) = (regions.links[link].from, link);
        // A bundle takes as much memory as many steps of a walk take time.
        while node != regions.dominators.parent(target) && self.spend(16) {
            let newest = self.frontiers.iter(node).next();
            if let Some(bundle) = newest.filter(|&bundle| self.bundles[bundle].target == target) {
                self.bundles[part].next_part = std::mem::replace(&mut self.bundles[bundle].first_part, part);
                return;
            }
            part = self.bundles.push(Bundle { target, first_part: part, next_part: NONE, is_joined: false });
            self.frontiers.push(node, part);
            node = regions.dominators.parent(node);
        }
    }

    /// Counts work, and returns whether the limit still holds.
    pub fn spend(&mut self, work: usize) -> bool {
        self.work_left = self.work_left.saturating_sub(work);
        self.is_coarse |= self.work_left == 0;
        !self.is_coarse
    }

    /// Follows the lanes that diverge at the end of `block`.
    pub fn diverge_at_branch(&mut self, regions: &Regions, block: u32) {
        if self.bundles.len() == 0 {
            self.prepare(regions);
        }
        let origin = regions.block_nodes[block];
        self.begin(origin, block);
        for link in regions.outgoing.iter(origin) {
            let label = self.walk.carriers.push(0);
            self.offer(regions, link, label);
        }
        self.finish(regions);
    }

    /// Follows the lanes out of the next cycle whose exits have changed, and returns that cycle.
    pub fn diverge_at_next_cycle(&mut self, forest: &Forest, regions: &Regions) -> Option<u32> {
        let cycle = self.queue.pop()?;
        self.exits[cycle].is_queued = false;
        self.exits[cycle].all_are_divergent |= self.is_coarse;
        let exits = self.exits[cycle];
        let (origin, branch) = (regions.cycle_node(forest, cycle), exits.branch?);
        self.begin(origin, branch);
        for link in regions.outgoing.iter(origin) {
            self.spend(1);
            let gate = self.bundles.get(regions.links[link].gate);
            if !exits.all_are_divergent && !gate.map_or(exits.further_is_divergent, |gate| gate.is_joined) {
                self.offer(regions, link, TOGETHER);
            } else if gate.is_none() {
                self.join(regions, link);
            } else {
                self.mark_divergent_exit(regions, link);
                let label = self.walk.carriers.push(0);
                self.offer(regions, link, label);
            }
        }
        self.finish(regions);
        Some(cycle)
    }

    /// Makes every exit of `cycle` divergent.
    pub fn scatter(&mut self, cycle: u32, branch: u32) {
        self.enqueue(cycle, branch);
        self.exits[cycle].all_are_divergent = true;
    }

    /// Whether lanes that left `cycle` in different iterations may be together at `passage`.
    pub fn mixes_iterations(&self, cycle: u32, passage: Passage) -> bool {
        let exits = self.exits[cycle];
        exits.branch.is_some()
            && match passage {
                _ if exits.all_are_divergent => true,
                Passage::Link(link) => self.divergent_exits[link],
                Passage::Node(node) => self.after_divergent_exit[node],
                Passage::Unknown => true,
            }
    }

    fn enqueue(&mut self, cycle: u32, branch: u32) {
        let exits = &mut self.exits[cycle];
        exits.branch.get_or_insert(branch);
        if !exits.all_are_divergent && !std::mem::replace(&mut exits.is_queued, true) {
            self.queue.push(cycle);
        }
    }

    fn mark_divergent_exit(&mut self, regions: &Regions, link: u32) {
        if std::mem::replace(&mut self.divergent_exits[link], true) {
            return;
        }
        self.events.push(Event::Exit { link, branch: self.walk.branch });
        self.stack.push(regions.links[link].to);
        while let Some(node) = self.stack.pop() {
            let is_child = regions.dominators.parent(node) == self.walk.origin;
            if is_child && !std::mem::replace(&mut self.after_divergent_exit[node], true) {
                self.stack.extend(self.frontiers.iter(node).map(|bundle| self.bundles[bundle].target));
            }
        }
    }

    fn begin(&mut self, origin: u32, branch: u32) {
        (self.walk.origin, self.walk.branch, self.walk.live_labels) = (origin, branch, 0);
        self.walk.carriers.reset(TOGETHER + 1, 0);
    }

    fn offer(&mut self, regions: &Regions, bundle: u32, label: u32) {
        let node = self.bundles[bundle].target;
        let walk = &mut self.walk;
        if regions.nodes[node].kind == Kind::Exit {
            return walk.leaving.push((bundle, label));
        }
        match walk.labels[node] {
            (NONE, _) => {
                walk.labels[node] = (label, false);
                walk.carry(label);
                walk.pending.push(Reverse(node));
                walk.arrivals.push(node, bundle);
            }
            (_, true) => self.join(regions, bundle),
            (held, false) if held == label => walk.arrivals.push(node, bundle),
            (held, false) => {
                let own = walk.carriers.push(0);
                walk.labels[node] = (own, true);
                walk.release(held);
                walk.carry(own);
                walk.arrivals.push(node, bundle);
                self.events.push(Event::Join { node, origin: Some(walk.origin), branch: walk.branch });
                while let Some(earlier) = self.walk.arrivals.pop(node) {
                    self.join(regions, earlier);
                }
            }
        }
    }

    fn take_pending(&mut self) -> Option<(u32, u32)> {
        let Reverse(node) = self.walk.pending.pop()?;
        let (label, _) = std::mem::replace(&mut self.walk.labels[node], (NONE, false));
        self.walk.arrivals.clear(node);
        self.walk.release(label);
        Some((node, label))
    }

    fn finish(&mut self, regions: &Regions) {
        let frontiers = std::mem::take(&mut self.frontiers);
        while self.walk.live_labels > 1
            && self.spend(1)
            && let Some((node, label)) = self.take_pending()
        {
            for bundle in frontiers.iter(node) {
                self.spend(1);
                self.offer(regions, bundle, label);
            }
        }
        self.frontiers = frontiers;
        // Only lanes with the one remaining label can make another iteration, so all others leave apart from them.
        let mut staying = NONE;
        while let Some((_, label)) = self.take_pending() {
            staying = label;
        }
        while let Some((bundle, label)) = self.walk.leaving.pop() {
            if label != staying {
                self.join(regions, bundle);
            }
        }
        if self.is_coarse {
            self.flood(regions);
        }
    }

    /// Marks the links of a bundle, once each.
    fn join(&mut self, regions: &Regions, bundle: u32) {
        let floor = self.stack.len();
        self.stack.push(bundle);
        while self.stack.len() > floor
            && let Some(bundle) = self.stack.pop()
        {
            if std::mem::replace(&mut self.bundles[bundle].is_joined, true) {
                continue;
            }
            let mut part = self.bundles[bundle].first_part;
            while part != NONE {
                self.stack.push(part);
                part = self.bundles[part].next_part;
            }
            let Some(link) = regions.links.get(bundle) else { continue };
            let target = regions.nodes[link.to];
            if target.kind == Kind::Exit {
                self.exits[target.region].further_is_divergent |= link.goes_further;
                self.enqueue(target.region, self.walk.branch);
            } else {
                self.events.push(Event::Link { link: bundle, branch: self.walk.branch });
            }
        }
    }

    fn flood(&mut self, regions: &Regions) {
        self.stack.push(self.walk.origin);
        while let Some(node) = self.stack.pop() {
            if std::mem::replace(&mut self.flooded[node], true) {
                continue;
            }
            for link in regions.outgoing.iter(node) {
                self.join(regions, link);
                let target = regions.links[link].to;
                self.stack.push(target);
                if regions.nodes[target].kind != Kind::Exit && regions.incoming.iter(target).nth(1).is_some() {
                    self.events.push(Event::Join { node: target, origin: None, branch: self.walk.branch });
                }
            }
        }
    }
}
