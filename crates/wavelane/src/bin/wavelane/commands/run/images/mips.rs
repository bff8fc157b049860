//! Makes a mip level from the one before it, by a box filter.

use wavelane::{Image, TexelClass};

/// For each texel along an axis: the larger level's texels under it, each with the share of it that they cover. Where
/// a side is odd, neighbours share a texel.
fn footprints(from: u32, to: u32) -> Vec<Vec<(usize, f64)>> {
    let (from, to) = (from as usize, to as usize);
    let footprint = |texel: usize| {
        // In units of 1 / `to` of a larger level's texel.
        let (start, end) = (texel * from, (texel + 1) * from);
        let share = |at: usize| (end.min((at + 1) * to) - start.max(at * to)) as f64 / from as f64;
        (start / to..end.div_ceil(to)).map(|at| (at, share(at))).collect()
    };
    (0..to).map(footprint).collect()
}

/// Fills `level` from `larger`, the texels of the level before. sRGB is averaged as linear light, and layers stay apart.
pub fn shrink(image: &Image, level: u32, larger: &[u8], smaller: &mut [u8]) {
    let (format, class) = (image.format, image.format.class());
    let [from, to] = [level - 1, level].map(|level| {
        let [width, height, depth] = image.level_extent(level);
        [width, height, depth * image.layers]
    });
    let [columns, rows, slices] = [0, 1, 2].map(|axis| footprints(from[axis], to[axis]));
    let [width, height, _] = from.map(|side| side as usize);
    for (index, texel) in smaller.chunks_exact_mut(format.bytes()).enumerate() {
        let (column, row) = (index % columns.len(), index / columns.len());
        let mut sums = [0.0; 4];
        for &(z, z_share) in &slices[row / rows.len()] {
            for &(y, y_share) in &rows[row % rows.len()] {
                for &(x, x_share) in &columns[column] {
                    let colour = format.decode(&larger[((z * height + y) * width + x) * format.bytes()..]);
                    for (sum, word) in sums.iter_mut().zip(colour) {
                        *sum += number(word, class) * x_share * y_share * z_share;
                    }
                }
            }
        }
        format.encode(sums.map(|sum| word(sum, class)), texel);
    }
}

fn number(word: u32, class: TexelClass) -> f64 {
    match class {
        TexelClass::Float => f32::from_bits(word).into(),
        TexelClass::Sint => (word as i32).into(),
        TexelClass::Uint => word.into(),
    }
}

fn word(number: f64, class: TexelClass) -> u32 {
    match class {
        TexelClass::Float => (number as f32).to_bits(),
        TexelClass::Sint => number.round_ties_even() as i32 as u32,
        TexelClass::Uint => number.round_ties_even() as u32,
    }
}
