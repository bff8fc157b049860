//! The text of a constant's value, as bits of the constant's type.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use wavelane_spirv::resolved::FloatFormat;

#[derive(Clone, Copy)]
pub(super) enum Type {
    Bool,
    /// From 1 to 64 bits.
    Integer {
        bits: u32,
        signed: bool,
    },
    Float(FloatFormat),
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
            Self::Float(FloatFormat::F32) => text.parse::<f32>().ok()?.to_bits().into(),
            Self::Float(FloatFormat::F64) => text.parse::<f64>().ok()?.to_bits(),
            Self::Float(format) => nearest(format, text)?,
        };
        let overflows = !self.value(bits).is_finite() && text.contains(|c: char| c.is_ascii_digit());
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
            Self::Float(format) => format.decode(bits),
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
            Self::Float(FloatFormat::F64) => float(&format!("{:e}", f64::MAX)),
            Self::Float(format) if format.largest() > 1e9 => float(&format!("{:e}", format.largest() as f32)),
            Self::Float(format) => float(&format.largest().to_string()),
        }
    }
}

fn integers(bits: u32, signed: bool) -> RangeInclusive<i128> {
    let least = if signed { -1 << (bits - 1) } else { 0 };
    least..=least + (1 << bits) - 1
}

/// A double holds every tie of a narrower format exactly, so only the text can tell which side of one it lies on.
fn nearest(format: FloatFormat, text: &str) -> Option<u64> {
    let double: f64 = text.parse().ok()?;
    let (size, sign) = (double.abs(), if double.is_sign_negative() { format.sign_bit() } else { 0 });
    let [below, above] = [size.next_down(), size.next_up()].map(|number| format.nearest(number.max(0.0)));
    if below == above || !size.is_finite() {
        return Some(format.nearest(double));
    }
    // It is a tie, or the double beside one, whose last bit is set.
    let is_tie = size.to_bits() & 1 == 0;
    // No tie is near a power of ten, so the digits alone give the order. None has as many as 150.
    Some(match is_tie.then(|| digits(text).cmp(&digits(&format!("{size:.150e}")))) {
        Some(Ordering::Less) => sign | below,
        Some(Ordering::Greater) => sign | above,
        Some(Ordering::Equal) | None => format.nearest(double),
    })
}

/// The significant digits of a decimal number.
fn digits(text: &str) -> String {
    let digits: String = text.chars().take_while(|c| !matches!(c, 'e' | 'E')).filter(char::is_ascii_digit).collect();
    digits.trim_matches('0').into()
}

#[test]
fn every_tie_between_halves_and_its_neighbours_round_rightly() {
    use half::f16;
    let half = Type::Float(FloatFormat::F16);
    for below in 0..=f16::MAX.to_bits() {
        let above = if below == f16::MAX.to_bits() { 65536.0 } else { f16::from_bits(below + 1).to_f64() };
        let tie = (f16::from_bits(below).to_f64() + above) / 2.0;
        // In units of 1e-30, which is far finer than a double.
        let units: u128 = format!("{tie:.30}").replace('.', "").parse().unwrap();
        for (units, expected) in [(units - 1, below), (units, below + below % 2), (units + 1, below + 1)] {
            let expected = Some(u64::from(expected)).filter(|&bits| bits < 0x7c00);
            assert_eq!(half.parse(&format!("{units}e-30")), expected, "{units}");
            assert_eq!(half.parse(&format!("-0{units}.0E-30")), expected.map(|bits| bits | 0x8000), "{units}");
        }
    }
}

#[test]
fn small_floats_take_numbers_within_their_range() {
    let parse = |format, texts: [&str; 4]| texts.map(|text| Type::Float(format).parse(text));
    let expected = [Some(0x3f80), Some(0x3f81), Some(0xff80), None];
    assert_eq!(parse(FloatFormat::BFloat16, ["1.00390625", "1.00390625000000000001", "-inf", "4e38"]), expected);
    let expected = [Some(0x38), Some(0xfe), Some(0x7f), None];
    assert_eq!(parse(FloatFormat::Float8E4M3, ["1", "-464", "nan", "465"]), expected);
}
