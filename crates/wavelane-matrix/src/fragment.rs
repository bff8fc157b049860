//! The part of a matrix that each lane holds.

use std::ops::Add;

use crate::Element;

/// A matrix's place in a multiply-add.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    A,
    B,
    Accumulator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub role: Use,
    pub rows: u32,
    pub columns: u32,
}

impl Shape {
    /// The side of the instruction's square result that holds this matrix's share of it.
    pub fn tile(self) -> u32 {
        if self.role == Use::A { self.rows } else { self.columns }.max(16)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub row: u32,
    pub column: u32,
}

impl Add for Position {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { row: self.row + other.row, column: self.column + other.column }
    }
}

/// How a lane's elements fill its registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// With no gaps, from the low bits.
    Dense,
    /// Each in the low bits of a word, whose other bits mean nothing.
    LowBits,
    /// Each 16-bit float as a 32-bit one.
    Widened,
}

impl Packing {
    /// How many elements share a word.
    pub fn per_word(self, element: Element) -> u32 {
        if self == Self::Dense { 4 / element.bytes() } else { 1 }
    }

    pub fn words(self, element: Element, length: u32) -> u32 {
        length.div_ceil(self.per_word(element))
    }
}

/// Each bit of a lane's number, and each bit of an index, moves by one power of two along the rows or the columns. A
/// bit of the lane that moves nowhere makes copies. The element type has no say, so conversions stay within a lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fragment {
    pub lane_steps: [Position; 6],
    pub(crate) index_steps: [Position; 4],
    /// How many elements a lane holds.
    pub length: u32,
}

impl Fragment {
    pub fn position(&self, lane: u32, index: u32) -> Position {
        let sum = |steps: &[Position], number: u32| {
            let taken = (0..).zip(steps).filter(|(bit, _)| number >> bit & 1 == 1);
            taken.fold(Position::default(), |sum, (_, &step)| sum + step)
        };
        sum(&self.lane_steps, lane) + sum(&self.index_steps, index)
    }
}
