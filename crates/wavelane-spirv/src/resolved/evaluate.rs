//! `OpSpecConstantOp`: takes composites apart, and applies [`super::arithmetic`] to each component.

use spirv::Op;

use super::arithmetic::{self, Refusal, Rounding};
use super::constants::misfit;
use super::{Constant, Kind, Number, Resolved, Scalar, TypeId, Value, limit, unsupported};
use crate::raw::Inst;
use crate::{Id, Result};

/// An insertion copies its composite's list of parts, so a small module could otherwise ask for gigabytes.
const MAX_CONSTANTS: usize = 1 << 22;

impl Resolved<'_> {
    /// The value of an `OpSpecConstantOp` whose result has the type `ty`.
    pub(super) fn evaluate(&mut self, inst: Inst<'_>, ty: TypeId) -> Result<Value> {
        let op = inst.enumerant(0, Op::from_u32)?;
        let operand = |resolved: &Self, id: Id| resolved.earlier_constant(inst, id).map(|found| resolved[found]);
        let result = match (op, inst.operands_from(1)) {
            (Op::CompositeExtract, &[whole, ref path @ ..]) => {
                path.iter().try_fold(operand(self, whole)?, |whole, &index| self.part_for(inst, whole, index))?
            }
            (Op::CompositeInsert, &[part, whole, ref path @ ..]) => {
                self.insert(inst, operand(self, part)?, operand(self, whole)?, path)?
            }
            (Op::VectorShuffle, &[a, b, ref picks @ ..]) if picks.len() == self.part_count(ty) as usize => {
                let (a, b) = (operand(self, a)?, operand(self, b)?);
                return self.build(inst, ty, |resolved, index, component| {
                    let pick = picks[index as usize];
                    let of_b = pick.checked_sub(resolved.part_count(a.ty));
                    let part = of_b.map_or(resolved.constant_part(a, pick), |pick| resolved.constant_part(b, pick));
                    Ok(part.unwrap_or(Constant { id: 0, ty: component, value: Value::Number(Number::UNDEFINED) }))
                });
            }
            (Op::Select, &[condition, a, b]) => {
                let operands = [operand(self, condition)?, operand(self, a)?, operand(self, b)?];
                if !matches!(self[operands[0].ty].kind, Kind::Vector(_)) {
                    self.select(inst, operands)?
                } else {
                    return self.build(inst, ty, |resolved, index, _| {
                        let [condition, a, b] = operands.map(|whole| resolved.part_for(inst, whole, index));
                        resolved.select(inst, [condition?, a?, b?])
                    });
                }
            }
            (Op::CooperativeMatrixLengthKHR, &[matrix]) if self.matrix_target.is_some() => {
                let matrix = self.cooperative_matrix(self.earlier_type(inst, matrix)?).ok_or_else(|| misfit(inst))?;
                let length = Number::new(matrix.fragment.length.into());
                return self.build_numbers(inst, ty, |_, _, _| Ok(length));
            }
            (Op::Bitcast, &[source]) => return self.bitcast(inst, operand(self, source)?, ty),
            (_, &[a]) => return self.componentwise(inst, op, [operand(self, a)?; 2], ty),
            (_, &[a, b]) => return self.componentwise(inst, op, [operand(self, a)?, operand(self, b)?], ty),
            _ => return Err(unsupported(inst, format_args!("Op{op:?} with these operands in OpSpecConstantOp"))),
        };
        if self.is_alike(result.ty, ty) { Ok(result.value) } else { Err(misfit(inst)) }
    }

    fn part_for(&self, user: Inst<'_>, whole: Constant, index: u32) -> Result<Constant> {
        if let (Some(matrix), Value::Number(word)) = (self.cooperative_matrix(whole.ty), whole.value) {
            let value = Value::Number(Number { bits: matrix.element_of(word.bits), ..word });
            return Ok(Constant { id: 0, ty: matrix.component, value });
        }
        self.constant_part(whole, index).ok_or_else(|| user.error("names a part that the composite lacks"))
    }

    /// A composite of the type `ty`. `part` is told the index and the type of each part.
    fn build(
        &mut self,
        inst: Inst<'_>,
        ty: TypeId,
        part: impl Fn(&Self, u32, TypeId) -> Result<Constant>,
    ) -> Result<Value> {
        let (first, length) = (self.constant_parts.len() as u32, self.part_count(ty));
        if self.constants.len() + length as usize > MAX_CONSTANTS {
            return Err(limit(inst, format_args!("the constants have more than {MAX_CONSTANTS} parts")));
        }
        for index in 0..length {
            let (wanted, _) = self.part(ty, index).ok_or_else(|| misfit(inst))?;
            let part = part(self, index, wanted)?;
            if !self.is_alike(part.ty, wanted) {
                return Err(misfit(inst));
            }
            let part = self.add_constant(part);
            self.constant_parts.push(part);
        }
        Ok(Value::Parts { first, length })
    }

    /// A scalar or a vector of the type `ty`. `number` is told the index and the type of each component.
    fn build_numbers(
        &mut self,
        inst: Inst<'_>,
        ty: TypeId,
        number: impl Fn(&Self, u32, Scalar) -> Result<Number>,
    ) -> Result<Value> {
        let scalar = self.scalar_for(inst, ty)?;
        let value = |resolved: &Self, index| {
            number(resolved, index, scalar).map(|it| Value::Number(Number { bits: scalar.truncate(it.bits), ..it }))
        };
        match self[ty].kind {
            Kind::Scalar(_) => value(self, 0),
            _ => self.build(inst, ty, |resolved, index, ty| Ok(Constant { id: 0, ty, value: value(resolved, index)? })),
        }
    }

    /// The scalar of a scalar or vector type.
    fn scalar_for(&self, user: Inst<'_>, ty: TypeId) -> Result<Scalar> {
        let component = if let Kind::Vector(components) = self[ty].kind { components.ty } else { ty };
        match self[component].kind {
            Kind::Scalar(scalar) => Ok(scalar),
            Kind::Pointer { .. } => Err(unsupported(user, "pointers in OpSpecConstantOp")),
            _ => self.check_layout(component).and(Err(misfit(user))),
        }
    }

    fn component(&self, user: Inst<'_>, whole: Constant, index: u32) -> Result<Number> {
        let is_scalar = matches!(self[whole.ty].kind, Kind::Scalar(_));
        self.number(if is_scalar { whole } else { self.part_for(user, whole, index)? })
    }

    fn insert(&mut self, inst: Inst<'_>, mut new: Constant, mut whole: Constant, path: &[u32]) -> Result<Constant> {
        let mut levels = Vec::new();
        for &index in path {
            if self.cooperative_matrix(whole.ty).is_some() {
                return Err(unsupported(inst, "inserting into a cooperative matrix in OpSpecConstantOp"));
            }
            levels.push((whole, index));
            whole = self.part_for(inst, whole, index)?;
        }
        for (whole, at) in levels.into_iter().rev() {
            let part =
                |resolved: &Self, index, _| if index == at { Ok(new) } else { resolved.part_for(inst, whole, index) };
            new = Constant { id: 0, ty: whole.ty, value: self.build(inst, whole.ty, part)? };
        }
        Ok(new)
    }

    fn select(&self, inst: Inst<'_>, [condition, a, b]: [Constant; 3]) -> Result<Constant> {
        if self[condition.ty].kind != Kind::Scalar(Scalar::Bool) || !self.is_alike(a.ty, b.ty) {
            return Err(misfit(inst));
        }
        let condition = self.number(condition)?;
        let chosen = if condition.bits != 0 { a } else { b };
        let value = match chosen.value {
            _ if condition.is_defined => chosen.value,
            Value::Number(number) => Value::Number(Number { is_defined: false, ..number }),
            Value::Parts { .. } | Value::Unknown(_) => Value::Number(Number::UNDEFINED),
        };
        Ok(Constant { value, ..chosen })
    }

    fn bitcast(&mut self, inst: Inst<'_>, source: Constant, ty: TypeId) -> Result<Value> {
        let (from, to) = (self.scalar_for(inst, source.ty)?.bits(), self.scalar_for(inst, ty)?.bits());
        let total =
            |bits: u32, ty: TypeId| bits.checked_mul(self[ty].count).filter(|_| bits >= 8 && bits.is_power_of_two());
        if total(from, source.ty).is_none_or(|bits| total(to, ty) != Some(bits)) {
            return Err(misfit(inst));
        }
        self.build_numbers(inst, ty, |resolved, index, _| {
            let mut result = Number::new(0);
            for at in (0..to).step_by(from as usize) {
                let position = index * to + at;
                let piece = resolved.component(inst, source, position / from)?;
                result.bits |= piece.bits >> (position % from) << at;
                result.is_defined &= piece.is_defined;
            }
            Ok(result)
        })
    }

    /// An operation of one operand gets it twice.
    fn componentwise(&mut self, inst: Inst<'_>, op: Op, [a, b]: [Constant; 2], ty: TypeId) -> Result<Value> {
        let types = [self.scalar_for(inst, a.ty)?, self.scalar_for(inst, b.ty)?];
        if self[a.ty].count != self[ty].count || self[b.ty].count != self[ty].count {
            return Err(misfit(inst));
        }
        let rounding = Rounding::of(self.module, inst.id());
        self.build_numbers(inst, ty, |resolved, index, to| {
            let (a, b) = (resolved.component(inst, a, index)?, resolved.component(inst, b, index)?);
            match arithmetic::apply(op, types, to, [a.bits, b.bits], rounding) {
                Ok(result) => Ok(Number { is_defined: result.is_defined && a.is_defined && b.is_defined, ..result }),
                Err(Refusal::Types) => Err(misfit(inst)),
                Err(Refusal::Operation) => Err(unsupported(inst, format_args!("Op{op:?} in OpSpecConstantOp"))),
            }
        })
    }
}
