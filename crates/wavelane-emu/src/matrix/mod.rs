//! WMMA and MFMA. The operands are gathered into plain arrays of `f32`, multiplied there, and scattered again.

mod elements;
mod layout;

use wavelane_isa::{Encoding, Inst, Operand, Wave};
use wavelane_matrix::Element;

use crate::error::{Cause, Outcome};
use crate::lanes::{Row, all_lanes, first_lane, vectorised};
use crate::loader::Descriptor;
use crate::registers::{Registers, Vgpr, blend, low_bits};
pub use layout::{MatrixLayout, Strip};

/// A matrix in VGPRs.
struct Held {
    element: Element,
    /// With their registers counted from `v0`.
    strips: Vec<Strip>,
    registers: std::ops::Range<usize>,
    /// The sign modifiers, as bits to clear and then to flip in each whole register.
    clear: u32,
    flip: u32,
}

pub(crate) struct Matrix {
    run: fn(&Self, &mut [Vgpr]),
    factors: [Held; 2],
    /// It has no strips if it is `constant`.
    addend: Held,
    constant: u32,
    result: Held,
    wave: Wave,
    /// How many rows of 16 lanes hold the same A and B.
    copies: usize,
    saturates: bool,
}

impl Matrix {
    pub fn new(inst: &Inst, kernel: &Descriptor) -> Outcome<Self> {
        let (Inst { op, defs, srcs, mods }, wave) = (*inst, kernel.wave);
        if let Err(illegal) = inst.encode(Encoding::Full, kernel.target, wave) {
            return Cause::IllegalInstruction.trap(illegal.to_string());
        }
        let (Some(product), Some(layout)) = (op.product(), MatrixLayout::of(op, wave)) else {
            return Cause::IllegalInstruction.trap("the emulator does not model this instruction");
        };
        let held = |at: usize, operand: Operand, element: Element| {
            let (strips, half) = if at < 2 { (&layout.factors, 0) } else { (&layout.sums, mods.op_sel >> 2 & 1) };
            let Operand::Vgpr(first) = operand else {
                return Held { element, strips: Vec::new(), registers: 0..0, clear: 0, flip: 0 };
            };
            let registers = usize::from(first)..usize::from(first) + usize::from(op.info().srcs[at].dwords(wave));
            let moved = |strip: &Strip| Strip {
                register: registers.start + strip.register,
                first_bit: strip.first_bit + 16 * u32::from(half),
                ..*strip
            };
            Held { element, strips: strips.iter().map(moved).collect(), registers, clear: 0, flip: 0 }
        };
        let signs = |at: usize| [mods.neg, mods.abs].map(|mask| u32::from(mask >> at & 1));
        let factor = |at: usize, element: Element| match (element, signs(at)) {
            (Element::I8, [0, _]) if !op.is_mfma() => held(at, srcs[at], Element::U8),
            (Element::I8, _) => held(at, srcs[at], element),
            (_, [low, high]) => Held { flip: high << 31 | low << 15, ..held(at, srcs[at], element) },
        };
        let sign_bits = if product.accumulator.bytes() == 2 { 0x8000_8000 } else { 0x8000_0000 };
        let [flip, clear] = signs(2).map(|is_set| is_set * sign_bits);
        let constant = if let Operand::Const(bits) = srcs[2] { bits } else { 0 };
        Ok(Self {
            run: match product.size {
                [16, _, 16] => multiply::<16, 16>,
                [16, ..] => multiply::<16, 32>,
                [.., 8] => multiply::<32, 8>,
                _ => multiply::<32, 16>,
            },
            factors: [factor(0, product.a), factor(1, product.b)],
            addend: Held { clear, flip, ..held(2, srcs[2], product.accumulator) },
            constant: constant & !clear ^ flip,
            result: held(2, defs[0], product.accumulator),
            wave,
            copies: if layout.has_copies { wave.lanes() as usize / 16 } else { 1 },
            saturates: mods.clamp,
        })
    }

    #[inline(never)]
    pub fn execute(&self, registers: &mut Registers) -> Outcome {
        let off = all_lanes(registers.wave) & !registers.exec();
        if off != 0 {
            // A wave with no lane on should have jumped past, which is the compiler's job.
            let cause = if registers.exec() == 0 { Cause::Hazard } else { Cause::SplitMatrix };
            return cause.trap_in(first_lane(off), "the lane is off, but a product of matrices needs the whole wave");
        }
        self.factors.iter().try_for_each(|factor| factor.check_copies(&registers.vgprs, self.copies))?;
        (self.run)(self, &mut registers.vgprs);
        Ok(())
    }

    /// For each row of the result, the columns that depend on something undefined.
    fn poison<const TILE: usize>(&self, vgprs: &[Vgpr], factors: [&[[u32; TILE]]; 2]) -> [u64; TILE] {
        let mut poison = [0; TILE];
        if self.factors.iter().chain([&self.addend]).all(|held| held.is_defined(vgprs, self.wave)) {
            return poison;
        }
        let mut spoilt = [0; 2];
        for (inner, (a, b)) in factors[0].iter().zip(factors[1]).enumerate() {
            let undefined = self.factors.each_ref().map(|held| held.undefined::<TILE>(vgprs, inner, self.copies));
            for (own, other) in [(0, 1), (1, 0)] {
                // A product of fewer terms may pad just one factor with zeros.
                let is_zero = undefined[other] == 0 && *[a, b][other] == [0; TILE];
                spoilt[own] |= if is_zero && self.result.element == Element::I32 { 0 } else { undefined[own] };
            }
        }
        for (row, columns) in poison.iter_mut().enumerate() {
            let addend = if self.addend.strips.is_empty() { 0 } else { self.addend.undefined::<TILE>(vgprs, row, 1) };
            *columns = if spoilt[0] >> row & 1 == 1 { u64::MAX } else { spoilt[1] | addend };
        }
        poison
    }
}

