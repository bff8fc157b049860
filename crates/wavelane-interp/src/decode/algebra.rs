//! Dot products and matrices.

use spirv::Op;
use wavelane_spirv::Id;

use super::types::{Kind, Shape, Type};
use super::{Component, Decoder, Result};
use crate::arithmetic;
use crate::float::FloatFormat;
use crate::scalar::Scalar;

/// A list of columns, or of rows.
type Matrix = Vec<Vec<Component>>;

fn transpose(matrix: &Matrix) -> Matrix {
    (0..matrix[0].len()).map(|row| matrix.iter().map(|column| column[row]).collect()).collect()
}

/// The matrix less one column and one row.
fn minor(matrix: &Matrix, column: usize, row: usize) -> Matrix {
    let mut minor = matrix.clone();
    minor.remove(column);
    for column in &mut minor {
        column.remove(row);
    }
    minor
}

/// The scalar, the columns and the rows of a float matrix. A vector or a scalar is one column.
fn dimensions(ty: &Type) -> Option<(Scalar, u64, u64)> {
    let (column, columns) = match &ty.kind {
        Kind::Sequence { shape: Shape::Matrix, element, length, .. } => (&**element, *length),
        _ => (ty, 1),
    };
    column.vector_scalar().filter(|it| matches!(it, Scalar::Float(_))).map(|it| (it, columns, column.components))
}

