//! Pointers, which are followed while compiling. One becomes a number only if it is stored, chosen or compared.

use spirv::{BuiltIn, Op, StorageClass};
use wavelane_spirv::Id;

use super::expr::Expr;
use super::images::Handle;
use super::types::{Class, Kind, MatrixLayout, Scalar, TypeId};
use super::values::{Entry, Object, Operation};
use super::{Import, Result};
use crate::passes::SharedVariable;
use crate::{Address, Coherence, Slot, Space, Value, Variable};

/// What a pointer into shared memory has added to it as a number, so that address 0 is not null.
const SHARED_BIAS: u32 = 16;
const LARGEST_IMM: u64 = 1 << 30;

#[derive(Clone, Copy, Debug)]
pub(super) struct Pointer {
    /// The pointer's own type.
    pub ty: TypeId,
    pub pointee: TypeId,
    pub root: Root,
    /// The part of the distance from the root that is not constant: an unsigned word, or for checked accesses a
    /// signed pair.
    pub offset: Option<Value>,
    /// The part that is constant. It counts bytes, or scalars where the root has no bytes.
    pub imm: i64,
    /// A power of two that divides the root's address plus `offset`.
    pub align: u8,
    pub layout: MatrixLayout,
    pub coherence: Coherence,
    /// In shared memory, the variable that it points into, if that is known.
    pub variable: Option<SharedVariable>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Root {
    /// A local that is only ever indexed by constants, by its first scalar.
    Variables(Variable),
    BuiltIn(BuiltIn),
    Slot(Slot),
    /// An element of a cooperative matrix, by its index in [`super::values::Values::elements`].
    Element(u32),
    /// The kernel's constant data.
    Table,
    PushConstants,
    Shared,
    /// An array of buffers, by its index among the bindings.
    Buffers(u32),
    /// A buffer's address, and the low word of its size. It is smaller than 4 GiB.
    Buffer {
        base: Value,
        size: Option<Value>,
        /// Which descriptor it is, if checked pointers may become values.
        name: Option<Value>,
    },
    /// Any address in global memory.
    Address(Value),
    /// An array of images or samplers, by its index among the resources.
    Resources(u16),
    /// An image, a sampler or both. This stands for the pointer and for what is loaded from it.
    Resource {
        image: Option<Handle>,
        sampler: Option<Handle>,
    },
    /// A texel for atomics, by its index in [`super::values::Values::texels`].
    Texel(u32),
}

impl Pointer {
    pub fn new(ty: TypeId, pointee: TypeId, root: Root) -> Self {
        let align = match root {
            Root::Shared | Root::Table => 16,
            Root::Address(_) => 1,
            _ => 4,
        };
        let (layout, coherence) = (MatrixLayout::default(), Coherence::Plain);
        Pointer { ty, pointee, root, offset: None, imm: 0, align, layout, coherence, variable: None }
    }

    /// A power of two, up to 16, that divides the whole address.
    pub fn alignment(&self) -> u32 {
        alignment(self.align.into(), self.imm as u32)
    }

    /// Whether the root is made of scalars of fixed types, where memory is made of bytes.
    pub fn is_local(&self) -> bool {
        matches!(self.root, Root::Variables(_) | Root::BuiltIn(_) | Root::Slot(_) | Root::Element(_) | Root::Table)
    }
}

/// The alignment of a multiple of `align` plus a multiple of `step`.
#[inline]
pub(super) fn alignment(align: u32, step: u32) -> u32 {
    1 << (align | step).trailing_zeros()
}

impl<'a> Import<'a> {
    #[inline(always)]
    pub(super) fn pointer(&mut self, id: Id) -> Result<Pointer> {
        match self.entry(id)? {
            Entry::Pointer(index) => Ok(self.state.values.pointers[index as usize]),
            Entry::Object(object) => self.object_as_pointer(object),
            other => Err(self.misuse(id, other, "a pointer")),
        }
    }

    #[inline]
    pub(super) fn define_pointer(&mut self, id: Id, pointer: Pointer) -> Result {
        let entry = self.state.values.add_pointer(pointer);
        self.define_entry(id, entry);
        Ok(())
    }

    /// What a pointer type points to.
    pub(super) fn pointee(&self, ty: TypeId) -> Result<TypeId> {
        match self.ty(ty).kind {
            Kind::Pointer { pointee, .. } => pointee.map_or(Ok(TypeId::NOTHING), |id| self.type_id(id)),
            _ => Err(self.mismatch()),
        }
    }

