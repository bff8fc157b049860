//! Checks that a client keeps the assumptions of [`Context`].

use std::fmt::{self, Debug, Display, Formatter};

use crate::cfg::CfgOf;
use crate::dominators::Dominators;
use crate::graph::Graph;
use crate::tables::{NONE, Table};
use crate::{Context, Id, Rule};

/// A broken assumption of [`Context`]. Its message gives ids by their indices.
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Violation<C: Context> {
    /// `block` is listed twice.
    RepeatedBlock { block: C::Block },
    /// `block` names `target` as a successor or merge, but the function does not list it.
    UnknownBlock { block: C::Block, target: C::Block },
    /// `block` has several successors and no instruction to choose among them.
    MissingTerminator { block: C::Block },
    /// `inst` is listed twice.
    RepeatedInst { inst: C::Inst },
    /// `value` is defined twice.
    RepeatedValue { value: C::Value },
    /// `user` reads `value`, which is neither an input nor a result.
    UndefinedValue { value: C::Value, user: C::Inst },
    /// A path reaches `user` without passing the definition of `value`.
    UndominatedUse { value: C::Value, user: C::Inst },
    /// The incoming blocks of `phi` are not one predecessor for each operand.
    MismatchedPhi { phi: C::Inst },
    /// `header` does not dominate the `merge` or continue block that it declares.
    UndominatedMerge { header: C::Block, merge: C::Block },
    /// The edge from `block` to `target` enters a construct past its header, or leaves one for an undeclared block.
    UnstructuredEdge { block: C::Block, target: C::Block },
}

impl<C: Context> Display for Violation<C> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Self::RepeatedBlock { block } => write!(f, "block {} is listed twice", block.index()),
            Self::UnknownBlock { block, target } => {
                write!(f, "block {} names block {}, which is not listed", block.index(), target.index())
            }
            Self::MissingTerminator { block } => {
                write!(f, "block {} has several successors and no instruction", block.index())
            }
            Self::RepeatedInst { inst } => write!(f, "instruction {} is listed twice", inst.index()),
            Self::RepeatedValue { value } => write!(f, "value {} is defined twice", value.index()),
            Self::UndefinedValue { value, user } => {
                write!(f, "instruction {} reads value {}, which is never defined", user.index(), value.index())
            }
            Self::UndominatedUse { value, user } => {
                write!(f, "value {} does not dominate its use in instruction {}", value.index(), user.index())
            }
            Self::MismatchedPhi { phi } => write!(f, "phi {} needs one predecessor for each operand", phi.index()),
            Self::UndominatedMerge { header, merge } => {
                write!(f, "block {} does not dominate block {}, which it declares", header.index(), merge.index())
            }
            Self::UnstructuredEdge { block, target } => {
                write!(f, "the edge from block {} to {} breaks a declared construct", block.index(), target.index())
            }
        }
    }
}

impl<C: Context> Debug for Violation<C> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl<C: Context> std::error::Error for Violation<C> {}

/// Checks the assumptions that [`Context`] lists. The verdicts on a function that breaks them mean nothing.
///
/// # Errors
/// The first violation found.
pub fn verify<C: Context>(context: &C) -> Result<(), Violation<C>> {
    verify_blocks(context)?;
    let mut graph = Graph::default();
    graph.read(&CfgOf(context));
    let dominators = Dominators::new(&graph);
    verify_merges(context, &graph, &dominators)?;
    verify_uses(context, &graph, &dominators)
}

/// Returns whether the id is new.
fn insert(set: &mut Table<bool>, id: impl Id) -> bool {
    let is_new = set.get(id.index() as u32) != Some(true);
    set.put(id.index() as u32, true, false);
    is_new
}

