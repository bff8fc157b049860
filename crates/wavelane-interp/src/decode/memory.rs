//! Pointers, loads, stores and atomics.

use std::rc::Rc;

use spirv::{Decoration, GlslStd450Op as Glsl, MemoryAccess, Op, StorageClass};
use wavelane_spirv::Id;

use super::types::{Kind, Layout, MatrixLayout, Type};
use super::{Component, Decoder, Provenance, Result, Value};
use crate::arithmetic::{self, Operation};
use crate::pointer::{self, Pointer, Region};
use crate::scalar::Scalar;
use crate::step::{Atomic, Place, RESERVED_SLOTS, Slot, Step, ZERO};

/// A pointer on its way down an access chain.
#[derive(Clone, Copy)]
struct Cursor {
    pointer: Component,
    class: StorageClass,
    layout: Layout,
}

impl Cursor {
    fn physical(self) -> bool {
        self.class == StorageClass::PhysicalStorageBuffer
    }
}

fn atomic_update(op: Op) -> Option<Operation> {
    Some(match op {
        Op::AtomicStore | Op::AtomicExchange => arithmetic::REPLACE,
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => arithmetic::REPLACE_IF_EQUAL,
        Op::AtomicIAdd | Op::AtomicIIncrement => Op::IAdd.into(),
        Op::AtomicISub | Op::AtomicIDecrement => Op::ISub.into(),
        Op::AtomicSMin => Glsl::SMin.into(),
        Op::AtomicUMin => Glsl::UMin.into(),
        Op::AtomicSMax => Glsl::SMax.into(),
        Op::AtomicUMax => Glsl::UMax.into(),
        Op::AtomicAnd => Op::BitwiseAnd.into(),
        Op::AtomicOr => Op::BitwiseOr.into(),
        Op::AtomicXor => Op::BitwiseXor.into(),
        Op::AtomicFAddEXT => Op::FAdd.into(),
        Op::AtomicFMinEXT => Glsl::NMin.into(),
        Op::AtomicFMaxEXT => Glsl::NMax.into(),
        _ => return None,
    })
}

