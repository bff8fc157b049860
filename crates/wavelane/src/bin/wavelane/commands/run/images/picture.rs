//! Images from PNG files, and to them. Values are taken as they are stored, whatever gamma or profile a file states.

use std::io::{Cursor, Error, ErrorKind, Result};

use png::{BitDepth, ColorType, Decoder, DecodingError, Encoder, Transformations};
use wavelane::{Format, TexelClass};
use wavelane_image::Numeric;
use wavelane_spirv::resolved::FloatFormat;

use super::super::element::Element;
use super::super::input::Input;
use super::pixels::{Pixels, bits, element_of, zeros};

pub const MAGIC: &[u8] = b"\x89PNG\r\n\x1a\n";
const SHORT: Element = Element { bytes: 2, ..Element::WORD };
/// Room for text, profiles and the like.
const OTHER_CHUNK_BYTES: u64 = 64 << 20;
/// Deflate spends at least two bits on 258 bytes.
const BEST_COMPRESSION: u64 = 1032;

fn cut_short() -> Error {
    Error::other("it ends before its last pixel")
}

fn damaged(error: DecodingError) -> Error {
    match error {
        DecodingError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => cut_short(),
        error => {
            // Some of the decoder's messages go on with a dump of its own types.
            let message = error.to_string();
            let cause = message.split(": ChunkType").next().unwrap_or_default().trim_end_matches('.');
            Error::other(format!("it is a damaged PNG ({cause})"))
        }
    }
}

/// A PNG of which only the header has been read.
pub struct Picture {
    input: Input,
    /// The width and height.
    pub size: [u32; 2],
    depth: u8,
    colour: ColorType,
}

impl Picture {
    pub fn open(input: Input) -> Result<Self> {
        match input.start() {
            start if start.starts_with(MAGIC) => {}
            [] => return Err(Error::other("it is empty")),
            [0xff, 0xd8, 0xff, ..] => return Err(Error::other("it is a JPEG, and not a PNG; convert it")),
            _ => return Err(Error::other("it is not a PNG")),
        }
        let mut decoder = Decoder::new(Cursor::new(input.start()));
        let header = decoder.read_header_info().map_err(damaged)?;
        let (size, depth, colour) = ([header.width, header.height], header.bit_depth as u8, header.color_type);
        Ok(Self { input, size, depth, colour })
    }

    /// The format for it, where nothing states one. It has four channels, so that grey is read as grey and not as red.
    pub fn natural_format(&self, class: TexelClass) -> Format {
        match (class, self.depth) {
            (TexelClass::Float, 16) => Format::R16G16B16A16Unorm,
            (TexelClass::Float, _) => Format::R8G8B8A8Unorm,
            (TexelClass::Uint, 16) => Format::R16G16B16A16Uint,
            (TexelClass::Uint, _) => Format::R8G8B8A8Uint,
            (TexelClass::Sint, 16) => Format::R32G32B32A32Sint,
            (TexelClass::Sint, _) => Format::R16G16B16A16Sint,
        }
    }

    /// The caller has checked that a run can have an image of this size.
    pub fn texels(self, format: Format) -> Result<Vec<u8>> {
        if format.packing().numeric == Numeric::Snorm {
            return Err(Error::other(format!("a PNG has no negative values for {format}; use an .npy array")));
        }
        let is_scaled_up = self.colour == ColorType::Grayscale && self.depth < 8;
        let scale = if is_scaled_up && format.class() != TexelClass::Float { 255 / ((1 << self.depth) - 1) } else { 1 };
        let mut pixels = self.decode()?;
        if scale != 1 {
            // The decoder widens grey to 8 bits, but an integer keeps its value.
            pixels.data.to_mut().iter_mut().step_by(pixels.channels).for_each(|grey| *grey /= scale);
        }
        fit_channels(pixels, format)?.into_texels(format)
    }

    fn decode(self) -> Result<Pixels<'static>> {
        let [width, height] = self.size.map(u64::from);
        let stored = (width * u64::from(self.depth) * self.colour.samples() as u64).div_ceil(8) * height;
        let file = self.input.read(2 * (stored + height) + OTHER_CHUNK_BYTES)?;
        if stored > BEST_COMPRESSION * file.len() as u64 {
            return Err(cut_short());
        }
        let mut decoder = Decoder::new(Cursor::new(file));
        decoder.set_transformations(Transformations::EXPAND);
        decoder.set_ignore_text_chunk(true);
        decoder.set_ignore_iccp_chunk(true);
        let mut reader = decoder.read_info().map_err(damaged)?;
        if reader.info().animation_control.is_some() || reader.info().frame_control.is_some() {
            return Err(Error::other("it is animated; save one frame as a plain PNG"));
        }
        // The decoder would panic.
        if reader.info().palette.as_ref().is_some_and(|palette| !palette.len().is_multiple_of(3)) {
            return Err(Error::other("it is a damaged PNG (its palette ends inside a colour)"));
        }
        let mut data = zeros(reader.output_buffer_size().ok_or(ErrorKind::OutOfMemory)?)?;
        let frame = reader.next_frame(&mut data).map_err(damaged)?;
        let element = if frame.bit_depth == BitDepth::Sixteen { SHORT } else { Element::BYTE };
        swap_byte_order(&mut data, element);
        Ok(Pixels { element, channels: frame.color_type.samples(), data: data.into() })
    }
}

