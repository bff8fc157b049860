//! Global memory as one host thread sees it during a launch.

use std::ops::Range;

use wavelane_memory::{AddressSpace, Region};

use super::byte_set::ByteSet;
use super::{BytePoison, Space, Value};
use crate::bugs::Bugs;
use crate::error::{Cause, Outcome};
use crate::launch::RUNTIME_BASE;

pub(crate) struct Global<'a> {
    memory: &'a AddressSpace,
    /// The regions from [`RUNTIME_BASE`] up, which cannot be written.
    runtime: &'a AddressSpace,
    /// The region that the last access fell in.
    recent: Option<&'a Region>,
    /// By host address, like the next, since several regions may show the same bytes.
    written: ByteSet,
    /// What the scalar loads read that no wait has covered yet, each with its wave.
    scalar_loads: Vec<(u32, Range<usize>)>,
}

/// Some bytes inside a region.
#[derive(Clone, Copy)]
struct Span<'a> {
    region: &'a Region,
    offset: usize,
    size: usize,
}

impl<'a> Span<'a> {
    #[inline]
    fn within(region: &'a Region, address: u64, size: usize) -> Option<Self> {
        let offset = usize::try_from(address.wrapping_sub(region.address)).ok()?;
        (offset.checked_add(size)? <= region.view.len()).then_some(Self { region, offset, size })
    }

    fn on_host(self) -> Range<usize> {
        let start = self.region.view.as_ptr().addr() + self.offset;
        start..start + self.size
    }

    fn is_writable(self) -> bool {
        self.region.address < RUNTIME_BASE
    }
}

impl<'a> Global<'a> {
    pub fn new(memory: &'a AddressSpace, runtime: &'a AddressSpace) -> Self {
        Self { memory, runtime, recent: None, written: ByteSet::default(), scalar_loads: Vec::new() }
    }

    #[inline]
    fn locate(&mut self, address: u64, size: usize) -> Option<Span<'a>> {
        self.recent.and_then(|region| Span::within(region, address, size)).or_else(|| {
            self.recent = if address < RUNTIME_BASE { self.memory } else { self.runtime }.at_or_below(address);
            Span::within(self.recent?, address, size)
        })
    }

    /// Reads through the scalar cache. What is out of range stays as it was.
    pub(super) fn constant(&mut self, address: u64, bytes: &mut [u8], bugs: &mut Bugs) -> Outcome {
        let size = bytes.len();
        let Some(span) = self.locate(address, size) else {
            bugs.report(Cause::OutOfRange, None, || self.outside(address, size))?;
            let mut dwords = bytes.chunks_mut(4).zip((0..).step_by(4)).filter(|_| size > 4);
            return dwords.try_for_each(|(dword, at)| self.constant(address.wrapping_add(at), dword, bugs));
        };
        let Span { region: Region { name, view, .. }, offset, .. } = span;
        if span.is_writable() {
            self.scalar_loads.push((bugs.place.wave, span.on_host()));
            if self.written.intersects(span.on_host()) {
                let message = || format!("a scalar load at offset {offset} of {name} reads what this dispatch wrote");
                bugs.report(Cause::StaleScalarLoad, None, message)?;
            }
        }
        view.read(offset, bytes);
        Ok(())
    }

    pub fn retire_scalar_loads(&mut self, wave: u32) {
        self.scalar_loads.retain(|&(owner, _)| owner != wave);
    }

    /// Checks and notes a lane's store. Tells whether it may go ahead.
    fn admit(&mut self, lane: usize, span: Span, poison: BytePoison, bugs: &mut Bugs) -> Outcome<bool> {
        let (bytes, name) = (span.on_host(), &span.region.name);
        if !span.is_writable() {
            bugs.report(Cause::OutOfRange, Some(lane), || format!("stores to {name}, which cannot be written"))?;
            return Ok(false);
        }
        if let Some((wave, _)) =
            self.scalar_loads.iter().find(|(_, read)| read.start < bytes.end && bytes.start < read.end)
        {
            let message = || format!("overwrites what a scalar load of wave {wave} may not have read yet");
            bugs.report(Cause::StaleScalarLoad, Some(lane), message)?;
        }
        if poison != 0 {
            let offset = span.offset + poison.trailing_zeros() as usize;
            bugs.report(Cause::Undefined, Some(lane), || {
                format!("stores an undefined value at offset {offset} of {name}")
            })?;
        }
        self.written.insert(bytes).map(|()| true)
    }
}

impl Space for Global<'_> {
    #[inline]
    fn holds(&mut self, address: u64, size: usize) -> bool {
        self.locate(address, size).is_some()
    }

    fn outside(&self, address: u64, size: usize) -> String {
        match self.memory.nearest(address).or_else(|| self.runtime.nearest(address)) {
            Some(Region { name, address: start, view }) => {
                let (offset, total) = (address.wrapping_sub(*start) as i64, view.len());
                format!("an access of {size} bytes at offset {offset} is outside {name}, which has {total} bytes")
            }
            None => format!("an access of {size} bytes at address {address:#x} is outside every buffer"),
        }
    }

    #[inline]
    fn load<const N: usize>(&mut self, _lane: usize, address: u64) -> Outcome<Value<N>> {
        let mut bytes = [0; N];
        if let Some(span) = self.locate(address, N) {
            span.region.view.read(span.offset, &mut bytes);
        }
        Ok((bytes, 0))
    }

    #[inline]
    fn store<const N: usize>(
        &mut self,
        lane: usize,
        address: u64,
        (bytes, poison): Value<N>,
        bugs: &mut Bugs,
    ) -> Outcome {
        if let Some(span) = self.locate(address, N)
            && self.admit(lane, span, poison, bugs)?
        {
            span.region.view.write(span.offset, &bytes);
        }
        Ok(())
    }

    fn update<const N: usize>(
        &mut self,
        lane: usize,
        address: u64,
        change: impl Fn(Value<N>) -> Value<N>,
        bugs: &mut Bugs,
    ) -> Outcome<Value<N>> {
        let old = self.load(lane, address)?;
        match self.locate(address, N) {
            Some(span) if self.admit(lane, span, change(old).1, bugs)? => {
                Ok((span.region.view.update(span.offset, |old| change((old, 0)).0), 0))
            }
            _ => Ok(old),
        }
    }
}
