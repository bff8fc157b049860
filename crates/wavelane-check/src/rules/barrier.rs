//! `divergent-barrier`

use spirv::Op;
use wavelane_spirv::raw::Inst;

use super::{Requirement, Rule, Wording};
use crate::Scope;
use crate::shader::Shader;

pub(super) fn require(shader: &Shader<'_>, op: Op, inst: Inst<'_>) -> Option<Requirement> {
    if !matches!(op, Op::ControlBarrier | Op::ControlBarrierArriveINTEL | Op::ControlBarrierWaitINTEL) {
        return None;
    }
    // A subgroup's barrier waits only for the invocations that are active.
    let scope = shader.scope(inst.operand(0).ok()?).filter(|&scope| scope == Scope::Workgroup)?;
    Some(Requirement::flow(Rule::DivergentBarrier, inst, scope, describe))
}

fn describe(shader: &Shader<'_>, _: Inst<'_>, requirement: &Requirement) -> Wording {
    let group = shader.group_name(requirement.scope);
    Wording {
        message: format!("only part of the {group} may reach this barrier"),
        label: format!("waits for every invocation of the {group}"),
        help: "let every invocation reach the barrier, and put only the work around it under the condition".into(),
    }
}
