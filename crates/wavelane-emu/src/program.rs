//! A kernel's code, decoded once for all launches when each instruction is first reached.

use std::fmt;
use std::sync::{Arc, OnceLock};

use wavelane_isa::{DecodeError, Decoded};
use wavelane_memory::{Region, View};

use crate::error::{Cause, Outcome};
use crate::loader::{Descriptor, Image};
use crate::step::Step;

pub(crate) struct Program {
    image: Arc<Image>,
    kernel: Descriptor,
    /// The image as loads see it, if the host had the memory.
    pub region: Option<Region>,
    /// For each dword of the code, the instruction that starts there.
    slots: Box<[OnceLock<Box<Step>>]>,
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
        Self { region: View::copy_of(&image.bytes).map(region), image, kernel, slots }
    }

    fn slot(&self, pc: u64) -> Option<usize> {
        let distance = pc.wrapping_sub(Image::BASE + self.image.code.start as u64);
        usize::try_from(distance / 4).ok().filter(|&slot| distance.is_multiple_of(4) && slot < self.slots.len())
    }

    fn decode(&self, slot: usize) -> Result<Decoded, DecodeError> {
        let (words, _) = self.image.bytes[self.image.code.clone()].as_chunks();
        let words: Vec<u32> = words[slot..].iter().take(3).copied().map(u32::from_le_bytes).collect();
        wavelane_isa::decode(&words, self.kernel.target)
    }

    #[inline]
    pub fn fetch(&self, pc: u64) -> Outcome<(usize, &Step)> {
        let Some(slot) = self.slot(pc) else { return Cause::OutOfRange.trap("the program counter has left the code") };
        if let Some(step) = self.slots[slot].get() {
            return Ok((slot, step));
        }
        let decoded = self.decode(slot).or_else(|error| Cause::IllegalInstruction.trap(error.to_string()))?;
        let step = Box::new(Step::new(decoded, &self.kernel)?);
        Ok((slot, self.slots[slot].get_or_init(|| step)))
    }

    pub fn offset(&self, pc: u64) -> i64 {
        pc.wrapping_sub(self.kernel.entry) as i64
    }

    pub fn text(&self, pc: u64) -> String {
        let decoded = self.slot(pc).and_then(|slot| self.decode(slot).ok());
        decoded.map_or("?".into(), |decoded| decoded.display(self.kernel.target, self.kernel.wave).to_string())
    }
}
