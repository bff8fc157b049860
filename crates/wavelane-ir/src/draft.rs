//! The form that a kernel has between import and its last pass.
//!
//! It differs from a [`crate::Kernel`] so that `Param`s can be added and dropped without moving anything:
//!
//! - The `imm` of every bracket, jump and `Param` is an index into [`Draft::constructs`].
//! - Jumps and loops have no operands. A `Param` has one for each jump to its construct, in order; a loop's `Param`
//!   has the first value and the next. A `Param` with one operand is a copy.
//! - A `Param` may stand anywhere in the list. It is found through its construct.
//! - A jump may leave any number of constructs for an `If`, and a value may be used after its loop.

use crate::{Inst, Op, Ty, Value};

pub(crate) const NONE: u32 = u32::MAX;

/// What the source asks of a loop or a selection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hint {
    #[default]
    None,
    /// `Unroll` or `Flatten`.
    Remove,
    /// `DontUnroll` or `DontFlatten`.
    Keep,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Construct {
    /// `Block`, `Loop` or `If`.
    pub op: Op,
    pub hint: Hint,
    /// The positions of its brackets, or [`NONE`].
    pub open: u32,
    pub otherwise: u32,
    pub end: u32,
    pub parent: u32,
    /// An ancestor chosen so that a search towards the root takes a logarithmic number of steps.
    pub far_ancestor: u32,
    pub depth: u32,
    /// The innermost loop that it is or lies in, or [`NONE`].
    pub in_loop: u32,
    pub jumps: u32,
    pub last_jump: u32,
    pub last_param: u32,
}

impl Construct {
    #[inline]
    pub fn contains(&self, position: u32) -> bool {
        self.open < position && position <= self.end
    }
}

/// What is known about a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Facts {
    /// It never exceeds this, unsigned.
    pub bound: u32,
    /// The bits that may be set.
    pub bits: u32,
}

impl Facts {
    pub const UNKNOWN: Facts = Facts { bound: u32::MAX, bits: u32::MAX };
}

#[derive(Debug, Default)]
pub(crate) struct Draft {
    pub insts: Vec<Inst>,
    pub origins: Vec<u32>,
    pub facts: Vec<Facts>,
    pub pool: Vec<Value>,
    pub constructs: Vec<Construct>,
}

/// A jump keeps its links in the operands that it does not use.
#[derive(Clone, Copy)]
pub(crate) struct JumpLinks {
    /// How many jumps to the same target come before it.
    pub ordinal: u32,
    pub previous: u32,
    /// The construct that it stands in.
    pub scope: u32,
}

impl Draft {
    pub fn clear(&mut self) {
        self.insts.clear();
        self.origins.clear();
        self.facts.clear();
        self.pool.clear();
        self.constructs.clear();
    }

    #[inline]
    pub fn len(&self) -> u32 {
        self.insts.len() as u32
    }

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

    #[inline]
    pub fn construct(&self, id: u32) -> &Construct {
        &self.constructs[id as usize]
    }

    #[inline]
    pub fn jump_links(&self, jump: u32) -> JumpLinks {
        let [ordinal, previous, scope] = self.insts[jump as usize].args;
        JumpLinks { ordinal: ordinal.0, previous: previous.0, scope: scope.0 }
    }

    /// The outermost construct round `scope`, or `scope` itself, that does not contain `position`.
    pub fn outermost_without(&self, mut scope: u32, position: u32) -> Option<u32> {
        if self.construct(scope).contains(position) {
            return None;
        }
        loop {
            let construct = self.construct(scope);
            if self.construct(construct.parent).contains(position) {
                return Some(scope);
            }
            let overshoots = self.construct(construct.far_ancestor).contains(position);
            scope = if overshoots { construct.parent } else { construct.far_ancestor };
        }
    }

    /// Appends a `Param`. Its third operand links it to the construct's other `Param`s.
    pub fn push_param(&mut self, id: u32, ty: Ty, incoming: &[Value], facts: Facts) -> Value {
        let param = Value(self.len());
        let construct = &mut self.constructs[id as usize];
        let link = Value(std::mem::replace(&mut construct.last_param, param.0));
        let (arity, first, second) = match *incoming {
            [only] => (1, only, only),
            [first, second] => (2, first, second),
            _ => (Inst::POOLED, Value(self.pool.len() as u32), Value(incoming.len() as u32)),
        };
        if arity == Inst::POOLED {
            self.pool.extend_from_slice(incoming);
        }
        self.origins.push(self.origins[construct.open as usize]);
        self.insts.push(Inst { op: Op::Param, ty, exact: false, arity, args: [first, second, link], imm: id });
        self.facts.push(facts);
        param
    }
}
