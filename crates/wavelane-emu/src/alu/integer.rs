//! The vector unit's integer and bit functions.

use super::value::{Function, Plain, lanewise};

/// A 16- or 32-bit integer, whose arithmetic is exact in `i64`.
trait Narrow: Plain + Ord + Into<i64> {
    const RANGE: (i64, i64);

    #[inline(always)]
    fn wide(self) -> i64 {
        self.into()
    }

    /// Its value as the amount of a shift.
    #[inline(always)]
    fn amount(self) -> u32 {
        self.raw() as u32 % Self::WIDTH
    }

    /// `exact` as this type, wrapped or saturated.
    #[inline(always)]
    fn fit<const CLAMP: bool>(exact: i64) -> Self {
        Self::from_raw(if CLAMP { exact.clamp(Self::RANGE.0, Self::RANGE.1) } else { exact } as u64)
    }
}

macro_rules! narrow {
    ($($type:ty),*) => {$(
        impl Narrow for $type {
            const RANGE: (i64, i64) = (<$type>::MIN as i64, <$type>::MAX as i64);
        }
    )*};
}
narrow!(u16, i16, u32, i32);

/// How many of the `bits`-wide value's top bits equal its sign, or all ones if they all do.
#[inline(always)]
pub(crate) fn leading_sign_bits(value: i64, bits: u32) -> u32 {
    match value ^ value >> 63 {
        0 => u32::MAX,
        magnitude => magnitude.leading_zeros() - (64 - bits),
    }
}

/// The function of the instruction named `v_{stem}_{suffix}`. With `clamp`, only those that can saturate have one.
pub(super) fn function(stem: &str, suffix: &str, clamp: bool) -> Option<Function> {
    if clamp {
        return saturable::<true>(stem, suffix);
    }
    let typed = match suffix {
        "u16" | "b16" => of_type::<u16>(stem),
        "i16" => of_type::<i16>(stem),
        "u32" | "b32" => of_type::<u32>(stem),
        "i32" => of_type::<i32>(stem),
        _ => None,
    };
    typed.or_else(|| saturable::<false>(stem, suffix)).or_else(|| particular(stem, suffix))
}

fn of_type<T: Narrow>(stem: &str) -> Option<Function> {
    Some(match stem {
        "mov" => lanewise!(|a: T| a),
        "cndmask" => lanewise!(|a: T, b: T, second: bool| if second { b } else { a }),
        "not" => lanewise!(|a: T| T::from_raw(!a.raw())),
        "and" => lanewise!(|a: T, b: T| T::from_raw(a.raw() & b.raw())),
        "or" => lanewise!(|a: T, b: T| T::from_raw(a.raw() | b.raw())),
        "xor" => lanewise!(|a: T, b: T| T::from_raw(a.raw() ^ b.raw())),
        "lshlrev" => lanewise!(|by: T, a: T| T::from_raw(((a.raw() as u32) << by.amount()).into())),
        "lshrrev" => lanewise!(|by: T, a: T| T::from_raw((a.raw() as u32 >> by.amount()).into())),
        "ashrrev" => lanewise!(|by: T, a: T| T::fit::<false>((a.wide() as i32 >> by.amount()).into())),
        "mul_lo" => lanewise!(|a: T, b: T| T::from_raw(a.raw() * b.raw())),
        "mul_hi" => lanewise!(|a: T, b: T| T::fit::<false>(a.wide().wrapping_mul(b.wide()) >> T::WIDTH)),
        "min" => lanewise!(|a: T, b: T| a.min(b)),
        "max" => lanewise!(|a: T, b: T| a.max(b)),
        "min3" => lanewise!(|a: T, b: T, c: T| a.min(b).min(c)),
        "max3" => lanewise!(|a: T, b: T, c: T| a.max(b).max(c)),
        "med3" => lanewise!(|a: T, b: T, c: T| c.max(a.min(b)).min(a.max(b))),
        "minmax" => lanewise!(|a: T, b: T, c: T| a.min(b).max(c)),
        "maxmin" => lanewise!(|a: T, b: T, c: T| a.max(b).min(c)),
        _ => return None,
    })
}

