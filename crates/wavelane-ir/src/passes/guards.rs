//! Finds the exit that naga adds to every loop, for compilers that assume that loops end.
//!
//! It counts iterations in two words, and leaves after about 2^64 of them, which no GPU lives to see. Without it, the
//! loop has only its real exits, and two counters fewer.

use super::iterations::Exit;
use crate::draft::Draft;
use crate::{Inst, IntCondition, Op, Value};

pub(crate) fn is_guard(draft: &Draft, id: u32, exit: Exit) -> bool {
    let Inst { op: Op::And, args: [a, b, _], .. } = *draft.inst(exit.condition(draft)) else { return false };
    exit.when && [a, b].into_iter().any(|test| is_out_of_reach(draft, id, test) == Some(true))
}

/// A counter of the loop, and the constant that `test` asks it to equal.
fn tested(draft: &Draft, id: u32, test: Value) -> Option<(Value, u32)> {
    let Inst { op: Op::Compare(IntCondition::Eq), args: [counter, wanted, _], .. } = *draft.inst(test) else {
        return None;
    };
    let inst = draft.inst(counter);
    (inst.op == Op::Param && inst.imm == id).then_some(counter).zip(draft.constant(wanted))
}

/// Whether `test` needs the upper word to take 2^31 steps, each of which waits for the lower word to wrap.
fn is_out_of_reach(draft: &Draft, id: u32, test: Value) -> Option<bool> {
    let (upper, wanted) = tested(draft, id, test)?;
    let [first, next, _] = draft.inst(upper).args;
    let Inst { op, args: [a, b, _], .. } = *draft.inst(next);
    let (carry, steps) = match op {
        Op::Add if a == upper || b == upper => {
            (if a == upper { b } else { a }, wanted.wrapping_sub(draft.constant(first)?))
        }
        Op::Sub if a == upper => (b, draft.constant(first)?.wrapping_sub(wanted)),
        _ => return None,
    };
    let Inst { op: Op::Select, args: [wraps, one, zero], .. } = *draft.inst(carry) else { return None };
    let (lower, _) = tested(draft, id, wraps)?;
    let Inst { op: Op::Add, args: [counted, step, _], .. } = *draft.inst(draft.inst(lower).args[1]) else {
        return None;
    };
    let is_carry = (draft.constant(one)?, draft.constant(zero)?) == (1, 0);
    Some(is_carry && counted == lower && draft.constant(step)? % 2 == 1 && steps >= 1 << 31)
}
