//! Lists the code whose meaning may depend on the size of subgroups.

use spirv::{Capability, GroupOperation, StorageClass};
use wavelane_spirv::Module;

use super::lineage::{Lineage, Sources};
use super::operands::{self, Operand};
use super::{Ingredients, Sizes, is_fitted_by_host, is_workgroup_fitted, uses};
use crate::analysis::Program;
use crate::graph::{Access, Exchange, ExchangeKind, Function, Graph, Integer, NodeId, Op, Origin, Shuffle};
use crate::opcodes::is_idempotent_reduction;
use crate::shader::Shader;
use crate::simulation::{Constructs, Detail, Probe, SUBGROUP_SIZES, Watch};

/// Each takes a pass over every trace.
const MAX_TABLES: usize = 16;

/// An operation that gives each subgroup a result of its own.
pub(super) struct Producer {
    pub inst: u32,
    pub source: Sources,
    pub kind: ExchangeKind,
    /// Watches where it runs, with the selector if it has one.
    pub probe: Probe,
    pub value: NodeId,
    /// Whether a branch depends on the result.
    pub steers: bool,
    /// Whether a value that goes in twice gives the same result, as with a maximum.
    pub is_idempotent: bool,
}

/// A write that depends on a producer.
pub(super) struct Consumer {
    pub access: u32,
    pub sources: Sources,
    pub probe: Probe,
    /// The offset of the innermost branch round it.
    pub guard: Option<u32>,
}

/// A variable in shared memory that holds subgroups' results.
pub(super) struct Table {
    pub region: usize,
    /// The writes of such results, and the reads that are used with no further test.
    pub results: Vec<u32>,
    pub plain_reads: Vec<u32>,
    pub first_read: Option<u32>,
}

#[derive(Default)]
pub(super) struct Subjects {
    pub operands: Vec<Operand>,
    pub producers: Vec<Producer>,
    pub consumers: Vec<Consumer>,
    pub tables: Vec<Table>,
    /// The accesses to shared memory that must stay in bounds, and the stores to buffers whose lanes must not meet.
    pub bounded: Vec<u32>,
    pub stores: Vec<u32>,
    /// Whether some branch tests the size and not the lane, so that code which does not run may have a twin that does.
    pub branches_on_size: bool,
}

impl Producer {
    /// Whether the result sums up all lanes, or all before some lane.
    pub fn spans_subgroup(&self) -> bool {
        !matches!(self.kind, ExchangeKind::Shuffle(_))
    }
}

struct Survey<'a> {
    module: &'a Module,
    graph: &'a Graph,
    constructs: &'a [Constructs],
    lineage: Lineage,
    /// By function and node.
    is_used_plainly: Vec<Vec<bool>>,
    subjects: Subjects,
}

impl Subjects {
    pub fn new(program: &Program<'_>, constructs: &[Constructs]) -> Self {
        let graph = program.graph;
        let Some(lineage) = Lineage::new(graph) else { return Self::default() };
        let is_used_plainly = graph.functions.iter().enumerate().map(|(index, function)| {
            uses::plain_uses(graph, index, &constructs[index], |header| {
                let branch = function
                    .block(header)
                    .branch()
                    .filter(|_| function.block(header).merge.is_some_and(|it| it.1.is_none()));
                branch.is_some_and(|branch| is_election(function, branch))
            })
        });
        let is_used_plainly = is_used_plainly.collect();
        let mut survey = Survey {
            module: program.shader.module,
            graph,
            constructs,
            lineage,
            is_used_plainly,
            subjects: Self::default(),
        };
        survey.subjects.operands = operands::list(survey.module, graph, &survey.lineage, &survey.is_used_plainly);
        if program.shader.has_workgroups() && !is_workgroup_fitted(program) {
            survey.add_producers();
            survey.add_accesses();
            survey.subjects.leave_bounds_to_host(program);
        }
        survey.subjects
    }

    pub fn watch(&self, graph: &Graph) -> Watch {
        let mut watch = Watch::new(graph);
        self.operands.iter().flat_map(Operand::probes).for_each(|probe| watch.add_probe(probe));
        self.producers.iter().for_each(|producer| watch.add_probe(producer.probe));
        self.consumers.iter().for_each(|consumer| watch.add_probe(consumer.probe));
        let is_in_table =
            |access: &Access| graph.region_of(access).is_some_and(|region| self.table_of(region).is_some());
        let in_tables = (0..).zip(&graph.accesses).filter(|(_, access)| is_in_table(access)).map(|(index, _)| index);
        for access in in_tables.chain(self.bounded.iter().chain(&self.stores).copied()) {
            watch.add_access(access, Detail::Addresses);
        }
        watch
    }

    /// Saves running the accesses to a variable whose length the host seems to fit to the device.
    fn leave_bounds_to_host(&mut self, program: &Program<'_>) {
        let mut any = Sizes::default();
        SUBGROUP_SIZES.into_iter().for_each(|size| any.note(size, true));
        let is_fitted =
            |region| is_fitted_by_host(program, any, Ingredients { region: Some(region), ..Ingredients::default() });
        let fitted: Vec<_> = (0..program.graph.shared.regions.len()).map(is_fitted).collect();
        self.bounded
            .retain(|&it| program.graph.region_of(&program.graph.accesses[it as usize]).is_none_or(|it| !fitted[it]));
    }

    fn table_of(&self, region: usize) -> Option<usize> {
        self.tables.binary_search_by_key(&region, |table| table.region).ok()
    }
}

