//! The floating-point functions, in all three formats.
//!
//! Transcendentals are rounded from `f64` results, which do not come from the host's maths library and so are the same
//! everywhere. Hardware may differ from them in the last place.

use std::f64::consts::{LN_2, TAU};
use std::ops::{Add, Mul, Sub};

use super::division;
use super::half::{Half, Widened};
use super::value::{Function, Plain, lanewise};
use crate::access::OnFace;

/// `f64` has more than twice the precision of the narrower formats, so computing in it and rounding is exact. The same
/// holds between `f32` and a half.
pub(crate) trait Float: Plain {
    const FRACTION_BITS: u32;
    const BIAS: i32;

    /// The narrowest format of the host that holds it.
    type Native: PartialOrd
        + Into<f64>
        + Add<Output = Self::Native>
        + Sub<Output = Self::Native>
        + Mul<Output = Self::Native>;

    fn native(self) -> Self::Native;
    fn from_native(native: Self::Native) -> Self;
    fn round(wide: f64) -> Self;
    fn fma(self, factor: Self, addend: Self) -> Self;

    #[inline(always)]
    fn wide(self) -> f64 {
        self.native().into()
    }

    #[inline(always)]
    fn biased_exponent(self) -> i32 {
        (self.raw() >> Self::FRACTION_BITS) as i32 & (2 * Self::BIAS + 1)
    }

    #[inline(always)]
    fn quieted(self) -> Self {
        Self::from_raw(self.raw() | 1 << (Self::FRACTION_BITS - 1))
    }

    #[inline(always)]
    fn signals(self) -> bool {
        self.is_nan() & (self.raw() & 1 << (Self::FRACTION_BITS - 1) == 0)
    }

    #[inline(always)]
    fn sign_bit(self) -> u64 {
        self.raw() & 1 << (Self::WIDTH - 1)
    }

    #[inline(always)]
    fn flushed(self) -> Self {
        if self.biased_exponent() == 0 { Self::from_raw(self.sign_bit()) } else { self }
    }

    /// If it is a NaN, its sign and payload.
    fn as_nan(self) -> Option<Nan> {
        self.is_nan().then(|| Nan { negative: self.sign_bit() != 0, payload: self.raw() << (64 - Self::FRACTION_BITS) })
    }

    /// The result of arithmetic that gives a NaN, from its first source that is one. Hosts differ in this.
    fn from_nan(source: Option<Nan>) -> Self {
        let Nan { negative, payload } = source.unwrap_or(Nan { negative: true, payload: 0 });
        let top = u64::from(negative) << (Self::WIDTH - 1) | (2 * Self::BIAS as u64 + 1) << Self::FRACTION_BITS;
        Self::from_raw(top | payload >> (64 - Self::FRACTION_BITS)).quieted()
    }
}

/// A NaN of any format.
pub(crate) struct Nan {
    negative: bool,
    /// From bit 63 down.
    payload: u64,
}

impl Float for Half {
    const FRACTION_BITS: u32 = 10;
    const BIAS: i32 = 15;

    type Native = f32;

    #[inline(always)]
    fn native(self) -> f32 {
        self.to_f32()
    }

    #[inline(always)]
    fn from_native(native: f32) -> Self {
        Self::from_f32(native)
    }

    #[inline(always)]
    fn round(wide: f64) -> Self {
        Self::from_f32(Widened::of_wide(wide).0)
    }

    #[inline(always)]
    fn fma(self, factor: Self, addend: Self) -> Self {
        Self::from_f32(Widened(self.to_f32()).fma(Widened(factor.to_f32()), Widened(addend.to_f32())).0)
    }
}

macro_rules! native {
    ($($type:ty),*) => {$(
        impl Float for $type {
            const FRACTION_BITS: u32 = <$type>::MANTISSA_DIGITS - 1;
            const BIAS: i32 = <$type>::MAX_EXP - 1;

            type Native = Self;

            #[inline(always)]
            fn native(self) -> Self {
                self
            }

            #[inline(always)]
            fn from_native(native: Self) -> Self {
                native
            }

            #[inline(always)]
            fn round(wide: f64) -> Self {
                wide as $type
            }

            #[inline(always)]
            fn fma(self, factor: Self, addend: Self) -> Self {
                self.mul_add(factor, addend)
            }
        }
    )*};
}
native!(f32, f64);

