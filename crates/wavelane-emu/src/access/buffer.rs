//! Buffers that a descriptor names, as a graphics driver's code has them. What lies past the end reads as zero, and a
//! store there is dropped: compilers rely on that, so it is no fault.

use wavelane_isa::{Operand, Type};

use super::{Global, Space, Value};
use crate::bugs::Bugs;
use crate::error::{Cause, Outcome};
use crate::registers::Registers;

/// The bits of a descriptor's first two dwords.
const ADDRESS: u64 = (1 << 48) - 1;
const SWIZZLED: u64 = 1 << 63;

#[derive(Clone, Copy)]
pub(super) struct Buffer {
    pub start: u64,
    bytes: u64,
}

impl Buffer {
    /// The buffer of the descriptor in the SGPRs from `first`, unless it interleaves the lanes as scratch memory does.
    pub fn read(first: Operand, registers: &Registers, bugs: &mut Bugs) -> Outcome<Option<Self>> {
        let Operand::Sgpr(number) = first else {
            return Cause::IllegalInstruction.trap("the emulator takes buffer descriptors only from SGPRs");
        };
        let place = bugs.observe(registers.read(first, Type::B64), "the buffer descriptor")?;
        if place & SWIZZLED != 0 {
            return Ok(None);
        }
        if place > ADDRESS {
            return Cause::IllegalInstruction.trap("the emulator does not model buffers with a stride");
        }
        let bytes = bugs.observe(registers.read(Operand::Sgpr(number + 2), Type::B32), "the buffer descriptor")?;
        // An address has 48 bits, of which the top one is its sign.
        Ok(Some(Self { start: ((place << 16) as i64 >> 16) as u64, bytes }))
    }

    /// How many bytes from `address` on lie in it.
    pub fn room_at(self, address: u64) -> u64 {
        self.bytes.saturating_sub(address.wrapping_sub(self.start))
    }
}

/// Global memory as it is seen through a buffer.
pub(super) struct BufferPort<'a, 'm> {
    pub global: &'a mut Global<'m>,
    pub buffer: Buffer,
}

impl Space for BufferPort<'_, '_> {
    fn holds(&mut self, address: u64, size: usize) -> bool {
        self.buffer.room_at(address) >= size as u64 && self.global.holds(address, size)
    }

    fn outside(&self, address: u64, size: usize) -> String {
        self.global.outside(address, size)
    }

    fn admits(&mut self, lane: usize, address: u64, size: usize, bugs: &mut Bugs) -> Outcome<bool> {
        Ok(self.buffer.room_at(address) >= size as u64 && self.global.admits(lane, address, size, bugs)?)
    }

    fn load<const N: usize>(&mut self, lane: usize, address: u64) -> Outcome<Value<N>> {
        self.global.load(lane, address)
    }

    fn store<const N: usize>(&mut self, lane: usize, address: u64, value: Value<N>, bugs: &mut Bugs) -> Outcome {
        self.global.store(lane, address, value, bugs)
    }

    fn update<const N: usize>(
        &mut self,
        lane: usize,
        address: u64,
        change: impl Fn(Value<N>) -> Value<N>,
        bugs: &mut Bugs,
    ) -> Outcome<Value<N>> {
        self.global.update(lane, address, change, bugs)
    }
}
