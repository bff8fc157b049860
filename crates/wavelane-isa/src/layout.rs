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

/// The bit that gives a buffer access an offset in a VGPR, and those that send it to LDS or ask for a status.
pub(crate) const fn buffer_modes(generation: Generation) -> (u32, &'static [u32]) {
    match generation {
        Gfx11 => (54, &[53]),
        _ => (12, &[16, 55]),
    }
}

/// The fields of an access to a texel buffer.
pub(crate) struct TexelBuffer {
    pub prefix: u32,
    pub dwords: u8,
    pub opcode: Bits,
    /// The place of `idxen`.
    pub indexed: u32,
    pub index: Bits,
    pub texel: Bits,
    pub resource: Bits,
    /// How many low bits of an SGPR's number a descriptor's field leaves out.
    pub sgpr_shift: u32,
    pub offset: Bits,
    pub scalar_offset: Bits,
    /// The places of `offen`, `lds` and `tfe`.
    pub other_modes: &'static [u32],
}

pub(crate) const fn texel_buffer(generation: Generation) -> &'static TexelBuffer {
    const MUBUF: TexelBuffer = TexelBuffer {
        prefix: 0xe000_0000,
        dwords: 2,
        opcode: Bits(18, 8),
        indexed: 13,
        index: Bits(32, 8),
        texel: Bits(40, 8),
        resource: Bits(48, 5),
        sgpr_shift: 2,
        offset: Bits(0, 12),
        scalar_offset: Bits(56, 8),
        other_modes: &[12, 16, 55],
    };
    match generation {
        Gfx9 | Gfx10 => &MUBUF,
        Gfx11 => &TexelBuffer { indexed: 55, other_modes: &[53, 54], ..MUBUF },
        Gfx12 => &TexelBuffer {
            prefix: 0xc400_0000,
            dwords: 3,
            opcode: Bits(14, 8),
            indexed: 63,
            index: Bits(64, 8),
            texel: Bits(32, 8),
            resource: Bits(41, 7),
            sgpr_shift: 0,
            offset: Bits(72, 24),
            scalar_offset: Bits(0, 7),
            other_modes: &[22, 62],
        },
    }
}

/// The fields of an image instruction's first two words. Each further byte names a register of the address.
pub(crate) struct Image {
    pub prefix: u32,
    pub opcode: Bits,
    pub dim: Bits,
    pub dmask: Bits,
    pub unnormalised: Bits,
    /// How many words follow. On gfx12 one always does.
    pub nsa: Bits,
    pub address: Bits,
    pub texel: Bits,
    pub resource: Bits,
    pub sampler: Bits,
    /// How many low bits of an SGPR's number a descriptor's field leaves out.
    pub sgpr_shift: u32,
    /// The places of `r128`, `a16`, `d16`, `tfe` and `lwe`.
    pub other_modes: &'static [u32],
}

pub(crate) const fn image(generation: Generation, has_sampler: bool) -> &'static Image {
    const MIMG: Image = Image {
        prefix: 0xf000_0000,
        opcode: Bits(18, 7),
        dim: Bits(3, 3),
        dmask: Bits(8, 4),
        unnormalised: Bits(12, 1),
        nsa: Bits(1, 2),
        address: Bits(32, 8),
        texel: Bits(40, 8),
        resource: Bits(48, 5),
        sampler: Bits(53, 5),
        sgpr_shift: 2,
        other_modes: &[15, 62, 63, 16, 17],
    };
    const VSAMPLE: Image = Image {
        prefix: 0xe400_0000,
        opcode: Bits(14, 8),
        dim: Bits(0, 3),
        dmask: Bits(22, 4),
        unnormalised: Bits(13, 1),
        nsa: Bits::NONE,
        address: Bits::NONE,
        texel: Bits(32, 8),
        resource: Bits(41, 7),
        sampler: Bits(55, 7),
        sgpr_shift: 0,
        other_modes: &[4, 6, 5, 3, 40],
    };
    match generation {
        Gfx9 | Gfx10 => &MIMG,
        Gfx11 => &Image {
            opcode: Bits(18, 8),
            dim: Bits(2, 3),
            unnormalised: Bits(7, 1),
            nsa: Bits(0, 1),
            sampler: Bits(58, 5),
            other_modes: &[15, 16, 17, 53, 54],
            ..MIMG
        },
        Gfx12 if has_sampler => &VSAMPLE,
        Gfx12 => &Image { prefix: 0xd000_0000, unnormalised: Bits::NONE, other_modes: &[4, 6, 5, 55], ..VSAMPLE },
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
        (Format::Buffer | Format::TexelBuffer, Gfx10) => &[(Cache::GLC, 14), (Cache::SLC, 54), (Cache::DLC, 15)],
        (Format::Buffer | Format::TexelBuffer | Format::Image, Gfx11) => {
            &[(Cache::GLC, 14), (Cache::SLC, 12), (Cache::DLC, 13)]
        }
        (Format::Image, Gfx10) => &[(Cache::GLC, 13), (Cache::SLC, 25), (Cache::DLC, 7)],
        (Format::Global | Format::Scratch, Gfx9) => &[(Cache::GLC, 16), (Cache::SLC, 17), (Cache::SC1, 25)],
        (Format::Global | Format::Scratch, Gfx10) => &[(Cache::GLC, 16), (Cache::SLC, 17), (Cache::DLC, 12)],
        (Format::Global | Format::Scratch, Gfx11) => &[(Cache::GLC, 14), (Cache::SLC, 15), (Cache::DLC, 13)],
        (Format::Global | Format::Scratch | Format::TexelBuffer | Format::Image, Gfx12) => {
            &[(1, 52), (2, 53), (4, 54), (8, 50), (16, 51)]
        }
        _ => &[],
    }
}
