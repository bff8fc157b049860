//! Where the generations put the fields that move between them. The encoder and the decoder both read this.

use crate::inst::Cache;
use crate::op::Format;
use crate::target::Generation::{self, Gfx9, Gfx10, Gfx11, Gfx12};

/// The source code that announces a literal word.
pub(crate) const LITERAL: u32 = 255;
pub(crate) const SDWA: u32 = 249;
pub(crate) const SCC: u32 = 253;
pub(crate) const FIRST_VGPR: u32 = 256;
pub(crate) const EXEC: u32 = 126;

/// A run of bits in an instruction, counted across its words.
#[derive(Clone, Copy)]
pub(crate) struct Bits(pub u32, pub u32);

impl Bits {
    const NONE: Self = Self(0, 0);

    #[inline]
    pub fn put(self, value: u32) -> u128 {
        u128::from(u64::from(value) & ((1 << self.1) - 1)) << self.0
    }

    pub fn get(self, words: u128) -> u32 {
        ((words >> self.0) as u64 & ((1 << self.1) - 1)) as u32
    }

    pub fn get_signed(self, words: u128) -> i32 {
        (self.get(words) << (32 - self.1)) as i32 >> (32 - self.1)
    }
}

/// The codes of `m0` and `null`, which trade places on gfx11.
#[inline]
pub(crate) const fn m0_and_null(generation: Generation) -> (u32, u32) {
    if matches!(generation, Gfx9 | Gfx10) { (124, 125) } else { (125, 124) }
}

pub(crate) const fn vop3_prefix(generation: Generation) -> u32 {
    if matches!(generation, Gfx9) { 0xd000_0000 } else { 0xd400_0000 }
}

pub(crate) const fn vop3p_prefix(generation: Generation) -> u32 {
    if matches!(generation, Gfx9) { 0xd380_0000 } else { 0xcc00_0000 }
}

pub(crate) const fn smem_prefix(generation: Generation) -> u32 {
    if matches!(generation, Gfx9) { 0xc000_0000 } else { 0xf400_0000 }
}

pub(crate) const fn smem_opcode(generation: Generation) -> Bits {
    if matches!(generation, Gfx12) { Bits(13, 6) } else { Bits(18, 8) }
}

pub(crate) const fn smem_offset(generation: Generation) -> Bits {
    Bits(32, if matches!(generation, Gfx12) { 24 } else { 21 })
}

pub(crate) const fn ds_opcode(generation: Generation) -> Bits {
    Bits(if matches!(generation, Gfx9) { 17 } else { 18 }, 8)
}

/// The fields of a global or scratch access.
pub(crate) struct Flat {
    pub prefix: u32,
    pub dwords: u8,
    pub opcode: Bits,
    /// 1 for scratch and 2 for global.
    pub segment: Bits,
    pub offset: Bits,
    pub result: Bits,
    pub address: Bits,
    pub data: Bits,
    pub base: Bits,
    /// The value of `base` that means none.
    pub no_base: u32,
    /// Set if a scratch access has a VGPR offset. gfx10 marks an access with no offset register in `base` instead.
    pub has_address: Bits,
}

pub(crate) const GFX10_NO_SCRATCH_OFFSET: u32 = 127;

const FLAT_GFX9: Flat = Flat {
    prefix: 0xdc00_0000,
    dwords: 2,
    opcode: Bits(18, 7),
    segment: Bits(14, 2),
    offset: Bits(0, 13),
    result: Bits(56, 8),
    address: Bits(32, 8),
    data: Bits(40, 8),
    base: Bits(48, 7),
    no_base: 127,
    has_address: Bits(13, 1),
};

#[inline]
pub(crate) const fn flat(generation: Generation) -> &'static Flat {
    match generation {
        Gfx9 => &FLAT_GFX9,
        Gfx10 => &Flat { offset: Bits(0, 12), no_base: 125, has_address: Bits::NONE, ..FLAT_GFX9 },
        Gfx11 => &Flat { segment: Bits(16, 2), no_base: 124, has_address: Bits(55, 1), ..FLAT_GFX9 },
        Gfx12 => &Flat {
            prefix: 0xec00_0000,
            dwords: 3,
            opcode: Bits(14, 8),
            segment: Bits(24, 2),
            offset: Bits(72, 24),
            result: Bits(32, 8),
            address: Bits(64, 8),
            data: Bits(55, 8),
            base: Bits(0, 7),
            no_base: 124,
            has_address: Bits(49, 1),
        },
    }
}

/// The bit that gives a buffer access an offset in a VGPR, and those that index it, send it to LDS or ask for a status.
pub(crate) const fn buffer_modes(generation: Generation) -> (u32, &'static [u32]) {
    match generation {
        Gfx11 => (54, &[53, 55]),
        _ => (12, &[13, 16, 55]),
    }
}

/// Each [`Cache`] bit that the format has, with its place in the instruction.
pub(crate) const fn cache_bits(format: Format, generation: Generation) -> &'static [(u8, u32)] {
    match (format, generation) {
        (Format::Smem, Gfx9) => &[(Cache::GLC, 16)],
        (Format::Smem, Gfx10) => &[(Cache::GLC, 16), (Cache::DLC, 14)],
        (Format::Smem, Gfx11) => &[(Cache::GLC, 14), (Cache::DLC, 13)],
        (Format::Smem, Gfx12) => &[(1, 23), (2, 24), (8, 21), (16, 22)],
        (Format::Buffer, Gfx9) => &[(Cache::GLC, 14), (Cache::SLC, 17), (Cache::SC1, 15)],
        (Format::Buffer, Gfx10) => &[(Cache::GLC, 14), (Cache::SLC, 54), (Cache::DLC, 15)],
        (Format::Buffer, Gfx11) => &[(Cache::GLC, 14), (Cache::SLC, 12), (Cache::DLC, 13)],
        (Format::Global | Format::Scratch, Gfx9) => &[(Cache::GLC, 16), (Cache::SLC, 17), (Cache::SC1, 25)],
        (Format::Global | Format::Scratch, Gfx10) => &[(Cache::GLC, 16), (Cache::SLC, 17), (Cache::DLC, 12)],
        (Format::Global | Format::Scratch, Gfx11) => &[(Cache::GLC, 14), (Cache::SLC, 15), (Cache::DLC, 13)],
        (Format::Global | Format::Scratch, Gfx12) => &[(1, 52), (2, 53), (4, 54), (8, 50), (16, 51)],
        _ => &[],
    }
}