    #[inline(never)]
    fn object_as_pointer(&self, object: Object) -> Result<Pointer> {
        let Kind::Pointer { class: Some(class), .. } = self.ty(object.ty).kind else { return Err(self.mismatch()) };
        let (address, pointee) = (self.scalars(object)[0], self.pointee(object.ty)?);
        match class {
            StorageClass::PhysicalStorageBuffer | StorageClass::StorageBuffer => {
                let coherence = match class {
                    StorageClass::StorageBuffer if self.launch.has_coherent_buffer => Coherence::Device,
                    StorageClass::PhysicalStorageBuffer if self.launch.addresses_are_constant => Coherence::Constant,
                    _ => Coherence::Plain,
                };
                if class == StorageClass::StorageBuffer && self.options.robust_buffer_access {
                    return Ok(Pointer { coherence, ..self.unpack_checked(address, object.ty, pointee) });
                }
                Ok(Pointer { coherence, ..Pointer::new(object.ty, pointee, Root::Address(address)) })
            }
            StorageClass::Workgroup => {
                let offset = (self.emit.wrap(Scalar::I32, address) - SHARED_BIAS).value;
                Ok(Pointer { offset: Some(offset), align: 1, ..Pointer::new(object.ty, pointee, Root::Shared) })
            }
            _ => Err(self.unsupported(format_args!("variable pointers to the {class:?} storage class"))),
        }
    }

    #[inline(never)]
    pub(super) fn pointer_as_object(&mut self, pointer: Pointer) -> Result<Object> {
        match pointer.root {
            Root::Shared | Root::Address(_) => {}
            Root::Buffer { name: Some(name), .. } => {
                return self.collect(pointer.ty, &[self.pack_checked(pointer, name)?]);
            }
            Root::Buffer { .. } if self.state.survey.variable_pointers => {}
            Root::Resources(_) | Root::Resource { .. } => return Err(self.unsupported(super::images::AS_VALUES)),
            _ => return Err(self.invalid("uses as a value a pointer that cannot vary")),
        }
        let address = self.whole_address(pointer)?;
        self.collect(pointer.ty, &[if matches!(pointer.root, Root::Shared) { address + SHARED_BIAS } else { address }])
    }

    /// The address as one number.
    pub(super) fn whole_address(&self, pointer: Pointer) -> Result<Expr<'a>> {
        let (_, Address { base, offset, imm }) = self.address(pointer)?;
        let offset = self.emit.wrap(Scalar::I32, offset);
        let sum = base.map_or(offset, |base| self.emit.wrap(Scalar::I64, base) + offset.resize(false, Scalar::I64));
        Ok(sum + self.emit.constant(sum.scalar, imm as u64))
    }

    /// Leaves room in `imm` for the offsets of the scalars that follow.
    #[inline]
    pub(super) fn address(&self, pointer: Pointer) -> Result<(Space, Address)> {
        let mut builder = self.builder();
        let (space, mut base, mut imm) = match pointer.root {
            Root::Buffer { base, .. } if self.checked_size(pointer).is_some() => {
                let (mut offset, mut imm) = (pointer.offset.unwrap_or_else(|| builder.constant64(0)), pointer.imm);
                if imm.unsigned_abs() > LARGEST_IMM {
                    let distance = builder.constant64(std::mem::take(&mut imm) as u64);
                    offset = builder.index(offset, distance, 1, 0);
                }
                return Ok((Space::Global, Address { base: Some(base), offset, imm: imm as i32 }));
            }
            Root::Shared => {
                builder.shared_variables.note_access(self.unmarked_call.unwrap_or(self.origin), pointer.variable);
                (Space::Shared, None, pointer.imm)
            }
            Root::Buffer { base, .. } | Root::Address(base) => (Space::Global, Some(base), pointer.imm),
            Root::Table => (Space::Global, Some(builder.constant_data()), pointer.imm),
            Root::PushConstants => {
                let imm = pointer.imm.wrapping_add(self.launch.push_constant_offset.into());
                (Space::Global, Some(builder.argument_address()), imm)
            }
            _ => return Err(self.invalid("needs a pointer into a buffer or into shared memory")),
        };
        if let Some(base) = base.as_mut().filter(|_| imm.unsigned_abs() > LARGEST_IMM) {
            let distance = builder.constant64(std::mem::take(&mut imm) as u64);
            *base = builder.add(*base, distance);
        }
        Ok((space, Address { base, offset: pointer.offset.unwrap_or_else(|| builder.constant(0)), imm: imm as i32 }))
    }

