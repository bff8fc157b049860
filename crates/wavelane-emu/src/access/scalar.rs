//! Scalar loads.

use wavelane_isa::{Inst, Op, Operand, Type, Wave};

use super::Global;
use super::buffer::Buffer;
use crate::bugs::Bugs;
use crate::error::{Cause, Outcome};
use crate::registers::{Bits, Registers, Slot};

pub(crate) struct ScalarLoad {
    base: Slot,
    /// The base, if it is a buffer's descriptor.
    descriptor: Option<Operand>,
    offset: Slot,
    immediate: i32,
    size: usize,
    signed: bool,
    /// The first register, unless the result is dropped.
    result: Option<u8>,
}

impl ScalarLoad {
    /// Gives `None` for an instruction that has no result.
    pub fn new(inst: &Inst, wave: Wave) -> Option<Self> {
        let (result, dwords) = inst.writes(wave).next()?;
        Some(Self {
            base: Slot::source(inst.srcs[0], Type::B64, wave),
            descriptor: (inst.src_type(0) == Type::B128).then_some(inst.srcs[0]),
            offset: Slot::source(inst.srcs[1], Type::B32, wave),
            immediate: inst.mods.offset,
            size: match inst.op {
                Op::SLoadI8 | Op::SLoadU8 => 1,
                Op::SLoadI16 | Op::SLoadU16 => 2,
                _ => 4 * usize::from(dwords),
            },
            signed: matches!(inst.op, Op::SLoadI8 | Op::SLoadI16),
            result: result.scalar_index(),
        })
    }

    pub fn execute(&self, registers: &mut Registers, global: &mut Global, bugs: &mut Bugs) -> Outcome {
        let buffer = self.descriptor.map_or(Ok(None), |first| Buffer::read(first, registers, bugs))?;
        let base = buffer.map_or_else(|| bugs.observe(registers.get(self.base), "the address"), |it| Ok(it.start))?;
        let offset = bugs.observe(registers.get(self.offset), "the offset")?;
        // Hardware drops the low bits of each part before it adds them.
        let unit = self.size.min(4) as u64;
        let sum = |kept: u64| (base & kept).wrapping_add(offset & kept).wrapping_add(self.immediate as u64 & kept);
        let (meant, address) = (sum(u64::MAX), sum(!(unit - 1)));
        if address != meant {
            bugs.report(Cause::Misaligned, None, || {
                format!("a part of address {meant:#x} is not a multiple of {unit}")
            })?;
        }
        let mut bytes = [0; 64];
        global.begin(bugs.place.pc);
        let size = buffer.map_or(self.size, |buffer| (buffer.room_at(address) & !3).min(self.size as u64) as usize);
        if size > 0 {
            global.constant(address, &mut bytes[..size], bugs)?;
        }
        let Some(first) = self.result else { return Ok(()) };
        let unused = if self.signed { 32 - 8 * unit } else { 0 };
        for (index, &dword) in bytes.as_chunks().0[..self.size.div_ceil(4)].iter().enumerate() {
            let value = i32::from_le_bytes(dword) << unused >> unused;
            registers.set_scalar(usize::from(first) + index, 1, Bits::new(value as u64));
        }
        Ok(())
    }
}
