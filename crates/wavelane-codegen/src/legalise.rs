//! Makes each instruction one that the target can encode, and gives it the constraints that the target's errata set.
//!
//! A vector instruction reads only so many SGPRs and literals, and not every encoding has room for a literal. The
//! sources that do not fit are copied to registers, and later instructions share a copy that dominates them.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use wavelane_isa::{Flags, Format, Modifiers, Op, ShortOpcode, Type, Wave};

use crate::machine::{BlockId, Class, Code, Dominance, Edges, Flow, Form, Inst, Operand};

/// Past this many instructions, making a copy again costs less than holding its register.
const LONGEST_REACH: usize = 256;

#[derive(Clone, Copy)]
struct SharedCopy {
    value: Operand,
    block: BlockId,
    last_used: usize,
}

#[derive(Default)]
pub struct Legaliser {
    /// By the source, and the class that it was copied to.
    copies: FxHashMap<(Operand, Class), SharedCopy>,
    /// Few kernels need it.
    dominance: Option<Dominance>,
}

impl Legaliser {
    pub fn run(&mut self, code: &mut Code, flow: &Flow, spare: &mut Vec<Inst>) {
        self.copies.clear();
        self.dominance = None;
        code.rewrite(spare, |code, block, insts| {
            let legalise = |code: &mut Code, inst: &Inst| Site { pass: self, code, flow, block }.legalise(*inst);
            code.push_rewritten(insts, |code, inst| !is_plainly_legal(inst, code), legalise);
        });
        code.form = Form::Legal;
    }
}

/// A quick test that most instructions pass.
#[inline(always)]
fn is_plainly_legal(inst: &Inst, code: &Code) -> bool {
    let [a, b, c, _] = inst.srcs;
    match inst.op.format() {
        Format::Valu | Format::Vop3p => {
            let is_vgpr = |source: Operand| matches!(source.class, Class::Vector | Class::None);
            let is_legal_alone = |source: Operand| {
                (source.class == Class::Scalar) | source.is_small_constant() & !inst.op.is(Flags::ZERO_ONLY)
            };
            let [def, carry] = inst.defs;
            let is_word = (def.class == Class::Vector) & (def.words == 1) & (carry.class == Class::None);
            is_word & is_vgpr(c) & (is_vgpr(a) & (is_vgpr(b) | is_legal_alone(b)) | is_vgpr(b) & is_legal_alone(a))
        }
        Format::Sop2 | Format::Sopc => !(a.is_const() && b.is_const()),
        Format::Smem => !code.target.hazards.scalar_replay,
        _ => true,
    }
}

/// The block whose instructions are being pushed.
struct Site<'a> {
    pass: &'a mut Legaliser,
    code: &'a mut Code,
    flow: &'a Flow,
    block: BlockId,
}

