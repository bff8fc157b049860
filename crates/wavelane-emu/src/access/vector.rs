//! The vector memory instructions. Each computes an address for every lane, and then moves data between memory and
//! registers.

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::fence;

use wavelane_isa::{Flags, Format, Inst, Target, Type, Wave};

use super::atomic::{self, Combine};
use super::buffer::{Buffer, BufferPort};
use super::lds::LdsPort;
use super::whole_wave::Offsets;
use super::{Global, Lds, scratch, vgpr};
use crate::alu::split_name;
use crate::bugs::Bugs;
use crate::error::Outcome;
use crate::estimate::Footprint;
use crate::lanes::{Lanes, first_lane, union, vectorised};
use crate::registers::{Active, Registers, Slot};
use crate::wave::WaveState;

/// Evaluates `$body` with the size of an access as the constant `$name`.
macro_rules! with_size {
    ($size:expr, $name:ident => $body:expr) => {
        with_size!($size, $name => $body, 1 2 4 8 12)
    };
    ($size:expr, $name:ident => $body:expr, $($bytes:literal)*) => {
        match $size {
            $($bytes => {
                const $name: usize = $bytes;
                $body
            })*
            _ => {
                const $name: usize = 16;
                $body
            }
        }
    };
}
pub(super) use with_size;

pub(crate) struct Access {
    format: Format,
    /// The first VGPR of the address, and whether there is a second.
    address: Option<(usize, bool)>,
    /// The scalar part of a global or scratch address.
    base: Slot,
    /// It reads past the caches, so it may be an atomic load.
    is_coherent: bool,
    transfers: Box<[Transfer]>,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// `half` is the half of the register to write, if not all of it.
    Load {
        signed: bool,
        half: Option<usize>,
    },
    Store {
        half: usize,
    },
    Atomic(Combine),
}

/// What moves at one address for each lane. Registers are named by their first VGPR.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    pub kind: Kind,
    /// In bytes, like the offset.
    pub size: usize,
    pub offset: i64,
    pub result: Option<usize>,
    pub data: usize,
    pub expected: Option<usize>,
}

/// Each lane's address, before a transfer's offset. It is a copy, since a load may overwrite its address.
pub(super) struct Addresses {
    base: u64,
    low: Lanes,
    /// The high dwords, if they differ between the lanes. Otherwise they are part of `base`.
    high: Lanes,
    has_high: bool,
}

impl Addresses {
    #[inline]
    pub fn of(&self, lane: usize) -> u64 {
        let high = if self.has_high { u64::from(self.high[lane]) << 32 } else { 0 };
        self.base.wrapping_add(high | u64::from(self.low[lane]))
    }
}

/// The memories that a workgroup shares, and the buffers for one instruction.
pub(crate) struct Memories<'a> {
    pub global: Global<'a>,
    pub lds: Lds,
    addresses: Addresses,
    offsets: Offsets,
}

impl<'a> Memories<'a> {
    pub fn new(global: Global<'a>, lds: Lds) -> Self {
        let addresses = Addresses { base: 0, low: Lanes::ZERO, high: Lanes::ZERO, has_high: false };
        Self { global, lds, addresses, offsets: Offsets::new() }
    }
}

impl Access {
    pub fn new(inst: &Inst, wave: Wave) -> Option<Self> {
        let (op, name) = (inst.op, inst.op.name());
        let has = |word| name.split('_').any(|part| part == word);
        let (kind_letter, bits) = name.rsplit('_').find_map(|part| {
            let bits: usize = part.get(1..)?.parse().ok().filter(|_| part != "d16")?;
            Some((part.as_bytes()[0], bits))
        })?;
        let (size, half) = (bits / 8, usize::from(has("hi")));
        let kind = if op.is(Flags::LOAD) {
            Kind::Load { signed: kind_letter == b'i', half: has("d16").then_some(half) }
        } else if op.is(Flags::STORE) {
            Kind::Store { half }
        } else {
            let (stem, suffix) =
                split_name(name.strip_prefix("ds_").or_else(|| Some(name.split_once("_atomic_")?.1))?)?;
            Kind::Atomic(atomic::combine(stem.trim_end_matches("_rtn"), suffix)?)
        };
        let (result, data, second) = (vgpr(inst.defs[0]), vgpr(inst.srcs[1]).unwrap_or(0), vgpr(inst.srcs[2]));
        let expected = if has("cmpswap") { Some(data + size / 4) } else { second.filter(|_| has("cmpstore")) };
        let first = Transfer { kind, size, offset: inst.mods.offset.into(), result, data, expected };
        let transfers = if op.is(Flags::TWO_OFFSETS) {
            let unit = size as i64 * if has("stride64") { 64 } else { 1 };
            let (result, data) = (result.map(|first| first + size / 4), second.unwrap_or(0));
            let second = Transfer { offset: (first.offset >> 8) * unit, result, data, ..first };
            vec![Transfer { offset: (first.offset & 0xff) * unit, ..first }, second]
        } else {
            vec![first]
        };
        let format = op.format();
        Some(Self {
            format,
            address: vgpr(inst.srcs[0]).map(|first| (first, inst.src_type(0) == Type::B64)),
            base: Slot::source(inst.srcs[2], if format == Format::Global { Type::B64 } else { Type::B32 }, wave),
            is_coherent: inst.mods.cache.0 != 0,
            transfers: transfers.into(),
        })
    }

