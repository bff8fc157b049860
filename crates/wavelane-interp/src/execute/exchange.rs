//! The steps in which lanes see each other's values.

use super::registers::{Cause, Cell, Undefined};
use super::subgroup::Subgroup;
use super::{Machine, lanes};
use crate::arithmetic::{Operands, Types};
use crate::scalar::ones;
use crate::step::{Combiner, Slot, Span};

impl Combiner {
    /// `None` stands for no lanes, so that the identity never meets a value, where it could turn -0 into +0.
    fn join(&self, left: Option<Cell>, right: Option<Cell>) -> Option<Cell> {
        let (Some(left), Some(right)) = (left, right) else { return left.or(right) };
        let operands = Operands { raw: [left.raw, right.raw, 0, 0], types: Types::new(self.scalar, self.scalar) };
        Some(Cell {
            raw: self.operation.apply(&operands),
            undefined: left.undefined.or(right.undefined).map(Undefined::spread),
        })
    }
}

impl Subgroup {
    pub fn ballot(&mut self, result: Slot, predicate: Slot) {
        let raw = self.registers.lanes_holding(predicate, 1, self.active);
        let bits = self.registers.undefined_lanes(predicate) & self.active;
        let first = lanes(bits).find_map(|lane| self.registers.get(predicate, lane).undefined);
        let undefined = first.map(|first| Undefined { bits, ..first });
        self.registers.fill(result, self.active, Cell { raw, undefined });
    }

    pub fn shuffle(&mut self, machine: &mut Machine, result: Slot, value: Slot, source: Slot) {
        for lane in lanes(self.active) {
            let Cell { raw: source, undefined } = self.registers.get(source, lane);
            let cell = if source < 64 && self.active >> source & 1 == 1 {
                self.registers.get(value, source as usize)
            } else {
                let reader = self.index * self.width + lane;
                let cause = Cause::InactiveLane { step: self.step, reader, source: source.min(64) };
                Cell { raw: 0, undefined: machine.undefined(cause) }
            };
            self.registers.set(
                result,
                lane,
                Cell { undefined: undefined.map(Undefined::spread).or(cell.undefined), ..cell },
            );
        }
    }

    pub fn combine(&mut self, result: Slot, value: Slot, combiner: Combiner, span: Span) {
        let identity = Cell::defined(combiner.identity);
        if let Span::Cluster(size) = span {
            let size = size.min(self.width);
            for first in (0..self.width).step_by(size) {
                let total = self.reduce(value, &combiner, first, size).unwrap_or(identity);
                self.registers.fill(result, self.active & ones(size as u8) << first, total);
            }
            return;
        }
        let mut before = None;
        for lane in lanes(self.active) {
            let through = combiner.join(before, Some(self.registers.get(value, lane)));
            let total = if matches!(span, Span::Inclusive) { through } else { before };
            self.registers.set(result, lane, total.unwrap_or(identity));
            before = through;
        }
    }

    /// SPIR-V leaves the order open. Pairs, then pairs of pairs, is how GPUs round float sums.
    fn reduce(&self, value: Slot, combiner: &Combiner, first: usize, count: usize) -> Option<Cell> {
        if count == 1 {
            return (self.active >> first & 1 == 1).then(|| self.registers.get(value, first));
        }
        let half = count / 2;
        combiner.join(self.reduce(value, combiner, first, half), self.reduce(value, combiner, first + half, half))
    }
}
