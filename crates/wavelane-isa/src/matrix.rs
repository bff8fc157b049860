//! What each matrix instruction computes, and the operands and modifiers that it can have.

use wavelane_matrix::Element::{self, BFloat16, F16, F32, Float8E4M3, Float8E5M2, I8, I32};
use wavelane_matrix::Product;

use crate::inst::{Inst, Modifiers};
use crate::op::{Flags, Type};
use crate::table::Op;
use crate::target::{Generation, Target};

impl Op {
    /// `None` unless it has [`Flags::MATRIX`]. Integers are given as signed.
    pub const fn product(self) -> Option<Product> {
        use Op::*;
        const CUBE: [u32; 3] = [16, 16, 16];
        let (size, a, b, accumulator) = match self {
            VWmmaF32F16 | VWmmaF32F16Gfx12 | VMfmaF32Tile16F16 => (CUBE, F16, F16, F32),
            VWmmaF32Bf16 | VWmmaF32Bf16Gfx12 | VMfmaF32Tile16Bf16 => (CUBE, BFloat16, BFloat16, F32),
            VWmmaF16F16 | VWmmaF16F16Gfx12 => (CUBE, F16, F16, F16),
            VWmmaBf16Bf16 | VWmmaBf16Bf16Gfx12 => (CUBE, BFloat16, BFloat16, BFloat16),
            VWmmaI32Iu8 | VWmmaI32Iu8Gfx12 => (CUBE, I8, I8, I32),
            VWmmaF32Fp8Fp8 => (CUBE, Float8E4M3, Float8E4M3, F32),
            VWmmaF32Fp8Bf8 => (CUBE, Float8E4M3, Float8E5M2, F32),
            VWmmaF32Bf8Fp8 => (CUBE, Float8E5M2, Float8E4M3, F32),
            VWmmaF32Bf8Bf8 => (CUBE, Float8E5M2, Float8E5M2, F32),
            VMfmaF32Tile32F16 => ([32, 32, 8], F16, F16, F32),
            VMfmaF32Tile32Bf16 => ([32, 32, 8], BFloat16, BFloat16, F32),
            VMfmaI32Tile16I8 => ([16, 16, 32], I8, I8, I32),
            VMfmaI32Tile32I8 => ([32, 32, 16], I8, I8, I32),
            _ => return None,
        };
        Some(Product { size, a, b, accumulator })
    }

    /// Whether it is one of CDNA's matrix instructions, whose encoding has other fields in place of the modifiers.
    pub const fn is_mfma(self) -> bool {
        self.is(Flags::MATRIX) && self.opcode(Generation::Gfx9).is_some()
    }

    /// Whether a matrix instruction's D must share no register with A or B, and all of them or none with C.
    pub(crate) const fn has_early_result(self) -> bool {
        self.is(Flags::MATRIX) && (!self.is_mfma() || matches!(self.info().defs[0], Type::B512))
    }
}

impl Inst {
    /// Whether [`Op::has_early_result`] binds it. An MFMA whose D is C is exempt.
    pub(crate) fn writes_matrix_early(&self) -> bool {
        self.op.has_early_result() && !(self.op.is_mfma() && self.srcs[2] == self.defs[0])
    }
}

impl Target {
    /// The instruction whose result has `tile` rows and columns. An integer WMMA takes the signs of A and B from bits 0
    /// and 1 of `neg`.
    pub fn matrix_op(&self, tile: u32, a: Element, b: Element, accumulator: Element) -> Option<Op> {
        let fits = |op: Op, product: Product| {
            let factors = if op.is_mfma() { [a, b] } else { [a.signless(), b.signless()] };
            product.size[0] == tile
                && [product.a, product.b] == factors
                && product.accumulator == accumulator.signless()
        };
        let mut all = Op::ALL[Op::VWmmaF32F16 as usize..=Op::VMfmaI32Tile32I8 as usize].iter().copied();
        all.find(|&op| self.has(op) && op.product().is_some_and(|product| fits(op, product)))
    }
}

/// Whether a matrix instruction can have these modifiers.
pub(crate) fn takes_modifiers(op: Op, product: Product, mods: Modifiers) -> bool {
    let (neg, abs) = match product.a {
        _ if op.is_mfma() => (0, 0),
        I8 => (0b011, 0),
        Float8E4M3 | Float8E5M2 => (0b100, 0b100),
        _ => (0b111, 0b111),
    };
    let has_spare_halves = product.accumulator.bytes() == 2 && op.info().defs[0] == Type::Tile32;
    let op_sel = if has_spare_halves { 0b100 } else { 0 };
    let clamps = product.a == I8 && !op.is_mfma();
    mods.neg & !neg | mods.abs & !abs | mods.op_sel & !op_sel | mods.omod == 0 && (clamps || !mods.clamp)
}
