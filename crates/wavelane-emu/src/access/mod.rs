//! Loads, stores and atomics, in every address space.

mod atomic;
mod byte_set;
mod global;
mod local;
mod vector;

pub(crate) use global::Global;
pub(crate) use local::{Lds, Scratch, Unreleased};
pub(crate) use vector::Access;

use wavelane_isa::{Inst, Op, Type};

use crate::bugs::Bugs;
use crate::error::{Cause, Outcome};
use crate::registers::{Bits, Registers};

/// One bit for each byte of an access, set where the byte is undefined.
type BytePoison = u16;

/// The bytes of one lane's access.
type Value<const N: usize> = ([u8; N], BytePoison);

/// Memory as one lane sees it. An access must be one that it [holds](Self::holds).
trait Space {
    fn holds(&mut self, address: u64, size: usize) -> bool;
    /// The message for an access that it does not hold.
    fn outside(&self, address: u64, size: usize) -> String;
    fn load<const N: usize>(&mut self, lane: usize, address: u64) -> Outcome<Value<N>>;
    fn store<const N: usize>(&mut self, lane: usize, address: u64, value: Value<N>, bugs: &mut Bugs) -> Outcome;

    /// An atomic operation, which gives the old value.
    fn update<const N: usize>(
        &mut self,
        lane: usize,
        address: u64,
        change: impl Fn(Value<N>) -> Value<N>,
        bugs: &mut Bugs,
    ) -> Outcome<Value<N>> {
        let old = self.load(lane, address)?;
        self.store(lane, address, change(old), bugs).map(|()| old)
    }

    /// Like [`Self::holds`], and reports an access that is out of range.
    #[inline]
    fn admits(&mut self, lane: usize, address: u64, size: usize, bugs: &mut Bugs) -> Outcome<bool> {
        if self.holds(address, size) {
            return Ok(true);
        }
        bugs.report(Cause::OutOfRange, Some(lane), || self.outside(address, size)).map(|()| false)
    }
}

pub(crate) fn scalar_load(inst: &Inst, registers: &mut Registers, global: &mut Global, bugs: &mut Bugs) -> Outcome {
    let Some((result, dwords)) = inst.writes(wavelane_isa::Wave::W32).next() else { return Ok(()) };
    let base = bugs.observe(registers.read(inst.srcs[0], Type::B64), "the address")?;
    let offset = bugs.observe(registers.read(inst.srcs[1], Type::B32), "the offset")?;
    let size = match inst.op {
        Op::SLoadI8 | Op::SLoadU8 => 1,
        Op::SLoadI16 | Op::SLoadU16 => 2,
        _ => 4 * usize::from(dwords),
    };
    // Hardware drops the low bits of each part before it adds them.
    let (parts, unit) = ([base, offset, inst.mods.offset as u64], size.min(4) as u64);
    let [meant, address] =
        [parts, parts.map(|part| part & !(unit - 1))].map(|parts| parts.into_iter().fold(0, u64::wrapping_add));
    if address != meant {
        bugs.report(Cause::Misaligned, None, || format!("a part of address {meant:#x} is not a multiple of {unit}"))?;
    }
    let bytes = &mut [0; 64][..size];
    global.constant(address, bytes, bugs)?;
    for (index, bytes) in bytes.chunks(4).enumerate() {
        let value = bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
        let value = match inst.op {
            Op::SLoadI8 => value as i8 as u64,
            Op::SLoadI16 => value as i16 as u64,
            _ => value,
        };
        if let Some(first) = result.scalar_index() {
            registers.set_scalar(usize::from(first) + index, 1, Bits::new(value));
        }
    }
    Ok(())
}
