//! The immediates of the wait instructions.

use crate::target::Generation;

/// The two counts of `s_waitcnt` that compute kernels use. A count at the counter's maximum waits for nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waitcnt {
    pub vm: u8,
    pub lgkm: u8,
}

impl Waitcnt {
    pub fn pack(self, generation: Generation) -> i32 {
        let (vm, lgkm) = (i32::from(self.vm), i32::from(self.lgkm));
        match generation {
            Generation::Gfx9 | Generation::Gfx10 => vm >> 4 << 14 | lgkm << 8 | 0x70 | vm & 15,
            Generation::Gfx11 | Generation::Gfx12 => vm << 10 | lgkm << 4 | 7,
        }
    }

    pub fn unpack(immediate: i32, generation: Generation) -> Self {
        let field = |shift: u32, mask: u8| (immediate >> shift) as u8 & mask;
        let split_vm = field(14, 3) << 4 | field(0, 15);
        match generation {
            Generation::Gfx9 => Self { vm: split_vm, lgkm: field(8, 15) },
            Generation::Gfx10 => Self { vm: split_vm, lgkm: field(8, 63) },
            Generation::Gfx11 | Generation::Gfx12 => Self { vm: field(10, 63), lgkm: field(4, 63) },
        }
    }
}

/// The ALU results that `s_waitcnt_depctr` waits for, as the mask of the fields that it sets to zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AluWait(u16);

impl AluWait {
    pub const NONE: Self = Self(0);
    /// VALU writes to VGPRs.
    pub const VA_VDST: Self = Self(0xf000);
    /// VALU writes to SGPRs.
    pub const VA_SDST: Self = Self(0x0e00);
    /// VALU writes to VCC.
    pub const VA_VCC: Self = Self(0x0002);
    /// SALU writes to SGPRs and VCC.
    pub const SA_SDST: Self = Self(0x0001);

    const NO_WAIT: u16 = 0xff9f;

    pub fn pack(self) -> i32 {
        (Self::NO_WAIT & !self.0).into()
    }

    /// Whether it includes all of `other`.
    #[inline]
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl std::ops::BitOrAssign for AluWait {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
