//! Loads, stores and copies of whole objects, in the widest accesses that their layout allows.

use spirv::{MemoryAccess, Op};
use wavelane_spirv::raw::Inst;

use super::built_ins::is_lane_mask;
use super::convert::{pack_word, unpack};
use super::expr::{Expr, Exprs};
use super::pointers::{Pointer, Root, alignment};
use super::types::{Class, Leaf, Scalar, TypeId};
use super::values::Object;
use super::{Import, Result, limits};
use crate::{Access, Address, Coherence, Hint, Scope, Space, Value};

/// What an instruction's memory operands say.
#[derive(Clone, Copy, Default)]
pub(super) struct Qualifiers {
    /// 0 if it is not stated.
    pub align: u32,
    /// The access must happen, whatever the memory.
    pub volatile: bool,
    /// The access must reach the level of the caches that other waves see.
    pub coherent: bool,
}

impl<'a> Import<'a> {
    /// Reads one set of memory operands, and gives what follows it.
    #[inline(always)]
    pub(super) fn qualifiers(&mut self, operands: &'a [u32]) -> Result<(Qualifiers, &'a [u32])> {
        let Some((&mask, mut rest)) = operands.split_first() else { return Ok((Qualifiers::default(), operands)) };
        let mask = MemoryAccess::from_bits_retain(mask);
        let mut qualifiers = Qualifiers { volatile: mask.contains(MemoryAccess::VOLATILE), ..Qualifiers::default() };
        for flag in [MemoryAccess::ALIGNED, MemoryAccess::MAKE_POINTER_AVAILABLE, MemoryAccess::MAKE_POINTER_VISIBLE] {
            if mask.contains(flag) {
                let &operand = rest.split_off_first().ok_or_else(|| self.invalid("has too few operands"))?;
                if flag == MemoryAccess::ALIGNED {
                    qualifiers.align = alignment(16, operand.max(1));
                } else {
                    qualifiers.coherent |= self.scope(operand)? == Some(Scope::Device);
                }
            }
        }
        Ok((qualifiers, rest))
    }

    /// Reads the pointer's own pointee.
    #[inline]
    pub(super) fn load(&mut self, pointer: Pointer, qualifiers: Qualifiers) -> Result<Object> {
        match pointer.root {
            Root::Variables(first) => Ok(self.read_variables(first.offset(pointer.imm as u32), pointer.pointee)),
            Root::Element(element) => self.load_element(element, pointer.pointee),
            Root::Texel(texel) => {
                let word = self.emit.wrap(self.texel_scalar(pointer)?, self.load_texel(texel));
                self.collect(pointer.pointee, &[word])
            }
            _ => self.load_scalars(pointer, qualifiers),
        }
    }

    fn load_scalars(&mut self, pointer: Pointer, qualifiers: Qualifiers) -> Result<Object> {
        let leaves = self.leaves(pointer.pointee, pointer.layout)?;
        let (object, imm) = (self.new_object(pointer.pointee), pointer.imm as u32);
        let is_in_push_constants = |leaf: &Leaf| {
            u64::from(imm) + u64::from(leaf.offset) + u64::from(leaf.scalar.bytes())
                <= self.launch.push_constant_bytes.into()
        };
        match pointer.root {
            Root::BuiltIn(built_in) => {
                for (index, leaf) in (imm..).zip(&leaves) {
                    let value = match leaf.scalar {
                        Scalar::I64 if is_lane_mask(built_in) => {
                            self.built_in(built_in, 0)?.join(self.built_in(built_in, 1)?)
                        }
                        scalar if scalar.class() == Class::Int => self.built_in(built_in, index)?.resize(false, scalar),
                        _ => return Err(self.unsupported(format_args!("the built-in variable {built_in:?}"))),
                    };
                    self.push(value.value);
                }
            }
            Root::Slot(slot) => {
                let offset = pointer.offset.unwrap_or_else(|| self.emit.word(0).value);
                for leaf in &leaves {
                    let (imm, bytes) = (imm.wrapping_add(leaf.offset), leaf.scalar.bytes() as u8);
                    let stored = self.emit.build(leaf.scalar, |builder| builder.load_slot(slot, offset, imm, bytes));
                    self.push(stored.stored_as(leaf.scalar).value);
                }
            }
            Root::PushConstants if pointer.offset.is_none() && leaves.iter().all(is_in_push_constants) => {
                for leaf in &leaves {
                    let byte = self.launch.push_constant_offset + imm + leaf.offset;
                    self.push(self.argument(byte, leaf.scalar).value);
                }
            }
            _ => self.for_each_access(pointer, qualifiers, &leaves, |this, access, address, _, leaves| {
                let loaded = this.builder().load(access, address);
                let emit = this.emit;
                let word = |index| emit.build(Scalar::I32, |builder| builder.extract(loaded, index));
                for (index, leaf) in (0..).zip(leaves) {
                    let value = match leaves {
                        [_] => this.emit.wrap(leaf.scalar, loaded),
                        _ => unpack(word, leaf.scalar.as_int(), index),
                    };
                    this.state.values.scalars.push(value.stored_as(leaf.scalar).value);
                }
            })?,
        }
        self.recycle(leaves);
        Ok(object)
    }

