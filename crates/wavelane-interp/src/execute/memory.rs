//! Loads, stores and atomics, with their bounds checks.

use std::ops::Range;

use super::races::{Effect, Race, Races};
use super::registers::{Cause, CauseId, Cell};
use super::subgroup::Subgroup;
use super::{Machine, lanes};
use crate::arithmetic::{Operands, Operation};
use crate::fault::{FaultKind, Trap};
use crate::pointer::{Pointer, Region};
use crate::scalar::{Scalar, ones};
use crate::step::{Place, RESERVED_SLOTS, Slot};
use crate::{Access, Descriptor, Dispatch, Program};

/// What is known of one granule of shared memory.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Unwritten,
    Defined,
    Undefined(CauseId),
}

pub(super) struct Memory {
    /// For each of the program's bindings, the elements that are bound, with their buffers.
    bound: Vec<Vec<(u32, usize)>>,
    shared: Vec<u8>,
    contents: Vec<Content>,
    granule: usize,
    pub races: Races,
}

impl Memory {
    pub fn new(program: &Program, dispatch: &Dispatch) -> Self {
        let descriptors =
            || dispatch.buffers.iter().enumerate().filter_map(|(index, buffer)| Some((buffer.descriptor?, index)));
        let bound = program.bindings.iter().map(|wanted| {
            let given = descriptors().filter(|(at, _)| (at.set, at.binding) == (wanted.set, wanted.binding));
            given.map(|(at, index)| (at.element, index)).collect()
        });
        let granules = program.shared_bytes.div_ceil(program.shared_granule);
        Self {
            bound: bound.collect(),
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

/// Where a lane's access lands.
enum Target {
    Local(Slot),
    /// A scalar of a constant table.
    Constant(u64),
    Shared(Range<usize>),
    /// A buffer, or the push constants.
    Host(Option<usize>, Range<usize>),
}

fn read(bytes: &[u8], scalar: Scalar) -> u64 {
    bytes.iter().rev().fold(0, |raw, &byte| raw << 8 | u64::from(byte)) & ones(scalar.bits())
}

fn write(bytes: &mut [u8], raw: u64) {
    bytes.iter_mut().zip(raw.to_le_bytes()).for_each(|(byte, new)| *byte = new);
}

impl Machine<'_, '_> {
    fn buffer(&self, binding: usize, element: u32) -> Result<usize, String> {
        let found = self.memory.bound[binding].iter().find(|bound| bound.0 == element);
        found.map(|bound| bound.1).ok_or_else(|| format!("{} has no buffer", self.descriptor(binding, element)))
    }

    fn descriptor(&self, binding: usize, element: u32) -> Descriptor {
        let declared = &self.program.bindings[binding];
        Descriptor { set: declared.set, binding: declared.binding, element }
    }

    fn resolve_address(&self, address: u64, size: usize) -> Result<Target, String> {
        let buffers = self.dispatch.buffers.iter().enumerate();
        let below = buffers.filter(|(_, buffer)| buffer.address <= address).max_by_key(|(_, buffer)| buffer.address);
        let inside = below.and_then(|(index, buffer)| {
            let offset = usize::try_from(address - buffer.address).ok()?;
            (offset.checked_add(size)? <= buffer.bytes.len()).then(|| Target::Host(Some(index), offset..offset + size))
        });
        inside.ok_or_else(|| format!("the {size} bytes at address {address:#x} are in no buffer"))
    }

    fn resolve(&self, raw: u64, place: Place, slots: usize) -> Result<Target, String> {
        let size = place.scalar.bytes();
        if place.physical {
            return self.resolve_address(raw.wrapping_add(place.offset.into()), size);
        }
        let pointer = Pointer::unpack(raw);
        let offset = pointer.offset + i64::from(place.offset);
        let within = |length: usize, name: &dyn Fn() -> String| match usize::try_from(offset) {
            Ok(start) if start + size <= length => Ok(start..start + size),
            _ => Err(format!("the {size} bytes at offset {offset} are outside the {length} bytes of {}", name())),
        };
        match pointer.region {
            Region::Stray => Err(format!("index {} is outside its array", pointer.offset)),
            Region::Locals if (RESERVED_SLOTS as i64..slots as i64).contains(&offset) => {
                Ok(Target::Local(offset as Slot))
            }
            Region::Tables if let Some(&raw) = self.program.code.tables.get(offset as usize) => {
                Ok(Target::Constant(raw))
            }
            Region::Shared => within(self.memory.shared.len(), &|| "shared memory".into()).map(Target::Shared),
            Region::PushConstants => {
                Ok(Target::Host(None, within(self.dispatch.push_constants.len(), &|| "the push constants".into())?))
            }
            Region::Buffer { binding, element } if binding < self.memory.bound.len() => {
                let buffer = self.buffer(binding, element)?;
                let name = || self.descriptor(binding, element).to_string();
                Ok(Target::Host(Some(buffer), within(self.dispatch.buffers[buffer].bytes.len(), &name)?))
            }
            _ => Err("the pointer points to nothing".into()),
        }
    }

    fn host_bytes(&mut self, access: Access) -> &mut [u8] {
        let whole = match access.buffer {
            Some(index) => &mut *self.dispatch.buffers[index].bytes,
            None => &mut self.dispatch.push_constants,
        };
        let bytes = &mut whole[access.offset..][..access.scalar.bytes()];
        self.observer.access(access, bytes);
        bytes
    }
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

    pub fn bytes_left(&mut self, machine: &Machine, result: Slot, pointer: Slot) -> Result<(), Box<Trap>> {
        self.require_defined(machine, pointer, "picks a buffer")?;
        for lane in lanes(self.active) {
            let Pointer { region, offset } = Pointer::unpack(self.registers.raw(pointer, lane));
            let buffer = match region {
                Region::Buffer { binding, element } if binding < machine.memory.bound.len() => {
                    machine.buffer(binding, element)
                }
                _ => Err("the pointer points to no buffer".into()),
            };
            let buffer = buffer.map_err(|message| self.trap(FaultKind::OutOfBounds, 1 << lane, message))?;
            let left = machine.dispatch.buffers[buffer].bytes.len().saturating_sub(offset as usize);
            self.registers.set(result, lane, Cell::defined(left as u64));
        }
        Ok(())
    }

    /// An undefined value may rest in a variable, but a buffer shows it to the world.
    fn require_defined_in_buffers(&self, machine: &Machine, place: Place, value: Slot) -> Result<(), Box<Trap>> {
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
        let reversed = machine.dispatch.reversed;
        let order = lanes(if reversed { self.active.reverse_bits() } else { self.active });
        for lane in order.map(|position| if reversed { 63 - position } else { position }) {
            let target = machine.resolve(self.registers.raw(place.pointer, lane), place, self.registers.slots());
            let old = match target.map_err(|message| self.trap(FaultKind::OutOfBounds, 1 << lane, message))? {
                Target::Local(slot) => {
                    let old = self.registers.get(slot, lane);
                    self.registers.set(slot, lane, update(self, lane, old));
                    old
                }
                Target::Constant(raw) => Cell::defined(raw),
                Target::Host(buffer, range) => {
                    let Manner { reads, writes, .. } = manner;
                    let bytes =
                        machine.host_bytes(Access { buffer, offset: range.start, scalar: place.scalar, reads, writes });
                    let old = Cell::defined(read(bytes, place.scalar));
                    if writes {
                        write(bytes, update(self, lane, old).raw);
                    }
                    old
                }
                Target::Shared(range) => self.access_shared(machine, lane, range, place.scalar, manner, &update)?,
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
            memory.races.record(granules, touch, effect).map_err(|race| self.race(lane, range.start, manner, &race))?;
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
