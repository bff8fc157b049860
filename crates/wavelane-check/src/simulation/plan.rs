//! A function's slice as lists of steps, with a register for each value.

use std::ops::Range;

use spirv::Op as Spirv;
use wavelane_spirv::{Id, Module};

use super::Watch;
use super::constructs::Constructs;
use super::slice::{Slice, arguments};
use crate::graph::{BlockId, Event, Function, Graph, NodeId, Op, SyncKind};

const NO_REGISTER: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) enum Step {
    Node(NodeId),
    Access(u32),
    Sync(SyncKind, u32),
    /// An index into [`Watch::probes`].
    Probe(usize),
}

pub(super) struct Plan {
    pub slice: Slice,
    /// By node. A copy shares the register of its original.
    registers: Vec<u32>,
    /// By register: its node. They are in the order of their blocks.
    pub nodes: Vec<NodeId>,
    /// By register: whether it is read after its loop, by invocations that may have left on different iterations.
    pub outlives_loop: Vec<bool>,
    /// By construct: the phi that counts a loop's iterations, and the id that has its name.
    pub counters: Vec<Option<(NodeId, Id)>>,
    steps: Vec<Step>,
    /// By block: the ranges of its phis' registers, and of its steps.
    blocks: Vec<(Range<usize>, Range<usize>)>,
}

impl Plan {
    pub fn new(
        module: &Module,
        graph: &Graph,
        index: usize,
        constructs: &Constructs,
        slice: Slice,
        watch: &Watch,
    ) -> Self {
        let function = &graph.functions[index];
        let mut plan = Self {
            slice,
            registers: Vec::new(),
            nodes: Vec::new(),
            outlives_loop: Vec::new(),
            counters: Vec::new(),
            steps: Vec::new(),
            blocks: Vec::new(),
        };
        if !plan.slice.is_entered[0] {
            return plan;
        }
        plan.registers.resize(function.nodes.len(), NO_REGISTER);
        let mut probes = watch.probes_of(index).peekable();
        for block in 0..plan.slice.end {
            let (first_phi, first_step) = (plan.nodes.len(), plan.steps.len());
            let phis = plan.add_nodes(function, block);
            let events = function.block(block).events.iter().filter_map(|event| match *event {
                Event::Access(access) => watch.has_access(access).then_some(Step::Access(access)),
                Event::Sync(sync, inst) => watch.has_barriers.then_some(Step::Sync(sync, inst)),
            });
            plan.steps.extend(events);
            // A load must know how many barriers have passed.
            plan.steps[first_step..].sort_by_key(|&step| match step {
                Step::Node(node) if block != 0 => function.node(node).inst,
                Step::Access(access) => graph.accesses[access as usize].inst,
                Step::Sync(_, inst) => inst,
                _ => 0,
            });
            plan.steps
                .extend(std::iter::from_fn(|| probes.next_if(|it| it.1.block == block)).map(|it| Step::Probe(it.0)));
            plan.blocks.push((first_phi..first_phi + phis, first_step..plan.steps.len()));
        }
        plan.share_registers(function);
        plan.find_outliving(graph, index, constructs, watch);
        let loops =
            constructs.all.iter().map(|it| Some(it.header).filter(|&header| it.is_loop && header < plan.slice.end));
        plan.counters = loops.map(|header| plan.counter(module, function, header?)).collect();
        plan
    }

    /// Returns how many are phis, which come first.
    fn add_nodes(&mut self, function: &Function, block: BlockId) -> usize {
        let mut phis = 0;
        for node in function.nodes_in(block).filter(|&node| self.slice.has_node[node as usize]) {
            match function.node(node).op {
                Op::Copy | Op::Branch | Op::Call => continue,
                Op::Phi => phis += 1,
                // A call sets these.
                Op::Input(_) | Op::Output(_) => {}
                _ => self.steps.push(Step::Node(node)),
            }
            self.registers[node as usize] = self.nodes.len() as u32;
            self.nodes.push(node);
        }
        phis
    }

    fn share_registers(&mut self, function: &Function) {
        let mut chain = Vec::new();
        for mut node in (0..function.nodes.len() as NodeId).filter(|&node| self.slice.has_node[node as usize]) {
            while self.registers[node as usize] == NO_REGISTER && function.node(node).op == Op::Copy {
                chain.push(node);
                node = function.operands(node)[0];
            }
            chain.drain(..).for_each(|copy| self.registers[copy as usize] = self.registers[node as usize]);
        }
    }

    fn find_outliving(&mut self, graph: &Graph, index: usize, constructs: &Constructs, watch: &Watch) {
        let function = &graph.functions[index];
        let mut outlives = vec![false; self.nodes.len()];
        let mut note = |node: NodeId, user: BlockId| {
            let Some(register) = self.register(node) else { return };
            let around = constructs.all[constructs.of_body(function.node(self.nodes[register]).block)].innermost_loop;
            outlives[register] |= around.is_some_and(|around| user >= constructs.all[around].merge);
        };
        for user in (0..function.nodes.len() as NodeId).filter(|&node| self.slice.has_node[node as usize]) {
            let (block, operands) = (function.node(user).block, function.operands(user).iter());
            match function.node(user).op {
                Op::Phi => {
                    operands.zip(&function.block(block).predecessors).for_each(|(&node, &from)| note(node, from))
                }
                Op::Call => operands.for_each(|&node| note(node, block)),
                _ => arguments(function, user).for_each(|node| note(node, block)),
            }
        }
        for (block, nodes) in watch.roots(graph, index) {
            nodes.into_iter().flatten().for_each(|node| note(node, block));
        }
        self.outlives_loop = outlives;
    }

    fn counter(&self, module: &Module, function: &Function, header: BlockId) -> Option<(NodeId, Id)> {
        self.phis(header).map(|register| self.nodes[register]).find_map(|phi| {
            let step = self.nodes[self.register(*function.operands(phi).last()?)?];
            let is_stepped = |&operand: &NodeId| self.register(operand) == self.register(phi);
            if !matches!(function.node(step).op, Op::Integer(_)) || !function.operands(step).iter().any(is_stepped) {
                return None;
            }
            let (variable, own) = (
                function.loop_variables.binary_search_by_key(&phi, |it| it.0),
                module.inst_at(function.node(phi).inst),
            );
            let id = variable.map(|at| function.loop_variables[at].1).ok().or(own.is(Spirv::Phi).then(|| own.id()))?;
            module.name(id).map(|_| (phi, id))
        })
    }

    pub fn register(&self, node: NodeId) -> Option<usize> {
        self.registers.get(node as usize).filter(|&&register| register != NO_REGISTER).map(|&it| it as usize)
    }

    pub fn phis(&self, block: BlockId) -> Range<usize> {
        self.blocks[block as usize].0.clone()
    }

    /// The registers of the nodes in a range of blocks.
    pub fn registers_in(&self, blocks: Range<BlockId>) -> Range<usize> {
        let start = |block: BlockId| self.blocks.get(block as usize).map_or(self.nodes.len(), |block| block.0.start);
        start(blocks.start)..start(blocks.end)
    }

    pub fn steps(&self, block: BlockId) -> &[Step] {
        &self.steps[self.blocks[block as usize].1.clone()]
    }

    pub fn size(&self) -> usize {
        self.steps.len() + self.blocks.len()
    }
}
