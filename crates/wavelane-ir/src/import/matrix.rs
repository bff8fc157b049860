//! Products of vectors and matrices, determinants and inverses. A matrix's scalars are listed column by column.

use spirv::Op;
use wavelane_spirv::Id;

use super::expr::{Expr, Exprs};
use super::types::{Class, Kind};
use super::values::Operation;
use super::{Import, Result};

pub(super) fn dot<'a>(a: &Exprs<'a>, b: &[Expr<'a>]) -> Expr<'a> {
    a.iter().zip(b).skip(1).fold(a[0] * b[0], |sum, (&a, &b)| a * b + sum)
}

/// A vector counts as one column.
#[derive(Clone, Copy)]
struct Matrix<'a> {
    items: Exprs<'a>,
    rows: usize,
}

impl<'a> Matrix<'a> {
    fn columns(&self) -> usize {
        self.items.len() / self.rows
    }

    fn at(&self, row: usize, column: usize) -> Expr<'a> {
        self.items[column * self.rows + row]
    }

    fn of(rows: usize, columns: usize, item: impl Fn(usize, usize) -> Expr<'a>) -> Self {
        Matrix { items: (0..rows * columns).map(|index| item(index % rows, index / rows)).collect(), rows }
    }

    fn transposed(&self) -> Self {
        Matrix::of(self.columns(), self.rows, |row, column| self.at(column, row))
    }

    fn times(&self, other: &Self) -> Self {
        Matrix::of(self.rows, other.columns(), |row, column| {
            (1..other.rows)
                .fold(self.at(row, 0) * other.at(0, column), |sum, k| self.at(row, k) * other.at(k, column) + sum)
        })
    }

    fn cofactor(&self, row: usize, column: usize) -> Expr<'a> {
        let skip = |index: usize, skipped: usize| index + usize::from(index >= skipped);
        let minor =
            Matrix::of(self.rows - 1, self.rows - 1, |r, c| self.at(skip(r, row), skip(c, column))).determinant();
        if (row + column).is_multiple_of(2) { minor } else { -minor }
    }

    fn determinant(&self) -> Expr<'a> {
        match self.rows {
            1 => self.items[0],
            rows => dot(&(0..rows).map(|row| self.cofactor(row, 0)).collect(), &self.items),
        }
    }

    fn inverse(&self) -> Self {
        let scale = self.items[0].like(1.0) / self.determinant();
        Matrix::of(self.rows, self.rows, |row, column| self.cofactor(column, row) * scale)
    }
}

impl<'a> Import<'a> {
    fn matrix(&mut self, id: Id) -> Result<Matrix<'a>> {
        let numbers = self.numbers_of(id, Class::Float)?;
        let columns = if let Kind::Matrix(columns) = self.ty(numbers.object.ty).kind { columns.length } else { 1 };
        Ok(Matrix { items: self.components(numbers), rows: (numbers.count / columns) as usize })
    }

    pub(super) fn product(&mut self, op: Op, operation: Operation<'_>) -> Result {
        let [a, b] = self.operands(operation)?;
        let (mut a, mut b) = (self.matrix(a)?, self.matrix(b)?);
        match op {
            _ if a.items[0].scalar != b.items[0].scalar => return Err(self.mismatch()),
            Op::VectorTimesScalar | Op::MatrixTimesScalar => {
                return self.define_from(operation, &a.items.map(|item| item * b.items[0]));
            }
            Op::Dot => return self.define_from(operation, &[dot(&a.items, &b.items)]),
            Op::VectorTimesMatrix => a = a.transposed(),
            Op::OuterProduct => b = b.transposed(),
            _ => {}
        }
        if a.columns() != b.rows {
            return Err(self.mismatch());
        }
        self.define_from(operation, &a.times(&b).items)
    }

    pub(super) fn transpose(&mut self, operation: Operation<'_>) -> Result {
        let matrix = self.matrix(self.operands::<1>(operation)?[0])?;
        self.define_from(operation, &matrix.transposed().items)
    }

    pub(super) fn determinant_or_inverse(&mut self, inverse: bool, operation: Operation<'_>) -> Result {
        let matrix = self.matrix(self.operands::<1>(operation)?[0])?;
        match matrix.columns() {
            columns if columns != matrix.rows || columns == 1 => Err(self.mismatch()),
            _ if inverse => self.define_from(operation, &matrix.inverse().items),
            _ => self.define_from(operation, &[matrix.determinant()]),
        }
    }
}
