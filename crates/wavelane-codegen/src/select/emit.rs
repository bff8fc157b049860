//! Appends ALU instructions, moving into registers whatever an encoding has no room for.

use wavelane_isa::{Flags, Modifiers, Op, ShortOpcode, Type, is_inline};

use super::Selector;
use crate::machine::{Class, Inst, Operand};

/// A 64-bit operand is only ever given a constant that is inline.
#[inline]
fn is_literal(operand: Operand, ty: Type) -> bool {
    operand.is_const() && !matches!(ty, Type::B64 | Type::F64) && !is_inline(operand.value.into(), ty)
}

impl Selector<'_> {
    #[inline]
    pub(super) fn push(&mut self, inst: Inst) {
        if inst.op.is(Flags::WRITES_SCC) {
            self.scc = None;
        }
        self.code.insts.push(Inst { origin: self.origin, ..inst });
    }

    #[inline]
    pub(super) fn new_vector(&mut self, words: usize) -> Operand {
        self.code.new_register(self.vector_class, words)
    }

    /// A mask that a vector instruction writes.
    pub(super) fn new_lane_mask(&mut self) -> Operand {
        let mask = self.new_mask();
        self.code.mark(mask, |register| register.prefers_vcc = true);
        mask
    }

    /// A scalar instruction, on sources that are not in VGPRs.
    #[inline]
    pub(super) fn salu<const N: usize>(&mut self, op: Op, sources: [Operand; N]) -> Operand {
        let result = match op.info().defs[0].dwords(self.wave) {
            0 => Operand::NONE,
            words => self.code.new_register(Class::Scalar, words.into()),
        };
        self.push_salu(Inst::new(op, result, sources));
        result
    }

    pub(super) fn push_salu(&mut self, mut inst: Inst) {
        let ([a, b, ..], types) = (inst.srcs, inst.op.info().srcs);
        if is_literal(a, types[0]) && is_literal(b, types[1]) && a != b {
            inst.srcs[0] = self.constant_in_sgpr(a);
        }
        self.push(inst);
    }

    #[inline]
    pub(super) fn valu<const N: usize>(&mut self, op: Op, sources: [Operand; N]) -> Operand {
        self.finish_valu(Inst::new(op, Operand::NONE, sources))
    }

    /// Gives a vector instruction a new register for its result, and appends it.
    pub(super) fn finish_valu(&mut self, mut inst: Inst) -> Operand {
        inst.defs[0] = match inst.op.info().defs[0] {
            Type::Mask => self.new_lane_mask(),
            _ if inst.op.is(Flags::SCALAR_RESULT) => self.code.new_register(Class::Scalar, 1),
            ty => self.new_vector(ty.dwords(self.wave).into()),
        };
        self.push_valu(inst);
        inst.defs[0]
    }

    pub(super) fn push_valu(&mut self, mut inst: Inst) {
        let types = inst.op.info().srcs;
        let mut room = if inst.op.is(Flags::ONE_SCALAR) { 1 } else { self.target.constant_bus };
        let mut has_literal = false;
        // Backwards, since a mask comes last and cannot move to a VGPR.
        for at in (0..3).rev() {
            let source = inst.srcs[at];
            match source.class {
                Class::Vector | Class::WholeWave | Class::None => continue,
                Class::Const | Class::Exec if types[at] == Type::Mask => inst.srcs[at] = self.copy_mask(source),
                Class::Const if !is_literal(source, types[at]) => continue,
                _ if inst.srcs[at + 1..].contains(&source) => continue,
                _ if room == 0 => {
                    inst.srcs[at] = self.in_vgprs(source);
                    continue;
                }
                Class::Const if has_literal || !self.takes_literal(&inst, at) => {
                    inst.srcs[at] = self.constant_in_sgpr(source);
                }
                Class::Const => has_literal = true,
                _ => {}
            }
            room -= 1;
        }
        if !self.permutes.is_empty() {
            self.take_in_permute(&mut inst);
        }
        self.push(inst);
    }

    fn takes_literal(&self, inst: &Inst, at: usize) -> bool {
        let is_short = || match self.target.short_opcode(inst.op) {
            _ if inst.mods != Modifiers::NONE || inst.defs[1] != Operand::NONE => false,
            Some(ShortOpcode::Vop1(_)) => true,
            Some(ShortOpcode::Vop2(_)) if inst.srcs[2] == Operand::NONE => {
                inst.srcs[1 - at].is_vector() && (at == 0 || inst.op.swapped().is_some())
            }
            _ => false,
        };
        self.target.takes_vop3_literal(inst.op, at) || is_short()
    }

    /// Whether an instruction of three integer sources can read these as they are.
    pub(super) fn fit_one_instruction(&self, sources: [Operand; 3]) -> bool {
        let literals = sources.iter().filter(|&&source| is_literal(source, Type::B32)).count();
        let scalars = sources.iter().filter(|source| source.class == Class::Scalar).count();
        literals <= usize::from(self.target.vop3_literal) && literals + scalars <= self.target.constant_bus.into()
    }
}