impl Held {
    fn check_copies(&self, vgprs: &[Vgpr], copies: usize) -> Outcome {
        for register in self.registers.clone() {
            let Vgpr { lanes, poison } = &vgprs[register];
            let rows = &lanes.as_chunks::<16>().0[..copies];
            if rows[1..].iter().all(|row| *row == rows[0]) {
                continue;
            }
            let differs = |lane: usize, half: usize| {
                let is_defined = (poison[half] >> lane | poison[half] >> (lane % 16)) & 1 == 0;
                is_defined && ((lanes[lane] ^ lanes[lane % 16]) >> (16 * half)) as u16 != 0
            };
            if let Some(lane) = (16..16 * copies).find(|&lane| differs(lane, 0) || differs(lane, 1)) {
                let first = lane % 16;
                let message = format!("this lane and lane {first} hold different copies of a matrix, in v{register}");
                return Cause::SplitMatrix.trap_in(lane, message);
            }
        }
        Ok(())
    }

    /// A quick test, which fails for an unused half too.
    fn is_defined(&self, vgprs: &[Vgpr], wave: Wave) -> bool {
        vgprs[self.registers.clone()].iter().all(|vgpr| (vgpr.poison[0] | vgpr.poison[1]) & all_lanes(wave) == 0)
    }

    /// The elements of a strip that are undefined in any copy.
    fn undefined<const TILE: usize>(&self, vgprs: &[Vgpr], strip: usize, copies: usize) -> u64 {
        let Strip { register, first_lane, first_bit } = self.strips[strip];
        let vgpr = &vgprs[register];
        let lanes = if self.element.bytes() == 4 { vgpr.undefined() } else { vgpr.poison[first_bit as usize / 16] };
        (0..copies).fold(0, |any, copy| any | lanes >> (first_lane + 16 * copy)) & low_bits(TILE as u32)
    }

    #[inline(always)]
    fn gather<const TILE: usize>(&self, vgprs: &[Vgpr], matrix: &mut [[u32; TILE]]) {
        let Self { clear, flip, .. } = *self;
        for (words, &Strip { register, first_lane, first_bit }) in matrix.iter_mut().zip(&self.strips) {
            // Working on a copy shows the optimiser that no store changes what is read.
            let mut lanes = vgprs[register].lanes.as_chunks::<TILE>().0[first_lane / TILE];
            lanes.iter_mut().for_each(|lane| *lane = (*lane & !clear ^ flip) >> first_bit);
            *words = lanes;
        }
        elements::widen(self.element, rows(matrix));
    }

    #[inline(always)]
    fn scatter<const TILE: usize>(&self, vgprs: &mut [Vgpr], matrix: &[[u32; TILE]], poison: [u64; TILE]) {
        let bits = 8 * self.element.bytes();
        for ((&words, strip), undefined) in matrix.iter().zip(&self.strips).zip(poison) {
            let Strip { register, first_lane, first_bit } = *strip;
            let (vgpr, kept) = (&mut vgprs[register], !(low_bits(bits) << first_bit) as u32);
            for (lane, word) in vgpr.lanes.as_chunks_mut::<TILE>().0[first_lane / TILE].iter_mut().zip(words) {
                *lane = *lane & kept | word << first_bit;
            }
            for half in &mut vgpr.poison[first_bit as usize / 16..][..bits as usize / 16] {
                *half = blend(low_bits(TILE as u32) << first_lane, undefined << first_lane, *half);
            }
        }
    }
}

#[inline(always)]
fn rows<const TILE: usize>(matrix: &mut [[u32; TILE]]) -> &mut [Row] {
    matrix.as_flattened_mut().as_chunks_mut().0
}

vectorised!(
    fn multiply<const TILE: usize, const DEPTH: usize>(matrix: &Matrix, vgprs: &mut [Vgpr]) {
        let (mut a, mut b, mut sums) = ([[0; TILE]; DEPTH], [[0; TILE]; DEPTH], [[matrix.constant; TILE]; TILE]);
        matrix.factors[0].gather(vgprs, &mut a);
        matrix.factors[1].gather(vgprs, &mut b);
        matrix.addend.gather(vgprs, &mut sums);
        let poison = matrix.poison(vgprs, [&a, &b]);
        // A sum of 32 products of bytes is exact in an `f32`, so integers take the same loop, and add C after it.
        let is_integer = matrix.result.element == Element::I32;
        for (row, words) in sums.iter_mut().enumerate() {
            let mut floats: [f32; TILE] = [0.0; TILE];
            if !is_integer {
                floats.iter_mut().zip(*words).for_each(|(float, word)| *float = f32::from_bits(word));
            }
            for (a, b) in a.iter().zip(&b) {
                for column in 0..TILE {
                    floats[column] += f32::from_bits(a[row]) * f32::from_bits(b[column]);
                }
            }
            for (word, float) in words.iter_mut().zip(floats) {
                *word = match (is_integer, matrix.saturates) {
                    (false, _) => float.to_bits(),
                    (true, false) => word.wrapping_add_signed(whole(float)),
                    (true, true) => (*word as i32).saturating_add(whole(float)) as u32,
                };
            }
        }
        if !is_integer {
            elements::narrow(matrix.result.element, rows(&mut sums));
        }
        matrix.result.scatter(vgprs, &sums, poison);
    }
);

/// For a whole number of less than 2²². Unlike a cast, this vectorises.
#[inline(always)]
fn whole(float: f32) -> i32 {
    const ROUNDER: f32 = (3 << 22) as f32;
    (float + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()) as i32
}
