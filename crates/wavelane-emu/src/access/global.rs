//! Global memory as one host thread sees it during a launch.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashSet;
use wavelane_memory::{AddressSpace, Region, WideLock};

use super::byte_set::ByteSet;
use super::polls::Polls;
use super::whole_wave::{Offsets, Stored, Window};
use super::{BytePoison, Space, Value};
use crate::bugs::{Bugs, Event};
use crate::error::{Cause, Outcome};
use crate::lanes::lanes_of;
use crate::setup::RUNTIME_BASE;

const SITES: usize = 128;
const USED_REGIONS: usize = 12;

pub(crate) struct Global<'a> {
    memory: &'a AddressSpace,
    /// The regions from [`RUNTIME_BASE`] up, which cannot be written.
    runtime: &'a AddressSpace,
    /// The region that each instruction accessed last, by a hash of its address.
    recent: [Option<&'a Region>; SITES],
    /// The last regions to be looked up, which are quicker to search than the address space.
    used: Vec<&'a Region>,
    /// The current instruction's entry in `recent`.
    site: usize,
    /// The bytes that this batch has stored. This and `scalar_loads` use host addresses, since several regions may map
    /// the same bytes.
    written: ByteSet,
    /// The wave and the bytes of each scalar load that has not been waited for.
    scalar_loads: Vec<(u32, Range<usize>)>,
    /// The instructions and addresses of this batch's [`Event::ScalarLoad`]s. The first batch needs none.
    logged_loads: Option<HashSet<(u64, u64)>>,
    pub polls: Polls,
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

/// The fault's message, if a scalar load reads any of the `written` bytes.
pub(crate) fn stale_scalar_load<'a>(
    memory: &'a AddressSpace,
    written: &ByteSet,
    address: u64,
    size: usize,
) -> Option<impl FnOnce() -> String + use<'a>> {
    let span = Span::within(memory.at_or_below(address)?, address, size)?;
    written.intersects(span.on_host()).then_some(move || span.stale())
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

    fn stale(self) -> String {
        format!("a scalar load at offset {} of {} reads what this dispatch wrote", self.offset, self.region.name)
    }

    /// Locks out other threads while a 64-bit value is read or written.
    fn lock(self) -> Option<WideLock> {
        (self.size == 8).then(|| WideLock::new(self.on_host().start))
    }
}

impl<'a> Global<'a> {
    pub fn new(memory: &'a AddressSpace, runtime: &'a AddressSpace) -> Self {
        let (written, scalar_loads, logged_loads, polls) = Default::default();
        Self {
            memory,
            runtime,
            recent: [None; _],
            used: Vec::new(),
            site: 0,
            written,
            scalar_loads,
            logged_loads,
            polls,
        }
    }

    pub fn start_batch(&mut self, is_first: bool) {
        if !is_first {
            self.logged_loads.get_or_insert_default().clear();
        }
    }

    /// The bytes that the batch has stored.
    pub fn end_batch(&mut self) -> ByteSet {
        std::mem::take(&mut self.written)
    }

    /// Comes before the accesses of the instruction at `pc`.
    #[inline]
    pub(super) fn begin(&mut self, pc: u64) {
        self.site = (pc >> 3 ^ pc >> 10) as usize;
    }

