//! Turns a texel's bytes into the words that a shader sees, and back.

use half::f16;

/// What a channel's bits mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Numeric {
    /// From 0 to 1.
    Unorm,
    /// From -1 to 1.
    Snorm,
    /// An unsigned integer.
    Uint,
    /// A signed integer.
    Sint,
    /// A float of 32 or 16 bits, or an unsigned one of 11 or 10.
    Float,
    /// As `Unorm`, with sRGB's curve on all but the fourth channel.
    Srgb,
    /// Three mantissas, and then the exponent that they share.
    SharedExponent,
}

/// The channels of a texel as memory holds them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Packing {
    /// Each channel's width, from the lowest bits up. Those that it lacks have 0.
    pub bits: [u8; 4],
    /// What they mean.
    pub numeric: Numeric,
}

/// A shared exponent's bias, plus the bits of a mantissa.
const SHARED_SCALE: i32 = 15 + 9;

fn ones(bits: u8) -> u32 {
    (u64::MAX << bits ^ u64::MAX) as u32
}

impl Packing {
    /// The size of a texel.
    pub const fn bytes(self) -> usize {
        let [a, b, c, d] = self.bits;
        (a + b + c + d) as usize / 8
    }

    /// Each channel as a 32-bit float or integer, in the order of memory. One that is missing is 0.
    pub fn unpack(self, texel: &[u8]) -> [u32; 4] {
        let mut bytes = [0; 16];
        bytes[..self.bytes()].copy_from_slice(&texel[..self.bytes()]);
        let mut rest = u128::from_le_bytes(bytes);
        let fields = self.bits.map(|bits| {
            let field = rest as u32 & ones(bits);
            rest >>= bits;
            field
        });
        std::array::from_fn(|channel| {
            let (field, bits) = (fields[channel], self.bits[channel]);
            let signed = || (field << (32 - bits)) as i32 >> (32 - bits);
            let unorm = || field as f32 / ones(bits) as f32;
            match self.numeric {
                _ if bits == 0 => 0,
                Numeric::Uint => field,
                Numeric::Sint => signed() as u32,
                Numeric::Srgb if channel < 3 => from_srgb(unorm()).to_bits(),
                Numeric::Unorm | Numeric::Srgb => unorm().to_bits(),
                Numeric::Snorm => (signed() as f32 / ones(bits - 1) as f32).max(-1.0).to_bits(),
                Numeric::Float if bits == 32 => field,
                // The unsigned floats are halves without the sign and the last bits of the mantissa.
                Numeric::Float => f16::from_bits((field << 15u8.saturating_sub(bits)) as u16).to_f32().to_bits(),
                Numeric::SharedExponent if channel == 3 => 0,
                Numeric::SharedExponent => (field as f32 * 2f32.powi(fields[3] as i32 - SHARED_SCALE)).to_bits(),
            }
        })
    }

    /// The inverse of [`unpack`](Self::unpack). It rounds to nearest even, and clamps a number to the channel's range.
    pub fn pack(self, channels: [u32; 4], texel: &mut [u8]) {
        let fields = match self.numeric {
            Numeric::SharedExponent => share_exponent(channels.map(f32::from_bits)),
            _ => std::array::from_fn(|channel| self.field(channel, channels[channel])),
        };
        let widths = fields.into_iter().zip(self.bits).rev();
        let all = widths.fold(0u128, |all, (field, bits)| all << bits | u128::from(field & ones(bits)));
        texel[..self.bytes()].copy_from_slice(&all.to_le_bytes()[..self.bytes()]);
    }

    fn field(self, channel: usize, word: u32) -> u32 {
        let (bits, float) = (self.bits[channel], f32::from_bits(word));
        // The cast makes 0 of a NaN.
        let scaled = |value: f32, by: u32| (f64::from(value) * f64::from(by)).round_ties_even() as i32 as u32;
        match self.numeric {
            _ if bits == 0 => 0,
            Numeric::Uint => word.min(ones(bits)),
            Numeric::Sint => (word as i32).clamp(!ones(bits - 1) as i32, ones(bits - 1) as i32) as u32,
            Numeric::Srgb if channel < 3 => scaled(to_srgb(float.clamp(0.0, 1.0)), ones(bits)),
            Numeric::Unorm | Numeric::Srgb => scaled(float.clamp(0.0, 1.0), ones(bits)),
            Numeric::Snorm => scaled(float.clamp(-1.0, 1.0), ones(bits - 1)),
            Numeric::Float | Numeric::SharedExponent => match bits {
                32 => word,
                16 => f16::from_f32(float).to_bits().into(),
                _ => unsigned_float(float, bits - 5),
            },
        }
    }
}

