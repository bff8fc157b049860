//! Images from NumPy arrays.

use std::io::{Error, Result};

use wavelane::{Format, TexelClass};

use super::super::element::Element;
use super::super::npy::Array;
use super::pixels::{Pixels, bits, element_of, plain_formats};

/// The format for an array, where nothing states one.
pub fn natural_format(array: &Array, channels: usize, class: TexelClass) -> Result<Format> {
    // No plain format has three channels.
    let formats = plain_formats(class).filter(|format| format.components() == channels.next_power_of_two());
    formats.clone().find(|&format| Some(element_of(format)) == array.element()).ok_or_else(|| {
        let types: Vec<_> = formats.map(|format| element_of(format).python_type()).collect();
        Error::other(format!(
            "it holds {}, but an image of {class} is one of {}; convert it with `.astype({})`",
            array.type_name(),
            types.join(", "),
            types[types.len() - 1],
        ))
    })
}

pub fn texels(array: &Array, channels: usize, data: Vec<u8>, format: Format) -> Result<Vec<u8>> {
    let (element, components) = (element_of(format), format.components());
    let one = one(format, element);
    if array.element() != Some(element) {
        let is_scaled = element.kind != 'f' && format.class() == TexelClass::Float;
        let scale = if is_scaled { format!(", in which {one} stands for 1.0,") } else { String::new() };
        let (held, wanted) = (array.type_name(), element.python_type());
        return Err(Error::other(format!("it holds {held}, but must hold {wanted}{scale} to be {format}")));
    }
    let pixels = Pixels { element, channels, data: data.into() };
    match (channels, components) {
        (3, 4) => pixels.select(&[0, 1, 2, 3], one)?.into_texels(format),
        _ if channels == components => pixels.into_texels(format),
        _ => Err(Error::other(format!(
            "its shape {:?} gives {}, but {format} has {components}",
            array.shape(),
            crate::console::count(channels, "channel"),
        ))),
    }
}

/// The bits of a channel that a shader reads as 1.
fn one(format: Format, element: Element) -> u32 {
    let one = if format.class() == TexelClass::Float { 1f32.to_bits() } else { 1 };
    let mut texel = [0; 16];
    format.encode([one; 4], &mut texel);
    if element.bytes * format.components() == format.bytes() { bits(&texel[..element.bytes]) } else { one }
}
