//! Finds where a barrier would order a conflict, among the places that the whole workgroup reaches.

use std::collections::VecDeque;

use super::confirm::Outcome;
use super::conflicts::Conflict;
use super::statics::{Partings, Statics};
use crate::graph::{Access, BlockId, Graph, Op, Origin};
use crate::simulation::{Accessed, Context, ContextKind, Study, Time, Trace};

/// How many of the statements round an access are tried, from the outermost.
const MAX_SPOTS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Remedy {
    Before(Anchor),
    After(Anchor),
    /// No place between the accesses will do, because of the branch at this offset.
    Split(u32),
    /// Several invocations write one place in one statement, which no barrier can order.
    OneWriter,
    /// The same, and they read it first.
    Atomic,
}

/// A statement, by the offset of an instruction in it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Anchor {
    pub statement: Statement,
    pub inst: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Statement {
    Access,
    Selection,
    Loop,
    Call,
}

/// A statement's function, and the blocks that run just before it and just after it.
struct Spot {
    anchor: Anchor,
    function: usize,
    before: BlockId,
    after: BlockId,
}

/// What would mend a conflict, best first.
pub(super) fn list(study: &Study<'_>, statics: &Statics<'_>, outcome: &Outcome, conflict: &Conflict) -> Vec<Remedy> {
    let (graph, trace) = (study.program.graph, &*outcome.trace);
    let times = [conflict.earlier.time(), conflict.later.time()];
    let [a, b] = times.map(|time| trace.access(time));
    let [first, second] = [a, b].map(|accessed| &graph.accesses[accessed.access as usize]);
    let is_update = !first.is_write && second.is_write && !second.is_atomic && a.touches == b.touches;
    if times[0] == times[1] {
        return vec![Remedy::OneWriter];
    } else if is_update && (depends_on(graph, second, a.access) || outcome.pairs().any(|pair| pair == [b.access; 2])) {
        return vec![Remedy::Atomic];
    }
    let common = trace.outwards(b.context).find(|context| context.start <= times[0]);
    let [earlier, later] = [a, b].map(|accessed| spots(study, trace, accessed, common));
    let places = |partings: &Partings| {
        let before = later.iter().filter(|spot| partings.get(spot.function, spot.before).is_none());
        let after = earlier.iter().filter(|spot| partings.get(spot.function, spot.after).is_none());
        let places =
            before.map(|spot| Remedy::Before(spot.anchor)).take(1).chain(after.map(|spot| Remedy::After(spot.anchor)));
        Some(places.collect::<Vec<_>>()).filter(|places| !places.is_empty())
    };
    // A branch on the racing read is divergent only until the barrier is there.
    let read = if first.is_write { b.access } else { a.access };
    let places = places(statics.partings()).or_else(|| places(&statics.partings_if_mended(read)?));
    let branch = || statics.partings().get(later[0].function, later[0].before).unwrap_or(later[0].anchor.inst);
    places.unwrap_or_else(|| vec![Remedy::Split(branch())])
}

/// Whether what `write` stores is plainly computed from what `read` loads.
fn depends_on(graph: &Graph, write: &Access, read: u32) -> bool {
    const REACH: usize = 64;
    let (function, mut pending) = (&graph.functions[write.function], VecDeque::from_iter(write.value));
    let nodes = std::iter::from_fn(|| {
        let node = pending.pop_front()?;
        pending.extend(function.operands(node).iter().take(REACH));
        Some(node)
    });
    nodes.take(REACH).any(|node| function.node(node).op == Op::Source(Origin::Memory(read)))
}

/// The statements that hold an access and lie within the context `common`, best first: those that a user
/// would recognise, from the outermost to the access itself, and then the rest.
fn spots(study: &Study<'_>, trace: &Trace, accessed: &Accessed, common: Option<&Context>) -> Vec<Spot> {
    let (graph, access) = (study.program.graph, &study.program.graph.accesses[accessed.access as usize]);
    let anchor = Anchor { statement: Statement::Access, inst: access.inst };
    let itself = Spot { anchor, function: access.function, before: access.block, after: access.block };
    let is_own = |context: &&Context| common.is_none_or(|common| !std::ptr::eq(common, *context));
    let own = trace.outwards(accessed.context).take_while(is_own);
    // Slang makes a loop's test into a selection round its body, and wraps what has a `break` in a switch of one case.
    let is_plain = |context: &&Context| {
        let (constructs, block) = (&study.constructs[context.function], context.block);
        let forks = graph.functions[context.function].block(block).successors.len() > 1;
        !matches!(context.kind, ContextKind::Selection)
            || forks && !constructs.all[constructs.of_branch(block)].has_exits()
    };
    let (plain, others): (Vec<_>, Vec<_>) = own.partition(is_plain);
    let [plain, others] =
        [plain, others].map(|contexts| contexts.into_iter().rev().filter_map(|it| spot_of(graph, it)).take(MAX_SPOTS));
    plain.chain([itself]).chain(others).collect()
}

fn spot_of(graph: &Graph, context: &Context) -> Option<Spot> {
    let block = graph.functions[context.function].block(context.block);
    let (statement, before, after) = match context.kind {
        ContextKind::Selection => (Statement::Selection, context.block, block.merge?.0),
        ContextKind::Loop => (Statement::Loop, *block.predecessors.first()?, block.merge?.0),
        ContextKind::Call => (Statement::Call, context.block, *block.successors.first()?),
        ContextKind::Iteration(..) => return None,
    };
    Some(Spot { anchor: Anchor { statement, inst: block.end }, function: context.function, before, after })
}

/// When `trace` comes to each statement. The times of one statement are in order.
pub(super) fn arrivals(graph: &Graph, trace: &Trace) -> impl Iterator<Item = (Anchor, Time)> {
    let accesses = trace.accesses().map(|(time, accessed)| {
        (Anchor { statement: Statement::Access, inst: graph.accesses[accessed.access as usize].inst }, time)
    });
    accesses.chain(
        trace.contexts.iter().skip(1).filter_map(|context| Some((spot_of(graph, context)?.anchor, context.start))),
    )
}
