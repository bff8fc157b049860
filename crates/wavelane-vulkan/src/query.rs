//! Timestamp queries.

use std::ops::Range;
use std::sync::LazyLock;
use std::time::Instant;

use ash::vk;
use parking_lot::Mutex;

use crate::failure::{Result, require};
use crate::sync::Monitor;

pub struct QueryPool {
    /// Nanoseconds on the host's clock, once they are available.
    times: Mutex<Vec<Option<u64>>>,
}

/// Some of a pool's queries, and how their results are laid out.
#[derive(Clone)]
pub struct Readout {
    pub queries: Range<usize>,
    pub stride: u64,
    pub flags: vk::QueryResultFlags,
}

impl Readout {
    fn width(&self) -> usize {
        if self.flags.contains(vk::QueryResultFlags::TYPE_64) { 8 } else { 4 }
    }

    fn has_availability(&self) -> bool {
        self.flags.contains(vk::QueryResultFlags::WITH_AVAILABILITY)
    }

    /// The bytes up to the end of the last result.
    pub fn size(&self) -> u64 {
        let last = (self.width() << usize::from(self.has_availability())) as u64;
        (self.queries.len() as u64)
            .checked_sub(1)
            .map_or(0, |before| before.saturating_mul(self.stride).saturating_add(last))
    }
}

impl QueryPool {
    pub fn new(count: u32) -> Result<Self> {
        let mut times = Vec::new();
        times.try_reserve_exact(count as usize).or(Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY))?;
        times.resize(count as usize, None);
        Ok(Self { times: times.into() })
    }

    pub fn queries(&self, first: u32, count: u32) -> Result<Range<usize>> {
        let (queries, size) = (first as usize..first as usize + count as usize, self.times.lock().len());
        require!(queries.end <= size, "query {} is outside a pool of {size}", queries.end - 1);
        Ok(queries)
    }

    pub fn reset(&self, queries: Range<usize>) {
        self.times.lock()[queries].fill(None);
    }

    pub fn stamp(&self, monitor: &Monitor, query: usize) {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        // Programs take 0 for a query that was never written.
        monitor.signal(|| self.times.lock()[query] = Some(START.elapsed().as_nanos() as u64 + 1));
    }

    /// Calls `write` with the offset and the bytes of each value. Gives `NOT_READY` if a result is missing.
    pub fn read(
        &self,
        monitor: &Monitor,
        readout: &Readout,
        mut write: impl FnMut(u64, &[u8]) -> Result,
    ) -> Result<vk::Result> {
        let is_complete = || self.times.lock()[readout.queries.clone()].iter().all(Option::is_some);
        monitor.wait(|| !readout.flags.contains(vk::QueryResultFlags::WAIT) || is_complete())?;
        let (times, width) = (self.times.lock()[readout.queries.clone()].to_vec(), readout.width());
        for (index, time) in (0..).zip(&times) {
            let values = [*time, readout.has_availability().then_some(time.is_some().into())];
            for (offset, value) in [0, width as u64].into_iter().zip(values) {
                value.map_or(Ok(()), |value| write(index * readout.stride + offset, &value.to_le_bytes()[..width]))?;
            }
        }
        Ok(if times.contains(&None) { vk::Result::NOT_READY } else { vk::Result::SUCCESS })
    }
}
