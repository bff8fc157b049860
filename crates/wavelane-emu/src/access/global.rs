//! Global memory during one dispatch.

use std::ops::Range;

use super::{BytePoison, Space};
use crate::error::{Cause, Outcome, Trap};
use crate::memory::{Memory, Region};

pub(crate) struct Global<'a> {
    /// The caller's regions, then the read-only ones of the runtime, in order of address.
    regions: Vec<Mapped<'a>>,
    /// The region that the last access fell in.
    recent: usize,
    /// What the scalar loads read that no wait has covered yet, each with its wave.
    scalar_loads: Vec<(u32, Range<u64>)>,
}

struct Mapped<'a> {
    region: &'a mut Region,
    writable: bool,
    /// A bit for each byte that this dispatch has written. It stays empty until the first store.
    written: Vec<u8>,
}

impl Mapped<'_> {
    fn range(&self, address: u64, size: usize) -> Option<Range<usize>> {
        let start = usize::try_from(address.wrapping_sub(self.region.address)).ok()?;
        Some(start..start.checked_add(size).filter(|&end| end <= self.region.bytes.len())?)
    }
}

fn in_lane(lane: usize) -> impl Fn(Box<Trap>) -> Box<Trap> {
    move |trap| Box::new(Trap { lane: Some(lane as u32), ..*trap })
}

impl<'a> Global<'a> {
    pub fn new(memory: &'a mut Memory, runtime: &'a mut [Region]) -> Self {
        let mapped = |writable| move |region| Mapped { region, writable, written: Vec::new() };
        let regions = memory.regions.iter_mut().map(mapped(true)).chain(runtime.iter_mut().map(mapped(false)));
        Self { regions: regions.collect(), recent: 0, scalar_loads: Vec::new() }
    }

    #[inline]
    fn locate(&mut self, address: u64, size: usize) -> Outcome<(&mut Mapped<'a>, Range<usize>)> {
        let range = match self.regions[self.recent].range(address, size) {
            Some(range) => range,
            None => self.search(address, size)?,
        };
        Ok((&mut self.regions[self.recent], range))
    }

    fn search(&mut self, address: u64, size: usize) -> Outcome<Range<usize>> {
        self.recent = self.regions.partition_point(|mapped| mapped.region.address <= address).saturating_sub(1);
        if let Some(range) = self.regions[self.recent].range(address, size) {
            return Ok(range);
        }
        let distance = |region: &&Region| address.abs_diff(address.clamp(region.address, region.end()));
        let nearest = self.regions.iter().map(|mapped| &*mapped.region).min_by_key(distance);
        Cause::OutOfRange.trap(match nearest.filter(|region| distance(region) <= 1 << 32) {
            Some(Region { name, address: start, bytes }) => {
                let offset = address.wrapping_sub(*start) as i64;
                format!(
                    "an access of {size} bytes at offset {offset} is outside {name}, which has {} bytes",
                    bytes.len()
                )
            }
            None => format!("an access of {size} bytes at address {address:#x} is outside every buffer"),
        })
    }

    /// Reads through the scalar cache.
    pub(super) fn constant(&mut self, wave: u32, address: u64, size: usize) -> Outcome<&[u8]> {
        self.scalar_loads.push((wave, address..address.saturating_add(size as u64)));
        let (mapped, range) = self.locate(address, size)?;
        if !mapped.written.is_empty() && range.clone().any(|at| mapped.written[at / 8] >> (at % 8) & 1 == 1) {
            let (offset, name) = (range.start, &mapped.region.name);
            return Cause::StaleScalarLoad
                .trap(format!("a scalar load at offset {offset} of {name} reads what this dispatch wrote"));
        }
        Ok(&mapped.region.bytes[range])
    }

    pub fn retire_scalar_loads(&mut self, wave: u32) {
        self.scalar_loads.retain(|&(owner, _)| owner != wave);
    }

    fn check_no_scalar_load(&self, lane: usize, address: u64, size: usize) -> Outcome {
        let end = address.saturating_add(size as u64);
        match self.scalar_loads.iter().find(|(_, read)| read.start < end && address < read.end) {
            Some((wave, _)) => Cause::StaleScalarLoad
                .trap_in(lane, format!("overwrites what a scalar load of wave {wave} may not have read yet")),
            None => Ok(()),
        }
    }
}

impl Space for Global<'_> {
    fn ends_in_word(&mut self, address: u64) -> bool {
        self.locate(address, 4).is_err() && self.locate(address, 2).is_ok()
    }

    #[inline]
    fn load<const N: usize>(&mut self, lane: usize, address: u64) -> Outcome<([u8; N], BytePoison)> {
        let (mapped, range) = self.locate(address, N).map_err(in_lane(lane))?;
        let mut bytes = [0; N];
        bytes.copy_from_slice(&mapped.region.bytes[range.start..][..N]);
        Ok((bytes, 0))
    }

    #[inline]
    fn store<const N: usize>(&mut self, lane: usize, address: u64, bytes: [u8; N], poison: BytePoison) -> Outcome {
        if !self.scalar_loads.is_empty() {
            self.check_no_scalar_load(lane, address, N)?;
        }
        let (Mapped { region, writable, written }, Range { start, .. }) =
            self.locate(address, N).map_err(in_lane(lane))?;
        if !*writable {
            return Cause::OutOfRange.trap_in(lane, format!("stores to {}, which cannot be written", region.name));
        }
        if poison != 0 {
            let offset = start + poison.trailing_zeros() as usize;
            return Cause::Undefined
                .trap_in(lane, format!("stores an undefined value at offset {offset} of {}", region.name));
        }
        if written.is_empty() {
            if written.try_reserve_exact(region.bytes.len().div_ceil(8)).is_err() {
                return Cause::OutOfMemory.trap(format!("cannot follow the stores to {}: out of memory", region.name));
            }
            written.resize(region.bytes.len().div_ceil(8), 0);
        }
        (start..start + N).for_each(|at| written[at / 8] |= 1 << (at % 8));
        region.bytes[start..][..N].copy_from_slice(&bytes);
        Ok(())
    }
}
