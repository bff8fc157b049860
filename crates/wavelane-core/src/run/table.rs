//! The table through which a kernel finds the elements of an array of buffers, images or samplers.

use std::ops::Range;

use wavelane_memory::{Region, View};

use crate::{Binding, Error};

pub(crate) struct Table {
    array: Binding,
    entry_bytes: usize,
    /// An element that is left out has zeros, which make a null descriptor.
    pub bytes: Vec<u8>,
    /// The runs of elements that are there.
    runs: Vec<Range<usize>>,
}

impl Table {
    pub fn new(array: Binding, entry_bytes: usize) -> Self {
        Self { array, entry_bytes, bytes: Vec::new(), runs: Vec::new() }
    }

    pub fn push(&mut self, entry: Option<&[u8]>) {
        let element = self.bytes.len() / self.entry_bytes;
        if let Some(entry) = entry {
            self.bytes.extend(entry);
            let start = self.runs.pop_if(|run| run.end == element).map_or(element, |run| run.start);
            self.runs.push(start..element + 1);
        }
        self.bytes.resize((element + 1) * self.entry_bytes, 0);
    }

    /// What a fault calls it.
    pub fn name(&self) -> String {
        format!("the table of binding {}", self.array)
    }

    pub fn view(&self) -> Result<View, Error> {
        self.copy(&self.bytes)
    }

    /// A region for each run, so that a kernel that reads an element which was left out faults.
    pub fn regions(&self, address: u64) -> impl Iterator<Item = Result<Region, Error>> {
        self.runs.iter().map(move |run| {
            let bytes = run.start * self.entry_bytes..run.end * self.entry_bytes;
            let first = Binding { element: run.start as u32, ..self.array };
            let name = format!("the table of what is bound from binding {first} on");
            let address = address + bytes.start as u64;
            Ok(Region { name: name.into(), address, view: self.copy(&self.bytes[bytes])? })
        })
    }

    fn copy(&self, bytes: &[u8]) -> Result<View, Error> {
        View::copy_of(bytes).ok_or_else(|| Error::dispatch(format_args!("cannot copy {}: out of memory", self.name())))
    }
}
