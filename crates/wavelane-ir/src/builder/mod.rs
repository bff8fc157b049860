//! Builds a kernel one operation at a time, simplifying as it goes.
//!
//! - Control flow is in `control`. Falling off the end of an arm or a body needs no jump.
//! - A value may be used wherever its definition dominates, after its loop too. All else goes through a [`Variable`].
//! - Code that cannot be reached may be built or skipped; nothing of it is kept.
//! - Any helper may return an earlier value or a constant, so look at results only through [`Builder::as_constant`].
//! - Operands must have the types that [`Op`] states. The builder does not check them.

mod addresses;
mod assumptions;
mod control;
mod demote;
mod divide;
mod memory;
mod numbering;
mod offsets;
mod operations;
mod robust;
mod simplify;
mod variables;

pub(crate) use addresses::GLOBAL_IMMEDIATES;
pub use control::Label;
pub use memory::{Address, Slot};
pub(crate) use robust::Checked;
pub(crate) use simplify::opposite;
pub use variables::Variable;

use crate::draft::{Budget, Draft, ValueInfo, Variance};
use crate::evaluate::evaluate_wide;
use crate::facts::Facts;
use crate::hash::WordMap;
use crate::passes::{ArrayRoom, Enabled, SharedVariables};
use crate::properties::Class;
use crate::{Flags, Inst, Interface, Op, SlotInfo, Space, Ty, Value};

#[derive(Debug, Default)]
pub struct Builder {
    /// Set `wave_size` and `workgroup_size` before building anything. The optimiser adds the homes of local arrays.
    pub interface: Interface,
    pub array_room: ArrayRoom,
    pub(crate) draft: Draft,
    /// By [`Slot`].
    pub(crate) slots: Vec<SlotInfo>,
    /// Where each variable starts, by the space and the size that it has.
    pub(crate) array_starts: WordMap<(u32, Space, u32), u32>,
    pub(crate) shared_variables: SharedVariables,
    frames: Vec<control::Frame>,
    variables: variables::Variables,
    numbering: numbering::Numbering,
    /// Recent constants with their values, by a few bits of the word. [`Value::ROOT`] marks a free entry.
    constants: [(u32, Value); 32],
    /// The `id` of the last of `frames`.
    scope: u32,
    /// By quotient, the dividend, the divisor and the remainder.
    divisions: WordMap<Value, [Value; 3]>,
    /// Conditions whose truth is known, each with the position from which it is.
    assumptions: Vec<(u32, Value)>,
    /// How many rewrite rules are under way.
    nesting: u8,
    /// False once the optimiser builds the kernel again.
    is_first_draft: bool,
    pub(crate) enabled: Enabled,
    /// Whether this kernel is built as `demote` describes.
    pub(crate) is_demoted: bool,
    /// Whether this is the first draft of such a kernel.
    is_demoting: bool,
    /// In that draft, the slot of each value that was made in a loop.
    loop_results: WordMap<Value, Slot>,
    /// Whether a division may wait for its divisor to become a constant.
    pub(crate) defer_division: bool,
    pub(crate) has_checked_accesses: bool,
    reachable: bool,
    origin: u32,
    exact: bool,
}

impl Builder {
    /// Forgets the last kernel, but for its buffers, and opens the root block.
    pub fn start(&mut self) {
        self.interface = Interface::default();
        self.slots.clear();
        self.array_starts.clear();
        self.shared_variables.clear();
        self.array_room = ArrayRoom::default();
        (self.defer_division, self.has_checked_accesses) = (self.enabled.simplify, false);
        self.restart(0, 0);
        (self.is_first_draft, self.is_demoting) = (true, self.is_demoted);
    }

    /// Starts a new version of the same kernel, of about `expected` instructions. `accesses` is for its [`Budget`].
    pub(crate) fn restart(&mut self, expected: usize, accesses: usize) {
        self.draft.clear();
        self.draft.budget = Budget::new(accesses, self.is_demoted);
        self.loop_results.clear();
        self.frames.clear();
        self.variables.clear();
        self.numbering.clear(expected);
        (self.constants, self.scope) = Default::default();
        self.divisions.clear();
        self.assumptions.clear();
        (self.is_first_draft, self.is_demoting) = (false, false);
        (self.reachable, self.origin, self.exact) = (true, 0, false);
        self.begin_block();
        (self.draft.infos[0].constant, self.draft.infos[0].variance) = (true, Variance::Uniform);
    }

    /// Sets the word offset of the SPIR-V instruction that the next operations come from.
    #[inline]
    pub fn set_origin(&mut self, origin: u32) {
        self.origin = origin;
    }

