//! Operations across the invocations of a quad, a subgroup or a workgroup.

use spirv::{GroupOperation, Op as Spirv};
use wavelane_spirv::Id;
use wavelane_spirv::raw::Inst;

use super::lower::Builder;
use super::{NodeId, Op, Origin};
use crate::opcodes::{is_between, is_uniform_group_arithmetic};
use crate::{Result, Scope};

impl Builder<'_> {
    /// Lowers `inst` and returns `true`, if it is such an operation.
    pub(super) fn group_operation(&mut self, op: Spirv, inst: Inst<'_>) -> Result<bool> {
        use Spirv::*;
        let named_scope = || Result::<_>::Ok(self.shader.scope(inst.operand(0)?));
        let reduces = inst.operands().get(1) == Some(&(GroupOperation::Reduce as u32));
        let reduction_scope = || Result::<_>::Ok(named_scope()?.filter(|_| reduces));
        let subgroup = Some(Scope::Subgroup);
        // The scope that shares the result, the operands that must then be uniform too, and an operand that makes the
        // result uniform when it is.
        let (scope, needs, unchanged): (Option<Scope>, &[Id], Option<usize>) = match op {
            GroupNonUniformAll | GroupNonUniformAny | GroupNonUniformAllEqual | GroupNonUniformBroadcastFirst => {
                (named_scope()?, &[], Some(1))
            }
            // Where the id of a broadcast varies, a rule says so; its result need not be blamed as well.
            GroupAll | GroupAny | GroupBroadcast | GroupNonUniformBroadcast => (named_scope()?, &[], Some(1)),
            SubgroupAllKHR | SubgroupAnyKHR | SubgroupAllEqualKHR => (subgroup, &[], Some(0)),
            SubgroupFirstInvocationKHR | SubgroupReadInvocationKHR => (subgroup, &[], Some(0)),
            GroupNonUniformBallot | SubgroupBallotKHR => (subgroup, &[], None),
            GroupNonUniformShuffle => (named_scope()?, inst.operands_from(2), Some(1)),
            GroupNonUniformShuffleXor | GroupNonUniformShuffleUp | GroupNonUniformShuffleDown => (None, &[], Some(1)),
            GroupNonUniformQuadSwap | GroupNonUniformRotateKHR => (None, &[], Some(1)),
            GroupNonUniformQuadBroadcast => (Some(Scope::Quad), &[], Some(1)),
            GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR => (Some(Scope::Quad), &[], Some(0)),
            GroupNonUniformBallotBitCount if reduces => (Some(Scope::Command), inst.operands_from(2), None),
            GroupNonUniformBallotBitExtract | GroupNonUniformBallotFindLSB | GroupNonUniformBallotFindMSB => {
                (Some(Scope::Command), inst.operands_from(1), None)
            }
            GroupNonUniformSMin
            | GroupNonUniformUMin
            | GroupNonUniformFMin
            | GroupNonUniformSMax
            | GroupNonUniformUMax
            | GroupNonUniformFMax
            | GroupNonUniformBitwiseAnd
            | GroupNonUniformBitwiseOr
            | GroupNonUniformLogicalAnd
            | GroupNonUniformLogicalOr => (reduction_scope()?, &[], reduces.then_some(2)),
            GroupNonUniformIAdd
            | GroupNonUniformFAdd
            | GroupNonUniformIMul
            | GroupNonUniformFMul
            | GroupNonUniformBitwiseXor
            | GroupNonUniformLogicalXor => (reduction_scope()?, &[], None),
            _ if is_uniform_group_arithmetic(op) || is_between(op, GroupIAddNonUniformAMD, GroupSMaxNonUniformAMD) => {
                (reduction_scope()?, &[], None)
            }
            _ => return Ok(false),
        };
        let needs = self.all_leaves(needs)?;
        let result = match scope {
            Some(Scope::Command) => self.add(Op::Mix, &needs),
            _ => self.add(Op::Source(scope.map_or(Origin::Own, Origin::Shared)), &needs),
        };
        let result = self.or_unchanged(inst, result, unchanged)?;
        self.define_all(inst, result).map(|()| true)
    }

    fn or_unchanged(&mut self, inst: Inst<'_>, result: NodeId, operand: Option<usize>) -> Result<NodeId> {
        let Some(operand) = operand else { return Ok(result) };
        let value = self.scalar(inst.operand(operand)?)?;
        Ok(self.add(Op::Either, &[result, value]))
    }
}
