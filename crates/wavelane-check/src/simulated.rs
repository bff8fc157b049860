//! Applies the rules that look at runs of a workgroup, and not at what is uniform.

use crate::analysis::{Analysis, Program};
use crate::graph::is_shared_variable;
use crate::rules::subgroup_size::Symptoms;
use crate::rules::{Reporter, race, subgroup_size};
use crate::shader::Shader;
use crate::simulation::{Constructs, lane_count};
use crate::sizes::Sizes;
use crate::{Finding, Rule, races, sizes};

/// Whether these rules could find anything in a shader.
pub(crate) fn apply_to(shader: &Shader<'_>) -> bool {
    let is_on = |rule| !shader.options.allow.contains(&rule);
    let shares_memory = shader.types.resolved.variables().iter().copied().any(is_shared_variable);
    shares_memory && is_on(Rule::SharedRace) || sizes::may_depend_on_size(shader) && is_on(Rule::SubgroupSize)
}

/// `analysis` is one of `program`, if there is one to hand.
pub(crate) fn findings(
    program: &Program<'_>,
    analysis: Option<&Analysis<'_>>,
    reporter: &Reporter<'_, '_>,
) -> Vec<Finding> {
    let shader = program.shader;
    let Some(lanes) = lane_count(shader).filter(|_| apply_to(shader)) else { return Vec::new() };
    let constructs: Vec<_> = program.graph.functions.iter().map(Constructs::new).collect();
    let allows = |inst, rule| shader.options.allow.contains(&rule) || reporter.sources.allows(inst, rule);

    let breakages =
        if sizes::may_depend_on_size(shader) { sizes::find(program, &constructs, lanes) } else { Vec::new() };
    let reported = breakages.iter().filter(|breakage| !allows(breakage.inst, Rule::SubgroupSize));
    let mut symptoms: Vec<_> = reported.map(|breakage| Symptoms::of_breakage(reporter, breakage)).collect();
    // At the sizes at which the shader breaks anyway, a race would be no news.
    let assumed_size =
        breakages.iter().map(|breakage| breakage.sizes).reduce(Sizes::and).and_then(|it| it.right().last());

    let mut findings = Vec::new();
    let allows_race = |insts: [u32; 2], depends_on_size| {
        insts.iter().any(|&inst| allows(inst, if depends_on_size { Rule::SubgroupSize } else { Rule::SharedRace }))
    };
    if let Some(study) = races::study(program, analysis, &constructs, lanes, assumed_size) {
        for (race, sizes) in races::find(&study, allows_race) {
            match sizes {
                Some(sizes) => symptoms.push(Symptoms::of_race(reporter, &race, sizes)),
                None => findings.push(race::describe(reporter, &race)),
            }
        }
    }
    findings.extend(subgroup_size::describe(reporter, symptoms));
    findings
}
