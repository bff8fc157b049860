//! One wave's registers, and which of their contents are undefined ("poison").

use wavelane_isa::{Operand, Type, Wave};

use crate::lanes::{LaneMask, Lanes, all_lanes};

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
    pub fn write(&mut self, wave: Wave, written: &LaneMask, values: &Lanes, poison: [u64; 2]) {
        self.set_poison(written.bits, poison);
        if written.bits == all_lanes(wave) {
            self.lanes.copy_from(wave, values);
        } else {
            self.lanes.update(wave, |lane, old| old ^ (old ^ values[lane]) & written.lanes[lane]);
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
    #[inline(always)]
    pub fn source(operand: Operand, ty: Type, wave: Wave) -> Self {
        let constant = operand.bits(if ty == Type::Mask && wave == Wave::W64 { Type::B64 } else { ty });
        Self { registers: Self::registers(operand, ty, wave, ZERO), constant: constant.unwrap_or(0) }
    }

    pub fn constant(self) -> Option<u64> {
        (self.registers == [ZERO; 2]).then_some(self.constant)
    }

    /// A result that is absent or `null` is dropped.
    #[inline(always)]
    pub fn result(operand: Operand, ty: Type, wave: Wave) -> Self {
        Self { registers: Self::registers(operand, ty, wave, SINK), constant: 0 }
    }

    #[inline(always)]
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

/// The VGPRs that a wave has beyond its own, for the values within one instruction.
pub(crate) const TEMPORARIES: usize = 12;

/// Which lanes an operation writes.
#[derive(Clone, Copy)]
pub(crate) enum Active {
    Exec,
    /// The lanes that the instruction's DPP or permute leaves to be written.
    Exchanged,
    First,
    All,
}

pub(crate) struct Registers {
    pub wave: Wave,
    /// Those that the kernel declares, then the [`TEMPORARIES`].
    pub vgprs: Vec<Vgpr>,
    /// Indexed by [`Active`].
    pub masks: [LaneMask; 4],
    /// Indexed by [`Operand::scalar_index`].
    scalars: [Sgpr; 256],
}

impl Registers {
    pub fn new(wave: Wave, vgprs: usize) -> Self {
        let (vgprs, mut masks) = (vec![Vgpr::UNDEFINED; vgprs + TEMPORARIES], [LaneMask::EMPTY; 4]);
        (masks[Active::First as usize].bits, masks[Active::First as usize].lanes[0]) = (1, u32::MAX);
        masks[Active::All as usize] = LaneMask { lanes: Lanes([u32::MAX; 64]), bits: all_lanes(wave) };
        Self { wave, vgprs, masks, scalars: [Sgpr::default(); 256] }
    }

    /// Fills everything but EXEC with garbage, which counts as undefined unless `is_defined`.
    #[inline(always)]
    pub fn reset(&mut self, exec: u64, is_defined: bool) {
        let poison = Bits::poisoned_if(0, !is_defined).poison;
        let declared = self.vgprs.len() - TEMPORARIES;
        for vgpr in &mut self.vgprs[..declared] {
            vgpr.lanes.splat(self.wave, GARBAGE);
            vgpr.poison = [poison; 2];
        }
        self.scalars[..SCALARS].fill(Sgpr { value: GARBAGE, poison: poison as u32 });
        self.scalars[usize::from(SCC)] = Sgpr { value: 1, poison: poison as u32 & 1 };
        self.set_scalar(EXEC, 2, Bits::new(exec));
        self.settle_exec();
    }

    #[inline]
    pub fn exec(&self) -> u64 {
        self.masks[Active::Exec as usize].bits
    }

    /// Makes a write of EXEC take effect, and gives the lanes in which it was undefined.
    #[inline(always)]
    pub fn settle_exec(&mut self) -> u64 {
        let exec = self.read(Operand::Exec, Type::Mask);
        if exec.poison != 0 {
            self.write(Operand::Exec, Type::Mask, Bits::new(exec.value));
        }
        self.masks[Active::Exec as usize].set(self.wave, exec.value);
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

    /// Writes the low dword of `bits` to one of a result's two registers.
    #[inline(always)]
    pub fn set_dword(&mut self, slot: Slot, is_high: bool, Bits { value, poison }: Bits) {
        let register = if is_high { slot.registers[1] } else { slot.registers[0] };
        self.scalars[usize::from(register)] = Sgpr { value: value as u32, poison: poison as u32 };
    }

    /// Writes one or two scalar registers, from `index` up.
    #[inline]
    pub fn set_scalar(&mut self, index: usize, dwords: u8, bits: Bits) {
        self.set(Slot { registers: [index as u8, if dwords > 1 { index as u8 + 1 } else { SINK }], constant: 0 }, bits);
    }

    #[inline(always)]
    pub fn read(&self, operand: Operand, ty: Type) -> Bits {
        self.get(Slot::source(operand, ty, self.wave))
    }

    #[inline(always)]
    pub fn write(&mut self, operand: Operand, ty: Type, bits: Bits) {
        self.set(Slot::result(operand, ty, self.wave), bits);
    }
}
