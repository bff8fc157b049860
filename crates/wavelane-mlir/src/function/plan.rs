//! What must be known of a function before any of it is written: what leaves each region.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use spirv::{Op, StorageClass};
use wavelane_spirv::raw::{Block, Function, Inst};
use wavelane_spirv::{EdgeKind, Id, RegionId, RegionKind, RegionTree};

/// Blocks are named by their positions in the tree. Unreachable ones play no part.
pub struct Plan<'t, 'm> {
    function: Function<'m>,
    pub tree: &'t RegionTree,
    foldable_chains: &'t HashSet<Id>,
    /// Each block's distinct predecessors in order, back edges aside.
    predecessors: Vec<Vec<u32>>,
    phis: Vec<Vec<Inst<'m>>>,
    /// The operands that the phis of a block take from a predecessor, by the two blocks.
    incoming: HashMap<(u32, u32), Vec<Option<Id>>>,
    /// By region: the merge blocks and continue targets of outer regions to which it branches.
    exits: Vec<Vec<u32>>,
    /// By region: the results that it defines itself, and not in a nested region, with their blocks.
    results: Vec<Vec<(Inst<'m>, u32)>>,
    last_uses: HashMap<Id, u32>,
    /// Each block's subtree in a preorder of the dominator tree.
    dominated: Vec<Range<u32>>,
}

impl<'t, 'm> Plan<'t, 'm> {
    pub fn new(function: Function<'m>, tree: &'t RegionTree, foldable_chains: &'t HashSet<Id>) -> Self {
        let (blocks, regions) = (tree.blocks().len(), tree.regions().len());
        let mut plan = Self {
            function,
            tree,
            foldable_chains,
            predecessors: vec![Vec::new(); blocks],
            phis: vec![Vec::new(); blocks],
            incoming: HashMap::new(),
            exits: vec![Vec::new(); regions],
            results: vec![Vec::new(); regions],
            last_uses: HashMap::new(),
            dominated: Vec::new(),
        };
        let reachable = || (0..blocks as u32).filter(|&position| tree.blocks()[position as usize].is_reachable);
        for position in reachable() {
            plan.note_edges(position);
            plan.note_phis(position);
        }
        reachable().rev().for_each(|position| plan.note_uses(position));
        plan.dominated = dominated(&plan.predecessors);
        plan
    }

    pub fn block(&self, position: u32) -> Block<'m> {
        self.function.block(self.tree.blocks()[position as usize].index)
    }

    pub fn is_reachable(&self, position: u32) -> bool {
        self.tree.blocks()[position as usize].is_reachable
    }

    pub fn has_one_predecessor(&self, position: u32) -> bool {
        self.predecessors[position as usize].len() == 1
    }

    pub fn phis(&self, position: u32) -> &[Inst<'m>] {
        &self.phis[position as usize]
    }

    /// What the phi numbered `index` in the block `to` takes on the edge from `from`.
    pub fn incoming(&self, from: u32, to: u32, index: usize) -> Option<Id> {
        *self.incoming.get(&(from, to))?.get(index)?
    }

    pub fn exits(&self, region: RegionId) -> &[u32] {
        &self.exits[region.index()]
    }