    /// `object` must have the pointee's scalars.
    #[inline]
    pub(super) fn store(&mut self, pointer: Pointer, object: Object, qualifiers: Qualifiers) -> Result {
        if let Root::Variables(first) = pointer.root {
            self.write_variables(first.offset(pointer.imm as u32), object);
            return Ok(());
        }
        self.store_scalars(pointer, object, qualifiers)
    }

    fn store_scalars(&mut self, pointer: Pointer, object: Object, qualifiers: Qualifiers) -> Result {
        let leaves = self.leaves(pointer.pointee, pointer.layout)?;
        match pointer.root {
            Root::Element(element) => self.store_element(element, object)?,
            Root::Texel(texel) => {
                self.texel_scalar(pointer).map(|_| self.store_texel(texel, self.scalars(object)[0]))?
            }
            Root::Slot(slot) => {
                let offset = pointer.offset.unwrap_or_else(|| self.emit.word(0).value);
                for (leaf, &value) in leaves.iter().zip(self.scalars(object)) {
                    let (data, imm) = (self.stored(leaf, value), (pointer.imm as u32).wrapping_add(leaf.offset));
                    self.builder().store_slot(slot, offset, imm, leaf.scalar.bytes() as u8, data.value);
                }
            }
            Root::Shared | Root::Buffer { .. } | Root::Address(_) => {
                self.for_each_access(pointer, qualifiers, &leaves, |this, access, address, first, leaves| {
                    let values = &this.scalars(object)[first..];
                    let data = match leaves {
                        [leaf] => this.stored(leaf, values[0]).value,
                        _ => this
                            .pack(leaves.iter().zip(values).map(|(leaf, &value)| this.stored(leaf, value)).collect()),
                    };
                    this.builder().store(access, address, data);
                })?;
            }
            _ => return Err(self.invalid("writes to memory that can only be read")),
        }
        self.recycle(leaves);
        Ok(())
    }

