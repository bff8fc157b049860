//! Images and samplers on their way from flags and files to a dispatch, and back.

mod array;
mod flag;
mod load;
mod mips;
mod picture;
mod pixels;
mod save;
mod size;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::Range;
use std::path::Path;

use wavelane::{Binding, Dispatch, Image};

pub use self::flag::ImageFlag;
use self::load::Loaded;
use self::pixels::Pixels;
pub use self::save::{ImageSave, Parts};
use self::size::Size;
pub use self::size::size_pattern;
use super::buffers::{SHOWN, digest};
use super::resources::Resources;
use super::sampler::Settings;
use crate::files::has_extension;
use crate::outcome::Failure;

/// Files that would be misread, or misnamed, as raw texels.
const OTHER_IMAGE_FILES: [&str; 16] = [
    "avif", "bmp", "dds", "exr", "gif", "hdr", "jpeg", "jpg", "ktx", "ktx2", "pgm", "ppm", "tga", "tif", "tiff", "webp",
];

#[derive(Clone, Copy)]
enum FileKind {
    Png,
    Array,
    Raw,
}

impl FileKind {
    fn of(path: &Path) -> io::Result<Self> {
        match OTHER_IMAGE_FILES.iter().chain(&["npz"]).find(|extension| has_extension(path, extension)) {
            Some(other) => {
                Err(io::Error::other(format!("an image file is .png, .npy or raw texels, and not .{other}")))
            }
            None if has_extension(path, "png") => Ok(Self::Png),
            None if has_extension(path, "npy") => Ok(Self::Array),
            None => Ok(Self::Raw),
        }
    }
}

/// Where a level lies among an image's packed texels.
fn level_bytes(image: &Image, level: u32) -> Range<usize> {
    let bytes_before = |level| {
        let mut larger = *image;
        larger.levels = level;
        larger.packed_bytes() as usize
    };
    bytes_before(level)..bytes_before(level + 1)
}

struct Bound {
    image: Image,
    has_channel_axis: bool,
    /// Of the first texels.
    digest: u64,
}

/// What is known of each image of a dispatch besides its texels, and where it has samplers.
#[derive(Default)]
pub struct Images {
    images: BTreeMap<Binding, Bound>,
    samplers: BTreeSet<Binding>,
}

impl Images {
    pub fn bind(
        images: &[(Binding, ImageFlag)],
        samplers: &[(Binding, Settings)],
        resources: &Resources,
        dispatch: &mut Dispatch,
    ) -> Result<Self, Failure> {
        let mut bound = Self::default();
        for (binding, flag) in images {
            let types = resources.image_types(*binding)?;
            if dispatch.buffer(*binding).is_some() {
                let both = if dispatch.image(*binding).is_some() { "two images" } else { "a buffer and an image" };
                return Err(Failure::new(format_args!("binding {binding} is given {both}")));
            }
            let Loaded { image, texels, has_channel_axis } = load::load(*binding, flag, &types)?;
            bound.images.insert(*binding, Bound { image, has_channel_axis, digest: digest(&texels) });
            dispatch.bind_image(*binding, image, texels);
        }
        bound.bind_samplers(samplers, resources, dispatch)?;
        Ok(bound)
    }

    fn bind_samplers(
        &mut self,
        given: &[(Binding, Settings)],
        resources: &Resources,
        dispatch: &mut Dispatch,
    ) -> Result<(), Failure> {
        for &(binding, settings) in given {
            resources.require_sampler(binding)?;
            if !self.samplers.insert(binding) {
                return Err(Failure::new(format_args!("binding {binding} is given two samplers")));
            }
            dispatch.bind_sampler(binding, settings.sampler);
        }
        // Each comparison would fail, with nothing to say why.
        if let (true, Some((binding, _))) = (resources.compares_depth, given.first())
            && !given.iter().any(|(_, settings)| settings.compares)
        {
            return Err(Failure::new(format_args!(
                "the kernel compares depth, but no --sampler says how, as `--sampler {binding}=compare=less` would"
            )));
        }
        for &binding in self.images.keys().filter(|&&it| it.element > 0 && resources.is_combined(it)) {
            let settings_at = |at: Binding| given.iter().find(|sampler| sampler.0 == at).map(|sampler| sampler.1);
            let first = Binding { element: 0, ..binding };
            let settings = settings_at(binding).or(settings_at(first)).ok_or_else(|| {
                Failure::new(format_args!(
                    "binding {binding} has no sampler; `--sampler {first}=linear` gives one to the whole array"
                ))
            })?;
            dispatch.bind_sampler(binding, settings.sampler);
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.images.is_empty()
    }

    /// Lines that say how to bind what is missing.
    pub fn advise_on_missing(&self, resources: &Resources) -> String {
        resources.advise_on_missing(|first, opaque| {
            let elements = first..=Binding { element: u32::MAX, ..first };
            (opaque.image.is_none() || self.images.range(elements.clone()).next().is_some())
                && (!opaque.has_sampler || self.samplers.range(elements).next().is_some())
        })
    }

    /// `None` if the binding has no image.
    pub fn plan_save(&self, binding: Binding, target: &Path) -> Option<io::Result<ImageSave>> {
        self.images.get(&binding).map(|bound| ImageSave::new(target, bound))
    }

    /// A line for each image that the run changed, with its first texels as an array would hold them.
    pub fn describe_changes(&self, dispatch: &Dispatch) -> String {
        let line = |(&binding, &Bound { image, digest: before, .. }): (&Binding, &Bound)| {
            let texels = dispatch.buffer(binding).filter(|texels| digest(texels) != before)?;
            let (Image { format, shape, .. }, all) = (image, level_bytes(&image, 0).len());
            let shown = all.min(SHOWN / format.components() * format.bytes());
            let pixels = Pixels::of(format, &texels[..shown]).ok()?;
            let colours = pixels.iter().map(|pixel| {
                let values: Vec<_> =
                    pixel.chunks_exact(pixels.element.bytes).map(|it| pixels.element.format(it)).collect();
                if pixels.channels == 1 { values.concat() } else { format!("({})", values.join(", ")) }
            });
            let (colours, rest) = (colours.collect::<Vec<_>>().join(", "), if shown < all { ", ..." } else { "" });
            Some(format!("binding {binding}: {shape} of {} {format} [{colours}{rest}]\n", Size::of_level(&image, 0)))
        };
        self.images.iter().filter_map(line).collect()
    }
}
