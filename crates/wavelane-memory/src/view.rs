//! Bytes that threads share.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use crate::WideLock;
use crate::words::Words;

/// The alignment of an allocation's first byte on the host.
const ALIGNMENT: usize = 64;
/// Room to round both ends of some bytes to whole words.
const SLACK: usize = 6;

/// A range of bytes in an allocation, which lives as long as any view of it.
///
/// The bytes are held in atomic words, so a kernel that races gives arbitrary values, and never undefined behaviour on
/// the host. Accesses are relaxed: callers order them. A method panics on a range outside the view.
#[derive(Clone)]
pub struct View {
    words: Arc<Words>,
    /// In bytes from the first word.
    start: usize,
    len: usize,
}

impl View {
    /// A new allocation, if the host has the memory. The system backs only the pages that are touched.
    pub fn zeroed(len: usize) -> Option<Self> {
        let words = Words::new(bytemuck::try_zeroed_vec(len.checked_add(ALIGNMENT + SLACK)?).ok()?);
        let start = words.get().as_ptr().addr().wrapping_neg() % ALIGNMENT;
        Some(Self { words: Arc::new(words), start, len })
    }

    /// Takes the bytes without a copy, or leaves them if the host has no memory. [`Self::into_vec`] gives them back.
    pub fn take(bytes: &mut Vec<u8>) -> Option<Self> {
        let len = bytes.len();
        bytes.try_reserve_exact(SLACK).ok()?;
        bytes.resize(len + SLACK, 0);
        let skew = bytes.as_ptr().addr().wrapping_neg() % 4;
        if skew != 0 {
            bytes.rotate_right(skew);
        }
        Some(Self { words: Arc::new(Words::new(std::mem::take(bytes))), start: 0, len })
    }

    /// The bytes, with no copy if this is the last view of them.
    pub fn into_vec(self) -> Vec<u8> {
        let (first, Self { words, start, len }) = (self.as_ptr().addr(), self);
        match Arc::try_unwrap(words) {
            Ok(words) => {
                let mut bytes = words.into_bytes();
                bytes.drain(..first - bytes.as_ptr().addr());
                bytes.truncate(len);
                bytes
            }
            Err(words) => Self { words, start, len }.to_vec(),
        }
    }

    /// A new allocation that holds a copy of `bytes`.
    pub fn copy_of(bytes: &[u8]) -> Option<Self> {
        Self::zeroed(bytes.len()).inspect(|view| view.write(0, bytes))
    }

    /// The size in bytes.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// A part of this view, if it lies inside.
    pub fn slice(&self, offset: usize, len: usize) -> Option<Self> {
        (offset.checked_add(len)? <= self.len).then(|| Self { start: self.start + offset, len, ..self.clone() })
    }

    /// The whole allocation, with little-endian bytes in each word. The view begins at byte [`Self::start`] of it.
    #[inline]
    pub fn words(&self) -> &[AtomicU32] {
        self.words.get()
    }

    /// See [`Self::words`].
    #[inline]
    pub fn start(&self) -> usize {
        self.start
    }

    /// Equal for views of the same allocation, and for no other live ones.
    #[inline]
    pub fn allocation(&self) -> usize {
        self.words().as_ptr().addr()
    }

    /// The first byte, for a host that maps the memory.
    #[inline]
    pub fn as_ptr(&self) -> *mut u8 {
        self.words().as_ptr().cast::<u8>().cast_mut().wrapping_add(self.start)
    }

    /// Splits an access into the bytes before its first whole word, and the index of that word.
    #[inline]
    fn head(&self, offset: usize, len: usize) -> (usize, usize) {
        assert!(offset <= self.len && len <= self.len - offset, "an access outside a view");
        let at = self.start + offset;
        ((at.wrapping_neg() % 4).min(len), at.div_ceil(4))
    }

    #[inline]
    pub fn read(&self, offset: usize, bytes: &mut [u8]) {
        let (head, first) = self.head(offset, bytes.len());
        let (head, rest) = bytes.split_at_mut(head);
        let (whole, tail) = rest.as_chunks_mut::<4>();
        self.read_part(self.start + offset, head);
        for (bytes, word) in whole.iter_mut().zip(&self.words()[first..]) {
            *bytes = word.load(Relaxed).to_le_bytes();
        }
        self.read_part((first + whole.len()) * 4, tail);
    }

