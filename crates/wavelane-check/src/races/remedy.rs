//! Finds where a barrier would order a conflict, among the places that the whole workgroup reaches.

use super::conflicts::Conflict;
use super::statics::Statics;
use crate::graph::{BlockId, Graph};
use crate::simulation::{Context, ContextKind, Study, Time, Trace};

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
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Anchor {
    pub statement: Statement,
    pub inst: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Statement {
    Access,
    Selection,
    Loop,
    Call,
}

/// A statement's function, and the blocks that run just before it and just after it.
struct Site {
    anchor: Anchor,
    function: usize,
    before: BlockId,
    after: BlockId,
}

pub(super) fn choose(study: &Study<'_>, statics: &Statics<'_>, trace: &Trace, conflict: &Conflict) -> Remedy {
    let graph = study.program.graph;
    let times = [conflict.earlier.time(), conflict.later.time()];
    let [a, b] = times.map(|time| trace.access(time));
    let is_plain_write = graph.accesses[b.access as usize].is_write && !graph.accesses[b.access as usize].is_atomic;
    if times[0] == times[1] {
        return Remedy::OneWriter;
    } else if is_plain_write && !graph.accesses[a.access as usize].is_write && a.touches == b.touches {
        return Remedy::Atomic;
    }
    // The outermost statement that holds one access and not the other.
    let site = |time: Time, is_own: &dyn Fn(&Context) -> bool| {
        let contexts = trace.outwards(trace.access(time).context).take_while(|context| is_own(context));
        contexts.filter_map(|context| site_of(graph, context)).last().unwrap_or_else(|| {
            let access = &graph.accesses[trace.access(time).access as usize];
            let anchor = Anchor { statement: Statement::Access, inst: access.inst };
            Site { anchor, function: access.function, before: access.block, after: access.block }
        })
    };
    let later = site(times[1], &|context| context.start > times[0]);
    let Some(branch) = statics.parting(later.function, later.before) else { return Remedy::Before(later.anchor) };
    let common = trace.outwards(b.context).find(|context| context.start <= times[0]);
    let earlier = site(times[0], &|context| common.is_none_or(|common| !std::ptr::eq(common, context)));
    match statics.parting(earlier.function, earlier.after) {
        None => Remedy::After(earlier.anchor),
        Some(_) => Remedy::Split(branch),
    }
}

fn site_of(graph: &Graph, context: &Context) -> Option<Site> {
    let block = graph.functions[context.function].block(context.block);
    let (statement, before, after) = match context.kind {
        ContextKind::Selection => (Statement::Selection, context.block, block.merge?.0),
        ContextKind::Loop => (Statement::Loop, *block.predecessors.first()?, block.merge?.0),
        ContextKind::Call => (Statement::Call, context.block, *block.successors.first()?),
        ContextKind::Iteration(..) => return None,
    };
    Some(Site { anchor: Anchor { statement, inst: block.end }, function: context.function, before, after })
}

/// The times at which `trace` comes to a statement, in order.
pub(super) fn arrivals(graph: &Graph, trace: &Trace, anchor: Anchor) -> Vec<Time> {
    if anchor.statement == Statement::Access {
        let accesses = trace.accesses().filter(|(_, it)| graph.accesses[it.access as usize].inst == anchor.inst);
        return accesses.map(|(time, _)| time).collect();
    }
    let is_anchor = |context: &&Context| site_of(graph, context).is_some_and(|site| site.anchor == anchor);
    trace.contexts.iter().skip(1).filter(is_anchor).map(|context| context.start).collect()
}