fn verify_blocks<C: Context>(context: &C) -> Result<(), Violation<C>> {
    let (mut blocks, mut insts) = (Table::default(), Table::default());
    if let Some(block) = context.blocks().find(|&block| !insert(&mut blocks, block)) {
        return Err(Violation::RepeatedBlock { block });
    }
    for block in context.blocks() {
        let mut targets = context.successors(block).chain(declared(context, block));
        if let Some(target) = targets.find(|target| blocks.get(target.index() as u32) != Some(true)) {
            return Err(Violation::UnknownBlock { block, target });
        }
        if context.successors(block).nth(1).is_some() && context.instructions(block).next().is_none() {
            return Err(Violation::MissingTerminator { block });
        }
        if let Some(inst) = context.instructions(block).find(|&inst| !insert(&mut insts, inst)) {
            return Err(Violation::RepeatedInst { inst });
        }
    }
    Ok(())
}

fn declared<C: Context>(context: &C, header: C::Block) -> impl Iterator<Item = C::Block> {
    context.merge(header).into_iter().flat_map(|merge| std::iter::once(merge.block).chain(merge.continue_block))
}

fn verify_merges<C: Context>(context: &C, graph: &Graph, dominators: &Dominators) -> Result<(), Violation<C>> {
    for block in 0..graph.reachable {
        let header = graph.id(block);
        let escapes =
            |&merge: &C::Block| graph.reachable_number(merge).is_some_and(|m| !dominators.dominates(block, m));
        if let Some(merge) = declared(context, header).find(escapes) {
            return Err(Violation::UndominatedMerge { header, merge });
        }
    }
    for block in 0..graph.reachable {
        let from = graph.construct_after(block);
        for &target in graph.successors(block) {
            let to = graph.blocks[target];
            let may_leave = to.is_declared_join || target <= block;
            let stays_inside = to.construct.is_none_or(|header| dominators.dominates(header, block));
            if to.construct != from && !(may_leave && stays_inside && to.construct < from) {
                return Err(Violation::UnstructuredEdge { block: graph.id(block), target: graph.id(target) });
            }
        }
    }
    Ok(())
}

fn verify_uses<C: Context>(context: &C, graph: &Graph, dominators: &Dominators) -> Result<(), Violation<C>> {
    // For each value, its block and its instruction's place there, counting from 1. Inputs come before the entry's.
    let mut definitions = Table::default();
    let mut define = |value: C::Value, point: (u32, u32)| {
        let is_new = definitions.get(value.index() as u32).flatten().is_none();
        definitions.put(value.index() as u32, Some(point), None);
        if is_new { Ok(()) } else { Err(Violation::RepeatedValue { value }) }
    };
    let points = || {
        let insts = |block| (1..).zip(context.instructions(graph.id(block))).map(move |(at, inst)| ((block, at), inst));
        (0..graph.blocks.len()).flat_map(insts)
    };
    context.inputs().try_for_each(|(value, _)| define(value, (0, 0)))?;
    points().try_for_each(|(point, inst)| context.results(inst).try_for_each(|value| define(value, point)))?;

    for (point, user) in points() {
        let mut incoming = (context.rule(user) == Rule::Phi).then(|| context.incoming(user));
        for value in context.operands(user) {
            let (block, at) = match &mut incoming {
                None => point,
                Some(blocks) => match blocks.next().and_then(|from| graph.number(from)) {
                    Some(from) if graph.edge(from, point.0).is_some() => (from, NONE),
                    _ => return Err(Violation::MismatchedPhi { phi: user }),
                },
            };
            let definition = definitions.get(value.index() as u32).flatten();
            let (home, defined_at) = definition.ok_or(Violation::UndefinedValue { value, user })?;
            let is_before = || if home == block { defined_at < at } else { dominators.dominates(home, block) };
            if block < graph.reachable && (home >= graph.reachable || !is_before()) {
                return Err(Violation::UndominatedUse { value, user });
            }
        }
        if incoming.is_some_and(|mut blocks| blocks.next().is_some()) {
            return Err(Violation::MismatchedPhi { phi: user });
        }
    }
    Ok(())
}
