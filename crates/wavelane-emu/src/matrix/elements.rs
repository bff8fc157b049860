//! Converts a matrix's elements to `f32` and back, in place.

use multiversion::target::match_target;
use wavelane_matrix::Element;

use crate::alu::{E4M3, E5M2, half, to_bfloat16};
use crate::lanes::{Row, vectorised};

/// Hosts differ in the NaN that their arithmetic gives.
const NAN: u32 = 0xffc0_0000;

#[inline(always)]
fn convert(rows: &mut [Row], function: impl Fn(u32) -> f32) {
    for word in rows.as_flattened_mut() {
        *word = function(*word).to_bits();
    }
}

vectorised!(
    /// Each element starts in the low bits of its word, below any others. A 32-bit one stays as it is.
    pub(super) fn widen(element: Element, rows: &mut [Row]) {
        match element {
            Element::F16 => {
                for row in rows {
                    *row = match_target! {
                        "x86_64+f16c" => half::f16c::widen(row, 0),
                        _ => half::widen(row, 0),
                    };
                }
            }
            Element::BFloat16 => convert(rows, |word| f32::from_bits(word << 16)),
            Element::Float8E4M3 => convert(rows, |word| E4M3.widen(word)),
            Element::Float8E5M2 => convert(rows, |word| E5M2.widen(word)),
            Element::I8 => convert(rows, |word| (word as i8).into()),
            Element::U8 => convert(rows, |word| (word as u8).into()),
            Element::F32 | Element::I32 | Element::U32 => {}
        }
    }
);

vectorised!(
    /// Rounds floats to the type of a sum.
    pub(super) fn narrow(element: Element, rows: &mut [Row]) {
        convert(rows, |word| f32::from_bits(if f32::from_bits(word).is_nan() { NAN } else { word }));
        if element == Element::BFloat16 {
            convert(rows, |word| f32::from_bits(to_bfloat16(f32::from_bits(word)).into()));
        } else if element == Element::F16 {
            for row in rows {
                *row = match_target! {
                    "x86_64+f16c" => half::f16c::narrow(row),
                    _ => half::narrow(row),
                };
            }
        }
    }
);
