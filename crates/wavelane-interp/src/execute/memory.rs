//! Loads, stores and atomics.

use wavelane_memory::View;

use super::bounds::{Miss, Target};
use super::compute::undefined_bits;
use super::races::{Event, Problem};
use super::registers::{Cause, Cell, Undefined};
use super::subgroup::Subgroup;
use super::{Machine, lanes, words};
use crate::arithmetic::{Operands, Types};
use crate::fault::{FaultKind, Trap};
use crate::pointer::{Pointer, Region};
use crate::scalar::ones;
use crate::semantics::Semantics;
use crate::step::{Atomic, Place, Slot};
use crate::{Access, Origin};

/// What an access does to the cell that it finds.
#[derive(Clone, Copy)]
pub(super) enum Action<'a> {
    Load,
    Store(Slot),
    Atomic(&'a Atomic),
}

impl Action<'_> {
    fn reads(self) -> bool {
        match self {
            Self::Load => true,
            Self::Store(_) => false,
            Self::Atomic(atomic) => atomic.reads,
        }
    }

    fn may_write(self) -> bool {
        match self {
            Self::Load => false,
            Self::Store(_) => true,
            Self::Atomic(atomic) => atomic.update.is_some(),
        }
    }
}

/// One lane's part in a step.
#[derive(Clone, Copy)]
pub(super) struct Visit<'a> {
    pub lane: usize,
    pub place: Place,
    pub action: Action<'a>,
    /// As in [`Event`].
    pub is_for_subgroup: bool,
}

impl Subgroup {
    pub fn load(&mut self, machine: &mut Machine, result: Slot, place: Place) -> Result<(), Box<Trap>> {
        self.access(machine, place, Action::Load, Some(result))
    }

    pub fn store(&mut self, machine: &mut Machine, value: Slot, place: Place) -> Result<(), Box<Trap>> {
        self.require_defined_in_buffers(machine, place, value)?;
        self.access(machine, place, Action::Store(value), None)
    }

    pub fn atomic(
        &mut self,
        machine: &mut Machine,
        result: Slot,
        place: Place,
        atomic: &Atomic,
    ) -> Result<(), Box<Trap>> {
        atomic.operands.iter().try_for_each(|&operand| self.require_defined_in_buffers(machine, place, operand))?;
        self.access(machine, place, Action::Atomic(atomic), Some(result))
    }