impl Site<'_> {
    #[inline]
    fn legalise(&mut self, mut inst: Inst) {
        match inst.op.format() {
            _ if inst.op.is(Flags::READS_M0) => {}
            Format::Valu | Format::Vop3p => {
                self.fit_constant_bus(&mut inst);
                self.avoid_errata(&mut inst);
            }
            Format::Sop2 | Format::Sopc if inst.is_literal(1) && inst.is_literal(0) && inst.srcs[0] != inst.srcs[1] => {
                inst.srcs[0] = self.shared_copy(inst.srcs[0], Class::Scalar, inst.origin);
            }
            Format::Smem => {
                inst.constraints.early[0] = self.code.target.hazards.scalar_replay && inst.defs[0].words > 1
            }
            _ => {}
        }
        self.code.insts.push(inst);
    }

    #[inline]
    fn fit_constant_bus(&mut self, inst: &mut Inst) {
        let mut room = if inst.op.is(Flags::ONE_SCALAR) { 1 } else { self.code.target.constant_bus };
        let mut has_literal = false;
        // Backwards, since a mask comes last and cannot move to a VGPR.
        for at in (0..3).rev() {
            let source = inst.srcs[at];
            match source.class {
                Class::Vector | Class::WholeWave | Class::None => continue,
                _ if inst.is_tied(at) => continue,
                Class::Const | Class::Exec if inst.op.info().srcs[at] == Type::Mask => {
                    inst.srcs[at] = self.copy(source, Class::Scalar, self.code.wave.mask_dwords(), inst.origin);
                }
                Class::Const if !self.code.target.takes_constant(inst.op, at, source.number()) => {
                    inst.srcs[at] = self.in_vgprs(source, inst);
                    continue;
                }
                Class::Const if !inst.is_literal(at) => continue,
                _ if inst.srcs[at + 1..].contains(&source) => continue,
                _ if room == 0 => {
                    inst.srcs[at] = self.in_vgprs(source, inst);
                    continue;
                }
                Class::Const if has_literal || !self.takes_literal(inst, at) => {
                    inst.srcs[at] = self.shared_copy(source, Class::Scalar, inst.origin);
                }
                Class::Const => has_literal = true,
                _ => {}
            }
            room -= 1;
        }
    }

    fn takes_literal(&self, inst: &Inst, at: usize) -> bool {
        let is_short = || match self.code.target.short_opcode(inst.op) {
            _ if inst.mods != Modifiers::NONE || inst.defs[1] != Operand::NONE => false,
            Some(ShortOpcode::Vop1(_)) => true,
            Some(ShortOpcode::Vop2(_)) if inst.srcs[2] == Operand::NONE => {
                inst.srcs[1 - at].is_vector() && (at == 0 || inst.op.swapped().is_some())
            }
            _ => false,
        };
        self.code.target.takes_vop3_literal(inst.op, at) || is_short()
    }

    #[inline]
    fn avoid_errata(&mut self, inst: &mut Inst) {
        let hazards = &self.code.target.hazards;
        // In wave64 a VALU instruction runs in two halves, and the second would read the mask that the first wrote.
        if self.code.wave == Wave::W64 && !inst.op.is(Flags::MATRIX) {
            inst.constraints.early = inst.defs.map(|def| def.class == Class::Scalar);
        }
        match inst.op {
            Op::VMadU64U32 | Op::VMadI64I32 => inst.constraints.early[0] = hazards.mad64_overlap,
            Op::VLshlrevB64 | Op::VLshrrevB64 | Op::VAshrrevI64
                if hazards.shift64_last_vgpr && inst.srcs[0].is_vector() =>
            {
                // A copy frees the amount from any tuple that it lies in.
                inst.srcs[0] = self.copy(inst.srcs[0], inst.defs[0].class, 1, inst.origin);
                inst.constraints.not_last = true;
            }
            _ => {}
        }
    }

    fn in_vgprs(&mut self, source: Operand, user: &Inst) -> Operand {
        // With all lanes on, an ordinary register would lose what the waiting lanes hold in it.
        let class = if user.defs[0].class == Class::WholeWave { Class::WholeWave } else { Class::Vector };
        if class == Class::WholeWave || source == Operand::EXEC {
            return self.copy(source, class, source.words, user.origin);
        }
        self.shared_copy(source, class, user.origin)
    }

    fn copy(&mut self, source: Operand, class: Class, words: u8, origin: u32) -> Operand {
        let copy = self.code.new_value(class, words.into());
        self.code.insts.push(Inst::copy(copy, source).at(origin));
        copy
    }

    fn shared_copy(&mut self, source: Operand, class: Class, origin: u32) -> Operand {
        let (here, now) = (self.block, self.code.insts.len());
        let Legaliser { copies, dominance } = &mut *self.pass;
        let mut dominates =
            |block| dominance.get_or_insert_with(|| Dominance::new(self.code, Edges::Lane)).dominates(block, here);
        let mut reaches = |block| block == here || (self.flow.stays_in_loops_of(block, here) && dominates(block));
        if let Entry::Occupied(mut entry) = copies.entry((source, class))
            && now - entry.get().last_used <= LONGEST_REACH
            && reaches(entry.get().block)
        {
            entry.get_mut().last_used = now;
            return entry.get().value;
        }
        let value = self.copy(source, class, source.words, origin);
        self.pass.copies.insert((source, class), SharedCopy { value, block: here, last_used: now });
        value
    }
}
