//! Finds a value's words, and gathers them in the register file that an instruction wants.

use std::ops::Deref;

use wavelane_ir::{Op as IrOp, Value};
use wavelane_isa::{Op, Type, is_inline};

use super::Selector;
use super::reuse::Recipe;
use crate::machine::{Class, Inst, Operand};

/// Up to four words, wherever each one is.
#[derive(Clone, Copy)]
pub struct Words {
    words: [Operand; 4],
    count: usize,
}

impl Words {
    pub fn of(operand: Operand) -> Self {
        Self { words: std::array::from_fn(|at| operand.word(at)), count: operand.words.into() }
    }
}

impl Deref for Words {
    type Target = [Operand];

    fn deref(&self) -> &[Operand] {
        &self.words[..self.count]
    }
}

impl Selector<'_> {
    /// A `Bool` or a value of one word.
    #[inline]
    pub(super) fn get(&self, value: Value) -> Operand {
        self.held[value.index()].operand
    }

    /// An instruction's operands, where each is one word. Those that it lacks mean nothing.
    #[inline]
    pub(super) fn operands(&self, value: Value) -> [Operand; 3] {
        let [a, b, c] = self.kernel.inst(value).args;
        [self.get(a), self.get(b), self.get(c)]
    }

    #[inline]
    pub(super) fn word(&self, value: Value, index: usize) -> Operand {
        match self.get(value) {
            Operand { class: Class::None, .. } => self.get(self.kernel.args(value)[index]),
            constant if constant.is_const() => constant,
            whole => whole.word(index),
        }
    }

    pub(super) fn words(&self, value: Value) -> Words {
        let count = self.kernel.inst(value).ty.words();
        Words { words: std::array::from_fn(|at| if at < count { self.word(value, at) } else { Operand::NONE }), count }
    }

    /// A uniform word, as a scalar instruction can read it.
    #[inline]
    pub(super) fn scalar(&mut self, value: Value) -> Operand {
        self.scalar_word(self.get(value))
    }

    #[inline]
    pub(super) fn scalar_word(&mut self, word: Operand) -> Operand {
        if word.is_vector() { self.in_sgprs(word) } else { word }
    }

    pub(super) fn vector(&mut self, value: Value) -> Operand {
        self.gather(&self.words(value), Class::Vector)
    }

    /// Two words as a source of type `B64` or `F64`.
    pub(super) fn pair(&mut self, value: Value, ty: Type) -> Operand {
        let words = self.words(value);
        let (low, high) = (words[0], words[1]);
        let bits = low.as_const().zip(high.as_const()).map(|(low, high)| u64::from(high) << 32 | u64::from(low));
        match (ty, bits) {
            _ if low.is_vector() || high.is_vector() => self.gather(&words, Class::Vector),
            (Type::F64, Some(bits)) if low == Operand::ZERO && is_inline(bits, ty) => high,
            (Type::B64, Some(bits)) if (-16..=64).contains(&(bits as i64)) => low,
            _ => self.gather(&words, Class::Scalar),
        }
    }

    /// Reads the first lane of anything in a VGPR, so it is for uniform values.
    pub(super) fn in_sgprs(&mut self, operand: Operand) -> Operand {
        self.gather(&Words::of(operand), Class::Scalar)
    }

    pub(super) fn in_vgprs(&mut self, operand: Operand) -> Operand {
        self.gather(&Words::of(operand), Class::Vector)
    }

    /// The words side by side in SGPRs or VGPRs.
    pub(super) fn gather(&mut self, words: &[Operand], class: Class) -> Operand {
        let in_file = if class == Class::Scalar { words[0].class == class } else { words[0].is_vector() };
        if in_file && (words.len() == 1 || self.is_aligned_run(words)) {
            return words[0].part(0, words.len());
        }
        let recipe = if class == Class::Scalar { Recipe::InSgprs } else { Recipe::InVgprs };
        self.reused(recipe, words, |this| {
            let mut parts = [Operand::NONE; 4];
            for (part, &word) in parts.iter_mut().zip(words) {
                *part = if class == Class::Scalar { this.first_lane(word) } else { word };
            }
            this.collect(if class == Class::Scalar { class } else { this.vector_class }, &parts[..words.len()])
        })
    }

    /// The first active lane's word, as a scalar.
    pub(super) fn first_lane(&mut self, word: Operand) -> Operand {
        if !word.is_vector() {
            return word;
        }
        let first = self.code.new_value(Class::Scalar, 1);
        self.push(Inst::new(Op::VReadfirstlaneB32, first, [word]));
        first
    }

    /// Whether the words follow each other in one value, from a place where a tuple of their own could start.
    pub(super) fn is_aligned_run(&self, words: &[Operand]) -> bool {
        let (first, info) = (words[0], self.code.regs[words[0].reg()]);
        let index = usize::from(info.index);
        let fits =
            index % self.code.alignment(first.class, words.len()) == 0 && index + words.len() <= info.words.into();
        fits && words.iter().enumerate().all(|(at, &word)| word == first.word(at))
    }

    /// The word whose upper half `value` is, if it is one.
    pub(super) fn upper_half_of(&self, value: Value) -> Option<Value> {
        let inst = self.kernel.inst(value);
        let is_16 = |at: usize| self.kernel.constant(inst.args[at]) == Some(16);
        let is_upper = match inst.op {
            IrOp::ShrU | IrOp::ShrS => is_16(1),
            IrOp::BitFieldU | IrOp::BitFieldS => is_16(1) && is_16(2),
            _ => false,
        };
        is_upper.then_some(inst.args[0])
    }

    /// The word that holds a 16-bit value, and whether it lies in the upper half.
    pub(super) fn half(&self, value: Value) -> (Operand, bool) {
        self.upper_half_of(value).map_or((self.get(value), false), |word| (self.get(word), true))
    }
}
