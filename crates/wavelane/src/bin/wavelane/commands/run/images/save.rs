//! Images on their way to files.

use std::borrow::Cow;
use std::io::{Error, Result};
use std::path::{Path, PathBuf};

use wavelane::Image;

use super::super::npy::Array;
use super::flag::last_option;
use super::picture::{self, Loss};
use super::pixels::Pixels;
use super::size::Size;
use super::{Bound, FileKind, level_bytes};
use crate::console::{count, one_line};

/// What `--save` asks of an image, which is known to be possible.
pub struct ImageSave {
    pub path: PathBuf,
    kind: FileKind,
    /// Only raw bytes can hold every level.
    level: Option<u32>,
    image: Image,
    has_channel_axis: bool,
}

/// A file's header, which may be empty, and its data.
pub type Parts<'a> = [Cow<'a, [u8]>; 2];

impl ImageSave {
    /// `target` is a path, and may end in `,level=NUMBER`.
    pub(super) fn new(target: &Path, &Bound { image, has_channel_axis, .. }: &Bound) -> Result<Self> {
        let last = image.levels - 1;
        let (path, level) = match target.to_str().and_then(last_option) {
            Some((path, "level", level)) => match level.parse() {
                Ok(level) if level <= last => (Path::new(path), Some(level)),
                _ => return Err(Error::other(format!("it has no level `{level}`, as its last is {last}"))),
            },
            Some((_, key, _)) => return Err(Error::other(format!("unknown option `{key}`; the only one is level="))),
            None => (target, None),
        };
        let (kind, format) = (FileKind::of(path)?, image.format);
        Err(Error::other(match kind {
            FileKind::Png if !picture::can_hold(format) => format!("a PNG cannot hold {format}; save it as .npy"),
            FileKind::Png if image.packed_bytes() == 0 => "a PNG cannot be empty; save it as .npy".into(),
            FileKind::Png | FileKind::Array if level.is_none() && last > 0 => {
                format!("it has {} levels, and such a file holds one; add `,level=0` or another", image.levels)
            }
            _ => return Ok(Self { path: path.into(), kind, level, image, has_channel_axis }),
        }))
    }

    /// The file, and a warning if it does not hold the values exactly.
    pub fn encode<'a>(&self, texels: &'a [u8]) -> Result<(Parts<'a>, Option<String>)> {
        let texels = self.level.map_or(texels, |level| &texels[level_bytes(&self.image, level)]);
        let (format, size) = (self.image.format, Size::of_level(&self.image, self.level.unwrap_or(0)));
        Ok(match self.kind {
            FileKind::Raw => ([Cow::default(), texels.into()], None),
            FileKind::Array => {
                let (pixels, mut shape) = (Pixels::of(format, texels)?, size.array());
                if pixels.channels > 1 || self.has_channel_axis {
                    shape.push(pixels.channels as u64);
                }
                ([Array::new(pixels.element, shape).header().into(), pixels.data], None)
            }
            FileKind::Png => {
                let (file, loss) = picture::encode(format, size.picture(), texels)?;
                ([Cow::default(), file.into()], self.warning(loss))
            }
        })
    }

    fn warning(&self, Loss { clamped, rounded }: Loss) -> Option<String> {
        let losses = [(clamped, "clamped to the range 0 to 1"), (rounded, "rounded to 16 bits")];
        let losses =
            losses.iter().filter(|loss| loss.0 > 0).map(|&(values, how)| format!("{} {how}", count(values, "value")));
        let losses = Some(losses.collect::<Vec<_>>().join(", and ")).filter(|text| !text.is_empty())?;
        Some(format!("warning: {}: {losses}; an .npy file keeps them", one_line(self.path.display())))
    }
}
