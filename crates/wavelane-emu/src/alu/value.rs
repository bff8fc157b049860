//! The buffers that an ALU function works on, and the types as which it sees them.

use wavelane_isa::Wave;

use super::half::Half;
use crate::lanes::{Lanes, all_ones_if, vectorised};

/// Computes one instruction for every lane, on or off.
pub(crate) type Function = fn(&Inputs, &mut Outputs);

/// A value of up to 64 bits for each lane: the low dwords, then the high ones.
pub(crate) type Column = [Lanes; 2];

pub(crate) struct Inputs<'a> {
    pub wave: Wave,
    /// The low and the high dwords of each. Bits beyond a source's type are arbitrary.
    pub sources: [[&'a Lanes; 2]; 3],
    /// The source that is a lane mask, as zero or all ones in each lane.
    pub mask: &'a Lanes,
    pub relation: Relation,
    /// Minimum and maximum turn a signalling NaN into a quiet one, instead of ignoring it.
    pub ieee: bool,
}

pub(crate) struct Outputs {
    pub values: Column,
    /// The result that is a lane mask, as zero or all ones in each lane.
    pub mask: Lanes,
}

pub(crate) trait Input: Copy {
    fn get(inputs: &Inputs, source: usize, lane: usize) -> Self;
}

pub(crate) trait Output {
    fn put(self, outputs: &mut Outputs, lane: usize);
}

vectorised! {
    pub(crate) fn each_lane<T: Output, F: Fn(&Inputs, usize) -> T>(inputs: &Inputs, outputs: &mut Outputs, function: F) {
        for lane in 0..if inputs.wave == Wave::W64 { 64 } else { 32 } {
            function(inputs, lane).put(outputs, lane);
        }
    }
}

/// Makes a [`Function`] from a closure over one lane's sources. A `bool` is the lane's bit of the mask.
macro_rules! lanewise {
    ($(with $inputs:ident)? $(in $lane:ident)? |$($name:ident: $type:ty),*| $body:expr) => {
        (|inputs, outputs| {
            $crate::alu::value::each_lane(inputs, outputs, #[inline(always)] |inputs, lane| {
                $(let $inputs = inputs;)?
                $(let $lane = lane;)?
                let mut sources = 0..;
                $(let $name = <$type as $crate::alu::value::Input>::get(inputs, sources.next().unwrap_or(0), lane);)*
                $body
            })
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
            #[inline(always)]
            fn from_raw(bits: u64) -> Self {
                $from(bits as $bits)
            }
            #[inline(always)]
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
    Half: u16, Half::from_bits, Half::to_bits;
    f32: u32, f32::from_bits, f32::to_bits;
    f64: u64, f64::from_bits, f64::to_bits;
}

impl<T: Plain> Input for T {
    #[inline(always)]
    fn get(inputs: &Inputs, source: usize, lane: usize) -> Self {
        let [low, high] = inputs.sources[source];
        Self::from_raw(u64::from(high[lane]) << 32 | u64::from(low[lane]))
    }
}

impl<T: Plain> Output for T {
    #[inline(always)]
    fn put(self, outputs: &mut Outputs, lane: usize) {
        outputs.values[0][lane] = self.raw() as u32;
        if T::WIDTH == 64 {
            outputs.values[1][lane] = (self.raw() >> 32) as u32;
        }
    }
}

impl Input for bool {
    #[inline(always)]
    fn get(inputs: &Inputs, _source: usize, lane: usize) -> Self {
        inputs.mask[lane] != 0
    }
}

impl Output for bool {
    #[inline(always)]
    fn put(self, outputs: &mut Outputs, lane: usize) {
        outputs.mask[lane] = all_ones_if(self);
    }
}

impl<T: Plain> Output for (T, bool) {
    #[inline(always)]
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

    #[inline(always)]
    pub fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        let (less, equal, greater) = (a < b, a == b, a > b);
        let outcome = u32::from(less) | u32::from(equal) << 1 | u32::from(greater) << 2;
        u32::from(self.0) & (outcome | u32::from(!(less | equal | greater)) << 3) != 0
    }

    /// Whether it treats less and greater alike.
    #[inline]
    pub fn is_equality(self) -> bool {
        self.0 & 1 == self.0 >> 2 & 1
    }
}