    /// Sets [`Flags::EXACT`] for the next float operations, and returns the setting before.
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
        self.draft.constant_bits(value).filter(|_| self.ty(value) == Ty::W2)
    }

    /// An unsigned bound that a word never exceeds.
    #[inline]
    pub fn upper_bound(&self, value: Value) -> u32 {
        self.draft.facts(value).bound
    }

    /// Any operation of up to three operands, other than control flow. The typed helpers are built on it.
    #[inline]
    pub fn op(&mut self, op: Op, ty: Ty, operands: &[Value], imm: u32) -> Value {
        let exact = self.exact && matches!(op, Op::Float(..) | Op::FloatCompare(..) | Op::Convert { .. });
        self.build(Inst { flags: if exact { Flags::EXACT } else { Flags::NONE }, ..Inst::new(op, ty, operands, imm) })
    }

    #[inline]
    pub(crate) fn build(&mut self, inst: Inst) -> Value {
        if self.is_demoting { self.build_demoted(inst) } else { self.build_as_given(inst) }
    }

    #[inline]
    fn build_as_given(&mut self, mut inst: Inst) -> Value {
        if inst.arity == 0 || matches!(inst.op, Op::Tuple | Op::Bundle) || !self.reachable {
            return self.build_anywhere(&inst);
        }
        self.simplify(&mut inst).unwrap_or_else(|| self.numbered(&inst))
    }

    /// Builds what may be launch-invariant or unreachable.
    fn build_anywhere(&mut self, inst: &Inst) -> Value {
        let is_invariant = match inst.op {
            Op::Tuple => inst.operands(&self.draft.pool).iter().all(|&word| self.draft.info(word).is_invariant),
            op => inst.arity == 0 && op.class() == Class::Pure,
        };
        match inst.op {
            _ if is_invariant => self.invariant(inst),
            _ if !self.reachable => self.undef(inst.ty),
            Op::Tuple => self.whole_of(inst).unwrap_or_else(|| self.numbered(inst)),
            Op::Bundle => self.whole_of(inst).unwrap_or_else(|| self.numbered_bundle(inst)),
            _ => self.numbered(inst),
        }
    }

    /// The result of an operation on constants.
    fn fold(&mut self, inst: &Inst) -> Option<Value> {
        let mut operands = [0; 3];
        for (bits, &operand) in operands.iter_mut().zip(inst.operands(&[])) {
            *bits = self.draft.constant_bits(operand)?;
        }
        let bits = evaluate_wide(inst, operands, self.ty(inst.args[0]) == Ty::W2)?;
        Some(if inst.ty == Ty::Bool { self.boolean(bits != 0) } else { self.integer(inst.ty, bits) })
    }

    /// Appends a marker or a jump.
    #[inline]
    fn push(&mut self, inst: Inst) -> Value {
        self.draft.push(inst, ValueInfo::new(self.origin, self.scope(), Facts::UNKNOWN))
    }

    #[inline]
    pub fn constant(&mut self, word: u32) -> Value {
        let entry = (word.wrapping_mul(0x9e37_79b9) >> 27) as usize;
        match self.constants[entry] {
            (known, value) if known == word && value != Value::ROOT => value,
            _ => self.find_constant(word, entry),
        }
    }

    fn find_constant(&mut self, word: u32, entry: usize) -> Value {
        let value = self.invariant(&Inst::new(Op::Const, Ty::W1, &[], word));
        self.constants[entry] = (word, value);
        value
    }

    pub fn constant64(&mut self, bits: u64) -> Value {
        let words = [self.constant(bits as u32), self.constant((bits >> 32) as u32)];
        self.tuple(&words)
    }

    pub fn boolean(&mut self, truth: bool) -> Value {
        self.invariant(&Inst::new(Op::Const, Ty::Bool, &[], truth.into()))
    }

    pub fn undef(&mut self, ty: Ty) -> Value {
        self.invariant(&Inst::new(Op::Undef, ty, &[], 0))
    }

    /// 1 to 11 words, or 16, as one value. A tuple of constants, like a constant, may be used anywhere later.
    pub fn tuple(&mut self, words: &[Value]) -> Value {
        if let [word] = *words {
            return word;
        }
        let inst = Inst::with_pool(Op::Tuple, Ty::of_words(words.len()), words, 0, &mut self.draft.pool);
        self.build(inst)
    }

    /// The same as an [`Op::Bundle`]. Constants stay a tuple, since they are cheaper to make again than to keep.
    pub fn bundle(&mut self, words: &[Value]) -> Value {
        if words.len() == 1 || words.iter().all(|&word| self.draft.info(word).constant) {
            return self.tuple(words);
        }
        let inst = Inst::with_pool(Op::Bundle, Ty::of_words(words.len()), words, 0, &mut self.draft.pool);
        self.build(inst)
    }
}
