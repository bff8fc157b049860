//! The steps on cooperative matrices that the lanes of a subgroup do together.

mod access;
mod product;

use super::Machine;
use super::registers::Cell;
use super::subgroup::Subgroup;
use crate::fault::{FaultKind, Trap, describe_lanes};
use crate::matrix::Matrix;
use crate::scalar::ones;

impl Subgroup {
    /// Faults unless every lane is active, and counts `operations` on scalars, which the lanes share, as steps.
    fn start_together(&self, machine: &mut Machine, name: &str, operations: usize) -> Result<(), Box<Trap>> {
        let more = (operations.div_ceil(self.width) - 1) as u64;
        machine.summary.steps += more;
        machine.summary.lane_steps += more * u64::from(self.active.count_ones());

        if self.active == ones(self.width as u8) || !machine.dispatch.checks.barriers {
            return Ok(());
        }
        let (kind, absent) = (FaultKind::DivergentBarrier, self.launched & !self.active);
        machine.report(kind, self.step, |_| {
            let needs = format!("this matrix {name} needs all {} lanes of its subgroup", self.width);
            let lanes: Vec<_> = self.invocations(absent).collect();
            let Some(first) = lanes.first() else {
                let count = self.launched.count_ones();
                return self.trap(kind, self.active, format!("{needs}, but the workgroup leaves it only {count}"));
            };
            self.trap(kind, self.active, format!("{needs}, but is reached without {}", describe_lanes(&lanes)))
                .with_note(format!("lane {first} last branched here"), self.last_branch(absent))
        })
    }

    /// The elements, row by row.
    fn gather(&self, matrix: &Matrix) -> Vec<Cell> {
        let holders = matrix.distribution.holders.iter();
        holders.map(|holder| self.registers.get(matrix.slots[holder.index], holder.lane)).collect()
    }

    fn scatter(&mut self, matrix: &Matrix, cells: &[Cell]) {
        let is_defined = cells.iter().all(|cell| cell.undefined.is_none());
        for (&slot, elements) in matrix.slots.iter().zip(&matrix.distribution.elements) {
            if is_defined {
                self.registers.define(slot, self.active, |_, lane| cells[elements[lane]].raw);
            } else {
                super::lanes(self.active).for_each(|lane| self.registers.set(slot, lane, cells[elements[lane]]));
            }
        }
    }
}
