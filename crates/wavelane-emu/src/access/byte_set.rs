//! A set of the host's addresses, whose cost follows what is in it.

use std::ops::Range;

use foldhash::HashMap;

use crate::error::{Cause, Outcome};
use crate::registers::low_bits;

/// A bit for each of 4,096 bytes.
type Page = [u64; PAGE_WORDS];
const PAGE_WORDS: usize = 64;

#[derive(Default)]
pub(crate) struct ByteSet {
    /// Each page's index in `pages`, by its number.
    indices: HashMap<usize, usize>,
    pages: Vec<Page>,
    /// The entry of `indices` that was written last.
    recent: Option<(usize, usize)>,
}

/// The numbers of the 64-bit words that cover a range, each with the range's bits in it.
#[inline]
fn words(Range { start, end }: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    (start / 64..end.div_ceil(64)).map(move |word| {
        let below = |at: usize| low_bits(at.saturating_sub(64 * word).min(64) as u32);
        (word, below(end) & !below(start))
    })
}

impl ByteSet {
    #[inline]
    fn page(&mut self, number: usize) -> Outcome<&mut Page> {
        let index = match self.recent {
            Some((recent, index)) if recent == number => index,
            _ => self.find_or_add(number)?,
        };
        Ok(&mut self.pages[index])
    }

    fn find_or_add(&mut self, number: usize) -> Outcome<usize> {
        if self.pages.try_reserve(1).is_err() || self.indices.try_reserve(1).is_err() {
            return Cause::OutOfMemory.trap("cannot follow the kernel's stores: out of memory");
        }
        let index = *self.indices.entry(number).or_insert_with(|| {
            self.pages.push([0; PAGE_WORDS]);
            self.pages.len() - 1
        });
        self.recent = Some((number, index));
        Ok(index)
    }

    #[inline]
    pub fn insert(&mut self, range: Range<usize>) -> Outcome {
        for (word, bits) in words(range) {
            self.page(word / PAGE_WORDS)?[word % PAGE_WORDS] |= bits;
        }
        Ok(())
    }

    pub fn absorb(&mut self, other: Self) -> Outcome {
        if self.pages.is_empty() {
            *self = other;
            return Ok(());
        }
        for (&number, &index) in &other.indices {
            self.page(number)?.iter_mut().zip(other.pages[index]).for_each(|(word, bits)| *word |= bits);
        }
        Ok(())
    }

    #[inline]
    pub fn intersects(&self, range: Range<usize>) -> bool {
        !self.pages.is_empty()
            && words(range).any(|(word, bits)| {
                self.indices
                    .get(&(word / PAGE_WORDS))
                    .is_some_and(|&index| self.pages[index][word % PAGE_WORDS] & bits != 0)
            })
    }
}
