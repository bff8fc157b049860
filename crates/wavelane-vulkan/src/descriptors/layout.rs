//! Which bindings a set has.

use std::collections::BTreeMap;
use std::sync::Arc;

use ash::vk::DescriptorType;
use wavelane::{ImageType, Resource, Sampler, Shape};

#[derive(Clone, Debug, PartialEq)]
pub struct SetLayout {
    /// By binding.
    pub slots: BTreeMap<u32, Slot>,
    /// By binding and element.
    pub immutable_samplers: Arc<BTreeMap<(u32, u32), Sampler>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub kind: DescriptorType,
    /// The elements, or the bytes of an inline uniform block.
    pub count: u32,
    /// Whether each set chooses its own count, up to this one.
    pub is_variable: bool,
}

impl Slot {
    pub fn is_dynamic(&self) -> bool {
        matches!(self.kind, DescriptorType::UNIFORM_BUFFER_DYNAMIC | DescriptorType::STORAGE_BUFFER_DYNAMIC)
    }

    pub fn is_buffer(&self) -> bool {
        self.is_dynamic() || matches!(self.kind, DescriptorType::UNIFORM_BUFFER | DescriptorType::STORAGE_BUFFER)
    }

    pub fn is_inline(&self) -> bool {
        self.kind == DescriptorType::INLINE_UNIFORM_BLOCK
    }

    pub fn has_sampler(&self) -> bool {
        matches!(self.kind, DescriptorType::SAMPLER | DescriptorType::COMBINED_IMAGE_SAMPLER)
    }

    pub fn is_image(&self) -> bool {
        use DescriptorType as Kind;
        matches!(self.kind, Kind::SAMPLED_IMAGE | Kind::COMBINED_IMAGE_SAMPLER | Kind::STORAGE_IMAGE)
    }

    pub fn is_texel_buffer(&self) -> bool {
        matches!(self.kind, DescriptorType::UNIFORM_TEXEL_BUFFER | DescriptorType::STORAGE_TEXEL_BUFFER)
    }

    /// Whether a shader may store to its texels.
    pub fn is_for_storing(&self) -> bool {
        matches!(self.kind, DescriptorType::STORAGE_IMAGE | DescriptorType::STORAGE_TEXEL_BUFFER)
    }

    /// Whether it has what a shader declares at its binding.
    pub fn holds(&self, resource: Resource) -> bool {
        match resource {
            Resource::Sampler => self.has_sampler(),
            Resource::Image(ImageType { shape, is_storage, .. }) => {
                let is_of_shape = if shape == Shape::Buffer { self.is_texel_buffer() } else { self.is_image() };
                is_of_shape && is_storage == self.is_for_storing()
            }
        }
    }
}

impl SetLayout {
    /// The layout of a set whose binding of variable size has `count` elements.
    pub fn with_variable_count(&self, count: u32) -> Self {
        let mut layout = self.clone();
        layout.slots.values_mut().filter(|slot| slot.is_variable).for_each(|slot| slot.count = count.min(slot.count));
        layout
    }

    /// What a set takes from its pool.
    pub fn descriptors(&self) -> u64 {
        self.slots.values().map(|slot| u64::from(slot.count)).sum()
    }

    /// The dynamic offsets that the bindings below `end` take.
    pub fn dynamic_offsets(&self, end: Option<u32>) -> usize {
        let slots = self.slots.iter().take_while(|(binding, _)| end.is_none_or(|end| **binding < end));
        slots.filter(|(_, slot)| slot.is_dynamic()).map(|(_, slot)| slot.count as usize).sum()
    }

    /// Each binding and element from one on. An update that passes the end of a binding goes on in the next.
    pub fn places(&self, binding: u32, element: u32) -> impl Iterator<Item = (u32, u32)> {
        let mut skipped = element;
        let slots = self.slots.range(binding..).filter(move |_| self.slots.contains_key(&binding));
        slots.flat_map(move |(&binding, slot)| {
            let first = skipped.min(slot.count);
            skipped -= first;
            (first..slot.count).map(move |element| (binding, element))
        })
    }
}
