//! From a freshly built draft to a [`Kernel`].
//!
//! The builder simplifies each operation as it comes. What needs a view of the whole is found by analysis, and done by
//! building the kernel again. That happens a few times at most, and not at all when the analysis finds nothing.

mod agreement;
mod anchors;
mod costs;
mod emit;
mod guards;
mod halves;
mod hoist;
mod homes;
mod inspect;
mod iterations;
mod liveness;
mod merge;
mod names;
mod promotion;
mod rebuild;
mod schedule;
mod shared_variables;
mod slots;
mod unrolling;

pub use homes::ArrayRoom;
pub(crate) use names::Enabled;
pub use names::PASSES;
pub(crate) use shared_variables::{SharedVariable, SharedVariables};

use crate::draft::Draft;
use crate::{Builder, Kernel, PassControl};
use inspect::Snapshot;

/// The passes that each round does together, in one walk.
const ROUND_PASSES: [&str; 6] = ["simplify", "cse", "unroll", "flatten", "slots", "pack"];
const CHECK_PASSES: [&str; 2] = ["group-checks", "expand-checks"];
/// In the first round that does not unroll, all slots and divisions are expanded.
const UNROLLING_ROUNDS: u32 = 2;
const ROUNDS: u32 = 4;
/// Unrolling stops when the draft has this many instructions, plus this many for each that was imported.
const UNROLLED_SIZE: (usize, usize) = (1 << 15, 4);

/// A draft has passed its [`crate::draft::Budget`].
#[derive(Debug)]
pub(crate) struct OverBudget;

/// The passes' buffers.
#[derive(Debug, Default)]
pub(crate) struct Passes {
    old: Draft,
    liveness: liveness::Liveness,
    costs: costs::Costs,
    slots: slots::Slots,
    halves: halves::Halves,
    rebuilder: rebuild::Rebuilder,
    anchors: anchors::Anchors,
    hoister: hoist::Hoister,
    merger: merge::Merger,
    schedule: schedule::Schedule,
    emitter: emit::Emitter,
    inspector: inspect::Inspector,
}

impl Passes {
    pub fn run(
        &mut self,
        builder: &mut Builder,
        control: &mut PassControl,
        kernel: &mut Kernel,
    ) -> Result<(), OverBudget> {
        builder.end();
        let max_size = UNROLLED_SIZE.0 + UNROLLED_SIZE.1 * builder.size();
        self.find_live(builder)?;
        self.inspector.after("import", unscheduled(builder, &self.liveness), control);

        self.rebuilder.start_kernel();
        let mut round = 0;
        while self.plan_round(builder, round, max_size) {
            self.rebuild(builder, max_size, false)?;
            self.inspector.verify(&ROUND_PASSES, unscheduled(builder, &self.liveness), control);
            round += 1;
        }
        self.inspector.print(&ROUND_PASSES, unscheduled(builder, &self.liveness), control);

        if builder.has_checked_accesses {
            self.rebuild(builder, max_size, true)?;
            self.inspector.verify(&CHECK_PASSES, unscheduled(builder, &self.liveness), control);
        }
        self.inspector.print(&CHECK_PASSES, unscheduled(builder, &self.liveness), control);

        self.order(builder, control);
        self.emitter.run(&builder.draft, &self.liveness, &self.schedule.order, kernel);
        kernel.interface = std::mem::take(&mut builder.interface);
        if control.verify {
            assert_eq!(kernel.verify(), Ok(()), "after merge, in\n{kernel}");
        }
        control.print("merge", kernel);
        Ok(())
    }

    /// Completes a draft that has just been built.
    fn find_live(&mut self, builder: &mut Builder) -> Result<(), OverBudget> {
        if !builder.draft.budget.is_passed() {
            self.liveness.run(&mut builder.draft, builder.slots.len());
        }
        if builder.draft.budget.is_passed() { Err(OverBudget) } else { Ok(()) }
    }

    /// Plans a round, and tells whether it has anything to do.
    fn plan_round(&mut self, builder: &Builder, round: u32, max_size: usize) -> bool {
        let (Passes { liveness, costs, slots, halves, .. }, enabled) = (self, builder.enabled);
        // The expansion of checks needs a plan even then.
        if round == ROUNDS && !builder.has_checked_accesses {
            return false;
        }
        let (may_flatten, may_unroll) = (enabled.flatten && round < ROUNDS, enabled.unroll && round < UNROLLING_ROUNDS);
        costs.run(&builder.draft, liveness, may_flatten, may_unroll);
        let has_room = costs.of(0).cost as usize <= max_size / 2;
        let has_slots = slots.analyse(builder, liveness, (costs.unrolls && has_room).then_some(costs));
        let learns_more = enabled.simplify && round == 0 && (liveness.found_copies || liveness.has_loops);
        halves.clear();
        if costs.has_packed_halves && enabled.pack && round < ROUNDS {
            halves.find(&builder.draft, liveness);
        }
        let changes_flow = costs.flattens || costs.unrolls || costs.reshapes_loops;
        round < ROUNDS && (has_slots || costs.divides || changes_flow || learns_more || !halves.is_empty())
    }

    /// Builds the draft again, as `plan_round` has last planned.
    fn rebuild(&mut self, builder: &mut Builder, max_size: usize, expands_checks: bool) -> Result<(), OverBudget> {
        let Passes { old, liveness, costs, slots, halves, rebuilder, .. } = self;
        std::mem::swap(old, &mut builder.draft);
        builder.restart(old.insts.len().max(costs.of(0).cost as usize).min(max_size), old.budget.accesses);
        builder.defer_division = costs.unrolls;
        slots.settle(!costs.unrolls, builder);
        rebuilder.run(rebuild::Plan { old, liveness, costs, slots, halves, max_size, expands_checks }, builder);
        if !slots.is_any_undecided() {
            builder.slots.clear();
        }
        self.find_live(builder)
    }

    /// The passes that edit and order the last draft in place.
    fn order(&mut self, builder: &mut Builder, control: &mut PassControl) {
        let Passes { liveness, anchors, hoister, merger, schedule, inspector, .. } = self;
        let enabled = builder.enabled;
        if enabled.drop_shared {
            shared_variables::drop_unused(builder, liveness);
        }
        inspector.after("drop-shared", unscheduled(builder, liveness), control);
        if enabled.share_offsets {
            anchors.run(&mut builder.draft, liveness);
        }
        inspector.after("share-offsets", unscheduled(builder, liveness), control);
        hoister.run(&builder.draft, liveness, enabled.hoist);
        schedule.lay_out(&builder.draft, liveness, hoister);
        inspector.after("hoist", Snapshot { builder, liveness, order: Some(&schedule.order) }, control);
        if enabled.merge {
            schedule.merge(&mut builder.draft, merger);
        }
    }
}

fn unscheduled<'a>(builder: &'a Builder, liveness: &'a liveness::Liveness) -> Snapshot<'a> {
    Snapshot { builder, liveness, order: None }
}