    #[inline(always)]
    fn locate(&mut self, address: u64, size: usize) -> Option<Span<'a>> {
        self.recent[self.site % SITES].and_then(|region| Span::within(region, address, size)).or_else(|| {
            let span = self.search(address, size)?;
            self.recent[self.site % SITES] = Some(span.region);
            Some(span)
        })
    }

    #[inline(never)]
    fn search(&mut self, address: u64, size: usize) -> Option<Span<'a>> {
        self.used.iter().find_map(|region| Span::within(region, address, size)).or_else(|| {
            let region = if address < RUNTIME_BASE { self.memory } else { self.runtime }.at_or_below(address)?;
            let span = Span::within(region, address, size)?;
            self.used.truncate(USED_REGIONS - 1);
            self.used.insert(0, region);
            Some(span)
        })
    }

    /// The window for accesses of `size` bytes at `base` plus a VGPR. `sample` is one lane's value of the VGPR, and
    /// picks the region.
    #[inline(always)]
    pub(super) fn window(
        &mut self,
        base: u64,
        sample: u32,
        size: usize,
    ) -> Option<(&'a Region, Window<'a, AtomicU32>)> {
        let Span { region, offset, .. } = self.locate(base.wrapping_add(sample.into()), size)?;
        // The limits keep the VGPR and the offsets in the window from wrapping.
        let below = offset.min(sample.min(1 << 30) as usize);
        let above = (region.view.len() - size - offset).min((!sample).min(1 << 30) as usize);
        let start = region.view.start() + offset - below;
        let (first, span, skew) = (sample - below as u32, (below + above) as u32, start as u32 % 4);
        Some((region, Window { words: &region.view.words()[start / 4..], first, span, skew }))
    }

    /// Stores defined values of `N` bytes at aligned offsets, unless a lane might fault.
    #[inline(never)]
    pub(super) fn scatter<const N: usize>(
        &mut self,
        region: &Region,
        words: &[AtomicU32],
        offsets: &Offsets,
        stored: Stored,
    ) -> Option<()> {
        let whole = Span { region, offset: 0, size: region.view.len() };
        if !whole.is_writable() || self.scalar_loads.iter().any(|(_, read)| overlap(read, &whole.on_host())) {
            return None;
        }
        let (host, data) = (words.as_ptr().addr(), &stored.data[..N.div_ceil(4)]);
        let lanes = || lanes_of(offsets.lanes).map(|lane| (lane, offsets.bytes[lane] as usize));
        let mut run = 0..0;
        for (_, at) in lanes() {
            if run.end != host + at {
                self.written.insert(std::mem::replace(&mut run, host + at..host + at)).ok()?;
            }
            run.end += N;
        }
        self.written.insert(run).ok()?;
        if N < 4 {
            store_parts(words, N, lanes().map(|(lane, at)| (at, data[0].lanes[lane] >> stored.shift)));
            return Some(());
        }
        let mut lock = WideLock::default();
        for (lane, at) in lanes() {
            if N == 8 {
                lock.move_to(host + at);
            }
            words[at / 4..][..N / 4].iter().zip(data).for_each(|(word, vgpr)| word.store(vgpr.lanes[lane], Relaxed));
        }
        Some(())
    }

    /// Reads through the scalar cache. What is out of range stays as it was.
    pub(super) fn constant(&mut self, address: u64, bytes: &mut [u8], bugs: &mut Bugs) -> Outcome {
        let size = bytes.len();
        let Some(span) = self.locate(address, size) else {
            bugs.report(Cause::OutOfRange, None, || self.outside(address, size))?;
            let mut dwords = bytes.chunks_mut(4).zip((0..).step_by(4)).filter(|_| size > 4);
            return dwords.try_for_each(|(dword, at)| self.constant(address.wrapping_add(at), dword, bugs));
        };
        if span.is_writable() {
            self.scalar_loads.push((bugs.place.wave, span.on_host()));
            if self.written.intersects(span.on_host()) {
                bugs.report(Cause::StaleScalarLoad, None, || span.stale())?;
            } else if let Some(logged) = &mut self.logged_loads {
                if logged.try_reserve(1).is_err() || bugs.events.try_reserve(1).is_err() {
                    return Cause::OutOfMemory.trap("cannot follow the kernel's scalar loads: out of memory");
                }
                if logged.insert((bugs.place.pc, address)) {
                    bugs.log(Event::ScalarLoad { address, size });
                }
            }
        }
        span.region.view.read(span.offset, bytes);
        Ok(())
    }

    #[inline]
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
        if let Some((wave, _)) = self.scalar_loads.iter().find(|(_, read)| overlap(read, &bytes)) {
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

/// Stores the low `size` bytes of each value at its offset. Lanes that follow each other in a word share one store.
#[inline(always)]
fn store_parts(words: &[AtomicU32], size: usize, parts: impl Iterator<Item = (usize, u32)>) {
    let store = |(word, mask, bits): (usize, u32, u32)| match mask {
        0 => {}
        u32::MAX => words[word].store(bits, Relaxed),
        // Another thread may be writing the rest of the word.
        _ => _ = words[word].update(Relaxed, Relaxed, |old| old & !mask | bits),
    };
    let mut pending = (0, 0, 0);
    for (at, value) in parts {
        if pending.0 != at / 4 {
            store(std::mem::replace(&mut pending, (at / 4, 0, 0)));
        }
        let (shift, (word, filled, bits)) = (at % 4 * 8, pending);
        let mask = u32::MAX >> (32 - 8 * size.min(4)) << shift;
        pending = (word, filled | mask, bits & !mask | value << shift & mask);
    }
    store(pending);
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
            let _lock = span.lock();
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
            let _lock = span.lock();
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
