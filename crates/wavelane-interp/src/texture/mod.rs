//! What image instructions compute, as the "Images" and "Sampling" chapters of the Vulkan specification define it.

mod cube;
mod lod;
mod sample;

use wavelane_image::{Format, ImageView, Layout, Level, Shape, TextureUnit};
use wavelane_memory::View;

pub(crate) use self::sample::Sampling;

/// Red, green, blue and alpha, as the bits of floats or of integers.
pub(crate) type Colour = [u32; 4];

/// A view of an image, with its memory. Levels and layers count from the view's first.
pub(crate) struct Texture<'a> {
    pub view: &'a ImageView,
    pub memory: &'a View,
    layout: Layout,
}

impl<'a> Texture<'a> {
    pub fn new(view: &'a ImageView, memory: &'a View, unit: TextureUnit) -> Self {
        Self { view, memory, layout: Layout::new(&view.image, unit) }
    }

    pub fn format(&self) -> Format {
        self.view.image.format
    }

    pub fn levels(&self) -> u32 {
        self.view.levels.len() as u32
    }

    /// The width, the height, and the depth or the number of layers.
    fn extent(&self, level: u32) -> [u32; 3] {
        let [width, height, depth] = self.view.image.level_extent(self.view.levels.start.saturating_add(level));
        [width, height, depth * self.view.layers.len() as u32]
    }

    /// The result of `OpImageQuerySizeLod`.
    pub fn size(&self, level: u32) -> [u32; 4] {
        let [width, height, slices] = self.extent(level);
        match self.view.shape {
            Shape::D1Array => [width, slices, 0, 0],
            Shape::CubeArray => [width, height, slices / 6, 0],
            _ => [width, height, slices, 0],
        }
    }

    /// Where a texel lies in memory, if the view has it.
    pub fn offset(&self, level: u32, position @ [x, y, slice]: [u32; 3]) -> Option<usize> {
        let is_inside = level < self.levels() && position.into_iter().zip(self.extent(level)).all(|(at, end)| at < end);
        let offset = || self.layout.offset(self.view.levels.start + level, [x, y, self.view.layers.start + slice]);
        is_inside.then(|| offset() as usize)
    }

    /// The inverse of [`offset`](Self::offset).
    pub fn position(&self, offset: usize) -> Option<(u32, [u32; 3])> {
        let pitch = self.layout.slice_pitch();
        let (slice, within) = ((offset as u64).checked_div(pitch)? as u32, offset as u64 % pitch);
        (0..self.levels()).find_map(|level| {
            let Level { offset: start, row_pitch } = self.layout.level(self.view.levels.start + level);
            let within = within.checked_sub(start)?;
            let (x, y) = (within % row_pitch / self.format().bytes() as u64, within / row_pitch);
            let position = [x as u32, y as u32, slice.checked_sub(self.view.layers.start)?];
            (self.offset(level, position) == Some(offset)).then_some((level, position))
        })
    }

    /// A texel that is out of range reads as if its bytes were zero.
    pub fn read(&self, offset: Option<usize>) -> Colour {
        let bytes = &mut [0; 16][..self.format().bytes()];
        if let Some(offset) = offset {
            self.memory.read(offset, bytes);
        }
        self.format().decode(bytes)
    }

    /// Returns whether the texel's bytes changed.
    pub fn write(&self, offset: usize, colour: Colour) -> bool {
        let (size, mut old, mut new) = (self.format().bytes(), [0; 16], [0; 16]);
        self.memory.read(offset, &mut old[..size]);
        self.format().encode(colour, &mut new);
        self.memory.write(offset, &new[..size]);
        old != new
    }

    pub fn swizzled(&self, colour: Colour) -> Colour {
        self.view.swizzle.map(|channel| channel.pick(colour, self.format().class()))
    }
}
