//! A kernel's code, decoded once for all launches when each block is first reached.

use std::fmt;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use wavelane_isa::{DecodeError, Decoded};
use wavelane_memory::{Region, View};

use crate::block::Block;
use crate::error::{Cause, Outcome};
use crate::history::Histories;
use crate::loader::{Descriptor, Image};
use crate::step::{Action, Step};

pub(crate) struct Program {
    image: Arc<Image>,
    kernel: Descriptor,
    /// The image as loads see it, if the host had the memory.
    pub region: Option<Region>,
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
        let distance = pc.wrapping_sub(Image::BASE + self.image.code.start as u64);
        usize::try_from(distance / 4).ok().filter(|&slot| distance.is_multiple_of(4) && slot < self.slots.len())
    }

    fn decode(&self, slot: usize) -> Result<Decoded, DecodeError> {
        let (words, _) = self.image.bytes[self.image.code.clone()].as_chunks();
        let words: Vec<u32> = words[slot..].iter().take(3).copied().map(u32::from_le_bytes).collect();
        wavelane_isa::decode(&words, self.kernel.target)
    }

    pub fn instruction(&self, pc: u64) -> Outcome<(Step, Option<Action>)> {
        let Some(slot) = self.slot(pc) else { return left_the_code() };
        let decoded = self.decode(slot).or_else(|error| Cause::IllegalInstruction.trap(error.to_string()))?;
        Step::new(pc, decoded, &self.kernel)
    }

    #[inline]
    pub fn block(&self, pc: u64) -> Outcome<&Block> {
        let Some(slot) = self.slot(pc) else { return left_the_code() };
        self.slots[slot].get().map_or_else(|| self.first_visit(slot, pc), |block| Ok(block))
    }

    #[cold]
    fn first_visit(&self, slot: usize, pc: u64) -> Outcome<&Block> {
        let first = self.instruction(pc)?;
        let build = || Block::new(Some(self.blocks.fetch_add(1, Relaxed)), first, |pc| self.instruction(pc).ok());
        Ok(self.slots[slot].get_or_init(|| Box::new(build())))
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
