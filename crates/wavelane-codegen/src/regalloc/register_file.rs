//! When each register of one class is taken.

use super::intervals::{Alignment, Point, Range};

const SIZE: usize = 256;

pub struct RegisterFile {
    /// When the ranges that have begun leave each register.
    busy_until: [Point; SIZE],
    /// The start of each register's first reserved range.
    next_reserved: [Point; SIZE],
    /// Each register's ranges that lie ahead, latest first.
    reserved: [Vec<Range>; SIZE],
    /// One more than the highest register taken.
    pub used: usize,
}

impl Default for RegisterFile {
    fn default() -> Self {
        let (busy_until, next_reserved) = ([Point::default(); _], [Point::NEVER; _]);
        Self { busy_until, next_reserved, reserved: [const { Vec::new() }; _], used: 0 }
    }
}

/// `now` is how far the scan has come. It never decreases, and no range that is asked about starts before it.
impl RegisterFile {
    pub fn clear(&mut self) {
        self.busy_until[..self.used].fill(Point::default());
        self.next_reserved[..self.used].fill(Point::NEVER);
        self.reserved[..self.used].iter_mut().for_each(Vec::clear);
        self.used = 0;
    }

    /// Whether the ranges that have begun had left the register by `point`. A reserved one may still be in the way.
    #[inline]
    pub fn is_idle_since(&self, register: usize, point: Point) -> bool {
        self.busy_until[register] <= point
    }

    /// The first of `registers` that [is idle](Self::is_idle_since).
    #[inline]
    pub fn first_idle(&self, registers: std::ops::Range<usize>, point: Point) -> Option<usize> {
        Some(registers.start + self.busy_until[registers].iter().position(|&until| until <= point)?)
    }

    /// The first register below `limit` in which `ranges` fit.
    #[inline(always)]
    pub fn lowest(&mut self, limit: usize, alignment: Alignment, ranges: &[Range], now: Point) -> Option<usize> {
        let start = ranges[0].start;
        (0..limit.min(SIZE))
            .find(|&it| self.busy_until[it] <= start && alignment.allows(it) && self.fits(it, ranges, now))
    }

    #[inline(always)]
    pub fn fits(&mut self, register: usize, ranges: &[Range], now: Point) -> bool {
        let (Some(first), Some(last)) = (ranges.first(), ranges.last()) else { return true };
        self.busy_until[register] <= first.start
            && (self.next_reserved[register] >= last.end || self.fits_in_holes(register, ranges, now))
    }

    fn fits_in_holes(&mut self, register: usize, ranges: &[Range], now: Point) -> bool {
        let reserved = &mut self.reserved[register];
        while let Some(begun) = reserved.pop_if(|range| range.start <= now) {
            self.busy_until[register] = self.busy_until[register].max(begun.end);
        }
        self.next_reserved[register] = reserved.last().map_or(Point::NEVER, |range| range.start);
        let is_free = |range: &Range| {
            let later = reserved.partition_point(|other| other.start >= range.end);
            reserved.get(later).is_none_or(|other| other.end <= range.start)
        };
        self.busy_until[register] <= ranges[0].start && ranges.iter().all(is_free)
    }

    #[inline(always)]
    pub fn take(&mut self, register: usize, ranges: &[Range], now: Point) {
        self.used = self.used.max(register + 1);
        match ranges {
            [only] if only.start <= now => self.busy_until[register] = only.end,
            _ => self.reserve(register, ranges, now),
        }
    }

    fn reserve(&mut self, register: usize, ranges: &[Range], now: Point) {
        for &range in ranges.iter().rev() {
            if range.start <= now {
                self.busy_until[register] = range.end;
            } else {
                let reserved = &mut self.reserved[register];
                reserved.insert(reserved.partition_point(|other| other.start > range.start), range);
                self.next_reserved[register] = self.next_reserved[register].min(range.start);
            }
        }
    }
}
