//! Building composites and taking them apart, which only moves scalars between lists.

use spirv::Op;

use super::expr::Exprs;
use super::types::{Class, Kind, TypeId};
use super::values::{Object, Operation};
use super::{Import, Result, limits};

impl Import<'_> {
    /// The type of a member or an element, and how many scalars come before it.
    #[inline]
    pub(super) fn part(&self, ty: TypeId, index: u32) -> Result<(TypeId, u32)> {
        self.resolved.part(ty, index).ok_or_else(|| self.invalid("names a part that the composite lacks"))
    }

    #[inline]
    pub(super) fn descend(&self, object: Object, indices: &[u32]) -> Result<Object> {
        indices.iter().try_fold(object, |object, &index| {
            self.part(object.ty, index).map(|(ty, skip)| Object { ty, start: object.start + skip })
        })
    }

    /// Gives an object's scalars a second name, under a type that holds the same scalars.
    #[inline(always)]
    pub(super) fn rename(&mut self, operation: Operation<'_>, object: Object) -> Result {
        self.expect_type(object.ty, operation.ty)?;
        self.define(operation.id, Object { ty: operation.ty, ..object })
    }

    pub(super) fn extract(&mut self, operation: Operation<'_>) -> Result {
        let [composite] = self.operands(operation)?;
        let composite = self.object(composite)?;
        if let Some((matrix, index)) = self.indexed_matrix(composite, &operation.operands[1..]) {
            return self.extract_element(operation, matrix, index);
        }
        self.rename(operation, self.descend(composite, &operation.operands[1..])?)
    }

    pub(super) fn insert(&mut self, operation: Operation<'_>) -> Result {
        let [part, composite] = self.operands(operation)?;
        let (part, composite) = (self.object(part)?, self.object_of(composite, operation.ty)?);
        let result = self.new_object(operation.ty);
        self.push_object(composite)?;
        if let Some((matrix, index)) = self.indexed_matrix(result, &operation.operands[2..]) {
            self.insert_element(matrix, index, part)?;
            return self.define(operation.id, result);
        }
        let place = self.descend(result, &operation.operands[2..])?;
        self.expect_type(part.ty, place.ty)?;
        let (start, count) = (part.start as usize, self.ty(part.ty).count as usize);
        self.state.values.scalars.copy_within(start..start + count, place.start as usize);
        self.define(operation.id, result)
    }

    pub(super) fn construct(&mut self, op: Op, operation: Operation<'_>) -> Result {
        let (ty, is_vector) = (operation.ty, matches!(self.ty(operation.ty).kind, Kind::Vector(_)));
        let count = self.ty(ty).count;
        if count > limits::SCALARS || self.resolved.part_count(ty) > limits::SCALARS {
            return Err(self.too_many_scalars());
        }
        // Reading an operand may push scalars, so all are read before the result starts.
        let mut parts = std::mem::take(&mut self.state.values.spare_objects);
        parts.clear();
        let length =
            if op == Op::CompositeConstruct { operation.operands.len() as u32 } else { self.resolved.part_count(ty) };
        self.spend(length as usize)?;
        for (index, &id) in (0..length).zip(operation.operands.iter().cycle()) {
            let part = if is_vector { self.object(id)? } else { self.object_of(id, self.part(ty, index)?.0)? };
            if is_vector && self.scalar_in(part.ty) != self.scalar_in(ty) {
                return Err(self.mismatch());
            }
            parts.push(part);
        }
        let result = self.new_object(ty);
        parts.iter().try_for_each(|&part| self.push_object(part))?;
        self.state.values.spare_objects = parts;
        if self.new_object(ty).start - result.start != count {
            return Err(self.mismatch());
        }
        self.define(operation.id, result)
    }

    pub(super) fn shuffle_vectors(&mut self, operation: Operation<'_>) -> Result {
        let [first, second] = self.operands(operation)?;
        let (first, second, picks) = (self.numbers(first)?, self.numbers(second)?, &operation.operands[2..]);
        if !(1..=4).contains(&picks.len()) {
            return Err(self.mismatch());
        }
        let pick = |&index: &u32| match index.checked_sub(first.count) {
            None => self.component(first, index),
            Some(index) if index < second.count => self.component(second, index),
            Some(_) => self.emit.build(first.scalar, |builder| builder.undef(first.scalar.ty())),
        };
        self.define_from(operation, &picks.iter().map(pick).collect::<Exprs<'_>>())
    }

    pub(super) fn extract_dynamic(&mut self, operation: Operation<'_>) -> Result {
        let [vector, index] = self.operands(operation)?;
        let (vector, index) = (self.numbers(vector)?, self.word(index)?);
        let choose = |other, at| index.equals(at).select(self.component(vector, at), other);
        self.define_from(operation, &[(1..vector.count).fold(self.component(vector, 0), choose)])
    }

    pub(super) fn insert_dynamic(&mut self, operation: Operation<'_>) -> Result {
        let [vector, new, index] = self.operands(operation)?;
        let (vector, new, index) = (self.numbers(vector)?, self.numbers(new)?, self.word(index)?);
        if new.scalar != vector.scalar {
            return Err(self.mismatch());
        }
        let choose = |at| index.equals(at).select(self.component(new, 0), self.component(vector, at));
        self.define_from(operation, &(0..vector.count).map(choose).collect::<Exprs<'_>>())
    }

    pub(super) fn select(&mut self, operation: Operation<'_>) -> Result {
        let ([condition, if_true, if_false], ty) = (self.operands(operation)?, operation.ty);
        let conditions = self.numbers_of(condition, Class::Bool)?;
        let (if_true, if_false, count) =
            (self.object_of(if_true, ty)?, self.object_of(if_false, ty)?, self.ty(ty).count);
        let result = self.new_object(ty);
        for index in 0..count {
            let condition = self.component(conditions, index.min(conditions.count - 1));
            let [a, b] = [if_true, if_false].map(|object| self.scalars(object)[index as usize]);
            let chosen = self.builder().select(condition.value, a, b);
            self.push(chosen);
        }
        self.spend(count as usize)?;
        self.define(operation.id, result)
    }
}
