//! The multiply-add of matrices.

use crate::execute::Machine;
use crate::execute::registers::{Cause, Cell, Undefined};
use crate::execute::subgroup::Subgroup;
use crate::fault::Trap;
use crate::float::FloatFormat;
use crate::matrix::{MultiplyAdd, Term};
use crate::scalar::{ones, sign_extend};

impl Term {
    fn integer(&self, cell: &Cell) -> i128 {
        if self.is_signed { sign_extend(cell.raw, self.matrix.scalar.bits()).into() } else { cell.raw.into() }
    }

    fn range(&self) -> (i128, i128) {
        let highest = i128::from(ones(self.matrix.scalar.bits() - u8::from(self.is_signed)));
        (if self.is_signed { !highest } else { 0 }, highest)
    }
}

/// The operands of one multiply-add, each row by row.
struct Factors<'a> {
    product: &'a MultiplyAdd,
    a: Vec<Cell>,
    b: Vec<Cell>,
    c: Vec<Cell>,
}

impl Factors<'_> {
    /// Folds into each of `sums` the pairs from its row of A and its column of B, in order.
    fn accumulate<T: Copy, S: Copy>(
        &self,
        mut sums: Vec<S>,
        read: impl Fn(&Term, &Cell) -> T,
        add_product: impl Fn(S, T, T) -> S,
    ) -> Vec<S> {
        let [a, b] = [(&self.product.a, &self.a), (&self.product.b, &self.b)]
            .map(|(term, cells)| cells.iter().map(|cell| read(term, cell)).collect::<Vec<_>>());
        let (depth, columns) = (self.product.b.matrix.distribution.rows, self.product.b.matrix.distribution.columns);
        for (sums, row_of_a) in sums.chunks_exact_mut(columns).zip(a.chunks_exact(depth)) {
            for (&a, row_of_b) in row_of_a.iter().zip(b.chunks_exact(columns)) {
                sums.iter_mut().zip(row_of_b).for_each(|(sum, &b)| *sum = add_product(*sum, a, b));
            }
        }
        sums
    }

    fn floats(&self, format: FloatFormat) -> Vec<Cell> {
        let read = |term: &Term, cell: &Cell| term.matrix.scalar.decode_float(cell.raw);
        let start = self.c.iter().map(|cell| read(&self.product.c, cell)).collect();
        let sums = self.accumulate(start, read, |sum, a, b| sum + a * b);
        sums.into_iter().map(|sum| Cell::defined(format.nearest(sum))).collect()
    }

    fn wrapping(&self) -> Vec<Cell> {
        let read = |term: &Term, cell: &Cell| term.integer(cell) as u64;
        let start = self.c.iter().map(|cell| read(&self.product.c, cell)).collect();
        let sums = self.accumulate(start, read, |sum: u64, a, b| sum.wrapping_add(a.wrapping_mul(b)));
        let mask = ones(self.product.result.matrix.scalar.bits());
        sums.into_iter().map(|sum| Cell::defined(sum & mask)).collect()
    }

    /// Only the addition of C saturates. The result is undefined where A × B itself does not fit.
    fn saturating(&self, mut overflow: impl FnMut() -> Option<Undefined>) -> Vec<Cell> {
        let add_product = |sum: i128, a: i128, b| sum.saturating_add(a.saturating_mul(b));
        let sums = self.accumulate(vec![0; self.c.len()], Term::integer, add_product);
        let ((lowest, highest), mask) = (self.product.result.range(), ones(self.product.result.matrix.scalar.bits()));
        let finish = |(sum, c): (i128, &Cell)| Cell {
            raw: sum.saturating_add(self.product.c.integer(c)).clamp(lowest, highest) as u64 & mask,
            undefined: if (lowest..=highest).contains(&sum) { None } else { overflow() },
        };
        sums.into_iter().zip(&self.c).map(finish).collect()
    }

    /// Marks the results that depend on an undefined element.
    fn spread_undefined(&self, results: &mut [Cell], zero_absorbs: bool) {
        if [&self.a, &self.b, &self.c].into_iter().flatten().all(|cell| cell.undefined.is_none()) {
            return;
        }
        let absorbs = |cell: Cell| zero_absorbs && cell.raw == 0 && cell.undefined.is_none();
        let add_product = |sum: Option<Undefined>, a: Cell, b: Cell| {
            if absorbs(a) || absorbs(b) { sum } else { sum.or(a.undefined).or(b.undefined) }
        };
        let marks = self.accumulate(self.c.iter().map(|cell| cell.undefined).collect(), |_, &cell| cell, add_product);
        for (result, mark) in results.iter_mut().zip(marks) {
            result.undefined = mark.map(Undefined::spread).or(result.undefined);
        }
    }
}

impl Subgroup {
    pub fn multiply_add(&mut self, machine: &mut Machine, product: &MultiplyAdd) -> Result<(), Box<Trap>> {
        let [a, b, c] = [&product.a, &product.b, &product.c].map(|term| self.gather(&term.matrix));
        self.start_together(machine, "multiply-add", c.len() * product.b.matrix.distribution.rows)?;
        let (factors, format) = (Factors { product, a, b, c }, product.result.matrix.scalar.format());
        let mut results = match format {
            Some(format) => factors.floats(format),
            None if product.saturates => {
                factors.saturating(|| machine.undefined(Cause::OutsideDomain { step: self.step }))
            }
            None => factors.wrapping(),
        };
        factors.spread_undefined(&mut results, format.is_none() && !machine.dispatch.whole_undefined_values);
        self.scatter(&product.result.matrix, &results);
        Ok(())
    }
}
