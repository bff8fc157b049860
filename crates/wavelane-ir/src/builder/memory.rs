//! Loads, stores, atomics and local arrays.

use super::Builder;
use crate::{Access, AtomicOp, EarlyOp, Fence, Op, Scope, SlotInfo, Space, Ty, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    /// In global memory, and only there.
    pub base: Option<Value>,
    pub offset: Value,
    /// Bytes that are added without wrapping, such as the offsets of members.
    pub imm: i32,
}

/// A local array or struct that may be indexed by a variable. The optimiser decides where it lives.
///
/// Each scalar in it must always be accessed with the same size, and be aligned to that size or to 4. A `Bool` is
/// stored as an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(pub(crate) u32);

impl Builder {
    pub fn load(&mut self, access: Access, address: Address) -> Value {
        self.access(Op::Load(access), Ty::of_words(usize::from(access.bytes).div_ceil(4)), address, None)
    }

    pub fn store(&mut self, access: Access, address: Address, data: Value) {
        self.access(Op::Store(access), Ty::Void, address, Some(data));
    }

    pub fn atomic(&mut self, op: AtomicOp, space: Space, scope: Scope, address: Address, data: Value) -> Value {
        let words = self.ty(data).words() / if op == AtomicOp::CompareExchange { 2 } else { 1 };
        self.access(Op::Atomic(op, space, scope), Ty::of_words(words.max(1)), address, Some(data))
    }

    pub fn barrier(&mut self) {
        self.op(Op::Barrier, Ty::Void, &[], 0);
    }

    pub fn fence(&mut self, fence: Fence) {
        self.op(Op::Fence(fence), Ty::Void, &[], 0);
    }

    fn access(&mut self, op: Op, ty: Ty, address: Address, data: Option<Value>) -> Value {
        let Address { base, offset, imm } = address;
        let operands = [base.unwrap_or(offset), offset, data.unwrap_or(offset)];
        self.op(op, ty, &operands[usize::from(base.is_none())..2 + usize::from(data.is_some())], imm as u32)
    }

    /// Each inlined call gives the same `variable` for the same local of its function.
    pub fn slot(&mut self, variable: u32, bytes: u32) -> Slot {
        self.slots.push(SlotInfo { bytes, variable: Some(variable) });
        Slot(self.slots.len() as u32 - 1)
    }

    /// The scalar of 1, 2, 4 or 8 bytes at `offset + imm`. Above a narrow one, the bits are unspecified.
    pub fn load_slot(&mut self, slot: Slot, offset: Value, imm: u32, bytes: u8) -> Value {
        if bytes == 8 {
            let words = [imm, imm.wrapping_add(4)].map(|imm| self.load_slot(slot, offset, imm, 4));
            return self.tuple(&words);
        }
        let number = self.constant(slot.0);
        self.op(Op::Early(EarlyOp::LoadSlot { bytes }), Ty::W1, &[number, offset], imm)
    }

    pub fn store_slot(&mut self, slot: Slot, offset: Value, imm: u32, bytes: u8, data: Value) {
        if bytes == 8 {
            let [low, high] = self.split(data);
            self.store_slot(slot, offset, imm, 4, low);
            return self.store_slot(slot, offset, imm.wrapping_add(4), 4, high);
        }
        let number = self.constant(slot.0);
        self.op(Op::Early(EarlyOp::StoreSlot { bytes }), Ty::Void, &[number, offset, data], imm);
    }
}
