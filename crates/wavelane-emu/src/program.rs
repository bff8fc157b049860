//! A kernel's code, decoded when each instruction is first reached, with its execution counts.

use wavelane_isa::{DecodeError, Decoded};

use crate::error::{Cause, Outcome};
use crate::loader::{Descriptor, Image};
use crate::profile::Site;
use crate::step::Step;

pub(crate) struct Program<'a> {
    image: &'a Image,
    kernel: &'a Descriptor,
    /// For each dword of the code, 1 more than the index of the instruction that starts there, or 0.
    slots: Vec<u32>,
    instructions: Vec<(Step, Site)>,
}

impl<'a> Program<'a> {
    pub fn new(image: &'a Image, kernel: &'a Descriptor) -> Self {
        Self { image, kernel, slots: vec![0; image.code.len() / 4], instructions: Vec::new() }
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
    pub fn fetch(&mut self, pc: u64) -> Outcome<&mut (Step, Site)> {
        let Some(slot) = self.slot(pc) else { return Cause::OutOfRange.trap("the program counter has left the code") };
        if self.slots[slot] == 0 {
            let decoded = self.decode(slot).or_else(|error| Cause::IllegalInstruction.trap(error.to_string()))?;
            let step = Step::new(decoded, self.kernel)?;
            let site =
                Site { offset: self.offset(pc), class: step.class, executions: 0, active_lanes: 0, idle_lanes: 0 };
            self.instructions.push((step, site));
            self.slots[slot] = self.instructions.len() as u32;
        }
        Ok(&mut self.instructions[self.slots[slot] as usize - 1])
    }

    pub fn offset(&self, pc: u64) -> i64 {
        pc.wrapping_sub(self.kernel.entry) as i64
    }

    pub fn text(&self, pc: u64) -> String {
        let decoded = self.slot(pc).and_then(|slot| self.decode(slot).ok());
        decoded.map_or("?".into(), |decoded| decoded.display(self.kernel.target, self.kernel.wave).to_string())
    }

    pub fn into_sites(self) -> Vec<Site> {
        self.slots.iter().filter(|&&slot| slot != 0).map(|&slot| self.instructions[slot as usize - 1].1).collect()
    }
}
