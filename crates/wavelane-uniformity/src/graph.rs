//! A copy of the control-flow graph, with blocks numbered in reverse post-order. Unreachable blocks come last.

use std::ops::Range;

use crate::tables::{NONE, Table};
use crate::{Cfg, Id};

#[derive(Clone, Copy)]
pub(crate) struct Block {
    /// The client's index.
    pub id: u32,
    /// The parent in the depth-first search, and the number in its preorder.
    pub parent: u32,
    pub preorder: u32,
    first_edge: u32,
    /// The header of the innermost declared construct around the block. A header is not in its own construct.
    pub construct: Option<u32>,
    pub declares_merge: bool,
    /// Whether it is a declared merge or continue block.
    pub is_declared_join: bool,
}

/// A block as the search meets it.
#[derive(Clone, Copy)]
struct Visit {
    id: u32,
    parent: u32,
    /// Where the search goes on in the parent's successors.
    cursor_in_parent: u32,
    /// Its range of `Graph::listed`.
    start: u32,
    end: u32,
}

#[derive(Default)]
pub(crate) struct Graph {
    pub blocks: Table<Block>,
    pub reachable: u32,
    /// The target of each edge. A block's edges are adjacent, sorted and distinct.
    targets: Vec<u32>,
    /// From the client's index to ours. During the search, to the preorder number.
    numbers: Table<u32>,
    listed: Table<u32>,
    visits: Table<Visit>,
    order: Vec<u32>,
}

impl Graph {
    pub fn read<C: Cfg>(&mut self, cfg: &C) {
        let mut blocks = cfg.blocks();
        let expected = blocks.size_hint().0 as u32;
        self.numbers.clear_for(expected);
        self.listed.clear_for(2 * expected);
        self.visits.clear_for(expected);
        self.order.clear();
        if let Some(entry) = blocks.next() {
            self.search(cfg, entry);
        }
        self.order.reverse();
        self.reachable = self.order.len() as u32;
        for block in blocks {
            if self.number(block).is_none() {
                let visit = self.visit(cfg, block, 0, 0);
                self.order.push(visit);
            }
        }
        self.renumber();
        self.read_merges(cfg);
    }

    #[inline]
    fn visit<C: Cfg>(&mut self, cfg: &C, block: C::Block, parent: u32, cursor_in_parent: u32) -> u32 {
        let (id, start) = (block.index() as u32, self.listed.len());
        for successor in cfg.successors(block) {
            self.listed.push(successor.index() as u32);
        }
        let visit = self.visits.push(Visit { id, parent, cursor_in_parent, start, end: self.listed.len() });
        self.numbers.put(id, visit, NONE);
        visit
    }

    /// Descends into the last successor first, as LLVM does, so that irreducible cycles get the same headers.
    fn search<C: Cfg>(&mut self, cfg: &C, entry: C::Block) {
        self.visit(cfg, entry, 0, 0);
        let (mut visit, mut cursor) = (0, self.listed.len());
        loop {
            let Visit { parent, start, cursor_in_parent, .. } = self.visits[visit];
            if cursor > start {
                cursor -= 1;
                let successor = C::Block::from_index(self.listed[cursor] as usize);
                if self.number(successor).is_none() {
                    visit = self.visit(cfg, successor, visit, cursor);
                    cursor = self.listed.len();
                }
                continue;
            }
            self.order.push(visit);
            if visit == 0 {
                return;
            }
            (visit, cursor) = (parent, cursor_in_parent);
        }
    }

    fn renumber(&mut self) {
        for (number, &visit) in (0..).zip(&self.order) {
            self.numbers[self.visits[visit].id] = number;
        }
        self.blocks.clear_for(self.visits.len());
        self.targets.clear();
        self.targets.reserve(self.listed.len() as usize);
        for &preorder in &self.order {
            let Visit { id, parent, start, end, .. } = self.visits[preorder];
            let first = self.targets.len();
            let known = self.listed.slice(start..end).iter().filter_map(|&id| self.numbers.get(id));
            self.targets.extend(known.filter(|&number| number != NONE));
            if self.targets.len() > first + 1 {
                sort_and_dedup_from(&mut self.targets, first);
            }
            self.blocks.push(Block {
                id,
                parent: self.numbers[self.visits[parent].id],
                preorder,
                first_edge: first as u32,
                construct: None,
                declares_merge: false,
                is_declared_join: false,
            });
        }
    }

    fn read_merges<C: Cfg>(&mut self, cfg: &C) {
        for block in 0..self.reachable {
            let Block { parent, is_declared_join, .. } = self.blocks[block];
            if block > 0 && !is_declared_join {
                self.blocks[block].construct = self.construct_after(parent);
            }
            let Some(merge) = cfg.merge(self.id(block)) else { continue };
            self.blocks[block].declares_merge = true;
            let outside = self.blocks[block].construct;
            for (point, construct) in [(Some(merge.block), outside), (merge.continue_block, Some(block))] {
                if let Some(point) = point.and_then(|point| self.reachable_number(point))
                    && point > block
                    && self.blocks[point].preorder > self.blocks[block].preorder
                    && !self.blocks[point].is_declared_join
                {
                    self.blocks[point] = Block { construct, is_declared_join: true, ..self.blocks[point] };
                }
            }
        }
    }

    /// The construct that a lane is in once it has executed `block`.
    pub fn construct_after(&self, block: u32) -> Option<u32> {
        if self.blocks[block].declares_merge { Some(block) } else { self.blocks[block].construct }
    }

    #[inline]
    pub fn number(&self, block: impl Id) -> Option<u32> {
        self.numbers.get(block.index() as u32).filter(|&number| number != NONE)
    }

    #[inline]
    pub fn reachable_number(&self, block: impl Id) -> Option<u32> {
        self.number(block).filter(|&number| number < self.reachable)
    }

    #[inline]
    pub fn id<B: Id>(&self, block: u32) -> B {
        B::from_index(self.blocks[block].id as usize)
    }

    pub fn edge_count(&self) -> u32 {
        self.targets.len() as u32
    }

    #[inline]
    fn edges(&self, block: u32) -> Range<usize> {
        let end = self.blocks.get(block + 1).map_or(self.edge_count(), |next| next.first_edge);
        self.blocks[block].first_edge as usize..end as usize
    }

    #[inline]
    pub fn successors(&self, block: u32) -> &[u32] {
        &self.targets[self.edges(block)]
    }

    /// Edges are numbered in the order of their blocks and successors.
    #[inline]
    pub fn edge(&self, from: u32, to: u32) -> Option<u32> {
        Some(self.blocks[from].first_edge + self.successors(from).binary_search(&to).ok()? as u32)
    }
}

fn sort_and_dedup_from(items: &mut Vec<u32>, first: usize) {
    items[first..].sort_unstable();
    let mut last = first;
    for next in first + 1..items.len() {
        if items[next] != items[last] {
            last += 1;
            items[last] = items[next];
        }
    }
    items.truncate(last + 1);
}
