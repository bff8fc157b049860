//! What the conditions on the way to an instruction prove about its operand.
//!
//! `if (subgroupAllEqual(i))` and `if (i == subgroupBroadcastFirst(i))` make `i` uniform, and where only one
//! invocation gets in, everything is.

use spirv::Op as Spirv;

use super::spread::LaneId;
use super::{Analysis, InstanceId};
use crate::Scope;
use crate::graph::{BlockId, Choice, Function, Integer, NodeId, Op};

/// How many blocks, conditions or operands are looked at.
const REACH: usize = 64;

impl Analysis<'_> {
    pub fn is_guarded(&self, id: InstanceId, block: BlockId, operand: NodeId) -> bool {
        let (function, instance) = (self.function(id), self.instance(id));
        let within_subgroup = self.program.shader.implies(Scope::Subgroup, self.scope);
        let is_one_lane = |node| match instance.fact(node).spread.and_then(|spread| spread.lane_id()) {
            Some(LaneId::LocalIndex | LaneId::Subgroup) => true,
            Some(LaneId::Local(_)) | None => false,
        };
        let (mut conditions, mut uniform) = (conditions(function, block), Vec::new());
        for _ in 0..REACH {
            let Some((node, holds)) = conditions.pop() else { break };
            let node = function.original(node);
            let inst = self.program.shader.module.inst_at(function.node(node).inst).op();
            match (function.node(node).op, function.operands(node), holds) {
                (Op::Integer(Integer::Xor), &[one, inner], _) if function.node(one).op == Op::Constant(1) => {
                    conditions.push((inner, !holds));
                }
                (Op::Integer(Integer::And), both, true) | (Op::Integer(Integer::Or), both, false) => {
                    conditions.extend(both.iter().map(|&part| (part, holds)));
                }
                (Op::Integer(Integer::Equal), &[a, b], true) => {
                    for (value, _) in [(a, b), (b, a)].into_iter().filter(|it| instance.fact(it.1).is_uniform()) {
                        if is_one_lane(value) {
                            return true;
                        }
                        uniform.push(value);
                    }
                }
                (_, operands, true) if within_subgroup => match (inst, operands) {
                    (Some(Spirv::GroupNonUniformElect), []) => return true,
                    (Some(Spirv::GroupNonUniformAllEqual | Spirv::SubgroupAllEqualKHR), &[_, value]) => {
                        uniform.push(value)
                    }
                    (Some(Spirv::GroupNonUniformAll | Spirv::SubgroupAllKHR), &[_, value]) => {
                        conditions.push((value, true))
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        let mut pending = vec![operand];
        for _ in 0..if uniform.is_empty() { 0 } else { REACH } {
            let Some(node) = pending.pop() else { return true };
            if instance.fact(node).is_uniform() || uniform.iter().any(|&known| function.are_equal(known, node)) {
                continue;
            }
            let is_pure =
                matches!(function.node(node).op, Op::Copy | Op::Mix | Op::Probe | Op::Integer(_) | Op::Select);
            if !is_pure || !matches!(instance.reason(node), Some(super::Reason::Operand(_))) {
                return false;
            }
            pending.extend(function.operands(node));
        }
        false
    }
}

/// Conditions that all invocations in `block` found true, or all false, when they were last together.
fn conditions(function: &Function, mut block: BlockId) -> Vec<(NodeId, bool)> {
    let mut found = Vec::new();
    for _ in 0..REACH {
        let data = function.block(block);
        let ends_loop = data.header.is_some_and(|header| matches!(function.block(header).merge, Some((_, Some(_)))));
        block = match (&data.predecessors[..], data.header) {
            (&[from], _) if !ends_loop => {
                let from_data = function.block(from);
                if let (Choice::Condition, Some(branch), &[yes, no]) =
                    (&from_data.choice, from_data.branch(), &from_data.successors[..])
                    && yes != no
                {
                    found.push((function.operands(branch)[0], yes == block));
                }
                from
            }
            (_, Some(header)) => header,
            (&[before, latch], None) if latch >= block => before,
            _ => break,
        };
    }
    found
}
