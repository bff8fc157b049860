//! A vector of bytes, seen as atomic words. Safe Rust could do that only by a copy, which would hold each buffer twice.

#![allow(unsafe_code)]

use std::sync::atomic::AtomicU32;

pub(crate) struct Words {
    /// Nothing touches it until `into_bytes`.
    bytes: Vec<u8>,
    /// All the aligned words inside `bytes`.
    words: *const [AtomicU32],
}

// SAFETY: it owns its bytes, and shares them only as atomics.
unsafe impl Send for Words {}
// SAFETY: as above.
unsafe impl Sync for Words {}

impl Words {
    pub fn new(mut bytes: Vec<u8>) -> Self {
        // SAFETY: any four bytes are a valid `AtomicU32`, and the reverse.
        let words = &raw mut *unsafe { bytes.align_to_mut::<AtomicU32>() }.1;
        Self { bytes, words }
    }

    #[inline]
    pub fn get(&self) -> &[AtomicU32] {
        // SAFETY: the vector lives as long as `self`, and its bytes stay in place when it moves.
        unsafe { &*self.words }
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}
