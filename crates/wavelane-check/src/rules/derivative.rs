//! `divergent-derivative`

use spirv::{ExecutionMode, Op};
use wavelane_spirv::raw::Inst;

use super::{Requirement, Rule, Wording};
use crate::Severity;
use crate::opcodes::{has_implicit_lod, is_derivative};
use crate::shader::Shader;

pub(super) fn require(shader: &Shader<'_>, op: Op, inst: Inst<'_>) -> Option<Requirement> {
    if !is_derivative(op) && !has_implicit_lod(op) {
        return None;
    }
    let is_hard = is_derivative(op) || shader.mode(ExecutionMode::QuadDerivativesKHR).is_some();
    let severity = if is_hard { Severity::Error } else { Severity::Warning };
    Some(Requirement {
        severity,
        ..Requirement::flow(Rule::DivergentDerivative, inst, shader.derivative_group(), describe)
    })
}

fn describe(_: &Shader<'_>, inst: Inst<'_>, requirement: &Requirement) -> Wording {
    let group = requirement.scope;
    let (what, label, help) = match inst.op() {
        Some(Op::ImageQueryLod) => (
            "query",
            "finds the level of detail from the neighbours' coordinates",
            "ask before the invocations diverge",
        ),
        Some(op) if has_implicit_lod(op) => (
            "texture lookup",
            "picks its mip level from the neighbours' coordinates",
            "sample before the invocations diverge, or give the level or the gradients yourself (`textureLod`, `textureGrad`)",
        ),
        _ => ("derivative", "subtracts the neighbours' values", "take the derivative before the invocations diverge"),
    };
    Wording { message: format!("only part of a {group} may reach this {what}"), label: label.into(), help: help.into() }
}
