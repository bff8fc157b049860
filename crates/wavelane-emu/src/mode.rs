//! The MODE register, which steers floating-point arithmetic.

use wavelane_isa::{Generation, Type};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Mode(pub u32);

impl Mode {
    const DX10_CLAMP: u32 = 1 << 8;
    const IEEE: u32 = 1 << 9;
    const FP16_OVFL: u32 = 1 << 23;

    /// The mode that a kernel descriptor's first resource word asks for.
    pub fn at_launch(rsrc1: u32, generation: Generation) -> Self {
        let flag = |bit: u32, flag: u32| if rsrc1 >> bit & 1 == 1 { flag } else { 0 };
        let fixed = generation >= Generation::Gfx12;
        Self(
            rsrc1 >> 12 & 0xff
                | flag(26, Self::FP16_OVFL)
                | if fixed { Self::DX10_CLAMP } else { flag(21, Self::DX10_CLAMP) | flag(23, Self::IEEE) },
        )
    }

    /// Whether arithmetic is the same in both.
    #[inline]
    pub fn acts_as(self, other: Self) -> bool {
        (self.0 ^ other.0) & (Self::FP16_OVFL | Self::IEEE | Self::DX10_CLAMP | 0xff) == 0
    }

    /// Each setting has two bits for `f32`, then two for the other formats.
    fn setting(self, first: u32, ty: Type) -> u32 {
        self.0 >> (first + if ty == Type::F32 { 0 } else { 2 }) & 3
    }

    pub fn rounds_to_nearest(self, ty: Type) -> bool {
        self.setting(0, ty) == 0
    }

    pub fn flushes_sources(self, ty: Type) -> bool {
        self.setting(4, ty) & 1 == 0
    }

    pub fn flushes_results(self, ty: Type) -> bool {
        self.setting(4, ty) & 2 == 0
    }

    pub fn clamps_nan_to_zero(self) -> bool {
        self.0 & Self::DX10_CLAMP != 0
    }

    /// Whether narrow floats and matrix products overflow to their largest number.
    pub fn saturates(self) -> bool {
        self.0 & Self::FP16_OVFL != 0
    }

    pub fn ieee(self) -> bool {
        self.0 & Self::IEEE != 0
    }
}
