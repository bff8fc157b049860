//! Recognises code that the host fits to the device, through a specialisation constant.

use super::Sizes;
use crate::analysis::Program;
use crate::opcodes::is_specialisable;
use crate::simulation::{SUBGROUP_SIZES, Taint};

/// How many types within a variable are searched for a length.
const MAX_TYPES: usize = 64;

/// What takes part in a breakage.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ingredients {
    /// That of the values which decide it.
    pub taint: Taint,
    /// A shared variable whose length does.
    pub region: Option<usize>,
    pub has_workgroup_size: bool,
}

/// Whether specialisation can change an ingredient, and a constant holds a right size or the matching number of
/// subgroups. `--strict` takes every constant as it stands.
pub(crate) fn is_fitted_by_host(program: &Program<'_>, sizes: Sizes, ingredients: Ingredients) -> bool {
    let shader = program.shader;
    let lanes = shader.invocations().unwrap_or(0) as usize;
    let mut values = shader.types.resolved.spec_constants().iter().filter_map(|it| shader.types.scalar(it.id));
    let fits = |value: u64| sizes.right().any(|size| [size, lanes.div_ceil(size).max(2)].contains(&(value as usize)));
    let can_change = ingredients.taint.has(Taint::SPECIALISED)
        || ingredients.region.is_some_and(|region| has_specialisable_length(program, region))
        || ingredients.has_workgroup_size && shader.has_specialisable_size();
    !shader.options.strict && can_change && values.any(fits)
}

/// Whether the host seems to fit the whole workgroup to the device, from defaults for the usual size. That saves trying
/// what depends on the number of subgroups, as it would be left to the host.
pub(crate) fn is_workgroup_fitted(program: &Program<'_>) -> bool {
    let mut usual = Sizes::default();
    usual.note(SUBGROUP_SIZES[0], true);
    is_fitted_by_host(program, usual, Ingredients { has_workgroup_size: true, ..Ingredients::default() })
}

fn has_specialisable_length(program: &Program<'_>, region: usize) -> bool {
    let resolved = &program.shader.types.resolved;
    let mut pending = vec![program.graph.shared.regions[region].1];
    (0..MAX_TYPES)
        .map_while(|_| {
            let ty = pending.pop()?;
            let parts = resolved.members(ty).len().clamp(1, MAX_TYPES) as u32;
            pending.extend((0..parts).filter_map(|index| resolved.part(ty, index)).map(|part| part.0));
            Some(resolved.length_constant(ty).and_then(|length| resolved.module().get(length)?.op()))
        })
        .any(|op| op.is_some_and(is_specialisable))
}
