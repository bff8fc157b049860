//! Basic blocks, with their two kinds of edge.

use std::ops::Range;

use wavelane_isa::Op;

use super::{BlockId, Operand};

/// A value that a block gets from the lanes that jump to it, as from a phi.
#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub value: Operand,
    /// It is a lane mask: the union of the masks that were passed since the block's fork.
    pub is_union: bool,
}

/// One element of the parallel copy that a jump makes into its target's parameters.
#[derive(Clone, Copy, Debug)]
pub struct Arg {
    pub to: Operand,
    pub from: Operand,
}

/// Where the lanes go from a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LaneExit {
    /// The kernel ends here, or the block only changes EXEC between groups of lanes.
    #[default]
    None,
    Jump(BlockId),
    /// Each lane goes to one of two blocks, which have no parameters.
    Branch(BlockId, BlockId),
}

/// Where the wave goes from a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WaveExit {
    #[default]
    Next,
    Jump(BlockId),
    /// An `s_cbranch_*`. If it is not taken, the next block follows.
    Branch(Op, BlockId),
    End,
}

impl WaveExit {
    pub fn target(self) -> Option<BlockId> {
        match self {
            Self::Jump(target) | Self::Branch(_, target) => Some(target),
            Self::Next | Self::End => None,
        }
    }

    pub fn falls_through(self) -> bool {
        matches!(self, Self::Next | Self::Branch(..))
    }
}

/// The ranges index the lists of the same names in [`Code`](super::Code).
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub params: Range<u32>,
    /// Set where lanes arrive in groups, and the wave runs other code between them: the block after which they parted.
    pub fork: Option<BlockId>,
    pub insts: Range<u32>,
    pub args: Range<u32>,
    pub lanes: LaneExit,
    pub wave: WaveExit,
    /// Where its exits came from, as for an instruction.
    pub origin: u32,
}

impl Block {
    pub(super) fn renumbered(&self, number: impl Fn(BlockId) -> BlockId) -> Self {
        let lanes = match self.lanes {
            LaneExit::None => LaneExit::None,
            LaneExit::Jump(target) => LaneExit::Jump(number(target)),
            LaneExit::Branch(first, second) => LaneExit::Branch(number(first), number(second)),
        };
        let wave = match self.wave {
            WaveExit::Jump(target) => WaveExit::Jump(number(target)),
            WaveExit::Branch(op, target) => WaveExit::Branch(op, number(target)),
            exit @ (WaveExit::Next | WaveExit::End) => exit,
        };
        Self { lanes, wave, fork: self.fork.map(number), ..self.clone() }
    }
}
