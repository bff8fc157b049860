//! Streams a draft's live instructions through the builder again, which simplifies them with all that is now known.
//!
//! The walk is also where control flow changes. An `If` whose condition is now known loses its markers, a flattened
//! construct is walked arm after arm, and an unrolled loop is walked again and again until its exit is certain.

mod groups;
mod iterations;

use super::costs::Costs;
use super::halves::{Half, Halves};
use super::iterations::counter_facts;
use super::liveness::Liveness;
use super::slots::Slots;
use super::unrolling::Grouping;
use crate::draft::{Draft, NONE};
use crate::facts::Facts;
use crate::properties::Class;
use crate::{Builder, EarlyOp, FloatOp, Hint, Inst, Label, Op, Precision, Ty, Value};

/// The old draft, and what is to be done with it.
pub(crate) struct Plan<'a> {
    pub old: &'a Draft,
    pub liveness: &'a Liveness,
    pub costs: &'a Costs,
    pub slots: &'a Slots,
    pub halves: &'a Halves,
    /// The size that unrolling may not pass.
    pub max_size: usize,
    /// Whether checked accesses become plain ones. Nothing may then be flattened or unrolled.
    pub expands_checks: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Rebuilder {
    /// What each old value became.
    renamed: Vec<Value>,
    /// Whether each old value looks as it did to the rules, so that they need not see its users again.
    unchanged: Vec<bool>,
    /// By old construct.
    states: Vec<State>,
    /// For each jump that was built: a link to the one before it with the same target, the condition under which it
    /// is taken if it was flattened, then its values.
    arrivals: Vec<Value>,
    /// The conditions of the open arms of flattened `If`s.
    path: Vec<Value>,
    starts: Vec<usize>,
    scratch: Vec<Value>,
    group: Option<iterations::Group>,
    /// The `Param`s of that loop of groups.
    heads: Vec<Value>,
    group_budget: u32,
}

const ARRIVAL_HEADER: usize = 2;

#[derive(Clone, Copy, Debug)]
struct State {
    fate: Fate,
    last_arrival: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fate {
    Kept(Label),
    /// Without markers: at most one jump to it is built, and that is the last thing in it.
    Dissolved,
    /// With the length that [`Rebuilder::path`] had before it.
    Flattened(u32),
    /// With the number of iterations that are still expected.
    Unrolled(u32),
}

/// One walk over an old draft.
struct Walk<'a> {
    plan: Plan<'a>,
    old: &'a Draft,
    builder: &'a mut Builder,
    buffers: &'a mut Rebuilder,
}

impl Rebuilder {
    pub fn start_kernel(&mut self) {
        self.group_budget = u32::MAX;
    }

    /// `builder` must be freshly restarted, and is left closed.
    pub fn run(&mut self, plan: Plan, builder: &mut Builder) {
        let Plan { old, liveness, expands_checks, .. } = plan;
        self.renamed.clear();
        self.renamed.resize(old.insts.len(), Value::ROOT);
        self.unchanged.clear();
        self.unchanged.resize(old.insts.len(), false);
        self.unchanged[0] = true;
        self.states.clear();
        self.states.resize(old.constructs.len(), State { fate: Fate::Kept(Label::ROOT), last_arrival: NONE });
        self.arrivals.clear();
        self.group_budget = self.group_budget.min(Grouping::budget(old));
        let mut walk = Walk { plan, old, builder, buffers: self };
        for &value in old.invariants.iter().filter(|value| liveness.is_live(value.0)) {
            walk.simplify(value);
            walk.buffers.unchanged[value.index()] = true;
        }
        let (mut position, mut groups) = (1, expands_checks.then(groups::Groups::default));
        while position < old.len() {
            let live = liveness.is_live(position) && !old.infos[position as usize].is_invariant;
            let is_done = !live || groups.as_mut().is_some_and(|groups| walk.gather(groups, position));
            position = if is_done { position + 1 } else { walk.step(position) };
        }
    }
}

