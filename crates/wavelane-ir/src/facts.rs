//! What is known about a word without running the kernel.

use crate::draft::ValueInfo;
use crate::{Inst, Op, Reduction};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Facts {
    /// It never exceeds this, unsigned.
    pub bound: u32,
    /// The bits that may be set.
    pub bits: u32,
}

/// All bits up to the highest one that is set.
#[inline]
pub(crate) fn smear(word: u32) -> u32 {
    u32::MAX.checked_shr(word.leading_zeros()).unwrap_or(0)
}

impl Facts {
    pub const UNKNOWN: Facts = Facts { bound: u32::MAX, bits: u32::MAX };

    #[inline]
    pub fn exactly(word: u32) -> Facts {
        Facts { bound: word, bits: word }
    }

    #[inline]
    pub fn new(bound: u32, bits: u32) -> Facts {
        let bits = bits & smear(bound);
        Facts { bound: (bound & (bits | bits.wrapping_neg())).min(bits), bits }
    }

    #[inline]
    pub fn at_most(bound: u32) -> Facts {
        Facts { bound, bits: smear(bound) }
    }

    /// For a multiple of `2^zeros` whose bound may have overflowed.
    #[inline]
    pub fn multiple(bound: u64, zeros: u32) -> Facts {
        Facts::new(u32::try_from(bound).unwrap_or(u32::MAX), u32::MAX.checked_shl(zeros).unwrap_or(0))
    }

    #[inline]
    pub fn either(self, other: Facts) -> Facts {
        Facts { bound: self.bound.max(other.bound), bits: self.bits | other.bits }
    }

    /// How many low bits are known to be clear.
    #[inline]
    pub fn low_zeros(self) -> u32 {
        self.bits.trailing_zeros()
    }

    #[inline]
    pub fn is_non_negative(self) -> bool {
        self.bound <= i32::MAX as u32
    }

    /// The facts of a word, from those of its operands.
    #[inline]
    pub fn of(inst: &Inst, operands: [&ValueInfo; 3], wave_size: u32) -> Facts {
        let (a, b, c) = (operands[0].facts, operands[1].facts, operands[2].facts);
        let constant = |index: usize| operands[index].constant.then_some(operands[index].facts.bits);
        let (wide_a, wide_b) = (u64::from(a.bound), u64::from(b.bound));
        match inst.op {
            Op::CountBelow => Facts::at_most(wave_size.wrapping_sub(1)),
            Op::Add if a.bits & b.bits == 0 => Facts::new(a.bound.saturating_add(b.bound), a.bits | b.bits),
            Op::Add => Facts::multiple(wide_a + wide_b, a.either(b).low_zeros()),
            Op::Sub if constant(0).is_some_and(|minuend| minuend >= b.bound) => {
                Facts::multiple(wide_a, a.either(b).low_zeros())
            }
            Op::Sub => Facts::multiple(u64::MAX, a.either(b).low_zeros()),
            Op::Mul => Facts::multiple(wide_a * wide_b, a.low_zeros() + b.low_zeros()),
            Op::MulHighU => Facts::at_most(((wide_a * wide_b) >> 32) as u32),
            Op::And => Facts::new(a.bound.min(b.bound), a.bits & b.bits),
            Op::Or | Op::Xor => Facts::new(a.bound.saturating_add(b.bound), a.bits | b.bits),
            Op::Shl => match constant(1) {
                Some(by) => Facts::new(u32::try_from(wide_a << (by & 31)).unwrap_or(u32::MAX), a.bits << (by & 31)),
                None => Facts::multiple(wide_a << b.bound.min(31), a.low_zeros()),
            },
            Op::ShrU => match constant(1) {
                Some(by) => Facts::new(a.bound >> (by & 31), a.bits >> (by & 31)),
                None => Facts::at_most(a.bound),
            },
            Op::MinU => Facts::new(a.bound.min(b.bound), a.bits | b.bits),
            Op::MinS | Op::MaxS | Op::MaxU => a.either(b),
            Op::BitFieldU => {
                let shifted = constant(1).map_or(smear(a.bits), |offset| a.bits >> (offset & 31));
                Facts::new(a.bound, shifted & ((1 << c.bound.min(31)) - 1))
            }
            Op::BitSelect => Facts::new(u32::MAX, a.bits & b.bits | c.bits),
            Op::BitCount => Facts::at_most(a.bits.count_ones()),
            Op::PackHalves => Facts::new(u32::MAX, a.bits & 0xffff | b.bits << 16),
            Op::Select => b.either(c),
            Op::Load(access) if access.bytes < 4 => Facts::at_most((1 << (8 * access.bytes)) - 1),
            Op::ReadFirst | Op::Reduce(Reduction::MinU | Reduction::MaxU) => a,
            _ => Facts::UNKNOWN,
        }
    }
}
