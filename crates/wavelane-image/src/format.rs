//! The table of formats.

use std::fmt;
use std::str::FromStr;

use crate::{ImageError, Numeric, Packing};

/// What a shader reads from an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TexelClass {
    /// Floats, which normalised formats give too.
    Float,
    /// Signed integers.
    Sint,
    /// Unsigned integers.
    Uint,
}

/// Where one component of a result comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Channel {
    /// Red, or depth.
    R,
    /// Green.
    G,
    /// Blue.
    B,
    /// Alpha.
    A,
    /// The constant 0.
    Zero,
    /// The constant 1.
    One,
}

impl Channel {
    /// Each component in its own place.
    pub const IDENTITY: [Self; 4] = [Self::R, Self::G, Self::B, Self::A];

    /// Its value in a colour of that class.
    pub fn pick(self, colour: [u32; 4], class: TexelClass) -> u32 {
        match self {
            Self::Zero => 0,
            Self::One if class == TexelClass::Float => 1f32.to_bits(),
            Self::One => 1,
            component => colour[component as usize],
        }
    }
}

struct Row {
    name: &'static str,
    /// The component that each channel in memory holds.
    order: &'static [Channel],
    packing: Packing,
    vulkan: i32,
    /// 0 if SPIR-V has no name for it.
    spirv: u32,
    /// The number in a descriptor: on RDNA2, and from RDNA3 on.
    codes: [u8; 2],
}

macro_rules! formats {
    ($($format:ident $name:literal [$($order:ident)*] $bits:tt $numeric:ident $vulkan:literal $spirv:literal $codes:tt;)*) => {
        /// How an image holds its texels. As text it is Vulkan's name in lower case, such as `r8g8b8a8_unorm`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Format {
            $(#[doc = concat!("`", $name, "`")] $format,)*
        }

        impl Format {
            /// Every format.
            pub const ALL: &[Self] = &[$(Self::$format),*];
        }

        const ROWS: &[Row] = &[$(Row {
            name: $name,
            order: &[$(Channel::$order),*],
            packing: Packing { bits: $bits, numeric: Numeric::$numeric },
            vulkan: $vulkan,
            spirv: $spirv,
            codes: $codes,
        }),*];
    };
}

