//! bfloat16 and the 8-bit floats, and the dot products that came with them.
//!
//! A dot product is summed in `f64` and rounded once. Hardware may differ from that in the last places.

use wavelane_isa::Op;

use super::float::Float;
use super::half::{Half, Widened};
use super::value::{Function, lanewise};

/// One of OCP's formats.
#[derive(Clone, Copy)]
pub(crate) struct Float8 {
    fraction_bits: u32,
    bias: u32,
    /// The code that follows the largest number's.
    overflow: u32,
}

pub(crate) const E4M3: Float8 = Float8 { fraction_bits: 3, bias: 7, overflow: 0x7f };
pub(crate) const E5M2: Float8 = Float8 { fraction_bits: 2, bias: 15, overflow: 0x7c };
/// In both formats. E4M3 has no infinity, so it overflows to this.
const NAN: u32 = 0x7f;

impl Float8 {
    /// The smallest denormal.
    #[inline(always)]
    fn unit(self) -> f32 {
        f32::from_bits((128 - self.bias - self.fraction_bits) << 23)
    }

    /// The value of a word's low byte.
    #[inline(always)]
    pub fn widen(self, word: u32) -> f32 {
        let code = word & 0x7f;
        let normal = f32::from_bits((code << (23 - self.fraction_bits)) + ((127 - self.bias) << 23));
        let number = if code >> self.fraction_bits == 0 { code as i32 as f32 * self.unit() } else { normal };
        let special = if code == self.overflow && code != NAN { f32::INFINITY } else { f32::NAN };
        f32::from_bits(if code < self.overflow { number } else { special }.to_bits() | (word & 0x80) << 24)
    }

    /// Rounds to nearest, ties to even.
    #[inline(always)]
    fn narrow(self, value: f32) -> u16 {
        let (magnitude, dropped) = (value.abs().to_bits(), 23 - self.fraction_bits);
        let rounded = (magnitude + (1 << (dropped - 1)) - 1 + (magnitude >> dropped & 1)) >> dropped;
        let code = match magnitude >> 23 {
            _ if value.is_nan() => NAN,
            exponent if exponent + self.bias <= 127 => (value.abs() / self.unit()).round_ties_even() as u32,
            _ => (rounded - ((127 - self.bias) << self.fraction_bits)).min(self.overflow),
        };
        (code | value.to_bits() >> 24 & 0x80) as u16
    }
}

/// Rounds to nearest, ties to even.
#[inline(always)]
pub(crate) fn to_bfloat16(value: f32) -> u16 {
    let bits = value.to_bits();
    if value.is_nan() { 0xffc0 } else { (bits.wrapping_add(0x7fff + (bits >> 16 & 1)) >> 16) as u16 }
}

/// The low half of a word, with a denormal flushed.
#[inline(always)]
fn bfloat16(word: u32) -> f64 {
    f32::from_bits(word << 16).flushed().wide()
}

#[inline(always)]
fn dot2(a: u32, b: u32, element: impl Fn(u32) -> f64) -> f64 {
    element(a) * element(b) + element(a >> 16) * element(b >> 16)
}

#[inline(always)]
fn dot4(a: (Float8, u32), b: (Float8, u32), addend: f32) -> f32 {
    let product = |bit: u32| a.0.widen(a.1 >> bit).wide() * b.0.widen(b.1 >> bit).wide();
    (product(0) + product(8) + product(16) + product(24) + addend.wide()) as f32
}

pub(super) fn function(op: Op) -> Option<Function> {
    Some(match op {
        Op::VCvtF32Fp8 | Op::VCvtPkF32Fp8 => lanewise!(|a: u32| E4M3.widen(a)),
        Op::VCvtF32Bf8 | Op::VCvtPkF32Bf8 => lanewise!(|a: u32| E5M2.widen(a)),
        Op::VCvtPkFp8F32 => lanewise!(|a: f32, b: f32| E4M3.narrow(b) << 8 | E4M3.narrow(a)),
        Op::VCvtPkBf8F32 => lanewise!(|a: f32, b: f32| E5M2.narrow(b) << 8 | E5M2.narrow(a)),
        Op::VDot4F32Fp8Fp8 => lanewise!(|a: u32, b: u32, c: f32| dot4((E4M3, a), (E4M3, b), c)),
        Op::VDot4F32Fp8Bf8 => lanewise!(|a: u32, b: u32, c: f32| dot4((E4M3, a), (E5M2, b), c)),
        Op::VDot4F32Bf8Fp8 => lanewise!(|a: u32, b: u32, c: f32| dot4((E5M2, a), (E4M3, b), c)),
        Op::VDot4F32Bf8Bf8 => lanewise!(|a: u32, b: u32, c: f32| dot4((E5M2, a), (E5M2, b), c)),
        Op::VDot2F32Bf16 => {
            lanewise!(|a: u32, b: u32, c: f32| ((dot2(a, b, bfloat16) + c.flushed().wide()) as f32).flushed())
        }
        Op::VDot2F16F16 => lanewise!(|a: u32, b: u32, c: Half| {
            Half::round(dot2(a, b, |word| Half::from_bits(word as u16).wide()) + c.wide())
        }),
        Op::VDot2Bf16Bf16 => lanewise!(|a: u32, b: u32, c: u16| {
            to_bfloat16(Widened::of_wide(dot2(a, b, bfloat16) + bfloat16(c.into())).0.flushed())
        }),
        _ => return None,
    })
}
