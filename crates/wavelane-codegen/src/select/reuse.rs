//! A small table of recent copies, tuples and addresses, so that neighbouring users share them.

use wavelane_ir::Value;

use super::Selector;
use crate::machine::{Class, Operand};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Recipe {
    InSgprs,
    InVgprs,
    Sum,
    WideSum,
}

#[derive(Clone, Copy)]
struct Entry {
    recipe: Recipe,
    parts: [Operand; 4],
    result: Operand,
    /// The side or body that made it, and how deep that is. It is good while that is open.
    side: Value,
    depth: u32,
    last_used: u32,
}

const ENTRIES: usize = 64;
/// Past this many instructions, making a value again costs less than holding its register.
const LONGEST_REACH: u32 = 256;

pub struct Reuse(Box<[Option<Entry>; ENTRIES]>);

impl Default for Reuse {
    fn default() -> Self {
        Self(Box::new([None; _]))
    }
}

impl Reuse {
    pub fn clear(&mut self) {
        self.0.fill(None);
    }
}

impl Selector<'_> {
    pub(super) fn reused(
        &mut self,
        recipe: Recipe,
        words: &[Operand],
        make: impl FnOnce(&mut Self) -> Operand,
    ) -> Operand {
        let Some(frame) = self.frames.last().filter(|_| self.vector_class == Class::Vector) else { return make(self) };
        let (side, depth, now) = (frame.side, self.frames.len() as u32 - 1, self.code.insts.len() as u32);
        let parts = std::array::from_fn(|at| words.get(at).copied().unwrap_or_default());
        let hash = words.iter().fold(recipe as u32, |hash, word| word.hashed(hash));
        let slot = (hash >> (32 - ENTRIES.ilog2())) as usize;
        if let Some(entry) = &mut self.reuse.0[slot]
            && (entry.recipe, entry.parts) == (recipe, parts)
            && self.frames.get(entry.depth as usize).is_some_and(|frame| frame.side == entry.side)
            && now - entry.last_used <= LONGEST_REACH
        {
            entry.last_used = now;
            return entry.result;
        }
        let result = make(self);
        self.reuse.0[slot] = Some(Entry { recipe, parts, result, side, depth, last_used: now });
        result
    }
}
