//! Finds races in shared memory, each with a witness.
//!
//! `candidates` picks the accesses to watch, `conflicts` reads the traces, and `confirm` drops a conflict that only the
//! host's choice of an index brings about. `remedy` says where a barrier belongs, and `groups` joins the conflicts that
//! one barrier mends.

mod candidates;
mod confirm;
mod conflicts;
mod groups;
mod order;
mod remedy;
mod screen;
mod shadow;
mod statics;
mod witness;

use foldhash::HashSet;

use confirm::Examiner;
pub(crate) use conflicts::Certainty;
use conflicts::Conflict;
use groups::{Groups, Timetable};
pub(crate) use remedy::{Anchor, Remedy, Statement};
use shadow::Granules;
use statics::Statics;
pub(crate) use witness::{Assumption, Iteration, Race, Side};

use crate::analysis::{Analysis, Program};
use crate::simulation::{Constructs, SUBGROUP_SIZES, Study, Trace};
use crate::sizes::{Ingredients, Sizes, is_fitted_by_host, is_workgroup_fitted};

/// The runs in which to look for races, unless barriers plainly rule them out. `analysis` rules out more.
/// `assumed_size` is a size of subgroups that the shader has been found to need.
pub(crate) fn study<'a>(
    program: &'a Program<'a>,
    analysis: Option<&Analysis<'_>>,
    constructs: &'a [Constructs],
    lanes: usize,
    assumed_size: Option<usize>,
) -> Option<Study<'a>> {
    let watch = Some(candidates::watch(program, analysis)).filter(|watch| !watch.is_empty())?;
    let only_size = assumed_size.or(is_workgroup_fitted(program).then_some(SUBGROUP_SIZES[0]));
    Some(Study::new(program, constructs, lanes, watch, only_size))
}

/// Each race, with the sizes of subgroups at which it happens if there are others at which it does not. A race for
/// which `is_allowed` holds is left out, given its two instructions and whether it depends on the size.
pub(crate) fn find(study: &Study<'_>, is_allowed: impl Fn([u32; 2], bool) -> bool) -> Vec<(Race, Option<Sizes>)> {
    let (graph, statics) = (study.program.graph, Statics::new(study.program));
    let granules = Granules::new(graph, &study.simulator.watch);
    let mut examiner = Examiner::new(study, &statics, &granules);
    let (mut groups, mut seen) = (Groups::default(), HashSet::default());
    for outcome in examiner.examine_all().iter().filter(|outcome| !outcome.conflicts.is_empty()) {
        let trace = &*outcome.trace;
        let timetable = Timetable::new(study, trace);
        for conflict in &outcome.conflicts {
            let pair = accesses(trace, conflict);
            // Only a run that has watched the values of two writes is a witness against them.
            if conflict.may_be_equal || seen.contains(&pair) || !examiner.holds_for_other_inputs(trace, conflict) {
                continue;
            }
            seen.insert(pair);
            let sizes = examiner.sizes(outcome, conflict);
            let is_fitted =
                sizes.is_some_and(|sizes| is_fitted_by_host(study.program, sizes, ingredients(trace, conflict)));
            if is_fitted || is_allowed(pair.map(|access| graph.accesses[access as usize].inst), sizes.is_some()) {
                continue;
            }
            groups.add(study, &timetable, conflict, sizes, remedy::list(study, &statics, outcome, conflict));
        }
    }
    groups.into_races()
}

fn accesses(trace: &Trace, conflict: &Conflict) -> [u32; 2] {
    [conflict.earlier, conflict.later].map(|mark| trace.access(mark.time()).access)
}

fn ingredients(trace: &Trace, conflict: &Conflict) -> Ingredients {
    let [a, b] = [conflict.earlier, conflict.later].map(|mark| trace.access(mark.time()));
    let guard = a.guard | b.guard;
    Ingredients { taint: a.taint | b.taint | guard.varying | guard.uniform, region: None, has_workgroup_size: true }
}
