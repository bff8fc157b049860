//! A kernel's code, decoded once for all launches when each block is first reached.

use std::fmt;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use wavelane_isa::{DecodeError, Decoded, Words};
use wavelane_memory::{Region, View};

use crate::block::Block;
use crate::error::{Cause, Outcome};
use crate::history::Histories;
use crate::loader::{Descriptor, Image};
use crate::mode::Mode;
use crate::step::{Action, Step};

pub(crate) struct Program {
    image: Arc<Image>,
    kernel: Descriptor,
    /// The image as loads see it, if the host had the memory.
    pub region: Option<Region>,
    /// The address of the code.
    start: u64,
    /// For each dword of the code, the block that starts there.
    slots: Box<[OnceLock<Box<Block>>]>,
    blocks: AtomicUsize,
    pub histories: Histories,
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").finish_non_exhaustive()
    }
}

impl Program {
    pub fn new(image: Arc<Image>, kernel: Descriptor) -> Self {
        let region = |view| Region { name: "the code object".into(), address: Image::BASE, view };
        let slots = (0..image.code.len() / 4).map(|_| OnceLock::new()).collect();
        Self {
            start: Image::BASE + image.code.start as u64,
            region: View::copy_of(&image.bytes).map(region),
            histories: Histories::new(&kernel),
            blocks: AtomicUsize::new(0),
            image,
            kernel,
            slots,
        }
    }

    #[inline]
    fn slot(&self, pc: u64) -> Option<usize> {
        let distance = pc.wrapping_sub(self.start);
        usize::try_from(distance / 4).ok().filter(|&slot| distance.is_multiple_of(4) && slot < self.slots.len())
    }

    fn decode(&self, slot: usize) -> Result<Decoded, DecodeError> {
        let (words, _) = self.image.bytes[self.image.code.clone()].as_chunks();
        let words: Vec<u32> = words[slot..].iter().take(Words::MAX).copied().map(u32::from_le_bytes).collect();
        wavelane_isa::decode(&words, self.kernel.target)
    }

    pub fn instruction(&self, pc: u64, mode: Mode) -> Outcome<(Step, Vec<Action>)> {
        let Some(slot) = self.slot(pc) else { return left_the_code() };
        let decoded = self.decode(slot).or_else(|error| Cause::IllegalInstruction.trap(error.to_string()))?;
        Step::new(pc, decoded, &self.kernel, mode)
    }

    #[inline(always)]
    pub fn block(&self, pc: u64, mode: Mode) -> Outcome<&Block> {
        match self.slot(pc).and_then(|slot| self.slots[slot].get()) {
            Some(block) if block.mode.acts_as(mode) => Ok(block),
            _ => self.find_or_build(pc, mode),
        }
    }

    #[cold]
    fn find_or_build(&self, pc: u64, mode: Mode) -> Outcome<&Block> {
        let Some(mut link) = self.slot(pc).map(|slot| &self.slots[slot]) else { return left_the_code() };
        loop {
            match link.get() {
                Some(block) if block.mode.acts_as(mode) => return Ok(block),
                Some(block) => link = &block.variant,
                None => {
                    let (first, next) = (self.instruction(pc, mode)?, |pc| self.instruction(pc, mode).ok());
                    link.get_or_init(|| {
                        Box::new(Block::new(Some(self.blocks.fetch_add(1, Relaxed)), mode, first, next))
                    });
                }
            }
        }
    }

    pub fn offset(&self, pc: u64) -> i64 {
        pc.wrapping_sub(self.kernel.entry) as i64
    }

    pub fn text(&self, pc: u64) -> String {
        let decoded = self.slot(pc).and_then(|slot| self.decode(slot).ok());
        decoded.map_or("?".into(), |decoded| decoded.display(self.kernel.target, self.kernel.wave).to_string())
    }
}

fn left_the_code<T>() -> Outcome<T> {
    Cause::OutOfRange.trap("the program counter has left the code")
}
