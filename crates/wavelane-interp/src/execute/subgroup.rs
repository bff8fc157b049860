//! One subgroup, and the loop that steps it.

use super::flow::Flow;
use super::registers::{Cause, CauseId, Cell, Registers, Undefined};
use super::{Machine, lanes};
use crate::fault::{FaultKind, Trap};
use crate::scalar::ones;
use crate::step::{self, Block, Slot, Step};
use crate::{Dispatch, Observation, Program};

/// A subgroup yields after this many loop iterations, in case it spins on a value that another has yet to write.
const ITERATIONS_A_TURN: u32 = 1024;
/// Only control flow that breaks SPIR-V's rules of structure can pile up so many groups of waiting lanes.
const DEEPEST_FLOW: usize = 1 << 14;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pause {
    Turn,
    Barrier,
    Ended,
}

pub(super) struct Subgroup {
    pub index: usize,
    pub width: usize,
    pub registers: Registers,
    pub flow: Flow,
    pub step: usize,
    pub launched: u64,
    pub active: u64,
    pub pause: Pause,
    /// For each lane, the last step at which it chose between paths.
    branches: [u32; 64],
}

impl Subgroup {
    pub fn new(program: &Program, dispatch: &Dispatch, index: usize) -> Option<Self> {
        let width = program.subgroup_size;
        let mut registers = Registers::new(&program.code.constants, width)?;
        let launched = ones(width.min(program.invocations() - index * width) as u8);
        registers.define(step::LANE, launched, |_, lane| lane as u64);
        registers.row_mut(step::SUBGROUP).fill(index as u64);
        for (slot, count) in (step::WORKGROUPS..).zip(dispatch.groups) {
            registers.row_mut(slot).fill(count.into());
        }
        if dispatch.checks.undefined_values {
            registers.fill(
                step::UNDEFINED,
                launched,
                Cell { raw: 0, undefined: Some(Undefined::whole(CauseId::UNDEF)) },
            );
        }
        let (flow, pause) = (Flow::default(), Pause::Ended);
        Some(Self { index, width, registers, flow, step: 0, launched, active: 0, pause, branches: [0; 64] })
    }

    pub fn launch(&mut self, program: &Program, workgroup: [u32; 3]) {
        for (slot, id) in (step::WORKGROUP..).zip(workgroup) {
            self.registers.row_mut(slot).fill(id.into());
        }
        self.step = program.code.block_starts[program.code.entry as usize] as usize;
        (self.active, self.pause) = (self.launched, Pause::Turn);
    }

    pub fn pass_barrier(&mut self) {
        self.step += 1;
        self.pause = Pause::Turn;
    }

    /// The local invocation indices of some lanes.
    pub fn invocations(&self, mask: u64) -> impl Iterator<Item = u32> + use<> {
        let first = self.index * self.width;
        lanes(mask).map(move |lane| (first + lane) as u32)
    }

    /// The last branch that the first of some lanes took.
    pub fn last_branch(&self, mask: u64) -> usize {
        self.branches[mask.trailing_zeros() as usize] as usize
    }

    pub fn trap(&self, kind: FaultKind, mask: u64, message: String) -> Box<Trap> {
        Box::new(Trap { kind, step: self.step, lanes: self.invocations(mask).collect(), message, notes: Vec::new() })
    }

    /// Faults if the value is undefined in a lane of `mask`. `purpose` completes "an undefined value ...".
    pub fn require_defined(
        &self,
        machine: &mut Machine,
        slot: Slot,
        mask: u64,
        purpose: &str,
    ) -> Result<(), Box<Trap>> {
        let mask = self.registers.undefined_lanes(slot) & mask;
        let Some(Undefined { cause, .. }) = lanes(mask).find_map(|lane| self.registers.get(slot, lane).undefined)
        else {
            return Ok(());
        };
        let cause = machine.causes.get(cause);
        let kind = if matches!(cause, Cause::InactiveLane { .. }) {
            FaultKind::InactiveLane
        } else {
            FaultKind::UndefinedValue
        };
        let undefined = || self.trap(kind, mask, format!("an undefined value {purpose}"));
        machine.report(kind, self.step, |_| match cause {
            Cause::Undef => self.trap(kind, mask, format!("the result of OpUndef {purpose}")),
            Cause::Unwritten { step } => undefined().with_note("nothing was written to this variable".into(), step),
            Cause::OutsideDomain { step } => undefined().with_note("this has no result for its operands".into(), step),
            Cause::InactiveLane { step, reader, source } => {
                let note = if source < self.width as u64 {
                    format!(
                        "lane {reader} read it from lane {}, which was inactive",
                        reader - reader % self.width + source as usize
                    )
                } else {
                    format!("lane {reader} read it from outside its subgroup of {}", self.width)
                };
                self.trap(kind, mask, format!("a value from an inactive lane {purpose}")).with_note(note, step)
            }
        })
    }

    fn out_of_steps(&self, machine: &Machine) -> Box<Trap> {
        let Dispatch { step_limit, group_step_limit, .. } = *machine.dispatch;
        let (limit, whose) = if machine.last_step == step_limit {
            (step_limit, "all workgroups together")
        } else {
            (group_step_limit, "one workgroup")
        };
        let message = format!("the kernel is still running after {limit} steps, the step limit for {whose}");
        self.trap(FaultKind::StepLimit, self.active, message)
    }

