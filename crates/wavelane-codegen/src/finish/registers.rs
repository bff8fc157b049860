//! Sets of physical registers.

use std::ops::{BitAnd, BitOr, BitOrAssign, Not};

use wavelane_isa::{Flags, Inst, Operand, Wave};

pub const VCC: u128 = 3 << 106;
pub const SCC: u128 = 1 << 124;
pub const M0: u128 = 1 << 125;
pub const EXEC: u128 = 3 << 126;
/// The numbered SGPRs.
pub const SGPRS: u128 = (1 << 106) - 1;

/// Two words of scalar registers, by [`Operand::scalar_index`] and with SCC among them, then four words of VGPRs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers([u64; 6]);

impl Registers {
    pub const EMPTY: Self = Self([0; 6]);

    #[inline]
    pub fn of(operand: Operand, dwords: u8) -> Self {
        let mut set = Self::EMPTY;
        set.add(operand, dwords);
        set
    }

    #[inline]
    pub fn from_scalars(scalars: u128) -> Self {
        Self([scalars as u64, (scalars >> 64) as u64, 0, 0, 0, 0])
    }

    #[inline]
    fn add(&mut self, operand: Operand, dwords: u8) {
        let first = match (operand, operand.scalar_index()) {
            (Operand::Vgpr(number), _) => 128 + usize::from(number),
            (_, Some(index)) => usize::from(index),
            _ => return,
        };
        let (word, bit, run) = (first / 64, first % 64, (1u64 << dwords) - 1);
        self.0[word] |= run << bit;
        if bit + usize::from(dwords) > 64 && word < 5 {
            self.0[word + 1] |= run >> (64 - bit);
        }
    }

    /// Adds what the instruction reads and writes. A vector instruction's use of EXEC is left out.
    #[inline]
    pub fn collect(inst: &Inst, wave: Wave, reads: &mut Self, writes: &mut Self) {
        let info = inst.op.info();
        for at in 0..4 {
            if inst.srcs[at] != Operand::None {
                reads.add(inst.srcs[at], inst.src_type(at).dwords(wave));
            }
        }
        writes.add(inst.defs[0], info.defs[0].dwords(wave));
        if inst.defs[1] != Operand::None {
            writes.add(inst.defs[1], info.defs[1].dwords(wave));
        }
        if info.tied.is_some() || inst.mods.dpp.is_some() && inst.defs[0].is_vgpr() {
            reads.add(inst.defs[0], info.defs[0].dwords(wave));
        }
        let implicit = |flag: Flags, registers: u128| if info.flags.any(flag) { (registers >> 64) as u64 } else { 0 };
        reads.0[1] |= implicit(Flags::READS_SCC, SCC)
            | implicit(Flags::READS_EXEC, EXEC)
            | implicit(Flags::READS_VCC, VCC)
            | implicit(Flags::READS_M0, M0);
        writes.0[1] |= implicit(Flags::WRITES_SCC, SCC) | implicit(Flags::WRITES_EXEC, EXEC);
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |all, word| all | word) == 0
    }

    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        !(*self & *other).is_empty()
    }

    #[inline]
    pub fn scalars(&self) -> u128 {
        u128::from(self.0[1]) << 64 | u128::from(self.0[0])
    }

    #[inline]
    pub fn vectors(mut self) -> Self {
        (self.0[0], self.0[1]) = (0, 0);
        self
    }

    /// One more than the highest numbered SGPR.
    pub fn sgpr_count(&self) -> u32 {
        128 - (self.scalars() & SGPRS).leading_zeros()
    }

    /// One more than the highest VGPR.
    pub fn vgpr_count(&self) -> u32 {
        let words = &self.0[2..];
        words.iter().rposition(|&word| word != 0).map_or(0, |at| 64 * (at as u32 + 1) - words[at].leading_zeros())
    }
}

impl BitAnd for Registers {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] & other.0[at]))
    }
}

impl BitOr for Registers {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] | other.0[at]))
    }
}

impl BitOrAssign for Registers {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl Not for Registers {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(self.0.map(|word| !word))
    }
}
