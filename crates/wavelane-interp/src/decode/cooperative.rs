//! Cooperative matrices. As a value, one is the list of the elements that a lane holds.

use std::sync::Arc;

use spirv::{CooperativeMatrixLayout, CooperativeMatrixOperands as Flags, CooperativeMatrixUse, Op, StorageClass};
use wavelane_matrix::{Shape, Use};
use wavelane_spirv::Id;

use super::types::{Kind, Type};
use super::{Component, Decoder, Error, Result, Value};
use crate::matrix::{Distribution, Matrix, MatrixAccess, MultiplyAdd, Term};
use crate::scalar::Scalar;
use crate::step::Step;

const MOST_ELEMENTS: u64 = 1 << 16;

fn is_conversion(op: Op) -> bool {
    use Op::{Bitcast, ConvertFToS, ConvertFToU, ConvertSToF, ConvertUToF, FConvert, SConvert, UConvert};
    matches!(op, ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | UConvert | SConvert | FConvert | Bitcast)
}

fn is_arithmetic(op: Op) -> bool {
    use Op::{FAdd, FDiv, FMul, FNegate, FSub, IAdd, IMul, ISub, SDiv, SNegate, UDiv};
    matches!(op, SNegate | FNegate | IAdd | FAdd | ISub | FSub | IMul | FMul | FDiv | SDiv | UDiv)
}

