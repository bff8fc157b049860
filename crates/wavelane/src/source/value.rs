//! The text of a constant's value, as bits of the constant's type.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use half::f16;

#[derive(Clone, Copy)]
pub(super) enum Type {
    Bool,
    /// From 1 to 64 bits.
    Integer {
        bits: u32,
        signed: bool,
    },
    F16,
    F32,
    F64,
}

impl Type {
    /// The bits of `text`, zero-extended, if it fits. A float is rounded once, to nearest even.
    pub fn parse(self, text: &str) -> Option<u64> {
        let bits = match self {
            Self::Bool => return ["false", "0", "true", "1"].iter().position(|&it| it == text).map(|at| at as u64 / 2),
            Self::Integer { bits, signed } => {
                let (number, range) = match text.strip_prefix("0x") {
                    // Hexadecimal gives the bits, so it may fill a signed type.
                    Some(digits) => (i128::from_str_radix(digits, 16), integers(bits, false)),
                    None => (text.parse(), integers(bits, signed)),
                };
                return number.ok().filter(|it| range.contains(it)).map(|it| it as u64 & u64::MAX >> (64 - bits));
            }
            Self::F16 => nearest_half(text)?.to_bits().into(),
            Self::F32 => text.parse::<f32>().ok()?.to_bits().into(),
            Self::F64 => text.parse::<f64>().ok()?.to_bits(),
        };
        let overflows = self.value(bits).is_infinite() && text.contains(|c: char| c.is_ascii_digit());
        (!overflows).then_some(bits)
    }

    /// An integer's low `bits`, extended to 64 by its sign or by zeros. Other types keep theirs.
    pub fn extend(self, bits: u64) -> u64 {
        let Self::Integer { bits: width, signed } = self else { return bits };
        let top = bits << (64 - width);
        if signed { (top as i64 >> (64 - width)) as u64 } else { top >> (64 - width) }
    }

    /// The number that `bits` stand for. It is exact but for integers of more than 53 bits.
    pub fn value(self, bits: u64) -> f64 {
        match self {
            Self::Bool | Self::Integer { signed: false, .. } => bits as f64,
            Self::Integer { signed: true, .. } => self.extend(bits) as i64 as f64,
            Self::F16 => f16::from_bits(bits as u16).to_f64(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
        }
    }

    /// What [`Self::parse`] takes.
    pub fn expected(self) -> String {
        let float = |most: &str| format!("a number from -{most} to {most}");
        match self {
            Self::Bool => "true or false".into(),
            Self::Integer { bits, signed } => {
                let (least, most) = integers(bits, signed).into_inner();
                format!("an integer from {least} to {most}")
            }
            Self::F16 => float(&f16::MAX.to_string()),
            Self::F32 => float(&format!("{:e}", f32::MAX)),
            Self::F64 => float(&format!("{:e}", f64::MAX)),
        }
    }
}

fn integers(bits: u32, signed: bool) -> RangeInclusive<i128> {
    let least = if signed { -1 << (bits - 1) } else { 0 };
    least..=least + (1 << bits) - 1
}

/// A double holds every tie between two halves exactly, so only the text can tell which side of one it lies on.
fn nearest_half(text: &str) -> Option<f16> {
    let double: f64 = text.parse().ok()?;
    let size = double.abs();
    if size.is_nan() || size >= 65536.0 {
        return Some(f16::from_f64(double));
    }
    let exponent = ((size.to_bits() >> 52) as i64 - 1023).max(-14);
    let spacing = f64::from_bits(((exponent - 10 + 1023) as u64) << 52);
    let steps = size / spacing;
    // No tie is near a power of ten, so the digits alone give the order. None has as many as 30.
    let side = (steps.fract() == 0.5).then(|| digits(text).cmp(&digits(&format!("{size:.30e}"))));
    let steps = match side {
        Some(Ordering::Less) => steps.floor(),
        Some(Ordering::Greater) => steps.ceil(),
        Some(Ordering::Equal) | None => steps.round_ties_even(),
    };
    Some(f16::from_f64((steps * spacing).copysign(double)))
}

/// The significant digits of a decimal number.
fn digits(text: &str) -> String {
    let digits: String = text.chars().take_while(|c| !matches!(c, 'e' | 'E')).filter(char::is_ascii_digit).collect();
    digits.trim_matches('0').into()
}

#[test]
fn every_tie_between_halves_and_its_neighbours_round_rightly() {
    for below in 0..=f16::MAX.to_bits() {
        let above = if below == f16::MAX.to_bits() { 65536.0 } else { f16::from_bits(below + 1).to_f64() };
        let tie = (f16::from_bits(below).to_f64() + above) / 2.0;
        // In units of 1e-30, which is far finer than a double.
        let units: u128 = format!("{tie:.30}").replace('.', "").parse().unwrap();
        for (units, expected) in [(units - 1, below), (units, below + below % 2), (units + 1, below + 1)] {
            let expected = Some(u64::from(expected)).filter(|&bits| bits < 0x7c00);
            assert_eq!(Type::F16.parse(&format!("{units}e-30")), expected, "{units}");
            assert_eq!(Type::F16.parse(&format!("-0{units}.0E-30")), expected.map(|bits| bits | 0x8000), "{units}");
        }
    }
}
