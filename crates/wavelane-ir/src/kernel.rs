//! A kernel: one flat list of instructions, in which *markers* (`Block`, `Loop`, `If`, `Else` and `End`) open and close
//! the *constructs* of structured control flow, as in WebAssembly. A `Param` is a block parameter, or phi.
//!
//! ```text
//! Block                      the root, always instruction 0; a jump to it returns
//!   Block
//!     Loop(0)
//!       i = Param
//!       If(i >= n)
//!         Jump(inner Block, i)     break
//!       Else
//!         Jump(If)
//!       End
//!       Jump(Loop, i + 1)          the one back edge
//!     End
//!   End
//!   last = Param
//!   Jump(root)
//! End
//! ```
//!
//! Every construct is a range of the list, so a pass is one walk that streams into a new list. The rules:
//!
//! - Lanes that split inside a construct rejoin at its `End`, and nowhere else.
//! - Nothing falls through. Each body or arm ends in a `Jump`, or in the `End` of a construct that no jump targets.
//!   There is no unreachable code.
//! - A jump may leave any number of constructs for a `Block`. A jump to an `If` or a `Loop` is the last instruction of
//!   one of that construct's own arms. A loop has exactly one back edge, and its `End` is never reached.
//! - A jump's operands become the `Param`s that directly follow the target's `End`, or the `Loop` itself.
//! - A definition dominates its uses. `Const` and `Undef` need only come earlier in the list.
//! - A value defined in a loop leaves it only as the operand of a jump, so temporal divergence shows at a `Param`.

use crate::{Interface, Op, Space, Ty};

/// An instruction's position in [`Kernel::insts`], and so the value that it defines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub u32);

impl Value {
    /// The `Block` round the whole kernel.
    pub const ROOT: Value = Value(0);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What may not be assumed of an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags(u8);

impl Flags {
    pub const NONE: Flags = Flags(0);
    /// Forbids fusing and other rewrites that change a float result (SPIR-V's `NoContraction`).
    pub const EXACT: Flags = Flags(1);
    /// The access's offset may be any word. Without this, an offset into a buffer stays 64 KiB short of wrapping.
    pub const ANY_OFFSET: Flags = Flags(2);

    #[inline]
    pub fn is_exact(self) -> bool {
        self.0 & Self::EXACT.0 != 0
    }

    #[inline]
    pub fn has_any_offset(self) -> bool {
        self.0 & Self::ANY_OFFSET.0 != 0
    }

    #[inline]
    pub(crate) fn set(&mut self, flag: Flags, is_set: bool) {
        self.0 = self.0 & !flag.0 | if is_set { flag.0 } else { 0 };
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    pub ty: Ty,
    pub flags: Flags,
    /// How many of `args` are in use, or [`Inst::POOLED`].
    pub arity: u8,
    pub args: [Value; 3],
    /// A constant whose meaning each [`Op`] gives.
    pub imm: u32,
}

impl Inst {
    /// The arity of an instruction with more than three operands: `args[0]` and `args[1]` then hold the start and the
    /// length of a range of [`Kernel::pool`].
    pub const POOLED: u8 = u8::MAX;

    /// An instruction of up to three operands.
    #[inline]
    pub(crate) fn new(op: Op, ty: Ty, operands: &[Value], imm: u32) -> Inst {
        let operand = |index: usize| operands.get(index).copied().unwrap_or_default();
        let args = [operand(0), operand(1), operand(2)];
        Inst { op, ty, flags: Flags::NONE, arity: operands.len() as u8, args, imm }
    }

    /// An instruction of any number of operands.
    #[inline]
    pub(crate) fn with_pool(op: Op, ty: Ty, operands: &[Value], imm: u32, pool: &mut Vec<Value>) -> Inst {
        if operands.len() <= 3 {
            return Inst::new(op, ty, operands, imm);
        }
        let range = [pool.len(), operands.len()].map(|number| Value(number as u32));
        pool.extend_from_slice(operands);
        Inst { arity: Inst::POOLED, ..Inst::new(op, ty, &range, imm) }
    }

    /// Its operands, with the root for each that it lacks, found with no branch. They mean nothing if it is pooled.
    #[inline(always)]
    pub(crate) fn padded_operands(&self) -> [Value; 3] {
        let operand =
            |index: u8| std::hint::select_unpredictable(index < self.arity, self.args[usize::from(index)], Value::ROOT);
        [operand(0), operand(1), operand(2)]
    }

