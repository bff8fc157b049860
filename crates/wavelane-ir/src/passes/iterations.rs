//! How often a loop repeats, and how far its counters get.

use crate::IntCondition::{self, LeS, LeU, LtS, LtU};
use crate::builder::opposite;
use crate::draft::Draft;
use crate::facts::Facts;
use crate::properties::Class;
use crate::{Access, Coherence, Inst, Op, Ty, Value, evaluate};

const MAX_COUNTERS: usize = 3;
/// How many operations deep a condition or a step is followed.
const MAX_DEPTH: u32 = 5;

/// An `If` with an arm that leaves its loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Exit {
    pub branch: u32,
    /// The condition's value for that arm.
    pub when: bool,
}

impl Exit {
    /// The comparison that holds in each iteration that does not take it.
    fn stays_while(self, draft: &Draft) -> Option<(IntCondition, Value, Value)> {
        let Inst { op: Op::Compare(relation), args: [a, b, _], .. } = *draft.inst(self.condition(draft)) else {
            return None;
        };
        Some(if self.when { opposite(relation, a, b) } else { (relation, a, b) })
    }

    pub fn condition(self, draft: &Draft) -> Value {
        draft.inst(Value(draft.construct(self.branch).open)).args[0]
    }
}

/// Runs the part of a loop that depends only on constants.
struct Simulation<'a, Known> {
    draft: &'a Draft,
    id: u32,
    known: Known,
    /// The `Param`s met so far, with their values in this iteration. More may join in the first iteration only.
    counters: [Option<(Value, Option<u32>)>; MAX_COUNTERS],
    is_first_iteration: bool,
    /// Whether some comparison has had a known result.
    has_compared: bool,
}

impl<Known: Fn(Value) -> Option<u32>> Simulation<'_, Known> {
    fn value(&mut self, value: Value, depth: u32) -> Option<u32> {
        let inst = self.draft.inst(value);
        if is_outside(self.draft, self.id, value) {
            return (self.known)(value);
        }
        if inst.op == Op::Param {
            let entry = self.counters.iter_mut().find(|entry| entry.is_none_or(|(param, _)| param == value))?;
            if entry.is_none() && inst.imm == self.id && self.is_first_iteration {
                *entry = Some((value, (self.known)(inst.args[0])));
            }
            return (*entry)?.1;
        }
        if depth == 0 || inst.arity == Inst::POOLED {
            return None;
        }
        let mut words = [0; 3];
        let mut is_known = true;
        for (word, &operand) in words.iter_mut().zip(inst.operands(&[])) {
            match (self.value(operand, depth - 1), inst.op, inst.ty) {
                (Some(decided @ 0), Op::And, _) | (Some(decided @ 1), Op::Or, Ty::Bool) => return Some(decided),
                (Some(known), ..) => *word = known,
                (None, ..) => is_known = false,
            }
        }
        self.has_compared |= is_known && inst.ty == Ty::Bool;
        if is_known { evaluate(inst, &words) } else { None }
    }

    fn advance(&mut self) {
        let mut next = [None; MAX_COUNTERS];
        for (index, next) in next.iter_mut().enumerate() {
            let param = self.counters[index].map(|(param, _)| param);
            *next = param.map(|param| (param, self.value(self.draft.inst(param).args[1], MAX_DEPTH)));
        }
        (self.counters, self.is_first_iteration, self.has_compared) = (next, false, false);
    }
}

/// How often a loop repeats before it takes `exit`, if that is at most `most`. The exit may be one that some iterations
/// skip, so this is only a forecast.
pub(crate) fn count(
    draft: &Draft,
    id: u32,
    exit: Exit,
    most: u32,
    known: impl Fn(Value) -> Option<u32>,
) -> Option<u32> {
    let mut simulation =
        Simulation { draft, id, known, counters: [None; MAX_COUNTERS], is_first_iteration: true, has_compared: false };
    for iterations in 0..=most {
        if simulation.value(exit.condition(draft), MAX_DEPTH) == Some(exit.when.into()) {
            return Some(iterations);
        }
        if !simulation.has_compared {
            break;
        }
        simulation.advance();
    }
    None
}

pub(crate) fn is_outside(draft: &Draft, id: u32, value: Value) -> bool {
    draft.info(value).is_invariant || draft.info(value).scope < id
}

