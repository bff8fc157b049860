//! Loads, stores and atomics, with their bounds checks.

use std::ops::Range;

use super::bounds::{Miss, Target};
use super::races::{Effect, Race, Races};
use super::registers::{Cause, CauseId, Cell};
use super::subgroup::Subgroup;
use super::{Machine, lanes, words};
use crate::arithmetic::{Operands, Operation};
use crate::fault::{FaultKind, Trap};
use crate::pointer::{Pointer, Region};
use crate::scalar::{Scalar, ones};
use crate::step::{Place, Slot};
use crate::{Access, Program};

/// What is known of one granule of shared memory.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Unwritten,
    Defined,
    Undefined(CauseId),
}

pub(super) struct Memory {
    shared: Vec<u8>,
    contents: Vec<Content>,
    granule: usize,
    pub races: Races,
}

impl Memory {
    pub fn new(program: &Program) -> Self {
        let granules = program.shared_bytes.div_ceil(program.shared_granule);
        Self {
            shared: vec![0; program.shared_bytes],
            contents: vec![Content::Unwritten; granules],
            granule: program.shared_granule,
            races: Races::new(granules, program.subgroups(), program.subgroup_size),
        }
    }

    pub fn start_workgroup(&mut self) {
        self.shared.fill(0);
        self.contents.fill(Content::Unwritten);
        self.races.workgroup_barrier();
    }

    fn granules(&self, bytes: &Range<usize>) -> Range<usize> {
        bytes.start / self.granule..bytes.end.div_ceil(self.granule)
    }
}

fn read(bytes: &[u8], scalar: Scalar) -> u64 {
    bytes.iter().rev().fold(0, |raw, &byte| raw << 8 | u64::from(byte)) & ones(scalar.bits())
}

fn write(bytes: &mut [u8], raw: u64) {
    bytes.iter_mut().zip(raw.to_le_bytes()).for_each(|(byte, new)| *byte = new);
}

/// What an access does to the cell that it finds.
#[derive(Clone, Copy)]
struct Manner {
    reads: bool,
    writes: bool,
    atomic: bool,
}

impl Subgroup {
    pub fn load(&mut self, machine: &mut Machine, result: Slot, place: Place) -> Result<(), Box<Trap>> {
        self.access(machine, place, Manner { reads: true, writes: false, atomic: false }, Some(result), |_, _, old| old)
    }

    pub fn store(&mut self, machine: &mut Machine, value: Slot, place: Place) -> Result<(), Box<Trap>> {
        let manner = Manner { reads: false, writes: true, atomic: false };
        self.require_defined_in_buffers(machine, place, value)?;
        self.access(machine, place, manner, None, |subgroup, lane, _| subgroup.registers.get(value, lane))
    }

    pub fn atomic(
        &mut self,
        machine: &mut Machine,
        result: Slot,
        place: Place,
        update: Option<Operation>,
        operands: [Slot; 2],
    ) -> Result<(), Box<Trap>> {
        operands.iter().try_for_each(|&operand| self.require_defined_in_buffers(machine, place, operand))?;
        let manner = Manner { reads: true, writes: update.is_some(), atomic: true };
        self.access(machine, place, manner, Some(result), |subgroup, lane, old| {
            let Some(update) = update else { return old };
            let ([a, b], bits) = (operands.map(|slot| subgroup.registers.get(slot, lane)), place.scalar.bits());
            let raw = update.apply(&Operands { raw: [old.raw, a.raw, b.raw, 0], bits, result_bits: bits });
            let kept = old.undefined.filter(|_| !update.replaces);
            Cell { raw, undefined: kept.or(a.undefined).or(b.undefined) }
        })
    }

    pub fn bytes_left(&mut self, machine: &mut Machine, result: Slot, pointer: Slot) -> Result<(), Box<Trap>> {
        self.require_defined(machine, pointer, "picks a buffer")?;
        for lane in lanes(self.active) {
            let Pointer { region, offset } = Pointer::unpack(self.registers.raw(pointer, lane));
            let left = match machine.buffer(region) {
                Ok((_, view)) => view.len().saturating_sub(offset as usize),
                Err(miss) => self.miss(machine, lane, miss, 0).map(|()| 0)?,
            };
            self.registers.set(result, lane, Cell::defined(left as u64));
        }
        Ok(())
    }

    fn miss(&self, machine: &mut Machine, lane: usize, miss: Miss, size: usize) -> Result<(), Box<Trap>> {
        if machine.forgives(miss) {
            return Ok(());
        }
        let kind = FaultKind::OutOfBounds;
        machine.report(kind, self.step, |machine| self.trap(kind, 1 << lane, machine.explain(miss, size)))
    }

