//! The type of number that a buffer holds.

use wavelane_spirv::resolved::{FloatFormat, Scalar};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Element {
    /// `u`, `i` or `f`, as in Rust and NumPy.
    pub kind: char,
    /// 1, 2, 4 or 8.
    pub bytes: usize,
    /// A float that NumPy cannot name, whose bits it holds as unsigned integers.
    pub small_float: Option<FloatFormat>,
}

impl Element {
    pub const WORD: Self = Self { kind: 'u', bytes: 4, small_float: None };
    pub const BYTE: Self = Self { bytes: 1, ..Self::WORD };

    pub fn new(kind: char, bytes: usize) -> Option<Self> {
        matches!((kind, bytes), ('u' | 'i', 1 | 2 | 4 | 8) | ('f', 2 | 4 | 8)).then_some(Self {
            kind,
            bytes,
            small_float: None,
        })
    }

    /// `None` for a type that no buffer holds.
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
            Scalar::Float(format @ (FloatFormat::BFloat16 | FloatFormat::Float8E4M3 | FloatFormat::Float8E5M2)) => {
                return Some(Self { kind: 'u', bytes: format.bits() as usize / 8, small_float: Some(format) });
            }
            Scalar::Int { .. } | Scalar::Bool => return None,
        };
        Self::new(kind, scalar.bits() as usize / 8)
    }

    pub fn name(self) -> String {
        match self.small_float.and_then(|format| Scalar::Float(format).element()) {
            Some(element) => element.name().into(),
            None => format!("{}{}", self.kind, 8 * self.bytes),
        }
    }

    /// The type that Python converts an array to.
    pub fn python_type(self) -> String {
        match self.small_float {
            Some(FloatFormat::BFloat16) => "ml_dtypes.bfloat16".into(),
            Some(FloatFormat::Float8E4M3) => "ml_dtypes.float8_e4m3fn".into(),
            Some(FloatFormat::Float8E5M2) => "ml_dtypes.float8_e5m2".into(),
            Some(FloatFormat::F16 | FloatFormat::F32 | FloatFormat::F64) | None => {
                format!("np.{}", numpy_name(self.kind, self.bytes))
            }
        }
    }

    /// One element, from its little-endian bytes.
    pub fn format(self, bytes: &[u8]) -> String {
        let (raw, spare) = (bytes.iter().rfold(0, |raw, &byte| raw << 8 | u64::from(byte)), 64 - 8 * self.bytes);
        match (self.kind, self.bytes) {
            _ if let Some(format) = self.small_float => format!("{:?}", format.decode(raw) as f32),
            ('f', 2) => format!("{:?}", FloatFormat::F16.decode(raw) as f32),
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