/// The function of the instruction named `v_{stem}_{suffix}`.
pub(super) fn function(stem: &str, suffix: &str) -> Option<Function> {
    let typed = match suffix {
        "f16" => of_halves(stem).or_else(|| of_type::<Half>(stem)),
        "f32" => of_type::<f32>(stem),
        "f64" => of_type::<f64>(stem),
        _ => None,
    };
    typed.or_else(|| particular(stem, suffix))
}

/// A mantissa from 0.5 up to 1, and an exponent. Zero, infinity and NaN are their own mantissa.
#[inline(always)]
fn frexp(value: f64) -> (f64, i32) {
    if value == 0.0 || !value.is_finite() {
        return (value, 0);
    }
    let (normal, scaled_by) = if value.is_subnormal() { (value * power_of_two(64), 64) } else { (value, 0) };
    (f64::from_bits(normal.to_bits() & !(0x7ff << 52) | 1022 << 52), normal.biased_exponent() - 1022 - scaled_by)
}

#[inline(always)]
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

#[inline(always)]
pub(super) fn ldexp(value: f64, by: i32) -> f64 {
    let (mantissa, exponent) = frexp(value);
    let exponent = exponent.saturating_add(by).clamp(-1100, 1100);
    // The first product is exact, so the result is rounded once.
    mantissa * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2)
}

/// The larger or the smaller number, with -0 below +0. Of a NaN and a number it gives the number, except for a
/// signalling NaN in IEEE mode.
#[inline(always)]
pub(crate) fn extreme<F: Float>(a: F, b: F, larger: bool, ieee: bool) -> F {
    let (less, greater) = (a.native() < b.native(), a.native() > b.native());
    let above = greater | !less & (a.sign_bit() == 0);
    let number = if b.is_nan() | !a.is_nan() & (above == larger) { a } else { b };
    let nan = if ieee & b.signals() & !a.signals() { b } else { a };
    if a.is_nan() & b.is_nan() | ieee & (a.signals() | b.signals()) { nan.quieted() } else { number }
}

/// The sum, with the same NaNs on every host.
pub(crate) fn sum<F: Float>(a: F, b: F) -> F {
    let sum = F::from_native(a.native() + b.native());
    if sum.is_nan() { F::from_nan(a.as_nan().or(b.as_nan())) } else { sum }
}

#[inline(always)]
fn min<F: Float>(a: F, b: F, ieee: bool) -> F {
    extreme(a, b, false, ieee)
}

#[inline(always)]
fn max<F: Float>(a: F, b: F, ieee: bool) -> F {
    extreme(a, b, true, ieee)
}

#[inline(always)]
fn nan_among<F: Float, const N: usize>(values: [F; N]) -> Option<F> {
    values.into_iter().rfold(None, |later, value| if value.is_nan() { Some(value.quieted()) } else { later })
}

#[inline(always)]
fn median<F: Float>(a: F, b: F, c: F, ieee: bool) -> F {
    let (low, high) = (min(a, b, ieee), max(a, b, ieee));
    if nan_among([a, b, c]).is_some() { min(low, c, ieee) } else { max(low, min(high, c, ieee), ieee) }
}

/// The bit of `v_cmp_class`'s mask that stands for the value.
#[inline(always)]
fn class<F: Float>(value: F) -> u32 {
    let wide = value.wide();
    let rank = match value.biased_exponent() {
        _ if wide.is_nan() => return (!value.signals()).into(),
        0 => u32::from(wide != 0.0),
        _ => 2 + u32::from(wide.is_infinite()),
    };
    if wide.is_sign_negative() { 5 - rank } else { 6 + rank }
}