impl Decoder<'_> {
    /// Fails if `op` works on matrices, and its operands and result do not fit together.
    pub(super) fn check_matrices(&mut self, op: Op, operands: &[u32]) -> Result<()> {
        let [first, second] = match op {
            Op::Transpose => [self.take::<1>(operands)?[0]; 2],
            Op::MatrixTimesScalar
            | Op::VectorTimesMatrix
            | Op::MatrixTimesVector
            | Op::MatrixTimesMatrix
            | Op::OuterProduct => self.take(operands)?,
            _ => return Ok(()),
        };
        let types = [self.value(first)?.ty, self.value(second)?.ty, self.result_type()?];
        let [Some((scalar, columns, rows)), Some(second), result] = types.map(|ty| dimensions(&ty)) else {
            return Err(self.mismatch());
        };
        let expected = match (op, second) {
            _ if second.0 != scalar || rows == 1 => None,
            (Op::Transpose, _) if columns > 1 => Some((rows, columns)),
            (Op::MatrixTimesScalar, (_, 1, 1)) if columns > 1 => Some((columns, rows)),
            (Op::VectorTimesMatrix, (_, count @ 2.., length)) if (columns, rows) == (1, length) => Some((1, count)),
            (Op::MatrixTimesVector, (_, 1, length @ 2..)) if columns == length => Some((1, rows)),
            (Op::MatrixTimesMatrix, (_, count @ 2.., length)) if columns == length => Some((count, rows)),
            (Op::OuterProduct, (_, 1, length @ 2..)) if columns == 1 => Some((length, rows)),
            _ => None,
        };
        let fits = expected.is_some_and(|(columns, rows)| result == Some((scalar, columns, rows)));
        if fits { Ok(()) } else { Err(self.mismatch()) }
    }

    pub(super) fn algebra(&mut self, op: Op, operands: &[u32]) -> Result<Option<Vec<Component>>> {
        Ok(Some(match op {
            Op::Transpose => transpose(&self.columns(self.take::<1>(operands)?[0])?).concat(),
            Op::Dot | Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix | Op::OuterProduct => {
                let [left, right] = self.take(operands)?;
                let (left, right) = (self.columns(left)?, self.columns(right)?);
                let rows = if matches!(op, Op::Dot | Op::VectorTimesMatrix) { left } else { transpose(&left) };
                let columns = if op == Op::OuterProduct { transpose(&right) } else { right };
                let pairs = columns.iter().flat_map(|column| rows.iter().map(move |row| (row, column)));
                let sums = pairs.map(|(row, column)| self.dot(row, column)).collect::<Result<Vec<_>>>()?;
                self.converted(&sums, self.result_scalar()?)
            }
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                vec![self.integer_dot(op, operands)?]
            }
            _ => return Ok(None),
        }))
    }

    /// A vector or a scalar is one column.
    fn columns(&mut self, id: Id) -> Result<Matrix> {
        let value = self.value(id)?;
        let (count, length) = (value.components.len(), value.ty.length().max(1) as usize);
        if !(1..=64).contains(&count) {
            return Err(self.mismatch());
        }
        let rows = if count > length && count % length == 0 { count / length } else { count };
        Ok(value.components.chunks(rows).map(<[_]>::to_vec).collect())
    }

    /// The sum has the type in which the result's arithmetic is done.
    pub(super) fn dot(&mut self, a: &[Component], b: &[Component]) -> Result<Component> {
        self.dot_in(self.result_scalar()?.working(), a, b)
    }

    fn dot_in(&mut self, scalar: Scalar, a: &[Component], b: &[Component]) -> Result<Component> {
        let [a, b] = [a, b].map(|vector| self.converted(vector, scalar));
        let products = self.map(Op::FMul, scalar, &[&a, &b])?;
        self.fold(Op::FAdd, &products)
    }

    /// A dot product of SPV_VALVE_mixed_float_dot_product. That leaves the precision open, so the sum is a double.
    pub(super) fn mixed_dot(&mut self, length: u32, sum_bits: u32) -> Result<()> {
        let [a, b, start] = self.take(self.inst.operands())?.map(|id| self.value(id));
        let (a, b, start, scalar) = (a?, b?, start?, self.result_type()?.scalar().ok_or_else(|| self.mismatch())?);
        let fits = |ty: &Type| {
            let format = ty.vector_scalar().and_then(Scalar::format).filter(|_| ty.length() == length.into());
            format.is_some_and(|format| match format {
                FloatFormat::F16 | FloatFormat::BFloat16 => length == 2 && ty.vector_scalar() == a.ty.vector_scalar(),
                FloatFormat::Float8E4M3 | FloatFormat::Float8E5M2 => length == 4,
                FloatFormat::F32 | FloatFormat::F64 => false,
            })
        };
        let sum_type = if sum_bits == 32 { Some(Scalar::F32) } else { a.ty.vector_scalar() };
        if !fits(&a.ty) || !fits(&b.ty) || [Some(scalar), start.ty.scalar()] != [sum_type; 2] {
            return Err(self.mismatch());
        }
        let terms = [
            self.dot_in(Scalar::F64, &a.components, &b.components)?,
            self.converted(&start.components, Scalar::F64)[0],
        ];
        let sum = self.op(Op::FAdd, &terms);
        let result = self.converted(&[sum], scalar);
        self.define(result)
    }

    fn integer_dot(&mut self, op: Op, operands: &[u32]) -> Result<Component> {
        let ([a, b], scalar) = (self.take(operands)?, self.result_scalar()?);
        let unsigned = matches!(op, Op::UDot | Op::UDotAccSat);
        let a = self.widened(a, !unsigned)?;
        let b = self.widened(b, matches!(op, Op::SDot | Op::SDotAccSat))?;
        let products = self.map(Op::IMul, Scalar::U64, &[&a, &b])?;
        let sum = self.fold(Op::IAdd, &products)?;
        if matches!(op, Op::SDot | Op::UDot | Op::SUDot) {
            return Ok(self.compute(Op::UConvert, scalar, &[sum]));
        }
        let start = self.scalar(self.take::<3>(operands)?[2])?;
        if start.scalar != scalar {
            return Err(self.mismatch());
        }
        let start = self.compute(if unsigned { Op::UConvert } else { Op::SConvert }, Scalar::U64, &[start]);
        let add = if unsigned { arithmetic::UNSIGNED_SATURATING_ADD } else { arithmetic::SIGNED_SATURATING_ADD };
        Ok(self.compute(add, scalar, &[sum, start]))
    }

    /// The 64-bit components of a vector, or of four bytes packed in a scalar.
    fn widened(&mut self, id: Id, signed: bool) -> Result<Vec<Component>> {
        let mut vector = self.components(id)?.to_vec();
        if vector.len() == 1 {
            vector = self.regroup(&vector, Scalar::Int(8))?;
        }
        self.map(if signed { Op::SConvert } else { Op::UConvert }, Scalar::U64, &[&vector])
    }

    pub(super) fn square_matrix(&mut self, id: Id) -> Result<Matrix> {
        match dimensions(&self.value(id)?.ty) {
            Some((scalar, columns @ 2.., rows)) if columns == rows && scalar == self.result_scalar()? => {
                Ok(self.columns(id)?.iter().map(|column| self.promoted(column)).collect())
            }
            _ => Err(self.mismatch()),
        }
    }

    pub(super) fn determinant(&mut self, matrix: &Matrix) -> Result<Component> {
        if matrix.len() == 1 {
            return Ok(matrix[0][0]);
        }
        let cofactors = (0..matrix.len()).map(|row| self.cofactor(matrix, 0, row)).collect::<Result<Vec<_>>>()?;
        self.dot(&matrix[0], &cofactors)
    }

    fn cofactor(&mut self, matrix: &Matrix, column: usize, row: usize) -> Result<Component> {
        let minor = self.determinant(&minor(matrix, column, row))?;
        Ok(if (column + row).is_multiple_of(2) { minor } else { self.op(Op::FNegate, &[minor]) })
    }

    pub(super) fn inverse(&mut self, matrix: &Matrix) -> Result<Vec<Component>> {
        let (size, determinant) = (matrix.len(), self.determinant(matrix)?);
        let adjugate =
            (0..size * size).map(|at| self.cofactor(matrix, at % size, at / size)).collect::<Result<Vec<_>>>()?;
        self.map(Op::FDiv, determinant.scalar, &[&adjugate, &[determinant]])
    }
}
