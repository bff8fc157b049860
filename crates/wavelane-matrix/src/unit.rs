//! Each generation's matrix unit, as data. `docs/matrices.md` explains the layouts.

use std::fmt;

use crate::Element::{self, BFloat16, F16, F32, Float8E4M3, Float8E5M2, I8, I32, U8, U32};
use crate::{Fragment, Packing, Position, Product, Shape, Use};

#[derive(Debug, PartialEq, Eq)]
pub struct MatrixUnit {
    /// The best come first, since programs take the first that suits them.
    products: &'static [&'static [Product]],
    /// Each row of 16 lanes needs all of A and of B, where otherwise they share out the inner index.
    copies_operands: bool,
    accumulators: &'static [Accumulator],
    f16_accumulators: Packing,
    bf16_accumulators: Packing,
}

/// A lane's low bits give its column. Its other bits, and then those of the index, give the row.
#[derive(Debug, PartialEq, Eq)]
struct Accumulator {
    tile: u32,
    lanes: u32,
    /// By how many rows each of the lane's upper bits moves.
    lane_rows: &'static [u32],
}

const fn product(size: [u32; 3], a: Element, b: Element, accumulator: Element) -> Product {
    Product { size, a, b, accumulator }
}

const CUBE: [u32; 3] = [16, 16, 16];

const WMMA: &[Product] = &[
    product(CUBE, F16, F16, F32),
    product(CUBE, F16, F16, F16),
    product(CUBE, BFloat16, BFloat16, F32),
    product(CUBE, BFloat16, BFloat16, BFloat16),
    product(CUBE, I8, I8, I32),
    product(CUBE, I8, U8, I32),
    product(CUBE, U8, I8, I32),
    product(CUBE, U8, U8, I32),
    product(CUBE, U8, U8, U32),
];

const WMMA_FLOAT8: &[Product] = &[
    product(CUBE, Float8E4M3, Float8E4M3, F32),
    product(CUBE, Float8E4M3, Float8E5M2, F32),
    product(CUBE, Float8E5M2, Float8E4M3, F32),
    product(CUBE, Float8E5M2, Float8E5M2, F32),
];

/// These use a part of the instruction. llama.cpp's decoding attention has the first as its only shape, and PyTorch's
/// product of bytes needs a sum of bytes.
const WMMA_PARTS: &[Product] =
    &[product([8, 16, 16], F16, F16, F32), product([8, 8, 8], I8, I8, I8), product([8, 8, 8], U8, U8, U8)];

const MFMA: &[Product] = &[
    product(CUBE, F16, F16, F32),
    product(CUBE, BFloat16, BFloat16, F32),
    product([16, 16, 32], I8, I8, I32),
    product([32, 32, 8], F16, F16, F32),
    product([32, 32, 8], BFloat16, BFloat16, F32),
    product([32, 32, 16], I8, I8, I32),
    // No instruction has this sum, but llama.cpp's attention uses it wherever the first is offered.
    product(CUBE, F16, F16, F16),
];

impl MatrixUnit {
    pub const CDNA3: Self = Self {
        products: &[MFMA],
        copies_operands: false,
        accumulators: &[
            Accumulator { tile: 16, lanes: 64, lane_rows: &[4, 8] },
            Accumulator { tile: 32, lanes: 64, lane_rows: &[4] },
        ],
        f16_accumulators: Packing::Widened,
        bf16_accumulators: Packing::LowBits,
    };
    pub const RDNA3: Self = Self {
        products: &[WMMA, WMMA_PARTS],
        copies_operands: true,
        accumulators: &[
            Accumulator { tile: 16, lanes: 32, lane_rows: &[1] },
            Accumulator { tile: 16, lanes: 64, lane_rows: &[1, 2] },
        ],
        f16_accumulators: Packing::LowBits,
        bf16_accumulators: Packing::LowBits,
    };
    pub const RDNA4: Self = Self {
        products: &[WMMA, WMMA_FLOAT8, WMMA_PARTS],
        copies_operands: false,
        accumulators: &[
            Accumulator { tile: 16, lanes: 32, lane_rows: &[8] },
            Accumulator { tile: 16, lanes: 64, lane_rows: &[8, 4] },
        ],
        f16_accumulators: Packing::Dense,
        bf16_accumulators: Packing::Dense,
    };

