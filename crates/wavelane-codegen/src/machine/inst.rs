//! Instructions: those of the hardware, and a few pseudo instructions.

use wavelane_isa::{Flags, Format, Modifiers, Op, Type, is_inline};

use super::{Class, Operand, Reg};
use crate::finish::Fence;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    /// The hardware's `op`, as are the next five.
    Plain,
    /// An access that must stay, whether or not its result is used, and in order with the others to its memory.
    Effect,
    /// A load from a buffer. It must stay too, but may pass other loads, and stores if its memory never changes.
    Load {
        is_constant: bool,
    },
    /// Switches off the lanes that fail a test. `inverse` would switch off the others.
    Narrow {
        inverse: Op,
    },
    /// After a `Narrow`, swaps the lanes that are on for those that it switched off.
    Flip,
    /// A scalar load of the kernel's arguments, which never change.
    LoadArguments,
    /// Copies one word, or a pair of SGPRs.
    Copy,
    /// Makes a tuple of its sources, in order.
    Collect,
    /// Starts a value's life with no instruction.
    Undefined,
    /// A value that the wave starts with, in a fixed register.
    Launch {
        register: u8,
    },
    /// The address of the constant data.
    ConstantAddress,
    Barrier,
    Fence(Fence),
    /// A copy that the allocator has added: a spill, a reload, or a link between two parts of a split live range.
    Move,
    /// Reads its sources and writes its results, of any length. It stands for any instruction in tests.
    Opaque,
}

/// What the allocator must respect, beyond the length and the alignment of each operand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Constraints {
    /// The first result takes the register of the [tied source](Inst::tied_source), and may keep some of its lanes.
    pub tied: bool,
    /// The result is written before the sources have all been read, so it cannot share a register with them.
    pub early: [bool; 2],
    /// The first source cannot lie in the last VGPR that the wave has.
    pub not_last: bool,
    /// It can issue with the next instruction as one VOPD, if their registers suit. That is only a wish.
    pub pairs: bool,
}

/// `defs` and `srcs` are in the order of [`wavelane_isa::Inst`].
#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub kind: Kind,
    pub op: Op,
    pub defs: [Operand; 2],
    pub srcs: [Operand; 4],
    pub mods: Modifiers,
    pub constraints: Constraints,
    /// The word offset of the SPIR-V instruction that it came from.
    pub origin: u32,
}

impl Inst {
    pub const STAND_INS: usize = 3;

    pub const NOTHING: Self = Self {
        kind: Kind::Plain,
        op: Op::SNop,
        defs: [Operand::NONE; 2],
        srcs: [Operand::NONE; 4],
        mods: Modifiers::NONE,
        constraints: Constraints { tied: false, early: [false; 2], not_last: false, pairs: false },
        origin: 0,
    };

    #[inline]
    pub fn new<const N: usize>(op: Op, def: Operand, sources: [Operand; N]) -> Self {
        let mut srcs = [Operand::NONE; 4];
        srcs[..N].copy_from_slice(&sources);
        Self { op, defs: [def, Operand::NONE], srcs, ..Self::NOTHING }
    }

    #[inline]
    pub fn pseudo<const N: usize>(kind: Kind, def: Operand, sources: [Operand; N]) -> Self {
        Self::new(Op::SNop, def, sources).of_kind(kind)
    }

    #[inline]
    pub fn copy(to: Operand, from: Operand) -> Self {
        Self::pseudo(Kind::Copy, to, [from])
    }

    #[inline]
    pub fn of_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    #[inline]
    pub fn with(self, mods: Modifiers) -> Self {
        Self { mods, ..self }
    }

    #[inline]
    pub fn at(self, origin: u32) -> Self {
        Self { origin, ..self }
    }

    /// The same instruction, writing over `old`.
    pub fn tied_to(mut self, old: Operand) -> Self {
        self.srcs[self.tied_source()] = old;
        self.constraints.tied = true;
        self
    }

    /// The source that holds the first result's old value. An operation that has none, as with DPP, uses the last.
    #[inline]
    pub fn tied_source(&self) -> usize {
        self.op.info().tied.map_or(3, usize::from)
    }

    #[inline]
    pub fn is_tied(&self, source: usize) -> bool {
        self.constraints.tied && source == self.tied_source()
    }

    /// Visits each register that it reads. A branch on each source's class could not be predicted, so a source that is
    /// no register is visited too, as one of the [`Self::STAND_INS`] registers from `stand_ins` on.
    #[inline(always)]
    pub fn each_read(&self, stand_ins: Reg, mut visit: impl FnMut(Reg)) {
        let [a, b, c, last] = &self.srcs;
        visit(a.reg_or(stand_ins));
        visit(b.reg_or(stand_ins + 1));
        visit(c.reg_or(stand_ins + 2));
        if self.has_long_sources() {
            for (source, visited) in [(a, 1), (b, 1), (c, 1), (last, 0)] {
                if source.is_register() {
                    (visited..source.words).for_each(|word| visit(source.reg() + word.into()));
                }
            }
        }
    }

    /// Whether it has a fourth source, or one of several words.
    #[inline(always)]
    pub fn has_long_sources(&self) -> bool {
        let [a, b, c, last] = &self.srcs;
        (a.words | b.words | c.words > 1) | (last.class != Class::None)
    }

    /// Whether a source needs a word of its own after the instruction. A 64-bit constant is always inline.
    #[inline]
    pub fn is_literal(&self, source: usize) -> bool {
        let ty = self.op.info().srcs[source];
        let is_wide = matches!(ty, Type::B64 | Type::F64);
        self.srcs[source].as_const().is_some_and(|bits| !is_wide && !is_inline(bits.into(), ty))
    }

    #[inline]
    pub fn writes_scc(&self) -> bool {
        self.op.is(Flags::WRITES_SCC)
    }

    /// Whether it may leave anything in SCC. A write of EXEC can be fused with the save before it, which sets SCC.
    #[inline]
    pub fn clobbers_scc(&self) -> bool {
        self.kind == Kind::ConstantAddress || self.defs[0].class == Class::Exec
    }

    #[inline]
    pub fn writes_exec(&self) -> bool {
        self.defs[0].class == Class::Exec || self.op.is(Flags::WRITES_EXEC)
    }

    #[inline]
    pub fn reads_exec(&self) -> bool {
        let format = self.op.format();
        let is_per_lane = match format {
            Format::Sopp => {
                self.defs[0].is_vector()
                    || matches!(self.defs[0].class, Class::VectorSlot | Class::Array)
                    || self.kind == Kind::Opaque
            }
            _ => !format.is_salu() && format != Format::Smem,
        };
        is_per_lane || self.srcs[0].class == Class::Exec || self.srcs[1].class == Class::Exec
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_instruction_stays_small() {
        assert_eq!(size_of::<super::Inst>(), 88);
    }
}
