//! From a freshly built draft to a [`Kernel`].
//!
//! The builder simplifies each operation as it comes. What needs a view of the whole is found by a survey, and done by
//! building the kernel again. That happens a few times at most, and not at all when a survey finds nothing.

mod anchors;
mod batch;
mod emit;
mod hoist;
mod liveness;
mod merge;
mod names;
mod rebuild;
mod schedule;
mod slots;
mod survey;
mod trips;

pub(crate) use names::Enabled;
pub use names::PASSES;

use crate::draft::Draft;
use crate::{Builder, Kernel};

/// In the first round that does not unroll, all slots and divisions are expanded.
const UNROLLING_ROUNDS: u32 = 2;
const ROUNDS: u32 = 4;
/// Unrolling stops when the draft has this many instructions, plus this many for each that was imported.
const UNROLLED_SIZE: (usize, usize) = (1 << 15, 4);

/// The passes' buffers.
#[derive(Debug, Default)]
pub(crate) struct Passes {
    old: Draft,
    liveness: liveness::Liveness,
    survey: survey::Survey,
    slots: slots::Slots,
    rebuilder: rebuild::Rebuilder,
    anchors: anchors::Anchors,
    scheduler: schedule::Scheduler,
    emitter: emit::Emitter,
}

impl Passes {
    pub fn run(&mut self, builder: &mut Builder, kernel: &mut Kernel) {
        let Passes { old, liveness, survey, slots, rebuilder, anchors, scheduler, emitter } = self;
        builder.end();
        let (enabled, max_size) = (builder.enabled, UNROLLED_SIZE.0 + UNROLLED_SIZE.1 * builder.size());
        liveness.run(&mut builder.draft, builder.slots.len());
        for round in 0..ROUNDS + u32::from(builder.has_checked_accesses) {
            survey.run(
                &builder.draft,
                liveness,
                enabled.flatten && round < ROUNDS,
                enabled.unroll && round < UNROLLING_ROUNDS,
            );
            let has_slots = slots.survey(&builder.draft, liveness, &builder.slots);
            let learns_more = enabled.simplify && (liveness.found_copies || round == 0 && liveness.has_loops);
            let has_work = has_slots || survey.divides || survey.flattens || survey.unrolls || learns_more;
            // Checked accesses are expanded last, in a round of their own.
            let expands_checks = (!has_work || round == ROUNDS) && builder.has_checked_accesses;
            if !has_work && !expands_checks {
                break;
            }
            std::mem::swap(old, &mut builder.draft);
            builder.restart(old.insts.len().max(survey.of(0).cost as usize).min(max_size));
            builder.defer_division = survey.unrolls;
            slots.settle(!survey.unrolls, builder);
            rebuilder.run(rebuild::Plan { old, liveness, survey, slots, max_size, expands_checks }, builder);
            if !has_slots || !survey.unrolls {
                builder.slots.clear();
            }
            liveness.run(&mut builder.draft, builder.slots.len());
            if expands_checks {
                break;
            }
        }
        if enabled.share_offsets {
            anchors.run(&mut builder.draft, liveness);
        }
        let order = scheduler.run(&mut builder.draft, liveness, enabled);
        emitter.run(&builder.draft, liveness, order, kernel);
        kernel.interface = std::mem::take(&mut builder.interface);
    }
}
