//! Sets of physical registers.

use std::ops::{BitOr, BitOrAssign};

use wavelane_isa::{Flags, Inst, Operand, Wave};

pub const VCC: u128 = 3 << 106;
pub const SCC: u128 = 1 << 124;
pub const M0: u128 = 1 << 125;
pub const EXEC: u128 = 3 << 126;
/// The numbered SGPRs.
pub const SGPRS: u128 = (1 << 106) - 1;

/// A set of registers, exact for scalar ones. VGPRs that lie 64 apart share a bit, so two sets can seem to overlap when
/// they do not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers {
    /// By [`Operand::scalar_index`], with SCC among them. A `u128` would pad the set.
    scalars: [u64; 2],
    vectors: u64,
}

impl Registers {
    pub const EMPTY: Self = Self { scalars: [0; 2], vectors: 0 };

    #[inline]
    pub fn of(operand: Operand, dwords: u8) -> Self {
        let mut set = Self::EMPTY;
        set.add(operand, dwords, &mut 0);
        set
    }

    pub fn of_vgprs(first: u32, count: u32) -> Self {
        Self { vectors: (!u64::MAX.checked_shl(count).unwrap_or(0)).rotate_left(first), ..Self::EMPTY }
    }

    #[inline]
    pub fn from_scalars(scalars: u128) -> Self {
        Self { scalars: [scalars as u64, (scalars >> 64) as u64], vectors: 0 }
    }

    /// Raises `vgprs` to the number of VGPRs that the operand needs.
    #[inline(always)]
    fn add(&mut self, operand: Operand, dwords: u8, vgprs: &mut u32) {
        let run = || (1u64 << dwords) - 1;
        if let Operand::Vgpr(number) = operand {
            self.vectors |= run().rotate_left(number.into());
            *vgprs = (*vgprs).max(u32::from(number) + u32::from(dwords));
        } else if let Operand::Sgpr(number @ ..48) = operand {
            self.scalars[0] |= run() << number;
        } else if let Some(index) = operand.scalar_index() {
            *self |= Self::from_scalars(u128::from(run()) << (index & 127));
        }
    }

    /// What the instruction reads and what it writes. A vector instruction's use of EXEC is left out.
    #[inline(always)]
    pub fn touched_by(inst: &Inst, wave: Wave, vgprs: &mut u32) -> (Self, Self) {
        let (info, mut reads, mut writes) = (inst.op.info(), Self::EMPTY, Self::EMPTY);
        for at in 0..4 {
            if !matches!(inst.srcs[at], Operand::None) {
                reads.add(inst.srcs[at], inst.src_dwords(at, wave), vgprs);
            }
        }
        writes.add(inst.defs[0], inst.def_dwords(0, wave), vgprs);
        if info.tied.is_some() || inst.mods.dpp.is_some() && inst.defs[0].is_vgpr() {
            reads |= writes;
        }
        if !matches!(inst.defs[1], Operand::None) {
            writes.add(inst.defs[1], info.defs[1].dwords(wave), vgprs);
        }
        if info.flags.any(Flags::IMPLICIT_REGISTERS) {
            let implicit = |flag: Flags, registers: u128| if info.flags.any(flag) { registers } else { 0 };
            reads |= Self::from_scalars(
                implicit(Flags::READS_SCC, SCC)
                    | implicit(Flags::READS_EXEC, EXEC)
                    | implicit(Flags::READS_VCC, VCC)
                    | implicit(Flags::READS_M0, M0),
            );
            writes |= Self::from_scalars(implicit(Flags::WRITES_SCC, SCC) | implicit(Flags::WRITES_EXEC, EXEC));
        }
        (reads, writes)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        *self == Self::EMPTY
    }

    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        self.vectors & other.vectors | self.scalars[0] & other.scalars[0] | self.scalars[1] & other.scalars[1] != 0
    }

    #[inline]
    pub fn scalars(&self) -> u128 {
        u128::from(self.scalars[1]) << 64 | u128::from(self.scalars[0])
    }

    #[inline]
    pub fn vectors(self) -> Self {
        Self { scalars: [0; 2], ..self }
    }
}

/// The VGPRs of one operand, exactly. A matrix's tuples are so long that in [`Registers`] most would seem to overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VgprRange {
    first: u16,
    end: u16,
}

impl VgprRange {
    /// Empty for any operand but a VGPR.
    #[inline]
    pub fn of(operand: Operand, dwords: u8) -> Self {
        match operand {
            Operand::Vgpr(first) => Self { first: first.into(), end: u16::from(first) + u16::from(dwords) },
            _ => Self::default(),
        }
    }

    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.first < other.end && other.first < self.end
    }
}

impl BitOr for Registers {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self { vectors: self.vectors | other.vectors, ..Self::from_scalars(self.scalars() | other.scalars()) }
    }
}

impl BitOrAssign for Registers {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}
