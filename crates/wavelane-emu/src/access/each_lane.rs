//! Transfers made one lane at a time: the general way, which raises every fault.

use super::atomic::Combine;
use super::vector::{Addresses, Kind, Transfer, with_size};
use super::{BytePoison, Space, Value};
use crate::bugs::Bugs;
use crate::error::{Cause, Outcome};
use crate::lanes::lanes_of;
use crate::registers::{Registers, Vgpr};

impl Transfer {
    #[inline(never)]
    pub(super) fn lane_by_lane<S: Space>(
        &self,
        space: &mut S,
        addresses: &Addresses,
        registers: &mut Registers,
        bugs: &mut Bugs,
    ) -> Outcome {
        with_size!(self.size, N => self.run::<S, N>(space, addresses, registers, bugs))
    }

    fn run<S: Space, const N: usize>(
        &self,
        space: &mut S,
        addresses: &Addresses,
        registers: &mut Registers,
        bugs: &mut Bugs,
    ) -> Outcome {
        let exec = registers.exec();
        let lanes = lanes_of(exec).map(|lane| (lane, addresses.of(lane).wrapping_add_signed(self.offset)));
        let vgprs = &mut registers.vgprs[..];
        match self.kind {
            Kind::Store { half } => {
                let data = &vgprs[self.data..][..N.div_ceil(4)];
                let suspect = data.iter().fold(0, |lanes, vgpr| lanes | vgpr.poison[0] | vgpr.poison[1]);
                for (lane, address) in lanes {
                    let poison = if suspect >> lane & 1 == 0 { 0 } else { poison_of::<N>(data, lane, half) };
                    store(space, lane, address, (bytes_of::<N>(data, lane, half), poison), bugs)?;
                }
            }
            Kind::Load { signed, half } => {
                let mut result = Landing::new(&mut vgprs[self.result.unwrap_or(0)..][..N.div_ceil(4)], exec, half);
                for (lane, address) in lanes {
                    result.put(lane, load::<N>(space, lane, address, bugs)?, signed);
                }
            }
            Kind::Atomic(combine) => {
                for (lane, address) in lanes {
                    let old = self.update::<S, N>(combine, space, lane, address, vgprs, bugs)?;
                    if let Some(first) = self.result {
                        Landing::new(&mut vgprs[first..][..N.div_ceil(4)], 1 << lane, None).put(lane, old, false);
                    }
                }
            }
        }
        Ok(())
    }

    /// One lane's atomic operation, which gives the old value.
    fn update<S: Space, const N: usize>(
        &self,
        combine: Combine,
        space: &mut S,
        lane: usize,
        address: u64,
        vgprs: &[Vgpr],
        bugs: &mut Bugs,
    ) -> Outcome<Value<N>> {
        if !address.is_multiple_of(N as u64) {
            let message = || format!("the atomic's address {address:#x} is not a multiple of {N}");
            return bugs.report(Cause::Misaligned, Some(lane), message).map(|()| ([0; N], 0));
        }
        let read = |first: usize| (bytes_of::<N>(&vgprs[first..], lane, 0), poison_of::<N>(&vgprs[first..], lane, 0));
        let (data, expected) = (read(self.data), self.expected.map_or(([0; N], 0), read));
        let swaps_word = N == 4 && self.expected.is_some();
        // A 16-bit atomic swaps its whole word. Memory is mapped in whole words, so that is safe at a buffer's ends.
        if swaps_word && !space.holds(address, N) {
            let keeps = |at: usize| data.0[at..at + 2] == expected.0[at..at + 2];
            if let Some(at) = [0, 2].into_iter().find(|&at| keeps(2 - at) && space.holds(address + at as u64, 2)) {
                return swap_half(space, lane, (address, at), data, expected.0, bugs);
            }
        }
        if !space.admits(lane, address, N, bugs)? {
            return Ok(([0; N], 0));
        }
        let change = |old: Value<N>| {
            let [before, operand, compared] = [old, data, expected].map(|(bytes, _)| number(&bytes));
            let new = combine(before, operand, compared);
            let inputs = [data.1, expected.1, old.1];
            let poison = match inputs {
                [0, 0, 0] => 0,
                [0, 0, _] if self.expected.is_none() => still_undefined::<N>(combine, before, old.1, operand),
                // The other half of a 16-bit atomic's word may never have been written, and stays so.
                _ if swaps_word && inputs.iter().all(|poison| matches!(poison, 0 | 0b0011 | 0b1100)) => old.1,
                _ => BytePoison::MAX,
            };
            (std::array::from_fn(|at| (new >> (8 * (at % 8))) as u8), poison)
        };
        space.update(lane, address, change, bugs)
    }
}

/// The bytes of an atomic's result that depend on undefined bytes of the old value. An exchange defines them all, and
/// an `and` those that it clears.
fn still_undefined<const N: usize>(combine: Combine, old: u64, poison: BytePoison, operand: u64) -> BytePoison {
    let mask = (0..N.min(8)).fold(0, |mask, at| mask | (u64::from(poison >> at & 1) * 0xff) << (8 * at));
    let trials =
        [old & !mask, old | mask, old ^ mask].map(|other| combine(other, operand, 0) ^ combine(old, operand, 0));
    let changed = (trials[0] | trials[1] | trials[2]).to_le_bytes();
    (0..N.min(8)).fold(0, |poison, at| poison | BytePoison::from(changed[at] != 0) << at)
}

