//! Arithmetic, and how undefined bits pass through it.

use super::registers::{Cause, Cell, Registers, Undefined};
use super::subgroup::Subgroup;
use super::{Machine, lanes};
use crate::arithmetic::{Operands, Operation, Types};
use crate::scalar::ones;
use crate::step::Slot;

/// The bits of a result that depend on the undefined bits of its operands.
pub(super) fn undefined_bits(operation: &Operation, cells: &[Cell; 4], operands: Operands) -> u64 {
    let all = ones(operands.types.bits);
    let absorbs =
        |cell: &Cell| cell.undefined.is_none() && operation.absorbing.is_some_and(|value| cell.raw == value & all);
    if cells[..2].iter().any(absorbs) {
        return 0;
    }
    if cells[operation.bitwise..].iter().any(|cell| cell.undefined.is_some()) {
        return u64::MAX;
    }
    // Each bit of the result depends on at most one bit of each such operand, so four trials cover every case.
    let trial = |set: [bool; 2]| {
        let mut operands = operands;
        for ((raw, cell), is_set) in operands.raw.iter_mut().zip(cells).zip(set) {
            let bits = cell.undefined_bits() & all;
            *raw = if is_set { *raw | bits } else { *raw & !bits };
        }
        operation.apply(&operands)
    };
    let base = trial([false; 2]);
    [[true, false], [false, true], [true, true]].into_iter().fold(0, |bits, set| bits | trial(set) ^ base)
}

impl Subgroup {
    pub fn compute(
        &mut self,
        machine: &mut Machine,
        result: Slot,
        operation: &Operation,
        slots: [Slot; 4],
        types: Types,
    ) {
        let operands = |registers: &Registers, lane| Operands {
            raw: std::array::from_fn(|index| registers.raw(slots[index], lane)),
            types,
        };
        let tainted = slots.iter().fold(0, |mask, &slot| mask | self.registers.undefined_lanes(slot)) & self.active;
        let partial = machine.dispatch.checks.undefined_values && operation.domain.is_some();
        let is_outside = |&lane: &usize| !operation.is_defined(&operands(&self.registers, lane));
        let outside =
            lanes(if partial { self.active } else { 0 }).filter(is_outside).fold(0, |mask, lane| mask | 1 << lane);
        let is_exact = types.bits == 1 || !machine.dispatch.whole_undefined_values;
        let careful = tainted | outside;
        self.registers
            .define(result, self.active & !careful, |registers, lane| operation.apply(&operands(registers, lane)));
        for lane in lanes(careful) {
            let (cells, operands) = (slots.map(|slot| self.registers.get(slot, lane)), operands(&self.registers, lane));
            let undefined = match cells.iter().find_map(|cell| cell.undefined) {
                Some(first) if is_exact && outside >> lane & 1 == 0 => {
                    let bits = undefined_bits(operation, &cells, operands);
                    (bits != 0).then_some(Undefined { bits, ..first })
                }
                Some(first) => Some(first.spread()),
                None => machine.undefined(Cause::OutsideDomain { step: self.step }),
            };
            self.registers.set(result, lane, Cell { raw: operation.apply(&operands), undefined });
        }
    }

    pub fn select(&mut self, machine: &Machine, result: Slot, condition: Slot, if_true: Slot, if_false: Slot) {
        let otherwise = self.registers.lanes_holding(condition, 0, self.active);
        self.registers.copy(result, if_true, self.active & !otherwise);
        self.registers.copy(result, if_false, otherwise);
        for lane in lanes(self.registers.undefined_lanes(condition) & self.active) {
            let [condition, a, b] = [condition, if_true, if_false].map(|slot| self.registers.get(slot, lane));
            let is_moot = a.raw == b.raw && a.undefined.or(b.undefined).is_none();
            if !is_moot || machine.dispatch.whole_undefined_values {
                let undefined = condition.undefined.map(Undefined::spread);
                self.registers.set(result, lane, Cell { raw: self.registers.raw(result, lane), undefined });
            }
        }
    }
}