pub(crate) fn may_depend_on_size(shader: &Shader<'_>) -> bool {
    let is_about_subgroups = |capability| {
        (Capability::GroupNonUniform as u32..=Capability::GroupNonUniformQuad as u32).contains(&(capability as u32))
            || capability == Capability::SubgroupBallotKHR
    };
    shader.required_subgroup_size().is_none() && shader.module.capabilities().any(is_about_subgroups)
}

/// Whether a branch picks one invocation, which says nothing of how many lanes there are.
fn is_election(function: &Function, branch: NodeId) -> bool {
    let condition = function.original(function.operands(branch)[0]);
    let is_zero = |&operand: &NodeId| function.node(function.original(operand)).op == Op::Constant(0);
    function.exchange(condition).is_some_and(|exchange| exchange.kind == ExchangeKind::Elect)
        || function.node(condition).op == Op::Integer(Integer::Equal)
            && function.operands(condition).iter().any(is_zero)
}

impl Survey<'_> {
    fn probe(&self, function: usize, at: NodeId, node: Option<NodeId>) -> Probe {
        Probe { function, block: self.graph.functions[function].node(at).block, node }
    }

    /// What each branch depends on.
    fn branches(&self) -> impl Iterator<Item = Sources> {
        self.graph.functions.iter().enumerate().flat_map(move |(index, function)| {
            function.blocks.iter().filter_map(move |block| Some(self.lineage.of(index, block.branch()?)))
        })
    }

    fn add_producers(&mut self) {
        let branches_on_size = self.branches().any(|it| it.meets(Sources::SIZE) && !it.meets(Sources::LANE));
        self.subjects.branches_on_size = branches_on_size;
        let steering = self.branches().fold(Sources::default(), |all, branch| all | branch);
        for (index, function) in self.graph.functions.iter().enumerate() {
            for (position, Exchange { node, kind, value, selector }) in function.exchanges.iter().enumerate() {
                let source = self.lineage.of_exchange(index, position);
                let produces = match kind {
                    ExchangeKind::Combine(_, scan) => *scan != GroupOperation::ClusteredReduce,
                    ExchangeKind::Shuffle(shuffle) => matches!(shuffle, Shuffle::Xor | Shuffle::Up | Shuffle::Down),
                    kind => matches!(kind, ExchangeKind::Ballot | ExchangeKind::BitCount(_)),
                };
                if let (true, Some(&value)) = (produces && source != Sources::default(), value.first()) {
                    let (inst, probe) = (function.node(*node).inst, self.probe(index, *node, *selector));
                    let is_idempotent = self.module.inst_at(inst).op().is_some_and(is_idempotent_reduction);
                    let steers = steering.meets(source);
                    self.subjects.producers.push(Producer {
                        inst,
                        source,
                        kind: *kind,
                        probe,
                        value,
                        steers,
                        is_idempotent,
                    });
                }
            }
        }
    }

    fn add_accesses(&mut self) {
        let graph = self.graph;
        let produced = self.subjects.producers.iter().fold(Sources::default(), |all, producer| all | producer.source);
        let mut is_plain_read = vec![false; graph.accesses.len()];
        for (function, is_used_plainly) in graph.functions.iter().zip(&self.is_used_plainly) {
            for (node, &is_plain) in function.nodes.iter().zip(is_used_plainly) {
                if let Op::Source(Origin::Memory(access)) = node.op {
                    is_plain_read[access as usize] = is_plain;
                }
            }
        }
        let mut tables: Vec<_> = (0..graph.shared.regions.len())
            .map(|region| Table { region, results: Vec::new(), plain_reads: Vec::new(), first_read: None })
            .collect();
        for (index, access) in (0..).zip(&graph.accesses) {
            let sources =
                |node: Option<NodeId>| node.map_or(Sources::default(), |it| self.lineage.of(access.function, it));
            let (address, value) = (sources(Some(access.address.base)), sources(access.value));
            if access.is_write && (address | value).meets(produced) {
                let (constructs, function) = (&self.constructs[access.function], &graph.functions[access.function]);
                let around = constructs.outwards(constructs.of_body(access.block)).map(|it| &constructs.all[it]);
                let guard = around.take(1).find(|it| !it.is_loop).map(|it| function.block(it.header).end);
                let probe = Probe { function: access.function, block: access.block, node: None };
                self.subjects.consumers.push(Consumer { access: index, sources: address | value, probe, guard });
            }
            if access.extent.is_none_or(|extent| extent.rows.is_some()) {
                continue;
            }
            let is_placed_by_subgroup = address.meets(Sources::LANE | Sources::SIZE);
            if let Some(region) = graph.region_of(access) {
                let matters = access.is_write || is_plain_read[index as usize];
                self.subjects.bounded.extend((is_placed_by_subgroup && matters).then_some(index));
                tables[region].results.extend((value.meets(produced) && !access.is_atomic).then_some(index));
                tables[region].first_read = tables[region].first_read.or((!access.is_write).then_some(index));
                tables[region].plain_reads.extend(is_plain_read[index as usize].then_some(index));
            } else if access.is_write && !access.is_atomic && is_buffer(access) {
                self.subjects.stores.extend((is_placed_by_subgroup || value.meets(produced)).then_some(index));
            }
        }
        self.subjects.tables = tables.into_iter().filter(|table| !table.results.is_empty()).take(MAX_TABLES).collect();
    }
}

fn is_buffer(access: &Access) -> bool {
    use StorageClass::*;
    matches!(access.location.class, StorageBuffer | Uniform | PhysicalStorageBuffer)
}