    pub(super) fn access_chain(&mut self, op: Op, operation: Operation<'_>) -> Result {
        use Op::*;
        let is_untyped = !matches!(op, AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain);
        let (mut pointer, mut indices);
        if is_untyped {
            let [ty, base] = self.operands(operation)?;
            (pointer, indices) = (self.pointer(base)?, &operation.operands[2..]);
            pointer = self.retype(pointer, self.type_id(ty)?)?;
        } else {
            let [base] = self.operands(operation)?;
            (pointer, indices) = (self.pointer(base)?, &operation.operands[1..]);
        }
        if !matches!(op, AccessChain | InBoundsAccessChain | UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR) {
            let (&element, rest) = indices.split_first().ok_or_else(|| self.invalid("has too few operands"))?;
            self.step_sideways(&mut pointer, element)?;
            indices = rest;
        }
        for &index in indices {
            self.step_into(&mut pointer, index)?;
        }
        self.define_pointer(operation.id, Pointer { ty: operation.ty, ..pointer })
    }

    /// The same place, seen as another type.
    #[inline]
    pub(super) fn retype(&mut self, pointer: Pointer, pointee: TypeId) -> Result<Pointer> {
        if pointer.is_local() {
            self.expect_type(pointer.pointee, pointee)?;
            return Ok(pointer);
        }
        Ok(Pointer { pointee, ..pointer })
    }

    /// The distance between the objects that a pointer may step over.
    fn pointer_stride(&self, pointer: Pointer) -> Result<u32> {
        let shared = &self.launch.shared_layout;
        match (pointer.root, self.ty(pointer.ty).kind) {
            (Root::Shared, _) if !shared.is_explicit => {
                shared.stride(self.resolved, pointer.pointee).ok_or_else(|| {
                    self.unsupported(
                        "pointer arithmetic in shared memory, where arrays of one type have different strides",
                    )
                })
            }
            (_, Kind::Pointer { stride: Some(stride), .. }) => Ok(stride),
            _ => Ok(self.ty(pointer.pointee).natural_stride()),
        }
    }

    fn step_sideways(&mut self, pointer: &mut Pointer, element: Id) -> Result {
        let (element, stride) = (self.scalar(element, Class::Int)?, self.pointer_stride(*pointer)?);
        match pointer.root {
            _ if element.as_constant() == Some(0) => return Ok(()),
            _ if pointer.is_local() => return Err(self.unsupported("pointer arithmetic on a local variable")),
            Root::Resources(_) | Root::Resource { .. } | Root::Texel(_) => {
                return Err(self.unsupported("pointer arithmetic on images, samplers or texels"));
            }
            _ if self.checked_size(*pointer).is_some() => {}
            // The step may be backwards, so it must wrap within the one word.
            Root::Buffer { .. } | Root::PushConstants if element.as_constant().is_none() => {
                let imm = self.emit.word(pointer.imm as u32);
                pointer.align = pointer.alignment() as u8;
                pointer.imm = 0;
                self.add_offset(pointer, imm);
            }
            _ => {}
        }
        self.advance(pointer, element, stride, 0);
        Ok(())
    }

    #[inline]
    fn step_into(&mut self, pointer: &mut Pointer, index: Id) -> Result {
        let counts_scalars = matches!(pointer.root, Root::Variables(_) | Root::BuiltIn(_));
        let Some(elements) = self.resolved.elements(pointer.pointee, pointer.layout) else {
            if let Kind::CooperativeMatrix { .. } = self.ty(pointer.pointee).kind {
                return self.scalar(index, Class::Int).and_then(|index| self.step_into_matrix(pointer, index));
            }
            let index = usize::try_from(self.constant_operand(index)?).unwrap_or(usize::MAX);
            let member = self.resolved.members(pointer.pointee).get(index);
            let member = member.ok_or_else(|| self.invalid("names a member that the type lacks"))?;
            pointer.imm =
                pointer.imm.wrapping_add(if counts_scalars { member.first_scalar } else { member.offset }.into());
            (pointer.pointee, pointer.layout) = (member.ty, member.layout);
            if member.coherent {
                pointer.coherence = Coherence::Device;
            }
            return Ok(());
        };
        let index = self.scalar(index, Class::Int)?;
        pointer.pointee = elements.ty;
        match (pointer.root, index.as_constant()) {
            (Root::Buffers(binding), _) => pointer.root = self.buffer(binding, index.resize(true, Scalar::I32)),
            (Root::Resources(binding), _) => pointer.root = self.resource(binding, index.resize(true, Scalar::I32)),
            // An index that is out of range is valid, as long as the code never runs.
            (_, Some(index)) if pointer.is_local() => {
                let stride = if counts_scalars { self.ty(elements.ty).count } else { elements.stride };
                pointer.imm += index.min(elements.length.saturating_sub(1).into()) as i64 * i64::from(stride);
            }
            _ if counts_scalars => return Err(self.invalid("has an index that is neither a constant nor computed")),
            _ => self.advance(pointer, index, elements.stride, elements.length),
        }
        Ok(())
    }

