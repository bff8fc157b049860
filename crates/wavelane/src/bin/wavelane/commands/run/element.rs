//! The type of number that a buffer holds.

use half::f16;
use wavelane_spirv::resolved::{FloatFormat, Scalar};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Element {
    /// `u`, `i` or `f`, as in Rust and NumPy.
    pub kind: char,
    /// 1, 2, 4 or 8.
    pub bytes: usize,
}

impl Element {
    pub const WORD: Self = Self { kind: 'u', bytes: 4 };

    pub fn new(kind: char, bytes: usize) -> Option<Self> {
        matches!((kind, bytes), ('u' | 'i', 1 | 2 | 4 | 8) | ('f', 2 | 4 | 8)).then_some(Self { kind, bytes })
    }

    /// `None` for a type that NumPy lacks or that no buffer holds.
    pub fn of(scalar: Scalar) -> Option<Self> {
        let kind = match scalar {
            Scalar::Int { bits, signed } if bits.is_multiple_of(8) => {
                if signed {
                    'i'
                } else {
                    'u'
                }
            }
            Scalar::Float(FloatFormat::F16 | FloatFormat::F32 | FloatFormat::F64) => 'f',
            Scalar::Float(FloatFormat::BFloat16 | FloatFormat::Float8E4M3 | FloatFormat::Float8E5M2)
            | Scalar::Int { .. }
            | Scalar::Bool => return None,
        };
        Self::new(kind, scalar.bits() as usize / 8)
    }

    pub fn name(self) -> String {
        format!("{}{}", self.kind, 8 * self.bytes)
    }

    pub fn numpy_name(self) -> String {
        numpy_name(self.kind, self.bytes)
    }

    /// One element, from its little-endian bytes.
    pub fn format(self, bytes: &[u8]) -> String {
        let (raw, spare) = (bytes.iter().rfold(0, |raw, &byte| raw << 8 | u64::from(byte)), 64 - 8 * self.bytes);
        match (self.kind, self.bytes) {
            ('f', 2) => format!("{:?}", f16::from_bits(raw as u16)),
            ('f', 4) => format!("{:?}", f32::from_bits(raw as u32)),
            ('f', _) => format!("{:?}", f64::from_bits(raw)),
            ('i', _) => ((raw << spare) as i64 >> spare).to_string(),
            _ => raw.to_string(),
        }
    }
}

/// What NumPy calls the type of this letter and size.
pub fn numpy_name(kind: char, bytes: usize) -> String {
    let family = match kind {
        'b' => return "bool".into(),
        'U' => return "text".into(),
        'u' => "uint",
        'i' => "int",
        'f' => "float",
        'c' => "complex",
        'm' => "timedelta",
        _ => "datetime",
    };
    format!("{family}{}", 8 * bytes)
}