    /// The results made in `region` that are used after it, in order, with their blocks.
    pub fn escaping(&self, region: RegionId) -> Vec<(Inst<'m>, u32)> {
        let blocks = self.tree.region(region).blocks.clone();
        let count = self.tree.regions()[region.index()..].partition_point(|inner| inner.blocks.start < blocks.end);
        let escapes = |(inst, _): &&(Inst<'_>, u32)| self.last_uses[&inst.id()] >= blocks.end;
        let nested = &self.results[region.index()..][..count];
        let mut escaping: Vec<_> = nested.iter().flatten().filter(escapes).copied().collect();
        escaping.sort_by_key(|&(inst, position)| (position, inst.offset()));
        escaping
    }

    /// Whether `inst` makes a logical pointer, a folded chain or an image. No phi may carry one, so it is made again
    /// where it is needed.
    pub fn is_replayed(&self, inst: Inst<'_>) -> bool {
        let Some(ty) = self.function.module().get(inst.ty()) else { return false };
        let is_image = ty.is(Op::TypeImage) || ty.is(Op::TypeSampledImage);
        let is_logical_pointer =
            ty.is(Op::TypePointer) && ty.operands().first() != Some(&(StorageClass::PhysicalStorageBuffer as u32));
        match inst.op() {
            Some(Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject) => {
                is_image || is_logical_pointer || self.foldable_chains.contains(&inst.id())
            }
            Some(Op::Load | Op::Image) => is_image,
            _ => false,
        }
    }

    pub fn dominates(&self, a: u32, b: u32) -> bool {
        self.dominated[a as usize].contains(&self.dominated[b as usize].start)
    }

    fn note_edges(&mut self, position: u32) {
        for edge in self.tree.edges(position).iter().filter(|edge| edge.kind != EdgeKind::Back) {
            let Some(target) = edge.target else { continue };
            if self.predecessors[target as usize].last() != Some(&position) {
                self.predecessors[target as usize].push(position);
            }
            let mut left = self.tree.blocks()[position as usize].region.filter(|_| edge.region.is_some());
            while let Some(id) = left.filter(|&id| Some(id) != edge.region && !self.exits(id).contains(&target)) {
                self.exits[id.index()].push(target);
                left = self.tree.region(id).parent;
            }
        }
    }

    fn note_phis(&mut self, position: u32) {
        let phis: Vec<_> = self.block(position).body().filter(|inst| inst.is(Op::Phi)).collect();
        for (index, phi) in phis.iter().enumerate() {
            for &[value, label] in phi.operands().as_chunks().0 {
                let from = self.function.block_index(label).and_then(|index| self.tree.position(index));
                if let Some(from) = from.filter(|&from| self.is_reachable(from)) {
                    let operands = self.incoming.entry((from, position)).or_default();
                    operands.resize(index, None);
                    operands.push(Some(value));
                    self.note_use(value, from);
                }
            }
        }
        self.phis[position as usize] = phis;
    }

    /// Later blocks must come first, so that each result's last use is known when it is met.
    fn note_uses(&mut self, position: u32) {
        // The body of a selection's header is written before the selection opens.
        let region = match self.tree.headed_by(position) {
            Some(region) if region.kind != RegionKind::Loop => region.parent,
            _ => self.tree.blocks()[position as usize].region,
        };
        let module = self.function.module();
        let insts: Vec<_> = self.block(position).insts().filter(|&inst| !module.is_non_semantic(inst)).collect();
        for &inst in insts.iter().rev() {
            let last_use = inst.result_id().and_then(|id| self.last_uses.get(&id).copied());
            if let Some(region) = region.filter(|&id| last_use >= Some(self.tree.region(id).blocks.end)) {
                self.results[region.index()].push((inst, position));
            }
            if !inst.is(Op::Phi) {
                let needed_until = last_use.filter(|_| self.is_replayed(inst)).unwrap_or(position);
                module.visit_ids(inst, |id| self.note_use(id, needed_until));
            }
        }
    }

    fn note_use(&mut self, id: Id, position: u32) {
        let last_use = self.last_uses.entry(id).or_default();
        *last_use = position.max(*last_use);
    }
}

/// Every predecessor comes before its block, so one pass finds the dominators.
fn dominated(predecessors: &[Vec<u32>]) -> Vec<Range<u32>> {
    let (mut parents, mut climbed_for) = (vec![0; predecessors.len()], vec![0; predecessors.len()]);
    for (block, predecessors) in predecessors.iter().enumerate() {
        // A climb ends where an earlier one has been, so that a chain of exits is climbed only once.
        let common = |mut a: u32, mut b: u32| {
            while a != b && climbed_for[b as usize] != block {
                let deeper = if a > b { &mut a } else { &mut b };
                climbed_for[*deeper as usize] = block;
                *deeper = parents[*deeper as usize];
            }
            a
        };
        parents[block] = predecessors.iter().copied().reduce(common).unwrap_or(0);
    }
    let mut sizes = vec![1; parents.len()];
    for block in (1..parents.len()).rev() {
        sizes[parents[block] as usize] += sizes[block];
    }
    let (mut ranges, mut next_free) = (vec![0..sizes[0]; parents.len()], vec![1; parents.len()]);
    for block in 1..parents.len() {
        let start = next_free[parents[block] as usize];
        next_free[parents[block] as usize] += sizes[block];
        (ranges[block], next_free[block]) = (start..start + sizes[block], start + 1);
    }
    ranges
}
