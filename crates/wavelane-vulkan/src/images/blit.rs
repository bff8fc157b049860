//! A copy that scales, flips and converts.

use wavelane::{Filter, TexelClass};

use super::Block;
use crate::failure::{Result, require};

pub struct Blit {
    /// All of the source's level, as a linear filter reads past the edges of the region.
    from: Block,
    to: Block,
    /// For each axis, and each texel of `to` along it.
    taps: [Vec<Taps>; 3],
}

/// The one or two coordinates that a texel is made from, each with its weight.
type Taps = Vec<(u32, f32)>;

/// Two opposite corners of a region. An axis along which they come in falling order is flipped.
type Corners = [[i32; 3]; 2];

fn between(block: &Block, [a, b]: Corners) -> Result<Block> {
    block.part([0, 1, 2].map(|axis| a[axis].min(b[axis])), [0, 1, 2].map(|axis| a[axis].abs_diff(b[axis])))
}

/// `size` is that of the source.
fn taps(from: [i32; 2], to: [i32; 2], size: u32, filter: Filter) -> Vec<Taps> {
    let clamped = |coordinate: f64| (coordinate as u32).min(size - 1);
    let texel = |at: i32| {
        let scaled = (f64::from(at - to[0]) + 0.5) * f64::from(from[1] - from[0]) / f64::from(to[1] - to[0]);
        let centre = scaled + f64::from(from[0]);
        let below = (centre - 0.5).floor();
        match (centre - 0.5 - below) as f32 {
            // A weight of 0 would make NaN of an infinite neighbour.
            weight if filter == Filter::Nearest || weight == 0.0 => vec![(clamped(centre), 1.0)],
            weight => vec![(clamped(below), 1.0 - weight), (clamped(below + 1.0), weight)],
        }
    };
    (to[0].min(to[1])..to[0].max(to[1])).map(texel).collect()
}

impl Blit {
    pub fn new((from, source): (Block, Corners), (to, target): (Block, Corners), filter: Filter) -> Result<Self> {
        let (format, class) = (from.format, from.format.class());
        require!(class == to.format.class(), "cannot blit {format}, which holds {class}, to {}", to.format);
        require!(filter == Filter::Nearest || class == TexelClass::Float, "{format} has no linear filter");
        between(&from, source)?;
        let to = between(&to, target)?;
        let along = |axis: usize| taps(source.map(|it| it[axis]), target.map(|it| it[axis]), from.extent[axis], filter);
        Ok(Self { taps: [0, 1, 2].map(along), from, to })
    }

    pub fn run(&self) -> Result {
        let mut bytes = vec![0; self.to.row_bytes()];
        for row in self.to.rows() {
            let sources = self.source_rows(row)?;
            for (texel, across) in bytes.chunks_mut(self.to.format.bytes()).zip(&self.taps[0]) {
                self.to.format.encode(self.colour(&sources, across), texel);
            }
            self.to.row(row)?.write(0, &bytes)?;
        }
        Ok(())
    }

    /// The bytes of each row that one is made from, with its weight.
    fn source_rows(&self, [y, slice]: [u32; 2]) -> Result<Vec<(Vec<u8>, f32)>> {
        let mut rows = Vec::new();
        for &(slice, slice_weight) in &self.taps[2][slice as usize] {
            for &(y, row_weight) in &self.taps[1][y as usize] {
                let mut bytes = vec![0; self.from.row_bytes()];
                self.from.row([y, slice])?.read(0, &mut bytes)?;
                rows.push((bytes, slice_weight * row_weight));
            }
        }
        Ok(rows)
    }

    fn colour(&self, rows: &[(Vec<u8>, f32)], across: &[(u32, f32)]) -> [u32; 4] {
        let format = self.from.format;
        let read = |row: &[u8], x: u32| format.decode(&row[x as usize * format.bytes()..]);
        if let ([(row, _)], &[(x, _)]) = (rows, across) {
            return read(row, x);
        }
        let mut sum = [0.0; 4];
        for (row, row_weight) in rows {
            for &(x, weight) in across {
                let texel = read(row, x).map(f32::from_bits);
                sum = [0, 1, 2, 3].map(|at| sum[at] + texel[at] * weight * row_weight);
            }
        }
        sum.map(f32::to_bits)
    }
}
