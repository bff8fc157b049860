//! Lane-wise arithmetic: the vector ALU, and the scalar unit's floats as a wave of one lane.
//!
//! An instruction is planned as one [`Pass`], or two if it is packed or dual. The passes are then lowered, for one
//! float mode, to operations on VGPRs. Most instructions become a single [`Compute`], which works in place.

mod compute;
mod division;
mod float;
pub(crate) mod half;
mod integer;
mod lower;
mod merge;
mod moves;
mod narrow;
mod plan;
mod value;

use wavelane_isa::{Operand, Rest, Type};

use crate::exchange::DppPlan;
use crate::registers::{Slot, low_bits};
pub(crate) use compute::Compute;
pub(crate) use float::{extreme, sum};
pub(crate) use integer::leading_sign_bits;
pub(crate) use lower::lower;
pub(crate) use moves::{Broadcast, Move, execute as execute_move};
pub(crate) use narrow::{E4M3, E5M2, to_bfloat16};
pub(crate) use plan::plan;
use value::Function;
pub(crate) use value::{Plain, Relation};

/// Splits a mnemonic, less its prefix, into the operation and the last type.
pub(crate) fn split_name(name: &str) -> Option<(&str, &str)> {
    name.rsplit_once('_')
}

/// Some bits of a register, or all of one or two.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Field {
    from: u32,
    bits: u32,
}

impl Field {
    /// The field's bits within its own dword.
    #[inline]
    fn mask(self) -> u32 {
        (low_bits(self.bits) << (self.from % 32)) as u32
    }

    /// The VGPR in which it starts, for an operand that starts at `first`.
    fn vgpr(self, first: u16) -> u16 {
        first + u16::from(self.from >= 32)
    }

    /// Whether it starts in the high half of its dword.
    #[inline]
    fn is_high(self) -> bool {
        self.from & 16 != 0
    }
}

/// Where an operand starts. A field may lie in its second dword.
#[derive(Clone, Copy)]
enum Location {
    Vgpr(u16),
    Scalar(Slot),
}

#[derive(Clone, Copy)]
struct Source {
    location: Location,
    field: Field,
    sign_extend: bool,
    /// The type as which the function sees it.
    ty: Type,
    /// The field is an `f16`, to be widened.
    widen: bool,
    /// Sign bits to clear, then sign bits to flip, in the top dword.
    clear: u32,
    flip: u32,
}

#[derive(Clone, Copy)]
struct Destination {
    location: Location,
    field: Field,
    rest: Rest,
    ty: Type,
}

/// Which undefined sources make a result undefined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    All,
    /// The one that the mask chooses.
    Chosen,
    /// All, but no source's high dword reaches the result's low one.
    Upward,
    /// The parts that it takes.
    Merged(merge::Merge),
}

pub(crate) struct Pass {
    function: Function,
    relation: Relation,
    flow: Flow,
    sources: [Option<Source>; 3],
    mask_source: Operand,
    dpp: Option<Box<DppPlan>>,
    destination: Option<Destination>,
    /// The registers that get the function's lane mask. For a scalar compare, that is `Scc`.
    mask_destinations: [Operand; 2],
    /// Runs once, whatever EXEC is.
    scalar: bool,
    /// Floats pass through as they are, whatever the denormal mode.
    exact_bits: bool,
    /// The function may give a NaN whose bits depend on the host, so such results are replaced.
    makes_nans: bool,
    clamp: bool,
    omod: u8,
}
