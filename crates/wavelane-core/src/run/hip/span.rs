//! A range of memory that HIP has allocated.

use std::sync::Arc;

use super::runtime::{Allocation, Runtime};
use crate::{Error, Placement};

#[derive(Clone)]
pub(crate) struct Span {
    runtime: Arc<Runtime>,
    allocation: Arc<Allocation>,
    offset: usize,
    len: usize,
}

impl Span {
    pub(super) fn allocate(runtime: &Arc<Runtime>, len: usize, placement: Placement) -> Result<Self, Error> {
        Ok(Self { runtime: runtime.clone(), allocation: runtime.allocate(len, placement)?.into(), offset: 0, len })
    }

    pub(super) fn upload(runtime: &Arc<Runtime>, bytes: &[u8]) -> Result<Self, Error> {
        let span = Self::allocate(runtime, bytes.len(), Placement::Device)?;
        span.write(bytes).map(|()| span)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn slice(&self, offset: usize, len: usize) -> Option<Self> {
        (offset.checked_add(len)? <= self.len).then(|| Self { offset: self.offset + offset, len, ..self.clone() })
    }

    pub fn address(&self) -> u64 {
        (self.allocation.address + self.offset) as u64
    }

    pub fn host_pointer(&self) -> Option<*mut u8> {
        self.allocation.host_pointer().map(|first| first.wrapping_add(self.offset))
    }

    pub fn read(&self, bytes: &mut [u8]) -> Result<(), Error> {
        self.runtime.download(self.address(), &mut bytes[..self.len])
    }

    pub fn write(&self, bytes: &[u8]) -> Result<(), Error> {
        self.runtime.upload(self.address(), &bytes[..self.len])
    }

    pub fn fill(&self, word: u32) -> Result<(), Error> {
        self.runtime.fill(self.address(), word, self.len / 4)
    }

    pub fn copy_from(&self, source: &Self) -> Result<(), Error> {
        self.runtime.copy(self.address(), source.address(), self.len.min(source.len))
    }
}

impl std::fmt::Debug for Span {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Span").field("address", &self.address()).field("len", &self.len).finish()
    }
}
