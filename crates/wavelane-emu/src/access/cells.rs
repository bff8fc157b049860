//! The storage of LDS and scratch, which start undefined.

use super::{BytePoison, Value};
use crate::registers::GARBAGE;

/// A dword of memory. The two parts lie together so that one host load checks what it reads.
#[derive(Clone, Copy)]
pub(super) struct Cell(pub u64);

impl Cell {
    /// `undefined` has a bit for each byte.
    #[inline(always)]
    pub fn new(value: u32, undefined: BytePoison) -> Self {
        Self(u64::from(undefined) << 32 | u64::from(value))
    }

    pub fn unwritten(is_defined: bool) -> Self {
        Self::new(GARBAGE, if is_defined { 0 } else { 15 })
    }

    #[inline(always)]
    pub fn value(self) -> u32 {
        self.0 as u32
    }

    #[inline(always)]
    pub fn undefined(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// Replaces `size` bytes from byte `at`, fewer than 4, by the low ones of `part`.
    #[inline(always)]
    pub fn insert(&mut self, at: usize, size: usize, part: Self) {
        let (bits, bytes) = (((1 << (8 * size)) - 1) << (8 * at), ((1 << size) - 1) << at);
        let value = self.value() & !bits | part.value() << (8 * at) & bits;
        *self = Self::new(value, (self.undefined() & !bytes | part.undefined() << at & bytes) as BytePoison);
    }
}

/// Addresses wrap at 32 bits in these memories.
pub(super) fn holds(total: u32, address: u64, size: usize) -> bool {
    u64::from(address as u32) + size as u64 <= total.into()
}

pub(super) fn outside(name: &str, total: u32, address: u64, size: usize) -> String {
    format!("an access of {size} bytes at offset {} is outside {name}, which has {total} bytes", address as i32)
}

/// Reads a memory whose dwords lie `stride` cells apart.
#[inline]
pub(super) fn load<const N: usize>(cells: &[Cell], stride: usize, address: u64) -> Value<N> {
    let (start, mut bytes, mut poison) = (address as u32 as usize, [0; N], 0);
    let unit = if (start | N).is_multiple_of(4) { 4 } else { 1 };
    for at in (0..N).step_by(unit) {
        let (cell, byte) = (cells[(start + at) / 4 * stride], (start + at) % 4);
        if unit == 4 {
            bytes[at..at + 4].copy_from_slice(&cell.value().to_le_bytes());
        } else {
            bytes[at] = (cell.value() >> (8 * byte)) as u8;
        }
        poison |= ((cell.undefined() >> byte & ((1 << unit) - 1)) as BytePoison) << at;
    }
    (bytes, poison)
}

#[inline]
pub(super) fn store<const N: usize>(cells: &mut [Cell], stride: usize, address: u64, (bytes, poison): Value<N>) {
    let start = address as u32 as usize;
    if (start | N).is_multiple_of(4) {
        for (dword, &bytes) in bytes.as_chunks().0.iter().enumerate() {
            cells[(start / 4 + dword) * stride] = Cell::new(u32::from_le_bytes(bytes), poison >> (4 * dword) & 15);
        }
    } else {
        for (at, byte) in bytes.into_iter().enumerate() {
            cells[(start + at) / 4 * stride].insert((start + at) % 4, 1, Cell::new(byte.into(), poison >> at));
        }
    }
}