formats! {
    R8Unorm "r8_unorm" [R] [8, 0, 0, 0] Unorm 9 15 [1, 1];
    R8Snorm "r8_snorm" [R] [8, 0, 0, 0] Snorm 10 20 [2, 2];
    R8Uint "r8_uint" [R] [8, 0, 0, 0] Uint 13 39 [5, 5];
    R8Sint "r8_sint" [R] [8, 0, 0, 0] Sint 14 29 [6, 6];
    R8G8Unorm "r8g8_unorm" [R G] [8, 8, 0, 0] Unorm 16 13 [14, 14];
    R8G8Snorm "r8g8_snorm" [R G] [8, 8, 0, 0] Snorm 17 18 [15, 15];
    R8G8Uint "r8g8_uint" [R G] [8, 8, 0, 0] Uint 20 37 [18, 18];
    R8G8Sint "r8g8_sint" [R G] [8, 8, 0, 0] Sint 21 27 [19, 19];
    R8G8B8A8Unorm "r8g8b8a8_unorm" [R G B A] [8, 8, 8, 8] Unorm 37 4 [56, 42];
    R8G8B8A8Snorm "r8g8b8a8_snorm" [R G B A] [8, 8, 8, 8] Snorm 38 5 [57, 43];
    R8G8B8A8Uint "r8g8b8a8_uint" [R G B A] [8, 8, 8, 8] Uint 41 32 [60, 46];
    R8G8B8A8Sint "r8g8b8a8_sint" [R G B A] [8, 8, 8, 8] Sint 42 23 [61, 47];
    R8G8B8A8Srgb "r8g8b8a8_srgb" [R G B A] [8, 8, 8, 8] Srgb 43 0 [130, 66];
    B8G8R8A8Unorm "b8g8r8a8_unorm" [B G R A] [8, 8, 8, 8] Unorm 44 0 [56, 42];
    B8G8R8A8Srgb "b8g8r8a8_srgb" [B G R A] [8, 8, 8, 8] Srgb 50 0 [130, 66];
    R16Unorm "r16_unorm" [R] [16, 0, 0, 0] Unorm 70 14 [7, 7];
    R16Snorm "r16_snorm" [R] [16, 0, 0, 0] Snorm 71 19 [8, 8];
    R16Uint "r16_uint" [R] [16, 0, 0, 0] Uint 74 38 [11, 11];
    R16Sint "r16_sint" [R] [16, 0, 0, 0] Sint 75 28 [12, 12];
    R16Float "r16_sfloat" [R] [16, 0, 0, 0] Float 76 9 [13, 13];
    R16G16Unorm "r16g16_unorm" [R G] [16, 16, 0, 0] Unorm 77 12 [23, 23];
    R16G16Snorm "r16g16_snorm" [R G] [16, 16, 0, 0] Snorm 78 17 [24, 24];
    R16G16Uint "r16g16_uint" [R G] [16, 16, 0, 0] Uint 81 36 [27, 27];
    R16G16Sint "r16g16_sint" [R G] [16, 16, 0, 0] Sint 82 26 [28, 28];
    R16G16Float "r16g16_sfloat" [R G] [16, 16, 0, 0] Float 83 7 [29, 29];
    R16G16B16A16Unorm "r16g16b16a16_unorm" [R G B A] [16, 16, 16, 16] Unorm 91 10 [65, 51];
    R16G16B16A16Snorm "r16g16b16a16_snorm" [R G B A] [16, 16, 16, 16] Snorm 92 16 [66, 52];
    R16G16B16A16Uint "r16g16b16a16_uint" [R G B A] [16, 16, 16, 16] Uint 95 31 [69, 55];
    R16G16B16A16Sint "r16g16b16a16_sint" [R G B A] [16, 16, 16, 16] Sint 96 22 [70, 56];
    R16G16B16A16Float "r16g16b16a16_sfloat" [R G B A] [16, 16, 16, 16] Float 97 2 [71, 57];
    R32Uint "r32_uint" [R] [32, 0, 0, 0] Uint 98 33 [20, 20];
    R32Sint "r32_sint" [R] [32, 0, 0, 0] Sint 99 24 [21, 21];
    R32Float "r32_sfloat" [R] [32, 0, 0, 0] Float 100 3 [22, 22];
    R32G32Uint "r32g32_uint" [R G] [32, 32, 0, 0] Uint 101 35 [62, 48];
    R32G32Sint "r32g32_sint" [R G] [32, 32, 0, 0] Sint 102 25 [63, 49];
    R32G32Float "r32g32_sfloat" [R G] [32, 32, 0, 0] Float 103 6 [64, 50];
    R32G32B32A32Uint "r32g32b32a32_uint" [R G B A] [32, 32, 32, 32] Uint 107 30 [75, 61];
    R32G32B32A32Sint "r32g32b32a32_sint" [R G B A] [32, 32, 32, 32] Sint 108 21 [76, 62];
    R32G32B32A32Float "r32g32b32a32_sfloat" [R G B A] [32, 32, 32, 32] Float 109 1 [77, 63];
    A2B10G10R10Unorm "a2b10g10r10_unorm" [R G B A] [10, 10, 10, 2] Unorm 64 11 [50, 36];
    A2B10G10R10Uint "a2b10g10r10_uint" [R G B A] [10, 10, 10, 2] Uint 68 34 [54, 40];
    B10G11R11Float "b10g11r11_ufloat" [R G B] [11, 11, 10, 0] Float 122 8 [36, 30];
    E5B9G9R9Float "e5b9g9r9_ufloat" [R G B] [9, 9, 9, 5] SharedExponent 123 0 [132, 67];
    R5G6B5Unorm "r5g6b5_unorm" [B G R] [5, 6, 5, 0] Unorm 4 0 [133, 68];
    A1R5G5B5Unorm "a1r5g5b5_unorm" [B G R A] [5, 5, 5, 1] Unorm 8 0 [134, 69];
    B4G4R4A4Unorm "b4g4r4a4_unorm" [A R G B] [4, 4, 4, 4] Unorm 3 0 [136, 71];
    D16Unorm "d16_unorm" [R] [16, 0, 0, 0] Unorm 124 0 [7, 7];
    D32Float "d32_sfloat" [R] [32, 0, 0, 0] Float 126 0 [22, 22];
}