    /// An undefined value may rest in a variable, but a buffer shows it to the world.
    fn require_defined_in_buffers(&self, machine: &mut Machine, place: Place, value: Slot) -> Result<(), Box<Trap>> {
        let pointer = Pointer::unpack(self.registers.raw(place.pointer, self.active.trailing_zeros() as usize));
        if place.physical || matches!(pointer.region, Region::Buffer { .. }) {
            self.require_defined(machine, value, "is stored in a buffer")?;
        }
        Ok(())
    }

    /// Has each active lane in turn replace the cell at `place` with what `update` makes of it.
    fn access(
        &mut self,
        machine: &mut Machine,
        place: Place,
        manner: Manner,
        result: Option<Slot>,
        update: impl Fn(&Self, usize, Cell) -> Cell,
    ) -> Result<(), Box<Trap>> {
        self.require_defined(machine, place.pointer, "is used in an address")?;
        let (reversed, scalar, size) = (machine.dispatch.reversed, place.scalar, place.scalar.bytes());
        let order = lanes(if reversed { self.active.reverse_bits() } else { self.active });
        for lane in order.map(|position| if reversed { 63 - position } else { position }) {
            let old = match machine.resolve(self.registers.raw(place.pointer, lane), place) {
                Ok(Target::Local(slot)) => {
                    let old = self.registers.get(slot, lane);
                    self.registers.set(slot, lane, update(self, lane, old));
                    old
                }
                Ok(Target::Constant(raw)) => Cell::defined(raw),
                Ok(Target::View(origin, view, offset)) => {
                    let Manner { reads, writes, atomic } = manner;
                    machine.observer.access(Access { origin, offset, scalar, reads, writes }, view);
                    let change = |old| update(self, lane, Cell::defined(old)).raw;
                    let old = if atomic {
                        words::update(view, offset, size, change)
                    } else {
                        words::load(view, offset, size)
                    };
                    if writes && !atomic {
                        words::store(view, offset, size, change(old));
                    }
                    Cell::defined(old & ones(scalar.bits()))
                }
                Ok(Target::Shared(offset)) => {
                    self.access_shared(machine, lane, offset..offset + size, scalar, manner, &update)?
                }
                Err(miss) => self.miss(machine, lane, miss, size).map(|()| Cell::defined(0))?,
            };
            if let Some(result) = result {
                self.registers.set(result, lane, old);
            }
        }
        Ok(())
    }

    fn access_shared(
        &self,
        machine: &mut Machine,
        lane: usize,
        range: Range<usize>,
        scalar: Scalar,
        manner: Manner,
        update: &impl Fn(&Self, usize, Cell) -> Cell,
    ) -> Result<Cell, Box<Trap>> {
        let granules = machine.memory.granules(&range);
        let content =
            machine.memory.contents[granules.clone()].iter().copied().find(|&content| content != Content::Defined);
        let undefined = match content {
            Some(Content::Undefined(cause)) => Some(cause),
            Some(_) if manner.reads => machine.undefined(Cause::Unwritten { step: self.step }),
            _ => None,
        };
        let memory = &mut machine.memory;
        let old = Cell { raw: read(&memory.shared[range.clone()], scalar), undefined };
        let mut effect = Effect::Read;
        if manner.writes {
            let new = update(self, lane, old);
            write(&mut memory.shared[range.clone()], new.raw);
            memory.contents[granules.clone()].fill(new.undefined.map_or(Content::Defined, Content::Undefined));
            effect = if new.raw == old.raw && !manner.reads { Effect::Rewrite } else { Effect::Write };
        }
        if machine.dispatch.checks.races {
            let touch = memory.races.touch(self.step, self.index * self.width + lane, manner.atomic);
            if let Err(race) = memory.races.record(granules, touch, effect) {
                machine
                    .report(FaultKind::SharedMemoryRace, self.step, |_| self.race(lane, range.start, manner, &race))?;
            }
        }
        Ok(old)
    }

    fn race(&self, lane: usize, offset: usize, manner: Manner, race: &Race) -> Box<Trap> {
        let other = usize::from(race.earlier.invocation);
        let (access, earlier) =
            (if manner.writes { "write to" } else { "read of" }, if race.earlier_wrote { "wrote" } else { "read" });
        let barrier = if other / self.width == self.index { "barrier or subgroup barrier" } else { "barrier" };
        let message = format!("this {access} byte {offset} of shared memory races with lane {other}");
        let note = format!("lane {other} {earlier} it here, with no {barrier} in between");
        self.trap(FaultKind::SharedMemoryRace, 1 << lane, message).with_note(note, race.earlier.step as usize)
    }
}