/// Whether a value is the same in all iterations of a loop.
fn is_steady(draft: &Draft, id: u32, value: Value, may_load: bool, depth: u32) -> bool {
    let op = draft.inst(value).op;
    let is_function =
        op.class() == Class::Pure || may_load && matches!(op, Op::Load(Access { coherence: Coherence::Constant, .. }));
    is_outside(draft, id, value)
        || is_function
            && depth > 0
            && draft.args(value).iter().all(|&part| is_steady(draft, id, part, may_load, depth - 1))
}

/// The counter of a loop like `for (; param < limit; param += step)`, which does nothing before its test.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Counter {
    pub exit: Exit,
    pub param: Value,
    pub limit: Value,
    pub step: Value,
    pub is_signed: bool,
    /// It tests with `<=`.
    pub is_inclusive: bool,
}

impl Counter {
    pub fn of(draft: &Draft, id: u32, exit: Exit) -> Option<Self> {
        let (stays, param, limit) = exit.stays_while(draft)?;
        let Inst { op: Op::Param, ty: Ty::W1, args: [_, next, _], imm, .. } = *draft.inst(param) else { return None };
        let Inst { op: Op::Add, args: [a, b, _], .. } = *draft.inst(next) else { return None };
        let step = [(a, b), (b, a)].into_iter().find(|&(counted, _)| counted == param)?.1;
        let head = &draft.insts[draft.construct(id).open as usize..draft.construct(exit.branch).open as usize];
        let is_counted = imm == id
            && matches!(stays, LtU | LtS | LeU | LeS)
            && is_always_tested(draft, id, exit)
            && is_steady(draft, id, limit, true, MAX_DEPTH)
            && is_steady(draft, id, step, false, MAX_DEPTH)
            && head.iter().all(|inst| inst.op.class() != Class::Effect);
        let (is_signed, is_inclusive) = (matches!(stays, LtS | LeS), matches!(stays, LeU | LeS));
        is_counted.then_some(Self { exit, param, limit, step, is_signed, is_inclusive })
    }

    /// How many iterations there are, unless the counter wraps.
    pub fn trips(self, first: u32, limit: u32, step: u32) -> Option<u32> {
        let number = |word: u32| if self.is_signed { i64::from(word as i32) } else { word.into() };
        let distance = (number(limit) + i64::from(self.is_inclusive) - number(first)).max(0) as u64;
        let trips = distance.div_ceil(step.into());
        let last = number(first) + (trips * u64::from(step)) as i64;
        (number(last as u32) == last).then_some(trips as u32)
    }
}

/// What holds for a loop's `Param` at the start of every group of `iterations`. `outside` gives the facts of values from
/// before the loop.
pub(crate) fn counter_facts(
    draft: &Draft,
    param: Value,
    first: Facts,
    exit: Option<Exit>,
    iterations: u32,
    outside: impl Fn(Value) -> Facts,
) -> Facts {
    let Inst { ty, args: [_, next, _], imm: id, .. } = *draft.inst(param);
    let is_outside = |value: Value| is_outside(draft, id, value);
    let Inst { op, args: [a, b, _], .. } = *draft.inst(next);
    let step = if a == param { b } else { a };
    match op {
        _ if ty != Ty::W1 => Facts::UNKNOWN,
        Op::ShrU if a == param => Facts::at_most(first.bound),
        Op::Add if (a == param || b == param) && is_outside(step) => {
            let step = outside(step);
            let last = exit.filter(|&exit| is_always_tested(draft, id, exit)).and_then(|exit| {
                let (stays, counter, limit) = exit.stays_while(draft)?;
                let limit = (counter == param && is_outside(limit)).then(|| outside(limit).bound)?;
                let most = if matches!(stays, LtS | LeS) { i32::MAX as u32 } else { u32::MAX };
                let passes = match stays {
                    LtU | LtS => limit.min(most).saturating_sub(1),
                    LeU | LeS => limit.min(most),
                    _ => return None,
                };
                passes.checked_add(step.bound).filter(|&last| last.max(first.bound) <= most)
            });
            let zeros = first.low_zeros().min(step.low_zeros() + iterations.ilog2());
            Facts::multiple(last.unwrap_or(u32::MAX).max(first.bound).into(), zeros)
        }
        _ => Facts::UNKNOWN,
    }
}

/// Whether each iteration that repeats has passed the exit's test.
fn is_always_tested(draft: &Draft, id: u32, exit: Exit) -> bool {
    let branch = draft.construct(exit.branch);
    let parent = draft.construct(branch.parent);
    !branch.has_deep_jump && (branch.parent == id || parent.is_transparent() && parent.parent == id)
}
