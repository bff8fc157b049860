//! A descriptor's words, as a wave's SGPRs hold them.

use wavelane_isa::{Operand, Type};

use crate::bugs::Bugs;
use crate::error::{Cause, Outcome};
use crate::registers::Registers;

#[derive(Clone, Copy)]
pub(super) struct Words<const N: usize>(pub [u32; N]);

impl<const N: usize> Words<N> {
    pub fn read(first: u8, registers: &Registers, bugs: &mut Bugs) -> Outcome<Self> {
        let mut words = [0; N];
        for (word, number) in words.iter_mut().zip(first..) {
            *word = bugs.observe(registers.read(Operand::Sgpr(number), Type::B32), "the descriptor")? as u32;
        }
        Ok(Self(words))
    }

    /// The bits from `low` to `high`, both included, of one word.
    pub fn bits(&self, word: usize, low: u32, high: u32) -> u32 {
        self.0[word] << (31 - high) >> (31 - high + low)
    }

    pub fn flag(&self, word: usize, place: u32) -> bool {
        self.bits(word, place, place) == 1
    }
}

pub(super) fn not_modelled<T>(what: &str) -> Outcome<T> {
    Cause::IllegalInstruction.trap(format!("the emulator does not model {what}"))
}

/// Traps for the first of these that a descriptor asks for.
pub(super) fn refuse(features: &[(bool, &str)]) -> Outcome {
    features.iter().find(|(is_asked, _)| *is_asked).map_or(Ok(()), |(_, what)| not_modelled(what))
}