fn sum<T: Narrow, const CLAMP: bool>(stem: &str) -> Option<Function> {
    Some(match stem {
        "add" | "add_nc" => lanewise!(|a: T, b: T| T::fit::<CLAMP>(a.wide() + b.wide())),
        "sub" | "sub_nc" => lanewise!(|a: T, b: T| T::fit::<CLAMP>(a.wide() - b.wide())),
        "subrev_nc" => lanewise!(|a: T, b: T| T::fit::<CLAMP>(b.wide() - a.wide())),
        "mad" | "mad_legacy" if T::WIDTH == 16 => {
            lanewise!(|a: T, b: T, c: T| T::fit::<CLAMP>(a.wide() * b.wide() + c.wide()))
        }
        _ => return None,
    })
}

/// The `bits` bits from bit `from` up, extended by their sign or with zeros.
#[inline(always)]
fn field(word: u32, from: u32, bits: u32, signed: bool) -> i64 {
    let top = word << (32 - from - bits);
    if signed { (top as i32 >> (32 - bits)).into() } else { (top >> (32 - bits)).into() }
}

/// Combines the two words field by field, and adds up the results.
#[inline(always)]
fn sum_fields(a: u32, b: u32, bits: u32, signed: [bool; 2], combine: impl Fn(i64, i64) -> i64) -> i64 {
    let mut sum = 0;
    for index in 0..32 / bits {
        sum += combine(field(a, index * bits, bits, signed[0]), field(b, index * bits, bits, signed[1]));
    }
    sum
}

#[inline(always)]
fn product24(a: u32, b: u32, signed: bool) -> i64 {
    field(a, 0, 24, signed) * field(b, 0, 24, signed)
}

fn saturable<const CLAMP: bool>(stem: &str, suffix: &str) -> Option<Function> {
    macro_rules! dot {
        ($type:ty, $bits:expr, $signed:expr) => {
            lanewise!(|a: u32, b: u32, c: $type| {
                <$type>::fit::<CLAMP>(sum_fields(a, b, $bits, $signed, |a, b| a * b) + c.wide())
            })
        };
    }
    macro_rules! sad {
        ($bits:expr, $difference:expr) => {
            lanewise!(|a: u32, b: u32, c: u32| u32::fit::<CLAMP>(
                sum_fields(a, b, $bits, [false; 2], $difference) + c.wide()
            ))
        };
    }
    #[inline(always)]
    fn add<const CLAMP: bool>(a: u32, b: u32, carry: bool) -> (u32, bool) {
        let sum = a.wrapping_add(b).wrapping_add(carry.into());
        let carry = (sum < a) | carry & (sum == a);
        (if CLAMP && carry { u32::MAX } else { sum }, carry)
    }
    #[inline(always)]
    fn subtract<const CLAMP: bool>(a: u32, b: u32, borrow: bool) -> (u32, bool) {
        let difference = a.wrapping_sub(b).wrapping_sub(borrow.into());
        let borrow = (a < b) | borrow & (a == b);
        (if CLAMP && borrow { 0 } else { difference }, borrow)
    }
    Some(match (stem, suffix) {
        ("add_co", _) => lanewise!(|a: u32, b: u32| add::<CLAMP>(a, b, false)),
        ("sub_co", _) => lanewise!(|a: u32, b: u32| subtract::<CLAMP>(a, b, false)),
        ("subrev_co", _) => lanewise!(|a: u32, b: u32| subtract::<CLAMP>(b, a, false)),
        ("add_co_ci", _) => lanewise!(|a: u32, b: u32, c: bool| add::<CLAMP>(a, b, c)),
        ("sub_co_ci", _) => lanewise!(|a: u32, b: u32, c: bool| subtract::<CLAMP>(a, b, c)),
        ("subrev_co_ci", _) => lanewise!(|a: u32, b: u32, c: bool| subtract::<CLAMP>(b, a, c)),
        ("mul_u32", "u24") => lanewise!(|a: u32, b: u32| u32::fit::<CLAMP>(product24(a, b, false))),
        ("mul_i32", "i24") => lanewise!(|a: u32, b: u32| i32::fit::<CLAMP>(product24(a, b, true))),
        ("mad_u32", "u24") => lanewise!(|a: u32, b: u32, c: u32| u32::fit::<CLAMP>(product24(a, b, false) + c.wide())),
        ("mad_i32", "i24") => lanewise!(|a: u32, b: u32, c: i32| i32::fit::<CLAMP>(product24(a, b, true) + c.wide())),
        ("mad_u32", "u16") => lanewise!(|a: u16, b: u16, c: u32| u32::fit::<CLAMP>(a.wide() * b.wide() + c.wide())),
        ("mad_i32", "i16") => lanewise!(|a: i16, b: i16, c: i32| i32::fit::<CLAMP>(a.wide() * b.wide() + c.wide())),
        ("sad", "u8") => sad!(8, |a, b| (a - b).abs()),
        ("sad", "u16") => sad!(16, |a, b| (a - b).abs()),
        ("sad", "u32") => sad!(32, |a, b| (a - b).abs()),
        ("msad", "u8") => sad!(8, |a, b| if b == 0 { 0 } else { (a - b).abs() }),
        ("dot2_i32", "i16") => dot!(i32, 16, [true; 2]),
        ("dot2_u32", "u16") => dot!(u32, 16, [false; 2]),
        ("dot4_u32", "u8") => dot!(u32, 8, [false; 2]),
        ("dot8_u32", "u4") => dot!(u32, 4, [false; 2]),
        ("dot4_i32" | "dot4c_i32", "i8" | "ii") => dot!(i32, 8, [true; 2]),
        ("dot4_i32", "iu") => dot!(i32, 8, [true, false]),
        ("dot4_i32", "ui") => dot!(i32, 8, [false, true]),
        ("dot4_i32", "uu") => dot!(i32, 8, [false; 2]),
        ("dot8_i32", "i4" | "ii") => dot!(i32, 4, [true; 2]),
        ("dot8_i32", "iu") => dot!(i32, 4, [true, false]),
        ("dot8_i32", "ui") => dot!(i32, 4, [false, true]),
        ("dot8_i32", "uu") => dot!(i32, 4, [false; 2]),
        (_, "u16") => sum::<u16, CLAMP>(stem)?,
        (_, "i16") => sum::<i16, CLAMP>(stem)?,
        (_, "u32") => sum::<u32, CLAMP>(stem)?,
        (_, "i32") => sum::<i32, CLAMP>(stem)?,
        _ => return None,
    })
}

