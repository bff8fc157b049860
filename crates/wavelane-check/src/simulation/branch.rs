//! Splits a cohort at a branch, and notes what that depended on.

use std::rc::Rc;

use super::flow::Frame;
use super::machine::{Cohort, Machine};
use super::{Guard, Lanes, Record, Taint, Value};
use crate::graph::Choice;

impl Machine<'_> {
    pub(super) fn branch(&mut self, frame: &mut Frame<'_>, mut cohort: Cohort, selector: &Value) {
        let block = frame.function.block(cohort.block);
        if selector.taint != Taint::NONE {
            let decision = self.decision(selector, block.end);
            cohort.guard = cohort.guard | decision;
            self.decide(frame, &cohort, decision);
        }
        if let (Some(word), true) = (selector.uniform(), selector.taint.is_exact()) {
            frame.note_schedule(cohort.block, word);
        }
        // A condition is like a switch whose one case, 0, has the second edge.
        let literals = if let Choice::Switch(literals) = &block.choice { &literals[..] } else { &[0] };
        let mut rest = Some(cohort.lanes.clone());
        for (edge, &literal) in (1..).zip(literals) {
            let taken = self.take(&mut rest, selector, literal as u32);
            self.follow(frame, &cohort, edge, taken, selector.taint);
        }
        self.follow(frame, &cohort, 0, rest, selector.taint);
        if let Choice::Switch(literals) = &block.choice {
            literals.iter().for_each(|&literal| self.inputs.hint(selector.taint.inputs, literal as u32));
        }
    }

    /// Takes the lanes whose selector is `literal` out of `rest`.
    fn take(&mut self, rest: &mut Option<Rc<Lanes>>, selector: &Value, literal: u32) -> Option<Rc<Lanes>> {
        self.work += 1;
        if let Some(word) = selector.uniform() {
            return rest.take_if(|_| word == literal);
        }
        self.work += self.simulator.lanes / 16;
        let all = rest.as_mut()?;
        let taken = selector.lanes(all, |word| word == literal);
        if taken == **all {
            return rest.take();
        }
        (!taken.is_empty()).then(|| {
            *all = Rc::new(**all - taken);
            Rc::new(taken)
        })
    }

    fn follow(&mut self, frame: &mut Frame<'_>, cohort: &Cohort, edge: usize, lanes: Option<Rc<Lanes>>, taint: Taint) {
        let Some(&target) = frame.function.block(cohort.block).successors.get(edge) else { return };
        self.coverage.note_edge(cohort.function, cohort.block, edge, taint, lanes.is_some());
        if let Some(lanes) = lanes {
            self.go(frame, Cohort { lanes, ..*cohort }, target);
        }
    }

    /// What a branch on `selector` adds to the guard.
    fn decision(&mut self, selector: &Value, inst: u32) -> Guard {
        let mut taint = selector.lane_taint();
        if taint.is_uncertain() && taint.guesses == 0 {
            taint |= self.guess(inst);
        }
        if selector.is_always_uniform() {
            return Guard { uniform: taint, varying: Taint::NONE };
        }
        Guard { uniform: Taint::NONE, varying: taint }
    }

    /// Tells the constructs that the cohort's branch can leave.
    fn decide(&mut self, frame: &mut Frame<'_>, cohort: &Cohort, decision: Guard) {
        let (mut index, taint) = (frame.constructs.of_branch(cohort.block), decision.uniform | decision.varying);
        let first = &frame.constructs.all[index];
        let furthest = if first.is_loop { first.merge } else { first.furthest };
        loop {
            let (construct, visit) = (&frame.constructs.all[index], &mut frame.visits[index]);
            visit.decided = visit.decided | decision;
            if furthest >= construct.merge {
                visit.exits |= taint;
            }
            self.work += 1;
            if index == 0 || furthest <= construct.merge {
                break;
            }
            index = construct.parent;
        }
        self.trace.records.extend(taint.has(Taint::ATOMIC).then_some(Record::Poll));
        if frame.plan.slice.holds_sync[index] && !taint.is_exact() {
            self.trace.records.push(Record::Decision { taint, inst: frame.function.block(cohort.block).end });
            self.coverage.note_barrier_choice(cohort.function, cohort.block);
        }
    }
}
