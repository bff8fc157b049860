//! One instruction with its operands, apart from how it is encoded.

use crate::dpp::Dpp;
use crate::image::Address;
use crate::op::{Format, Type};
use crate::operand::Operand;
use crate::table::Op;
use crate::target::Wave;

/// An instruction on physical registers.
///
/// | Format | `defs` | `srcs` |
/// |---|---|---|
/// | scalar ALU | result | as in assembly; `Sopk`'s constant is a source, already extended to 32 bits |
/// | `Sopp`, `s_getreg`, `s_setreg` | | the immediate is `mods.offset`, for a branch in dwords from its end |
/// | `Smem` | data | base pair, SGPR offset or `None` |
/// | `Valu`, `Vop3p` | result or compare mask, carry out | as in assembly, with any select mask or carry in |
/// | `Ds` | data | address, data, second data |
/// | `Global` | data | address pair (a 32-bit offset if there is a base), data, SGPR base pair or `None` |
/// | `Scratch` | data | VGPR offset or `None`, data, SGPR offset or `None` |
/// | `Buffer` | data | VGPR offset or `None`, data, descriptor, scalar offset |
/// | `TexelBuffer` | data | index, data, descriptor |
/// | `Image` | data | first part of the address, data or sampler, descriptor, second part of the address or `None` |
///
/// - SCC and EXEC are implicit: see [`Flags`](crate::Flags). The fourth source of `v_div_fmas` is `Vcc`.
/// - `fma`, `fmac`, `fmaak` and `fmamk` all compute `srcs[0] * srcs[1] + srcs[2]`.
/// - The decoder fills in a [tied](crate::OpInfo::tied) source. The encoder also accepts `None` there.
/// - `v_cmpx` has `None` as its result, except that gfx9 can write the mask to a register as well as to EXEC.
/// - A global atomic returns the old value unless its result is `None`. `cmpswap` takes a tuple of the new value and
///   the expected one; `ds_cmpstore` takes them as two sources, in that order on every target.
/// - An atomic on an image or a texel buffer returns the old value in the registers of its data, unless its result is
///   `None`. `cmpswap` leaves nothing of use in the second of them.
/// - Each part of an image's address is a run of VGPRs. [`Modifiers::image`] gives the widths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    pub defs: [Operand; 2],
    pub srcs: [Operand; 4],
    pub mods: Modifiers,
}

/// Everything in an instruction but its name and operands. In each bit mask, bit `i` is for source `i`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers {
    /// A memory offset in bytes (`offset0 | offset1 << 8` for `2addr`), a swizzle pattern, an immediate, or
    /// the [shape](Self::image) of an image instruction.
    pub offset: i32,
    /// Negates a source. In `Vop3p` this is `neg_lo`, which for `iu8` marks a signed source.
    pub neg: u8,
    /// Takes a source's magnitude, before `neg`. In `Vop3p` this is `neg_hi`, which for `fma_mix` means `abs` again.
    pub abs: u8,
    /// Picks the upper half of a 16-bit source, and with bit 3 of the result. In `Vop3p` it feeds the low result.
    /// For `v_permlane`, bit 0 fetches inactive lanes and bit 1 is bound control. The 8-bit float conversions pick
    /// a half in the usual way, or a [byte](Self::byte).
    pub op_sel: u8,
    /// `Vop3p` only: picks the halves that feed the high result. Plain packed arithmetic and dot products need `0b111`.
    pub op_sel_hi: u8,
    pub clamp: bool,
    /// Scales a float result: 1 doubles it, 2 quadruples it, 3 halves it.
    pub omod: u8,
    pub cache: Cache,
    pub dpp: Option<Dpp>,
}

impl Modifiers {
    pub const NONE: Self =
        Self { offset: 0, neg: 0, abs: 0, op_sel: 0, op_sel_hi: 0, clamp: false, omod: 0, cache: Cache(0), dpp: None };
    /// Packed arithmetic with each half in its place.
    pub const PACKED: Self = Self { op_sel_hi: 0b111, ..Self::NONE };

    pub const fn offset(offset: i32) -> Self {
        Self { offset, ..Self::NONE }
    }

    /// Picks the byte that `v_cvt_f32_fp8` or `v_cvt_f32_bf8` reads. `op_sel` holds its two bits in reverse order.
    pub const fn byte(byte: u8) -> Self {
        Self { op_sel: byte >> 1 & 1 | (byte & 1) << 1, ..Self::NONE }
    }

    /// The inverse of [`byte`](Self::byte).
    pub const fn selected_byte(self) -> u8 {
        Self::byte(self.op_sel).op_sel
    }

