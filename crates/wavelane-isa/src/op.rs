//! What the table says about each instruction.

use crate::table::{Op, ROWS, TABLE};
use crate::target::{Generation, Wave};

/// A family of encodings. [`Inst`](crate::Inst) gives the operand order of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Smem,
    /// VOP1, VOP2, VOPC or VOP3: the operands decide.
    Valu,
    Vop3p,
    Ds,
    Global,
    Scratch,
    Buffer,
    /// A buffer instruction whose VGPR is an index (`idxen`), with no offset.
    TexelBuffer,
    /// MIMG, or gfx12's VIMAGE and VSAMPLE.
    Image,
}

impl Format {
    /// Whether the scalar ALU computes it. Branches, waits and hints (`Sopp`) are left out.
    pub const fn is_salu(self) -> bool {
        matches!(self, Self::Sop1 | Self::Sop2 | Self::Sopk | Self::Sopc)
    }

    pub const fn is_valu(self) -> bool {
        matches!(self, Self::Valu | Self::Vop3p)
    }

    pub const fn is_memory(self) -> bool {
        self.is_vmem() || matches!(self, Self::Smem | Self::Ds)
    }

    pub const fn is_vmem(self) -> bool {
        matches!(self, Self::Global | Self::Scratch | Self::Buffer | Self::TexelBuffer | Self::Image)
    }

    /// Whether the texture unit carries it out, through a descriptor with a format.
    pub const fn is_texture(self) -> bool {
        matches!(self, Self::TexelBuffer | Self::Image)
    }
}

/// An operand's width, and how it reads a constant. `B` stands for integers and plain bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    None,
    B16,
    F16,
    B32,
    F32,
    B64,
    F64,
    PkI16,
    PkF16,
    PkF32,
    B96,
    B128,
    B256,
    B512,
    /// One bit for each lane, in scalar registers.
    Mask,
    /// 256 elements of 8, 16 or 32 bits, which the lanes share out, so that wave64 needs half as many VGPRs.
    Tile8,
    Tile16,
    Tile32,
}

impl Type {
    /// How many registers it takes.
    #[inline]
    pub const fn dwords(self, wave: Wave) -> u8 {
        // A table is much cheaper than the jumps that a match compiles to.
        const DWORDS: &[[u8; 18]; 2] = &[
            [0, 1, 1, 1, 1, 2, 2, 1, 1, 2, 3, 4, 8, 16, 1, 2, 4, 8],
            [0, 1, 1, 1, 1, 2, 2, 1, 1, 2, 3, 4, 8, 16, 2, 1, 2, 4],
        ];
        DWORDS[wave as usize][self as usize]
    }

    #[inline]
    pub const fn is_16_bit(self) -> bool {
        matches!(self, Self::B16 | Self::F16)
    }

    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64 | Self::PkF16 | Self::PkF32)
    }
}

/// Properties of an instruction that its operands do not show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flags(u32);

impl Flags {
    pub const NONE: Self = Self(0);
    /// The first two sources may trade places.
    pub const COMMUTES: Self = Self(1 << 0);
    pub const WRITES_SCC: Self = Self(1 << 1);
    pub const READS_SCC: Self = Self(1 << 2);
    pub const WRITES_EXEC: Self = Self(1 << 3);
    /// Marks scalar instructions only, since vector instructions all obey EXEC.
    pub const READS_EXEC: Self = Self(1 << 4);
    pub const READS_VCC: Self = Self(1 << 5);
    pub const READS_M0: Self = Self(1 << 6);
    pub const TRANSCENDENTAL: Self = Self(1 << 7);
    /// A vector instruction whose result goes to an SGPR.
    pub const SCALAR_RESULT: Self = Self(1 << 8);
    /// `v_readlane`, `v_readfirstlane` and `v_writelane`, which run whatever EXEC is.
    pub const LANE_ACCESS: Self = Self(1 << 9);
    /// `v_permlane*`.
    pub const PERMUTE: Self = Self(1 << 10);
    /// `v_cmp*`.
    pub const COMPARE: Self = Self(1 << 11);
    pub const DOT: Self = Self(1 << 12);
    /// `v_fma_mix*`: `op_sel_hi` makes a source a 16-bit float, and `op_sel` picks its half.
    pub const MIXED: Self = Self(1 << 13);
    /// Has no DPP form, although its types would allow one.
    pub const NO_DPP: Self = Self(1 << 14);
    /// Has no VOP3 form.
    pub const SHORT_ONLY: Self = Self(1 << 15);
    /// One source is always a literal: the third of `fmaak`, the second of `fmamk`.
    pub const LITERAL: Self = Self(1 << 16);
    /// Reads at most one scalar value, whatever the target's limit.
    pub const ONE_SCALAR: Self = Self(1 << 17);
    /// Needs [`Target::scalar_float`](crate::Target::scalar_float).
    pub const SCALAR_FLOAT: Self = Self(1 << 18);
    /// A branch to a distance in the instruction.
    pub const BRANCH: Self = Self(1 << 19);
    pub const LOAD: Self = Self(1 << 20);
    pub const STORE: Self = Self(1 << 21);
    pub const ATOMIC: Self = Self(1 << 22);
    /// The offset is two bytes, each counted in elements.
    pub const TWO_OFFSETS: Self = Self(1 << 23);
    /// An integer instruction whose first two sources are reversed, so that DPP may move the wrong one.
    pub const REVERSED: Self = Self(1 << 24);
    /// WMMA or MFMA: see [`Op::product`].
    pub const MATRIX: Self = Self(1 << 25);
    /// A conversion or a dot product of 8-bit floats.
    pub const FLOAT8: Self = Self(1 << 26);
    /// Descriptions disagree on how its sources, other than an `F32`, read an inline constant that is not zero.
    pub const ZERO_ONLY: Self = Self(1 << 27);
    /// An image instruction whose second source is a sampler: see [`Op::sampling`].
    pub const SAMPLER: Self = Self(1 << 28);