fn from_srgb(encoded: f32) -> f32 {
    let encoded = f64::from(encoded);
    (if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }) as f32
}

fn to_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

/// The power of two at or below a positive number.
fn exponent(value: f32) -> i32 {
    (value.to_bits() >> 23) as i32 - 127
}

/// A float with a 5-bit exponent and no sign. As Vulkan asks, a finite number stays finite.
fn unsigned_float(value: f32, mantissa_bits: u8) -> u32 {
    let infinity = 31 << mantissa_bits;
    match value {
        f32::INFINITY => infinity,
        _ if value.is_nan() => infinity | 1 << (mantissa_bits - 1),
        _ if value <= 0.0 => 0,
        _ => {
            let exponent = exponent(value).clamp(-14, 15);
            let steps = (value * 2f32.powi(i32::from(mantissa_bits) - exponent)).round_ties_even() as u32;
            (((exponent + 14) as u32) << mantissa_bits).saturating_add(steps).min(infinity - 1)
        }
    }
}

fn share_exponent([r, g, b, _]: [f32; 4]) -> [u32; 4] {
    const LARGEST: f32 = 511.0 * 128.0;
    let [r, g, b] = [r, g, b].map(|value| if value > 0.0 { value.min(LARGEST) } else { 0.0 });
    let mantissa = |value: f32, shared: i32| (f64::from(value) * 2f64.powi(SHARED_SCALE - shared) + 0.5) as u32;
    let largest = r.max(g).max(b);
    let least = (exponent(largest) + 16).max(0);
    let shared = least + i32::from(mantissa(largest, least) == 512);
    [mantissa(r, shared), mantissa(g, shared), mantissa(b, shared), shared as u32]
}

#[cfg(test)]
mod tests {
    use crate::Format::{self, *};

    fn packed(format: Format, colour: [f32; 4]) -> u32 {
        let mut bytes = [0; 4];
        format.encode(colour.map(f32::to_bits), &mut bytes);
        u32::from_le_bytes(bytes)
    }

    #[test]
    fn packing_undoes_unpacking() {
        for &format in Format::ALL {
            for seed in 0..4096u128 {
                let mut bytes = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835).to_le_bytes();
                let colour = format.decode(&bytes);
                format.encode(colour, &mut bytes);
                let same = |(a, b): (u32, u32)| a == b || f32::from_bits(a).is_nan() && f32::from_bits(b).is_nan();
                assert!(format.decode(&bytes).into_iter().zip(colour).all(same), "{format}: {colour:x?}");
            }
        }
    }

    #[test]
    fn numbers_round_and_clamp() {
        assert_eq!(packed(R8G8B8A8Unorm, [0.5, -1.0, 2.0, f32::NAN]), 0x00ff_0080);
        assert_eq!(packed(R8G8B8A8Snorm, [-2.0, 1.0, -0.5, 0.0]), 0x00c0_7f81);
        assert_eq!(packed(B8G8R8A8Srgb, [0.5, 0.0, 1.0, 0.5]), 0x80bc_00ff);
        assert_eq!(packed(R5G6B5Unorm, [1.0, 0.0, 0.0, 0.0]), 0xf800);
        assert_eq!(packed(B4G4R4A4Unorm, [1.0, 0.0, 0.2, 0.4]), 0x30f6);
        assert_eq!(packed(B10G11R11Float, [1.0, 1e9, -1.0, 0.0]), 0x7bf << 11 | 15 << 6);
        assert_eq!(packed(E5B9G9R9Float, [1.0, 0.5, 0.0, 0.0]), 16 << 27 | 128 << 9 | 256);
    }
}
