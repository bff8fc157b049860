//! What a run records.

use crate::graph::{BlockId, Graph, NodeId};

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(crate) enum Detail {
    #[default]
    Nothing,
    Addresses,
    /// What is written too, which may take most of the shader to work out.
    Values,
}

/// Records which invocations come to the end of a block, and their values of a node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Probe {
    pub function: usize,
    pub block: BlockId,
    pub node: Option<NodeId>,
}

#[derive(Clone)]
pub(crate) struct Watch {
    /// By access.
    details: Vec<Detail>,
    pub has_barriers: bool,
    /// In order, once the watch is in use.
    probes: Vec<Probe>,
}

impl Watch {
    pub fn new(graph: &Graph) -> Self {
        Self { details: vec![Detail::Nothing; graph.accesses.len()], has_barriers: false, probes: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.probes.is_empty() && self.details.iter().all(|&detail| detail == Detail::Nothing)
    }

    pub fn add_access(&mut self, access: u32, detail: Detail) {
        if self.details[access as usize] < detail {
            self.details[access as usize] = detail;
        }
    }

    pub fn add_probe(&mut self, probe: Probe) {
        self.probes.push(probe);
    }

    pub(super) fn sort(&mut self) {
        self.probes.sort_unstable();
        self.probes.dedup();
    }

    pub(super) fn detail(&self, access: u32) -> Detail {
        self.details[access as usize]
    }

    pub fn has_access(&self, access: u32) -> bool {
        self.detail(access) != Detail::Nothing
    }

    pub(super) fn probe(&self, index: usize) -> Probe {
        self.probes[index]
    }

    pub(super) fn probes_of(&self, function: usize) -> impl Iterator<Item = (usize, Probe)> {
        let first = self.probes.partition_point(|probe| probe.function < function);
        (first..).zip(self.probes[first..].iter().copied()).take_while(move |(_, probe)| probe.function == function)
    }

    /// Each block of a function in which something is watched, with the nodes that are read there.
    pub(super) fn roots(&self, graph: &Graph, function: usize) -> impl Iterator<Item = (BlockId, [Option<NodeId>; 3])> {
        let accesses =
            graph.accesses_of(function).filter(|&(index, _)| self.has_access(index)).map(|(index, access)| {
                let stride = access.extent.and_then(|extent| extent.rows).map(|rows| rows.stride);
                let value = access.value.filter(|_| self.detail(index) == Detail::Values);
                (access.block, [Some(access.address.base), stride, value])
            });
        accesses.chain(self.probes_of(function).map(|(_, probe)| (probe.block, [probe.node, None, None])))
    }
}
