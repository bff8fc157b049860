//! Moves invocations through a function's blocks.
//!
//! The earliest block that has invocations waiting runs next. In structured order, that makes them reconverge at each
//! merge block and continue target.

use std::rc::Rc;

use super::constructs::{ConstructId, Constructs};
use super::machine::{Cohort, Machine};
use super::plan::Plan;
use super::value::hash;
use super::{ContextId, ContextKind, Guard, Record, Taint, Value};
use crate::graph::{BlockId, Choice, Function, Op};

/// A loop whose count is not exact is cut short after this many iterations, unless they differ in their barriers.
const INEXACT_ITERATIONS: u32 = 3;
/// Any loop is cut short after two iterations once it has taken this much work in a run. One that holds a barrier and
/// has an exact count may take more, since a race may lie between its last iteration and what follows.
const LOOP_ALLOWANCE: usize = 6_000;
const BARRIER_LOOP_ALLOWANCE: usize = 40_000;

/// One call of a function.
pub(super) struct Frame<'a> {
    pub function: &'a Function,
    pub constructs: &'a Constructs,
    pub plan: &'a Plan,
    /// One for each block at which invocations wait, latest block first.
    waiting: Vec<Cohort>,
    /// By construct: its latest execution.
    pub visits: Vec<Visit>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Visit {
    /// For a loop, that of the current iteration.
    context: ContextId,
    /// How many invocations came in, and under which guard.
    lanes: usize,
    guard: Guard,
    /// What the branches that lead to its merge block depended on.
    pub decided: Guard,
    /// The same for the branches that may end a loop.
    pub exits: Taint,
    /// The run's work when the current iteration started.
    work: usize,
    iterations: u32,
    /// For a selection, its latest exact selector.
    selector: Option<u32>,
    /// For a loop, whether its iterations differ in their barriers, as with `if (i % 16 == 0) barrier();`.
    has_schedule: bool,
}

impl Frame<'_> {
    /// Notes the exact, uniform selector of a block's branch.
    pub fn note_schedule(&mut self, block: BlockId, selector: u32) {
        let index = self.constructs.of_branch(block);
        let construct = &self.constructs.all[index];
        if let Some(around) =
            construct.innermost_loop.filter(|_| !construct.is_loop && self.plan.slice.holds_sync[index])
        {
            let previous = self.visits[index].selector.replace(selector);
            self.visits[around].has_schedule |= previous.is_some_and(|previous| previous != selector);
        }
    }
}

