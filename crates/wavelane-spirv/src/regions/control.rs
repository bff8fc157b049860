use std::fmt;

use spirv::{LoopControl, Op, SelectionControl};

use crate::raw::{Merge, mask_members};

/// A selection control or loop control, with its operands. It displays as `Unroll|PartialCount 4`, or `None`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Control {
    op: Op,
    mask: u32,
    operands: Vec<u32>,
}

impl Control {
    pub(super) fn of(merge: Merge<'_>) -> Self {
        let (op, at) = if merge.continue_block.is_some() { (Op::LoopMerge, 2) } else { (Op::SelectionMerge, 1) };
        Self { op, mask: merge.inst.operands()[at], operands: merge.inst.operands_from(at + 1).to_vec() }
    }

    /// The mask of a selection or switch; empty for a loop.
    pub fn selection_mask(&self) -> SelectionControl {
        SelectionControl::from_bits_retain(if self.op == Op::SelectionMerge { self.mask } else { 0 })
    }

    /// The mask of a loop; empty for a selection or switch.
    pub fn loop_mask(&self) -> LoopControl {
        LoopControl::from_bits_retain(if self.op == Op::LoopMerge { self.mask } else { 0 })
    }

    /// Each hint that is set, by its name in the specification, with its operands: `("PartialCount", [4])`.
    pub fn hints(&self) -> impl Iterator<Item = (&'static str, &[u32])> {
        let mut rest = &self.operands[..];
        mask_members(self.op, self.mask).map(move |(name, count)| {
            let (operands, after) = rest.split_at(count.min(rest.len()));
            rest = after;
            (name, operands)
        })
    }
}

impl fmt::Display for Control {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for (name, operands) in self.hints() {
            write!(f, "{separator}{name}")?;
            operands.iter().try_for_each(|operand| write!(f, " {operand}"))?;
            separator = "|";
        }
        if separator.is_empty() { f.write_str("None") } else { Ok(()) }
    }
}