    #[inline]
    fn stored(&self, leaf: &Leaf, value: Value) -> Expr<'a> {
        self.emit.wrap(leaf.scalar, value).to_stored()
    }

    pub(super) fn pack(&self, items: Exprs<'a>) -> Value {
        let mut words = [Value::ROOT; 4];
        let count = (items.len() * items[0].scalar.bytes() as usize).div_ceil(4);
        (0..).zip(&mut words[..count]).for_each(|(index, word)| *word = pack_word(&items, index).value);
        self.builder().tuple(&words[..count])
    }

    /// Splits scalars into accesses. `visit` gets the index of each one's first scalar, and its scalars.
    #[inline]
    pub(super) fn for_each_access(
        &mut self,
        pointer: Pointer,
        qualifiers: Qualifiers,
        leaves: &[Leaf],
        mut visit: impl FnMut(&mut Self, Access, Address, usize, &[Leaf]),
    ) -> Result {
        let (space, address) = self.address(pointer)?;
        if self.checked_size(pointer).is_some() {
            self.spend(limits::CHECKED_SCALAR_WORK * leaves.len())?;
        }
        let must_happen =
            qualifiers.volatile || qualifiers.coherent && space == Space::Global || self.ty(pointer.pointee).coherent;
        let coherence = if must_happen { Coherence::Device } else { pointer.coherence };
        let (object_align, mut first) = (pointer.alignment().max(qualifiers.align), 0);
        while let Some(&Leaf { offset, scalar }) = leaves.get(first) {
            // Vulkan aligns every scalar to its size.
            let (size, align) = (scalar.bytes(), alignment(object_align, offset).max(scalar.bytes().min(4)));
            let follows = |&(index, leaf): &(u32, &Leaf)| {
                leaf.scalar.bytes() == size && leaf.offset == offset.wrapping_add(index * size)
            };
            let run = (0..if align >= 4 { 16 / size } else { align / size }).zip(&leaves[first..]).take_while(follows);
            let bytes = match run.count() as u32 * size {
                bytes @ 4.. => bytes & !3,
                bytes => bytes.min(2),
            };
            let (count, access) =
                ((bytes / size) as usize, Access { space, bytes: bytes as u8, align: align as u8, coherence });
            let address = Address { imm: address.imm.wrapping_add(offset as i32), ..address };
            visit(self, access, self.check(pointer, address, size), first, &leaves[first..first + count]);
            first += count;
        }
        Ok(())
    }

    pub(super) fn copy_memory(&mut self, inst: Inst<'a>) -> Result {
        let ([target, source], is_sized) = (inst.first()?, inst.is(Op::CopyMemorySized));
        let (target, source) = (self.pointer(target)?, self.pointer(source)?);
        let (writing, rest) = self.qualifiers(inst.operands_from(2 + usize::from(is_sized)))?;
        let reading = if rest.is_empty() { writing } else { self.qualifiers(rest)?.0 };
        if is_sized {
            return self.copy_bytes([(target, writing), (source, reading)], inst.operand(2)?);
        }
        let is_untyped = |pointer: Pointer| self.pointee(pointer.ty).map(|pointee| pointee == TypeId::NOTHING);
        let ty = if is_untyped(target)? { source.pointee } else { target.pointee };
        let source = if is_untyped(source)? { self.retype(source, ty)? } else { source };
        let (target, object) = (self.retype(target, ty)?, self.load(source, reading)?);
        self.expect_type(object.ty, ty)?;
        self.store(target, object, writing)
    }

    fn copy_bytes(&mut self, ends: [(Pointer, Qualifiers); 2], size: wavelane_spirv::Id) -> Result {
        let size = self.word(size)?;
        let [(target, writing), (source, reading)] = ends;
        if !matches!(target.root, Root::Shared | Root::Buffer { .. } | Root::Address(_)) || source.is_local() {
            return Err(self.unsupported("OpCopyMemorySized on a local variable"));
        }
        let align = target.alignment().max(writing.align).min(source.alignment().max(reading.align));
        let step = size.as_constant().map_or(1, |size| alignment(align.min(4), size as u32));
        let [to, from] = [(target, self.address(target)?), (source, self.address(source)?)];
        let at = |(pointer, (space, address)): (Pointer, (Space, Address)), done: Expr<'a>| {
            let access = Access { space, bytes: step as u8, align: step as u8, coherence: Coherence::Device };
            let offset = match self.checked_size(pointer) {
                Some(_) => self.builder().index(address.offset, done.value, 1, 0),
                None => (self.emit.wrap(Scalar::I32, address.offset) + done).value,
            };
            (access, self.check(pointer, Address { offset, ..address }, step))
        };
        let any = size.is_nonzero();
        self.builder().begin_if(any.value, Hint::None);
        self.repeat(self.emit.word(0), |done| {
            let ((read, from), (write, to)) = (at(from, done), at(to, done));
            let data = self.builder().load(read, from);
            self.builder().store(write, to, data);
            let next = done + step;
            (next, !next.less(size))
        });
        self.builder().end();
        Ok(())
    }
}
