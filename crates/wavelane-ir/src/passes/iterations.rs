//! How often a loop repeats, and how far its counters get.

use crate::IntCondition::{LeS, LeU, LtS, LtU};
use crate::builder::opposite;
use crate::draft::Draft;
use crate::facts::Facts;
use crate::{Inst, Op, Ty, Value, evaluate};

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
    fn condition(self, draft: &Draft) -> Value {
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
        let (inst, info) = (self.draft.inst(value), self.draft.info(value));
        if info.is_invariant || info.scope < self.id {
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

/// What holds for a loop's `Param` in every iteration. `outside` gives the facts of values from before the loop.
pub(crate) fn counter_facts(
    draft: &Draft,
    param: Value,
    first: Facts,
    exit: Option<Exit>,
    outside: impl Fn(Value) -> Facts,
) -> Facts {
    let Inst { ty, args: [_, next, _], imm: id, .. } = *draft.inst(param);
    let is_outside = |value: Value| draft.info(value).is_invariant || draft.info(value).scope < id;
    let Inst { op, args: [a, b, _], .. } = *draft.inst(next);
    let step = if a == param { b } else { a };
    match op {
        _ if ty != Ty::W1 => Facts::UNKNOWN,
        Op::ShrU if a == param => Facts::at_most(first.bound),
        Op::Add if (a == param || b == param) && is_outside(step) => {
            let step = outside(step);
            let last = exit.filter(|&exit| is_always_tested(draft, id, exit)).and_then(|exit| {
                let Inst { op: Op::Compare(relation), args: [a, b, _], .. } = *draft.inst(exit.condition(draft)) else {
                    return None;
                };
                let (stays, counter, limit) = if exit.when { opposite(relation, a, b) } else { (relation, a, b) };
                let limit = (counter == param && is_outside(limit)).then(|| outside(limit).bound)?;
                let most = if matches!(stays, LtS | LeS) { i32::MAX as u32 } else { u32::MAX };
                let passes = match stays {
                    LtU | LtS => limit.min(most).saturating_sub(1),
                    LeU | LeS => limit.min(most),
                    _ => return None,
                };
                passes.checked_add(step.bound).filter(|&last| last.max(first.bound) <= most)
            });
            Facts::multiple(last.unwrap_or(u32::MAX).max(first.bound).into(), first.either(step).low_zeros())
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
