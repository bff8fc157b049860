//! Loads and stores of matrices. Each element is accessed once, in the name of the lowest lane that holds it.

use crate::execute::Machine;
use crate::execute::bounds::{Miss, Target};
use crate::execute::memory::{Action, Visit};
use crate::execute::registers::Cell;
use crate::execute::subgroup::Subgroup;
use crate::fault::{FaultKind, Trap, describe_lanes};
use crate::matrix::{Holder, MatrixAccess};
use crate::pointer::{self, Pointer};
use crate::step::{Place, Slot};

/// Where a matrix lies in memory. A line is a row or a column, whichever is contiguous.
struct Footprint<'a> {
    access: &'a MatrixAccess,
    start: u64,
    /// In bytes.
    stride: u64,
    lines: usize,
    line_length: usize,
}

impl Footprint<'_> {
    fn overlaps_itself(&self) -> bool {
        self.lines > 1 && self.stride < (self.line_length * self.access.place.scalar.bytes()) as u64
    }

    /// Calls `visit` with each element's number and target, in the order of their addresses.
    fn for_each<'m>(
        &self,
        machine: &mut Machine<'m>,
        mut visit: impl FnMut(&mut Machine<'m>, usize, Result<Target<'m>, Miss>) -> Result<(), Box<Trap>>,
    ) -> Result<(), Box<Trap>> {
        let (place, size) = (self.access.place, self.access.place.scalar.bytes());
        let (by_line, by_element) = if self.access.is_column_major { (1, self.lines) } else { (self.line_length, 1) };
        let shared_end = machine.program.shared_variable_end(Pointer::unpack(self.start).offset);
        for line in 0..self.lines {
            let pointer = pointer::displace(self.start, place.physical, self.stride.saturating_mul(line as u64));
            for at in 0..self.line_length {
                let target = match machine.resolve(pointer, Place { offset: (at * size) as u32, ..place }) {
                    Ok(Target::Shared(offset)) if offset + size > shared_end => Err(Miss::PastVariable(offset)),
                    target => target,
                };
                visit(machine, line * by_line + at * by_element, target)?;
            }
        }
        Ok(())
    }
}

impl Subgroup {
    pub fn load_matrix(&mut self, machine: &mut Machine, access: &MatrixAccess) -> Result<(), Box<Trap>> {
        let (footprint, holders) = (self.footprint(machine, access, "load")?, &access.matrix.distribution.holders);
        let mut cells = vec![Cell::defined(0); holders.len()];
        footprint.for_each(machine, |machine, element, target| {
            let holder = holders[element].lane;
            let lane = if self.active >> holder & 1 == 1 { holder } else { self.active.trailing_zeros() as usize };
            let visit = Visit { lane, place: access.place, action: Action::Load, is_for_subgroup: true };
            self.visit(machine, visit, target).map(|cell| cells[element] = cell)
        })?;
        self.scatter(&access.matrix, &cells);
        Ok(())
    }

    pub fn store_matrix(&mut self, machine: &mut Machine, access: &MatrixAccess) -> Result<(), Box<Trap>> {
        let footprint = self.footprint(machine, access, "store")?;
        // Where lines overlap, it does matter which lane writes last.
        let is_for_subgroup = !footprint.overlaps_itself();
        footprint.for_each(machine, |machine, element, target| {
            let Holder { lane, index } = access.matrix.distribution.holders[element];
            let value = access.matrix.slots[index];
            if self.active >> lane & 1 == 0 {
                return Ok(());
            } else if let Ok(Target::View(..)) = target {
                self.require_defined(machine, value, 1 << lane, "is stored in a buffer")?;
            }
            let visit = Visit { lane, place: access.place, action: Action::Store(value), is_for_subgroup };
            self.visit(machine, visit, target).map(drop)
        })
    }

    fn footprint<'a>(
        &self,
        machine: &mut Machine,
        access: &'a MatrixAccess,
        name: &str,
    ) -> Result<Footprint<'a>, Box<Trap>> {
        let (rows, columns) = (access.matrix.distribution.rows, access.matrix.distribution.columns);
        self.start_together(machine, name, rows * columns)?;
        let start = self.common_operand(machine, access.place.pointer, "pointer", name)?;
        let stride = self.common_operand(machine, access.stride, "stride", name)?.saturating_mul(access.stride_unit);
        let (lines, line_length) = if access.is_column_major { (columns, rows) } else { (rows, columns) };
        Ok(Footprint { access, start, stride, lines, line_length })
    }

    /// The first active lane's value, which the others must share.
    fn common_operand(&self, machine: &mut Machine, slot: Slot, operand: &str, name: &str) -> Result<u64, Box<Trap>> {
        self.require_defined(machine, slot, self.active, "is used in an address")?;
        let first = self.active & self.active.wrapping_neg();
        let value = self.registers.raw(slot, first.trailing_zeros() as usize);
        let others = self.active & !self.registers.lanes_holding(slot, value, self.active);
        if others != 0 && machine.dispatch.checks.barriers {
            let kind = FaultKind::DivergentBarrier;
            machine.report(kind, self.step, |_| {
                let first = describe_lanes(&self.invocations(first).collect::<Vec<_>>());
                let rule = format!("the {operand} of this matrix {name} must be the same in the whole subgroup");
                self.trap(kind, others, format!("{rule}, but differs from that of {first}"))
            })?;
        }
        Ok(value)
    }
}
