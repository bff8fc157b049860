//! Finds the blocks of a function that need a `Block` of their own to jump to.
//!
//! Most blocks are reached by falling out of the one before, by the false edge of a selection, or by the end of a
//! construct. The rest are *joins*: continue targets with several edges, and paths that meet before their merge block.

use std::cell::Cell;
use std::ops::Range;

use wavelane_spirv::raw::Function;
use wavelane_spirv::{Block, EdgeKind, RegionId, RegionKind, RegionTree};

use super::Result;

pub(super) struct Plan<'a> {
    pub function: Function<'a>,
    pub tree: RegionTree,
    /// Whether the function returns from anywhere but the end of its last block.
    pub returns_early: bool,
    /// Whether a call of it is being inlined.
    pub is_active: Cell<bool>,
    /// The region that each join is directly in, and its position. Sorted.
    joins: Vec<(Option<RegionId>, u32)>,
}

impl<'a> Plan<'a> {
    pub fn new(function: Function<'a>) -> Result<Self> {
        let tree = function.region_tree()?;
        let blocks = tree.blocks();
        let mut returns_early = false;
        let mut joins = Vec::new();
        for (position, block) in (0..).zip(blocks).filter(|(_, block)| block.is_reachable) {
            let header = tree.headed_by(position).map(|region| region.kind);
            for (index, edge) in tree.edges(position).iter().enumerate() {
                let Some(target) = edge.target else {
                    returns_early |= position as usize + 1 != blocks.len();
                    continue;
                };
                let is_plain = edge.kind == EdgeKind::Forward && edge.region.is_none();
                if !(is_plain && header != Some(RegionKind::Switch) || edge.kind == EdgeKind::Continue) {
                    continue;
                }
                let owner = owner(&tree, &blocks[target as usize]);
                let is_false_arm = header == Some(RegionKind::Selection) && index == 1;
                let is_next = target == position + 1 || is_false_arm;
                // Two edges that would each be fine alone: the header's false edge, and one from the true arm.
                let is_shared = !is_false_arm
                    && owner.map(|id| tree.region(id)).is_some_and(|region| {
                        region.kind == RegionKind::Selection
                            && tree.edges(region.blocks.start)[1].target == Some(target)
                    });
                if !is_next || is_shared || block.region != owner {
                    joins.push((owner, target));
                }
            }
        }
        joins.sort_unstable();
        joins.dedup();
        Ok(Plan { function, tree, returns_early, is_active: Cell::new(false), joins })
    }

    /// The joins directly in `region` whose positions are in `range`, first to last.
    #[inline]
    pub fn joins(&self, region: Option<RegionId>, range: Range<u32>) -> &[(Option<RegionId>, u32)] {
        let [start, end] = [range.start, range.end].map(|end| self.joins.partition_point(|&join| join < (region, end)));
        &self.joins[start..end.max(start)]
    }
}

/// The region that holds a block, not counting one that it is the header of.
fn owner(tree: &RegionTree, block: &Block) -> Option<RegionId> {
    if block.is_header { block.region.and_then(|id| tree.region(id).parent) } else { block.region }
}
