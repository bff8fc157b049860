//! Random numbers that favour the edge cases of integer arithmetic.

use fastrand::Rng;

pub struct Random(Rng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Rng::with_seed(seed))
    }

    pub fn bits(&mut self) -> u64 {
        self.0.u64(..)
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        self.0.u32(..limit)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    /// Mostly words at which rules change: small numbers, powers of two, masks and their negations.
    pub fn word(&mut self) -> u32 {
        let power = 1u32 << self.below(32);
        let choices = [self.below(4), self.below(34), 8 * self.below(5), power, power - 1, self.bits() as u32];
        let word = self.pick(&choices);
        self.pick(&[word, word, word, word.wrapping_neg(), word.rotate_left(8), word.rotate_left(16)])
    }

    pub fn pair(&mut self) -> u64 {
        let choices = [u64::from(self.word()) << 32 | u64::from(self.word()), self.word().into(), self.bits()];
        self.pick(&choices)
    }
}