impl Machine<'_> {
    /// Runs a function from its start. Returns the invocations that come back.
    pub(super) fn run_function(&mut self, callers: Cohort, context: ContextId) -> Option<Cohort> {
        let (simulator, index) = (self.simulator, callers.function);
        let (function, constructs) = (&simulator.graph.functions[index], &simulator.constructs[index]);
        let mut visits = vec![Visit::default(); constructs.all.len()];
        visits[0] = Visit { context, lanes: callers.lanes.count(), guard: callers.guard, ..Visit::default() };
        self.work += visits.len();
        let waiting = vec![callers];
        let mut frame = Frame { function, constructs, plan: &simulator.plans[index], waiting, visits };
        while let Some(mut cohort) = frame.waiting.pop() {
            let block = cohort.block;
            if self.work > 2 * simulator.allowance {
                self.trace.is_complete = false;
                return None;
            }
            self.work += 2;
            self.arrive(&mut frame, &mut cohort);
            self.run_steps(&cohort, frame.visits[constructs.of_body(block)].context);
            if block == function.exit() {
                return Some(cohort);
            }
            self.leave(&mut frame, cohort);
        }
        None
    }

    /// Ends the construct that the cohort's block merges, and starts an iteration of the loop that it heads.
    fn arrive(&mut self, frame: &mut Frame<'_>, cohort: &mut Cohort) {
        let header = frame.function.block(cohort.block).header.and_then(|header| frame.constructs.headed_by(header));
        let ended = if cohort.block == frame.function.exit() { Some(0) } else { header };
        if let Some(ended) = ended.filter(|&ended| frame.plan.slice.is_entered[ended]) {
            let Visit { lanes, guard, decided, exits, iterations, .. } = frame.visits[ended];
            let varying =
                if cohort.lanes.count() == lanes { guard.varying } else { guard.varying | cohort.guard.varying };
            cohort.guard = Guard { uniform: guard.uniform, varying };
            // An input that picks one of the shader's own values does not make that value the host's choice.
            let mut taint = decided.uniform;
            taint.inputs = 0;
            for phi in frame.plan.phis(cohort.block) {
                self.registers[cohort.function][phi].taint |= taint | decided.varying;
            }
            if iterations > 0 && frame.plan.slice.holds_watched[ended] {
                self.coverage.note_loop(cohort.function, ended, exits, Some(iterations));
            }
        }
        if let Some(current) = frame.constructs.headed_by(cohort.block).filter(|&it| frame.constructs.all[it].is_loop) {
            if frame.visits[current].iterations == 0 {
                self.open(frame, current, cohort, ContextKind::Loop);
            }
            let visit = &mut frame.visits[current];
            let parent = if visit.iterations == 0 { visit.context } else { self.trace.contexts[visit.context].parent };
            (visit.iterations, visit.work) = (visit.iterations + 1, self.work);
            let counter =
                frame.plan.counters[current].map(|(phi, name)| (name, self.value(cohort.function, phi).clone()));
            visit.context = self.open_context(parent, cohort, ContextKind::Iteration(visit.iterations, counter));
        }
    }

    fn open(&mut self, frame: &mut Frame<'_>, construct: ConstructId, cohort: &Cohort, kind: ContextKind) {
        let context = self.open_context(frame.visits[frame.constructs.all[construct].parent].context, cohort, kind);
        frame.visits[construct] = Visit {
            context,
            lanes: cohort.lanes.count(),
            guard: cohort.guard,
            selector: frame.visits[construct].selector,
            ..Visit::default()
        };
    }

    fn leave(&mut self, frame: &mut Frame<'_>, cohort: Cohort) {
        let block = frame.function.block(cohort.block);
        if let Some(selection) =
            frame.constructs.headed_by(cohort.block).filter(|&it| !frame.constructs.all[it].is_loop)
        {
            if !frame.plan.slice.is_entered[selection] {
                return self.go(frame, cohort, frame.constructs.all[selection].merge);
            }
            self.open(frame, selection, &cohort, ContextKind::Selection);
        }
        match (&block.choice, block.branch()) {
            (&Choice::Call { callee }, Some(branch)) => {
                let call = frame.function.operands(branch)[0];
                let is_needed = frame.plan.slice.has_node[call as usize];
                let back = if is_needed { self.call(frame, cohort, callee, call) } else { Some(cohort) };
                back.into_iter().for_each(|back| self.go(frame, back, block.successors[0]));
            }
            (_, Some(branch)) => {
                let selector = self.value(cohort.function, frame.function.operands(branch)[0]).clone();
                self.branch(frame, cohort, &selector);
            }
            (_, None) if let Some(&next) = block.successors.first() => self.go(frame, cohort, next),
            (_, None) => {}
        }
    }

    fn call(&mut self, frame: &Frame<'_>, cohort: Cohort, callee: usize, call: u32) -> Option<Cohort> {
        let (function, plan) = (&self.simulator.graph.functions[callee], &self.simulator.plans[callee]);
        for register in plan.registers_in(0..1) {
            if let Op::Input(input) = function.node(plan.nodes[register]).op {
                let argument = frame.function.operands(call)[input as usize];
                self.registers[callee][register] = self.value(cohort.function, argument).clone();
            }
        }
        let parent = frame.visits[frame.constructs.of_body(cohort.block)].context;
        let context = self.open_context(parent, &cohort, ContextKind::Call);
        let back = self.run_function(Cohort { function: callee, block: 0, ..cohort.clone() }, context)?;
        let (back, after) = (
            Cohort { lanes: back.lanes, guard: back.guard, ..cohort },
            frame.function.block(cohort.block).successors[0],
        );
        for register in frame.plan.registers_in(after..after + 1) {
            let node = frame.plan.nodes[register];
            if let Op::Output(output) = frame.function.node(node).op {
                self.set(&back, node, self.value(callee, function.outputs[output as usize].1).clone());
            }
        }
        Some(back)
    }

    /// Sends a cohort along an edge, or past the loop that the edge leads to.
    pub(super) fn go(&mut self, frame: &mut Frame<'_>, cohort: Cohort, mut target: BlockId) {
        let loop_at =
            |frame: &Frame<'_>, block| frame.constructs.headed_by(block).filter(|&it| frame.constructs.all[it].is_loop);
        let mut from = Some(cohort.block);
        if let Some(current) = loop_at(frame, target).filter(|_| target <= cohort.block)
            && self.has_run_enough(frame, cohort.function, current)
        {
            self.cut(frame, current, &cohort);
            (from, target) = (None, frame.constructs.all[current].merge);
        }
        while let Some(next) = loop_at(frame, target).filter(|_| target > cohort.block && target < frame.plan.slice.end)
        {
            if frame.plan.slice.is_entered[next] {
                frame.visits[next].iterations = 0;
                break;
            }
            (from, target) = (None, frame.constructs.all[next].merge);
        }
        if target < frame.plan.slice.end {
            let position = frame.waiting.binary_search_by(|waiting| target.cmp(&waiting.block));
            self.set_phis(frame, &cohort, from, target, position.is_err());
            match position {
                Ok(position) => {
                    let waiting = &mut frame.waiting[position];
                    *Rc::make_mut(&mut waiting.lanes) = *waiting.lanes | *cohort.lanes;
                    waiting.guard = waiting.guard | cohort.guard;
                }
                Err(position) => frame.waiting.insert(position, Cohort { block: target, ..cohort }),
            }
        }
    }

    /// Whether to cut a loop short, at the end of an iteration.
    fn has_run_enough(&mut self, frame: &Frame<'_>, function: usize, index: ConstructId) -> bool {
        let Visit { iterations, exits, work, has_schedule, .. } = frame.visits[index];
        let is_exact = exits.is_exact() || has_schedule;
        let spent = &mut self.loop_work[function][index];
        *spent += self.work - work;
        let is_favoured = is_exact && frame.plan.slice.holds_sync[index];
        self.work > self.simulator.allowance
            || iterations >= INEXACT_ITERATIONS && !is_exact
            || iterations >= 2 && *spent > if is_favoured { BARRIER_LOOP_ALLOWANCE } else { LOOP_ALLOWANCE }
    }

    /// `from` is `None` if the cohort has skipped the blocks that lead to `target`. `is_first` if no other waits there.
    fn set_phis(&mut self, frame: &Frame<'_>, cohort: &Cohort, from: Option<BlockId>, target: BlockId, is_first: bool) {
        let (phis, function) = (frame.plan.phis(target), frame.function);
        if phis.is_empty() {
            return;
        }
        let mut values = std::mem::take(&mut self.incoming);
        let edge = from.and_then(|from| function.block(target).predecessors.binary_search(&from).ok());
        let incoming = |register: usize| {
            let operands = function.operands(frame.plan.nodes[register]);
            let value = self.value(cohort.function, operands[edge.unwrap_or(0)]);
            if edge.is_some() { value.clone() } else { forgotten(value) }
        };
        values.extend(phis.clone().map(incoming));
        let decided = frame.visits[frame.constructs.of_body(target)].decided.varying;
        let is_merge = function.block(target).header.is_some() || target == function.exit();
        for (register, value) in phis.zip(values.drain(..)) {
            if is_first {
                self.set(cohort, frame.plan.nodes[register], value);
            } else {
                self.work += self.simulator.lanes / 16;
                let value = value.tainted(if is_merge { Taint::NONE } else { decided });
                self.registers[cohort.function][register].blend(&value, &cohort.lanes, self.simulator.lanes);
            }
        }
        self.incoming = values;
    }

    /// Gives up on a loop, and so on all that it computes. It then counts as having run no iteration.
    fn cut(&mut self, frame: &mut Frame<'_>, index: ConstructId, cohort: &Cohort) {
        let (construct, slice) = (&frame.constructs.all[index], &frame.plan.slice);
        for register in frame.plan.registers_in(construct.header..construct.merge) {
            if frame.plan.outlives_loop[register] {
                let held = &mut self.registers[cohort.function][register];
                *held = forgotten(held);
            }
            self.work += 1;
        }
        self.trace.is_complete &= !slice.holds_watched[index];
        self.trace.records.extend(slice.holds_sync[index].then_some(Record::Gap));
        let visit = &mut frame.visits[index];
        if slice.holds_watched[index] {
            self.coverage.note_loop(cohort.function, index, visit.exits, None);
        }
        visit.iterations = 0;
        // A later iteration may have left by another exit, so the code up to where that leads may not run.
        for outer in
            frame.constructs.outwards(index).take_while(|&it| construct.furthest > frame.constructs.all[it].merge)
        {
            frame.visits[outer].guard.varying |= Taint::UNFOUNDED;
            frame.visits[frame.constructs.all[outer].parent].decided.varying |= Taint::UNFOUNDED;
            self.work += 1;
        }
    }
}

fn forgotten(value: &Value) -> Value {
    let stored = if value.uniform().is_some() { Taint::LOADED } else { Taint::STORED };
    value.map(|word| hash(word, 1)).tainted(stored | Taint::HASHED)
}
