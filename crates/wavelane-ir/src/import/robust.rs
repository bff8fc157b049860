//! Pointers into buffers under robust buffer access, which keep their buffer's size and an offset that cannot wrap.
//!
//! As a value, such a pointer names its descriptor in the high word. The low word is its offset plus [`OFFSET_BIAS`], or
//! 0 if that does not fit.

use super::expr::Expr;
use super::pointers::{Pointer, Root};
use super::types::{Scalar, TypeId};
use super::{Import, Result};
use crate::{Access, Address, Coherence, Hint, Space, Value};

const OFFSET_BIAS: u32 = 1 << 16;
/// A descriptor's name has the offset of its argument over 8 in this many bits, then its place in a table plus 1, or 0.
const ARGUMENT_BITS: u32 = 14;

impl<'a> Import<'a> {
    /// The size of the buffer, if accesses through the pointer are checked against it.
    #[inline]
    pub(super) fn checked_size(&self, pointer: Pointer) -> Option<Value> {
        match pointer.root {
            Root::Buffer { size, .. } if self.options.robust_buffer_access => size,
            _ => None,
        }
    }

    /// Moves a checked pointer by a signed `index` times `stride`, in an array of `length`, which may be 0.
    pub(super) fn advance_checked(&self, pointer: &mut Pointer, index: Expr<'a>, stride: u32, length: u32) {
        let (index, mut builder) = (index.extend(true), self.builder());
        let offset = pointer.offset.unwrap_or_else(|| builder.constant64(0));
        pointer.offset = Some(builder.index(offset, index.value, stride, length));
    }

    /// Makes an access of scalars of `bytes` a checked one, if the pointer's are.
    #[inline]
    pub(super) fn check(&self, pointer: Pointer, address: Address, bytes: u32) -> Address {
        self.checked_size(pointer).map_or(address, |size| self.builder().checked(address, size, bytes as u8))
    }

    /// Runs `work` on a pointer that needs no check, in the lanes where the scalar is in range. The others get zero.
    pub(super) fn if_in_range(
        &self,
        pointer: Pointer,
        scalar: Scalar,
        work: impl FnOnce(Pointer) -> Result<Expr<'a>>,
    ) -> Result<Expr<'a>> {
        let (Root::Buffer { base, .. }, Some(size)) = (pointer.root, self.checked_size(pointer)) else {
            return work(pointer);
        };
        let ((_, address), zero) = (self.address(pointer)?, self.emit.constant(scalar, 0));
        let mut builder = self.builder();
        let (inside, Address { offset, imm, .. }) = builder.check_scalar(address, size, scalar.bytes());
        let result = builder.variable(scalar.ty());
        builder.write(result, zero.value);
        builder.begin_if(inside, Hint::Keep);
        drop(builder);
        let root = Root::Buffer { base, size: None, name: None };
        let value = work(Pointer { root, offset: Some(offset), imm: imm.into(), ..pointer })?.value;
        Ok(self.emit.build(scalar, |builder| {
            builder.write(result, value);
            builder.end();
            builder.read(result)
        }))
    }

    /// Names the descriptor whose address and size are the arguments at `byte`, or are at `entry` of the table there.
    pub(super) fn descriptor_name(&self, byte: Expr<'a>, entry: Option<Expr<'a>>) -> Value {
        entry.map_or(byte >> 3, |entry| (byte >> 3) | ((entry + 1) << ARGUMENT_BITS)).value
    }

    pub(super) fn pack_checked(&self, pointer: Pointer, name: Value) -> Result<Expr<'a>> {
        let (_, address) = self.address(pointer)?;
        let [low, high] = (self.emit.build(Scalar::I64, |builder| builder.exact_offset(address)) + OFFSET_BIAS).split();
        Ok(high.equals(0).select(low, 0).join(self.emit.wrap(Scalar::I32, name)))
    }

    pub(super) fn unpack_checked(&self, packed: Value, ty: TypeId, pointee: TypeId) -> Pointer {
        let [biased, name] = self.emit.wrap(Scalar::I64, packed).split();
        let load = |base: Expr<'a>, offset: Expr<'a>, imm, scalar: Scalar| {
            let bytes = scalar.bytes() as u8;
            let access = Access { space: Space::Global, bytes, align: 4, coherence: Coherence::Constant };
            let address = Address { base: Some(base.value), offset: offset.value, imm };
            self.emit.build(scalar, |builder| builder.load(access, address))
        };
        let (byte, entry) = ((name & ((1 << ARGUMENT_BITS) - 1)) << 3, name >> ARGUMENT_BITS);
        let (arguments, in_table) = (self.emit.build(Scalar::I64, |it| it.argument_address()), entry.is_nonzero());
        let pairs = in_table.select(load(arguments, byte, 0, Scalar::I64), arguments);
        let pair = in_table.select((entry - 1) << 4, byte);
        let (base, size) = (load(pairs, pair, 0, Scalar::I64).value, load(pairs, pair, 8, Scalar::I32).value);
        let root = Root::Buffer { base, size: Some(size), name: Some(name.value) };
        let offset = biased.join(biased.equals(0).select(biased.like(1 << 16), 0)) - OFFSET_BIAS;
        Pointer { offset: Some(offset.value), align: 1, ..Pointer::new(ty, pointee, root) }
    }
}