impl Decoder<'_> {
    /// Returns whether the instruction is of this family.
    pub(super) fn memory(&mut self, op: Op, operands: &[u32]) -> Result<bool> {
        match op {
            Op::Variable if let Some(table) = self.table(self.inst.id())? => {
                let pointer = self.constant(Scalar::Pointer, table.pack());
                self.define(vec![pointer])?;
            }
            Op::Variable => {
                let first = self.allocate(&*self.variable_type(self.inst)?)?;
                let pointer =
                    self.constant(Scalar::Pointer, Pointer { region: Region::Locals, offset: first.into() }.pack());
                self.define(vec![pointer])?;
                self.initialize(self.inst, first)?;
            }
            Op::Load => {
                let pointer = self.accessed(self.take::<1>(operands)?[0], &operands[1..])?;
                let value = self.load(&pointer, &*self.result_type()?)?;
                let is_volatile = pointer.provenance.is_volatile && matches!(self.result_type()?.kind, Kind::Opaque(_));
                self.define_with(value, Provenance { is_volatile, ..Provenance::default() })?;
            }
            // A constant table already holds the only value that is ever stored to it.
            Op::Store if self.table(self.take::<1>(operands)?[0])?.is_some() => {}
            Op::Store => {
                let [pointer, value] = self.take(operands)?;
                let (pointer, value) = (self.accessed(pointer, &operands[2..])?, self.value(value)?);
                self.store(&pointer, &value.ty, &value.components)?;
            }
            Op::CopyMemory => {
                let [target, source] = self.take(operands)?;
                let (target, source) = (self.value(target)?, self.value(source)?);
                let ty = self.pointee(&source.ty).or_else(|_| self.pointee(&target.ty))?;
                let value = self.load(&source, &ty)?;
                self.store(&target, &ty, &value)?;
            }
            Op::AccessChain | Op::InBoundsAccessChain => self.access_chain(None, false, operands)?,
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => self.access_chain(None, true, operands)?,
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => {
                self.access_chain(Some(self.take::<1>(operands)?[0]), false, &operands[1..])?;
            }
            Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => {
                self.access_chain(Some(self.take::<1>(operands)?[0]), true, &operands[1..])?;
            }
            Op::ArrayLength => self.array_length(None, operands)?,
            Op::UntypedArrayLengthKHR => self.array_length(Some(self.take::<1>(operands)?[0]), &operands[1..])?,
            Op::PtrDiff => self.pointer_difference(operands)?,
            Op::ControlBarrier => self.barrier(self.take(operands)?)?,
            Op::MemoryBarrier => self.fence(self.take(operands)?)?,
            _ if op == Op::AtomicLoad || atomic_update(op).is_some() => self.atomic(op, operands)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn pointee(&self, pointer: &Type) -> Result<Rc<Type>> {
        match pointer.kind {
            Kind::Pointer { pointee: Some(pointee), .. } => self.ty(pointee),
            _ => Err(self.mismatch()),
        }
    }

    /// The type that an untyped instruction names, or else the pointer's own.
    fn viewed_as(&self, pointer: &Value, named: Option<Id>) -> Result<Rc<Type>> {
        named.map_or_else(|| self.pointee(&pointer.ty), |id| self.ty(id))
    }

    fn cursor(&self, pointer: &Value) -> Result<Cursor> {
        let Kind::Pointer { class, .. } = pointer.ty.kind else { return Err(self.mismatch()) };
        let local = matches!(class, StorageClass::Function | StorageClass::Private | StorageClass::Input);
        let layout = if local { Layout::Components } else { Layout::Bytes(pointer.provenance.matrix) };
        Ok(Cursor { pointer: pointer.components[0], class, layout })
    }

    fn places(&mut self, pointer: &Value, ty: &Type) -> Result<Vec<Place>> {
        let cursor = self.cursor(pointer)?;
        // A local variable is held as scalars, so the access's type must match it. Other memory is bytes, which any
        // type can view.
        if let (Layout::Components, Ok(pointee)) = (cursor.layout, self.pointee(&pointer.ty))
            && pointee.id != ty.id
            && self.scalars(&pointee)? != self.scalars(ty)?
        {
            return Err(self.mismatch());
        }
        self.require_layout(cursor, ty)?;
        self.flatten(ty, cursor.layout)?
            .into_iter()
            .map(|(offset, scalar)| self.place(pointer, offset, scalar))
            .collect()
    }

    pub(super) fn place(&self, pointer: &Value, offset: u64, scalar: Scalar) -> Result<Place> {
        let (cursor, volatile) = (self.cursor(pointer)?, pointer.provenance.is_volatile && !self.has_vulkan_model());
        let offset = u32::try_from(offset).map_err(|_| self.damaged("reaches over more than 4 GiB"))?;
        Ok(Place { pointer: cursor.pointer.slot, physical: cursor.physical(), offset, scalar, volatile })
    }

    fn require_layout(&self, cursor: Cursor, ty: &Type) -> Result<()> {
        if ty.holds_cooperative && matches!(cursor.layout, Layout::Bytes(_)) {
            return Err(self.damaged("uses a cooperative matrix outside the Function and Private storage classes"));
        }
        Ok(())
    }

    /// The pointer of a load or a store, given the memory operands that follow.
    pub(super) fn accessed(&mut self, pointer: Id, memory_operands: &[u32]) -> Result<Value> {
        let mut pointer = self.value(pointer)?;
        pointer.provenance.is_volatile |=
            memory_operands.first().is_some_and(|mask| mask & MemoryAccess::VOLATILE.bits() != 0);
        Ok(pointer)
    }

    pub(super) fn note_write(&mut self, pointer: &Value) -> Result<()> {
        use StorageClass::{Function, Image, Input, Private, Workgroup};
        match pointer.provenance.binding {
            Some(binding) => drop(self.writes.bindings.insert(binding)),
            None => {
                self.writes.anywhere |=
                    !matches!(self.cursor(pointer)?.class, Function | Private | Input | Workgroup | Image)
            }
        }
        Ok(())
    }

    /// The slot that a place names, if it is a fixed part of a variable.
    fn local_slot(&self, place: Place) -> Option<Slot> {
        let pointer = Pointer::unpack(self.code.constants[place.pointer as usize].filter(|_| !place.physical)?);
        let slot = usize::try_from(pointer.offset + i64::from(place.offset)).ok()?;
        (pointer.region == Region::Locals && (RESERVED_SLOTS..self.code.constants.len()).contains(&slot))
            .then_some(slot as Slot)
    }

    pub(super) fn load(&mut self, pointer: &Value, ty: &Type) -> Result<Vec<Component>> {
        if let Cursor { class: StorageClass::UniformConstant, pointer, .. } = self.cursor(pointer)? {
            return self.load_resource(pointer, ty);
        }
        let places = self.places(pointer, ty)?;
        let loads = places.into_iter().map(|place| match self.local_slot(place) {
            Some(value) => self.produce(place.scalar, |result| Step::Copy { result, value }),
            None => self.produce(place.scalar, |result| Step::Load { result, place }),
        });
        Ok(loads.collect())
    }

    pub(super) fn store(&mut self, pointer: &Value, ty: &Type, value: &[Component]) -> Result<()> {
        self.note_write(pointer)?;
        for (place, value) in self.places(pointer, ty)?.into_iter().zip(value.iter().map(|component| component.slot)) {
            self.emit(match self.local_slot(place) {
                Some(result) => Step::Copy { result, value },
                None => Step::Store { value, place },
            });
        }
        Ok(())
    }

    fn advance(&mut self, cursor: &mut Cursor, operation: Operation, index: Component, stride: u64, length: u64) {
        let operation = if cursor.physical() { pointer::ADVANCE_ADDRESS } else { operation };
        let [stride, length] = [stride, length].map(|value| self.constant(Scalar::U64, value));
        cursor.pointer = self.compute(operation, Scalar::Pointer, &[index, cursor.pointer, stride, length]);
    }

    /// The distance between the neighbours that a pointer steps over.
    fn pointer_stride(&self, pointer: &Value, pointee: &Type) -> Result<u64> {
        let cursor = self.cursor(pointer)?;
        if cursor.class == StorageClass::Workgroup
            && let Some(stride) = self.shared_stride(pointee)?
        {
            return Ok(stride);
        }
        Ok(match (cursor.layout, self.module.decoration(pointer.ty.id, Decoration::ArrayStride)) {
            (Layout::Components, _) => pointee.components,
            (_, declared) => declared.map_or(pointee.natural_stride(), u64::from),
        })
    }

    fn access_chain(&mut self, base_type: Option<Id>, steps_over: bool, operands: &[u32]) -> Result<()> {
        let base = self.value(self.take::<1>(operands)?[0])?;
        let (mut cursor, mut ty) = (self.cursor(&base)?, self.viewed_as(&base, base_type)?);
        self.require_layout(cursor, &ty)?;
        let mut is_volatile = base.provenance.is_volatile;
        for (position, &id) in operands[1..].iter().enumerate() {
            let mut index = self.integer(id)?;
            if steps_over && position == 0 {
                self.advance(&mut cursor, pointer::ADVANCE, index, self.pointer_stride(&base, &ty)?, 0);
            } else if let Some((element, stride)) = ty.element(cursor.layout) {
                // An index past its array is not checked inside a buffer. Every GPU then accesses what follows, and
                // real kernels rely on that.
                let (operation, length) = match cursor.class {
                    StorageClass::Uniform | StorageClass::StorageBuffer if !self.buffer_arrays.contains(&ty.id) => {
                        (pointer::ADVANCE, 0)
                    }
                    StorageClass::Uniform | StorageClass::StorageBuffer => (pointer::PICK_BUFFER, ty.length()),
                    _ => (pointer::ADVANCE, ty.length()),
                };
                // In an array of buffers, naga clamps the index when it accesses a buffer, but not when it asks for
                // that buffer's length.
                if self.is_from_webgpu && self.buffer_arrays.contains(&ty.id) && length != 0 {
                    index = self.with(Glsl::UMin, index, length - 1);
                }
                let stride = if cursor.class == StorageClass::UniformConstant { 1 } else { stride };
                self.advance(&mut cursor, operation, index, stride, length);
                ty = element.clone();
            } else {
                let index = self.constant_value(id)?;
                is_volatile |= self.module.has_member_decoration(ty.id, index as u32, Decoration::Volatile);
                let member = ty.child(index, cursor.layout);
                let (member, offset, layout) = member.ok_or_else(|| self.damaged("has an index outside its struct"))?;
                if offset != 0 {
                    let one = self.uint(1u32);
                    self.advance(&mut cursor, pointer::ADVANCE, one, offset, 0);
                }
                (ty, cursor.layout) = (member.clone(), layout);
            }
        }
        let matrix = if let Layout::Bytes(matrix) = cursor.layout { matrix } else { MatrixLayout::default() };
        self.define_with(vec![cursor.pointer], Provenance { matrix, is_volatile, ..base.provenance })
    }

    fn array_length(&mut self, structure: Option<Id>, operands: &[u32]) -> Result<()> {
        let [base, member] = self.take(operands)?;
        let base = self.value(base)?;
        let (mut cursor, ty) = (self.cursor(&base)?, self.viewed_as(&base, structure)?);
        let (array, offset, layout) = ty.child(member.into(), cursor.layout).ok_or_else(|| self.mismatch())?;
        let (_, stride) = array.element(layout).ok_or_else(|| self.mismatch())?;
        let one = self.uint(1u32);
        self.advance(&mut cursor, pointer::ADVANCE, one, offset, 0);
        let bytes = self.produce(Scalar::U64, |result| Step::BytesLeft { result, pointer: cursor.pointer.slot });
        let length = self.with(Op::UDiv, bytes, stride);
        let length = self.compute(Op::UConvert, Scalar::Int(self.result_scalar()?.bits()), &[length]);
        self.define(vec![length])
    }

    fn pointer_difference(&mut self, operands: &[u32]) -> Result<()> {
        let [first, second] = self.take(operands)?;
        let (first, second) = (self.value(first)?, self.scalar(second)?);
        let cursor = self.cursor(&first)?;
        let bytes =
            self.op(if cursor.physical() { Op::ISub.into() } else { pointer::DISTANCE }, &[cursor.pointer, second]);
        let stride = self.pointee(&first.ty).map_or(Ok(1), |pointee| self.pointer_stride(&first, &pointee))?;
        let elements = self.with(Op::SDiv, bytes, stride);
        let elements = self.compute(Op::SConvert, Scalar::Int(self.result_scalar()?.bits()), &[elements]);
        self.define(vec![elements])
    }

    fn atomic(&mut self, op: Op, operands: &[u32]) -> Result<()> {
        let pointer = self.value(self.take::<3>(operands)?[0])?;
        let ty = if op == Op::AtomicStore { self.value(self.take::<4>(operands)?[3])?.ty } else { self.result_type()? };
        let has_two_semantics = matches!(op, Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak);
        self.check_types(op, operands.get(3 + usize::from(has_two_semantics)..).unwrap_or_default())?;
        if ty.vector_scalar().is_none_or(|scalar| scalar == Scalar::Bool) {
            return Err(self.mismatch());
        }
        let (update, reads) = (atomic_update(op), op != Op::AtomicStore);
        let semantics = self.semantics(operands[1], operands[2])?;
        let unequal =
            if has_two_semantics { Some(self.semantics(operands[1], self.take::<4>(operands)?[3])?) } else { None };
        if update.is_some() {
            self.note_write(&pointer)?;
        }
        let mut results = Vec::new();
        for (index, place) in self.places(&pointer, &ty)?.into_iter().enumerate() {
            let mut part = |id| self.components(id)?.get(index).map(|part| part.slot).ok_or_else(|| self.mismatch());
            let operands = match operands[3..] {
                [_, value, expected] => [part(expected)?, part(value)?],
                [value] => [part(value)?, ZERO],
                _ => [self.uint(1u32).slot, ZERO],
            };
            let atomic = Box::new(Atomic { update, operands, reads, semantics, unequal });
            results.push(self.produce(place.scalar, |result| Step::Atomic { result, place, atomic }));
        }
        if op == Op::AtomicStore { Ok(()) } else { self.define(results) }
    }
}
