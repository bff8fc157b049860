//! Builds a kernel one operation at a time, simplifying as it goes.
//!
//! - Control flow is in `control`. Falling off the end of an arm or a body needs no jump.
//! - A value may be used wherever its definition dominates, after its loop too. All else goes through a [`Variable`].
//! - Code that cannot be reached may be built or skipped; nothing of it is kept.
//! - Any helper may return an earlier value or a constant, so look at results only through [`Builder::as_constant`].
//! - Operands must have the types that [`Op`] states. The builder does not check them.

mod control;
mod memory;
mod operations;
mod variables;

pub use control::Label;
pub use memory::{Address, Slot};
pub use variables::Variable;

use crate::draft::{Draft, Facts};
use crate::{Inst, Interface, Op, Ty, Value};

#[derive(Debug, Default)]
pub struct Builder {
    /// Set `wave_size` and `workgroup_size` before building anything. The optimiser adds to `private_bytes` and
    /// `constant_data`.
    pub interface: Interface,
    pub(crate) draft: Draft,
    /// The size in bytes of each [`Slot`].
    pub(crate) slots: Vec<u32>,
    frames: Vec<control::Frame>,
    variables: variables::Variables,
    reachable: bool,
    origin: u32,
    exact: bool,
}

impl Builder {
    /// Forgets the last kernel, but for its buffers, and opens the root block.
    pub fn start(&mut self) {
        self.interface = Interface::default();
        self.slots.clear();
        self.restart();
    }

    /// Starts a new version of the same kernel.
    pub(crate) fn restart(&mut self) {
        self.draft.clear();
        self.frames.clear();
        self.variables.clear();
        (self.reachable, self.origin, self.exact) = (true, 0, false);
        self.begin_block();
    }

    /// Sets the word offset of the SPIR-V instruction that the next operations come from.
    #[inline]
    pub fn set_origin(&mut self, origin: u32) {
        self.origin = origin;
    }

    /// Sets [`Inst::exact`] for the next float operations, and returns the setting before.
    #[inline]
    pub fn set_exact(&mut self, exact: bool) -> bool {
        std::mem::replace(&mut self.exact, exact)
    }

    /// How many instructions there are so far, for limits on growth.
    #[inline]
    pub fn size(&self) -> usize {
        self.draft.insts.len()
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Ty {
        self.draft.inst(value).ty
    }

    /// The value of a constant word or `Bool`. A variable read in a loop is not yet known to be constant.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<u32> {
        self.draft.constant(value)
    }

    pub fn as_constant64(&self, value: Value) -> Option<u64> {
        let inst = self.draft.inst(value);
        if inst.op != Op::Tuple || inst.ty != Ty::W2 {
            return None;
        }
        Some(u64::from(self.as_constant(inst.args[0])?) | u64::from(self.as_constant(inst.args[1])?) << 32)
    }

    /// An unsigned bound that a word never exceeds.
    #[inline]
    pub fn upper_bound(&self, value: Value) -> u32 {
        self.draft.facts[value.index()].bound
    }

    /// Any operation of up to three operands, other than control flow. The typed helpers are built on it.
    #[inline]
    pub fn op(&mut self, op: Op, ty: Ty, operands: &[Value], imm: u32) -> Value {
        let exact = self.exact && matches!(op, Op::Float(..) | Op::FloatCompare(..) | Op::Convert { .. });
        self.build(Inst { exact, ..Inst::new(op, ty, operands, imm) })
    }

    pub(crate) fn build(&mut self, inst: Inst) -> Value {
        if !self.reachable {
            return self.undef(inst.ty);
        }
        self.push(inst, Facts::UNKNOWN)
    }

    #[inline]
    fn push(&mut self, inst: Inst, facts: Facts) -> Value {
        let value = Value(self.draft.len());
        self.draft.insts.push(inst);
        self.draft.origins.push(self.origin);
        self.draft.facts.push(facts);
        value
    }

    pub fn constant(&mut self, word: u32) -> Value {
        self.push(Inst::new(Op::Const, Ty::W1, &[], word), Facts { bound: word, bits: word })
    }

    pub fn constant64(&mut self, bits: u64) -> Value {
        let words = [self.constant(bits as u32), self.constant((bits >> 32) as u32)];
        self.tuple(&words)
    }

    pub fn boolean(&mut self, truth: bool) -> Value {
        self.push(Inst::new(Op::Const, Ty::Bool, &[], truth.into()), Facts::UNKNOWN)
    }

    pub fn undef(&mut self, ty: Ty) -> Value {
        self.push(Inst::new(Op::Undef, ty, &[], 0), Facts::UNKNOWN)
    }

    /// One to four words as one value. A tuple of constants, like a constant, may be used anywhere later.
    pub fn tuple(&mut self, words: &[Value]) -> Value {
        match words.len() {
            1 => words[0],
            4 => {
                let range = [Value(self.draft.pool.len() as u32), Value(4)];
                self.draft.pool.extend_from_slice(words);
                self.build(Inst { arity: Inst::POOLED, ..Inst::new(Op::Tuple, Ty::W4, &range, 0) })
            }
            count => self.op(Op::Tuple, Ty::of_words(count), words, 0),
        }
    }
}
