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

/// A side or a body, and how deep it is. What it makes is good while it is open.
#[derive(Clone, Copy)]
pub struct Side {
    start: Value,
    depth: u32,
}

#[derive(Clone, Copy)]
struct Entry {
    recipe: Recipe,
    parts: [Operand; 4],
    result: Operand,
    side: Side,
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
    pub(super) fn side(&self) -> Side {
        let depth = self.frames.len() - 1;
        Side { start: self.frames[depth].side, depth: depth as u32 }
    }

    pub(super) fn is_open(&self, side: Side) -> bool {
        self.frames.get(side.depth as usize).is_some_and(|frame| frame.side == side.start)
    }

    pub(super) fn reused(
        &mut self,
        recipe: Recipe,
        words: &[Operand],
        make: impl FnOnce(&mut Self) -> Operand,
    ) -> Operand {
        if self.frames.is_empty() || self.vector_class != Class::Vector {
            return make(self);
        }
        let (side, now) = (self.side(), self.code.insts.len() as u32);
        let parts = std::array::from_fn(|at| words.get(at).copied().unwrap_or_default());
        let hash = words.iter().fold(recipe as u32, |hash, word| word.hashed(hash));
        let slot = (hash >> (32 - ENTRIES.ilog2())) as usize;
        if let Some(entry) = self.reuse.0[slot]
            && (entry.recipe, entry.parts) == (recipe, parts)
            && self.is_open(entry.side)
            && now - entry.last_used <= LONGEST_REACH
        {
            self.reuse.0[slot] = Some(Entry { last_used: now, ..entry });
            return entry.result;
        }
        let result = make(self);
        self.reuse.0[slot] = Some(Entry { recipe, parts, result, side, last_used: now });
        result
    }
}
