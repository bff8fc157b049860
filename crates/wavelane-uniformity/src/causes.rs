//! Explains a divergent verdict by the chain of causes that leads back to a source.

use std::fmt::{self, Debug, Formatter};

use crate::tables::NONE;
use crate::values::Verdict;
use crate::{Context, Cycle, Id, Uniformity};

/// One link in the chain that leads from a divergent value back to a source.
///
/// After a link that names a `branch`, the chain goes on with why that block's terminator is divergent.
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Cause<C: Context> {
    /// `value` is divergent by the target's rule. This ends the chain.
    Source { value: C::Value },
    /// The terminator of `branch` is divergent by the target's rule. This ends the chain.
    Terminator { branch: C::Block },
    /// The analysis has not seen `value`, or has forgotten it. This ends the chain.
    Unknown { value: C::Value },
    /// `user` reads the divergent `operand`.
    Operand { user: C::Inst, operand: C::Value },
    /// `phi` joins lanes that diverged at the terminator of `branch`.
    Join { phi: C::Inst, branch: C::Block },
    /// `user` reads `operand` after `cycle`, which `branch` makes lanes leave in different iterations.
    Temporal { user: C::Inst, operand: C::Value, cycle: Cycle, branch: C::Block },
    /// `inst` lies in an irreducible `cycle` in which `branch` leaves convergence undefined.
    Irreducible { inst: C::Inst, cycle: Cycle, branch: C::Block },
    /// Lanes that diverged at `branch` may execute `inst` separately before their declared merge.
    Unmerged { inst: C::Inst, branch: C::Block },
}

impl<C: Context> Clone for Cause<C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C: Context> Copy for Cause<C> {}

/// Gives ids by their indices, so that they need not implement `Debug`.
impl<C: Context> Debug for Cause<C> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (name, ids): (_, &[usize]) = match *self {
            Self::Source { value } => ("Source", &[value.index()]),
            Self::Terminator { branch } => ("Terminator", &[branch.index()]),
            Self::Unknown { value } => ("Unknown", &[value.index()]),
            Self::Operand { user, operand } => ("Operand", &[user.index(), operand.index()]),
            Self::Join { phi, branch } => ("Join", &[phi.index(), branch.index()]),
            Self::Temporal { user, operand, branch, .. } => {
                ("Temporal", &[user.index(), operand.index(), branch.index()])
            }
            Self::Irreducible { inst, branch, .. } => ("Irreducible", &[inst.index(), branch.index()]),
            Self::Unmerged { inst, branch } => ("Unmerged", &[inst.index(), branch.index()]),
        };
        write!(f, "{name}{ids:?}")
    }
}

impl<C: Context> Uniformity<C> {
    /// Why `value` is divergent at its definition, nearest cause first. Empty if it is uniform.
    pub fn causes(&self, value: C::Value) -> Vec<Cause<C>> {
        self.chain(self.cause(value))
    }

    /// Why a use is divergent. Empty if it is uniform, or unknown to the analysis.
    pub fn causes_at_use(&self, context: &C, at: C::Use) -> Vec<Cause<C>> {
        let (inst, position) = at.into();
        self.chain(self.link(inst.index() as u32, self.verdict_at_use(context, (inst, position))))
    }

    /// Why the terminator of `block` is divergent. Empty if it is uniform, or unknown to the analysis.
    pub fn branch_causes(&self, block: C::Block) -> Vec<Cause<C>> {
        self.chain(self.branch_cause(block))
    }

    /// The first of [`Uniformity::causes`], in constant time.
    pub fn cause(&self, value: C::Value) -> Option<Cause<C>> {
        let data = self.storage.values.get(value.index() as u32);
        match data.verdict {
            Verdict::Source => Some(Cause::Source { value }),
            Verdict::Unknown => Some(Cause::Unknown { value }),
            verdict => self.link(data.inst, verdict),
        }
    }

    /// The first of [`Uniformity::branch_causes`], in constant time.
    pub fn branch_cause(&self, block: C::Block) -> Option<Cause<C>> {
        let branch = self.storage.values.branches[self.storage.control.graph.number(block)?];
        match branch.verdict {
            Verdict::Source => Some(Cause::Terminator { branch: block }),
            verdict => self.link(branch.inst, verdict),
        }
    }

    fn link(&self, inst: u32, verdict: Verdict) -> Option<Cause<C>> {
        let control = &self.storage.control;
        let inst = (inst != NONE).then(|| C::Inst::from_index(inst as usize))?;
        let value = |value: u32| C::Value::from_index(value as usize);
        Some(match verdict {
            Verdict::Uniform | Verdict::Unknown | Verdict::Source => return None,
            Verdict::Operand(operand) => Cause::Operand { user: inst, operand: value(operand) },
            Verdict::Join { branch } => Cause::Join { phi: inst, branch: control.graph.id(branch) },
            Verdict::Temporal { operand, cycle } => {
                let branch = control.graph.id(control.joins.exits[cycle].branch?);
                Cause::Temporal { user: inst, operand: value(operand), cycle: Cycle(cycle), branch }
            }
            Verdict::Irreducible { cycle } => {
                Cause::Irreducible { inst, cycle: Cycle(cycle), branch: control.graph.id(control.assumed[cycle]?) }
            }
            Verdict::Unmerged { branch } => Cause::Unmerged { inst, branch: control.graph.id(branch) },
        })
    }

    /// Each cause was found before its effect, so only a use that precedes its definition can close a circle.
    fn chain(&self, first: Option<Cause<C>>) -> Vec<Cause<C>> {
        let values = &self.storage.values;
        let longest = values.values.len() as usize + values.branches.len() as usize + 2;
        let chain = std::iter::successors(first, |cause| match *cause {
            Cause::Source { .. } | Cause::Terminator { .. } | Cause::Unknown { .. } => None,
            Cause::Operand { operand, .. } => self.cause(operand),
            Cause::Join { branch, .. }
            | Cause::Temporal { branch, .. }
            | Cause::Irreducible { branch, .. }
            | Cause::Unmerged { branch, .. } => self.branch_cause(branch),
        });
        chain.take(longest).collect()
    }
}
