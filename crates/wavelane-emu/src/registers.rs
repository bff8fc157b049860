//! One wave's registers, and which of their contents are undefined ("poison").

use wavelane_isa::{Operand, Type};

/// One dword for each lane. Wave32 uses the first half.
pub(crate) type Lanes = [u32; 64];

/// What undefined registers and memory hold: a NaN in every float format, and far from any small index.
pub(crate) const GARBAGE: u32 = 0x7ffd_7ead;

pub(crate) const VCC: usize = 106;
pub(crate) const FIRST_TTMP: usize = 108;
pub(crate) const M0: usize = 125;
pub(crate) const EXEC: usize = 126;
pub(crate) const SCALARS: usize = 128;

/// The set lanes of a mask, lowest first.
pub(crate) fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % 64);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

pub(crate) fn low_bits(count: u32) -> u64 {
    u64::MAX.checked_shr(64 - count.min(64)).unwrap_or(0)
}

/// `chosen` in the bits of `mask`, and `other` elsewhere.
pub(crate) fn blend(mask: u64, chosen: u64, other: u64) -> u64 {
    chosen & mask | other & !mask
}

/// A scalar value or a lane mask. Each bit is defined or not on its own.
#[derive(Clone, Copy, Default)]
pub(crate) struct Bits {
    pub value: u64,
    pub poison: u64,
}

impl Bits {
    pub const UNDEFINED: Self = Self { value: (GARBAGE as u64) << 32 | GARBAGE as u64, poison: u64::MAX };

    pub fn new(value: u64) -> Self {
        Self { value, poison: 0 }
    }

    pub fn poisoned_if(value: u64, undefined: bool) -> Self {
        Self { value, poison: if undefined { u64::MAX } else { 0 } }
    }

    /// Moves or drops the value's bits and their poison alike.
    pub fn map(self, rearrange: impl Fn(u64) -> u64) -> Self {
        Self { value: rearrange(self.value), poison: rearrange(self.poison) }
    }

    pub fn not(self) -> Self {
        Self { value: !self.value, ..self }
    }

    pub fn or(self, other: Self) -> Self {
        let known_ones = self.value & !self.poison | other.value & !other.poison;
        Self { value: self.value | other.value, poison: (self.poison | other.poison) & !known_ones }
    }

    pub fn and(self, other: Self) -> Self {
        self.not().or(other.not()).not()
    }

    pub fn xor(self, other: Self) -> Self {
        Self { value: self.value ^ other.value, poison: self.poison | other.poison }
    }

    /// Whether any bit is set, in bit 0. One defined set bit settles it.
    pub fn any(self) -> Self {
        Self { value: (self.value != 0).into(), poison: (self.poison != 0 && self.value & !self.poison == 0).into() }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Vgpr {
    pub lanes: Lanes,
    /// The lanes whose low half is undefined, and those whose high half is.
    pub poison: [u64; 2],
}

impl Vgpr {
    pub const UNDEFINED: Self = Self { lanes: [GARBAGE; 64], poison: [u64::MAX; 2] };

    /// The lanes that a 32-bit read finds undefined. Code may carry garbage beside a 16-bit value and mask it later.
    pub fn undefined(&self) -> u64 {
        self.poison[0] & self.poison[1]
    }

    pub fn set_poison(&mut self, written: u64, poison: [u64; 2]) {
        self.poison = [0, 1].map(|half| blend(written, poison[half], self.poison[half]));
    }
}

pub(crate) struct Registers {
    pub lanes: usize,
    pub vgprs: Vec<Vgpr>,
    /// Indexed by [`Operand::scalar_index`]. One spare slot lets any register be read as the start of a pair.
    scalars: [u32; SCALARS + 1],
    scalar_poison: [u32; SCALARS + 1],
    /// Only bit 0 is used.
    pub scc: Bits,
}

impl Registers {
    pub fn new(lanes: usize, vgprs: usize) -> Self {
        let (scalars, scalar_poison) = ([0; SCALARS + 1], [0; SCALARS + 1]);
        Self { lanes, vgprs: vec![Vgpr::UNDEFINED; vgprs], scalars, scalar_poison, scc: Bits::default() }
    }

    /// Makes everything undefined but EXEC.
    pub fn reset(&mut self, exec: u64) {
        self.vgprs.fill(Vgpr::UNDEFINED);
        self.scalars.fill(GARBAGE);
        self.scalar_poison.fill(u32::MAX);
        self.scc = Bits { value: 1, poison: 1 };
        self.set_scalar(EXEC, 2, Bits::new(exec));
    }

    pub fn clear_poison(&mut self) {
        self.vgprs.iter_mut().for_each(|vgpr| vgpr.poison = [0; 2]);
        self.scalar_poison.fill(0);
        self.scc.poison = 0;
    }

    pub fn all_lanes(&self) -> u64 {
        low_bits(self.lanes as u32)
    }

    pub fn mask_dwords(&self) -> u8 {
        (self.lanes / 32) as u8
    }

    pub fn exec(&self) -> u64 {
        self.scalar(EXEC, self.mask_dwords()).value
    }

    /// One or two scalar registers, from `index` up.
    pub fn scalar(&self, index: usize, dwords: u8) -> Bits {
        let join =
            |file: &[u32]| u64::from(file[index]) | if dwords > 1 { u64::from(file[index + 1]) << 32 } else { 0 };
        Bits { value: join(&self.scalars), poison: join(&self.scalar_poison) }
    }

    pub fn set_scalar(&mut self, index: usize, dwords: u8, bits: Bits) {
        for dword in 0..usize::from(dwords) {
            self.scalars[index + dword] = (bits.value >> (32 * dword)) as u32;
            self.scalar_poison[index + dword] = (bits.poison >> (32 * dword)) as u32;
        }
    }

    /// Reads an operand that is not a VGPR. One that is absent reads as zero.
    pub fn read(&self, operand: Operand, ty: Type) -> Bits {
        let dwords = self.dwords(ty);
        match operand.scalar_index() {
            Some(index) => self.scalar(index.into(), dwords),
            None if operand == Operand::Scc => self.scc,
            None if ty == Type::Mask && dwords == 2 => Bits::new(operand.bits(Type::B64).unwrap_or(0)),
            None => Bits::new(operand.bits(ty).unwrap_or(0)),
        }
    }

    /// Writes a scalar result. One that is absent or `null` is dropped.
    pub fn write(&mut self, operand: Operand, ty: Type, bits: Bits) {
        if let Some(index) = operand.scalar_index() {
            self.set_scalar(index.into(), self.dwords(ty), bits);
        }
    }

    /// Makes EXEC defined, and gives the lanes in which it was not.
    pub fn settle_exec(&mut self) -> u64 {
        let exec = self.scalar(EXEC, self.mask_dwords());
        self.set_scalar(EXEC, self.mask_dwords(), Bits::new(exec.value));
        exec.poison
    }

    fn dwords(&self, ty: Type) -> u8 {
        match ty {
            Type::Mask => self.mask_dwords(),
            Type::B64 | Type::F64 | Type::PkF32 => 2,
            _ => 1,
        }
    }
}