/// Folding into the first quarter turn makes the zeros exact.
fn sine_of_turns(turns: f64) -> f64 {
    let near = if turns.abs() > 0.5 { turns - turns.round() } else { turns };
    libm::sin(if near.abs() > 0.25 { 0.5f64.copysign(near) - near } else { near } * TAU)
}

/// Good to a few units in the last place, for results in the range of `f32`, and exact for whole numbers.
#[inline(always)]
fn exp2(exponent: f64) -> f64 {
    // A sum with this is rounded to a whole number, which then lies in its low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    let exponent = exponent.clamp(-200.0, 200.0);
    let whole = exponent + ROUNDER;
    let rest = (exponent - (whole - ROUNDER)) * LN_2;
    let series = (1..14).rfold(1.0, |sum, term| 1.0 + sum * (rest * f64::from(term).recip()));
    series * f64::from_bits(whole.to_bits().wrapping_add(1023) << 52)
}

/// The transcendental unit has no `f32` denormals, whatever the mode.
#[inline(always)]
fn approximate<F: Float>(value: F, function: impl Fn(f64) -> f64) -> F {
    let flush = |value: F| if F::WIDTH == 32 { value.flushed() } else { value };
    flush(F::round(function(flush(value).wide())))
}

/// Faster forms of the commonest functions on halves.
fn of_halves(stem: &str) -> Option<Function> {
    Some(match stem {
        "add" => lanewise!(|a: Widened, b: Widened| Widened(a.0 + b.0)),
        "sub" => lanewise!(|a: Widened, b: Widened| Widened(a.0 - b.0)),
        "mul" => lanewise!(|a: Widened, b: Widened| Widened(a.0 * b.0)),
        "fma" | "fmac" | "fmaak" | "fmamk" => lanewise!(|a: Widened, b: Widened, c: Widened| a.fma(b, c)),
        "cvt_f32" => lanewise!(|a: Widened| a.0),
        _ => return None,
    })
}

