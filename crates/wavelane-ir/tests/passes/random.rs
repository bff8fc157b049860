//! A small generator whose sequence depends only on its seed.

pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        (self.bits() % u64::from(limit)) as u32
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