    pub const fn dpp(dpp: Dpp) -> Self {
        Self { dpp: Some(dpp), ..Self::NONE }
    }
}

/// Cache policy bits, numbered as LLVM numbers them. [`Target::cache`](crate::Target::cache) picks them for a scope.
///
/// The bit that makes an atomic return its value is not among them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cache(pub u8);

impl Cache {
    /// `sc0` on gfx942.
    pub const GLC: u8 = 1;
    /// `nt` on gfx942.
    pub const SLC: u8 = 2;
    pub const DLC: u8 = 4;
    pub const SC1: u8 = 16;
    /// gfx12 has a temporal hint in the bits below this, and a scope in the two from it.
    pub const SCOPE_SHIFT: u8 = 3;
}

impl Inst {
    /// An instruction with no modifiers.
    #[inline]
    pub fn new(op: Op, defs: &[Operand], srcs: &[Operand]) -> Self {
        let mut inst = Self { op, defs: [Operand::None; 2], srcs: [Operand::None; 4], mods: Modifiers::NONE };
        inst.defs[..defs.len()].copy_from_slice(defs);
        inst.srcs[..srcs.len()].copy_from_slice(srcs);
        inst
    }

    /// An instruction that has only an immediate.
    #[inline]
    pub fn immediate(op: Op, immediate: i32) -> Self {
        let sources: &[Operand] = if op == Op::SWaitcntVscnt { &[Operand::Null] } else { &[] };
        Self::new(op, &[], sources).with(Modifiers::offset(immediate))
    }

    #[inline]
    #[must_use]
    pub fn with(self, mods: Modifiers) -> Self {
        Self { mods, ..self }
    }

    /// The table's type for a source, but for a global access with a base, whose address is 32 bits wide.
    #[inline]
    pub fn src_type(&self, index: usize) -> Type {
        let info = self.op.info();
        if index == 0 && info.format == Format::Global && !matches!(self.srcs[2], Operand::None) {
            Type::B32
        } else {
            info.srcs[index]
        }
    }

    /// How many registers a source takes. Unlike its type, this is right for an image instruction too.
    #[inline]
    pub fn src_dwords(&self, index: usize, wave: Wave) -> u8 {
        if self.op.format() == Format::Image {
            std::hint::cold_path();
            return self.image_source_dwords()[index];
        }
        self.src_type(index).dwords(wave)
    }

    /// The same for a result.
    #[inline]
    pub fn def_dwords(&self, index: usize, wave: Wave) -> u8 {
        let info = self.op.info();
        if info.format == Format::Image && info.defs[index] != Type::None {
            std::hint::cold_path();
            return self.op.texel_dwords(self.mods.image_shape().dmask);
        }
        info.defs[index].dwords(wave)
    }

    /// Each result that is present, with its width in registers.
    #[inline]
    pub fn writes(&self, wave: Wave) -> impl Iterator<Item = (Operand, u8)> {
        (0..2).filter(|&at| self.defs[at] != Operand::None).map(move |at| (self.defs[at], self.def_dwords(at, wave)))
    }

    /// Each source that is present, with its width in registers.
    #[inline]
    pub fn reads(&self, wave: Wave) -> impl Iterator<Item = (Operand, u8)> {
        (0..4).filter(|&at| self.srcs[at] != Operand::None).map(move |at| (self.srcs[at], self.src_dwords(at, wave)))
    }
}

/// How an instruction is laid out in bytes, where its format leaves a choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Encoding {
    /// The format's only encoding. For `Valu`, that is VOP3.
    Full,
    /// VOP1, VOP2 or VOPC.
    Short,
    /// `Short`, on parts of registers. Decoded and printed, but never chosen.
    Sdwa(Sdwa),
}

/// A part of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Byte(u8),
    Word(u8),
    Dword,
}

/// What becomes of the rest of a register when SDWA writes a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    Zero,
    /// The bits above the part take its sign, and those below are zero.
    SignExtend,
    Preserve,
}

/// Sub-dword addressing, before gfx11.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sdwa {
    pub dst: Part,
    pub rest: Rest,
    pub srcs: [Part; 2],
    pub sign_extend: [bool; 2],
}

/// What one run of instruction words means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decoded {
    pub inst: Inst,
    /// The second half of a VOPD pair. Both halves read before either writes.
    pub dual: Option<Inst>,
    pub encoding: Encoding,
    /// An image's address in more than two runs of registers. `inst` then has neither part.
    pub scattered: Option<Address>,
    /// Its length in 32-bit words.
    pub dwords: u8,
}
