//! Builds a loop as two: one whose body is a group of iterations with a single test, and one for the rest.

use super::{Fate, Walk};
use crate::passes::halves::Half;
use crate::passes::iterations::{Counter, is_outside};
use crate::passes::unrolling::Grouping;
use crate::{Builder, Hint, IntCondition, Label, Op, Value};

/// A step past this leaves no room for a group in a word.
const LONGEST_STEP: u32 = 1 << 24;

/// The loop of groups that is open. Such loops hold no others.
#[derive(Clone, Copy, Debug)]
pub(super) struct Group {
    pub plan: Grouping,
    id: u32,
    /// The block that lanes leave for the rest.
    rest: Label,
    /// How many of the group's iterations have been built.
    built: u32,
    /// The counter's first value.
    first: Value,
    /// How many iterations there are, and the step, if those are known.
    trips: Option<(u32, u32)>,
}

impl Walk<'_> {
    pub(super) fn open_groups(&mut self, id: u32, plan: Grouping) -> Fate {
        let (first, rest) = (self.renamed(plan.counter.param), self.builder.begin_block());
        let fate = self.open_loop(id, Hint::Keep, plan.iterations);
        self.buffers.heads.clear();
        self.buffers.heads.extend(self.old.params(id).map(|param| self.buffers.renamed[param.index()]));
        self.buffers.group = Some(Group { plan, id, rest, built: 0, first, trips: None });
        fate
    }

    /// Stands in for the loop's exit. If no group can ever run, gives the position from which to build the rest.
    pub(super) fn test_group(&mut self, mut group: Group) -> Option<u32> {
        if group.built > 0 {
            return None;
        }
        let counter = group.plan.counter;
        let (limit, step) = (self.renamed(counter.limit), self.build_early(counter.step, group.id));
        let constants = [group.first, limit, step].map(|value| self.builder.as_constant(value));
        if let [Some(first), Some(limit), Some(step @ 1..LONGEST_STEP)] = constants {
            group.trips = counter.trips(first, limit, step).map(|trips| (trips, step));
        }
        self.buffers.group = Some(group);
        let last = last_start(self.builder, counter, limit, step, group.plan.iterations);
        let condition = if counter.is_signed { IntCondition::LeS } else { IntCondition::LeU };
        let is_short = self.builder.compare(condition, last, self.renamed(counter.param));
        self.builder.jump_if(is_short, group.rest);
        (!self.builder.is_reachable()).then(|| self.close_groups(group))
    }

    /// Builds a value that is the same in all iterations, ahead of its place.
    fn build_early(&mut self, value: Value, id: u32) -> Value {
        if is_outside(self.old, id, value) {
            return self.renamed(value);
        }
        for &operand in self.old.args(value) {
            self.build_early(operand, id);
        }
        self.simplify(value)
    }

    /// The end of an iteration, with the next values of the loop's `Param`s in `scratch`.
    pub(super) fn repeat_in_group(&mut self, mut group: Group) -> u32 {
        group.built += 1;
        self.buffers.group = Some(group);
        if group.built < group.plan.iterations {
            self.rename_params_to_scratch(group.id);
            return self.old.construct(group.id).open + 1;
        }
        let operands = self.old.params(group.id).zip(self.buffers.heads.iter().zip(&self.buffers.scratch));
        for (_, (&head, &next)) in operands.filter(|&(param, _)| self.plan.halves.of(param) != Half::High) {
            self.builder.set_loop_operands(head, self.builder.draft.inst(head).args[0], next);
        }
        self.close_groups(group)
    }

    fn close_groups(&mut self, Group { plan, id, first, trips, .. }: Group) -> u32 {
        self.buffers.group = None;
        self.builder.end();
        self.builder.end();
        self.buffers.scratch.clone_from(&self.buffers.heads);
        self.rename_params_to_scratch(id);
        self.state(id).fate = match trips {
            _ if !self.builder.is_reachable() => Fate::Dissolved,
            Some((trips, step)) => {
                let left = trips % plan.iterations;
                let counter = self.builder.binary_imm(Op::Add, first, (trips - left).wrapping_mul(step));
                self.rename(plan.counter.param, counter);
                Fate::Unrolled(left)
            }
            None => self.open_loop(id, Hint::Keep, 1),
        };
        if self.builder.is_reachable() { self.old.construct(id).open + 1 } else { self.old.construct(id).end }
    }
}

/// A whole group is left while the counter is below this. No part of it can wrap.
fn last_start(builder: &mut Builder, counter: Counter, limit: Value, step: Value, iterations: u32) -> Value {
    let (max, least) = if counter.is_signed { (Op::MaxS, 1 << 31) } else { (Op::MaxU, 0) };
    let span = builder.binary_imm(Op::Mul, step, iterations - 1);
    let span = builder.binary_imm(Op::Sub, span, counter.is_inclusive.into());
    let lowest = builder.binary_imm(Op::Add, span, least);
    let limit = builder.binary(max, limit, lowest);
    let last = builder.sub(limit, span);
    // Zero is ruled out too.
    let (steps, longest) = (builder.binary_imm(Op::Sub, step, 1), builder.constant(LONGEST_STEP - 1));
    let (is_short, never) = (builder.compare(IntCondition::LtU, steps, longest), builder.constant(least));
    builder.select(is_short, last, never)
}
