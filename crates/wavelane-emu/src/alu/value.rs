//! The types as which an ALU function sees the lanes of its registers.

use super::compute::Compute;
use super::half::{Half, Widened};
use crate::lanes::Row;
use crate::registers::{Registers, Vgpr};

/// Applies a function to 32 lanes: the upper ones of a wave64, or else the first.
pub(crate) type Run = fn(&Compute, &mut Registers, bool);

/// What an instruction computes in each lane.
#[derive(Clone, Copy)]
pub(crate) struct Function {
    pub run: Run,
    /// In bits. A lane mask has 1, and what is absent 0.
    pub source_widths: [u32; 4],
    pub result_width: u32,
}

/// 32 lanes of an operation's sources.
pub(crate) struct Inputs<'a> {
    pub operation: &'a Compute,
    pub is_upper: bool,
    /// The low and the high dwords of each.
    pub sources: [[&'a Vgpr; 2]; 3],
    /// The sources that are [`Widened`].
    pub widened: [Row; 3],
    /// The source that is a lane mask.
    pub mask: u32,
    pub lane_bits: &'a Row,
}

pub(crate) trait Input: Copy {
    const INPUT_WIDTH: u32;
    const IS_WIDENED: bool = false;
    fn get(inputs: &Inputs, source: usize, lane: usize) -> Self;
}

pub(crate) trait Output: Copy {
    const VALUE_WIDTH: u32;
    const HAS_MASK: bool = false;
    const NEEDS_NARROWING: bool = false;

    fn value(self) -> u64;
    fn holds_nan(self) -> bool;

    /// The lane's bit of the result that is a lane mask.
    #[inline(always)]
    fn flag(self) -> bool {
        false
    }
}

/// The tuple of a function's parameter types.
pub(crate) trait Signature {
    const WIDTHS: [u32; 4];
    const WIDENED: [bool; 4];
}

macro_rules! signatures {
    ($(($($type:ident),*) $($absent:literal)*;)*) => {$(
        impl<$($type: Input),*> Signature for ($($type,)*) {
            const WIDTHS: [u32; 4] = [$($type::INPUT_WIDTH,)* $($absent,)*];
            const WIDENED: [bool; 4] = [$($type::IS_WIDENED,)* $($absent != 0,)*];
        }
    )*};
}
signatures! { (A) 0 0 0; (A, B) 0 0; (A, B, C) 0; (A, B, C, D); }

pub(crate) fn result_width<T: Output>(_: impl Fn(&Inputs, usize) -> T) -> u32 {
    T::VALUE_WIDTH
}

/// Makes a [`Function`] from a closure over one lane's sources. A `bool` is the lane's bit of the mask.
///
/// `with` names the operation, for its parameters, and `in` the lane's number.
macro_rules! lanewise {
    ($(with $operation:ident)? $(in $lane:ident)? |$($name:ident: $type:ty),*| $body:expr) => {
        lanewise!(@ ($($type,)*), |inputs, lane| {
            $(let $operation = inputs.operation;)?
            $(let $lane = 32 * usize::from(inputs.is_upper) + lane;)?
            let mut sources = 0..;
            $(let $name = <$type as $crate::alu::value::Input>::get(inputs, sources.next().unwrap_or(0), lane);)*
            $body
        })
    };
    (@ $signature:ty, $($closure:tt)*) => {
        $crate::alu::value::Function {
            run: |operation, registers, is_upper| {
                use $crate::alu::compute::run;
                run::<$signature, _, _>(operation, registers, is_upper, #[inline(always)] $($closure)*)
            },
            source_widths: <$signature as $crate::alu::value::Signature>::WIDTHS,
            result_width: $crate::alu::value::result_width($($closure)*),
        }
    };
}
pub(crate) use lanewise;

/// A type that is stored as its bits, from bit 0 up.
pub(crate) trait Plain: Copy {
    const WIDTH: u32;
    fn from_raw(bits: u64) -> Self;
    fn raw(self) -> u64;
    fn is_nan(self) -> bool;
}

macro_rules! plain {
    ($($type:ty: $bits:ty, $from:expr, $to:expr $(, $is_nan:expr)?;)*) => {$(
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
            #[inline(always)]
            fn is_nan(self) -> bool {
                false $(|| $is_nan(self))?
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
    Half: u16, Half::from_bits, Half::to_bits, Half::is_nan;
    f32: u32, f32::from_bits, f32::to_bits, f32::is_nan;
    f64: u64, f64::from_bits, f64::to_bits, f64::is_nan;
}

impl<T: Plain> Input for T {
    const INPUT_WIDTH: u32 = T::WIDTH;

    #[inline(always)]
    fn get(inputs: &Inputs, source: usize, lane: usize) -> Self {
        let ([low, high], row) = (inputs.sources[source], usize::from(inputs.is_upper));
        let (low, high) = (low.lanes.row(row), high.lanes.row(row));
        match T::WIDTH {
            16 => Self::from_raw((low[lane] >> inputs.operation.sources[source].shift()).into()),
            32 => Self::from_raw(low[lane].into()),
            _ => Self::from_raw(u64::from(high[lane]) << 32 | u64::from(low[lane])),
        }
    }
}

impl Input for Widened {
    const INPUT_WIDTH: u32 = 16;
    const IS_WIDENED: bool = true;

    #[inline(always)]
    fn get(inputs: &Inputs, source: usize, lane: usize) -> Self {
        Self(f32::from_bits(inputs.widened[source][lane]))
    }
}

impl Input for bool {
    const INPUT_WIDTH: u32 = 1;

    #[inline(always)]
    fn get(inputs: &Inputs, _source: usize, lane: usize) -> Self {
        inputs.mask & inputs.lane_bits[lane] != 0
    }
}

impl<T: Plain> Output for T {
    const VALUE_WIDTH: u32 = T::WIDTH;

    #[inline(always)]
    fn value(self) -> u64 {
        self.raw()
    }

    #[inline(always)]
    fn holds_nan(self) -> bool {
        self.is_nan()
    }
}

impl Output for Widened {
    const VALUE_WIDTH: u32 = 16;
    const NEEDS_NARROWING: bool = true;

    #[inline(always)]
    fn value(self) -> u64 {
        self.0.raw()
    }

    #[inline(always)]
    fn holds_nan(self) -> bool {
        self.0.is_nan()
    }
}

impl Output for bool {
    const VALUE_WIDTH: u32 = 0;
    const HAS_MASK: bool = true;

    #[inline(always)]
    fn value(self) -> u64 {
        0
    }

    #[inline(always)]
    fn holds_nan(self) -> bool {
        false
    }

    #[inline(always)]
    fn flag(self) -> bool {
        self
    }
}

impl<T: Plain> Output for (T, bool) {
    const VALUE_WIDTH: u32 = T::WIDTH;
    const HAS_MASK: bool = true;

    #[inline(always)]
    fn value(self) -> u64 {
        self.0.raw()
    }

    #[inline(always)]
    fn holds_nan(self) -> bool {
        self.0.is_nan()
    }

    #[inline(always)]
    fn flag(self) -> bool {
        self.1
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
