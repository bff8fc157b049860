//! bfloat16 and the 8-bit floats, to and from singles.

use spirv::FPRoundingMode;
use wavelane_spirv::resolved::FloatFormat;

use super::expr::Expr;
use super::types::Scalar;
use crate::{Number, Op};

const SIGN: u32 = 1 << 31;
const SINGLE_FRACTION_BITS: u32 = 23;

/// One of the two 8-bit formats, and whether the target converts it by instruction.
#[derive(Clone, Copy)]
pub(super) struct Float8 {
    scalar: Scalar,
    format: FloatFormat,
    number: Number,
    by_instruction: bool,
}

impl Float8 {
    pub fn of(scalar: Scalar, by_instruction: bool) -> Option<Self> {
        let (format, number) = match scalar {
            Scalar::Float8E4M3 => (FloatFormat::Float8E4M3, Number::Float8E4M3),
            Scalar::Float8E5M2 => (FloatFormat::Float8E5M2, Number::Float8E5M2),
            _ => return None,
        };
        Some(Self { scalar, format, number, by_instruction })
    }

    fn widen(self, small: Expr<'_>) -> Expr<'_> {
        if self.by_instruction {
            return small.emit.build(Scalar::F32, |builder| builder.convert(self.number, Number::F32, small.value));
        }
        let bits = small.cast(Scalar::I8);
        if self.format == FloatFormat::Float8E5M2 {
            return (bits.cast(Scalar::I32) << 8).cast(Scalar::F16).to_precision(Scalar::F32);
        }
        // A half with the same fields is 256 times too small, denormals included.
        let half = ((bits.extend(true) << 7) & 0xbf80).cast(Scalar::F16);
        let number = small.exactly(|| half.to_precision(Scalar::F32) * 256.0);
        (bits.cast(Scalar::I32) & 0x7f).equals(0x7f).select(number.like(f64::NAN), number)
    }

    /// Rounds to nearest even. The instruction takes two singles at once.
    pub fn narrow_pair<'a>(self, singles: [Expr<'a>; 2], saturates: bool) -> [Expr<'a>; 2] {
        if !self.by_instruction {
            return singles.map(|single| self.narrow_in_software(single, saturates));
        }
        let largest = self.format.largest();
        let saturated = |x: Expr<'a>| x.exactly(|| x.is_nan().select(x, x.clamp(-largest, largest)));
        let operands = singles.map(|single| if saturates { saturated(single) } else { single }.value);
        let pair =
            singles[0].emit.build(Scalar::I32, |builder| builder.word_op(Op::PackFloat8(self.number), &operands));
        [pair, pair >> 8].map(|bits| bits.cast(self.scalar))
    }

    fn narrow_in_software(self, single: Expr<'_>, saturates: bool) -> Expr<'_> {
        let (format, bits) = (self.format, single.cast(Scalar::I32));
        let (size, dropped) = (bits & !SIGN, SINGLE_FRACTION_BITS - format.fraction_bits());
        let rebias = ((FloatFormat::F32.bias() - format.bias()) as u32) << SINGLE_FRACTION_BITS;
        let normal = (size + nearest_even_bias(size, dropped) - rebias) >> dropped;
        // In a sum with this, a single's last place is the least denormal.
        let anchor = single.like(format.least_normal() * f64::from(1u32 << dropped));
        let denormal = single.exactly(|| single.abs() + anchor).cast(Scalar::I32) - anchor.cast(Scalar::I32);
        let is_denormal = size.less(single.like(format.least_normal()).cast(Scalar::I32));
        let most = format.overflow() as u32 - u32::from(saturates);
        let number = is_denormal.select(denormal, normal).int_min(false, bits.like(most));
        let nan = bits.like(format.nearest(f64::NAN) as u32 & 0x7f);
        (single.is_nan().select(nan, number) | ((bits >> 24) & 0x80)).cast(self.scalar)
    }
}

/// What to add to `bits`, so that dropping this many of them rounds to nearest even.
fn nearest_even_bias(bits: Expr<'_>, dropped: u32) -> Expr<'_> {
    ((bits >> dropped) & 1) + ((1 << (dropped - 1)) - 1)
}

impl Expr<'_> {
    /// A bfloat16 or an 8-bit float as a single, which is exact. Any other type stays as it is.
    pub fn widen_small(self, has_float8: bool) -> Self {
        match Float8::of(self.scalar, has_float8) {
            Some(float8) => float8.widen(self),
            None if self.scalar == Scalar::BFloat16 => (self.cast(Scalar::I32) << 16).cast(Scalar::F32),
            None => self,
        }
    }

    /// Of a single.
    pub fn to_bfloat16(self, mode: FPRoundingMode) -> Self {
        const QUIET: u32 = 1 << 22;
        let bits = self.cast(Scalar::I32);
        let bias = match mode {
            FPRoundingMode::RTE => nearest_even_bias(bits, 16),
            FPRoundingMode::RTZ => bits.like(0),
            FPRoundingMode::RTP => !bits.sign_mask() & 0xffff,
            FPRoundingMode::RTN => bits.sign_mask() & 0xffff,
        };
        (self.is_nan().select(bits | QUIET, bits + bias) >> 16).cast(Scalar::BFloat16)
    }
}
