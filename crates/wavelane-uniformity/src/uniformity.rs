//! The result of the analysis, and the queries on it.

use std::fmt;
use std::marker::PhantomData;
use std::sync::OnceLock;

use crate::control::Control;
use crate::joins::{Event, Joins};
use crate::regions::Place;
use crate::tables::{NONE, Table};
use crate::values::{UNKNOWN, Values, Verdict};
use crate::{Context, Cycle, Cycles, DominatorTree, Id, Rule, reach};

/// The memory that an analysis works in. A compiler that passes it from one function to the next stops allocating.
pub struct Storage {
    pub(crate) control: Control,
    pub(crate) values: Values,
    controlling_branches: OnceLock<Table<Option<u32>>>,
    work_limit: usize,
}

impl Default for Storage {
    fn default() -> Self {
        Self::with_work_limit(256)
    }
}

impl fmt::Debug for Storage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Storage").field("work_limit", &self.work_limit).finish_non_exhaustive()
    }
}

impl Storage {
    /// Sets how many steps the search for joins may take for each edge. The default is 256.
    ///
    /// Some graphs need steps in proportion to branches times blocks. Past the limit the analysis stays sound, takes
    /// linear time and is less precise: see [`Uniformity::reached_work_limit`].
    pub fn with_work_limit(work_limit: usize) -> Self {
        Self {
            control: Control::default(),
            values: Values::default(),
            controlling_branches: OnceLock::new(),
            work_limit,
        }
    }
}

/// A use that lanes may reach after they have left a cycle, in which the value changes, in different iterations.
#[non_exhaustive]
pub struct TemporalDivergence<C: Context> {
    /// The value that is read.
    pub value: C::Value,
    /// Where it is read.
    pub at: C::Use,
    /// The outermost such cycle.
    pub cycle: Cycle,
}

/// The verdicts on one function.
///
/// It does not borrow the context, so the function may be edited. Whatever the analysis has not seen is divergent.
/// After a change to the control-flow graph, or to an operand of an old instruction, compute it again.
pub struct Uniformity<C: Context> {
    function: C::Function,
    pub(crate) storage: Storage,
}

impl<C: Context> Uniformity<C> {
    /// Runs the analysis.
    pub fn compute(context: &C) -> Self {
        Self::compute_in(context, Storage::default())
    }

    /// Runs the analysis in memory that an earlier one left behind.
    pub fn compute_in(context: &C, mut storage: Storage) -> Self {
        storage.controlling_branches.take();
        storage.control.read(context, storage.work_limit);
        storage.values.compute(context, &mut storage.control);
        Self { function: context.function(), storage }
    }

    /// Gives the memory back, for [`Uniformity::compute_in`].
    pub fn into_storage(self) -> Storage {
        self.storage
    }

    /// The function that was analysed.
    pub fn function(&self) -> C::Function {
        self.function
    }