impl Format {
    const fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// The format of a `VkFormat`.
    pub fn from_vulkan(number: i32) -> Option<Self> {
        // On a little-endian machine, the A8B8G8R8 formats are the R8G8B8A8 ones.
        let number = if (51..=57).contains(&number) { number - 14 } else { number };
        Self::ALL.iter().copied().find(|format| format.vulkan() == number)
    }

    /// Its `VkFormat`.
    pub const fn vulkan(self) -> i32 {
        self.row().vulkan
    }

    /// The format of one of SPIR-V's, other than `Unknown`.
    pub fn from_spirv(number: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|format| format.is_storable() && format.row().spirv == number)
    }

    /// Whether a storage image may have it. Those are the formats that SPIR-V can name.
    pub const fn is_storable(self) -> bool {
        self.row().spirv != 0
    }

    /// Whether a texel buffer may have it.
    pub const fn suits_texel_buffers(self) -> bool {
        self.is_storable() || matches!(self, Self::B8G8R8A8Unorm)
    }

    /// Whether it holds depth.
    pub const fn is_depth(self) -> bool {
        matches!(self, Self::D16Unorm | Self::D32Float)
    }

    /// The size of a texel.
    pub const fn bytes(self) -> usize {
        self.packing().bytes()
    }

    /// How many components it has: red, and then green, blue and alpha.
    pub const fn components(self) -> usize {
        self.row().order.len()
    }

    /// What a shader reads from it.
    pub const fn class(self) -> TexelClass {
        match self.packing().numeric {
            Numeric::Uint => TexelClass::Uint,
            Numeric::Sint => TexelClass::Sint,
            _ => TexelClass::Float,
        }
    }

    /// Its channels in memory.
    #[doc(hidden)]
    pub const fn packing(self) -> Packing {
        self.row().packing
    }

    pub(crate) const fn codes(self) -> [u8; 2] {
        self.row().codes
    }

    /// For each component, the channel in memory that holds it, or its default.
    pub(crate) fn swizzle(self) -> [Channel; 4] {
        let mut swizzle = [Channel::Zero, Channel::Zero, Channel::Zero, Channel::One];
        for (&component, channel) in self.row().order.iter().zip(Channel::IDENTITY) {
            swizzle[component as usize] = channel;
        }
        swizzle
    }

    /// A texel's red, green, blue and alpha, as the bits of 32-bit numbers of its [class](Self::class). A missing
    /// colour is 0, and a missing alpha is 1.
    ///
    /// # Panics
    /// If `texel` is shorter than [`bytes`](Self::bytes), as does [`encode`](Self::encode).
    pub fn decode(self, texel: &[u8]) -> [u32; 4] {
        let channels = self.packing().unpack(texel);
        self.swizzle().map(|channel| channel.pick(channels, self.class()))
    }

    /// The inverse of [`decode`](Self::decode). It rounds to nearest even, and clamps a number to the format's range.
    pub fn encode(self, colour: [u32; 4], texel: &mut [u8]) {
        let channel = |at: usize| self.row().order.get(at).map_or(0, |&component| colour[component as usize]);
        self.packing().pack(std::array::from_fn(channel), texel);
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.row().name)
    }
}

impl FromStr for Format {
    type Err = ImageError;

    fn from_str(text: &str) -> Result<Self, ImageError> {
        Self::ALL.iter().copied().find(|format| format.row().name.eq_ignore_ascii_case(text)).ok_or_else(|| {
            let known: Vec<_> = ROWS.iter().map(|row| row.name).collect();
            ImageError::new(format_args!("unknown format `{text}`; the known ones are {}", known.join(", ")))
        })
    }
}

impl fmt::Display for TexelClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Float => "floats",
            Self::Sint => "signed integers",
            Self::Uint => "unsigned integers",
        })
    }
}