fn of_type<F: Float>(stem: &str) -> Option<Function> {
    Some(match stem {
        "add" => lanewise!(|a: F, b: F| F::from_native(a.native() + b.native())),
        "sub" => lanewise!(|a: F, b: F| F::from_native(a.native() - b.native())),
        "subrev" => lanewise!(|a: F, b: F| F::from_native(b.native() - a.native())),
        "mul" => lanewise!(|a: F, b: F| F::from_native(a.native() * b.native())),
        "fma" | "fmac" | "fmaak" | "fmamk" => lanewise!(|a: F, b: F, c: F| a.fma(b, c)),
        "min" => lanewise!(with op |a: F, b: F| min(a, b, op.ieee)),
        "max" => lanewise!(with op |a: F, b: F| max(a, b, op.ieee)),
        "min3" => lanewise!(with op |a: F, b: F, c: F| min(min(a, b, op.ieee), c, op.ieee)),
        "max3" => lanewise!(with op |a: F, b: F, c: F| max(max(a, b, op.ieee), c, op.ieee)),
        "minmax" => lanewise!(with op |a: F, b: F, c: F| max(min(a, b, op.ieee), c, op.ieee)),
        "maxmin" => lanewise!(with op |a: F, b: F, c: F| min(max(a, b, op.ieee), c, op.ieee)),
        "med3" => lanewise!(with op |a: F, b: F, c: F| median(a, b, c, op.ieee)),
        "cubeid" => lanewise!(|x: f32, y: f32, z: f32| OnFace::of([x, y, z]).face as f32),
        "cubesc" => lanewise!(|x: f32, y: f32, z: f32| OnFace::of([x, y, z]).s),
        "cubetc" => lanewise!(|x: f32, y: f32, z: f32| OnFace::of([x, y, z]).t),
        "cubema" => lanewise!(|x: f32, y: f32, z: f32| 2.0 * OnFace::of([x, y, z]).major),
        "minimum" => lanewise!(|a: F, b: F| nan_among([a, b]).unwrap_or(min(a, b, false))),
        "maximum" => lanewise!(|a: F, b: F| nan_among([a, b]).unwrap_or(max(a, b, false))),
        "trunc" => lanewise!(|a: F| F::round(a.wide().trunc())),
        "ceil" => lanewise!(|a: F| F::round(a.wide().ceil())),
        "floor" => lanewise!(|a: F| F::round(a.wide().floor())),
        "rndne" => lanewise!(|a: F| F::round(a.wide().round_ties_even())),
        "fract" => lanewise!(|a: F| {
            let fraction = F::round(a.wide() - a.wide().floor());
            F::from_raw(fraction.raw() - u64::from(fraction.wide() == 1.0))
        }),
        "ldexp" if F::WIDTH == 16 => lanewise!(|a: F, by: i16| F::round(ldexp(a.wide(), by.into()))),
        "ldexp" => lanewise!(|a: F, by: i32| F::round(ldexp(a.wide(), by))),
        "frexp_mant" => lanewise!(|a: F| F::round(frexp(a.wide()).0)),
        "frexp_exp_i32" => lanewise!(|a: F| frexp(a.wide()).1),
        "rcp" | "rcp_iflag" => lanewise!(|a: F| approximate(a, f64::recip)),
        "rsq" => lanewise!(|a: F| approximate(a, |a| a.sqrt().recip())),
        "sqrt" => lanewise!(|a: F| approximate(a, f64::sqrt)),
        "exp" => lanewise!(|a: F| approximate(a, exp2)),
        "log" => lanewise!(|a: F| approximate(a, libm::log2)),
        "sin" => lanewise!(|a: F| F::round(sine_of_turns(a.wide()))),
        "cos" => lanewise!(|a: F| F::round(sine_of_turns(0.25 - (a.wide() - a.wide().round()).abs()))),
        "div_scale" => lanewise!(|a: F, denominator: F, numerator: F| division::scale(a, denominator, numerator)),
        "div_fmas" => {
            lanewise!(|a: F, b: F, c: F, scaled: bool| if scaled { division::unscale(a, b, c) } else { a.fma(b, c) })
        }
        "div_fixup" => lanewise!(|a: F, denominator: F, numerator: F| division::fix_up(a, denominator, numerator)),
        "cmp_class" | "cmpx_class" => lanewise!(|a: F, classes: u32| classes >> class(a) & 1 == 1),
        "cvt_f16" if F::WIDTH == 32 => lanewise!(|a: f32| Widened(a)),
        "cvt_f16" => lanewise!(|a: F| Half::round(a.wide())),
        "cvt_f32" => lanewise!(|a: F| a.wide() as f32),
        "cvt_f64" => lanewise!(|a: F| a.wide()),
        "cvt_i32" => lanewise!(|a: F| a.wide() as i32),
        "cvt_u32" => lanewise!(|a: F| a.wide() as u32),
        _ => return None,
    })
}

#[inline(always)]
fn halves(word: u32) -> [f64; 2] {
    [Half::from_bits(word as u16).wide(), Half::from_bits((word >> 16) as u16).wide()]
}

#[inline(always)]
fn pack(low: f32, high: f32, convert: impl Fn(f32) -> u16) -> u32 {
    u32::from(convert(high)) << 16 | u32::from(convert(low))
}

#[inline(always)]
fn half_toward_zero(value: f32) -> u16 {
    let nearest = Half::from_f32(value);
    nearest.to_bits() - u16::from(nearest.to_f32().abs() > value.abs())
}

#[inline(always)]
fn normalized(value: f32, lowest: f64, scale: f64) -> u16 {
    (f64::from(value).clamp(lowest, 1.0) * scale).round_ties_even() as i32 as u16
}

