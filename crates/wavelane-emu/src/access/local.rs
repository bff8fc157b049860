//! LDS and scratch: the memories that start undefined.

use std::collections::{HashMap, VecDeque};

use wavelane_isa::{Operand, Type};

use super::{Space, Value};
use crate::bugs::Bugs;
use crate::error::{Cause, Outcome};
use crate::registers::{Bits, GARBAGE, Registers};

/// Bytes that are allocated when they are first touched.
#[derive(Clone)]
struct Cells {
    name: &'static str,
    size: usize,
    bytes: Vec<u8>,
    undefined: Vec<bool>,
    starts_defined: bool,
}

impl Cells {
    fn new(name: &'static str, size: u32, starts_defined: bool) -> Self {
        Self { name, size: size as usize, bytes: Vec::new(), undefined: Vec::new(), starts_defined }
    }

    fn reset(&mut self) {
        self.bytes.clear();
        self.undefined.clear();
    }

    #[inline]
    fn at<const N: usize>(&mut self, address: u64) -> (&mut [u8], &mut [bool]) {
        let start = address as u32 as usize;
        if start + N > self.bytes.len() {
            let length = (start + N).next_multiple_of(256).min(self.size);
            self.bytes.extend((self.bytes.len()..length).map(|at| GARBAGE.to_le_bytes()[at % 4]));
            self.undefined.resize(length, !self.starts_defined);
        }
        (&mut self.bytes[start..][..N], &mut self.undefined[start..][..N])
    }
}

impl Space for Cells {
    fn holds(&mut self, address: u64, size: usize) -> bool {
        address as u32 as usize + size <= self.size
    }

    fn outside(&self, address: u64, size: usize) -> String {
        let (offset, name, total) = (address as i32, self.name, self.size);
        format!("an access of {size} bytes at offset {offset} is outside {name}, which has {total} bytes")
    }

    #[inline]
    fn load<const N: usize>(&mut self, _lane: usize, address: u64) -> Outcome<Value<N>> {
        let (bytes, undefined) = self.at::<N>(address);
        let poison = if *undefined == [false; N] { 0 } else { (0..N).map(|at| u16::from(undefined[at]) << at).sum() };
        Ok((std::array::from_fn(|at| bytes[at]), poison))
    }

    #[inline]
    fn store<const N: usize>(
        &mut self,
        _lane: usize,
        address: u64,
        (bytes, poison): Value<N>,
        _: &mut Bugs,
    ) -> Outcome {
        let (cells, undefined) = self.at::<N>(address);
        cells.copy_from_slice(&bytes);
        undefined.copy_from_slice(&std::array::from_fn::<_, N, _>(|at| poison >> at & 1 == 1));
        Ok(())
    }
}

/// A workgroup's shared memory.
pub(crate) struct Lds {
    cells: Cells,
    /// The bytes that a wave had not finished writing when it reached a barrier: the wave, and the barrier's number.
    late: HashMap<u32, (u32, u64)>,
}

/// A wave's LDS writes that no wait has covered yet: the instruction's number in its queue, the address and the size.
#[derive(Default)]
pub(crate) struct Unreleased(VecDeque<(u64, u32, u8)>);

impl Unreleased {
    pub fn retire(&mut self, retired: u64) {
        self.0.drain(..self.0.partition_point(|&(number, ..)| number <= retired));
    }
}

impl Lds {
    pub fn new(size: u32, starts_defined: bool) -> Self {
        Self { cells: Cells::new("LDS", size, starts_defined), late: HashMap::new() }
    }

    pub fn reset(&mut self) {
        self.cells.reset();
        self.late.clear();
    }

    /// Notes that `wave` has reached its `barrier`th barrier with these writes still under way.
    pub fn arrive(&mut self, wave: u32, barrier: u64, unreleased: &Unreleased) {
        let bytes = unreleased.0.iter().flat_map(|&(_, address, size)| address..address + u32::from(size));
        self.late.extend(bytes.map(|byte| (byte, (wave, barrier))));
    }
}

/// LDS as one instruction of one wave sees it.
pub(super) struct LdsPort<'a> {
    pub lds: &'a mut Lds,
    pub wave: u32,
    pub barriers_passed: u64,
    pub unreleased: &'a mut Unreleased,
    /// The instruction's number in its queue.
    pub number: u64,
}

impl Space for LdsPort<'_> {
    fn holds(&mut self, address: u64, size: usize) -> bool {
        self.lds.cells.holds(address, size)
    }

    fn outside(&self, address: u64, size: usize) -> String {
        self.lds.cells.outside(address, size)
    }

    #[inline]
    fn load<const N: usize>(&mut self, lane: usize, address: u64) -> Outcome<Value<N>> {
        let loaded = self.lds.cells.load(lane, address)?;
        if !self.lds.late.is_empty() {
            let mut late = (address as u32..).take(N).filter_map(|byte| self.lds.late.get(&byte));
            if let Some((writer, _)) =
                late.find(|&&(wave, barrier)| wave != self.wave && barrier == self.barriers_passed)
            {
                let message = format!("reads LDS that wave {writer} wrote before the barrier, but did not wait for");
                return Cause::MissingWait.trap_in(lane, message);
            }
        }
        Ok(loaded)
    }

    #[inline]
    fn store<const N: usize>(&mut self, lane: usize, address: u64, value: Value<N>, bugs: &mut Bugs) -> Outcome {
        self.lds.cells.store(lane, address, value, bugs)?;
        self.unreleased.0.push_back((self.number, address as u32, N as u8));
        Ok(())
    }
}

/// Each lane's private memory, for one wave.
pub(crate) struct Scratch {
    lanes: Vec<Cells>,
    /// The address at which the wave's scratch starts, for targets whose prologue has to work it out.
    base: u64,
    /// The FLAT_SCRATCH register.
    pub flat_base: Bits,
}

impl Scratch {
    pub fn new(lanes: usize, size: u32, base: u64, starts_defined: bool) -> Self {
        let cells = Cells::new("the lane's scratch memory", size, starts_defined);
        Self { lanes: vec![cells; lanes], base, flat_base: Bits::UNDEFINED }
    }

    pub fn reset(&mut self, architected: bool) {
        self.lanes.iter_mut().for_each(Cells::reset);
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
        let lanes = self.lanes.len() as u64;
        match address.checked_sub(self.base).filter(|distance| distance % (4 * lanes) == 0) {
            Some(distance) if distance / lanes <= self.lanes[0].size as u64 => Ok(distance / lanes),
            _ => Cause::OutOfRange.trap(format!("the base address {address:#x} is not in this wave's scratch memory")),
        }
    }
}

impl Space for Scratch {
    fn holds(&mut self, address: u64, size: usize) -> bool {
        self.lanes[0].holds(address, size)
    }

    fn outside(&self, address: u64, size: usize) -> String {
        self.lanes[0].outside(address, size)
    }

    #[inline]
    fn load<const N: usize>(&mut self, lane: usize, address: u64) -> Outcome<Value<N>> {
        self.lanes[lane].load(lane, address)
    }

    #[inline]
    fn store<const N: usize>(&mut self, lane: usize, address: u64, value: Value<N>, bugs: &mut Bugs) -> Outcome {
        self.lanes[lane].store(lane, address, value, bugs)
    }
}
