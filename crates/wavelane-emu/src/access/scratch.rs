//! Each lane's private memory.

use wavelane_isa::{Generation, Inst, Operand, Target, Type};

use super::cells::{self, Cell};
use super::{Space, Value};
use crate::bugs::Bugs;
use crate::error::{Cause, Outcome};
use crate::lanes::lanes_of;
use crate::registers::{Bits, Registers};

/// The scratch memory of one wave.
pub(crate) struct Scratch {
    /// The lanes' dwords, interleaved, as far up as any has been touched.
    cells: Vec<Cell>,
    unwritten: Cell,
    lanes: usize,
    /// In bytes for each lane.
    size: u32,
    /// The address at which the wave's scratch starts, for targets whose prologue has to work it out.
    base: u64,
    /// The FLAT_SCRATCH register.
    pub flat_base: Bits,
}

impl Scratch {
    pub fn new(lanes: usize, size: u32, base: u64, starts_defined: bool) -> Self {
        let unwritten = Cell::unwritten(starts_defined);
        Self { cells: Vec::new(), unwritten, lanes, size, base, flat_base: Bits::UNDEFINED }
    }

    pub fn reset(&mut self, architected: bool) {
        self.cells.clear();
        self.flat_base = if architected { Bits::new(self.base) } else { Bits::UNDEFINED };
    }

    /// Where a scratch instruction's offsets count from, in each lane's memory.
    pub(super) fn flat_origin(&self, bugs: &mut Bugs) -> Outcome<u64> {
        self.origin(bugs.observe(self.flat_base, "FLAT_SCRATCH")?)
    }

    /// The same for a buffer instruction, whose descriptor must be the one for scratch.
    pub(super) fn buffer_origin(
        &self,
        registers: &Registers,
        descriptor: Operand,
        offset: Operand,
        bugs: &mut Bugs,
    ) -> Outcome<u64> {
        let base = bugs.observe(registers.read(descriptor, Type::B64), "the buffer descriptor")? & 0xffff_ffff_ffff;
        self.origin(base + bugs.observe(registers.read(offset, Type::B32), "the offset")?)
    }

    /// The lanes' dwords are interleaved, so moving the base by one dword for each lane moves every lane by one.
    fn origin(&self, address: u64) -> Outcome<u64> {
        let lanes = self.lanes as u64;
        match address.checked_sub(self.base).filter(|distance| distance % (4 * lanes) == 0) {
            Some(distance) if distance / lanes <= self.size.into() => Ok(distance / lanes),
            _ => Cause::OutOfRange.trap(format!("the base address {address:#x} is not in this wave's scratch memory")),
        }
    }

    /// The cells from the lane's first dword on, which then include an access of `size` bytes.
    #[inline]
    fn reach(&mut self, lane: usize, address: u64, size: usize) -> Outcome<&mut [Cell]> {
        let needed = (address as u32 as usize + size).div_ceil(4) * self.lanes;
        if needed > self.cells.len() {
            if self.cells.try_reserve(needed - self.cells.len()).is_err() {
                return Cause::OutOfMemory.trap("cannot hold a wave's scratch memory: out of memory");
            }
            self.cells.resize(needed, self.unwritten);
        }
        Ok(&mut self.cells[lane..])
    }
}

impl Space for Scratch {
    fn holds(&mut self, address: u64, size: usize) -> bool {
        cells::holds(self.size, address, size)
    }

    fn outside(&self, address: u64, size: usize) -> String {
        cells::outside("the lane's scratch memory", self.size, address, size)
    }

    #[inline]
    fn load<const N: usize>(&mut self, lane: usize, address: u64) -> Outcome<Value<N>> {
        let stride = self.lanes;
        Ok(cells::load(self.reach(lane, address, N)?, stride, address))
    }

    #[inline]
    fn store<const N: usize>(&mut self, lane: usize, address: u64, value: Value<N>, _: &mut Bugs) -> Outcome {
        let stride = self.lanes;
        cells::store(self.reach(lane, address, N)?, stride, address, value);
        Ok(())
    }
}

pub(super) fn check_offsets(inst: &Inst, registers: &Registers, target: &Target, bugs: &mut Bugs) -> Outcome {
    let scalar = registers.read(inst.srcs[2], Type::B32).value as u32;
    for lane in lanes_of(registers.exec()) {
        let vector = super::vgpr(inst.srcs[0]).map(|number| registers.vgprs[number].lanes[lane]);
        if target.generation < Generation::Gfx12 && (scalar | vector.unwrap_or(0)) >> 31 == 1 {
            bugs.report(Cause::OutOfRange, Some(lane), || "a scratch offset in a register is negative".into())?;
        }
        let uniform = scalar.wrapping_add_signed(inst.mods.offset);
        let carries = inst.srcs[2] != Operand::None && vector.is_some_and(|vector| vector % 4 + uniform % 4 >= 4);
        if target.hazards.scratch_swizzle && carries {
            return Cause::Hazard
                .trap_in(lane, "the sum of the scalar and vector scratch offsets carries out of bit 1");
        }
    }
    Ok(())
}