impl Walk<'_> {
    #[inline]
    fn renamed(&self, value: Value) -> Value {
        self.buffers.renamed[value.index()]
    }

    #[inline]
    fn rename(&mut self, old: Value, new: Value) {
        self.buffers.renamed[old.index()] = new;
    }

    fn state(&mut self, id: u32) -> &mut State {
        &mut self.buffers.states[id as usize]
    }

    /// Builds one instruction, and gives the position of the next.
    #[inline]
    fn step(&mut self, position: u32) -> u32 {
        let inst = &self.old.insts[position as usize];
        self.builder.set_origin(self.old.infos[position as usize].origin);
        match inst.op {
            Op::Param => {}
            Op::Block | Op::Loop | Op::If => return self.open(inst),
            Op::Else => return self.otherwise(inst.imm),
            Op::End => return self.end(inst.imm),
            Op::Jump if self.old.construct(inst.imm).op == Op::Loop => return self.repeat(inst.imm),
            Op::Jump => self.jump(inst.imm, position),
            _ => self.operation(Value(position)),
        }
        position + 1
    }

    #[inline(always)]
    fn with_new_operands(&self, inst: &Inst) -> Inst {
        // An unused operand is the root, which keeps its name.
        Inst { args: [self.renamed(inst.args[0]), self.renamed(inst.args[1]), self.renamed(inst.args[2])], ..*inst }
    }

    #[inline]
    fn operation(&mut self, value: Value) {
        let (inst, info) = (self.old.inst(value), self.old.info(value));
        let unchanged = |index: usize| self.buffers.unchanged[inst.args[index].index()];
        let is_pure = inst.op.class() == Class::Pure;
        // Logic depends on the branches round it, and those may have changed.
        let is_settled =
            is_pure && !matches!(inst.op, Op::Early(_) | Op::Select | Op::Tuple | Op::Bundle) && inst.ty != Ty::Bool;
        if is_settled && !info.is_edited && unchanged(0) && unchanged(1) && unchanged(2) {
            let copy = self.builder.copy(self.with_new_operands(inst), info);
            self.buffers.unchanged[value.index()] = copy.is_ok();
            return self.rename(value, copy.unwrap_or_else(|found| found));
        }
        let size = self.builder.size();
        let new = self.simplify(value);
        let (new_inst, new_info) = (self.builder.draft.inst(new), self.builder.draft.info(new));
        // No rule looks through a load, a lane operation or, but for a few, a float.
        let is_opaque = !is_pure || matches!(inst.op, Op::Float(FloatOp::Add | FloatOp::Fma, Precision::F32));
        let is_alike = new_inst.op == inst.op && (new_info.facts, new_info.variance) == (info.facts, info.variance);
        self.buffers.unchanged[value.index()] = is_opaque && is_alike && new.index() >= size;
    }

    fn simplify(&mut self, value: Value) -> Value {
        let inst = self.old.inst(value);
        let new = match inst.op {
            _ if inst.arity == Inst::POOLED || inst.op == Op::Bundle => {
                let (old, mut words) = (self.old.args(value), [Value::ROOT; 16]);
                words.iter_mut().zip(old).for_each(|(new, &old)| *new = self.renamed(old));
                let words = &words[..old.len()];
                if inst.op == Op::Bundle { self.builder.bundle(words) } else { self.builder.tuple(words) }
            }
            Op::Early(EarlyOp::LoadSlot { .. } | EarlyOp::StoreSlot { .. }) => {
                self.plan.slots.build(self.with_new_operands(inst), self.builder)
            }
            _ => self.builder.build(self.with_new_operands(inst)),
        };
        self.rename(value, new);
        new
    }

    fn open(&mut self, inst: &Inst) -> u32 {
        let (id, construct) = (inst.imm, self.old.construct(inst.imm));
        let condition = self.renamed(inst.args[0]);
        let truth = match self.buffers.group.filter(|group| group.plan.counter.exit.branch == id) {
            Some(group) => match self.test_group(group) {
                Some(position) => return position,
                None => Some(!group.plan.counter.exit.when),
            },
            None if self.plan.costs.of(id).is_guard => Some(false),
            None => self.builder.truth(condition),
        };
        let is_flat = matches!(self.state(construct.parent).fate, Fate::Flattened(_));
        let fate = match construct.op {
            _ if construct.is_transparent() && !is_flat => Fate::Dissolved,
            _ if truth.is_some() && !construct.has_deep_jump && !is_flat => Fate::Dissolved,
            _ if is_flat || self.plan.costs.of(id).flatten => Fate::Flattened(self.buffers.path.len() as u32),
            Op::Block => Fate::Kept(self.builder.begin_block()),
            Op::Loop => self.enter_loop(id),
            _ => Fate::Kept(self.builder.begin_if(condition, construct.hint)),
        };
        *self.state(id) = State { fate, last_arrival: NONE };
        match (truth, fate) {
            (_, Fate::Flattened(_)) if construct.op == Op::If => self.buffers.path.push(condition),
            (Some(false), Fate::Dissolved) => return construct.otherwise + 1,
            (Some(false), _) => return construct.otherwise,
            _ => {}
        }
        construct.open + 1
    }

    /// The new value for a `Param`, where `operand` gives each one's old value. A pair of halves goes as one word.
    #[inline]
    fn passed(&mut self, param: Value, operand: impl Fn(Value) -> Value) -> Value {
        let own = self.renamed(operand(param));
        match self.plan.halves.of(param) {
            Half::Alone => own,
            Half::Low(high) => self.builder.binary(Op::PackHalves, own, self.renamed(operand(high))),
            Half::High => self.builder.undef(Ty::W1),
        }
    }

    /// Takes the upper half of each pair out of its word, once a construct's `Param`s have their new names.
    #[inline(always)]
    fn unpack_params(&mut self, id: u32) {
        for param in self.old.params(id).take_while(|_| !self.plan.halves.is_empty()) {
            if let Half::Low(high) = self.plan.halves.of(param) {
                let upper = self.builder.binary_imm(Op::ShrU, self.renamed(param), 16);
                self.rename(high, upper);
            }
        }
    }

    /// Fills `scratch` with a loop's first values, or its next.
    fn gather_loop_operands(&mut self, id: u32, index: usize) {
        let old = self.old;
        self.buffers.scratch.clear();
        for param in old.params(id) {
            let value = self.passed(param, |param| old.inst(param).args[index]);
            self.buffers.scratch.push(value);
        }
    }

    fn rename_params_to_scratch(&mut self, id: u32) {
        let Rebuilder { renamed, scratch, .. } = self.buffers;
        self.old.params(id).zip(&*scratch).for_each(|(param, &value)| renamed[param.index()] = value);
        self.unpack_params(id);
    }

    fn enter_loop(&mut self, id: u32) -> Fate {
        self.gather_loop_operands(id, 0);
        self.rename_params_to_scratch(id);
        let summary = self.plan.costs.of(id);
        let known = |value| self.builder.as_constant(self.renamed(value));
        let forecast = || self.plan.costs.unrolls.then(|| summary.iterations_to_unroll(self.old, id, known))?;
        let size = summary.iterations.map_or(0, |_| summary.cost as usize);
        let has_room = self.builder.size() + size <= self.plan.max_size;
        match (summary.iterations.or_else(forecast), summary.grouping) {
            (Some(iterations), _) if has_room => Fate::Unrolled(iterations),
            (_, Some(grouping)) if let Some(plan) = grouping.within(&mut self.buffers.group_budget) => {
                self.open_groups(id, plan)
            }
            _ => self.open_loop(id, self.old.construct(id).hint, 1),
        }
    }

    /// Opens a real loop, whose `Param`s start with the values that they now have, and whose body will be `iterations`
    /// of the old one's.
    fn open_loop(&mut self, id: u32, hint: Hint, iterations: u32) -> Fate {
        let label = self.builder.begin(Op::Loop, &[], hint);
        let exit = self.plan.costs.of(id).exits[0];
        for param in self.old.params(id) {
            let (first, new) = (self.renamed(param), &self.builder.draft);
            let outside = |value| new.facts(self.renamed(value));
            let facts = match self.plan.halves.of(param) {
                Half::Alone => counter_facts(self.old, param, new.facts(first), exit, iterations, outside),
                Half::Low(_) | Half::High => Facts::UNKNOWN,
            };
            let value = self.builder.draft.push_param(label.0, self.old.inst(param).ty, &[first], facts);
            self.rename(param, value);
        }
        self.unpack_params(id);
        Fate::Kept(label)
    }

    fn repeat(&mut self, id: u32) -> u32 {
        self.gather_loop_operands(id, 1);
        if let Some(group) = self.buffers.group {
            return self.repeat_in_group(group);
        }
        let (old, Rebuilder { states, renamed, scratch, .. }) = (self.old, &mut *self.buffers);
        let Fate::Unrolled(iterations) = states[id as usize].fate else {
            for (param, &next) in
                old.params(id).zip(&*scratch).filter(|&(param, _)| self.plan.halves.of(param) != Half::High)
            {
                let param = renamed[param.index()];
                self.builder.set_loop_operands(param, self.builder.draft.inst(param).args[0], next);
            }
            return old.construct(id).end;
        };
        self.rename_params_to_scratch(id);
        // The forecast was wrong, or there is no more room: the remaining iterations stay a loop.
        let goes_on =
            iterations > 0 && self.builder.size() <= self.plan.max_size && !self.builder.draft.budget.is_passed();
        self.state(id).fate =
            if goes_on { Fate::Unrolled(iterations - 1) } else { self.open_loop(id, old.construct(id).hint, 1) };
        old.construct(id).open + 1
    }

    fn otherwise(&mut self, id: u32) -> u32 {
        let construct = self.old.construct(id);
        match self.state(id).fate {
            Fate::Dissolved => return construct.end,
            Fate::Flattened(depth) => {
                let condition = &mut self.buffers.path[depth as usize];
                *condition = self.builder.not(*condition);
            }
            _ => self.builder.begin_else(),
        }
        if self.builder.is_reachable() { construct.otherwise + 1 } else { construct.end }
    }

    fn jump(&mut self, id: u32, position: u32) {
        let State { fate, last_arrival } = *self.state(id);
        if self.old.construct(id).last_param != NONE {
            let Rebuilder { states, arrivals, path, .. } = self.buffers;
            let conditions = if let Fate::Flattened(depth) = fate { &path[depth as usize..] } else { &[] };
            let taken = conditions.iter().copied().reduce(|outer, inner| self.builder.and(outer, inner));
            states[id as usize].last_arrival = arrivals.len() as u32;
            arrivals.extend([Value(last_arrival), taken.unwrap_or_default()]);
            let old = self.old;
            for param in old.params(id) {
                let value = self.passed(param, |param| old.incoming(param, position));
                self.buffers.arrivals.push(value);
            }
        }
        if let Fate::Kept(label) = fate {
            self.builder.jump(label);
        }
    }

    fn end(&mut self, id: u32) -> u32 {
        let construct = self.old.construct(id);
        match self.state(id).fate {
            Fate::Kept(_) => self.builder.end(),
            Fate::Flattened(depth) => self.buffers.path.truncate(depth as usize),
            Fate::Dissolved | Fate::Unrolled(_) => {}
        }
        if id == 0 {
            return self.old.len();
        }
        if !self.builder.is_reachable() {
            let outer = self.old.construct(construct.parent);
            return if construct.end < outer.otherwise { outer.otherwise.min(outer.end) } else { outer.end };
        }
        self.merge_arrivals(id);
        self.unpack_params(id);
        construct.end + 1
    }

    fn merge_arrivals(&mut self, id: u32) {
        let Rebuilder { states, arrivals, starts, scratch, renamed, .. } = self.buffers;
        let State { fate, mut last_arrival } = states[id as usize];
        starts.clear();
        while last_arrival != NONE {
            starts.push(last_arrival as usize + ARRIVAL_HEADER);
            last_arrival = arrivals[last_arrival as usize].0;
        }
        for (index, param) in self.old.params(id).enumerate() {
            self.builder.draft.spend(starts.len());
            renamed[param.index()] = if let Fate::Kept(label) = fate {
                scratch.clear();
                scratch.extend(starts.iter().rev().map(|start| arrivals[start + index]));
                self.builder.merge(label.0, scratch)
            } else {
                // The first jump whose condition holds is the one that was taken.
                starts[1..].iter().fold(arrivals[starts[0] + index], |later, &start| {
                    self.builder.select(arrivals[start - 1], arrivals[start + index], later)
                })
            };
        }
    }
}
