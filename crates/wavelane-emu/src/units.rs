//! Hands each instruction of a block to the unit that executes it.

use wavelane_isa::Target;

use crate::access::Memories;
use crate::block::{Block, Effect};
use crate::bugs::Bugs;
use crate::error::Outcome;
use crate::estimate::Meter;
use crate::step::Action;
use crate::waits::Queue;
use crate::wave::{Status, WaveState};
use crate::{alu, control, exchange};

/// What the waves of a workgroup share.
pub(crate) struct Units<'a> {
    pub target: &'static Target,
    pub memories: Memories<'a>,
    pub bugs: Bugs,
    /// While the workgroup is timed.
    pub meter: Option<Box<Meter<'a>>>,
}

impl Units<'_> {
    /// Runs the first `count` of a block's effects.
    #[inline(always)]
    pub fn execute(&mut self, block: &Block, count: usize, wave: &mut WaveState) -> Outcome {
        let Self { target, memories, bugs, meter } = self;
        wave.pc = block.end;
        for Effect { action, pc, step: index } in &block.effects[..count] {
            // This action is by far the commonest, and cannot fault. Testing for it first is cheaper than the `match`'s
            // indirect jump.
            if let Action::Compute(op) = action {
                op.execute(&mut wave.registers);
                continue;
            }
            bugs.place.pc = *pc;
            let step = || &block.steps[*index];
            match action {
                Action::Compute(_) => {}
                Action::Scalar(op) => (op.run)(op, &mut wave.registers),
                Action::Broadcast(op) => op.execute(&mut wave.registers),
                Action::Move(op) => alu::execute_move(op, &mut wave.registers)?,
                Action::Matrix(matrix) => matrix.execute(&mut wave.registers)?,
                Action::Access(access) => {
                    access.execute(step().inst(), wave, memories, target, bugs)?;
                    if let Some(meter) = meter {
                        meter.footprints.extend(access.footprint(&wave.registers, memories).map(|it| (*index, it)));
                    }
                }
                Action::Texture(access) => {
                    let footprint =
                        access.execute(&mut wave.registers, &mut memories.global, target, bugs, meter.is_some())?;
                    if let Some(meter) = meter {
                        meter.footprints.extend(footprint.map(|it| (*index, it)));
                    }
                }
                Action::ScalarLoad(load) => load.execute(&mut wave.registers, &mut memories.global, bugs)?,
                Action::Branch(branch) => branch.execute(wave, bugs)?,
                Action::Exchange => {
                    if step().queue == Some(Queue::Lds) {
                        wave.unreleased.issue();
                    }
                    exchange::execute(step().inst(), &mut wave.registers, target, bugs)?;
                }
                Action::Control => {
                    control::execute(step().inst(), wave, &mut memories.lds, bugs)?;
                    if wave.status == Status::Ended {
                        memories.global.retire_scalar_loads(wave.index);
                    }
                }
                Action::Wait(wait) => {
                    if let Some(left) = wait.leaves(Queue::Lds) {
                        wave.unreleased.wait(left);
                    }
                    if wait.leaves(Queue::Scalar).is_some() {
                        memories.global.retire_scalar_loads(wave.index);
                    }
                }
                Action::CheckExec => {
                    bugs.undefined_in(
                        wave.registers.settle_exec(),
                        "an undefined value decides whether the lane is on",
                    )?;
                }
            }
        }
        if let Some(meter) = meter {
            meter.time(block, wave);
        }
        Ok(())
    }
}