    #[inline]
    pub fn write(&self, offset: usize, bytes: &[u8]) {
        let (head, first) = self.head(offset, bytes.len());
        let (head, rest) = bytes.split_at(head);
        let (whole, tail) = rest.as_chunks::<4>();
        self.write_part(self.start + offset, head);
        for (bytes, word) in whole.iter().zip(&self.words()[first..]) {
            word.store(u32::from_le_bytes(*bytes), Relaxed);
        }
        self.write_part((first + whole.len()) * 4, tail);
    }

    #[inline]
    fn read_part(&self, at: usize, bytes: &mut [u8]) {
        if !bytes.is_empty() {
            bytes.copy_from_slice(&self.words()[at / 4].load(Relaxed).to_le_bytes()[at % 4..][..bytes.len()]);
        }
    }

    /// Another thread may be writing the rest of the word.
    #[inline]
    fn write_part(&self, at: usize, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.words()[at / 4].update(Relaxed, Relaxed, |word| {
                let mut word = word.to_le_bytes();
                word[at % 4..][..bytes.len()].copy_from_slice(bytes);
                u32::from_le_bytes(word)
            });
        }
    }

    /// Replaces `N` bytes in one atomic, sequentially consistent step, and gives the old ones.
    ///
    /// If they span words, the step is atomic only towards those who hold the [`WideLock`], as other such steps do.
    pub fn update<const N: usize>(&self, offset: usize, change: impl Fn([u8; N]) -> [u8; N]) -> [u8; N] {
        self.head(offset, N);
        let at = self.start + offset;
        if at % 4 + N > 4 {
            let (_guard, mut old) = (WideLock::new(self.allocation() + at), [0; N]);
            self.read(offset, &mut old);
            let new = change(old);
            if new != old {
                self.write(offset, &new);
            }
            return old;
        }
        let part = |word: u32| std::array::from_fn(|byte| word.to_le_bytes()[at % 4 + byte]);
        part(self.words()[at / 4].update(SeqCst, SeqCst, |word| {
            let mut bytes = word.to_le_bytes();
            bytes[at % 4..][..N].copy_from_slice(&change(part(word)));
            u32::from_le_bytes(bytes)
        }))
    }

    pub fn to_vec(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.len];
        self.read(0, &mut bytes);
        bytes
    }
}

impl std::fmt::Debug for View {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("View").field("at", &self.as_ptr()).field("len", &self.len).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_range_is_written_and_read_alone() {
        for (offset, len) in (0..9).flat_map(|offset| (0..12).map(move |len| (offset, len))) {
            let (whole, mut expected) = (View::copy_of(&[0xEE; 20]).unwrap(), vec![0xEE; 20]);
            let (part, bytes) = (whole.slice(offset, len).unwrap(), Vec::from_iter(0..len as u8));
            part.write(0, &bytes);
            expected[offset..][..len].copy_from_slice(&bytes);
            assert_eq!((part.to_vec(), whole.to_vec()), (bytes, expected));
        }
    }

    #[test]
    fn taken_bytes_come_back_changed_in_place() {
        for len in 0..9 {
            let view = View::take(&mut Vec::from_iter(0..len)).unwrap();
            let (first, doubled) =
                (view.as_ptr().cast_const(), Vec::from_iter(view.to_vec().iter().map(|byte| 2 * byte)));
            view.write(0, &doubled);
            assert_eq!(view.clone().into_vec(), doubled);
            let bytes = view.into_vec();
            assert_eq!((bytes.as_ptr(), bytes), (first, Vec::from_iter((0..len).map(|byte| 2 * byte))));
        }
    }

    #[test]
    fn sizes_that_cannot_be_had_are_refused() {
        assert!(View::zeroed(usize::MAX).is_none() && View::zeroed(1 << 62).is_none());
        assert!(View::zeroed(8).unwrap().slice(4, 5).is_none());
    }
}
