//! `shared-race`

use super::Rule;
use super::report::{Reporter, Wording, list};
use crate::graph::{Access, SyncKind};
use crate::races::{Anchor, Assumption, Certainty, Iteration, Race, Remedy, Side, Statement};
use crate::simulation::Input;
use crate::trace::Message;
use crate::{Cause, CauseKind, Finding, Scope, Severity, Witness, names};

/// How many more of the races that one barrier mends are shown.
const MAX_OTHERS: usize = 4;

pub(crate) fn describe(reporter: &Reporter<'_, '_>, race: &Race) -> Finding {
    let (later, element) = (reporter.access(race.later.access), reporter.element(race.later.access, race.address));
    let label = format!("lane {} {} `{element}` here", race.later.lane, verbs(later).0);
    let severity = if race.certainty == Certainty::SomeData { Severity::Warning } else { Severity::Error };
    let wording = Wording { message: witness(reporter, race), label, help: help(reporter, race) };
    let mut finding = reporter.finding(Rule::SharedRace, severity, later.inst, wording, causes(reporter, race));
    let subgroup_size = race.subgroup_size.map(|size| size as u32);
    finding.witness = Some(Witness { lanes: [race.earlier.lane, race.later.lane], element, subgroup_size });
    finding.repeats = race.others.len();
    finding
}

/// The present and the past.
fn verbs(access: &Access) -> (&'static str, &'static str) {
    match (access.is_write, access.is_atomic) {
        (false, _) => ("reads", "read"),
        (true, false) => ("writes", "wrote"),
        (true, true) => ("atomically updates", "atomically updated"),
    }
}

/// One sentence that names both lanes and the element.
pub(super) fn witness(reporter: &Reporter<'_, '_>, race: &Race) -> String {
    let Race { earlier, later, .. } = race;
    let (element, when) = (reporter.element(later.access, race.address), iterations(reporter, later));
    let (does, did) = (verbs(reporter.access(later.access)).0, verbs(reporter.access(earlier.access)).1);
    let both = format!("lanes {} and {}", earlier.lane.min(later.lane), earlier.lane.max(later.lane));
    let clash = match race.remedy {
        Remedy::OneWriter => {
            format!("{both} write different values to `{element}`{when}")
        }
        Remedy::Atomic => format!("{both} both read and write `{element}`{when}"),
        _ => format!(
            "lane {} {does} `{element}`{when}, with no barrier since lane {} {did} it",
            later.lane, earlier.lane
        ),
    };
    match race.certainty {
        Certainty::AnyData => format!("any data gives a race, such as this: {clash}"),
        Certainty::SomeData => format!("some data gives a race, such as this: {clash}"),
        _ => clash,
    }
}

fn iterations(reporter: &Reporter<'_, '_>, side: &Side) -> String {
    let counter = |iteration: &Iteration| {
        let (variable, value) = iteration.counter?;
        Some(format!("`{}` is {}", names::given(reporter.shader.module, variable)?, value as i32))
    };
    let counters: Vec<_> = side.iterations.iter().filter_map(counter).collect();
    match side.iterations.last() {
        None => String::new(),
        Some(innermost) if counter(innermost).is_none() => format!(" on iteration {}", innermost.number),
        Some(_) => format!(" on the iteration where {}", list(&counters, "and")),
    }
}

