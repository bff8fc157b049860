//! What each id stands for, and the checked ways to read operands and define results.

use wavelane_spirv::Id;

use super::cooperative::ElementPointer;
use super::dominance::Node;
use super::expr::{Expr, Exprs};
use super::images::Texel;
use super::pointers::Pointer;
use super::types::{Class, Kind, Leaf, MatrixLayout, Scalar, TypeId};
use super::{Error, Import, Result};
use crate::{Ty, Value, Variable};

/// A SPIR-V value: a run of [`Values::scalars`], which always have the types that `ty` lists.
#[derive(Clone, Copy, Debug)]
pub(super) struct Object {
    pub ty: TypeId,
    pub start: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Entry {
    /// Constants and shared variables stay so until their first use.
    Missing,
    Type(TypeId),
    Object(Object),
    /// An index into [`Values::pointers`].
    Pointer(u32),
    /// A declaration that is an error only if it is used: an index into [`Values::refusals`].
    Refused(u32),
}

#[derive(Debug, Default)]
pub(super) struct Values {
    /// By id, with the block that defines it.
    entries: Vec<(Entry, Node)>,
    pub scalars: Vec<Value>,
    pub pointers: Vec<Pointer>,
    pub elements: Vec<ElementPointer>,
    pub texels: Vec<Texel>,
    refusals: Vec<Error>,
    pub spare_leaves: Vec<Vec<Leaf>>,
    pub spare_objects: Vec<Object>,
    pub spare_bits: Vec<u64>,
}

impl Values {
    pub fn reset(&mut self, bound: u32) {
        self.entries.clear();
        self.entries.resize(bound as usize, (Entry::Missing, Node::ROOT));
        self.scalars.clear();
        self.pointers.clear();
        self.elements.clear();
        self.texels.clear();
        self.refusals.clear();
    }

    #[inline]
    pub fn entry(&self, id: Id) -> Entry {
        self.entries.get(id as usize).map_or(Entry::Missing, |entry| entry.0)
    }

    #[inline]
    pub fn set_global(&mut self, id: Id, entry: Entry) {
        self.entries[id as usize] = (entry, Node::ROOT);
    }

    pub fn refuse(&mut self, id: Id, error: Error) {
        self.set_global(id, Entry::Refused(self.refusals.len() as u32));
        self.refusals.push(error);
    }

    #[inline]
    pub fn add_pointer(&mut self, pointer: Pointer) -> Entry {
        self.pointers.push(pointer);
        Entry::Pointer(self.pointers.len() as u32 - 1)
    }
}

/// An instruction that has a result, or the inner part of an `OpExtInst`.
#[derive(Clone, Copy)]
pub(super) struct Operation<'a> {
    pub id: Id,
    pub ty: TypeId,
    pub operands: &'a [u32],
}

/// An operand that is a scalar, a vector or a matrix.
#[derive(Clone, Copy)]
pub(super) struct Numbers {
    pub object: Object,
    pub scalar: Scalar,
    pub count: u32,
}

impl<'a> Import<'a> {
    /// What `id` stands for here.
    #[inline(always)]
    pub(super) fn entry(&mut self, id: Id) -> Result<Entry> {
        match self.state.values.entries.get(id as usize) {
            Some(&(Entry::Missing, _)) | None => self.first_use(id),
            Some(&(entry, node)) if self.state.dominance.dominates_here(node) => Ok(entry),
            Some(_) => Err(self.misuse(id, Entry::Missing, "a value")),
        }
    }

    #[cold]
    pub(super) fn misuse(&self, id: Id, entry: Entry, wanted: &str) -> Error {
        match entry {
            Entry::Refused(index) => self.state.values.refusals[index as usize].clone(),
            Entry::Missing if let Some(error) = self.module.unknown_definition(id) => error.into(),
            Entry::Missing => self.invalid(format_args!("uses %{id}, which is not defined as {wanted} on every path")),
            _ => self.invalid(format_args!("uses %{id} as {wanted}")),
        }
    }

    #[inline(always)]
    pub(super) fn object(&mut self, id: Id) -> Result<Object> {
        match self.entry(id)? {
            Entry::Object(object) => Ok(object),
            Entry::Pointer(index) => self.pointer_as_object(self.state.values.pointers[index as usize]),
            other => Err(self.misuse(id, other, "a value")),
        }
    }

    /// An operand that must have the type `ty`.
    #[inline]
    pub(super) fn object_of(&mut self, id: Id, ty: TypeId) -> Result<Object> {
        let object = self.object(id)?;
        self.expect_type(object.ty, ty)?;
        Ok(object)
    }

