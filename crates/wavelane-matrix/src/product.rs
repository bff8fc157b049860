//! The shapes and types of a multiply-add.

use std::fmt;

use crate::{Shape, Use};

/// The type of a matrix's elements. SPIR-V gives an integer its sign at each multiply-add.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    F16,
    BFloat16,
    F32,
    Float8E4M3,
    Float8E5M2,
    I8,
    U8,
    I32,
    U32,
}

impl Element {
    pub const ALL: [Self; 9] = [
        Self::F16,
        Self::BFloat16,
        Self::F32,
        Self::Float8E4M3,
        Self::Float8E5M2,
        Self::I8,
        Self::U8,
        Self::I32,
        Self::U32,
    ];

    pub const fn bytes(self) -> u32 {
        match self {
            Self::Float8E4M3 | Self::Float8E5M2 | Self::I8 | Self::U8 => 1,
            Self::F16 | Self::BFloat16 => 2,
            Self::F32 | Self::I32 | Self::U32 => 4,
        }
    }

    /// The same for both signs of an integer.
    #[must_use]
    pub const fn signless(self) -> Self {
        match self {
            Self::U8 => Self::I8,
            Self::U32 => Self::I32,
            Self::F16 | Self::BFloat16 | Self::F32 | Self::Float8E4M3 | Self::Float8E5M2 | Self::I8 | Self::I32 => self,
        }
    }

    /// An integer of the same size with this sign. A float stays as it is.
    #[must_use]
    pub const fn with_sign(self, is_signed: bool) -> Self {
        match (self.signless(), is_signed) {
            (Self::I8, false) => Self::U8,
            (Self::I32, false) => Self::U32,
            (other, _) => other,
        }
    }

    pub const fn name(self) -> &'static str {
        match self {
            Self::F16 => "f16",
            Self::BFloat16 => "bf16",
            Self::F32 => "f32",
            Self::Float8E4M3 => "e4m3",
            Self::Float8E5M2 => "e5m2",
            Self::I8 => "i8",
            Self::U8 => "u8",
            Self::I32 => "i32",
            Self::U32 => "u32",
        }
    }
}

/// D = A × B + C, where A is M by K, B is K by N, and C and D are accumulators.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Product {
    /// M, N and K.
    pub size: [u32; 3],
    pub a: Element,
    pub b: Element,
    pub accumulator: Element,
}

impl Product {
    pub fn shapes(&self) -> [Shape; 3] {
        let [m, n, k] = self.size;
        [(Use::A, m, k), (Use::B, k, n), (Use::Accumulator, m, n)].map(|(role, rows, columns)| Shape {
            role,
            rows,
            columns,
        })
    }

    #[must_use]
    pub fn signless_sum(self) -> Self {
        Self { accumulator: self.accumulator.signless(), ..self }
    }

    /// Whether it is also offered with a sum that saturates.
    pub fn can_saturate(&self) -> bool {
        self.accumulator.signless() == Element::I32
    }
}

/// As in `16x16x16 f16*f16+f32`.
impl fmt::Display for Product {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [m, n, k] = self.size;
        write!(f, "{m}x{n}x{k} {}*{}+{}", self.a.name(), self.b.name(), self.accumulator.name())
    }
}
