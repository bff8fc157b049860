//! The host's own idea of the number types, by search and not by rounding.

/// Each type's name is a letter or two, and then its width.
pub const TYPES: &str = "%i8 = OpTypeInt 8 0; %i16 = OpTypeInt 16 0; %i32 = OpTypeInt 32 1; %i64 = OpTypeInt 64 0
    %f16 = OpTypeFloat 16; %f32 = OpTypeFloat 32; %f64 = OpTypeFloat 64; %bf16 = OpTypeFloat 16 0
    %e8 = OpTypeFloat 8 4214; %ee8 = OpTypeFloat 8 4215";

/// The name of the 8-bit float with four bits of exponent.
pub const E4M3: &str = "e8";
pub const E5M2: &str = "ee8";

pub fn width(ty: &str) -> usize {
    ty.trim_start_matches(char::is_alphabetic).parse().unwrap()
}

/// The bits of a narrow float's fraction, its bias, and the encoding after that of its largest number.
fn narrow(ty: &str) -> (u32, i32, u64) {
    match ty {
        "f16" => (10, 15, 0x7c00),
        "bf16" => (7, 127, 0x7f80),
        E4M3 => (3, 7, 0x7f),
        E5M2 => (2, 15, 0x7c),
        _ => panic!("{ty} is no narrow float"),
    }
}

/// The magnitude of an unsigned encoding, as if the format had no infinity and no NaN.
fn magnitude(ty: &str, raw: u64) -> f64 {
    let (bits, bias, _) = narrow(ty);
    let fraction = (raw % (1 << bits)) as f64 / f64::from(1 << bits);
    match (raw >> bits) as i32 {
        0 => fraction * 2f64.powi(1 - bias),
        exponent => (1.0 + fraction) * 2f64.powi(exponent - bias),
    }
}

/// The points half way between neighbours, including the one at which a narrow float overflows.
pub fn ties(ty: &str) -> impl Iterator<Item = f64> {
    (0..narrow(ty).2).map(move |raw| (magnitude(ty, raw) + magnitude(ty, raw + 1)) / 2.0)
}

/// Integers count as signed.
pub fn value(ty: &str, raw: u64) -> f64 {
    let sign = 1 << (width(ty) - 1);
    match ty {
        "f32" => f32::from_bits(raw as u32).into(),
        "f64" => f64::from_bits(raw),
        _ if ty.starts_with('i') => (raw ^ sign).wrapping_sub(sign) as i64 as f64,
        _ if raw & sign != 0 => -value(ty, raw ^ sign),
        _ if raw < narrow(ty).2 => magnitude(ty, raw),
        _ if raw == narrow(ty).2 && ty != E4M3 => f64::INFINITY,
        _ => f64::NAN,
    }
}

/// In the order of SPIR-V's `FPRoundingMode`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rounding {
    Even,
    Zero,
    Up,
    Down,
}

/// Rounds to a narrow float in one step.
pub fn round(ty: &str, number: f64, rounding: Rounding) -> u64 {
    let (end, size, sign) = (narrow(ty).2, number.abs(), u64::from(number.is_sign_negative()) << (width(ty) - 1));
    if !number.is_finite() {
        return sign | (end + u64::from(number.is_nan() && ty != E4M3));
    }
    let grow = |low: u64, bit: u64| if low + bit <= end && magnitude(ty, low + bit) <= size { low + bit } else { low };
    let below = (0..16).rev().fold(0, |low, bit| grow(low, 1 << bit));
    // Past the end, an 8-bit float overflows in every mode.
    let below = if width(ty) == 8 { below } else { below.min(end - 1) };
    let middle = (magnitude(ty, below) + magnitude(ty, below + 1)) / 2.0;
    let goes_up = match rounding {
        _ if magnitude(ty, below) == size => false,
        Rounding::Even => size > middle || size == middle && below % 2 == 1,
        Rounding::Zero => false,
        Rounding::Up => number > 0.0,
        Rounding::Down => number < 0.0,
    };
    sign | (below + u64::from(goes_up)).min(end)
}

/// The nearest value of any type.
pub fn bits(ty: &str, number: f64) -> u64 {
    match ty {
        "f32" => (number as f32).to_bits().into(),
        "f64" => number.to_bits(),
        _ if ty.starts_with('i') => number as i64 as u64 & u64::MAX >> (64 - width(ty)),
        _ => round(ty, number, Rounding::Even),
    }
}

pub fn pack(ty: &str, raws: impl IntoIterator<Item = u64>) -> Vec<u8> {
    raws.into_iter().flat_map(|raw| raw.to_le_bytes().into_iter().take(width(ty) / 8)).collect()
}

pub fn unpack(ty: &str, bytes: &[u8]) -> Vec<u64> {
    bytes.chunks(width(ty) / 8).map(|bytes| bytes.iter().rfold(0, |raw, &byte| raw << 8 | u64::from(byte))).collect()
}
