//! Lane-wise arithmetic: the vector ALU, and the scalar unit's floats as a wave of one lane.
//!
//! An instruction becomes one [`Pass`], or two if it is packed or dual. A pass runs one tight loop over its sources:
//! VGPRs where they lie, and anything else in a buffer, with all modifiers applied.
//! Results are written only when every pass has read.

mod division;
mod execute;
mod finish;
mod float;
mod half;
mod integer;
mod plan;
mod value;

use wavelane_isa::{Rest, Type};

use crate::exchange::DppPlan;
use crate::registers::Slot;
pub(crate) use execute::Alu;
pub(crate) use float::{extreme, sum};
pub(crate) use integer::leading_sign_bits;
pub(crate) use plan::plan;
use value::Function;
pub(crate) use value::{Plain, Relation};

/// Splits a mnemonic, less its prefix, into the operation and the last type.
pub(crate) fn split_name(name: &str) -> Option<(&str, &str)> {
    name.rsplit_once('_')
}

/// Some bits of a register, or all of one or two.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Field {
    from: u32,
    bits: u32,
}

/// Where an operand starts. A field may lie in its second dword.
#[derive(Clone, Copy)]
enum Location {
    Vgpr(usize),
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
    /// The function can take the operand's dwords as they are.
    is_plain: bool,
}

#[derive(Clone, Copy)]
struct Destination {
    location: Location,
    field: Field,
    rest: Rest,
    ty: Type,
}

/// Which sources a result's poison comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    All,
    /// The one that the mask chooses.
    Chosen,
    /// All, but no source's high dword reaches the result's low one.
    Upward,
}

pub(crate) struct Pass {
    function: Function,
    relation: Relation,
    flow: Flow,
    sources: [Option<Source>; 3],
    mask_source: Option<Slot>,
    dpp: Option<Box<DppPlan>>,
    destination: Option<Destination>,
    /// Where the lane mask that the function gives goes. `Scc` takes it from a scalar compare.
    mask_destinations: Option<[Slot; 2]>,
    /// Runs once, whatever EXEC is.
    scalar: bool,
    /// Floats pass through as they are, whatever the denormal mode.
    exact_bits: bool,
    /// The function leaves it to the host which NaN it gives.
    makes_nans: bool,
    clamp: bool,
    omod: u8,
}
