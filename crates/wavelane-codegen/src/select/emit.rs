//! Appends instructions, and makes the values that they define.

use wavelane_isa::{Flags, Op, Type, is_inline};

use super::Selector;
use crate::machine::{Class, Inst, Kind, Operand};

impl Selector<'_> {
    #[inline]
    pub(super) fn push(&mut self, inst: Inst) {
        if inst.writes_scc() || inst.clobbers_scc() {
            self.scc = None;
        }
        self.code.insts.push(inst.at(self.origin));
    }

    #[inline]
    pub(super) fn new_vector(&mut self, words: usize) -> Operand {
        self.code.new_value(self.vector_class, words)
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
            words => self.code.new_value(Class::Scalar, words.into()),
        };
        if op.is(Flags::WRITES_SCC) {
            self.scc = None;
        }
        self.push_in_place(op, result, sources)
    }

    /// Much faster than building the instruction and then copying it, which must wait for each field's store.
    #[inline(always)]
    fn push_in_place<const N: usize>(&mut self, op: Op, result: Operand, sources: [Operand; N]) -> Operand {
        let inst = self.code.insts.push_mut(Inst::NOTHING);
        (inst.op, inst.defs[0], inst.origin) = (op, result, self.origin);
        inst.srcs[..N].copy_from_slice(&sources);
        result
    }

    #[inline]
    pub(super) fn valu<const N: usize>(&mut self, op: Op, sources: [Operand; N]) -> Operand {
        if !self.permutes.is_empty() {
            return self.finish_valu(Inst::new(op, Operand::NONE, sources));
        }
        let result = self.new_result(op);
        self.push_in_place(op, result, sources)
    }

    /// Gives a vector instruction a new register for its result, and appends it.
    pub(super) fn finish_valu(&mut self, mut inst: Inst) -> Operand {
        inst.defs[0] = self.new_result(inst.op);
        self.push_valu(inst);
        inst.defs[0]
    }

    #[inline(always)]
    fn new_result(&mut self, op: Op) -> Operand {
        match op.info().defs[0] {
            Type::Mask => self.new_lane_mask(),
            _ if op.is(Flags::SCALAR_RESULT) => self.code.new_value(Class::Scalar, 1),
            ty => self.new_vector(ty.dwords(self.wave).into()),
        }
    }

    #[inline]
    pub(super) fn push_valu(&mut self, mut inst: Inst) {
        if !self.permutes.is_empty() {
            self.take_in_permute(&mut inst);
        }
        self.push(inst);
    }

    /// One value of the parts, side by side, in the register file of `class`.
    pub(super) fn collect(&mut self, class: Class, parts: &[Operand]) -> Operand {
        if let &[whole] = parts
            && whole.class == class
        {
            return whole;
        }
        let value = self.code.new_value(class, parts.iter().map(|part| usize::from(part.words)).sum());
        let mut inst = Inst::pseudo(if parts.len() == 1 { Kind::Copy } else { Kind::Collect }, value, []);
        inst.srcs[..parts.len()].copy_from_slice(parts);
        self.push(inst);
        value
    }

    /// Makes a value of `words` words, one word at a time.
    pub(super) fn word_by_word(&mut self, words: usize, mut make: impl FnMut(&mut Self, usize) -> Operand) -> Operand {
        let mut parts = [Operand::NONE; 4];
        for (at, part) in parts[..words].iter_mut().enumerate() {
            *part = make(self, at);
        }
        self.collect(parts[0].class, &parts[..words])
    }

    /// Appends an instruction as it is, with a new vector word as its result.
    pub(super) fn vector_word(&mut self, inst: Inst) -> Operand {
        let result = self.new_vector(1);
        self.push(Inst { defs: [result, Operand::NONE], ..inst });
        result
    }

    /// Whether an instruction of three integer sources can read these as they are.
    pub(super) fn fit_one_instruction(&self, sources: [Operand; 3]) -> bool {
        let is_literal = |source: Operand| source.as_const().is_some_and(|bits| !is_inline(bits.into(), Type::B32));
        let literals = sources.iter().filter(|&&source| is_literal(source)).count();
        let scalars = sources.iter().filter(|source| source.class == Class::Scalar).count();
        literals <= usize::from(self.target.vop3_literal) && literals + scalars <= self.target.constant_bus.into()
    }
}