impl Decoder<'_> {
    /// From the operands of `OpTypeCooperativeMatrixKHR` that follow the component type.
    pub(super) fn cooperative_shape(&self, operands: [Id; 4]) -> Result<Shape> {
        let [scope, rows, columns, role] = operands.map(|id| self.constant_value(id));
        let (rows, columns) = (rows?, columns?);
        match u32::try_from(scope?).ok().and_then(spirv::Scope::from_u32) {
            Some(spirv::Scope::Subgroup) => {}
            Some(scope) => return Err(Error::unsupported(format_args!("cooperative matrices of {scope:?} scope"))),
            None => return Err(self.damaged("has an unknown scope")),
        }
        let role = match u32::try_from(role?).ok().and_then(CooperativeMatrixUse::from_u32) {
            Some(CooperativeMatrixUse::MatrixAKHR) => Use::A,
            Some(CooperativeMatrixUse::MatrixBKHR) => Use::B,
            Some(CooperativeMatrixUse::MatrixAccumulatorKHR) => Use::Accumulator,
            None => return Err(self.damaged("has an unknown use")),
        };
        match rows.saturating_mul(columns) {
            0 => Err(self.damaged(format_args!("has {rows} rows and {columns} columns"))),
            1..=MOST_ELEMENTS => Ok(Shape { role, rows: rows as u32, columns: columns as u32 }),
            _ => Err(Error::limit(format_args!(
                "cooperative matrices of more than {MOST_ELEMENTS} elements, such as this one of {rows} x {columns}"
            ))),
        }
    }

    fn shape_and_scalar(&self, ty: &Type) -> Result<(Shape, Scalar)> {
        ty.cooperative().ok_or_else(|| self.mismatch())
    }

    /// The instructions on matrices that each lane does for itself.
    pub(super) fn within_lanes(&mut self, op: Op, operands: &[u32]) -> Result<Option<Vec<Component>>> {
        if op == Op::CooperativeMatrixLengthKHR {
            let ty = self.ty(self.take::<1>(operands)?[0])?;
            return self.shape_and_scalar(&ty).map(|_| Some(vec![self.uint(ty.length())]));
        }
        let Some(ty) = self.result_type().ok() else { return Ok(None) };
        let Some((shape, scalar)) = ty.cooperative() else { return Ok(None) };
        Ok(Some(match (op, operands) {
            (Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite, &[element]) => {
                vec![self.scalar_of(element, |_| true)?; ty.length() as usize]
            }
            (Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite, _) => {
                return Err(self.damaged("must have one constituent"));
            }
            (Op::MatrixTimesScalar, &[matrix, factor]) => {
                let (matrix, factor) = (self.value(matrix)?, self.scalar_of(factor, |_| true)?);
                if matrix.ty.cooperative() != Some((shape, scalar)) || factor.scalar != scalar {
                    return Err(self.mismatch());
                }
                let multiply = if scalar.format().is_some() { Op::FMul } else { Op::IMul };
                self.map(multiply, scalar, &[&matrix.components, &[factor]])?
            }
            _ if is_conversion(op) || is_arithmetic(op) => self.by_element(op, shape, scalar, operands)?,
            _ => return Ok(None),
        }))
    }

    fn by_element(&mut self, op: Op, shape: Shape, scalar: Scalar, operands: &[u32]) -> Result<Vec<Component>> {
        for &operand in operands {
            let (own, own_scalar) = self.shape_and_scalar(&self.known_value(operand)?.ty)?;
            if is_conversion(op) && own.role != shape.role {
                return Err(Error::unsupported("conversions that change a cooperative matrix's use"));
            } else if own != shape || op == Op::Bitcast && own_scalar.bits() != scalar.bits() {
                return Err(self.mismatch());
            }
        }
        self.check_element_types(op, operands)?;
        match self.by_component(op) {
            Some(operation) => self.map_operands(operation, scalar, operands),
            None => self.concatenate(operands).and_then(|bits| self.regroup(&bits, scalar)),
        }
    }

    /// The instructions that the lanes do together. Returns whether this is one.
    pub(super) fn across_lanes(&mut self, op: Op, operands: &[u32]) -> Result<bool> {
        match op {
            Op::CooperativeMatrixLoadKHR => {
                let [pointer, layout, stride] = self.take(operands)?;
                let (pointer, result) = (self.accessed(pointer, &operands[3..])?, self.fresh_result()?);
                let access = self.matrix_access(&pointer, &result, layout, stride)?;
                self.emit(Step::MatrixLoad(access));
                self.define(result.components.to_vec())?;
            }
            Op::CooperativeMatrixStoreKHR => {
                let [pointer, value, layout, stride] = self.take(operands)?;
                let (pointer, value) = (self.accessed(pointer, &operands[4..])?, self.value(value)?);
                let access = self.matrix_access(&pointer, &value, layout, stride)?;
                self.note_write(&pointer)?;
                self.emit(Step::MatrixStore(access));
            }
            Op::CooperativeMatrixMulAddKHR => self.multiply_add(operands)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn fresh_result(&mut self) -> Result<Value> {
        let ty = self.result_type()?;
        Ok(Value { components: self.fresh_value(&ty)?.into(), ty, provenance: Default::default() })
    }

    fn matrix(&mut self, value: &Value) -> Result<Matrix> {
        let (shape, scalar) = self.shape_and_scalar(&value.ty)?;
        let key = (shape.role as u8, shape.rows, shape.columns);
        if !self.distributions.contains_key(&key) {
            self.spend(value.ty.length() * u64::from(self.options.subgroup_size))?;
            self.distributions.insert(key, Arc::new(Distribution::new(shape, self.options)));
        }
        let slots = value.components.iter().map(|component| component.slot).collect();
        Ok(Matrix { distribution: self.distributions[&key].clone(), scalar, slots })
    }

    fn matrix_access(&mut self, pointer: &Value, value: &Value, layout: Id, stride: Id) -> Result<Box<MatrixAccess>> {
        use StorageClass::{PhysicalStorageBuffer, StorageBuffer, Uniform, Workgroup};
        let matrix = self.matrix(value)?;
        let is_column_major =
            match u32::try_from(self.constant_value(layout)?).ok().and_then(CooperativeMatrixLayout::from_u32) {
                Some(CooperativeMatrixLayout::RowMajorKHR) => false,
                Some(CooperativeMatrixLayout::ColumnMajorKHR) => true,
                Some(other) => return Err(Error::unsupported(format_args!("the matrix layout {other:?}"))),
                None => return Err(self.damaged("has an unknown layout")),
            };
        let Kind::Pointer { class: StorageBuffer | Uniform | PhysicalStorageBuffer | Workgroup, pointee } =
            pointer.ty.kind
        else {
            return Err(self.damaged("needs a pointer into a buffer or shared memory"));
        };
        let stride_unit = match pointee.map(|id| self.ty(id)).transpose()? {
            Some(ty) if matches!(ty.vector_scalar(), Some(Scalar::Int(_) | Scalar::Float(_))) => ty.size,
            Some(_) => return Err(self.damaged("needs a pointer to a number or a vector")),
            // With an untyped pointer, the stride counts bytes.
            None => 1,
        };
        let (place, stride) = (self.place(pointer, 0, matrix.scalar)?, self.integer(stride)?.slot);
        Ok(Box::new(MatrixAccess { matrix, place, is_column_major, stride, stride_unit }))
    }

    fn multiply_add(&mut self, operands: &[u32]) -> Result<()> {
        let [a, b, c] = self.take(operands)?.map(|id| self.value(id));
        let (a, b, c, result) = (a?, b?, c?, self.fresh_result()?);
        let mask = operands.get(3).copied().unwrap_or(0);
        let flags = Flags::from_bits(mask)
            .ok_or_else(|| Error::unsupported(format_args!("the cooperative matrix operands {mask:#x}")))?;

        let (Shape { rows: m, columns: k, .. }, scalar) = self.shape_and_scalar(&a.ty)?;
        let (n, is_float) = (self.shape_and_scalar(&b.ty)?.0.columns, scalar.format().is_some());
        let mut term = |value: &Value, role, [rows, columns]: [u32; 2], signed| {
            let (shape, scalar) = self.shape_and_scalar(&value.ty)?;
            if shape != (Shape { role, rows, columns }) {
                Err(self.damaged("has matrices whose sizes or uses do not fit together"))
            } else if scalar.format().is_some() != is_float {
                Err(Error::unsupported("a multiply-add of both integer and float matrices"))
            } else if is_float && flags.contains(signed) {
                Err(self.damaged("marks a matrix of floats as signed"))
            } else {
                Ok(Term { matrix: self.matrix(value)?, is_signed: flags.contains(signed) })
            }
        };
        let product = MultiplyAdd {
            a: term(&a, Use::A, [m, k], Flags::MATRIX_A_SIGNED_COMPONENTS_KHR)?,
            b: term(&b, Use::B, [k, n], Flags::MATRIX_B_SIGNED_COMPONENTS_KHR)?,
            c: term(&c, Use::Accumulator, [m, n], Flags::MATRIX_C_SIGNED_COMPONENTS_KHR)?,
            result: term(&result, Use::Accumulator, [m, n], Flags::MATRIX_RESULT_SIGNED_COMPONENTS_KHR)?,
            saturates: flags.contains(Flags::SATURATING_ACCUMULATION_KHR),
        };
        if is_float && product.saturates {
            return Err(Error::unsupported("a saturating multiply-add of floats"));
        }
        self.emit(Step::MultiplyAdd(Box::new(product)));
        self.define(result.components.to_vec())
    }
}
