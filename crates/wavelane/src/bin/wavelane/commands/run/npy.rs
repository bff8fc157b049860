//! NumPy's array files. A buffer holds the elements little-endian and in row-major order.

use std::io::{Error, Result};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::element::Element;

pub const MAGIC: &[u8] = b"\x93NUMPY";

#[derive(Clone)]
pub struct Array {
    /// The type, as Python source.
    descr: String,
    shape: Vec<u64>,
    pub element: Option<Element>,
}

impl Array {
    /// A flat array that covers `bytes` bytes.
    pub fn flat(element: Element, bytes: usize) -> Self {
        let element = if bytes.is_multiple_of(element.bytes) { element } else { Element { kind: 'u', bytes: 1 } };
        let descr = format!("'<{}{}'", element.kind, element.bytes);
        Self { descr, shape: vec![(bytes / element.bytes) as u64], element: Some(element) }
    }

    pub fn decode(mut file: &[u8]) -> Result<(Self, Vec<u8>)> {
        let header = NpyHeader::from_reader(&mut file)
            .map_err(|error| Error::other(format!("it is not a NumPy array of a fixed-size type ({error})")))?;
        let (dtype, shape) = (header.dtype(), header.shape().to_vec());
        let size =
            dtype.num_bytes().filter(|&size| size > 0).ok_or_else(|| Error::other("its elements have no size"))?;
        if shape.iter().try_fold(size as u64, |bytes, &extent| bytes.checked_mul(extent)) != Some(file.len() as u64) {
            return Err(Error::other(format!("its shape {shape:?} does not fit its {} bytes of data", file.len())));
        }
        let mut data = if header.order() == Order::Fortran { row_major(file, size, &header) } else { file.to_vec() };
        let mut array = Self { descr: dtype.descr(), shape, element: None };
        match &dtype {
            DType::Plain(plain) => {
                if plain.endianness() == Endianness::Big {
                    let part = if plain.type_char() == TypeChar::Complex { size / 2 } else { size };
                    data.chunks_mut(part).for_each(<[u8]>::reverse);
                    array.descr = array.descr.replace('>', "<");
                }
                array.element = plain.type_char().to_str().chars().next().and_then(|kind| Element::new(kind, size));
            }
            _ if array.descr.contains("'>") => return Err(Error::other("its records have big-endian fields")),
            _ => {}
        }
        Ok((array, data))
    }

    pub fn encode(&self, data: &[u8]) -> Vec<u8> {
        const VERSION: &[u8] = &[2, 0];
        let shape: String = self.shape.iter().map(|extent| format!("{extent}, ")).collect();
        let mut header = format!("{{'descr': {}, 'fortran_order': False, 'shape': ({shape}), }}", self.descr);
        // The data starts at a multiple of 64, after the magic, the version, the header's length, the header and a newline.
        let used = MAGIC.len() + VERSION.len() + 4 + header.len() + 1;
        header += &(" ".repeat(used.next_multiple_of(64) - used) + "\n");
        [MAGIC, VERSION, &(header.len() as u32).to_le_bytes(), header.as_bytes(), data].concat()
    }
}

fn row_major(data: &[u8], size: usize, header: &NpyHeader) -> Vec<u8> {
    let stored_at = |index: u64| {
        let axes = header.shape().iter().zip(header.strides()).rev();
        axes.fold((index, 0), |(rest, at), (extent, stride)| (rest / extent, at + rest % extent * stride)).1 as usize
    };
    (0..header.len()).flat_map(|index| &data[stored_at(index) * size..][..size]).copied().collect()
}
