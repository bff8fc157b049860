//! Loads, stores and atomics, in every address space.

mod atomic;
mod global;
mod local;
mod vector;

pub(crate) use global::Global;
pub(crate) use local::{Lds, Scratch, Unreleased};
pub(crate) use vector::Access;

use wavelane_isa::{Inst, Op, Type};

use crate::error::{Cause, Outcome};
use crate::registers::{Bits, Registers};

/// One bit for each byte of an access, set where the byte is undefined.
type BytePoison = u16;

/// Memory as one lane sees it.
trait Space {
    fn load<const N: usize>(&mut self, lane: usize, address: u64) -> Outcome<([u8; N], BytePoison)>;
    fn store<const N: usize>(&mut self, lane: usize, address: u64, bytes: [u8; N], poison: BytePoison) -> Outcome;

    /// Whether a buffer has the low half of the word at `address`, and not the whole of it.
    fn ends_in_word(&mut self, _address: u64) -> bool {
        false
    }
}

pub(crate) fn scalar_load(inst: &Inst, wave: u32, registers: &mut Registers, global: &mut Global) -> Outcome {
    let Some((result, dwords)) = inst.writes(wavelane_isa::Wave::W32).next() else { return Ok(()) };
    let base = registers.read(inst.srcs[0], Type::B64).defined("the address")?;
    let offset = registers.read(inst.srcs[1], Type::B32).defined("the offset")?;
    let address = base.wrapping_add(offset).wrapping_add_signed(inst.mods.offset.into());
    let size = match inst.op {
        Op::SLoadI8 | Op::SLoadU8 => 1,
        Op::SLoadI16 | Op::SLoadU16 => 2,
        _ => 4 * usize::from(dwords),
    };
    // Hardware drops the low bits of each part before it adds them.
    if !(base | offset | inst.mods.offset as u64).is_multiple_of(size.min(4) as u64) {
        return Cause::Misaligned.trap(format!("a part of address {address:#x} is not a multiple of {}", size.min(4)));
    }
    for (index, bytes) in global.constant(wave, address, size)?.chunks(4).enumerate() {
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
