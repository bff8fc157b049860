//! One wave's registers, and which of their contents are undefined ("poison").

use wavelane_isa::{Operand, Type, Wave};

use crate::lanes::{Lanes, all_lanes, spread};

/// What undefined registers and memory hold: a NaN in every float format, and far from any small index.
pub(crate) const GARBAGE: u32 = 0x7ffd_7ead;

pub(crate) const VCC: usize = 106;
pub(crate) const FIRST_TTMP: usize = 108;
pub(crate) const M0: usize = 125;
pub(crate) const EXEC: usize = 126;
pub(crate) const SCALARS: usize = 128;

/// Beyond the real scalar registers: SCC in bit 0, one that is always zero, and one that is never read.
const SCC: u8 = 253;
const ZERO: u8 = 254;
const SINK: u8 = 255;

#[inline]
pub(crate) fn low_bits(count: u32) -> u64 {
    u64::MAX.checked_shr(64 - count.min(64)).unwrap_or(0)
}

/// `chosen` in the bits of `mask`, and `other` elsewhere.
#[inline]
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

    #[inline]
    pub fn new(value: u64) -> Self {
        Self { value, poison: 0 }
    }

    #[inline]
    pub fn poisoned_if(value: u64, undefined: bool) -> Self {
        Self { value, poison: if undefined { u64::MAX } else { 0 } }
    }

    /// Moves or drops the value's bits and their poison alike.
    #[inline]
    pub fn map(self, rearrange: impl Fn(u64) -> u64) -> Self {
        Self { value: rearrange(self.value), poison: rearrange(self.poison) }
    }

    #[inline]
    pub fn not(self) -> Self {
        Self { value: !self.value, ..self }
    }

    #[inline]
    pub fn or(self, other: Self) -> Self {
        let known_ones = self.value & !self.poison | other.value & !other.poison;
        Self { value: self.value | other.value, poison: (self.poison | other.poison) & !known_ones }
    }

    #[inline]
    pub fn and(self, other: Self) -> Self {
        self.not().or(other.not()).not()
    }

    #[inline]
    pub fn xor(self, other: Self) -> Self {
        Self { value: self.value ^ other.value, poison: self.poison | other.poison }
    }

    /// Whether any bit is set, in bit 0. One defined set bit settles it.
    #[inline]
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
    const UNDEFINED: Self = Self { lanes: Lanes([GARBAGE; 64]), poison: [u64::MAX; 2] };

    /// The lanes that a 32-bit read finds undefined. Code may carry garbage beside a 16-bit value and mask it later.
    #[inline]
    pub fn undefined(&self) -> u64 {
        self.poison[0] & self.poison[1]
    }

    #[inline]
    pub fn set_poison(&mut self, written: u64, [low, high]: [u64; 2]) {
        self.poison = [blend(written, low, self.poison[0]), blend(written, high, self.poison[1])];
    }

    #[inline(always)]
    pub fn write(&mut self, wave: Wave, written: u64, values: &Lanes, poison: [u64; 2]) {
        self.set_poison(written, poison);
        if written == all_lanes(wave) {
            self.lanes.copy_from(wave, values);
        } else {
            self.lanes.update(wave, |lane, old| old ^ (old ^ values[lane]) & spread(written, lane));
        }
    }
}

/// An operand that is not a VGPR, in a form that is read or written without a branch.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    /// The registers of its low and high dword.
    registers: [u8; 2],
    constant: u64,
}

impl Slot {
    /// An operand that is absent reads as zero.
    #[inline]
    pub fn source(operand: Operand, ty: Type, wave: Wave) -> Self {
        let constant = operand.bits(if ty == Type::Mask && wave == Wave::W64 { Type::B64 } else { ty });
        Self { registers: Self::registers(operand, ty, wave, ZERO), constant: constant.unwrap_or(0) }
    }

    /// A result that is absent or `null` is dropped.
    #[inline]
    pub fn result(operand: Operand, ty: Type, wave: Wave) -> Self {
        Self { registers: Self::registers(operand, ty, wave, SINK), constant: 0 }
    }

    #[inline]
    fn registers(operand: Operand, ty: Type, wave: Wave, absent: u8) -> [u8; 2] {
        let is_pair = matches!(ty, Type::B64 | Type::F64 | Type::PkF32) || ty == Type::Mask && wave == Wave::W64;
        match operand.scalar_index() {
            Some(index) => [index, if is_pair { index.saturating_add(1) } else { absent }],
            None => [if operand == Operand::Scc { SCC } else { absent }, absent],
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Sgpr {
    value: u32,
    poison: u32,
}

pub(crate) struct Registers {
    pub wave: Wave,
    pub vgprs: Vec<Vgpr>,
    /// Indexed by [`Operand::scalar_index`].
    scalars: [Sgpr; 256],
}

impl Registers {
    pub fn new(wave: Wave, vgprs: usize) -> Self {
        Self { wave, vgprs: vec![Vgpr::UNDEFINED; vgprs], scalars: [Sgpr::default(); 256] }
    }

    /// Fills everything but EXEC with garbage, which counts as undefined unless `is_defined`.
    #[inline(always)]
    pub fn reset(&mut self, exec: u64, is_defined: bool) {
        let poison = Bits::poisoned_if(0, !is_defined).poison;
        for vgpr in &mut self.vgprs {
            vgpr.lanes.splat(self.wave, GARBAGE);
            vgpr.poison = [poison; 2];
        }
        self.scalars[..SCALARS].fill(Sgpr { value: GARBAGE, poison: poison as u32 });
        self.scalars[usize::from(SCC)] = Sgpr { value: 1, poison: poison as u32 & 1 };
        self.set_scalar(EXEC, 2, Bits::new(exec));
    }

    #[inline]
    pub fn exec(&self) -> u64 {
        self.get(Slot { registers: [EXEC as u8, EXEC as u8 + 1], constant: 0 }).value & all_lanes(self.wave)
    }

    /// Makes EXEC defined, and gives the lanes in which it was not.
    #[inline]
    pub fn settle_exec(&mut self) -> u64 {
        let exec = self.read(Operand::Exec, Type::Mask);
        if exec.poison != 0 {
            self.write(Operand::Exec, Type::Mask, Bits::new(exec.value));
        }
        exec.poison
    }

    #[inline(always)]
    pub fn get(&self, Slot { registers: [low, high], constant }: Slot) -> Bits {
        let (low, high) = (self.scalars[usize::from(low)], self.scalars[usize::from(high)]);
        let join = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
        Bits { value: join(low.value, high.value) | constant, poison: join(low.poison, high.poison) }
    }

    #[inline(always)]
    pub fn set(&mut self, Slot { registers: [low, high], .. }: Slot, Bits { value, poison }: Bits) {
        self.scalars[usize::from(low)] = Sgpr { value: value as u32, poison: poison as u32 };
        self.scalars[usize::from(high)] = Sgpr { value: (value >> 32) as u32, poison: (poison >> 32) as u32 };
    }

    /// Writes one or two scalar registers, from `index` up.
    #[inline]
    pub fn set_scalar(&mut self, index: usize, dwords: u8, bits: Bits) {
        self.set(Slot { registers: [index as u8, if dwords > 1 { index as u8 + 1 } else { SINK }], constant: 0 }, bits);
    }

    #[inline]
    pub fn read(&self, operand: Operand, ty: Type) -> Bits {
        self.get(Slot::source(operand, ty, self.wave))
    }

    #[inline]
    pub fn write(&mut self, operand: Operand, ty: Type, bits: Bits) {
        self.set(Slot::result(operand, ty, self.wave), bits);
    }
}