    #[inline(always)]
    pub fn execute(
        &self,
        inst: &Inst,
        wave: &mut WaveState,
        memories: &mut Memories,
        target: &Target,
        bugs: &mut Bugs,
    ) -> Outcome {
        if self.format == Format::Ds {
            wave.unreleased.issue();
        }
        match self.format {
            _ if wave.registers.exec() == 0 => Ok(()),
            Format::Global => access_global(self, &mut wave.registers, memories, bugs),
            Format::Ds => access_lds(self, wave, memories, bugs),
            Format::Buffer if let Some(buffer) = Buffer::read(inst.srcs[2], &wave.registers, bugs)? => {
                self.access_buffer(buffer, inst, &mut wave.registers, memories, bugs)
            }
            _ => self.access_scratch(inst, wave, &mut memories.addresses, target, bugs),
        }
    }

    /// What the access, which has just been executed, would cost, if any lane made it.
    #[inline(never)]
    pub fn footprint(&self, registers: &Registers, memories: &Memories) -> Option<Footprint> {
        let (lanes, width) = (registers.exec(), u64::from(registers.wave.lanes()));
        let of = |transfer: &Transfer| {
            let address = |lane| memories.addresses.of(lane).wrapping_add_signed(transfer.offset);
            match self.format {
                Format::Ds => {
                    Footprint::in_lds(lanes, transfer.size, matches!(transfer.kind, Kind::Atomic(_)), address)
                }
                // The lanes' dwords are interleaved.
                Format::Scratch => {
                    let first = Footprint::in_memory(lanes, 4, |lane| {
                        4 * (address(lane) as u32 as u64 / 4 * width + lane as u64)
                    });
                    (1..transfer.size.div_ceil(4)).fold(first, |sum, _| sum + first)
                }
                _ => Footprint::in_memory(lanes, transfer.size, address),
            }
        };
        self.transfers.iter().filter(|_| lanes != 0).map(of).reduce(|first, second| first + second)
    }

    #[inline(never)]
    fn access_buffer(
        &self,
        buffer: Buffer,
        inst: &Inst,
        registers: &mut Registers,
        memories: &mut Memories,
        bugs: &mut Bugs,
    ) -> Outcome {
        let Memories { global, addresses, .. } = memories;
        let offset = bugs.observe(registers.read(inst.srcs[3], Type::B32), "the offset")?;
        self.address(buffer.start.wrapping_add(offset), registers, addresses, bugs)?;
        global.begin(bugs.place.pc);
        fence(Release);
        self.transfers[0].lane_by_lane(&mut BufferPort { global, buffer }, addresses, registers, bugs)?;
        fence(Acquire);
        Ok(())
    }