    /// The cycle forest.
    pub fn cycles(&self) -> Cycles<'_, C::Block> {
        let Control { graph, forest, .. } = &self.storage.control;
        Cycles { graph, forest, ids: PhantomData }
    }

    /// The dominator tree. It is built on first use.
    pub fn dominators(&self) -> DominatorTree<'_, C::Block> {
        let control = &self.storage.control;
        DominatorTree { graph: &control.graph, dominators: control.dominators(), ids: PhantomData }
    }

    /// Whether the search for joins gave up, so that every block after some divergent branch counts as its join.
    pub fn reached_work_limit(&self) -> bool {
        self.storage.control.joins.is_coarse
    }

    /// Whether lanes that define `value` together may disagree on it.
    #[inline]
    pub fn is_divergent_at_def(&self, value: C::Value) -> bool {
        !self.is_uniform_at_def(value)
    }

    /// Whether lanes that define `value` together agree on it.
    #[inline]
    pub fn is_uniform_at_def(&self, value: C::Value) -> bool {
        matches!(self.storage.values.get(value.index() as u32).verdict, Verdict::Uniform)
    }

    /// Whether lanes that execute a use together may read different values.
    ///
    /// That can be so for a uniform value, if they left its cycle in different iterations.
    pub fn is_divergent_at_use(&self, context: &C, at: C::Use) -> bool {
        self.verdict_at_use(context, at.into()) != Verdict::Uniform
    }

    /// Whether lanes that execute a use together read the same value.
    pub fn is_uniform_at_use(&self, context: &C, at: C::Use) -> bool {
        !self.is_divergent_at_use(context, at)
    }

    /// Whether lanes that execute `block` together may disagree on `value`, whose definition must dominate it.
    pub fn is_divergent_in(&self, value: C::Value, block: C::Block) -> bool {
        let block = self.storage.control.graph.number(block);
        block.is_none_or(|block| self.verdict_at(value, self.place(block, None)) != Verdict::Uniform)
    }

    /// Whether lanes may diverge at the end of `block`. They cannot where it has only one successor.
    pub fn has_divergent_terminator(&self, block: C::Block) -> bool {
        self.storage.control.graph.number(block).is_none_or(|block| self.is_divergent_branch(block))
    }

    /// Whether `inst` ends a block, and lanes may diverge there.
    pub fn is_divergent_terminator(&self, inst: C::Inst) -> bool {
        let ends = |block| self.storage.values.branches[block].inst == inst.index() as u32;
        self.block_of(inst).is_none_or(|block| ends(block) && self.is_divergent_branch(block))
    }

    /// Whether lanes that execute `inst` together go on together.
    pub fn is_uniform_terminator(&self, inst: C::Inst) -> bool {
        !self.is_divergent_terminator(inst)
    }

    /// Whether lanes may leave `cycle` in different iterations, or by different exits.
    pub fn has_divergent_exit(&self, cycle: Cycle) -> bool {
        self.storage.control.joins.exits[cycle.0].branch.is_some()
    }

    /// Whether convergence in `cycle` depends on the choice of headers, so that all that changes in it is divergent.
    pub fn is_assumed_divergent(&self, cycle: Cycle) -> bool {
        self.storage.control.assumed[cycle.0].is_some()
    }

    /// Whether all lanes that entered the function execute `block` together, whenever one does.
    pub fn all_lanes_reach(&self, block: C::Block) -> bool {
        self.parting_branch(block).is_none()
    }

    /// A block whose divergent terminator may keep some lanes from `block`. For an unknown block, that block.
    pub fn parting_branch(&self, block: C::Block) -> Option<C::Block> {
        let Storage { control, controlling_branches, .. } = &self.storage;
        let Some(number) = control.graph.number(block) else { return Some(block) };
        let table = controlling_branches
            .get_or_init(|| reach::controlling_branches(control, |block| self.is_divergent_branch(block)));
        Some(control.graph.id(table.get(number)??))
    }

    /// The blocks where lanes would reconverge if they diverged at the end of `block`, in reverse post-order.
    ///
    /// They include the exits at which lanes from different iterations meet. An irreducible cycle that the lanes enter
    /// stands as its header. A call takes time in proportion to the function.
    pub fn joins(&self, block: C::Block) -> Vec<C::Block> {
        let Control { graph, forest, regions, .. } = &self.storage.control;
        let Some(block) = graph.reachable_number(block).filter(|&block| graph.successors(block).len() > 1) else {
            return Vec::new();
        };
        let mut joins = Joins::default();
        joins.reset(forest, regions, self.storage.work_limit);
        joins.diverge_at_branch(regions, block);
        while joins.diverge_at_next_cycle(forest, regions).is_some() {}
        let nodes = joins.events.iter().filter_map(|event| match *event {
            Event::Join { node, .. } => Some(node),
            Event::Exit { link, .. } => Some(regions.links[link].to),
            Event::Link { .. } => None,
        });
        let mut blocks: Vec<u32> = nodes.map(|node| regions.nodes[node].block).collect();
        blocks.sort_unstable();
        blocks.dedup();
        blocks.into_iter().map(|block| graph.id(block)).collect()
    }

    /// Every use that is divergent because of when lanes left a cycle, whether or not its value is divergent too.
    pub fn temporal_divergence(&self, context: &C) -> Vec<TemporalDivergence<C>> {
        let Storage { control, values, .. } = &self.storage;
        let mut list = Vec::new();
        for inst in context.blocks().flat_map(|block| context.instructions(block)) {
            let Some(block) = self.block_of(inst) else { continue };
            let mut incoming = (context.rule(inst) == Rule::Phi).then(|| context.incoming(inst));
            for (position, value) in context.operands(inst).enumerate() {
                let place = self.place(block, incoming.as_mut().and_then(Iterator::next));
                let data = values.get(value.index() as u32);
                // A back end that keeps divergent booleans in masks must hear even of those that do not change.
                let home = match values.insts.get(data.inst) {
                    Some(def) if data.verdict != Verdict::Uniform => control.forest.innermost[def.block],
                    _ => data.home,
                };
                if let Some(cycle) = place.and_then(|place| control.left_apart(home, place)) {
                    list.push(TemporalDivergence { value, at: (inst, position).into(), cycle: Cycle(cycle) });
                }
            }
        }
        list
    }

    /// Drops what is known of `value`. Call it when the value is deleted, so that its id reads as divergent if reused.
    pub fn forget_value(&mut self, value: C::Value) {
        let (values, index) = (&mut self.storage.values.values, value.index() as u32);
        if index < values.len() {
            values[index] = UNKNOWN;
        }
    }

    fn is_divergent_branch(&self, block: u32) -> bool {
        self.storage.values.branches[block].verdict != Verdict::Uniform
    }

    fn block_of(&self, inst: C::Inst) -> Option<u32> {
        self.storage.values.insts.get(inst.index() as u32).map(|inst| inst.block).filter(|&block| block != NONE)
    }

    /// `None` where no lane ever gets.
    fn place(&self, block: u32, from: Option<C::Block>) -> Option<Place> {
        let Control { graph, regions, .. } = &self.storage.control;
        match from {
            Some(from) => Some(regions.on_edge(graph.edge(graph.reachable_number(from)?, block)?)),
            None => (block < graph.reachable).then(|| regions.in_block(block)),
        }
    }

    fn verdict_at(&self, value: C::Value, place: Option<Place>) -> Verdict {
        let operand = value.index() as u32;
        let data = self.storage.values.get(operand);
        if data.verdict != Verdict::Uniform {
            return Verdict::Operand(operand);
        }
        let Some(place) = place else { return Verdict::Uniform };
        let Storage { control, values, .. } = &self.storage;
        let is_beside_def =
            || place.link.is_none() && control.regions.nodes[place.node].block == values.insts[data.inst].block;
        match control.left_apart(data.home, place) {
            Some(cycle) => Verdict::Temporal { operand, cycle },
            None if control.assumed[data.home].is_some() && !is_beside_def() => {
                Verdict::Irreducible { cycle: data.home }
            }
            None => Verdict::Uniform,
        }
    }

    pub(crate) fn verdict_at_use(&self, context: &C, (inst, position): (C::Inst, usize)) -> Verdict {
        let Some((block, value)) = self.block_of(inst).zip(context.operands(inst).nth(position)) else {
            return Verdict::Unknown;
        };
        let from = (context.rule(inst) == Rule::Phi).then(|| context.incoming(inst).nth(position)).flatten();
        self.verdict_at(value, self.place(block, from))
    }
}