/// The 53 bits of 2/π that part `part` of an argument reduction of `value` needs.
fn reduction_factor(value: f64, part: u32) -> f64 {
    #[rustfmt::skip]
    const TWO_OVER_PI: [u64; 19] = [
        0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
        0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
        0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
        0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
    ];
    let shift = (part % 32 * 53) as i32 + (value.biased_exponent() - 1077).max(0);
    let bit = |at: i32| if at < 1201 { TWO_OVER_PI[at as usize / 64] >> (63 - at % 64) & 1 } else { 0 };
    let bits = (shift..shift + 53).fold(0, |bits, at| bits << 1 | bit(at));
    ldexp(bits as f64, if value.biased_exponent() >= 1968 { 128 } else { 0 } - 53 - shift)
}

/// The instructions that exist in one type only.
fn particular(stem: &str, suffix: &str) -> Option<Function> {
    Some(match (stem, suffix) {
        ("mul_dx9_zero", _) => lanewise!(|a: f32, b: f32| if a == 0.0 || b == 0.0 { 0.0 } else { a * b }),
        ("fma_mix", _) => lanewise!(|a: f32, b: f32, c: f32| a.mul_add(b, c)),
        ("fma_mixlo" | "fma_mixhi", _) => lanewise!(|a: f32, b: f32, c: f32| Widened(a.mul_add(b, c))),
        ("dot2_f32" | "dot2acc_f32", _) => lanewise!(|a: u32, b: u32, c: f32| {
            let (a, b) = (halves(a), halves(b));
            (a[0] * b[0] + a[1] * b[1] + c.wide()) as f32
        }),
        ("trig_preop", _) => lanewise!(|a: f64, part: u32| reduction_factor(a, part)),
        ("frexp_exp_i16", _) => lanewise!(|a: Half| frexp(a.wide()).1 as i16),
        ("cvt_f16", "i16") => lanewise!(|a: i16| Half::from_f32(a.into())),
        ("cvt_f16", "u16") => lanewise!(|a: u16| Half::from_f32(a.into())),
        ("cvt_f32", "i32") => lanewise!(|a: i32| a as f32),
        ("cvt_f32", "u32") => lanewise!(|a: u32| a as f32),
        ("cvt_f64", "i32") => lanewise!(|a: i32| f64::from(a)),
        ("cvt_f64", "u32") => lanewise!(|a: u32| f64::from(a)),
        ("cvt_i16", "f16") => lanewise!(|a: Half| a.wide() as i16),
        ("cvt_u16", "f16") => lanewise!(|a: Half| a.wide() as u16),
        ("cvt_f32", "ubyte0") => lanewise!(|a: u32| f32::from(a as u8)),
        ("cvt_f32", "ubyte1") => lanewise!(|a: u32| f32::from((a >> 8) as u8)),
        ("cvt_f32", "ubyte2") => lanewise!(|a: u32| f32::from((a >> 16) as u8)),
        ("cvt_f32", "ubyte3") => lanewise!(|a: u32| f32::from((a >> 24) as u8)),
        ("cvt_hi_f32", _) => lanewise!(|a: u32| halves(a)[1] as f32),
        ("cvt_floor_i32", _) => lanewise!(|a: f32| a.floor() as i32),
        ("cvt_nearest_i32", _) => lanewise!(|a: f32| (a.wide() + 0.5).floor() as i32),
        ("cvt_pk_rtz_f16", _) => lanewise!(|a: f32, b: f32| pack(a, b, half_toward_zero)),
        ("cvt_pk_i16", "f32") => lanewise!(|a: f32, b: f32| pack(a, b, |value| value as i16 as u16)),
        ("cvt_pk_u16", "f32") => lanewise!(|a: f32, b: f32| pack(a, b, |value| value as u16)),
        ("cvt_pk_norm_i16", "f32") => lanewise!(|a: f32, b: f32| pack(a, b, |value| normalized(value, -1.0, 32767.0))),
        ("cvt_pk_norm_u16", "f32") => lanewise!(|a: f32, b: f32| pack(a, b, |value| normalized(value, 0.0, 65535.0))),
        ("cvt_pk_u8", _) => lanewise!(|a: f32, byte: u32, rest: u32| {
            let at = byte % 4 * 8;
            rest & !(0xff << at) | u32::from(a.round_ties_even() as u8) << at
        }),
        _ => return None,
    })
}