    /// Adds the instruction's address VGPRs, if it has any, to `base`.
    #[inline(always)]
    fn address(&self, base: u64, registers: &Registers, addresses: &mut Addresses, bugs: &mut Bugs) -> Outcome {
        let (wave, exec) = (registers.wave, registers.exec());
        (addresses.base, addresses.has_high) = (base, false);
        let Some((first, is_pair)) = self.address else {
            addresses.low.splat(wave, 0);
            return Ok(());
        };
        bugs.undefined_in(registers.vgprs[first].undefined() & exec, "the address is undefined")?;
        addresses.low.copy_from(wave, &registers.vgprs[first].lanes);
        if is_pair {
            let high = &registers.vgprs[first + 1];
            bugs.undefined_in(high.undefined() & exec, "the address is undefined")?;
            let common = high.lanes[first_lane(exec)];
            if union(wave, |lane| (high.lanes[lane] ^ common) & registers.masks[Active::Exec as usize].lanes[lane]) == 0
            {
                addresses.base = base.wrapping_add(u64::from(common) << 32);
            } else {
                (addresses.high, addresses.has_high) = (high.lanes, true);
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn access_scratch(
        &self,
        inst: &Inst,
        wave: &mut WaveState,
        addresses: &mut Addresses,
        target: &Target,
        bugs: &mut Bugs,
    ) -> Outcome {
        let WaveState { registers, scratch, .. } = wave;
        let origin = if self.format == Format::Scratch {
            scratch::check_offsets(inst, registers, target, bugs)?;
            scratch.flat_origin(bugs)? + bugs.observe(registers.get(self.base), "the address")?
        } else {
            scratch.buffer_origin(registers, inst.srcs[2], inst.srcs[3], bugs)?
        };
        self.address(origin, registers, addresses, bugs)?;
        self.transfers[0].lane_by_lane(scratch, addresses, registers, bugs)
    }
}

vectorised!(
    fn access_global(access: &Access, registers: &mut Registers, memories: &mut Memories, bugs: &mut Bugs) -> Outcome {
        let base = bugs.observe(registers.get(access.base), "the address")?;
        access.address(base, registers, &mut memories.addresses, bugs)?;
        let transfer = &access.transfers[0];
        memories.global.begin(bugs.place.pc);
        // RDNA does not mark an atomic store, so any store may be the last step of a release.
        if matches!(transfer.kind, Kind::Store { .. }) {
            fence(Release);
        }
        // A 64-bit load is atomic only under its lock.
        let needs_lock = access.is_coherent && transfer.size == 8 && transfer.result.is_some();
        if needs_lock || transfer.whole_global(registers, memories).is_none() {
            transfer.lane_by_lane(&mut memories.global, &memories.addresses, registers, bugs)?;
        }
        if let Some(result) = transfer.result
            && (access.is_coherent || matches!(transfer.kind, Kind::Atomic(_)))
        {
            fence(Acquire);
            let lane = first_lane(registers.exec());
            memories.global.polls.note(bugs.place, memories.addresses.of(lane), registers.vgprs[result].lanes[lane]);
        }
        Ok(())
    }
);

vectorised!(
    fn access_lds(access: &Access, wave: &mut WaveState, memories: &mut Memories, bugs: &mut Bugs) -> Outcome {
        access.address(0, &wave.registers, &mut memories.addresses, bugs)?;
        for transfer in &access.transfers {
            if !matches!(transfer.kind, Kind::Load { .. }) {
                wave.unreleased.push(
                    wave.registers.exec(),
                    &memories.addresses.low,
                    transfer.offset as u32,
                    transfer.size,
                );
            }
            if transfer.whole_lds(wave, memories).is_none() {
                let mut port =
                    LdsPort { lds: &mut memories.lds, wave: wave.index, barriers_passed: wave.barriers_passed };
                transfer.lane_by_lane(&mut port, &memories.addresses, &mut wave.registers, bugs)?;
            }
        }
        Ok(())
    }
);

impl Transfer {
    #[inline(always)]
    fn whole_global(&self, registers: &mut Registers, memories: &mut Memories) -> Option<()> {
        let Memories { global, addresses, offsets, .. } = memories;
        if addresses.has_high {
            return None;
        }
        let (base, exec) = (addresses.base.wrapping_add_signed(self.offset), registers.exec());
        let (region, window) = global.window(base, addresses.low[first_lane(exec)], self.size)?;
        offsets.place(&window, registers, &addresses.low)?;
        match self.kind {
            Kind::Load { .. } => self.load_all(window.words, offsets, registers),
            Kind::Store { half } if offsets.are_aligned(self.size) => {
                let stored = self.stored(half, registers)?;
                with_size!(self.size, N => global.scatter::<N>(region, window.words, offsets, stored))
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn whole_lds(&self, wave: &mut WaveState, memories: &mut Memories) -> Option<()> {
        let (Memories { lds, addresses, offsets, .. }, registers) = (memories, &mut wave.registers);
        let window = lds.window(self.offset as u32, self.size)?;
        offsets.place(&window, registers, &addresses.low)?;
        match self.kind {
            Kind::Load { .. } if !lds.has_late_writes(wave.barriers_passed) => {
                self.load_all(window.words, offsets, registers)
            }
            Kind::Store { half } if offsets.are_aligned(self.size) => {
                let stored = self.stored(half, registers)?;
                with_size!(self.size, N => lds.scatter::<N>(offsets, stored));
                Some(())
            }
            _ => None,
        }
    }
}
