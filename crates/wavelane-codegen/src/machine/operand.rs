//! What an instruction reads and writes.

use super::Reg;

/// The length of the longest value, a matrix accumulator.
pub const MAX_WORDS: usize = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Class {
    Scalar,
    Vector,
    /// A VGPR that is written with all lanes on. It cannot share a register with a value that other lanes still hold.
    WholeWave,
    Const,
    Exec,
    /// A result or a part that nothing reads.
    Null,
    /// An argument whose value does not matter.
    Undef,
    /// A trap temporary.
    Ttmp,
    /// A lane of a VGPR that holds a spilled SGPR.
    ScalarSlot,
    /// A word of scratch memory that holds a spilled VGPR.
    VectorSlot,
    /// A VGPR of the local arrays. To `v_movrels` and `v_movreld`, the one from which their second source counts.
    Array,
    /// A word of the kernel's arguments, which can be loaded again in place of a spill.
    Argument,
    #[default]
    None,
}

/// Consecutive words of a value, a constant, or a place with a number of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Operand {
    payload: u32,
    pub class: Class,
    pub words: u8,
}

impl Operand {
    pub const NONE: Self = Self::numbered(Class::None, 0);
    pub const NULL: Self = Self::numbered(Class::Null, 0);
    pub const UNDEF: Self = Self::numbered(Class::Undef, 0);
    pub const EXEC: Self = Self::numbered(Class::Exec, 0);
    pub const ZERO: Self = Self::constant(0);
    pub const ONES: Self = Self::constant(u32::MAX);

    #[inline]
    pub fn register(class: Class, first: Reg, words: usize) -> Self {
        Self { payload: first.0, class, words: words as u8 }
    }

    pub const fn constant(bits: u32) -> Self {
        Self::numbered(Class::Const, bits)
    }

    /// A trap temporary, a spill slot, a word of the arrays or an argument.
    pub const fn numbered(class: Class, number: u32) -> Self {
        Self { payload: number, class, words: 1 }
    }

    #[inline]
    pub fn is_register(self) -> bool {
        matches!(self.class, Class::Scalar | Class::Vector | Class::WholeWave)
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        matches!(self.class, Class::Vector | Class::WholeWave)
    }

    #[inline]
    pub fn is_const(self) -> bool {
        self.class == Class::Const
    }

    /// Whether it is inline for every type.
    #[inline]
    pub fn is_small_constant(self) -> bool {
        self.is_const() & (self.payload <= 64)
    }

    pub fn is_slot(self) -> bool {
        matches!(self.class, Class::ScalarSlot | Class::VectorSlot)
    }

    /// The first register.
    #[inline]
    pub fn reg(self) -> Reg {
        debug_assert!(self.is_register());
        Reg(self.payload)
    }

    /// The first register, or `other` if it is none. This takes no branch.
    #[inline(always)]
    pub fn reg_or(self, other: Reg) -> Reg {
        std::hint::select_unpredictable(self.is_register(), Reg(self.payload), other)
    }

    #[inline]
    pub fn as_const(self) -> Option<u32> {
        self.is_const().then_some(self.payload)
    }

    #[inline]
    pub fn number(self) -> u32 {
        debug_assert!(!self.is_register());
        self.payload
    }

    /// Mixes the operand into a hash.
    #[inline]
    pub fn hashed(self, hash: u32) -> u32 {
        (hash ^ self.payload).wrapping_mul(0x9e37_79b1)
    }

    #[inline]
    pub fn word(self, index: usize) -> Self {
        self.part(index, 1)
    }

    #[inline]
    pub fn part(self, first: usize, words: usize) -> Self {
        Self { payload: self.payload.wrapping_add(first as u32), words: words as u8, ..self }
    }

    #[inline]
    pub fn each_word(self) -> impl Iterator<Item = Self> {
        (0..self.words.into()).map(move |index| self.word(index))
    }

    #[inline]
    pub fn regs(self) -> impl Iterator<Item = Reg> {
        self.each_word().map(Self::reg)
    }

    /// Nearly every operand is one word, for which this beats a loop over [`regs`](Self::regs).
    #[inline(always)]
    pub fn each_reg(self, mut visit: impl FnMut(Reg)) {
        visit(self.reg());
        if self.words > 1 {
            std::hint::cold_path();
            (1..self.words).for_each(|index| visit(self.word(index.into()).reg()));
        }
    }
}