    pub fn products(&self) -> impl Iterator<Item = &'static Product> + Clone + use<> {
        self.products.iter().copied().flatten()
    }

    /// The message that refuses something.
    pub fn lacks(&self, what: impl fmt::Display) -> String {
        let names: Vec<String> = self.products().map(Product::to_string).collect();
        format!("{what}; this target's cooperative matrix products (MxNxK A*B+C) are {}", names.join(", "))
    }

    /// How many elements of A and of B each lane gives to the instruction.
    pub fn operand_length(&self, tile: u32, element: Element, lanes: u32) -> u32 {
        let depth = self.depth(tile, element);
        if self.copies_operands { depth } else { depth * tile / lanes }
    }

    /// The instruction's K: the largest among the products that it serves.
    fn depth(&self, tile: u32, element: Element) -> u32 {
        let served = self.products().filter(|product| product.a == element && product.shapes()[0].tile() == tile);
        served.map(|product| product.size[2]).max().unwrap_or(0)
    }

    /// Whether any product has such elements, of either sign.
    pub fn has_element(&self, element: Element) -> bool {
        let mut all = self.products().flat_map(|product| [product.a, product.b, product.accumulator]);
        all.any(|other| other.signless() == element.signless())
    }

    pub fn packing(&self, role: Use, element: Element) -> Packing {
        match (role, element) {
            (Use::A | Use::B, _) | (_, F32 | I32 | U32) => Packing::Dense,
            (Use::Accumulator, F16) => self.f16_accumulators,
            (Use::Accumulator, BFloat16) => self.bf16_accumulators,
            (Use::Accumulator, Float8E4M3 | Float8E5M2 | I8 | U8) => Packing::LowBits,
        }
    }

    /// `None` if no product has the shape, or the unit has no waves of that many lanes.
    pub fn fragment(&self, shape: Shape, lanes: u32) -> Option<Fragment> {
        let tile = shape.tile();
        let accumulator = self.accumulators.iter().find(|layout| (layout.tile, layout.lanes) == (tile, lanes))?;
        self.products().find(|product| product.shapes().contains(&shape))?;
        let powers = |from: u32, to: u32| (from.ilog2()..to.ilog2()).map(|bit| 1 << bit);

        // The lanes of a tile lie across the matrix. All else moves along it: down an accumulator's rows, or by the inner
        // index. Any order of that gives the same sum, so each lane takes a run that it can load in one piece.
        let (width, depth) =
            if shape.role == Use::A { (shape.rows, shape.columns) } else { (shape.columns, shape.rows) };
        let by_lane: Vec<u32> = match shape.role {
            Use::Accumulator => accumulator.lane_rows.to_vec(),
            Use::A | Use::B if self.copies_operands => Vec::new(),
            Use::A | Use::B => powers(depth * tile / lanes, depth).collect(),
        };
        let step = |across: u32, along: u32| {
            // In a matrix that is smaller than the instruction, the lanes beyond its edge hold copies.
            let (across, along) = (across % width, along % depth);
            let (row, column) = if shape.role == Use::A { (across, along) } else { (along, across) };
            Position { row, column }
        };
        let mut fragment = Fragment { length: 1, ..Fragment::default() };
        let lane_steps = powers(1, tile).map(|by| step(by, 0)).chain(by_lane.iter().map(|&by| step(0, by)));
        fragment.lane_steps.iter_mut().zip(lane_steps).for_each(|(slot, step)| *slot = step);
        for (slot, by) in fragment.index_steps.iter_mut().zip(powers(1, depth).filter(|by| !by_lane.contains(by))) {
            *slot = step(0, by);
            fragment.length *= 2;
        }
        Some(fragment)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a lower lane holds the same elements.
    fn is_copy(fragment: &Fragment, lane: u32) -> bool {
        (0..).zip(fragment.lane_steps).any(|(bit, step)| lane >> bit & 1 == 1 && step == Position::default())
    }

    #[test]
    fn the_lanes_that_are_not_copies_hold_each_element_once() {
        let (cdna, rdna3, rdna4) = (&MatrixUnit::CDNA3, &MatrixUnit::RDNA3, &MatrixUnit::RDNA4);
        for (unit, lanes) in [(cdna, 64), (rdna3, 32), (rdna3, 64), (rdna4, 32), (rdna4, 64)] {
            for shape in unit.products().flat_map(Product::shapes) {
                let fragment = unit.fragment(shape, lanes).unwrap();
                let mut held: Vec<(u32, u32)> = (0..lanes)
                    .filter(|&lane| !is_copy(&fragment, lane))
                    .flat_map(|lane| (0..fragment.length).map(move |index| fragment.position(lane, index)))
                    .map(|position| (position.row, position.column))
                    .collect();
                held.sort_unstable();
                let all = (0..shape.rows).flat_map(|row| (0..shape.columns).map(move |column| (row, column)));
                assert_eq!(held, all.collect::<Vec<_>>(), "{shape:?} on {lanes} lanes");
            }
        }
    }
}
