//! The buffers that an ALU function works on, and the types as which it sees them.

use std::cmp::Ordering;

use half::f16;

use crate::registers::Lanes;

/// Computes one instruction for every lane, on or off.
pub(crate) type Function = fn(&Inputs, &mut Outputs);

/// A value of up to 64 bits for each lane: the low dwords, then the high ones.
pub(crate) type Column = [Lanes; 2];

pub(crate) struct Inputs {
    pub lanes: usize,
    pub sources: [Column; 3],
    /// The source that is a lane mask.
    pub mask: u64,
    pub relation: Relation,
    /// Minimum and maximum turn a signalling NaN into a quiet one, instead of ignoring it.
    pub ieee: bool,
}

pub(crate) struct Outputs {
    pub values: Column,
    /// The result that is a lane mask.
    pub mask: u64,
}

pub(crate) trait Input: Copy {
    fn get(inputs: &Inputs, source: usize, lane: usize) -> Self;
}

pub(crate) trait Output {
    fn put(self, outputs: &mut Outputs, lane: usize);
}

/// Makes a [`Function`] from a closure over one lane's sources. A `bool` is the lane's bit of the mask.
macro_rules! lanewise {
    ($(with $inputs:ident)? |$($name:ident: $type:ty),*| $body:expr) => {
        (|inputs, outputs| {
            $(let $inputs = inputs;)?
            for lane in 0..inputs.lanes.min(64) {
                let mut sources = 0..;
                $(let $name = <$type as $crate::alu::value::Input>::get(inputs, sources.next().unwrap_or(0), lane);)*
                $crate::alu::value::Output::put($body, outputs, lane);
            }
        }) as $crate::alu::value::Function
    };
}
pub(crate) use lanewise;

/// A type that is stored as its bits, from bit 0 up.
pub(crate) trait Plain: Copy {
    const WIDTH: u32;
    fn from_raw(bits: u64) -> Self;
    fn raw(self) -> u64;
}

macro_rules! plain {
    ($($type:ty: $bits:ty, $from:expr, $to:expr;)*) => {$(
        impl Plain for $type {
            const WIDTH: u32 = <$bits>::BITS;
            #[inline]
            fn from_raw(bits: u64) -> Self {
                $from(bits as $bits)
            }
            #[inline]
            fn raw(self) -> u64 {
                $to(self).into()
            }
        }
    )*};
}

plain! {
    u16: u16, u16::from, u16::from;
    u32: u32, u32::from, u32::from;
    u64: u64, u64::from, u64::from;
    i16: u16, u16::cast_signed, i16::cast_unsigned;
    i32: u32, u32::cast_signed, i32::cast_unsigned;
    i64: u64, u64::cast_signed, i64::cast_unsigned;
    f16: u16, f16::from_bits, f16::to_bits;
    f32: u32, f32::from_bits, f32::to_bits;
    f64: u64, f64::from_bits, f64::to_bits;
}

impl<T: Plain> Input for T {
    #[inline]
    fn get(inputs: &Inputs, source: usize, lane: usize) -> Self {
        let [low, high] = &inputs.sources[source];
        Self::from_raw(u64::from(high[lane]) << 32 | u64::from(low[lane]))
    }
}

impl<T: Plain> Output for T {
    #[inline]
    fn put(self, outputs: &mut Outputs, lane: usize) {
        outputs.values[0][lane] = self.raw() as u32;
        if T::WIDTH == 64 {
            outputs.values[1][lane] = (self.raw() >> 32) as u32;
        }
    }
}

impl Input for bool {
    #[inline]
    fn get(inputs: &Inputs, _source: usize, lane: usize) -> Self {
        inputs.mask >> lane & 1 == 1
    }
}

impl Output for bool {
    #[inline]
    fn put(self, outputs: &mut Outputs, lane: usize) {
        outputs.mask |= u64::from(self) << lane;
    }
}

impl<T: Plain> Output for (T, bool) {
    #[inline]
    fn put(self, outputs: &mut Outputs, lane: usize) {
        self.0.put(outputs, lane);
        self.1.put(outputs, lane);
    }
}

/// The outcomes for which a compare is true: bit 0 is less, 1 equal, 2 greater and 3 unordered.
#[derive(Clone, Copy, Default)]
pub(crate) struct Relation(u8);

impl Relation {
    pub fn named(name: &str) -> Option<Self> {
        const NAMES: [&str; 15] =
            ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt"];
        let name = if name == "ne" { "lg" } else { name };
        NAMES.iter().position(|&known| known == name).map(|outcomes| Self(outcomes as u8))
    }

    #[inline]
    pub fn holds(self, order: Option<Ordering>) -> bool {
        self.0 >> order.map_or(3, |order| order as i8 + 1) & 1 == 1
    }

    /// Whether it treats less and greater alike.
    pub fn is_equality(self) -> bool {
        self.0 & 1 == self.0 >> 2 & 1
    }
}
