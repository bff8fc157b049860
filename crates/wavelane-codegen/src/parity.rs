//! Which VGPRs must be even and which odd, for pairs of instructions to issue as one VOPD.
//!
//! The halves of a pair need results of opposite parity, and likewise first sources and second sources. The scheduler
//! makes only pairs whose needs can all be met at once, and the allocator then meets them.

use index_vec::IndexVec;
use wavelane_isa::{Modifiers, Op};

use crate::machine::{Class, Inst, Kind, Operand, Reg};

/// An instruction as half of a pair.
#[derive(Clone, Copy)]
pub struct Half {
    result: Reg,
    /// The VGPRs in the places of the first two sources.
    sources: [Option<Reg>; 2],
    addend: Option<Reg>,
    /// The result takes the addend's register, as in `v_fmac`.
    accumulates: bool,
    commutes: bool,
    /// It can be the first half.
    pub leads: bool,
    literal: Option<Operand>,
}

impl Half {
    /// Whether `of` is worth a call.
    #[inline]
    pub fn is_possible(inst: &Inst) -> bool {
        inst.defs[0].class == Class::Vector
            && (inst.op == Op::VFmaF32 || inst.op.dual_opcode().is_some() || inst.kind == Kind::Copy)
    }

    /// `is_last_use` says whether the instruction is the last to read a register.
    #[inline]
    pub fn of(inst: &Inst, is_last_use: impl FnOnce(Reg) -> bool) -> Option<Self> {
        let vgpr = |source: Operand| (source.class == Class::Vector).then(|| source.reg());
        let op = if inst.kind == Kind::Copy { Op::VMovB32 } else { inst.op };
        let (mut sources, addend) = ([vgpr(inst.srcs[0]), vgpr(inst.srcs[1])], vgpr(inst.srcs[2]));
        let (mut literal, mut scalars) = (None, 0);
        for (at, &source) in inst.srcs[..3].iter().enumerate() {
            match source.class {
                Class::Vector | Class::None => continue,
                Class::Const if !(Inst { op, ..*inst }).is_literal(at) => continue,
                Class::Const => literal = Some(source),
                _ => {}
            }
            scalars += 1;
        }
        let commutes = op.swapped().is_some();
        if commutes && sources[1].is_none() {
            sources.swap(0, 1);
        }
        let accumulates = addend.is_some_and(is_last_use);
        let has_form = match op {
            // A copy between VGPRs mostly vanishes.
            Op::VMovB32 => sources[0].is_none(),
            Op::VCndmaskB32 => false,
            // As `v_fmamk`.
            Op::VFmaF32 if !accumulates && addend.is_some() => {
                sources = [sources[1], None];
                literal.is_some()
            }
            Op::VFmaF32 => sources[1].is_some() && (accumulates || literal == Some(inst.srcs[2])),
            _ => sources[1].is_some(),
        };
        let (result, leads) = (inst.defs[0].reg(), op == Op::VFmaF32 || op.leads_dual());
        let commutes = commutes && sources[0].is_some() && sources[1].is_some();
        let is_plain = scalars <= 1 && inst.defs[0].words == 1 && inst.mods == Modifiers::NONE;
        (has_form && is_plain).then_some(Self { result, sources, addend, accumulates, commutes, leads, literal })
    }
}

/// A register, and whether the one in question has the other parity.
pub type Relative = (Reg, bool);

#[derive(Clone, Copy)]
struct Link {
    parent: Reg,
    differs: bool,
    rank: u8,
}

/// A union-find structure whose edges say "same parity" or "other parity".
#[derive(Default)]
pub struct Parities {
    links: IndexVec<Reg, Link>,
    /// The roots that the attempt under way has put under others.
    joined: Vec<Reg>,
}

impl Parities {
    pub fn reset(&mut self, registers: usize) {
        self.links.clear();
        self.links.extend((0..registers).map(|reg| Link { parent: Reg::new(reg), differs: false, rank: 0 }));
    }

    /// The register that stands for all whose parities depend on this one's, unless there are none.
    #[inline]
    pub fn root(&self, reg: Reg) -> Option<Relative> {
        (self.links[reg].parent != reg || self.links[reg].rank > 0).then(|| self.find((reg, false)))
    }

    #[inline]
    fn find(&self, (mut reg, mut differs): Relative) -> Relative {
        while self.links[reg].parent != reg {
            (reg, differs) = (self.links[reg].parent, differs ^ self.links[reg].differs);
        }
        (reg, differs)
    }

    /// Fails, and changes nothing, if the opposite is already required.
    #[inline]
    pub fn require(&mut self, a: Relative, b: Relative, differ: bool) -> bool {
        let ((a, a_differs), (b, b_differs)) = (self.find(a), self.find(b));
        let differs = a_differs ^ b_differs ^ differ;
        if a == b {
            return !differs;
        }
        let (parent, child) = if self.links[a].rank >= self.links[b].rank { (a, b) } else { (b, a) };
        self.links[parent].rank += u8::from(self.links[a].rank == self.links[b].rank);
        (self.links[child].parent, self.links[child].differs) = (parent, differs);
        self.joined.push(child);
        true
    }

    /// Requires all that a pair needs, or else nothing. `relative` relates a register to the first of its tuple.
    #[inline]
    pub fn pair(&mut self, a: &Half, b: &Half, relative: impl Fn(Reg) -> Relative) -> bool {
        let share = |a: Option<Operand>, b: Option<Operand>| a.is_none() || b.is_none() || a == b;
        if !(a.leads || b.leads) || !share(a.literal, b.literal) {
            return false;
        }
        let swapped = |[first, second]: [Option<Reg>; 2]| [second, first];
        let other_way = match (a.commutes, b.commutes) {
            (_, true) => Some((a.sources, swapped(b.sources))),
            (true, _) => Some((swapped(a.sources), b.sources)),
            _ => None,
        };
        [(a.sources, b.sources)].into_iter().chain(other_way).any(|(first, second)| {
            self.joined.clear();
            let mut require = |x: Option<Reg>, y: Option<Reg>, differ| {
                x.zip(y).is_none_or(|(x, y)| self.require(relative(x), relative(y), differ))
            };
            let is_met = require(first[0], second[0], true)
                && require(first[1], second[1], true)
                && require(a.addend, b.addend, true)
                && require(Some(a.result), Some(b.result), true)
                && [a, b].iter().all(|half| !half.accumulates || require(half.addend, Some(half.result), false));
            if !is_met {
                self.joined
                    .iter()
                    .for_each(|&child| (self.links[child].parent, self.links[child].differs) = (child, false));
            }
            is_met
        })
    }
}
