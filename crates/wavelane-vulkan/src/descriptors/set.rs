//! What a set's descriptors point to.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::RwLock;
use wavelane::{Binding, Launch, Placement, Sampler};

use super::SetLayout;
use crate::failure::{Failure, Result, require};
use crate::images::Texels;
use crate::memory::Range;

/// A range of a buffer. A dynamic offset moves it within the buffer.
#[derive(Clone)]
pub struct BufferPart {
    pub buffer: Range,
    pub offset: u64,
    pub size: u64,
}

#[derive(Clone, Default)]
pub enum Contents {
    /// It is unwritten, or only a sampler.
    #[default]
    Absent,
    Null,
    Buffer(BufferPart),
    /// An image or a texel buffer.
    Texels(Arc<Texels>),
    /// Of an inline uniform block.
    Byte(u8),
}

#[derive(Clone, Default)]
pub struct Descriptor {
    pub contents: Contents,
    pub sampler: Option<Sampler>,
}

impl From<Contents> for Descriptor {
    fn from(contents: Contents) -> Self {
        Self { contents, sampler: None }
    }
}

/// An update to consecutive descriptors.
pub struct Write {
    pub binding: u32,
    pub element: u32,
    pub descriptors: Vec<Descriptor>,
}

pub struct Set {
    pub layout: SetLayout,
    /// By binding and element. Bindless arrays are large and mostly empty.
    entries: RwLock<BTreeMap<(u32, u32), Descriptor>>,
}

impl Clone for Set {
    fn clone(&self) -> Self {
        Self { layout: self.layout.clone(), entries: self.entries.read().clone().into() }
    }
}

impl Set {
    pub fn new(layout: SetLayout) -> Self {
        let only = |(&place, &sampler)| (place, Descriptor { contents: Contents::Absent, sampler: Some(sampler) });
        Self { entries: RwLock::new(layout.immutable_samplers.iter().map(only).collect()), layout }
    }

    pub fn write(&self, Write { binding, element, descriptors }: Write) -> Result {
        for (place, descriptor) in self.layout.places(binding, element).zip(&descriptors) {
            let has_sampler = descriptor.sampler.is_some() || self.layout.immutable_samplers.contains_key(&place);
            require!(
                has_sampler || !self.layout.slots[&place.0].has_sampler(),
                "the VkSampler for binding {} is null or has been destroyed",
                place.0
            );
        }
        self.put(binding, element, descriptors)
    }

    /// Each place is a binding and an element.
    pub fn copy(&self, to: (u32, u32), source: &Self, from: (u32, u32), count: u32) -> Result {
        let entries = source.entries.read();
        let places = source.layout.places(from.0, from.1).take(count as usize);
        let copies = places.map(|place| entries.get(&place).cloned().unwrap_or_default()).collect();
        drop(entries);
        self.put(to.0, to.1, copies)
    }

    fn put(&self, binding: u32, element: u32, descriptors: Vec<Descriptor>) -> Result {
        let (mut entries, mut places) = (self.entries.write(), self.layout.places(binding, element));
        for Descriptor { contents, sampler } in descriptors {
            let outside =
                || Failure::invalid(format_args!("an update of binding {binding} lies outside the set's layout"));
            let place = places.next().ok_or_else(outside)?;
            match (contents, self.layout.immutable_samplers.get(&place).copied().or(sampler)) {
                (Contents::Absent, None) => entries.remove(&place),
                (contents, sampler) => entries.insert(place, Descriptor { contents, sampler }),
            };
        }
        Ok(())
    }

    /// Gives a launch each element of a binding. Elements that are unwritten or freed are left out.
    pub fn bind(&self, launch: &mut Launch, device: &wavelane::Device, first: Binding, offsets: &[u32]) -> Result {
        let binding = first.binding;
        let Some(slot) = self.layout.slots.get(&binding) else { return Ok(()) };
        let offsets = if slot.is_dynamic() { offsets.get(self.layout.dynamic_offsets(Some(binding))..) } else { None };
        let mut inline = vec![0; if slot.is_inline() { slot.count as usize } else { 0 }];
        for (&(_, element), descriptor) in self.entries.read().range((binding, 0)..=(binding, u32::MAX)) {
            let at = Binding { element, ..first };
            if let Some(sampler) = descriptor.sampler {
                launch.bind_sampler(at, sampler);
            }
            match &descriptor.contents {
                Contents::Absent => {}
                Contents::Null => _ = launch.bind(at, &device.allocate(0, Placement::Device)?),
                Contents::Buffer(BufferPart { buffer, offset, size }) => {
                    let moved = offsets.and_then(|offsets| offsets.get(element as usize)).map_or(0, |&by| by.into());
                    if let Ok(memory) = buffer.clipped(offset.saturating_add(moved), *size).memory() {
                        launch.bind(at, &memory);
                    }
                }
                Contents::Texels(texels) => {
                    if let Ok(memory) = texels.memory.memory() {
                        launch.bind_image(at, texels.view.clone(), &memory);
                    }
                }
                Contents::Byte(byte) => inline.get_mut(element as usize).into_iter().for_each(|place| *place = *byte),
            }
        }
        if slot.is_inline() {
            let memory = device.allocate(inline.len() as u64, Placement::Host)?;
            memory.write(0, &inline)?;
            launch.bind(first, &memory);
        }
        Ok(())
    }
}