#[inline(always)]
fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

#[inline(always)]
fn pack<T: Narrow>(low: i64, high: i64) -> u32 {
    (T::fit::<true>(high).raw() << 16 | T::fit::<true>(low).raw()) as u32
}

#[inline(always)]
pub(super) fn permute_bytes(high: u32, low: u32, selectors: u32) -> u32 {
    let mut result = 0;
    for at in [0, 8, 16, 24] {
        let selector = selectors >> at & 0xff;
        let byte = if selector & 4 == 0 { low } else { high } >> (selector % 4 * 8) & 0xff;
        let sign = if selector & 2 == 0 { low } else { high } >> (selector % 2 * 16 + 15) & 1;
        let is_ones = (selector < 12) & (sign == 1) | (selector > 12);
        result |= if selector < 8 { byte } else { 0xff * u32::from(is_ones) } << at;
    }
    result
}

#[inline(always)]
fn signed_field(value: i32, from: u32, width: u32) -> i32 {
    match width % 32 {
        0 => 0,
        width => value >> (from % 32) << (32 - width) >> (32 - width),
    }
}

/// Adds to `start` the bits of `mask` that belong to lanes below `lane`. Its bit 0 belongs to lane `first`.
#[inline(always)]
fn count_below(mask: u32, start: u32, first: u32, lane: usize) -> u32 {
    let below = !u32::MAX.unbounded_shl((lane as u32).saturating_sub(first));
    (mask & below).count_ones().wrapping_add(start)
}

