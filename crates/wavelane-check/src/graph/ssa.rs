//! Connects each read of a slot to the write that reaches it, with phis at the iterated dominance frontiers.
//!
//! See Cytron et al., "Efficiently computing static single assignment form and the control dependence graph".

use super::lower::Builder;
use super::places::SlotUse;
use super::shape::Dominators;
use super::{BlockId, Holder, NodeId, Op, Origin, Port};
use crate::{Error, Result};

const MAX_FRONTIERS: usize = 1 << 25;

pub(super) fn connect(builder: &mut Builder<'_>) -> Result<()> {
    let uses = std::mem::take(&mut builder.slots.uses);
    if uses.is_empty() {
        return Ok(());
    }
    let dominators = Dominators::new(&builder.function);
    let phis = place_phis(builder, &uses, &dominators)?;
    rename(builder, &uses, &phis, &dominators)
}

#[derive(Clone, Default)]
struct Usage {
    writers: Vec<BlockId>,
    /// Whether a read may see a write of another block.
    crosses_blocks: bool,
    /// The block of the first use, if that is a write that dominates all other uses. Nothing outside what it dominates
    /// needs a phi.
    scope: Option<BlockId>,
    is_used: bool,
}

/// Returns each block's phis, with their slots.
fn place_phis(builder: &mut Builder<'_>, uses: &[SlotUse], dominators: &Dominators) -> Result<Vec<Vec<(u32, NodeId)>>> {
    let mut usages = vec![Usage::default(); builder.slots.slots.len()];
    for &SlotUse { slot, block, is_write, .. } in uses {
        let usage = &mut usages[slot as usize];
        if !std::mem::replace(&mut usage.is_used, true) {
            usage.scope = is_write.then_some(block);
        }
        usage.scope = usage.scope.filter(|&scope| dominators.dominates(scope, block));
        if usage.writers.last() != Some(&block) {
            usage.writers.extend(is_write.then_some(block));
            usage.crosses_blocks |= !is_write;
        }
    }
    let frontiers = frontiers(builder, dominators)?;
    let mut phis = vec![Vec::new(); frontiers.len()];
    for (slot, usage) in (0..).zip(usages).filter(|(_, usage)| usage.crosses_blocks) {
        let mut pending = usage.writers;
        while let Some(block) = pending.pop() {
            for &join in &frontiers[block as usize] {
                let is_placed = phis[join as usize].last().is_some_and(|&(last, _)| last == slot);
                if !is_placed && usage.scope.is_none_or(|scope| scope != join && dominators.dominates(scope, join)) {
                    let phi = builder.add_to_head(join, Op::Phi, 32);
                    let unset = vec![phi; builder.function.block(join).predecessors.len()];
                    builder.function.set_operands(phi, &unset);
                    builder.check_size()?;
                    phis[join as usize].push((slot, phi));
                    note_loop_variable(builder, slot, phi);
                    pending.push(join);
                }
            }
        }
    }
    Ok(phis)
}

fn note_loop_variable(builder: &mut Builder<'_>, slot: u32, phi: NodeId) {
    let (slots, block) = (&builder.slots.slots, builder.function.block(builder.function.node(phi).block));
    let is_scalar = slots.get(slot as usize + 1).is_none_or(|next| next.port.leaf == 0);
    if let Port { holder: Holder::Local(variable) | Holder::Global(variable), leaf: 0 } = slots[slot as usize].port
        && is_scalar
        && matches!(block.merge, Some((_, Some(_))))
    {
        builder.function.loop_variables.push((phi, variable));
    }
}

fn frontiers(builder: &Builder<'_>, dominators: &Dominators) -> Result<Vec<Vec<BlockId>>> {
    let blocks = &builder.function.blocks;
    let (mut frontiers, mut total) = (vec![Vec::new(); blocks.len()], 0);
    for (join, block) in (0..).zip(blocks).filter(|(_, block)| block.predecessors.len() > 1) {
        for &predecessor in &block.predecessors {
            let mut runner = Some(predecessor);
            while let Some(above) = runner.filter(|_| runner != dominators.parent(join))
                && frontiers[above as usize].last() != Some(&join)
            {
                frontiers[above as usize].push(join);
                runner = dominators.parent(above);
                total += 1;
            }
        }
        if total > MAX_FRONTIERS {
            return Err(Error::Limit(format!(
                "the dominance frontiers of a function hold over {MAX_FRONTIERS} blocks"
            )));
        }
    }
    Ok(frontiers)
}

fn rename(
    builder: &mut Builder<'_>,
    uses: &[SlotUse],
    phis: &[Vec<(u32, NodeId)>],
    dominators: &Dominators,
) -> Result<()> {
    let mut current: Vec<Option<NodeId>> = vec![None; builder.slots.slots.len()];
    let mut initial = current.clone();
    // Each write, with its block and the value that it hides.
    let mut hidden: Vec<(BlockId, u32, Option<NodeId>)> = Vec::new();
    for block in dominators.preorder() {
        while let Some((_, slot, value)) = hidden.pop_if(|(writer, ..)| !dominators.dominates(*writer, block)) {
            current[slot as usize] = value;
        }
        for &(slot, phi) in &phis[block as usize] {
            hidden.push((block, slot, current[slot as usize].replace(phi)));
        }
        let first = uses.partition_point(|slot_use| slot_use.block < block);
        for &SlotUse { slot, node, is_write, .. } in uses[first..].iter().take_while(|it| it.block == block) {
            if is_write {
                hidden.push((block, slot, current[slot as usize].replace(node)));
            } else if builder.slots.slots[slot as usize].has_escaped {
                builder.function.nodes[node as usize].op = Op::Source(Origin::Escaped);
            } else {
                let value = current[slot as usize].unwrap_or_else(|| on_entry(builder, &mut initial, slot));
                builder.function.set_operands(node, &[value]);
                builder.function.nodes[node as usize].op = Op::Copy;
            }
        }
        for index in 0..builder.function.block(block).successors.len() {
            let successor = builder.function.block(block).successors[index];
            let position = builder.function.block(successor).predecessors.partition_point(|&other| other < block);
            for &(slot, phi) in &phis[successor as usize] {
                let value = current[slot as usize].unwrap_or_else(|| on_entry(builder, &mut initial, slot));
                let operands = builder.function.node(phi).operands.start as usize;
                builder.function.operands[operands + position] = value;
            }
        }
    }
    builder.check_size()
}

/// The value of `slot` when the function starts.
fn on_entry(builder: &mut Builder<'_>, initial: &mut [Option<NodeId>], slot: u32) -> NodeId {
    let port = builder.slots.slots[slot as usize].port;
    *initial[slot as usize].get_or_insert_with(|| match port.holder {
        // Some unknown value, so that a variable which only some invocations set is divergent.
        Holder::Local(_) => builder.add_to_head(0, Op::Mix, 32),
        Holder::Result => builder.add_to_head(0, Op::Undefined, 32),
        _ => builder.input(port),
    })
}