/// The first is the earlier access.
pub(super) fn causes(reporter: &Reporter<'_, '_>, race: &Race) -> Vec<Cause> {
    let kind = |access: &Access| if access.is_write { CauseKind::Write } else { CauseKind::Read };
    let earlier = reporter.access(race.earlier.access);
    let message =
        format!("lane {} {} it here{}", race.earlier.lane, verbs(earlier).1, iterations(reporter, &race.earlier));
    let mut causes = vec![reporter.cause(kind(earlier), earlier.inst, message)];
    causes.extend(race.near_miss.map(|(sync, inst)| reporter.cause(CauseKind::Barrier, inst, shortfall(sync))));
    causes.extend(race.inputs.iter().map(|input| assumption(reporter, input)));
    let place = |side: &str, Anchor { statement, inst }| {
        reporter.cause(CauseKind::Barrier, inst, format!("a barrier belongs {side} this {}", noun(statement)))
    };
    causes.extend(match race.remedy {
        Remedy::Before(anchor) if !is_one_statement(reporter, race) => Some(place("before", anchor)),
        Remedy::After(anchor) => Some(place("after", anchor)),
        Remedy::Split(branch) => {
            Some(reporter.cause(CauseKind::Branch, branch, "the invocations may go different ways here"))
        }
        _ => None,
    });

    causes.dedup_by(|a, b| a.message == b.message);
    let mut shown = vec![race.earlier.access, race.later.access];
    for &other in race.others.iter().flatten() {
        let (access, position) = (reporter.access(other), reporter.position(reporter.access(other).inst));
        if shown.len() < 2 + MAX_OTHERS
            && shown.iter().all(|&it| reporter.position(reporter.access(it).inst) != position)
        {
            let what = if access.is_write { "this write of " } else { "this read of " };
            let message = Message::about(what, &reporter.variable(other), " races for the same reason");
            causes.push(reporter.cause(kind(access), access.inst, message));
            shown.push(other);
        }
    }
    causes
}

fn shortfall(sync: SyncKind) -> &'static str {
    match sync {
        SyncKind::Fence => "a memory barrier does not wait for other invocations",
        SyncKind::Wait(_) => "this barrier does not cover shared memory",
        SyncKind::Barrier(Scope::Subgroup) => "this barrier orders only the lanes of one subgroup that reach it",
        SyncKind::Barrier(_) => "this barrier does not order them",
    }
}

fn assumption(reporter: &Reporter<'_, '_>, &Assumption { input, inst, branch, value }: &Assumption) -> Cause {
    let module = reporter.shader.module;
    let name = match input {
        Input::BuiltIn(built_in, axis) => Some(names::of_built_in(module, module.inst_at(inst), built_in, axis)),
        Input::Memory(_) | Input::Written(_) => names::accessed_by(module, module.inst_at(inst)),
    };
    match (name, branch) {
        (Some(name), Some(branch)) => {
            let message = Message::about("no barrier comes this way when ", &name, &format!(" holds {value}"));
            reporter.cause(CauseKind::Branch, branch, message)
        }
        (Some(name), None) => reporter.cause(
            CauseKind::Value,
            inst,
            Message::about("this happens when ", &name, &format!(" holds {value}")),
        ),
        (None, _) => {
            reporter.cause(CauseKind::Value, inst, format!("this happens when the value read here is {value}"))
        }
    }
}

fn noun(statement: Statement) -> &'static str {
    match statement {
        Statement::Access => "access",
        Statement::Selection => "branch",
        Statement::Loop => "loop",
        Statement::Call => "call",
    }
}

/// Whether the barrier belongs between a read and a write on one line.
fn is_one_statement(reporter: &Reporter<'_, '_>, race: &Race) -> bool {
    let [earlier, later] = [&race.earlier, &race.later].map(|side| reporter.access(side.access));
    let position = reporter.position(later.inst);
    matches!(race.remedy, Remedy::Before(Anchor { statement: Statement::Access, .. }))
        && race.earlier.iterations == race.later.iterations
        && earlier.inst < later.inst
        && position.is_some()
        && position == reporter.position(earlier.inst)
}

pub(super) fn help(reporter: &Reporter<'_, '_>, race: &Race) -> String {
    let at = |Anchor { statement, inst }| match reporter.position(inst) {
        Some((_, line)) => format!("the {} on line {line}", noun(statement)),
        None => format!("the marked {}", noun(statement)),
    };
    match race.remedy {
        Remedy::Before(_) if is_one_statement(reporter, race) => {
            "read into a local variable, put a workgroup barrier after that, and then write".into()
        }
        Remedy::Before(anchor) => format!("put a workgroup barrier before {}", at(anchor)),
        Remedy::After(anchor) => format!("put a workgroup barrier after {}", at(anchor)),
        Remedy::Split(_) => {
            "only some invocations may reach the code between the two, so no barrier can go there as it stands: \
             split the branch or the loop, and put a workgroup barrier where all invocations come"
                .into()
        }
        Remedy::OneWriter => {
            "no barrier can order these: let one invocation write, or give each its own element".into()
        }
        Remedy::Atomic => "no barrier can order these: use an atomic, or give each invocation its own element".into(),
    }
}
