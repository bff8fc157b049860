//! Follows data flow forwards, from subgroup operations and built-ins to all that is computed from them.

use std::ops::BitOr;

use spirv::BuiltIn;

use crate::graph::{ExchangeKind, Graph, NodeId, Op, Origin};

/// If the sets still grow after this many passes, nothing is known.
const MAX_PASSES: usize = 16;

/// A set of the things that a value is computed from.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Sources(u64);

impl Sources {
    /// An invocation's place in its subgroup, or that subgroup's in the workgroup.
    pub const LANE: Self = Self(1 << 63);
    /// The size or the number of subgroups.
    pub const SIZE: Self = Self(1 << 62);
    pub const SHARED_MEMORY: Self = Self(1 << 61);
    /// The other bits are for the first operations across a subgroup.
    const EXCHANGES: usize = 61;

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Sources {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

pub(super) struct Lineage {
    /// By function and node.
    sources: Vec<Vec<Sources>>,
    /// By function: how many exchanges come before its own.
    first_exchange: Vec<usize>,
}

impl Lineage {
    pub fn new(graph: &Graph) -> Option<Self> {
        let sources = graph.functions.iter().map(|function| vec![Sources::default(); function.nodes.len()]).collect();
        let counts = graph.functions.iter().map(|function| function.exchanges.len());
        let first_exchange = counts.scan(0, |total, count| Some(std::mem::replace(total, *total + count))).collect();
        let mut lineage = Self { sources, first_exchange };
        let mut inputs: Vec<_> = graph.functions.iter().map(|it| vec![Sources::default(); it.inputs.len()]).collect();
        for _ in 0..MAX_PASSES {
            let changes = (0..graph.functions.len()).filter(|&index| lineage.pass(graph, index, &mut inputs));
            if changes.count() == 0 {
                return Some(lineage);
            }
        }
        None
    }

    pub fn of(&self, function: usize, node: NodeId) -> Sources {
        self.sources[function][node as usize]
    }

    /// The source that a function's exchange is, by its position there.
    pub fn of_exchange(&self, function: usize, position: usize) -> Sources {
        let bit = self.first_exchange[function] + position;
        Sources(if bit < Sources::EXCHANGES { 1 << bit } else { 0 })
    }

    /// Returns whether anything changed.
    fn pass(&mut self, graph: &Graph, index: usize, inputs: &mut [Vec<Sources>]) -> bool {
        let (function, mut has_changed) = (&graph.functions[index], false);
        let mut add =
            |known: &mut Sources, new: Sources| has_changed |= std::mem::replace(known, *known | new) != *known;
        for (position, exchange) in function.exchanges.iter().enumerate() {
            let own =
                if exchange.kind == ExchangeKind::Elect { Sources::LANE } else { self.of_exchange(index, position) };
            let all = exchange.value.iter().fold(own, |all, &leaf| all | self.of(index, leaf));
            add(&mut self.sources[index][exchange.node as usize], all);
        }
        for node in (0..=function.exit()).flat_map(|block| function.nodes_in(block)) {
            let operands = function.operands(node);
            let new = match function.node(node).op {
                Op::Source(origin) => source(graph, origin),
                Op::Load { .. } | Op::Constant(_) => continue,
                Op::Input(input) => inputs[index][input as usize],
                Op::Call if let Some(callee) = function.callee(function.node(node).block) => {
                    inputs[callee].iter_mut().zip(operands).for_each(|(input, &it)| add(input, self.of(index, it)));
                    continue;
                }
                Op::Output(output) if let Some(callee) = function.callee(function.node(operands[0]).block) => {
                    self.of(callee, graph.functions[callee].outputs[output as usize].1)
                }
                _ => operands.iter().fold(Sources::default(), |all, &operand| all | self.of(index, operand)),
            };
            add(&mut self.sources[index][node as usize], new);
        }
        has_changed
    }
}

fn source(graph: &Graph, origin: Origin) -> Sources {
    use BuiltIn::*;
    match origin {
        Origin::BuiltIn(SubgroupSize | NumSubgroups, _) => Sources::SIZE,
        Origin::BuiltIn(SubgroupId | SubgroupLocalInvocationId, _) => Sources::LANE,
        Origin::Memory(access) if graph.accesses[access as usize].location.is_shared() => Sources::SHARED_MEMORY,
        _ => Sources::default(),
    }
}
