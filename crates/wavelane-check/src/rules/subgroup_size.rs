//! `subgroup-size`

use super::report::{Reporter, Wording, list};
use super::{Rule, race};
use crate::races::Race;
use crate::sizes::{Breakage, Sizes, Symptom};
use crate::{Cause, CauseKind, Finding, Severity};

/// How many more places with the same assumption are shown.
const MAX_OTHERS: usize = 6;

/// One place that breaks, in words.
pub(crate) struct Symptoms {
    inst: u32,
    sizes: Sizes,
    what: String,
    causes: Vec<Cause>,
    advice: &'static str,
}

/// One finding for each assumption, which is all the places that are right at some one size.
pub(crate) fn describe(reporter: &Reporter<'_, '_>, mut all: Vec<Symptoms>) -> Vec<Finding> {
    all.sort_by_key(|symptoms| (reporter.position(symptoms.inst), symptoms.inst));
    let mut groups: Vec<(Sizes, Vec<Symptoms>)> = Vec::new();
    for symptoms in all {
        match groups.iter_mut().find(|(sizes, _)| sizes.and(symptoms.sizes).is_mixed()) {
            Some((sizes, group)) => {
                *sizes = sizes.and(symptoms.sizes);
                group.push(symptoms);
            }
            None => groups.push((symptoms.sizes, vec![symptoms])),
        }
    }
    groups.into_iter().map(|(sizes, group)| finding(reporter, sizes, group)).collect()
}

fn finding(reporter: &Reporter<'_, '_>, sizes: Sizes, mut group: Vec<Symptoms>) -> Finding {
    let Symptoms { inst, what, mut causes, advice, .. } = group.remove(0);
    let repeats = group.len();
    for other in group.into_iter().take(MAX_OTHERS) {
        causes.push(reporter.cause(CauseKind::Value, other.inst, other.what));
        causes.extend(other.causes);
    }
    let wording = Wording {
        message: format!("this breaks in subgroups of {} lanes: {what}", either(sizes.wrong())),
        label: format!("it is right in subgroups of {}", either(sizes.right())),
        help: format!("{advice}; or require a size for the pipeline, and say so with --subgroup-size"),
    };
    Finding { repeats, ..reporter.finding(Rule::SubgroupSize, Severity::Warning, inst, wording, causes) }
}

fn either(sizes: impl Iterator<Item = usize>) -> String {
    list(&sizes.map(|size| size.to_string()).collect::<Vec<_>>(), "or")
}

impl Symptoms {
    pub fn of_race(reporter: &Reporter<'_, '_>, race: &Race, sizes: Sizes) -> Self {
        Self {
            inst: reporter.access(race.later.access).inst,
            sizes,
            what: format!("at {}, {}", race.subgroup_size.unwrap_or(0), race::witness(reporter, race)),
            causes: race::causes(reporter, race),
            advice: "order the accesses with a workgroup barrier, or keep each subgroup to its own elements",
        }
    }

    pub fn of_breakage(reporter: &Reporter<'_, '_>, breakage: &Breakage) -> Self {
        const BY_SIZE: &str = "work it out from the subgroup's size";
        const ELECT: &str = "let an elected lane of each subgroup store its result, and then combine them all";
        const TABLE: &str = "size the array for subgroups of 8, and loop over as many entries as there are subgroups";
        let cause = |kind, inst: Option<u32>, message: &str| inst.map(|inst| reporter.cause(kind, inst, message));
        let result = |operation, guard| {
            let source = cause(CauseKind::Source, Some(operation), "each subgroup has its own result here");
            vec![source, cause(CauseKind::Branch, guard, "this picks the lanes that store it")]
        };
        let (what, causes, advice) = match breakage.symptom {
            Symptom::NoSuchLane(lane) => (format!("there is no lane {lane} to read"), vec![], BY_SIZE),
            Symptom::WideCluster(lanes) => (format!("a cluster of {lanes} lanes does not fit"), vec![], BY_SIZE),
            Symptom::WrongStep(step) => {
                (format!("steps of {step} skip some elements, or visit them twice"), vec![], BY_SIZE)
            }
            Symptom::LongShift(bits) => (
                format!("this shifts a 32-bit word by {bits}"),
                vec![],
                "use the subgroup's masks and ballot functions",
            ),
            Symptom::DroppedWord(user) => (
                "the votes of lanes 32 and up are dropped".into(),
                vec![cause(CauseKind::Value, user, "only the ballot's first word is used")],
                "use the whole ballot, as the ballot functions do",
            ),
            Symptom::ShortLadder { store } => (
                "these shuffles combine only 32 lanes".into(),
                vec![cause(CauseKind::Write, Some(store), "one lane stores that for its whole subgroup")],
                BY_SIZE,
            ),
            Symptom::LostResult { operation, guard, lane, .. } => (
                format!("the result of the subgroup that starts at lane {lane} is never stored"),
                result(operation, guard),
                ELECT,
            ),
            Symptom::RepeatedResult { operation, guard, lanes: [a, b] } => {
                (format!("lanes {a} and {b} both store the result of one subgroup"), result(operation, guard), ELECT)
            }
            Symptom::Collision { lanes: [a, b] } => (
                format!("lanes {a} and {b} store different values to one element"),
                vec![],
                "give each subgroup its own elements",
            ),
            Symptom::OutOfBounds { access, lane } => (
                format!("lane {lane} goes past the end of `{}`", reporter.variable(access)),
                vec![],
                "make the index and the array's length fit every size",
            ),
            Symptom::Unread { write, address } => (
                format!("`{}` is never read", reporter.element(write, address)),
                vec![cause(CauseKind::Write, Some(reporter.access(write).inst), "a subgroup's result is stored there")],
                TABLE,
            ),
            Symptom::Unwritten { access, address } => {
                (format!("`{}` is read, and nothing has written it", reporter.element(access, address)), vec![], TABLE)
            }
        };
        let what = format!("at {}, {what}", breakage.size);
        Self {
            inst: breakage.inst,
            sizes: breakage.sizes,
            what,
            causes: causes.into_iter().flatten().collect(),
            advice,
        }
    }
}
