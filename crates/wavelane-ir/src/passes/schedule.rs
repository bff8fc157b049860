//! Puts the live instructions in their final order. The back end keeps that order.

use super::Enabled;
use super::batch::Batcher;
use super::hoist::Hoister;
use super::liveness::Liveness;
use super::merge::Merger;
use crate::draft::Draft;
use crate::{Op, Value};

#[derive(Debug, Default)]
pub(crate) struct Scheduler {
    hoister: Hoister,
    merger: Merger,
    batcher: Batcher,
    /// The instructions since the last bracket, and how many of them are loads and stores.
    run: Vec<Value>,
    loads: u32,
    stores: u32,
    order: Vec<Value>,
}

impl Scheduler {
    /// Leaves out `Param`s, floating values and brackets that mean nothing.
    pub fn run(&mut self, draft: &mut Draft, liveness: &Liveness, enabled: Enabled) -> &[Value] {
        self.order.clear();
        self.hoister.run(draft, liveness, enabled.hoist);
        let mut hoisted = 0;
        for &value in &liveness.live {
            let inst = *draft.inst(value);
            match inst.op {
                Op::Block | Op::Loop | Op::If | Op::Else | Op::End | Op::Jump => {
                    while let Some(&(_, moved)) = self.hoister.moves.get(hoisted).filter(|(before, _)| *before == value)
                    {
                        self.run.push(moved);
                        hoisted += 1;
                    }
                    if !draft.construct(inst.imm).is_transparent() {
                        self.end_run(draft, enabled);
                        self.order.push(value);
                    }
                }
                _ if self.hoister.has_moved(value) => {}
                op => {
                    self.loads += u32::from(matches!(op, Op::Load(_)));
                    self.stores += u32::from(matches!(op, Op::Store(_)));
                    self.run.push(value);
                }
            }
        }
        &self.order
    }

    fn end_run(&mut self, draft: &mut Draft, enabled: Enabled) {
        let [loads, stores] = [&mut self.loads, &mut self.stores].map(std::mem::take);
        if enabled.merge && loads.max(stores) > 1 {
            self.merger.run(draft, &mut self.run);
        }
        if enabled.batch && loads > 1 {
            self.batcher.run(draft, &self.run, &mut self.order);
        } else {
            self.order.extend_from_slice(&self.run);
        }
        self.run.clear();
    }
}
