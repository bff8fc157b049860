//! A device's memory.

use wavelane_memory::View;

use crate::Error;
use crate::run::hip::Span;

/// The most bytes that a copy or a fill holds at once.
const CHUNK: usize = 64 << 10;

/// Where memory lies on a real GPU. The emulator and the interpreter keep both kinds on the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Placement {
    /// In the GPU's own memory.
    Device,
    /// In the host's, with a [pointer](Memory::host_pointer) to it.
    Host,
}

/// A range of an allocation, which lasts as long as any range of it does. A clone shares the bytes.
#[derive(Clone, Debug)]
pub struct Memory(Storage);

#[derive(Clone, Debug)]
enum Storage {
    Emulated(View),
    Hip(Span),
}

impl Memory {
    pub(super) fn emulated(view: View) -> Self {
        Self(Storage::Emulated(view))
    }

    pub(super) fn on_hip(span: Span) -> Self {
        Self(Storage::Hip(span))
    }

    /// The size in bytes.
    pub fn len(&self) -> u64 {
        match &self.0 {
            Storage::Emulated(view) => view.len() as u64,
            Storage::Hip(span) => span.len() as u64,
        }
    }

    /// Whether it has no bytes.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A part of it, if that lies inside. A kernel that is given the part faults outside it.
    pub fn slice(&self, offset: u64, len: u64) -> Option<Self> {
        let (offset, len) = (offset.try_into().ok()?, len.try_into().ok()?);
        match &self.0 {
            Storage::Emulated(view) => view.slice(offset, len).map(Self::emulated),
            Storage::Hip(span) => span.slice(offset, len).map(Self::on_hip),
        }
    }

    fn part(&self, offset: u64, len: usize) -> Result<Storage, Error> {
        let outside = || Error::dispatch(format_args!("{len} bytes at {offset} lie outside memory of {}", self.len()));
        self.slice(offset, len as u64).map(|part| part.0).ok_or_else(outside)
    }

    /// Copies bytes to the host.
    pub fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<(), Error> {
        match self.part(offset, bytes.len())? {
            Storage::Emulated(view) => view.read(0, bytes),
            Storage::Hip(span) => span.read(bytes)?,
        }
        Ok(())
    }

    /// Copies bytes from the host.
    pub fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), Error> {
        match self.part(offset, bytes.len())? {
            Storage::Emulated(view) => view.write(0, bytes),
            Storage::Hip(span) => span.write(bytes)?,
        }
        Ok(())
    }

    /// The offset and the size of each chunk.
    fn chunks(&self) -> impl Iterator<Item = (u64, usize)> {
        (0..self.len()).step_by(CHUNK).map(|offset| (offset, (self.len() - offset).min(CHUNK as u64) as usize))
    }

    /// Repeats a little-endian word over all of it. Its size must be a multiple of 4.
    pub fn fill(&self, word: u32) -> Result<(), Error> {
        if !self.len().is_multiple_of(4) {
            return Err(Error::dispatch(format_args!("cannot fill {} bytes with whole words", self.len())));
        }
        // HIP 6 fills only aligned words.
        if let Storage::Hip(span) = &self.0
            && span.address().is_multiple_of(4)
        {
            return span.fill(word);
        }
        let chunk = word.to_le_bytes().repeat(self.len().min(CHUNK as u64) as usize / 4);
        self.chunks().try_for_each(|(offset, len)| self.write(offset, &chunk[..len]))
    }

    /// Copies all of `source`, which must be of the same size and must not overlap it.
    pub fn copy_from(&self, source: &Self) -> Result<(), Error> {
        if source.len() != self.len() {
            return Err(Error::dispatch(format_args!("cannot copy {} bytes to {}", source.len(), self.len())));
        }
        if let (Storage::Hip(to), Storage::Hip(from)) = (&self.0, &source.0) {
            return to.copy_from(from);
        }
        let mut chunk = vec![0; self.len().min(CHUNK as u64) as usize];
        self.chunks().try_for_each(|(offset, len)| {
            source.read(offset, &mut chunk[..len])?;
            self.write(offset, &chunk[..len])
        })
    }

    /// Its first byte, if the host can reach it. An allocation starts at a multiple of 64. The pointer is valid while
    /// the memory lasts, for bytes that no running kernel writes.
    pub fn host_pointer(&self) -> Option<*mut u8> {
        match &self.0 {
            Storage::Emulated(view) => Some(view.as_ptr()),
            Storage::Hip(span) => span.host_pointer(),
        }
    }

    /// Where it lies. Memory of one device shares bytes only if these overlap.
    pub(super) fn extent(&self) -> std::ops::Range<u64> {
        let start = match &self.0 {
            Storage::Emulated(view) => view.as_ptr().addr() as u64,
            Storage::Hip(span) => span.address(),
        };
        start..start + self.len()
    }

    pub(super) fn view(&self) -> Result<&View, Error> {
        match &self.0 {
            Storage::Emulated(view) => Ok(view),
            Storage::Hip(_) => Err(Error::dispatch("memory on a GPU was given to the emulator or the interpreter")),
        }
    }

    pub(super) fn span(&self) -> Result<&Span, Error> {
        match &self.0 {
            Storage::Hip(span) => Ok(span),
            Storage::Emulated(_) => {
                Err(Error::dispatch("memory of the emulator or the interpreter was given to a GPU"))
            }
        }
    }
}