fn swap_byte_order(data: &mut [u8], element: Element) {
    if element == SHORT {
        data.as_chunks_mut::<2>().0.iter_mut().for_each(|pair| pair.swap(0, 1));
    }
}

/// Gives grey or colour, with or without alpha, the channels of a format. It drops only those that say nothing.
fn fit_channels(pixels: Pixels<'_>, format: Format) -> Result<Pixels<'_>> {
    let (channels, components, opaque) = (pixels.channels, format.components(), pixels.full_scale());
    if channels == components {
        return Ok(pixels);
    }
    let size = pixels.element.bytes;
    let channel = |pixel: &[u8], at: usize| bits(&pixel[at * size..][..size]);
    let (has_colour, has_alpha) = (channels > 2, channels.is_multiple_of(2));
    let is_spare = |at| {
        pixels.iter().all(|it| channel(it, at) == 0)
            || (1..3).all(|at| pixels.iter().all(|it| channel(it, at) == channel(it, 0)))
    };
    if has_colour && !(components..3).all(is_spare) {
        let kept = if components == 1 { "one channel" } else { "no blue" };
        return Err(Error::other(format!("it is in colour, but {format} has {kept}; convert it to grey")));
    }
    if has_alpha && components < 4 && pixels.iter().any(|it| channel(it, channels - 1) != opaque) {
        return Err(Error::other(format!("it is partly transparent, but {format} has no alpha")));
    }
    let sources = if has_colour { [0, 1, 2, 3] } else { [0, 0, 0, 1] };
    pixels.select(&sources[..components], opaque)
}

/// Whether a PNG can show a format's values.
pub fn can_hold(format: Format) -> bool {
    let element = element_of(format);
    element.kind == 'f' || element.kind == 'u' && element.bytes <= 2
}

/// How many values a file does not hold exactly.
#[derive(Clone, Copy, Default)]
pub struct Loss {
    pub clamped: usize,
    pub rounded: usize,
}

/// A file of texels whose format it [can hold](can_hold).
pub fn encode(format: Format, [width, height]: [u32; 2], texels: &[u8]) -> Result<(Vec<u8>, Loss)> {
    let (mut pixels, mut loss) = (Pixels::of(format, texels)?, Loss::default());
    if pixels.element.kind == 'f' {
        (pixels, loss) = quantise(&pixels)?;
        // Sixteen bits tell apart all the values of a packed normalised format.
        if format.packing().numeric == Numeric::Unorm {
            loss.rounded = 0;
        }
    }
    // As grey and alpha, red and green would look like neither.
    let pixels = if pixels.channels == 2 { pixels.select(&[0, 1, 2], 0)? } else { pixels };
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, width, height);
    encoder.set_depth(if pixels.element == SHORT { BitDepth::Sixteen } else { BitDepth::Eight });
    encoder.set_color(match pixels.channels {
        1 => ColorType::Grayscale,
        3 => ColorType::Rgb,
        _ => ColorType::Rgba,
    });
    let mut data = pixels.data;
    if pixels.element == SHORT {
        swap_byte_order(data.to_mut(), SHORT);
    }
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&data)?;
    writer.finish()?;
    Ok((file, loss))
}

/// Floats from 0 to 1, in 16 bits.
fn quantise(floats: &Pixels<'_>) -> Result<(Pixels<'static>, Loss)> {
    const FULL: f64 = u16::MAX as f64;
    let format = if floats.element.bytes == 2 { FloatFormat::F16 } else { FloatFormat::F32 };
    let values = floats.data.chunks_exact(floats.element.bytes).map(|value| format.decode(bits(value).into()));
    let (mut data, mut loss) = (zeros(2 * values.len())?, Loss::default());
    for (stored, value) in data.as_chunks_mut().0.iter_mut().zip(values) {
        // The cast clamps, and makes 0 of a NaN.
        let steps = (value * FULL).round() as u16;
        if !(0.0..=1.0).contains(&value) {
            loss.clamped += 1;
        } else if format.decode(format.nearest(f64::from(steps) / FULL)) != value {
            loss.rounded += 1;
        }
        *stored = steps.to_le_bytes();
    }
    Ok((Pixels { element: SHORT, channels: floats.channels, data: data.into() }, loss))
}
