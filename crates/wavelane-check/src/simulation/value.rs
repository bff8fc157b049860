//! One scalar, in every invocation of the workgroup.

use std::rc::Rc;

use super::{Lanes, Taint};

#[derive(Clone, Default)]
pub(crate) struct Value {
    pub words: Words,
    pub taint: Taint,
}

/// A narrower integer is zero-extended. A wider one is followed only while it is the sign extension of its word.
#[derive(Clone)]
pub(crate) enum Words {
    Same(u32),
    /// By lane. What an inactive lane holds means nothing.
    Each(Rc<[u32]>),
}

impl Default for Words {
    fn default() -> Self {
        Self::Same(0)
    }
}

/// Mixes two words into one that looks random.
pub(super) fn hash(a: u32, b: u32) -> u32 {
    let mixed = (a.rotate_left(13) ^ b ^ 0x6a09_e667).wrapping_mul(0x9e37_79b1);
    let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b);
    mixed ^ mixed >> 13
}

impl Value {
    pub fn same(word: u32, taint: Taint) -> Self {
        Self { words: Words::Same(word), taint }
    }

    pub fn from_fn(lanes: usize, taint: Taint, word: impl FnMut(usize) -> u32) -> Self {
        Self { words: Words::Each((0..lanes).map(word).collect()), taint }
    }

    pub fn get(&self, lane: usize) -> u32 {
        match &self.words {
            Words::Same(word) => *word,
            Words::Each(words) => words[lane],
        }
    }

    pub fn uniform(&self) -> Option<u32> {
        if let Words::Same(word) = self.words { Some(word) } else { None }
    }

    /// Whether all invocations would agree for other data too.
    pub fn is_always_uniform(&self) -> bool {
        self.uniform().is_some() && !self.taint.has(Taint::DATA | Taint::STORED)
    }

    /// The taint of telling lanes apart by this value. A hash of nothing but ids does so in a way that the real
    /// operation may never.
    pub fn lane_taint(&self) -> Taint {
        let is_of_ids =
            self.uniform().is_none() && self.taint.has(Taint::HASHED) && !self.taint.has(Taint::DATA | Taint::STORED);
        if is_of_ids { self.taint | Taint::UNFOUNDED } else { self.taint }
    }

    pub fn tainted(mut self, taint: Taint) -> Self {
        self.taint |= taint;
        self
    }

    pub fn map(&self, operation: impl Fn(u32) -> u32) -> Self {
        let words = match &self.words {
            &Words::Same(word) => Words::Same(operation(word)),
            Words::Each(words) => Words::Each(words.iter().map(|&word| operation(word)).collect()),
        };
        Self { words, taint: self.taint }
    }

    pub fn zip(&self, other: &Self, operation: impl Fn(u32, u32) -> u32) -> Self {
        let words = match (&self.words, &other.words) {
            (_, &Words::Same(b)) => self.map(|a| operation(a, b)).words,
            (&Words::Same(a), _) => other.map(|b| operation(a, b)).words,
            (Words::Each(a), Words::Each(b)) => {
                Words::Each(a.iter().zip(b.iter()).map(|(&a, &b)| operation(a, b)).collect())
            }
        };
        Self { words, taint: self.taint | other.taint }
    }

    /// The lanes of `among` whose word passes `test`.
    pub fn lanes(&self, among: &Lanes, test: impl Fn(u32) -> bool) -> Lanes {
        match &self.words {
            &Words::Same(word) if test(word) => *among,
            Words::Same(_) => Lanes::default(),
            Words::Each(words) => Lanes::matching(words, test) & *among,
        }
    }

    /// `yes` where this is not 0, and else `no`.
    pub fn select(&self, yes: &Self, no: &Self) -> Self {
        match &self.words {
            &Words::Same(condition) => if condition != 0 { yes } else { no }.clone().tainted(self.taint),
            Words::Each(conditions) => {
                let word = |lane| if conditions[lane] != 0 { yes.get(lane) } else { no.get(lane) };
                Self::from_fn(conditions.len(), self.taint | yes.taint | no.taint, word)
            }
        }
    }

    /// Takes the words of `new` in `active`, and keeps the others.
    pub fn blend(&mut self, new: &Self, active: &Lanes, lanes: usize) {
        self.taint |= new.taint;
        match &mut self.words {
            Words::Each(words) => {
                let words = Rc::make_mut(words);
                active.iter().for_each(|lane| words[lane] = new.get(lane));
            }
            &mut Words::Same(old) if new.uniform() != Some(old) => {
                *self =
                    Self::from_fn(lanes, self.taint, |lane| if active.contains(lane) { new.get(lane) } else { old });
            }
            Words::Same(_) => {}
        }
    }
}