    /// Moves by a signed `index` times `stride`. In an array whose `length` is not 0, the product fits an unsigned word.
    #[inline]
    pub(super) fn advance(&self, pointer: &mut Pointer, index: Expr<'a>, stride: u32, length: u32) {
        let is_checked = self.checked_size(*pointer).is_some();
        if let Some(bits) = index.as_constant() {
            let unused = 64 - index.scalar.bits();
            let index = (bits << unused) as i64 >> unused;
            if !is_checked || index.unsigned_abs().saturating_mul(stride.into()) <= LARGEST_IMM {
                pointer.imm = pointer.imm.wrapping_add(index.wrapping_mul(stride.into()));
                return;
            }
        }
        pointer.align = alignment(pointer.align.into(), stride) as u8;
        if is_checked {
            return self.advance_checked(pointer, index, stride, length);
        }
        if let Root::Address(base) = pointer.root {
            let bound = if index.scalar == Scalar::I32 { self.builder().upper_bound(index.value) } else { u32::MAX };
            let is_small = pointer.offset.is_none() && u64::from(bound) * u64::from(stride) < 1 << 31;
            let fits_word = length != 0 || is_small;
            // Base and offset may be aligned only together. The builder marks the offsets that it takes from a base.
            if !fits_word || !stride.is_multiple_of(4) {
                let distance = match fits_word {
                    true => (index.resize(true, Scalar::I32) * stride).resize(false, Scalar::I64),
                    false => index.resize(true, Scalar::I64) * stride,
                };
                pointer.root = Root::Address((self.emit.wrap(Scalar::I64, base) + distance).value);
                return;
            }
        }
        self.add_offset(pointer, index.resize(true, Scalar::I32) * stride);
    }

    #[inline]
    fn add_offset(&self, pointer: &mut Pointer, distance: Expr<'a>) {
        pointer.offset =
            Some(pointer.offset.map_or(distance, |offset| self.emit.wrap(Scalar::I32, offset) + distance).value);
    }

    pub(super) fn array_length(&mut self, op: Op, operation: Operation<'_>) -> Result {
        let (pointer, member) = if op == Op::ArrayLength {
            let [pointer, member] = self.operands(operation)?;
            (self.pointer(pointer)?, member)
        } else {
            let [pointee, pointer, member] = self.operands(operation)?;
            (Pointer { pointee: self.type_id(pointee)?, ..self.pointer(pointer)? }, member)
        };
        let Root::Buffer { size: Some(size), .. } = pointer.root else {
            return Err(self.unsupported("the length of an array behind a variable pointer or a device address"));
        };
        let member = self.resolved.members(pointer.pointee).get(member as usize).ok_or_else(|| self.mismatch())?;
        let Kind::Array(elements) = self.ty(member.ty).kind else { return Err(self.mismatch()) };
        let (size, start) = (self.emit.wrap(Scalar::I32, size), member.offset.wrapping_add(pointer.imm as u32));
        let length = (size.binary(crate::Op::MaxU, start) - start) / elements.stride;
        self.define_from(operation, &[length.resize(false, self.scalar_of(operation.ty)?.as_int())])
    }

    pub(super) fn pointer_difference(&mut self, operation: Operation<'_>) -> Result {
        let [first] = self.operands(operation)?;
        let (pointer, to) = (self.pointer(first)?, self.scalar_of(operation.ty)?.as_int());
        let stride = self.pointer_stride(pointer)?.max(1);
        self.map(operation, Class::Int, |[a, b]| (a - b).divide(true, a.like(stride)).resize(true, to))
    }
}
