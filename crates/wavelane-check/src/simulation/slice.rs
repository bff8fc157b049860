//! The backward slice of what is watched: the nodes, the calls and the constructs that a run cannot skip.

use super::Watch;
use super::constructs::{ConstructId, Constructs};
use crate::graph::{BlockId, Choice, Function, Graph, NodeId, Op, Origin};

pub(super) struct Slice {
    /// By node.
    pub has_node: Vec<bool>,
    /// By construct.
    pub is_entered: Vec<bool>,
    /// By construct: whether it holds something that is watched, here or in a callee.
    pub holds_watched: Vec<bool>,
    /// The same for a barrier or a fence.
    pub holds_sync: Vec<bool>,
    /// Nothing from this block on is of interest.
    pub end: BlockId,
    /// By construct: the branches that it holds directly, and its children that have exits.
    implied: Vec<Vec<Item>>,
    /// The calls of this function that are in the slice: the caller, and its node.
    callers: Vec<(usize, NodeId)>,
    inputs: Vec<u32>,
}

#[derive(Clone, Copy)]
enum Item {
    Node(NodeId),
    Construct(ConstructId),
}

/// By function.
pub(super) fn slice(graph: &Graph, constructs: &[Constructs], watch: &Watch) -> Vec<Slice> {
    let mut slicer = Slicer { graph, constructs, slices: Vec::new(), pending: Vec::new() };
    for index in 0..graph.functions.len() {
        slicer.add_function(index, watch);
    }
    slicer.pending.push((graph.functions.len() - 1, Item::Construct(0)));
    while let Some((function, item)) = slicer.pending.pop() {
        match item {
            Item::Node(node) => slicer.need(function, node),
            Item::Construct(construct) => slicer.enter(function, construct),
        }
    }
    slicer.slices
}

/// The nodes whose values give that of `node`, within its function.
pub(super) fn arguments(function: &Function, node: NodeId) -> impl Iterator<Item = NodeId> {
    let (op, operands) = (function.node(node).op, function.operands(node));
    let whole = if let Op::Part(_) = op { operands[0] } else { node };
    let exchange = function.exchange(whole);
    let operands = match op {
        _ if exchange.is_some() => &[],
        Op::Part(_) if is_load(function.node(whole).op) => function.operands(whole),
        Op::Either => &operands[..1],
        Op::Call => &[],
        _ => operands,
    };
    operands.iter().copied().chain(exchange.into_iter().flat_map(|exchange| exchange.operands()))
}

pub(super) fn is_load(op: Op) -> bool {
    matches!(op, Op::Load { .. } | Op::Source(Origin::Memory(_)))
}

struct Slicer<'a> {
    graph: &'a Graph,
    constructs: &'a [Constructs],
    slices: Vec<Slice>,
    pending: Vec<(usize, Item)>,
}

impl Slicer<'_> {
    fn add_function(&mut self, index: usize, watch: &Watch) {
        let (function, constructs) = (&self.graph.functions[index], &self.constructs[index]);
        let callee = |block| function.callee(block).map(|callee| &self.slices[callee]);
        let mut is_watched: Vec<_> =
            (0..=function.exit()).map(|block| callee(block).is_some_and(|callee| callee.holds_watched[0])).collect();
        for (block, nodes) in watch.roots(self.graph, index) {
            is_watched[block as usize] = true;
            self.pending.extend(nodes.into_iter().flatten().map(|node| (index, Item::Node(node))));
        }
        let has_sync = |block| {
            let mut events = function.block(block).events.iter();
            watch.has_barriers && events.any(|event| event.is_sync())
                || callee(block).is_some_and(|callee| callee.holds_sync[0])
        };
        let end = match is_watched.iter().rposition(|&is_watched| is_watched) {
            Some(last) if index == self.graph.functions.len() - 1 => {
                let loops = constructs.outwards(constructs.of_body(last as BlockId)).map(|it| &constructs.all[it]);
                loops.filter(|it| it.is_loop).last().map_or(last as BlockId + 1, |outermost| outermost.merge)
            }
            _ => function.exit() + 1,
        };

        let mut implied = vec![Vec::new(); constructs.all.len()];
        for block in 0..end {
            let (data, is_root) = (function.block(block), is_watched[block as usize] || has_sync(block));
            self.pending.extend(is_root.then_some((index, Item::Construct(constructs.of_body(block)))));
            match (&data.choice, data.branch()) {
                (&Choice::Call { callee }, Some(branch)) => {
                    let matters = self.slices[callee].holds_watched[0] || self.slices[callee].holds_sync[0];
                    if matters || self.graph.functions[callee].may_end {
                        implied[constructs.of_body(block)].push(Item::Node(branch));
                    }
                }
                (_, Some(branch)) => implied[constructs.of_branch(block)].push(Item::Node(branch)),
                (_, None) => {}
            }
            if let Some(child) = constructs.headed_by(block).filter(|&child| constructs.all[child].has_exits()) {
                implied[constructs.all[child].parent].push(Item::Construct(child));
            }
        }
        let slice = Slice {
            has_node: vec![false; function.nodes.len()],
            is_entered: vec![false; constructs.all.len()],
            holds_watched: constructs.holding(|block| is_watched[block as usize]),
            holds_sync: constructs.holding(has_sync),
            end,
            implied,
            callers: Vec::new(),
            inputs: Vec::new(),
        };
        self.slices.push(slice);
    }

    fn enter(&mut self, function: usize, construct: ConstructId) {
        let slice = &mut self.slices[function];
        if !std::mem::replace(&mut slice.is_entered[construct], true) {
            self.pending.push((function, Item::Construct(self.constructs[function].all[construct].parent)));
            self.pending.extend(slice.implied[construct].iter().map(|&item| (function, item)));
        }
    }

    fn need(&mut self, index: usize, node: NodeId) {
        if std::mem::replace(&mut self.slices[index].has_node[node as usize], true) {
            return;
        }
        let (function, constructs) = (&self.graph.functions[index], &self.constructs[index]);
        let (op, block) = (function.node(node).op, function.node(node).block);
        self.pending.extend(arguments(function, node).map(|argument| (index, Item::Node(argument))));
        if op != Op::Copy && !self.slices[index].is_entered[constructs.of_body(block)] {
            self.pending.push((index, Item::Construct(constructs.of_body(block))));
        }
        match op {
            Op::Phi => {
                let sources = function.block(block).predecessors.iter();
                self.pending.extend(sources.map(|&from| (index, Item::Construct(constructs.of_branch(from)))));
            }
            Op::Input(input) => {
                let slice = &mut self.slices[index];
                slice.inputs.push(input);
                for &(caller, call) in &slice.callers {
                    self.pending
                        .push((caller, Item::Node(self.graph.functions[caller].operands(call)[input as usize])));
                }
            }
            Op::Call if let Some(callee) = function.callee(block) => {
                let slice = &mut self.slices[callee];
                slice.callers.push((index, node));
                self.pending.push((callee, Item::Construct(0)));
                let arguments = slice.inputs.iter().map(|&input| function.operands(node)[input as usize]);
                self.pending.extend(arguments.map(|argument| (index, Item::Node(argument))));
            }
            Op::Output(output)
                if let Some(callee) = function.callee(function.node(function.operands(node)[0]).block) =>
            {
                self.pending.push((callee, Item::Node(self.graph.functions[callee].outputs[output as usize].1)));
            }
            _ => {}
        }
    }
}