/// The dwords of a wide access that are in range, each with its offset in the access.
///
/// They go ahead when the rest cannot, since the compiler may have merged them from accesses that were right.
fn dwords_in_range<const N: usize>(space: &mut impl Space, address: u64) -> [Option<(usize, u64)>; 4] {
    let dwords = [0, 4, 8, 12].map(|at| (at, address.wrapping_add(at as u64)));
    dwords.map(|(at, address)| (N > 4 && at < N && space.holds(address, 4)).then_some((at, address)))
}

#[inline]
fn load<const N: usize>(space: &mut impl Space, lane: usize, address: u64, bugs: &mut Bugs) -> Outcome<Value<N>> {
    if space.admits(lane, address, N, bugs)? {
        return space.load(lane, address);
    }
    let (mut bytes, mut poison) = ([0; N], 0);
    for (at, address) in dwords_in_range::<N>(space, address).into_iter().flatten() {
        let dword = space.load::<4>(lane, address)?;
        bytes[at..at + 4].copy_from_slice(&dword.0);
        poison |= dword.1 << at;
    }
    Ok((bytes, poison))
}

#[inline]
fn store<const N: usize>(
    space: &mut impl Space,
    lane: usize,
    address: u64,
    value: Value<N>,
    bugs: &mut Bugs,
) -> Outcome {
    if space.admits(lane, address, N, bugs)? {
        return space.store(lane, address, value, bugs);
    }
    dwords_in_range::<N>(space, address).into_iter().flatten().try_for_each(|(at, address)| {
        space.store::<4>(lane, address, (std::array::from_fn(|byte| value.0[at + byte]), value.1 >> at & 15), bugs)
    })
}

/// A compare-and-swap of a word of which only the half at byte `at` lies in the buffer. The other reads as zero.
fn swap_half<const N: usize>(
    space: &mut impl Space,
    lane: usize,
    (address, at): (u64, usize),
    (new, poison): Value<N>,
    expected: [u8; N],
    bugs: &mut Bugs,
) -> Outcome<Value<N>> {
    let word = |half: [u8; 2]| std::array::from_fn(|byte| half.get(byte.wrapping_sub(at)).copied().unwrap_or(0));
    let change = |old: Value<2>| if word(old.0) == expected { ([new[at], new[at + 1]], poison >> at & 3) } else { old };
    space.update(lane, address + at as u64, change, bugs).map(|(half, poison)| (word(half), poison << at))
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

fn bytes_of<const N: usize>(data: &[Vgpr], lane: usize, half: usize) -> [u8; N] {
    let mut bytes = [0; N];
    for (chunk, vgpr) in bytes.chunks_mut(4).zip(data) {
        chunk.copy_from_slice(&(vgpr.lanes[lane] >> (16 * half)).to_le_bytes()[..N.min(4)]);
    }
    bytes
}

fn poison_of<const N: usize>(data: &[Vgpr], lane: usize, half: usize) -> BytePoison {
    (0..N).map(|at| ((data[at / 4].poison[half | (at / 2 % 2)] >> lane & 1) as BytePoison) << at).sum()
}

/// The registers that a load writes.
struct Landing<'a> {
    vgprs: &'a mut [Vgpr],
    half: Option<usize>,
}

impl<'a> Landing<'a> {
    /// Marks the `lanes` as defined, until [`Self::put`] finds otherwise.
    fn new(vgprs: &'a mut [Vgpr], lanes: u64, half: Option<usize>) -> Self {
        let halves = half.map_or(0..2, |half| half..half + 1);
        vgprs.iter_mut().flat_map(|vgpr| &mut vgpr.poison[halves.clone()]).for_each(|poison| *poison &= !lanes);
        Self { vgprs, half }
    }

    #[inline]
    fn put<const N: usize>(&mut self, lane: usize, (bytes, poison): Value<N>, signed: bool) {
        if N >= 4 && poison == 0 {
            let dwords = bytes.as_chunks().0.iter().zip(&mut *self.vgprs);
            dwords.for_each(|(&dword, vgpr)| vgpr.lanes[lane] = u32::from_le_bytes(dword));
        } else {
            self.put_parts(lane, bytes, poison, signed);
        }
    }

    fn put_parts<const N: usize>(&mut self, lane: usize, bytes: [u8; N], poison: BytePoison, signed: bool) {
        for (dword, (chunk, vgpr)) in bytes.chunks(4).zip(&mut *self.vgprs).enumerate() {
            let mut extended = [if N < 4 && signed && bytes[N - 1] >= 0x80 { 0xff } else { 0 }; 4];
            extended[..N.min(4)].copy_from_slice(chunk);
            let value = u32::from_le_bytes(extended);
            vgpr.lanes[lane] = match self.half.filter(|_| N < 4) {
                Some(half) => vgpr.lanes[lane] & 0xffff_0000 >> (16 * half) | (value & 0xffff) << (16 * half),
                None => value,
            };
            if poison != 0 {
                // A half is undefined if all the bytes that went into it are.
                let source_bytes = |half: usize| if N < 4 { (1 << N) - 1 } else { 3 << (4 * dword + 2 * half) };
                for half in self.half.map_or(0..2, |half| half..half + 1) {
                    vgpr.poison[half] |= u64::from(poison & source_bytes(half) == source_bytes(half)) << lane;
                }
            }
        }
    }
}