    /// `==`, but inlined, and in the order that tells instructions apart soonest.
    #[inline(always)]
    pub(crate) fn is_same_as(&self, other: &Inst) -> bool {
        let rest = |inst: &Inst| (inst.ty, inst.flags, inst.arity);
        (self.args, self.imm) == (other.args, other.imm) && rest(self) == rest(other) && self.op == other.op
    }

    /// The operands of an access, by name.
    #[inline(always)]
    pub fn memory_operands(&self) -> MemoryOperands {
        let at = self.offset_index();
        let (base, data) =
            ((at > 0).then_some(self.args[0]), (usize::from(self.arity) > at + 1).then_some(self.args[at + 1]));
        MemoryOperands { base, offset: self.args[at], data }
    }

    #[inline(always)]
    pub(crate) fn offset_mut(&mut self) -> &mut Value {
        &mut self.args[self.offset_index()]
    }

    /// What a store or an atomic writes.
    #[inline]
    pub(crate) fn data_mut(&mut self) -> &mut Value {
        &mut self.args[self.offset_index() + 1]
    }

    #[inline(always)]
    fn offset_index(&self) -> usize {
        debug_assert!(self.op.space().is_some(), "{:?} is no access", self.op);
        usize::from(self.op.space() == Some(Space::Global))
    }

    #[inline]
    pub(crate) fn operands<'a>(&'a self, pool: &'a [Value]) -> &'a [Value] {
        match self.arity {
            Inst::POOLED => &pool[self.args[0].index()..][..self.args[1].index()],
            arity => &self.args[..usize::from(arity)],
        }
    }

    #[inline]
    pub(crate) fn operands_mut<'a>(&'a mut self, pool: &'a mut [Value]) -> &'a mut [Value] {
        match self.arity {
            Inst::POOLED => &mut pool[self.args[0].index()..][..self.args[1].index()],
            arity => &mut self.args[..usize::from(arity)],
        }
    }
}

/// What the source asks of a loop or a selection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hint {
    #[default]
    None,
    /// `Unroll` or `Flatten`.
    Remove,
    /// `DontUnroll` or `DontFlatten`.
    Keep,
    /// The first arm is seldom run, so nothing is worth moving out of it.
    Unlikely,
}

/// A local array that the optimiser has not yet given a home.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotInfo {
    pub bytes: u32,
    /// The variable that it is an instance of. No two instances are alive at once, so they can share scratch memory.
    pub variable: Option<u32>,
}

/// The operands of a `Load`, a `Store` or an `Atomic`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryOperands {
    /// In global memory, and only there.
    pub base: Option<Value>,
    pub offset: Value,
    /// For all but a `Load`.
    pub data: Option<Value>,
}

#[derive(Clone, Debug, Default)]
pub struct Kernel {
    pub interface: Interface,
    pub insts: Vec<Inst>,
    /// For each instruction, the word offset of the SPIR-V instruction that it came from.
    pub origins: Vec<u32>,
    /// For each one-word value, an unsigned bound that it never exceeds. `u32::MAX` for all others.
    pub upper_bounds: Vec<u32>,
    pub pool: Vec<Value>,
    /// The loops and `If`s that have a hint, in order.
    pub hints: Vec<(Value, Hint)>,
    /// What the slots of [`crate::EarlyOp`]s are. Empty in a finished kernel.
    pub slots: Vec<SlotInfo>,
}

impl Kernel {
    #[inline]
    pub fn inst(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }

    #[inline]
    pub fn args(&self, value: Value) -> &[Value] {
        self.inst(value).operands(&self.pool)
    }

    #[inline]
    pub fn constant(&self, value: Value) -> Option<u32> {
        let inst = self.inst(value);
        (inst.op == Op::Const).then_some(inst.imm)
    }

    pub fn hint(&self, opener: Value) -> Hint {
        self.hints.binary_search_by_key(&opener, |&(opener, _)| opener).map_or(Hint::None, |at| self.hints[at].1)
    }

    /// The `End` of the construct that `opener` starts.
    #[inline]
    pub fn end_of(&self, opener: Value) -> Value {
        let inst = self.inst(opener);
        Value(if inst.op == Op::If { self.inst(Value(inst.imm)).imm } else { inst.imm })
    }

    /// The first `Param` of a jump's target, if it has any.
    #[inline]
    pub fn first_param(&self, target: Value) -> Value {
        Value(1 + if self.inst(target).op == Op::Loop { target.0 } else { self.end_of(target).0 })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_instruction_stays_small() {
        assert_eq!(size_of::<super::Inst>(), 24);
    }
}