    /// Each flag that names a register.
    pub const IMPLICIT_REGISTERS: Self = Self::WRITES_SCC
        .or(Self::READS_SCC)
        .or(Self::WRITES_EXEC)
        .or(Self::READS_EXEC)
        .or(Self::READS_VCC)
        .or(Self::READS_M0);

    #[must_use]
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether any flag of `other` is set.
    #[inline]
    pub const fn any(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

pub(crate) const ABSENT: u16 = u16::MAX;

/// What the passes need to know of an instruction.
#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub struct OpInfo {
    pub format: Format,
    pub defs: [Type; 2],
    pub srcs: [Type; 4],
    pub flags: Flags,
    /// The source that is the old value of the first result, and so shares its register. For an atomic it is the data,
    /// and the result may be absent.
    pub tied: Option<u8>,
    swapped: Option<Op>,
    opcodes: [u16; 4],
}

/// One row of the table. The passes read a copy without the names, which takes a quarter of the cache.
pub(crate) struct Row {
    pub info: OpInfo,
    name: &'static str,
    mnemonics: [&'static str; 4],
}

const fn padded<const N: usize>(types: &[Type]) -> [Type; N] {
    let mut all = [Type::None; N];
    all.split_at_mut(types.len()).0.copy_from_slice(types);
    all
}

impl Row {
    pub(crate) const fn new(
        name: &'static str,
        format: Format,
        defs: &[Type],
        srcs: &[Type],
        opcodes: [u16; 4],
        flags: Flags,
    ) -> Self {
        let (defs, srcs) = (padded(defs), padded(srcs));
        Self {
            info: OpInfo { format, defs, srcs, flags, tied: None, swapped: None, opcodes },
            name,
            mnemonics: [name; 4],
        }
    }

    pub(crate) const fn tied(self, source: u8) -> Self {
        Self { info: OpInfo { tied: Some(source), ..self.info }, ..self }
    }

    pub(crate) const fn swaps(self, op: Op) -> Self {
        Self { info: OpInfo { swapped: Some(op), ..self.info }, ..self }
    }

    pub(crate) const fn on(mut self, generation: Generation, mnemonic: &'static str) -> Self {
        self.mnemonics[generation as usize] = mnemonic;
        self
    }

    pub(crate) const fn spelt(self, mnemonic: &'static str) -> Self {
        Self { mnemonics: [mnemonic; 4], ..self }
    }

    pub(crate) const fn old(self, mnemonic: &'static str) -> Self {
        self.on(Generation::Gfx9, mnemonic).on(Generation::Gfx10, mnemonic)
    }
}

impl Op {
    #[inline]
    pub const fn info(self) -> &'static OpInfo {
        &TABLE[self as usize]
    }

    #[inline]
    pub const fn format(self) -> Format {
        self.info().format
    }

    /// Whether it has any of the flags.
    #[inline]
    pub const fn is(self, flags: Flags) -> bool {
        self.info().flags.any(flags)
    }

    /// The generation-neutral mnemonic: gfx11's, where gfx11 has the instruction.
    pub const fn name(self) -> &'static str {
        ROWS[self as usize].name
    }

    pub const fn mnemonic(self, generation: Generation) -> &'static str {
        ROWS[self as usize].mnemonics[generation as usize]
    }

    #[inline]
    pub const fn opcode(self, generation: Generation) -> Option<u16> {
        match self.info().opcodes[generation as usize] {
            ABSENT => None,
            opcode => Some(opcode),
        }
    }

    /// The instruction that gives the same result once the first two sources have traded places.
    #[inline]
    pub const fn swapped(self) -> Option<Op> {
        if self.is(Flags::COMMUTES) { Some(self) } else { self.info().swapped }
    }
}

macro_rules! instructions {
    ($($op:ident $name:literal $format:ident [$($def:ident)*] [$($src:ident)*] [$($code:tt)*] [$($flag:ident)*]
        $(.$method:ident($($argument:expr),*))*;)*) => {
        /// An instruction, named as on gfx11 whatever the target.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u16)]
        pub enum Op {
            $($op,)*
        }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$op),*];
        }

        pub(crate) static TABLE: [OpInfo; Op::ALL.len()] = [$(ROWS[Op::$op as usize].info,)*];

        pub(crate) static ROWS: [Row; Op::ALL.len()] = {
            use Op::*;
            [$(
                Row::new(
                    $name,
                    Format::$format,
                    &[$(Type::$def),*],
                    &[$(Type::$src),*],
                    [$($code),*],
                    Flags::NONE$(.or(Flags::$flag))*,
                )$(.$method($($argument),*))*,
            )*]
        };
    };
}

pub(crate) use instructions;
