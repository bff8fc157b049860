//! What a set's descriptors point to.

use std::collections::BTreeMap;

use parking_lot::RwLock;
use wavelane::{Memory, Placement};

use super::SetLayout;
use crate::failure::{Failure, Result};
use crate::memory::Range;

/// A range of a buffer. A dynamic offset moves it within the buffer.
#[derive(Clone)]
pub struct Descriptor {
    pub buffer: Range,
    pub offset: u64,
    pub size: u64,
}

/// An update to consecutive descriptors.
pub struct Write {
    pub binding: u32,
    pub element: u32,
    pub payload: Payload,
}

pub enum Payload {
    /// `None` is a null descriptor.
    Buffers(Vec<Option<Descriptor>>),
    /// Of an inline uniform block.
    Bytes(Vec<u8>),
}

#[derive(Clone)]
enum Entry {
    Buffer(Descriptor),
    Null,
    Byte(u8),
}

pub struct Set {
    pub layout: SetLayout,
    /// By binding and element. Bindless arrays are large and mostly empty.
    entries: RwLock<BTreeMap<(u32, u32), Entry>>,
}

impl Clone for Set {
    fn clone(&self) -> Self {
        Self { layout: self.layout.clone(), entries: self.entries.read().clone().into() }
    }
}

impl Set {
    pub fn new(layout: SetLayout) -> Self {
        Self { layout, entries: RwLock::default() }
    }

    pub fn write(&self, Write { binding, element, payload }: Write) -> Result {
        match payload {
            Payload::Buffers(buffers) => {
                self.put(binding, element, buffers.into_iter().map(|it| Some(it.map_or(Entry::Null, Entry::Buffer))))
            }
            Payload::Bytes(bytes) => self.put(binding, element, bytes.into_iter().map(|byte| Some(Entry::Byte(byte)))),
        }
    }

    /// Each place is a binding and an element.
    pub fn copy(&self, to: (u32, u32), source: &Self, from: (u32, u32), count: u32) -> Result {
        let entries = source.entries.read();
        let places = source.layout.places(from.0, from.1).take(count as usize);
        let copies: Vec<_> = places.map(|place| entries.get(&place).cloned()).collect();
        drop(entries);
        self.put(to.0, to.1, copies.into_iter())
    }

    fn put(&self, binding: u32, element: u32, new: impl Iterator<Item = Option<Entry>>) -> Result {
        let (mut entries, mut places) = (self.entries.write(), self.layout.places(binding, element));
        for entry in new {
            let outside =
                || Failure::invalid(format_args!("an update of binding {binding} lies outside the set's layout"));
            let place = places.next().ok_or_else(outside)?;
            match entry {
                Some(entry) => entries.insert(place, entry),
                None => entries.remove(&place),
            };
        }
        Ok(())
    }

    /// The memory behind each element of a binding. Elements that are unwritten or freed are left out.
    pub fn buffers(&self, device: &wavelane::Device, binding: u32, offsets: &[u32]) -> Result<Vec<(u32, Memory)>> {
        let Some(slot) = self.layout.slots.get(&binding) else { return Ok(Vec::new()) };
        let offsets = if slot.is_dynamic() { offsets.get(self.layout.dynamic_offsets(Some(binding))..) } else { None };
        let (mut buffers, mut inline) = (Vec::new(), vec![0; if slot.is_inline() { slot.count as usize } else { 0 }]);
        for (&(_, element), entry) in self.entries.read().range((binding, 0)..=(binding, u32::MAX)) {
            match entry {
                Entry::Buffer(Descriptor { buffer, offset, size }) => {
                    let moved = offsets.and_then(|offsets| offsets.get(element as usize)).map_or(0, |&by| by.into());
                    let memory = buffer.clipped(offset.saturating_add(moved), *size).memory();
                    buffers.extend(memory.map(|memory| (element, memory)));
                }
                Entry::Null => buffers.push((element, device.allocate(0, Placement::Device)?)),
                Entry::Byte(byte) => inline.get_mut(element as usize).into_iter().for_each(|place| *place = *byte),
            }
        }
        if slot.is_inline() {
            let memory = device.allocate(inline.len() as u64, Placement::Host)?;
            memory.write(0, &inline)?;
            buffers.push((0, memory));
        }
        Ok(buffers)
    }
}
