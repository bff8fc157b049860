//! Global memory as one instruction of the texture unit sees it: in texels of one format.

use wavelane_image::Packing;
use wavelane_isa::Target;

use super::Texel;
use crate::access::vector::with_size;
use crate::access::{BytePoison, Global, Space};
use crate::bugs::Bugs;
use crate::error::{Cause, Outcome};
use crate::estimate::Footprint;

pub(super) struct Port<'a, 'm> {
    global: &'a mut Global<'m>,
    pub bugs: &'a mut Bugs,
    packing: Packing,
    /// The addresses so far, if the instruction is timed.
    trace: Option<Vec<u64>>,
    /// How many squares of up to four texels the lanes have filtered.
    squares: u64,
}

fn poison(is_undefined: bool) -> BytePoison {
    if is_undefined { BytePoison::MAX } else { 0 }
}

impl<'a, 'm> Port<'a, 'm> {
    pub fn new(global: &'a mut Global<'m>, bugs: &'a mut Bugs, packing: Packing, is_timed: bool) -> Self {
        global.begin(bugs.place.pc);
        Self { global, bugs, packing, trace: is_timed.then(Vec::new), squares: 0 }
    }

    /// A descriptor may claim more than its memory holds.
    #[inline]
    fn admits(&mut self, lane: usize, address: u64) -> Outcome<bool> {
        if let Some(trace) = &mut self.trace {
            trace.push(address);
        }
        self.global.admits(lane, address, self.packing.bytes(), self.bugs)
    }

    /// Gives the channels in the order of memory.
    #[inline]
    pub fn load(&mut self, lane: usize, address: u64) -> Outcome<Texel> {
        if !self.admits(lane, address)? {
            return Ok([0; 4]);
        }
        with_size!(self.packing.bytes(), N => Ok(self.packing.unpack(&self.global.load::<N>(lane, address)?.0)))
    }

    pub fn store(&mut self, lane: usize, address: u64, channels: Texel, is_undefined: bool) -> Outcome {
        if !self.admits(lane, address)? {
            return Ok(());
        }
        with_size!(self.packing.bytes(), N => {
            let mut bytes = [0; N];
            self.packing.pack(channels, &mut bytes);
            self.global.store(lane, address, (bytes, poison(is_undefined)), self.bugs)
        })
    }

    /// An atomic operation on a texel of one word, which gives the old value.
    pub fn update(
        &mut self,
        lane: usize,
        address: u64,
        change: impl Fn(u32) -> u32,
        is_undefined: bool,
    ) -> Outcome<u32> {
        if !address.is_multiple_of(4) {
            let message = || format!("the atomic's address {address:#x} is not a multiple of 4");
            return self.bugs.report(Cause::Misaligned, Some(lane), message).map(|()| 0);
        }
        if !self.admits(lane, address)? {
            return Ok(0);
        }
        let change = |(old, _)| (change(u32::from_le_bytes(old)).to_le_bytes(), poison(is_undefined));
        self.global.update(lane, address, change, self.bugs).map(|(old, _)| u32::from_le_bytes(old))
    }

    pub fn note_poll(&mut self, address: u64, value: u32) {
        self.global.polls.note(self.bugs.place, address, value);
    }

    pub fn count_filtering(&mut self, squares: u64) {
        self.squares += squares;
    }

    pub fn footprint(self, target: &Target) -> Option<Footprint> {
        let lines = Footprint::of_addresses(self.trace?, self.packing.bytes());
        let filtering = self.squares.div_ceil(target.timing.filters.into());
        // A filter must read several rows, so its lines are no fault of the kernel's.
        Some(Footprint { cycles: lines.cycles.max(filtering), excess: if filtering == 0 { lines.excess } else { 0 } })
    }
}
