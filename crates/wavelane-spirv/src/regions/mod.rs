//! The region tree: a function's selections, switches and loops, and what each branch does to them.

mod build;
mod control;
mod order;

use std::fmt;
use std::ops::Range;

pub use control::Control;

use crate::raw::Function;
use crate::{Id, Module, Result};

/// The structured control flow of one function.
///
/// Blocks are numbered by their *position* in structured order, in which:
/// - every edge but a back edge goes to a later block;
/// - a region is a range that starts with its header, and its merge block comes right after it;
/// - a loop's continue construct is the end of the loop's range;
/// - a selection's true side comes before its false side;
/// - each case of a switch is a range, and the case that it falls through to comes right after it.
///
/// Merge blocks and continue targets are there even if nothing branches to them. Other dead blocks are left out.
#[derive(Clone, Debug)]
pub struct RegionTree {
    function: Id,
    blocks: Vec<Block>,
    edges: Vec<Edge>,
    regions: Vec<Region>,
    /// By index in the function.
    positions: Vec<u32>,
}

/// A region's index in [`RegionTree::regions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RegionId(u32);

impl RegionId {
    /// The index, for tables of your own.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A block in structured order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Block {
    /// The id of its `OpLabel`.
    pub label: Id,
    /// Where it stands among its function's blocks in the module, from 0.
    pub index: u32,
    /// The innermost region that holds it. A header is in its own region, and a merge block is not.
    pub region: Option<RegionId>,
    /// Whether it is the header of `region`.
    pub is_header: bool,
    /// Whether any path of branches leads here from the entry block.
    pub is_reachable: bool,
    edges: Range<u32>,
}

/// A selection, switch or loop.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Region {
    /// Which of the three it is.
    pub kind: RegionKind,
    /// The innermost region round this one.
    pub parent: Option<RegionId>,
    /// How many regions are round this one.
    pub depth: u32,
    /// The positions of its blocks. The header is at `blocks.start`, and the merge block at `blocks.end`.
    pub blocks: Range<u32>,
    /// The position of a loop's continue target, which may be the header.
    pub continue_target: Option<u32>,
    /// The cases of a switch, in structured order. A label that only leaves the switch has none.
    pub cases: Vec<Case>,
    /// What the header's merge instruction declares.
    pub info: MergeInfo,
}

/// The kind of a [`Region`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegionKind {
    /// `OpSelectionMerge` with `OpBranchConditional`.
    Selection,
    /// `OpSelectionMerge` with `OpSwitch`.
    Switch,
    /// `OpLoopMerge`.
    Loop,
}

/// A header's merge instruction, with blocks as SPIR-V ids.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MergeInfo {
    /// The block that holds the instruction.
    pub header: Id,
    /// Where the region's paths meet again.
    pub merge: Id,
    /// Where a loop's `continue` goes.
    pub continue_target: Option<Id>,
    /// The selection or loop control.
    pub control: Control,
    /// The instruction's word offset, for [`Module::location`].
    pub offset: u32,
}

/// One case construct of a switch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Case {
    /// The positions of its blocks. The switch branches to `blocks.start`.
    pub blocks: Range<u32>,
    /// The selector values that lead here, zero-extended from the literal's one or two words.
    pub values: Vec<u64>,
    /// Whether all values that the switch does not list lead here too.
    pub is_default: bool,
    /// Whether it can go on into the next case.
    pub falls_through: bool,
}

/// One way out of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edge {
    /// What taking it does.
    pub kind: EdgeKind,
    /// The position of the block that it leads to. Only [`EdgeKind::Return`] has none.
    pub target: Option<u32>,
    /// The region whose merge block, continue target, header or next case is the target. An ordinary forward edge and
    /// a return have none.
    pub region: Option<RegionId>,
}

/// The kind of an [`Edge`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EdgeKind {
    /// On within the same construct, from a header into its region, or to the merge block of the innermost selection.
    Forward,
    /// From the end of a loop's continue construct to its header.
    Back,
    /// To the merge block of the innermost loop or switch.
    Break,
    /// To the continue target of the innermost loop.
    Continue,
    /// From one case of a switch to the next.
    FallThrough,
    /// Out of the function: a return, or an instruction such as `OpKill` that ends the invocation.
    Return,
}

impl Module {
    /// The ids of the functions that have a body, in the module's order.
    pub fn function_ids(&self) -> impl Iterator<Item = Id> {
        self.functions().filter(|function| function.block_count() > 0).map(Function::id)
    }

    /// Whether SPIR-V requires merge instructions of this module. OpenCL's flavour may branch freely.
    pub fn is_structured(&self) -> bool {
        self.capabilities().all(|capability| capability != spirv::Capability::Kernel)
    }

    /// Recovers the structured control flow of a function, in time linear in its size.
    ///
    /// A function that breaks a structure rule gives an error of the kind [`Structure`](crate::ErrorKind::Structure).
    pub fn region_tree(&self, function: Id) -> Result<RegionTree> {
        self.function(function)?.region_tree()
    }
}

#[doc(hidden)]
impl Function<'_> {
    pub fn region_tree(self) -> Result<RegionTree> {
        build::build(self)
    }
}

impl RegionTree {
    /// The id of the function.
    pub fn function(&self) -> Id {
        self.function
    }

    /// The blocks, by position.
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// The regions, in the order of their headers, so that a parent comes before its children.
    pub fn regions(&self) -> &[Region] {
        &self.regions
    }

    /// The region that `id`, which this tree gave out, stands for.
    pub fn region(&self, id: RegionId) -> &Region {
        &self.regions[id.index()]
    }

    /// The region that the block at `position` is the header of.
    pub fn headed_by(&self, position: u32) -> Option<&Region> {
        let block = &self.blocks[position as usize];
        block.region.filter(|_| block.is_header).map(|id| self.region(id))
    }

    /// The edges out of the block at `position`, as its terminator lists them: true then false, or the default then
    /// each case. `OpUnreachable` has none.
    pub fn edges(&self, position: u32) -> &[Edge] {
        let range = &self.blocks[position as usize].edges;
        &self.edges[range.start as usize..range.end as usize]
    }

    /// The position of the block whose [`Block::index`] is `index`, unless it is left out.
    pub fn position(&self, index: u32) -> Option<u32> {
        self.positions.get(index as usize).copied().filter(|&position| position != order::NONE)
    }
}

impl fmt::Display for RegionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Selection => "selection",
            Self::Switch => "switch",
            Self::Loop => "loop",
        })
    }
}

impl fmt::Display for EdgeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Forward => "forward",
            Self::Back => "back",
            Self::Break => "break",
            Self::Continue => "continue",
            Self::FallThrough => "fall-through",
            Self::Return => "return",
        })
    }
}