/// The instructions that exist in one type only.
fn particular(stem: &str, suffix: &str) -> Option<Function> {
    Some(match (stem, suffix) {
        ("xnor", _) => lanewise!(|a: u32, b: u32| !(a ^ b)),
        ("or3", _) => lanewise!(|a: u32, b: u32, c: u32| a | b | c),
        ("xor3", _) => lanewise!(|a: u32, b: u32, c: u32| a ^ b ^ c),
        ("and_or", _) => lanewise!(|a: u32, b: u32, c: u32| a & b | c),
        ("lshl_or", _) => lanewise!(|a: u32, by: u32, c: u32| a.wrapping_shl(by) | c),
        ("add3", _) => lanewise!(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c)),
        ("xad", _) => lanewise!(|a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c)),
        ("add_lshl", _) => lanewise!(|a: u32, b: u32, by: u32| a.wrapping_add(b).wrapping_shl(by)),
        ("lshl_add", "u32") => lanewise!(|a: u32, by: u32, c: u32| a.wrapping_shl(by).wrapping_add(c)),
        ("lshl_add", "u64") => lanewise!(|a: u64, by: u32, c: u64| (a << (by & 7)).wrapping_add(c)),
        ("lshlrev", "b64") => lanewise!(|by: u32, a: u64| a.wrapping_shl(by)),
        ("lshrrev", "b64") => lanewise!(|by: u32, a: u64| a.wrapping_shr(by)),
        ("ashrrev", "i64") => lanewise!(|by: u32, a: i64| a.wrapping_shr(by)),
        ("mul_hi_u32", "u24") => lanewise!(|a: u32, b: u32| (product24(a, b, false) >> 32) as u32),
        ("mul_hi_i32", "i24") => lanewise!(|a: u32, b: u32| (product24(a, b, true) >> 32) as u32),
        ("mad_u64", _) => lanewise!(|a: u32, b: u32, c: u64| {
            // The carry comes from the top bits, as `overflowing_add` does not vectorise.
            let (product, sum) = (a.raw() * b.raw(), (a.raw() * b.raw()).wrapping_add(c));
            (sum, (product & c | (product | c) & !sum) >> 63 == 1)
        }),
        ("mad_i64", _) => lanewise!(|a: i32, b: i32, c: i64| {
            let exact = i128::from(a.wide() * b.wide()) + i128::from(c);
            (exact as i64, exact >> 64 & 1 == 1)
        }),
        ("bfe", "u32") => {
            lanewise!(|a: u32, from: u32, width: u32| a.wrapping_shr(from) & !u32::MAX.wrapping_shl(width))
        }
        ("bfe", "i32") => lanewise!(|a: i32, from: u32, width: u32| signed_field(a, from, width)),
        ("bfi", _) => lanewise!(|mask: u32, a: u32, b: u32| mask & a | !mask & b),
        ("bfm", _) => lanewise!(|width: u32, from: u32| (!u32::MAX.wrapping_shl(width)).wrapping_shl(from)),
        ("bfrev", _) => lanewise!(|a: u32| a.reverse_bits()),
        ("bcnt_u32", _) => lanewise!(|a: u32, b: u32| a.count_ones().wrapping_add(b)),
        ("mbcnt_lo_u32", _) => lanewise!(in lane |mask: u32, start: u32| count_below(mask, start, 0, lane)),
        ("mbcnt_hi_u32", _) => lanewise!(in lane |mask: u32, start: u32| count_below(mask, start, 32, lane)),
        ("clz_i32", _) => lanewise!(|a: u32| if a == 0 { u32::MAX } else { a.leading_zeros() }),
        ("ctz_i32", _) => lanewise!(|a: u32| if a == 0 { u32::MAX } else { a.trailing_zeros() }),
        ("cls", _) => lanewise!(|a: i32| leading_sign_bits(a.into(), 32)),
        ("alignbit", _) => lanewise!(|high: u32, low: u32, by: u32| (join(high, low) >> (by % 32)) as u32),
        ("alignbyte", _) => lanewise!(|high: u32, low: u32, by: u32| (join(high, low) >> (by % 4 * 8)) as u32),
        ("perm", _) => lanewise!(|high: u32, low: u32, selectors: u32| permute_bytes(high, low, selectors)),
        ("lerp", _) => lanewise!(|a: u32, b: u32, up: u32| {
            let mean = |at: u32| ((a >> at & 0xff) + (b >> at & 0xff) + (up >> at & 1)) >> 1 << at;
            mean(0) | mean(8) | mean(16) | mean(24)
        }),
        ("cvt_u32", "u16") => lanewise!(|a: u16| u32::from(a)),
        ("cvt_i32", "i16") => lanewise!(|a: i16| i32::from(a)),
        ("cvt_pk_u16", "u32") => lanewise!(|low: u32, high: u32| pack::<u16>(low.into(), high.into())),
        ("cvt_pk_i16", "i32") => lanewise!(|low: i32, high: i32| pack::<i16>(low.into(), high.into())),
        _ => return None,
    })
}
