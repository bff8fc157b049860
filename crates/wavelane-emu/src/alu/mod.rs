//! Lane-wise arithmetic: the vector ALU, and the scalar unit's floats as a wave of one lane.
//!
//! An instruction becomes one [`Pass`], or two if it is packed or dual. A pass fetches its sources into buffers with
//! all modifiers applied, and runs one tight loop over them. Results are written only when every pass has read.

mod division;
mod execute;
mod float;
mod integer;
mod plan;
mod value;

use wavelane_isa::{Operand, Rest, Type};

use crate::exchange::DppPlan;
pub(crate) use execute::Alu;
pub(crate) use float::extreme;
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

#[derive(Clone, Copy)]
struct Source {
    operand: Operand,
    /// The operand's type as a whole. The field may lie in its second dword.
    whole: Type,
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
    operand: Operand,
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
    sources: Vec<Source>,
    mask_source: Option<Operand>,
    dpp: Option<DppPlan>,
    destination: Option<Destination>,
    /// Where the lane mask that the function gives goes. `Scc` takes it from a scalar compare.
    mask_destinations: [Operand; 2],
    /// Runs once, whatever EXEC is.
    scalar: bool,
    /// Floats pass through as they are, whatever the denormal mode.
    exact_bits: bool,
    clamp: bool,
    omod: u8,
}
