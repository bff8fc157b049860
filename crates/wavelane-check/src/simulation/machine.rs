//! The state of one run, and the steps that it records.

use std::rc::Rc;

use super::coverage::Coverage;
use super::plan::Step;
use super::{Context, ContextId, ContextKind, Guard, Inputs, Lanes, Probed, Record, Simulator, Taint, Trace, Value};
use crate::Scope;
use crate::graph::{BlockId, NodeId, SyncKind};

pub(super) struct Machine<'a> {
    pub simulator: &'a Simulator<'a>,
    pub inputs: &'a mut Inputs,
    pub coverage: &'a mut Coverage,
    pub trace: Trace,
    /// By function, which never calls itself, and by register.
    pub registers: Vec<Vec<Value>>,
    /// The instructions whose outcomes are guesses, in the order of their bits.
    pub guesses: Vec<u32>,
    /// How many barriers have passed.
    pub epoch: u32,
    /// In units of about one operation on 16 lanes.
    pub work: usize,
    /// By function and construct: the work of a loop's finished iterations.
    pub loop_work: Vec<Vec<usize>>,
    /// Room for the values that an edge brings to its phis.
    pub incoming: Vec<Value>,
}

/// The invocations that run a block together.
#[derive(Clone)]
pub(super) struct Cohort {
    pub function: usize,
    pub block: BlockId,
    pub lanes: Rc<Lanes>,
    pub guard: Guard,
}

impl Machine<'_> {
    pub fn value(&self, function: usize, node: NodeId) -> &Value {
        &self.registers[function][self.simulator.plans[function].register(node).unwrap_or(self.spare(function))]
    }

    /// A register past the plan's, for a node that a damaged module reads before its definition.
    fn spare(&self, function: usize) -> usize {
        self.registers[function].len() - 1
    }

    /// Sets the register of `node` for a cohort, and keeps what invocations that have left its loop will read.
    pub fn set(&mut self, cohort: &Cohort, node: NodeId, value: Value) {
        let (plan, lanes) = (&self.simulator.plans[cohort.function], self.simulator.lanes);
        let Some(register) = plan.register(node) else { return };
        self.work += 1 + if value.uniform().is_some() { 0 } else { lanes / 16 };
        let held = &mut self.registers[cohort.function][register];
        if plan.outlives_loop[register] && *cohort.lanes != self.simulator.everyone {
            held.blend(&value.tainted(cohort.guard.varying), &cohort.lanes, lanes);
        } else {
            *held = value;
        }
    }

    /// The taint of a guess that the instruction at `inst` makes.
    pub fn guess(&mut self, inst: u32) -> Taint {
        const BITS: usize = u32::BITS as usize;
        let known = self.guesses.iter().position(|&known| known == inst);
        let bit = known.unwrap_or(self.guesses.len());
        self.guesses.extend((known.is_none() && bit < BITS).then_some(inst));
        let mut taint = Taint::NONE;
        taint.guesses = if bit < BITS { 1 << bit } else { u32::MAX };
        taint
    }

    pub fn open_context(&mut self, parent: ContextId, cohort: &Cohort, kind: ContextKind) -> ContextId {
        let start = self.trace.records.len();
        self.trace.contexts.push(Context { parent, function: cohort.function, block: cohort.block, kind, start });
        self.trace.contexts.len() - 1
    }

    pub fn run_steps(&mut self, cohort: &Cohort, context: ContextId) {
        let simulator = self.simulator;
        for &step in simulator.plans[cohort.function].steps(cohort.block) {
            let record = match step {
                Step::Node(node) => {
                    let value = self.evaluate(cohort, node);
                    self.set(cohort, node, value);
                    continue;
                }
                Step::Access(access) => Record::Access(self.access(cohort, context, access)),
                Step::Sync(sync, inst) => {
                    self.epoch += 1;
                    self.trace.uses_subgroups |=
                        matches!(sync, SyncKind::Barrier(Scope::Subgroup) | SyncKind::Wait(Scope::Subgroup));
                    Record::Sync { sync, inst, lanes: cohort.lanes.clone() }
                }
                Step::Probe(index) => {
                    let probe = simulator.watch.probe(index);
                    let value = probe.node.map(|node| self.value(cohort.function, node).clone()).unwrap_or_default();
                    self.trace.uses_subgroups = true;
                    Record::Probed(Box::new(Probed { probe, lanes: *cohort.lanes, guard: cohort.guard, value }))
                }
            };
            self.work += 4;
            self.trace.records.push(record);
        }
    }
}