    #[inline]
    pub(super) fn scalars(&self, object: Object) -> &[Value] {
        &self.state.values.scalars[object.start as usize..][..self.ty(object.ty).count as usize]
    }

    #[inline(always)]
    pub(super) fn numbers(&mut self, id: Id) -> Result<Numbers> {
        let object = self.object(id)?;
        Ok(Numbers { object, scalar: self.scalar_of(object.ty)?, count: self.ty(object.ty).count })
    }

    #[inline(always)]
    pub(super) fn numbers_of(&mut self, id: Id, class: Class) -> Result<Numbers> {
        let numbers = self.numbers(id)?;
        if numbers.scalar.class() == class { Ok(numbers) } else { Err(self.wrong_class(numbers.scalar)) }
    }

    #[inline]
    pub(super) fn component(&self, numbers: Numbers, index: u32) -> Expr<'a> {
        self.emit.wrap(numbers.scalar, self.state.values.scalars[(numbers.object.start + index) as usize])
    }

    pub(super) fn components(&self, numbers: Numbers) -> Exprs<'a> {
        (0..numbers.count).map(|index| self.component(numbers, index)).collect()
    }

    pub(super) fn vector(&mut self, id: Id, class: Class) -> Result<Exprs<'a>> {
        self.numbers_of(id, class).map(|numbers| self.components(numbers))
    }

    /// The first `N` operands, which must be alike in type.
    #[inline]
    pub(super) fn alike<const N: usize>(&mut self, operation: Operation<'_>, class: Class) -> Result<[Numbers; N]> {
        let ids: [Id; N] = self.operands(operation)?;
        let mut all = [self.numbers_of(ids[0], class)?; N];
        for index in 1..N {
            all[index] = self.numbers(ids[index])?;
            if (all[index].scalar, all[index].count) != (all[0].scalar, all[0].count) {
                return Err(self.mismatch());
            }
        }
        Ok(all)
    }

    pub(super) fn vectors<const N: usize>(&mut self, operation: Operation<'_>, class: Class) -> Result<[Exprs<'a>; N]> {
        Ok(self.alike(operation, class)?.map(|numbers| self.components(numbers)))
    }

    #[inline(always)]
    pub(super) fn scalar(&mut self, id: Id, class: Class) -> Result<Expr<'a>> {
        let numbers = self.numbers_of(id, class)?;
        if numbers.count == 1 { Ok(self.component(numbers, 0)) } else { Err(self.mismatch()) }
    }

    /// An unsigned integer of any width, as a word.
    pub(super) fn word(&mut self, id: Id) -> Result<Expr<'a>> {
        Ok(self.scalar(id, Class::Int)?.resize(false, Scalar::I32))
    }

    pub(super) fn constant_operand(&mut self, id: Id) -> Result<u64> {
        if let Some(bits) = self.module.constant(id) {
            return Ok(bits);
        }
        let constant = self.scalar(id, Class::Int)?.as_constant();
        constant.ok_or_else(|| self.invalid(format_args!("needs %{id} to be a constant")))
    }

    #[inline]
    pub(super) fn operands<const N: usize>(&self, operation: Operation<'_>) -> Result<[u32; N]> {
        operation.operands.first_chunk().copied().ok_or_else(|| self.invalid("has too few operands"))
    }

    #[inline]
    pub(super) fn scalar_of(&self, ty: TypeId) -> Result<Scalar> {
        self.scalar_in(ty).ok_or_else(|| self.mismatch())
    }

    /// An object whose scalars are still to be pushed.
    #[inline]
    pub(super) fn new_object(&self, ty: TypeId) -> Object {
        Object { ty, start: self.state.values.scalars.len() as u32 }
    }

    #[inline]
    pub(super) fn push(&mut self, value: Value) {
        self.state.values.scalars.push(value);
    }

    pub(super) fn push_object(&mut self, object: Object) -> Result {
        let (start, count) = (object.start as usize, self.ty(object.ty).count as usize);
        self.state.values.scalars.extend_from_within(start..start + count);
        self.spend(count)
    }

    #[inline]
    pub(super) fn define_entry(&mut self, id: Id, entry: Entry) {
        self.state.values.entries[id as usize] = (entry, self.state.dominance.here());
    }

    #[inline(always)]
    pub(super) fn define(&mut self, id: Id, object: Object) -> Result {
        self.define_entry(id, Entry::Object(object));
        if self.options.trace { self.record(id, object) } else { Ok(()) }
    }

    pub(super) fn define_any(&mut self, id: Id, entry: Entry) -> Result {
        if let Entry::Object(object) = entry {
            return self.define(id, object);
        }
        self.define_entry(id, entry);
        Ok(())
    }

    #[cold]
    fn record(&mut self, id: Id, object: Object) -> Result {
        self.spend(self.scalars(object).len())?;
        for &value in self.scalars(object) {
            super::trace::probe(&mut self.builder(), id, value);
        }
        Ok(())
    }

    /// Makes an object of scalars, which must be those that `ty` lists.
    pub(super) fn collect(&mut self, ty: TypeId, items: &[Expr<'a>]) -> Result<Object> {
        let object = self.new_object(ty);
        let fits = match self.scalar_in(ty) {
            Some(scalar) => items.iter().all(|item| item.scalar == scalar),
            None => {
                let leaves = self.leaves(ty, MatrixLayout::default())?;
                let fits = leaves.iter().zip(items).all(|(leaf, item)| leaf.scalar == item.scalar);
                self.recycle(leaves);
                fits
            }
        };
        if !fits || items.len() != self.ty(ty).count as usize {
            return Err(self.mismatch());
        }
        self.state.values.scalars.extend(items.iter().map(|item| item.value));
        Ok(object)
    }

    pub(super) fn define_from(&mut self, operation: Operation<'_>, items: &[Expr<'a>]) -> Result {
        let object = self.collect(operation.ty, items)?;
        self.pack_halves(object, items.first().map(|item| item.scalar));
        self.define(operation.id, object)
    }

    /// Defines a result one component at a time, from operands that are alike in type.
    #[inline]
    pub(super) fn map<const N: usize>(
        &mut self,
        operation: Operation<'_>,
        class: Class,
        f: impl Fn([Expr<'a>; N]) -> Expr<'a>,
    ) -> Result {
        self.map_alike(operation, class, &f)
    }

    #[inline(always)]
    fn map_alike<const N: usize>(
        &mut self,
        operation: Operation<'_>,
        class: Class,
        f: &dyn Fn([Expr<'a>; N]) -> Expr<'a>,
    ) -> Result {
        let operands = self.alike(operation, class)?;
        self.map_over(operation, operands, f)
    }

    #[inline]
    pub(super) fn map_over<const N: usize>(
        &mut self,
        operation: Operation<'_>,
        operands: [Numbers; N],
        f: &dyn Fn([Expr<'a>; N]) -> Expr<'a>,
    ) -> Result {
        let (object, scalar) = (self.new_object(operation.ty), self.scalar_in(operation.ty));
        let count = self.ty(operation.ty).count;
        if operands.iter().any(|operand| operand.count != count) {
            return Err(self.mismatch());
        }
        for index in 0..count {
            let result = f(std::array::from_fn(|operand| self.component(operands[operand], index)));
            if Some(result.scalar) != scalar {
                return Err(self.mismatch());
            }
            self.push(result.value);
        }
        self.pack_halves(object, scalar);
        self.define(operation.id, object)
    }

    /// Has the components of the latest object worked on in pairs, if they are halves.
    #[inline]
    fn pack_halves(&mut self, object: Object, scalar: Option<Scalar>) {
        if scalar == Some(Scalar::F16) {
            for pair in self.state.values.scalars[object.start as usize..].as_chunks_mut().0 {
                *pair = self.emit.builder().pair_components(*pair);
            }
        }
    }

    /// Declares one variable for each scalar of a type, and gives the first.
    pub(super) fn declare_variables(&mut self, ty: TypeId) -> Result<Variable> {
        if let (Kind::Scalar(_) | Kind::Vector(_), Some(scalar)) = (self.ty(ty).kind, self.scalar_in(ty)) {
            return Ok(self.builder().variables(scalar.ty(), self.ty(ty).count));
        }
        let leaves = self.leaves(ty, MatrixLayout::default())?;
        let mut builder = self.builder();
        let first = builder.variables(Ty::W1, 0);
        for leaf in &leaves {
            builder.variable(leaf.scalar.ty());
        }
        self.recycle(leaves);
        Ok(first)
    }

    #[inline]
    pub(super) fn read_variables(&mut self, first: Variable, ty: TypeId) -> Object {
        let (object, count) = (self.new_object(ty), self.ty(ty).count);
        let mut builder = self.builder();
        self.state.values.scalars.extend((0..count).map(|index| builder.read(first.offset(index))));
        self.work += count as usize;
        object
    }

    #[inline]
    pub(super) fn write_variables(&mut self, first: Variable, object: Object) {
        let (mut builder, scalars) = (self.builder(), self.scalars(object));
        (0..).zip(scalars).for_each(|(index, &value)| builder.write(first.offset(index), value));
        self.work += scalars.len();
    }
}
