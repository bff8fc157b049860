//! Texels as files hold them: red, green, blue and alpha in that order, all of one type.

use std::borrow::Cow;
use std::io::{Error, ErrorKind, Result};

use wavelane::{Format, TexelClass};
use wavelane_image::Numeric;

use super::super::element::Element;

pub struct Pixels<'a> {
    pub element: Element,
    pub channels: usize,
    /// Little-endian.
    pub data: Cow<'a, [u8]>,
}

pub fn zeros(bytes: usize) -> Result<Vec<u8>> {
    bytemuck::try_zeroed_vec(bytes).map_err(|()| ErrorKind::OutOfMemory.into())
}

/// Whether each channel is a number of whole bytes.
fn is_plain(format: Format) -> bool {
    format.packing().bits.iter().all(|bits| bits.is_multiple_of(8))
}

fn is_blue_first(format: Format) -> bool {
    matches!(format, Format::B8G8R8A8Unorm | Format::B8G8R8A8Srgb)
}

/// The format with the same bits and no sRGB curve. A file holds what is stored, and not what a shader reads.
fn as_stored(format: Format) -> Format {
    match format {
        Format::R8G8B8A8Srgb => Format::R8G8B8A8Unorm,
        Format::B8G8R8A8Srgb => Format::B8G8R8A8Unorm,
        other => other,
    }
}

/// The type in which an array holds a format's channels. That of a packed format is one that loses nothing.
pub fn element_of(format: Format) -> Element {
    let (kind, bytes) = match (format.packing().numeric, format.bytes() / format.components()) {
        (Numeric::Uint, _) if !is_plain(format) => ('u', 2),
        _ if !is_plain(format) => ('f', 4),
        (Numeric::Unorm | Numeric::Srgb | Numeric::Uint, bytes) => ('u', bytes),
        (Numeric::Snorm | Numeric::Sint, bytes) => ('i', bytes),
        (Numeric::Float | Numeric::SharedExponent, bytes) => ('f', bytes),
    };
    Element { kind, bytes, small_float: None }
}

/// The formats that hold their channels as an array does, and give a shader that class.
pub fn plain_formats(class: TexelClass) -> impl Iterator<Item = Format> + Clone {
    let is_simple = |format: Format| !is_blue_first(format) && as_stored(format) == format && !format.is_depth();
    Format::ALL.iter().copied().filter(move |&it| it.class() == class && is_plain(it) && is_simple(it))
}

/// The bits of a channel.
pub fn bits(channel: &[u8]) -> u32 {
    channel.iter().rfold(0, |bits, &byte| bits << 8 | u32::from(byte))
}

impl<'a> Pixels<'a> {
    /// Texels, in the type that [`element_of`] gives.
    pub fn of(format: Format, texels: &'a [u8]) -> Result<Self> {
        let (element, channels) = (element_of(format), format.components());
        if is_plain(format) && !is_blue_first(format) {
            return Ok(Self { element, channels, data: texels.into() });
        }
        let mut data = zeros(texels.len() / format.bytes() * channels * element.bytes)?;
        for (pixel, texel) in data.chunks_exact_mut(channels * element.bytes).zip(texels.chunks_exact(format.bytes())) {
            let colour =
                if is_blue_first(format) { [2, 1, 0, 3].map(|at| texel[at].into()) } else { format.decode(texel) };
            for (channel, word) in pixel.chunks_exact_mut(element.bytes).zip(colour) {
                channel.copy_from_slice(&word.to_le_bytes()[..element.bytes]);
            }
        }
        Ok(Self { element, channels, data: data.into() })
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.data.chunks_exact(self.channels * self.element.bytes)
    }

    /// The largest value of an unsigned channel.
    pub fn full_scale(&self) -> u32 {
        u32::MAX >> (32 - 8 * self.element.bytes)
    }

    /// Pixels whose channels are those at `sources`. One past the end stands for the bits of `fill`.
    pub fn select(self, sources: &[usize], fill: u32) -> Result<Self> {
        if sources.iter().copied().eq(0..self.channels) {
            return Ok(self);
        }
        let (size, fill) = (self.element.bytes, fill.to_le_bytes());
        let mut data = zeros(self.iter().len() * sources.len() * size)?;
        for (new, old) in data.chunks_exact_mut(sources.len() * size).zip(self.iter()) {
            for (channel, source) in new.chunks_exact_mut(size).zip(sources) {
                channel.copy_from_slice(old.get(source * size..(source + 1) * size).unwrap_or(&fill[..size]));
            }
        }
        Ok(Self { channels: sources.len(), data: data.into(), ..self })
    }

    /// Texels of a format with as many channels. Either the type is the format's own, or it is unsigned.
    pub fn into_texels(self, format: Format) -> Result<Vec<u8>> {
        if is_plain(format) && self.element == element_of(format) {
            let ordered = if is_blue_first(format) { self.select(&[2, 1, 0, 3], 0)? } else { self };
            return Ok(ordered.data.into_owned());
        }
        let (is_integer, full_scale) = (format.class() != TexelClass::Float, self.full_scale());
        let word = |channel| match is_integer || self.element.kind == 'f' {
            true => bits(channel),
            false => (bits(channel) as f32 / full_scale as f32).to_bits(),
        };
        let mut texels = zeros(self.iter().len() * format.bytes())?;
        for (texel, pixel) in texels.chunks_exact_mut(format.bytes()).zip(self.iter()) {
            let mut colour = [0; 4];
            colour.iter_mut().zip(pixel.chunks_exact(self.element.bytes)).for_each(|(to, from)| *to = word(from));
            as_stored(format).encode(colour, texel);
            if is_integer {
                let kept = format.decode(texel);
                // An opaque alpha stays the largest there is.
                let is_lost = |&at: &usize| kept[at] != colour[at] && (at, colour[at]) != (3, full_scale);
                if let Some(at) = (0..self.channels).find(is_lost) {
                    return Err(Error::other(format!("it holds the value {}, too large for {format}", colour[at])));
                }
            }
        }
        Ok(texels)
    }
}