    /// Runs until a workgroup barrier, the end of the kernel or the end of the turn.
    pub fn run(&mut self, machine: &mut Machine) -> Result<Pause, Box<Trap>> {
        let code = &machine.program.code;
        let mut iterations = 0;
        while iterations < ITERATIONS_A_TURN {
            let active = self.active;
            machine.summary.steps += 1;
            machine.summary.lane_steps += u64::from(active.count_ones());
            if machine.summary.steps > machine.last_step {
                return Err(self.out_of_steps(machine));
            }
            let mut ends_block = false;
            match code.steps[self.step] {
                Step::Compute { result, ref operation, operands, types } => {
                    self.compute(machine, result, operation, operands, types);
                }
                Step::Copy { result, value } => self.registers.copy(result, value, active),
                Step::Select { result, condition, if_true, if_false } => {
                    self.select(machine, result, condition, if_true, if_false)
                }
                Step::Forget { first, count } => {
                    let cell = Cell { raw: 0, undefined: machine.undefined(Cause::Unwritten { step: self.step }) };
                    (first..first + count).for_each(|slot| self.registers.fill(slot, active, cell));
                }
                Step::Observe { id, ref components } => self.observe(machine, id, components),

                Step::Load { result, place } => self.load(machine, result, place)?,
                Step::Store { value, place } => self.store(machine, value, place)?,
                Step::Atomic { result, place, ref atomic } => self.atomic(machine, result, place, atomic)?,
                Step::BytesLeft { result, pointer } => self.bytes_left(machine, result, pointer)?,
                Step::WorkgroupBarrier(_) => return Ok(Pause::Barrier),
                Step::SubgroupBarrier(semantics) => {
                    if let Some(races) = &mut machine.races {
                        races.subgroup_barrier(self.step, self.index, active, semantics);
                    }
                }
                Step::Fence(semantics) => {
                    if let Some(races) = &mut machine.races {
                        races.fence(self.step, self.index, active, semantics);
                    }
                }

                Step::Ballot { result, predicate } => self.ballot(result, predicate),
                Step::Shuffle { result, value, source } => self.shuffle(machine, result, value, source),
                Step::Combine { result, value, combiner, span } => self.combine(result, value, combiner, span),

                Step::ImageRead(ref read) => self.read_image(machine, read)?,
                Step::ImageWrite(ref write) => self.write_image(machine, write)?,
                Step::TexelPointer { result, ref texel } => self.texel_pointer(machine, result, texel)?,

                Step::MatrixLoad(ref access) => self.load_matrix(machine, access)?,
                Step::MatrixStore(ref access) => self.store_matrix(machine, access)?,
                Step::MultiplyAdd(ref product) => self.multiply_add(machine, product)?,

                Step::Selection { merge } => self.flow.rejoin_at(merge),
                Step::Loop { merge, continuing } => {
                    self.flow.start_iteration(merge, continuing);
                    iterations += 1;
                }
                ref terminator => {
                    self.leave_block(machine, terminator)?;
                    ends_block = true;
                }
            }
            if !ends_block {
                self.step += 1;
            } else if let Some((active, block)) = self.flow.next() {
                (self.active, self.step) = (active, code.block_starts[block as usize] as usize);
            } else {
                return Ok(Pause::Ended);
            }
        }
        Ok(Pause::Turn)
    }

    fn leave_block(&mut self, machine: &mut Machine, terminator: &Step) -> Result<(), Box<Trap>> {
        let active = self.active;
        if self.flow.depth() > DEEPEST_FLOW {
            return Err(self.trap(FaultKind::Unreachable, active, "the control flow is not structured".into()));
        }
        match *terminator {
            Step::Jump(block) => self.flow.send(active, block),
            Step::Branch { condition, if_true, if_false } => {
                self.branch(machine, condition, &[(None, if_true), (Some(0), if_false)])?;
            }
            Step::Switch { selector, ref cases } => self.branch(machine, selector, cases)?,
            Step::Call { callee, after } => self.flow.call(active, callee, after),
            Step::Return => self.flow.leave_function(active),
            _ => return Err(self.trap(FaultKind::Unreachable, active, "code marked unreachable is reached".into())),
        }
        Ok(())
    }

    fn branch(
        &mut self,
        machine: &mut Machine,
        selector: Slot,
        cases: &[(Option<u64>, Block)],
    ) -> Result<(), Box<Trap>> {
        self.require_defined(machine, selector, self.active, "decides a branch")?;
        lanes(self.active).for_each(|lane| self.branches[lane] = self.step as u32);
        let matching = |value| self.registers.lanes_holding(selector, value, self.active);
        let default = cases.iter().filter_map(|case| case.0).fold(self.active, |rest, value| rest & !matching(value));
        for &(value, block) in cases.iter().rev() {
            self.flow.send(value.map_or(default, matching), block);
        }
        Ok(())
    }

    fn observe(&self, machine: &mut Machine, id: u32, slots: &[Slot]) {
        machine.observer.result(&Observation {
            id,
            workgroup: machine.workgroup,
            subgroup: self.index as u32,
            active: self.active,
            undefined: slots.iter().fold(0, |mask, &slot| mask | self.registers.undefined_lanes(slot)) & self.active,
            instance: self.flow.instance(),
            components: &slots.iter().map(|&slot| self.registers.row(slot)).collect::<Vec<_>>(),
        });
    }
}

impl Machine<'_> {
    /// The mark for a value that is undefined for this cause, if such values are being followed.
    pub(super) fn undefined(&mut self, cause: Cause) -> Option<Undefined> {
        let checks = self.dispatch.checks;
        let followed =
            if matches!(cause, Cause::InactiveLane { .. }) { checks.inactive_lanes } else { checks.undefined_values };
        followed.then(|| Undefined::whole(self.causes.id(cause)))
    }
}
