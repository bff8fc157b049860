//! Sound, near-linear uniformity analysis for any IR.
//!
//! The queries of [`Uniformity`] are final. For now each gives the safe answer, "divergent".

mod context;

pub use context::{Context, Id, Merge, Rule};

/// A cycle of the control-flow graph. `Uniformity::cycles().header(cycle)` gives its header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cycle(u32);

/// One link in the chain that leads from a divergent value back to a source.
#[non_exhaustive]
pub enum Cause<C: Context> {
    /// `value` is divergent by the target's rule. This ends the chain.
    Source { value: C::Value },
    /// `user` reads the divergent `operand`.
    Operand { user: C::Inst, operand: C::Value },
    /// `phi` joins lanes that the terminator of `branch` parted.
    Join { phi: C::Inst, branch: C::Block },
    /// `user` reads `operand` after `cycle`, which `branch` makes lanes leave on different trips.
    Temporal { user: C::Inst, operand: C::Value, cycle: Cycle, branch: C::Block },
    /// `inst` lies in an irreducible `cycle` in which `branch` leaves convergence undefined.
    Irreducible { inst: C::Inst, cycle: Cycle, branch: C::Block },
    /// Lanes that `branch` parted may execute `inst` separately before their declared merge.
    Unmerged { inst: C::Inst, branch: C::Block },
}

/// The verdicts on one function. It does not borrow the context.
pub struct Uniformity<C: Context>(C::Function);

impl<C: Context> Uniformity<C> {
    /// Runs the analysis.
    pub fn compute(context: &C) -> Self {
        Self(context.function())
    }

    /// The function that was analysed.
    pub fn function(&self) -> C::Function {
        self.0
    }

    /// Whether lanes that define `value` together may disagree on it.
    pub fn is_divergent_at_def(&self, _value: C::Value) -> bool {
        true
    }

    /// Whether lanes that execute a use together may read different values.
    pub fn is_divergent_at_use(&self, _context: &C, _at: C::Use) -> bool {
        true
    }

    /// Whether lanes that execute `block` together may disagree on `value`.
    pub fn is_divergent_in(&self, _value: C::Value, _block: C::Block) -> bool {
        true
    }

    /// Whether lanes may part at the end of `block`.
    pub fn has_divergent_terminator(&self, _block: C::Block) -> bool {
        true
    }

    /// Whether all lanes that entered the function execute `block` together, whenever one does.
    pub fn all_lanes_reach(&self, block: C::Block) -> bool {
        self.parting_branch(block).is_none()
    }

    /// A block whose divergent terminator may keep some lanes from `block`.
    pub fn parting_branch(&self, block: C::Block) -> Option<C::Block> {
        Some(block)
    }

    /// Why `value` is divergent at its definition, nearest cause first. Empty if it is uniform.
    pub fn causes(&self, value: C::Value) -> Vec<Cause<C>> {
        vec![Cause::Source { value }]
    }

    /// Why a use is divergent.
    pub fn causes_at_use(&self, _context: &C, _at: C::Use) -> Vec<Cause<C>> {
        Vec::new()
    }

    /// Why the terminator of `block` is divergent.
    pub fn branch_causes(&self, _block: C::Block) -> Vec<Cause<C>> {
        Vec::new()
    }
}
