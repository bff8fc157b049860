//! What the instructions must give, in plain host arithmetic.

use fastrand::Rng;
use half::{bf16, f16};
use wavelane_emu::{MatrixLayout, Strip};
use wavelane_isa::{Modifiers, Op};
use wavelane_matrix::Element;

use super::{A, B, C, Image, zeros};
use crate::harness::Machine;

/// The value of an element's bits, which have none above them.
pub fn value(element: Element, bits: u32) -> f64 {
    match element {
        Element::F16 => f16::from_bits(bits as u16).into(),
        Element::BFloat16 => bf16::from_bits(bits as u16).into(),
        Element::F32 => f32::from_bits(bits).into(),
        Element::Float8E5M2 => f16::from_bits((bits << 8) as u16).into(),
        Element::Float8E4M3 if bits >= 0x80 => -value(element, bits - 0x80),
        Element::Float8E4M3 if bits == 0x7f => f64::NAN,
        Element::Float8E4M3 if bits < 8 => f64::from(bits) / 512.0,
        Element::Float8E4M3 => f64::from((8 + bits % 8) << (bits / 8)) / 1024.0,
        Element::I8 => (bits as i8).into(),
        Element::I32 => (bits as i32).into(),
        Element::U8 | Element::U32 => bits.into(),
    }
}

/// The nearest element, or of two the even one. An integer wraps.
pub fn nearest(element: Element, number: f64) -> u32 {
    let overflow = match element {
        Element::F16 => return f16::from_f32(number as f32).to_bits().into(),
        Element::BFloat16 => return bf16::from_f32(number as f32).to_bits().into(),
        Element::F32 => return (number as f32).to_bits(),
        Element::I8 | Element::U8 | Element::I32 | Element::U32 => return number as i64 as u32,
        Element::Float8E4M3 => 0x7f,
        Element::Float8E5M2 => 0x7c,
    };
    // The first code that is no number stands for one more step.
    let beyond = 2.0 * value(element, overflow - 1) - value(element, overflow - 2);
    let distance =
        |code| (if code == overflow { beyond } else { value(element, code) } - number.abs().min(beyond)).abs();
    let code = (0..=overflow).min_by(|&a, &b| distance(a).total_cmp(&distance(b)).then((a % 2).cmp(&(b % 2))));
    code.filter(|_| !number.is_nan()).unwrap_or(0x7f) | u32::from(number.is_sign_negative()) << 7
}

/// Floats have so few digits that any order gives one sum in an `f32`. An integer addend is often close to a limit.
pub fn random_element(element: Element, random: &mut Rng) -> u32 {
    match element {
        Element::I8 | Element::U8 => random.u32(..256),
        Element::I32 | Element::U32 => (random.u32(..2) << 31).wrapping_add_signed(random.i32(-50_000..50_000)),
        _ => nearest(element, f64::from(random.i32(-64..=64)) / 8.0),
    }
}

/// A, B and C are valid for the instruction, and all other bits are random.
pub fn random_image(machine: Machine, op: Op, seed: u64) -> Image {
    let (product, layout) = (op.product().unwrap(), MatrixLayout::of(op, machine.wave).unwrap());
    let (mut random, mut image) = (Rng::with_seed(seed), zeros(machine));
    for lane in 0..image.len() {
        image[lane].fill_with(|| random.u32(..));
        for (words, element) in [(A..B, product.a), (B..C, product.b), (C..C + 16, product.accumulator)] {
            let places = (0..32).step_by(8 * element.bytes() as usize);
            image[lane][words]
                .fill_with(|| places.clone().map(|bit| random_element(element, &mut random) << bit).sum());
        }
        if layout.has_copies {
            let first = image[lane % 16];
            image[lane][..C].copy_from_slice(&first[..C]);
        }
    }
    image
}

/// Does to the image what the instruction does, with its operands at these words.
pub fn multiply(machine: Machine, op: Op, mods: Modifiers, result: usize, sources: [usize; 3], image: &mut Image) {
    let (product, layout) = (op.product().unwrap(), MatrixLayout::of(op, machine.wave).unwrap());
    let (before, half) = (image.clone(), 16 * u32::from(mods.op_sel >> 2));
    let mask = |element: Element| u32::MAX >> (32 - 8 * element.bytes());
    let read = |at: usize, strip: &Strip, across: usize| {
        let [neg, abs] = [mods.neg, mods.abs].map(|bits| bits >> at & 1 == 1);
        let (element, bit) =
            ([product.a, product.b, product.accumulator][at], strip.first_bit + half * (at as u32 / 2));
        let bits = before[strip.first_lane + across][sources[at] + strip.register] >> bit & mask(element);
        let number = value(element, bits);
        match element {
            Element::I8 if !neg && !op.is_mfma() => bits.into(),
            Element::I8 => number,
            _ if at == 2 => (if abs { number.abs() } else { number }) * if neg { -1.0 } else { 1.0 },
            _ => number * if [neg, abs][bit as usize / 16] { -1.0 } else { 1.0 },
        }
    };
    for (row, strip) in layout.sums.iter().enumerate() {
        for column in 0..layout.sums.len() {
            let terms = layout.factors.iter().map(|inner| read(0, inner, row) * read(1, inner, column));
            let sum = terms.fold(read(2, strip, column), |sum, term| sum + term);
            let sum = if mods.clamp { sum.clamp(i32::MIN.into(), i32::MAX.into()) } else { sum };
            let (word, bit) = (&mut image[strip.first_lane + column][result + strip.register], strip.first_bit + half);
            *word = *word & !(mask(product.accumulator) << bit) | nearest(product.accumulator, sum) << bit;
        }
    }
}
