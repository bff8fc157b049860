//! From a freshly built draft to a [`Kernel`].

mod emit;
mod liveness;
mod rebuild;
mod slots;

use crate::draft::Draft;
use crate::{Builder, EarlyOp, Kernel, Op, Value};

/// The passes' buffers.
#[derive(Debug, Default)]
pub(crate) struct Passes {
    old: Draft,
    liveness: liveness::Liveness,
    slots: slots::Slots,
    rebuilder: rebuild::Rebuilder,
    order: Vec<Value>,
    emitter: emit::Emitter,
}

impl Passes {
    pub fn run(&mut self, builder: &mut Builder, kernel: &mut Kernel) {
        builder.end();
        self.liveness.run(&mut builder.draft, builder.slots.len());
        let has_slots = self.slots.survey(&builder.draft, &self.liveness, &builder.slots);
        let divides = builder.draft.insts.iter().any(|inst| matches!(inst.op, Op::Early(EarlyOp::Divide { .. })));
        if has_slots || divides || self.liveness.found_copies && builder.optimise {
            std::mem::swap(&mut self.old, &mut builder.draft);
            builder.restart();
            builder.defer_division = false;
            self.slots.settle(true, builder);
            self.rebuilder.run(&self.old, &self.liveness, &self.slots, builder);
            self.liveness.run(&mut builder.draft, 0);
        }
        let draft = &builder.draft;
        self.order.clear();
        self.order.extend((0..draft.len()).map(Value).filter(|&value| emit::is_ordered(draft, &self.liveness, value)));
        self.emitter.run(draft, &self.liveness, &self.order, kernel);
        kernel.interface = std::mem::take(&mut builder.interface);
    }
}
