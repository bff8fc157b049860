//! NumPy's array files. A buffer holds the elements little-endian and in row-major order.

use std::io::{Error, Result};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::declared::Declared;
use super::element::{Element, numpy_name};

pub const MAGIC: &[u8] = b"\x93NUMPY";

#[derive(Clone)]
pub struct Array {
    /// The type, as Python source.
    descr: String,
    shape: Vec<u64>,
    /// NumPy's letter for the type, and its size, unless the elements are records.
    plain_type: Option<(char, usize)>,
}

impl Array {
    pub fn new(element: Element, shape: Vec<u64>) -> Self {
        let descr = format!("'<{}{}'", element.kind, element.bytes);
        Self { descr, shape, plain_type: Some((element.kind, element.bytes)) }
    }

    /// A flat array that covers `bytes` bytes.
    pub fn flat(element: Element, bytes: usize) -> Self {
        let element = if bytes.is_multiple_of(element.bytes) { element } else { Element::BYTE };
        Self::new(element, vec![(bytes / element.bytes) as u64])
    }

    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    pub fn type_name(&self) -> String {
        match self.plain_type {
            None | Some(('S' | 'V', _)) => "records or byte strings".into(),
            Some((kind, size)) => numpy_name(kind, size),
        }
    }

    pub fn element(&self) -> Option<Element> {
        self.plain_type.and_then(|(kind, size)| Element::new(kind, size))
    }

    pub fn decode(mut data: Vec<u8>) -> Result<(Self, Vec<u8>)> {
        // npyz allocates whatever length a header claims.
        if let &[_, _, _, _, _, _, 2 | 3, _, a, b, c, d, ..] = &data[..]
            && data.starts_with(MAGIC)
            && u32::from_le_bytes([a, b, c, d]) as usize > data.len()
        {
            return Err(Error::other("it ends inside its header"));
        }
        // ml_dtypes saves its E5M2 under a name that not even NumPy reads.
        const E5M2: &[u8] = b"{'descr': '<f1'";
        if let Some(at) = data.windows(E5M2.len()).take(16).position(|text| text == E5M2) {
            data[at..][..E5M2.len()].copy_from_slice(b"{'descr': '|u1'");
        }
        let mut file = &data[..];
        let header = NpyHeader::from_reader(&mut file)
            .map_err(|error| Error::other(format!("it is not a NumPy array of a fixed-size type ({error})")))?;
        let (dtype, shape) = (header.dtype(), header.shape().to_vec());
        let size =
            dtype.num_bytes().filter(|&size| size > 0).ok_or_else(|| Error::other("its elements have no size"))?;
        if shape.iter().try_fold(size as u64, |bytes, &extent| bytes.checked_mul(extent)) != Some(file.len() as u64) {
            return Err(Error::other(format!("its shape {shape:?} does not fit its {} bytes of data", file.len())));
        }
        if header.order() == Order::Fortran {
            data = row_major(file, size, &header)?;
        } else {
            data.drain(..data.len() - file.len());
        }
        let mut array = Self { descr: dtype.descr(), shape, plain_type: None };
        match &dtype {
            DType::Plain(plain) => {
                if plain.endianness() == Endianness::Big {
                    let part = if plain.type_char() == TypeChar::Complex { size / 2 } else { size };
                    data.chunks_mut(part).for_each(<[u8]>::reverse);
                    array.descr = array.descr.replace('>', "<");
                }
                array.plain_type = plain.type_char().to_str().chars().next().map(|kind| (kind, size));
            }
            _ if array.descr.contains("'>") => return Err(Error::other("its records have big-endian fields")),
            _ => {}
        }
        Ok((array, data))
    }

    /// Fails if the shader would take the array's numbers for others.
    pub fn check(&self, Declared { element, padded_rows }: Declared) -> Result<()> {
        let (kind, size) = match self.plain_type {
            // Records and bytes stay raw.
            None | Some(('u', 1) | ('S' | 'V', _)) => return Ok(()),
            Some(numbers) => numbers,
        };
        // A complex number is two floats.
        let part = if kind == 'c' { ('f', size / 2) } else { (kind, size) };
        // PyTorch views bfloat16 as either kind of integer.
        let are_bits = element.small_float.is_some() && part == ('i', element.bytes);
        let problem = match (padded_rows, &self.shape[..]) {
            _ if part != (element.kind, element.bytes) && !are_bits => format!(
                "it holds {}, but the shader declares {}; convert it with `.astype({})`",
                numpy_name(kind, size),
                element.name(),
                element.python_type(),
            ),
            (Some((length, room)), &[_, .., last]) if last == length && kind != 'c' => {
                format!(
                    "its rows have {length} numbers, but the shader's vectors lie {room} apart; pad each row to {room}"
                )
            }
            _ => return Ok(()),
        };
        Err(Error::other(format!("{problem}, or pass its bytes as they are with `.view(np.uint8)`")))
    }

    /// What comes before the data in a file.
    pub fn header(&self) -> Vec<u8> {
        const VERSION: &[u8] = &[2, 0];
        let shape: String = self.shape.iter().map(|extent| format!("{extent}, ")).collect();
        let mut header = format!("{{'descr': {}, 'fortran_order': False, 'shape': ({shape}), }}", self.descr);
        // The data starts at a multiple of 64, after the magic, the version, the header's length, the header and a newline.
        let used = MAGIC.len() + VERSION.len() + 4 + header.len() + 1;
        header += &(" ".repeat(used.next_multiple_of(64) - used) + "\n");
        [MAGIC, VERSION, &(header.len() as u32).to_le_bytes(), header.as_bytes()].concat()
    }
}

fn row_major(data: &[u8], size: usize, header: &NpyHeader) -> Result<Vec<u8>> {
    let stored_at = |index: u64| {
        let axes = header.shape().iter().zip(header.strides()).rev();
        axes.fold((index, 0), |(rest, at), (extent, stride)| (rest / extent, at + rest % extent * stride)).1 as usize
    };
    let mut rows = Vec::new();
    rows.try_reserve_exact(data.len())?;
    (0..header.len()).for_each(|index| rows.extend_from_slice(&data[stored_at(index) * size..][..size]));
    Ok(rows)
}
