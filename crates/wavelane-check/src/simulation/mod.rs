//! Runs one workgroup on the graph, far enough to learn which invocation touches which address.
//!
//! A run computes only the `slice` that the [`Watch`] depends on, for all invocations at once. Integers are exact.
//! Uniform values from the host are the inputs of a [`Scenario`], and `search` tries several. Everything else, such as
//! floats and the contents of memory, is a hash whose [`Taint`] says so. So what a [`Trace`] shows is a witness, as
//! far as its taints and its gaps allow. What it does not show proves nothing.

mod access;
mod arithmetic;
mod branch;
mod constructs;
mod coverage;
mod evaluate;
mod flow;
mod inputs;
mod lanes;
mod machine;
mod plan;
mod search;
mod slice;
mod study;
mod subgroups;
mod taint;
mod touches;
mod trace;
mod value;
mod watch;

use std::rc::Rc;

pub(crate) use constructs::Constructs;
use coverage::Coverage;
pub(crate) use inputs::{Input, Inputs, Scenario, slots_in};
pub(crate) use lanes::{Lanes, MAX_LANES};
use machine::{Cohort, Machine};
use plan::Plan;
pub(crate) use search::{LARGE, SUBGROUP_SIZES};
pub(crate) use study::Study;
pub(crate) use subgroups::source_lane;
pub(crate) use taint::{Guard, Taint};
pub(crate) use touches::{Touch, Touches};
pub(crate) use trace::{Accessed, Context, ContextId, ContextKind, Probed, Record, Time, Trace};
pub(crate) use value::Value;
pub(crate) use watch::{Detail, Probe, Watch};

use crate::analysis::{Program, Stability};
use crate::graph::{Graph, Op};
use crate::shader::Shader;

/// The work that any run may do before all its loops are cut short. Each step of its plan adds enough for a few executions.
const BASE_ALLOWANCE: usize = 100_000;
const EXECUTIONS_PER_STEP: usize = 4;
/// This bounds the memory of a trace.
const MAX_ALLOWANCE: usize = 1 << 22;

pub(crate) struct Simulator<'a> {
    shader: &'a Shader<'a>,
    graph: &'a Graph,
    stability: &'a [Stability],
    /// By function.
    constructs: &'a [Constructs],
    pub watch: Watch,
    /// By function.
    plans: Vec<Plan>,
    lanes: usize,
    everyone: Lanes,
    /// The three components of the local id, then the local index. Empty in a stage without workgroups.
    ids: Vec<Value>,
    /// A run cuts every loop short after this much work, and stops after twice as much.
    allowance: usize,
}

/// How many invocations are simulated, if the shader can be. A stage without workgroups runs the widest subgroup.
pub(crate) fn lane_count(shader: &Shader<'_>) -> Option<usize> {
    let lanes = if shader.has_workgroups() { shader.invocations()? as usize } else { 64 };
    (lanes <= MAX_LANES && shader.module.is_structured()).then_some(lanes)
}

impl<'a> Simulator<'a> {
    fn new(program: &'a Program<'a>, constructs: &'a [Constructs], lanes: usize, mut watch: Watch) -> Self {
        let Program { shader, graph, stability, .. } = program;
        watch.sort();
        let slices = slice::slice(graph, constructs, &watch).into_iter().enumerate();
        let plans: Vec<_> =
            slices.map(|(at, slice)| Plan::new(shader.module, graph, at, &constructs[at], slice, &watch)).collect();
        let size: usize = plans.iter().map(Plan::size).sum();
        let allowance = (BASE_ALLOWANCE + EXECUTIONS_PER_STEP * size * (1 + lanes / 16)).min(MAX_ALLOWANCE);
        let ids = shader.workgroup_size.filter(|_| shader.has_workgroups()).map_or(Vec::new(), |[x, y, z]| {
            let id = |(stride, extent): (u32, u32)| match extent {
                1 => Value::default(),
                _ if extent as usize == lanes => Value::from_fn(lanes, Taint::NONE, |lane| lane as u32),
                _ => Value::from_fn(lanes, Taint::NONE, |lane| lane as u32 / stride % extent),
            };
            [(1, x), (x, y), (x * y, z), (1, x * y * z)].map(id).into()
        });
        Self {
            shader,
            graph,
            stability,
            constructs,
            watch,
            plans,
            lanes,
            everyone: Lanes::range(0..lanes),
            ids,
            allowance,
        }
    }

    fn run(&self, inputs: &mut Inputs, scenario: Scenario, subgroup_size: usize) -> Trace {
        self.run_with(inputs, &mut Coverage::new(self.graph.accesses.len()), scenario, subgroup_size).0
    }

    /// Also returns the work done.
    fn run_with(
        &self,
        inputs: &mut Inputs,
        coverage: &mut Coverage,
        scenario: Scenario,
        size: usize,
    ) -> (Trace, usize) {
        let entry = self.graph.functions.len() - 1;
        let body = Context { parent: 0, function: entry, block: 0, kind: ContextKind::Call, start: 0 };
        let trace = Trace {
            scenario,
            subgroup_size: size,
            records: Vec::new(),
            contexts: vec![body],
            is_complete: true,
            uses_subgroups: false,
        };
        let mut registers: Vec<_> =
            self.plans.iter().map(|plan| vec![Value::default(); plan.nodes.len() + 1]).collect();
        for (register, &node) in registers[entry].iter_mut().zip(&self.plans[entry].nodes) {
            if let Op::Input(input) = self.graph.functions[entry].node(node).op {
                *register = self.initial_value(input);
            }
        }
        let mut machine = Machine {
            simulator: self,
            inputs,
            coverage,
            trace,
            registers,
            guesses: Vec::new(),
            epoch: 0,
            work: 0,
            loop_work: self.plans.iter().map(|plan| vec![0; plan.counters.len()]).collect(),
            incoming: Vec::new(),
        };
        machine.run_function(
            Cohort { function: entry, block: 0, lanes: Rc::new(self.everyone), guard: Guard::default() },
            0,
        );
        (machine.trace, machine.work)
    }

    /// What a private global holds when the entry point starts.
    fn initial_value(&self, input: u32) -> Value {
        let port = self.graph.functions[self.graph.functions.len() - 1].inputs[input as usize];
        let word = self.shader.initial_value(port).and_then(|value| u32::try_from(value).ok());
        word.map_or(Value::same(value::hash(input, 0), Taint::HASHED), |word| Value::same(word, Taint::NONE))
    }
}