    pub fn bytes_left(&mut self, machine: &mut Machine, result: Slot, pointer: Slot) -> Result<(), Box<Trap>> {
        self.require_defined(machine, pointer, self.active, "picks a buffer")?;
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

    /// Storing an undefined value in a variable is no fault, but storing it in a buffer is, unless robust access drops
    /// the store.
    fn require_defined_in_buffers(&self, machine: &mut Machine, place: Place, value: Slot) -> Result<(), Box<Trap>> {
        let lands = |&lane: &usize| {
            matches!(machine.resolve(self.registers.raw(place.pointer, lane), place), Ok(Target::View(..)))
        };
        let undefined = lanes(self.registers.undefined_lanes(value) & self.active);
        let stored = undefined.filter(lands).fold(0, |mask, lane| mask | 1 << lane);
        let is_texel =
            |lane| matches!(Pointer::unpack(self.registers.raw(place.pointer, lane)).region, Region::Texels { .. });
        let is_image = !place.physical && lanes(stored).any(is_texel);
        self.require_defined(
            machine,
            value,
            stored,
            if is_image { "is stored in an image" } else { "is stored in a buffer" },
        )
    }

    /// The active lanes, in the order in which they access memory.
    pub(super) fn lanes_in_order(&self, machine: &Machine) -> impl Iterator<Item = usize> + use<> {
        let reversed = machine.dispatch.reversed;
        let order = lanes(if reversed { self.active.reverse_bits() } else { self.active });
        order.map(move |position| if reversed { 63 - position } else { position })
    }

    fn access(
        &mut self,
        machine: &mut Machine,
        place: Place,
        action: Action,
        result: Option<Slot>,
    ) -> Result<(), Box<Trap>> {
        self.require_defined(machine, place.pointer, self.active, "is used in an address")?;
        for lane in self.lanes_in_order(machine) {
            let target = machine.resolve(self.registers.raw(place.pointer, lane), place);
            let old = self.visit(machine, Visit { lane, place, action, is_for_subgroup: false }, target)?;
            if let Some(result) = result {
                self.registers.set(result, lane, old);
            }
        }
        Ok(())
    }

    /// Does one lane's access, and returns what was there before.
    #[inline]
    pub(super) fn visit(
        &mut self,
        machine: &mut Machine,
        visit: Visit,
        target: Result<Target, Miss>,
    ) -> Result<Cell, Box<Trap>> {
        match target {
            Ok(Target::Local(slot)) => {
                let old = self.registers.get(slot, visit.lane);
                if visit.action.may_write() {
                    self.registers.set(slot, visit.lane, self.updated(visit, old));
                }
                Ok(old)
            }
            Ok(Target::Constant(raw)) => Ok(Cell::defined(raw)),
            Ok(Target::View(origin, view, offset)) => self.access_view(machine, visit, origin, view, offset),
            Ok(Target::Shared(offset)) => self.access_shared(machine, visit, offset),
            Err(miss) => self.miss(machine, visit.lane, miss, visit.place.scalar.bytes()).map(|()| Cell::defined(0)),
        }
    }

    /// The value that a lane stores where memory held `old`.
    fn updated(&self, Visit { lane, place, action, .. }: Visit, old: Cell) -> Cell {
        match action {
            Action::Store(value) => self.registers.get(value, lane),
            Action::Atomic(Atomic { update: Some(update), operands, .. }) => {
                let [a, b] = operands.map(|slot| self.registers.get(slot, lane));
                let operands =
                    Operands { raw: [old.raw, a.raw, b.raw, 0], types: Types::new(place.scalar, place.scalar) };
                let old = if update.replaces { Cell::defined(old.raw) } else { old };
                let undefined = old.undefined.or(a.undefined).or(b.undefined).and_then(|first| {
                    let bits = undefined_bits(update, &[old, a, b, Cell::defined(0)], operands);
                    (bits != 0).then_some(Undefined { bits, ..first })
                });
                Cell { raw: update.apply(&operands), undefined }
            }
            Action::Load | Action::Atomic(_) => old,
        }
    }

    fn access_view(
        &self,
        machine: &mut Machine,
        visit: Visit,
        origin: Origin,
        view: &View,
        offset: usize,
    ) -> Result<Cell, Box<Trap>> {
        let (scalar, reads, writes) = (visit.place.scalar, visit.action.reads(), visit.action.may_write());
        machine.observer.access(Access { origin, offset, scalar, reads, writes }, view);
        let (size, change) = (scalar.bytes(), |old| self.updated(visit, Cell::defined(old)).raw);
        let old = match visit.action {
            Action::Atomic(_) => words::update(view, offset, size, change),
            Action::Load | Action::Store(_) => words::load(view, offset, size),
        };
        if let Action::Store(_) = visit.action {
            words::store(view, offset, size, change(old));
        }
        let address = view.as_ptr().addr() + offset;
        if machine.races.as_ref().is_some_and(|races| races.watches(address, size)) {
            self.check_races(machine, &self.event(visit, Some(origin), address, old), offset)?;
        }
        Ok(Cell::defined(old & ones(scalar.bits())))
    }

    fn access_shared(&self, machine: &mut Machine, visit: Visit, offset: usize) -> Result<Cell, Box<Trap>> {
        let (raw, bits, cause) = machine.shared.load(offset, visit.place.scalar);
        let undefined = match cause {
            Some(cause) => Some(Undefined { cause, bits }),
            None if bits != 0 && visit.action.reads() => {
                machine.undefined(Cause::Unwritten { step: self.step }).map(|all| Undefined { bits, ..all })
            }
            None => None,
        };
        let old = Cell { raw, undefined };
        if visit.action.may_write() {
            machine.shared.store(offset, visit.place.scalar, self.updated(visit, old));
        }
        if machine.races.is_some() {
            self.check_races(machine, &self.event(visit, None, offset, raw), offset)?;
        }
        Ok(old)
    }

    /// What an access that found `old` means to the memory model.
    fn event(&self, visit: Visit, origin: Option<Origin>, address: usize, old: u64) -> Event {
        let Visit { lane, place, action, is_for_subgroup } = visit;
        let (writes, atomic) = match action {
            Action::Atomic(&Atomic { unequal: Some(unequal), operands: [expected, _], .. })
                if self.registers.raw(expected, lane) != old =>
            {
                (false, Some(unequal))
            }
            Action::Atomic(atomic) => (action.may_write(), Some(atomic.semantics)),
            Action::Load | Action::Store(_) => (action.may_write(), place.volatile.then_some(Semantics::RELAXED)),
        };
        Event {
            origin,
            address,
            size: place.scalar.bytes(),
            invocation: self.index * self.width + lane,
            step: self.step,
            reads: action.reads(),
            writes,
            changes: writes && self.updated(visit, Cell::defined(old)).raw != old,
            atomic,
            is_for_subgroup,
        }
    }

    pub(super) fn check_races(&self, machine: &mut Machine, event: &Event, offset: usize) -> Result<(), Box<Trap>> {
        match machine.races.as_mut().map_or(Ok(()), |races| races.access(event)) {
            Ok(()) => Ok(()),
            Err(Problem::Race(race)) => machine.report(event.fault_kind(), self.step, |machine| {
                machine.races.as_ref().expect("it found the race").explain(machine, event, offset, race)
            }),
            Err(Problem::OutOfMemory) => {
                // Free the detector's records, so that there is memory to build the report.
                machine.races = None;
                Err(self.trap(FaultKind::OutOfMemory, self.active, "the race detector is out of memory".into()))
            }
        }
    }
}
