//! Buffers on their way from files to a dispatch, and back.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use wavelane::{Binding, Dispatch};

use super::declared::{Declarations, Declared};
use super::element::Element;
use super::input::Input;
use super::npy::{self, Array};
use crate::files::{has_extension, is_standard_stream};
use crate::outcome::Failure;

/// How many numbers of a buffer or an image the summary shows.
pub const SHOWN: usize = 8;

#[derive(Clone)]
pub enum Contents {
    Zeros(usize),
    File(PathBuf),
}

impl FromStr for Contents {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some(size) = text.strip_prefix("zeros:") else { return Ok(Self::File(text.into())) };
        let size = size.parse().ok().filter(|&size| size as u64 <= Dispatch::BUFFER_LIMIT);
        let hint = if text.contains('x') { "; an image is bound with --image" } else { "" };
        size.map(Self::Zeros)
            .ok_or_else(|| format!("`zeros:` takes a number of bytes, up to {}{hint}", Dispatch::BUFFER_LIMIT))
    }
}

fn is_npy(path: &Path) -> bool {
    has_extension(path, "npy")
}

/// A file's bytes, with their type and shape if it is an array. `role` says what it is for.
pub fn read(path: &Path, role: &str, declared: Option<Declared>) -> Result<(Option<Array>, Vec<u8>), Failure> {
    let load = || -> io::Result<_> {
        let bytes = Input::open(path)?.read(Dispatch::BUFFER_LIMIT)?;
        // A pipe has no name to tell by.
        let is_stream = is_standard_stream(path) || !path.is_file();
        if !(is_npy(path) || is_stream && bytes.starts_with(npy::MAGIC)) {
            return Ok((None, bytes));
        }
        let (array, data) = Array::decode(bytes)?;
        declared.map_or(Ok(()), |declared| array.check(declared))?;
        Ok((Some(array), data))
    };
    load().map_err(|error| Failure::new(format_args!("cannot read it for {role}: {error}")).in_file(path))
}

struct Known {
    binding: Binding,
    array: Array,
    element: Element,
    /// Of the first contents.
    digest: u64,
}

pub fn digest(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

/// What is known of each buffer of a dispatch besides its bytes.
pub struct Buffers(Vec<Known>);

impl Buffers {
    pub fn bind(
        given: &[(Binding, Contents)],
        declarations: &Declarations<'_>,
        dispatch: &mut Dispatch,
    ) -> Result<Self, Failure> {
        let mut known = Vec::new();
        for (binding, contents) in given {
            if dispatch.buffer(*binding).is_some() {
                return Err(Failure::new(format_args!("binding {binding} is given two buffers")));
            }
            declarations.resources.require_buffer(*binding)?;
            let declared = declarations.buffer(*binding);
            let (array, bytes) = match contents {
                Contents::Zeros(size) => {
                    let failure =
                        |()| Failure::new(format_args!("cannot make binding {binding} of {size} bytes: out of memory"));
                    (None, bytemuck::try_zeroed_vec(*size).map_err(failure)?)
                }
                Contents::File(path) => read(path, &format!("binding {binding}"), declared)?,
            };
            let declared = declared.map_or(Element::WORD, |declared| declared.element);
            let array = array.unwrap_or_else(|| Array::flat(declared, bytes.len()));
            known.push(Known {
                binding: *binding,
                element: array.element().filter(|_| declared.small_float.is_none()).unwrap_or(declared),
                array,
                digest: digest(&bytes),
            });
            dispatch.bind(*binding, bytes);
        }
        Ok(Self(known))
    }

    /// What to write to `path` for a buffer: a header, which may be empty, and the data.
    pub fn encode<'d>(&self, dispatch: &'d Dispatch, binding: Binding, path: &Path) -> [Cow<'d, [u8]>; 2] {
        let bytes = dispatch.buffer(binding).unwrap_or_default();
        let known = self.0.iter().find(|known| known.binding == binding && is_npy(path));
        [known.map_or_else(Vec::new, |known| known.array.header()).into(), bytes.into()]
    }

    /// A line for each buffer that the run changed.
    pub fn describe_changes(&self, dispatch: &Dispatch) -> String {
        let changed = self.0.iter().zip(dispatch.buffers()).filter(|(known, (_, bytes))| known.digest != digest(bytes));
        let lines = changed.map(|(&Known { element, .. }, (binding, bytes))| {
            let values = bytes.chunks_exact(element.bytes);
            let (count, shown): (_, Vec<_>) =
                (values.len(), values.take(SHOWN).map(|value| element.format(value)).collect());
            let rest = if count > SHOWN { ", ..." } else { "" };
            format!("binding {binding}: {count} x {} [{}{rest}]\n", element.name(), shown.join(", "))
        });
        lines.collect()
    }
}
