//! Where the hardware keeps each element of a matrix. A test compares this with AMD's matrix instruction calculator.

use wavelane_isa::{Op, Type, Wave};
use wavelane_matrix::Product;

/// A column of A, or a row of B, C or D. Its elements lie in neighbouring lanes, at one place in one register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Strip {
    /// Counted from the operand's first.
    pub register: usize,
    pub first_lane: usize,
    pub first_bit: u32,
}

/// The layout of a matrix instruction's operands.
#[derive(Clone, Debug)]
pub struct MatrixLayout {
    /// A's columns, and B's rows alike.
    pub factors: Vec<Strip>,
    /// The rows of C and D. A 16-bit element that has a register to itself is in the low half, unless `op_sel` moves it.
    pub sums: Vec<Strip>,
    /// Every row of 16 lanes must hold the same A and B.
    pub has_copies: bool,
}

/// The bits of a strip's number that choose its group of lanes, the lowest first. The others count through the elements
/// that a lane holds.
type LaneBits = &'static [u32];

/// Those of the factors, and of the sums.
fn lane_bits(op: Op, product: Product, wave: Wave) -> [LaneBits; 2] {
    match (op.info().srcs[0], product.size, wave) {
        // RDNA3.
        (Type::B128 | Type::B256, _, Wave::W32) => [&[], &[0]],
        (Type::B128 | Type::B256, _, Wave::W64) => [&[], &[0, 1]],
        // RDNA4.
        (Type::Tile16, _, Wave::W32) => [&[2], &[3]],
        (Type::Tile16, _, Wave::W64) => [&[2, 3], &[3, 2]],
        (Type::Tile8, _, Wave::W32) => [&[3], &[3]],
        (Type::Tile8, _, Wave::W64) => [&[3, 2], &[3, 2]],
        // CDNA3.
        (_, [16, _, 16], _) => [&[2, 3], &[2, 3]],
        (_, [16, ..], _) => [&[3, 4], &[2, 3]],
        (_, [.., 8], _) => [&[2], &[2]],
        _ => [&[3], &[2]],
    }
}

fn strips(count: u32, lanes_each: u32, lane_bits: LaneBits, registers: u8) -> Vec<Strip> {
    let per_register = (count >> lane_bits.len()) / u32::from(registers);
    let strip = |number: u32| {
        let append = |packed: u32, bit: u32| packed << 1 | number >> bit & 1;
        let group = lane_bits.iter().rev().copied().fold(0, append);
        let item = (0..count.ilog2()).rev().filter(|bit| !lane_bits.contains(bit)).fold(0, append);
        Strip {
            register: (item / per_register) as usize,
            first_lane: (group * lanes_each) as usize,
            first_bit: item % per_register * (32 / per_register),
        }
    };
    (0..count).map(strip).collect()
}

impl MatrixLayout {
    /// `None` unless it is a matrix instruction, at a wave size that its target has.
    pub fn of(op: Op, wave: Wave) -> Option<Self> {
        let product = op.product().filter(|_| wave == Wave::W64 || !op.is_mfma())?;
        let ([tile, _, depth], [factors, sums], info) = (product.size, lane_bits(op, product, wave), op.info());
        Some(Self {
            factors: strips(depth, tile, factors, info.srcs[0].dwords(wave)),
            sums: strips(tile, tile, sums, info.defs[0].dwords(wave)),
            has_copies: factors.is_empty(),
        })
    }
}
