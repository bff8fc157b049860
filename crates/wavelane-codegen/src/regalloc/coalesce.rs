//! Merges the two sides of each copy, with the chains that they lie in, wherever their lifetimes allow.

use std::cmp::Reverse;

use super::liveness::Move;
use super::webs::{NONE, Webs, shifted};
use crate::machine::Code;

/// Longer chains would be hard to place in a register file with holes.
const LONGEST_CHAIN: usize = 16;

pub fn run(code: &Code, copies: &mut [Move], webs: &mut Webs) {
    copies.sort_by_key(|copy| Reverse(copy.loop_depth));
    for copy in copies {
        let inst = &code.insts[copy.at as usize];
        let (to, from) = (webs.root(inst.defs[0].value), webs.root(inst.srcs[0].value));
        if to != from {
            try_merge(webs, to, from);
        }
    }
}

/// A chain, laid along an axis on which the web to merge is at `LONGEST_CHAIN`.
struct Placed {
    webs: [u32; 2 * LONGEST_CHAIN],
    start: usize,
    end: usize,
    /// Those of the register at the axis's origin.
    residues: u8,
    fixed: Option<u8>,
}

impl Placed {
    fn new(webs: &Webs, web: u32) -> Self {
        let lowest = webs.lowest(web);
        let start = LONGEST_CHAIN - webs.chain(lowest).take_while(|&member| member != web).count();
        let residues = shifted(webs.web(lowest).residues, (start as u32).wrapping_neg());
        let mut placed = Self { webs: [NONE; _], start, end: start, residues, fixed: webs.web(web).fixed };
        for member in webs.chain(lowest) {
            placed.webs[placed.end] = member;
            placed.end += 1;
        }
        placed
    }

    /// A launch register cannot move, so its chain must not grow or ask for another place.
    fn admits(&self, other: &Placed) -> bool {
        self.fixed.is_none_or(|fixed| {
            let inside = self.start <= other.start && other.end <= self.end;
            inside && other.fixed.is_none() && other.residues >> (fixed % 4) & 1 == 1
        })
    }
}

fn try_merge(webs: &mut Webs, a: u32, b: u32) {
    if webs.overlap(a, b) || webs.lowest(a) == webs.lowest(b) {
        return;
    }
    let (a, b) = (Placed::new(webs, a), Placed::new(webs, b));
    let (start, end) = (a.start.min(b.start), a.end.max(b.end));
    let residues = a.residues & b.residues;
    if residues == 0 || end - start > LONGEST_CHAIN || !a.admits(&b) || !b.admits(&a) {
        return;
    }
    let mut shared = a.start.max(b.start)..a.end.min(b.end);
    if shared.any(|at| at != LONGEST_CHAIN && webs.overlap(a.webs[at], b.webs[at])) {
        return;
    }
    let mut below = NONE;
    for at in start..end {
        let web = match (a.webs[at], b.webs[at]) {
            (NONE, only) | (only, NONE) => only,
            (a, b) => webs.unite(a, b),
        };
        (webs.web_mut(web).below, webs.web_mut(web).above) = (below, NONE);
        if below == NONE {
            webs.web_mut(web).residues = shifted(residues, at as u32);
        } else {
            webs.web_mut(below).above = web;
        }
        below = web;
    }
}
