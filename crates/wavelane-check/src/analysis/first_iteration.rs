//! Finds the loops whose body runs at least once, so that a barrier in one cannot be skipped.

use super::{Fact, Instance, apply};
use crate::graph::{BlockId, Choice, Function, NodeId, Op};

/// How many blocks may lead to a loop's test, and how deep its condition is followed.
const REACH: usize = 8;

/// The block after the test of the loop at `header`, if the first test always goes there and touches no shared memory.
pub(super) fn first_block(function: &Function, instance: &Instance, header: BlockId) -> Option<BlockId> {
    let is_loop = matches!(function.block(header).predecessors[..], [_, latch] if latch >= header);
    let mut block = Some(header).filter(|_| is_loop)?;
    for _ in 0..REACH {
        let data = Some(function.block(block)).filter(|data| data.events.is_empty())?;
        match (&data.choice, &data.successors[..]) {
            (Choice::None, &[next]) if next > block => block = next,
            (Choice::Condition, &[yes, no]) => {
                let condition = on_entry(function, instance, header, function.operands(data.branch()?)[0], REACH);
                return condition.range.constant().map(|holds| if holds != 0 { yes } else { no });
            }
            _ => break,
        }
    }
    None
}

/// What is known of `node` on the first iteration of the loop at `header`.
fn on_entry(function: &Function, instance: &Instance, header: BlockId, node: NodeId, depth: usize) -> Fact {
    let (data, operands) = (function.node(node), function.operands(node));
    let operand = |index: usize| on_entry(function, instance, header, operands[index], depth - 1);
    match data.op {
        Op::Phi if data.block == header => instance.fact(operands[0]),
        Op::Copy if depth > 0 => operand(0),
        Op::Integer(operation) if depth > 0 => apply(operation, data.bits, operand(0), operand(1)),
        _ => instance.fact(node),
    }
}
