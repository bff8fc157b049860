//! Which values have an effect, and which have one whatever the conditions.

use spirv::GroupOperation;

use crate::graph::{BlockId, ExchangeKind, Function, Graph, NodeId, Op};
use crate::simulation::Constructs;

/// By function and node: whether a branch, a write or an output of the shader depends on it, other than through an
/// operation on a whole ballot.
pub(super) fn liveness(graph: &Graph) -> Vec<Vec<bool>> {
    let mut is_live: Vec<_> = graph.functions.iter().map(|function| vec![false; function.nodes.len()]).collect();
    let (mut pending, mut calls) = (Vec::new(), vec![Vec::new(); graph.functions.len()]);
    for (index, function) in graph.functions.iter().enumerate() {
        for (block, branch) in (0..).zip(&function.blocks).filter_map(|(block, data)| Some((block, data.branch()?))) {
            match function.callee(block) {
                Some(callee) => calls[callee].push((index, function.operands(branch)[0])),
                None => pending.push((index, branch)),
            }
        }
    }
    for access in graph.accesses.iter().filter(|access| access.is_write) {
        pending.extend(access.value.into_iter().chain([access.address.base]).map(|node| (access.function, node)));
    }
    let entry = graph.functions.len() - 1;
    pending.extend(graph.functions[entry].outputs.iter().map(|&(_, node)| (entry, node)));
    while let Some((index, node)) = pending.pop() {
        if std::mem::replace(&mut is_live[index][node as usize], true) {
            continue;
        }
        let function = &graph.functions[index];
        match function.node(node).op {
            Op::Input(input) => {
                let argument =
                    |&(caller, call): &(usize, _)| (caller, graph.functions[caller].operands(call)[input as usize]);
                pending.extend(calls[index].iter().map(argument));
            }
            Op::Output(output)
                if let Some(callee) = function.callee(function.node(function.operands(node)[0]).block) =>
            {
                pending.push((callee, graph.functions[callee].outputs[output as usize].1));
            }
            _ if let Some(exchange) = function.exchange(node).filter(|it| reads_whole_ballot(it.kind)) => {
                pending.extend(exchange.selector.map(|selector| (index, selector)));
            }
            _ => {
                let exchanged = function.exchange(node).into_iter().flat_map(|exchange| exchange.operands());
                pending.extend(function.operands(node).iter().copied().chain(exchanged).map(|it| (index, it)));
            }
        }
    }
    is_live
}

fn reads_whole_ballot(kind: ExchangeKind) -> bool {
    matches!(kind, ExchangeKind::BitCount(_) | ExchangeKind::Bit | ExchangeKind::LowestBit | ExchangeKind::HighestBit)
}

/// By node: the node that it is a copy or a part of, or else itself.
fn wholes(function: &Function) -> Vec<NodeId> {
    let mut wholes = Vec::with_capacity(function.nodes.len());
    for (node, data) in (0..).zip(&function.nodes) {
        let source = if matches!(data.op, Op::Copy | Op::Part(_)) { function.operands(node)[0] } else { node };
        // Only a phi or an input comes after its copies.
        wholes.push(wholes.get(source as usize).copied().unwrap_or(source));
    }
    wholes
}

/// By node: whether it is used with no further test. An undefined value does no harm in a select or a branch that
/// drops it, and shaders rely on that. A use under a branch counts only if that `is_unrelated`, given its header.
pub(super) fn plain_uses(
    graph: &Graph,
    index: usize,
    constructs: &Constructs,
    is_unrelated: impl Fn(BlockId) -> bool,
) -> Vec<bool> {
    let (function, wholes) = (&graph.functions[index], wholes(&graph.functions[index]));
    let (mut is_used, mut is_selected) = (vec![false; function.nodes.len()], vec![false; function.nodes.len()]);
    let mut note = |node: NodeId, user: BlockId| {
        let node = wholes[node as usize];
        let (own, users) = (constructs.of_body(function.node(node).block), constructs.of_body(user));
        let is_directly_inside = constructs.all[users].parent == own && is_unrelated(constructs.all[users].header);
        is_used[node as usize] |= own == users || is_directly_inside;
    };
    for (node, data) in (0..).zip(&function.nodes) {
        match data.op {
            Op::Copy | Op::Phi | Op::Part(_) | Op::Either | Op::Probe => {}
            Op::Select => {
                for choice in function.operands(node)[1..].iter().map(|&choice| wholes[choice as usize]) {
                    let inner = function.operands(choice).iter().map(|&operand| wholes[operand as usize]);
                    inner.chain([choice]).for_each(|node| is_selected[node as usize] = true);
                }
            }
            _ => function.operands(node).iter().for_each(|&operand| note(operand, data.block)),
        }
    }
    // Other exchanges may leave some lanes' values out.
    let sums =
        function.exchanges.iter().filter(|it| matches!(it.kind, ExchangeKind::Combine(_, GroupOperation::Reduce)));
    sums.for_each(|sum| sum.value.iter().for_each(|&leaf| note(leaf, function.node(sum.node).block)));
    graph.accesses_of(index).for_each(|(_, access)| access.value.into_iter().for_each(|it| note(it, access.block)));
    function.outputs.iter().for_each(|&(_, node)| note(node, function.exit()));
    is_used.into_iter().zip(is_selected).map(|(is_used, is_selected)| is_used && !is_selected).collect()
}
