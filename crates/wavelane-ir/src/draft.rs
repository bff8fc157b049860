//! The mutable form that a kernel has between import and its last pass.
//!
//! It differs from a [`crate::Kernel`] so that `Param`s can be added and dropped without moving anything:
//!
//! - The `imm` of every marker, jump and `Param` is an index into [`Draft::constructs`].
//! - Jumps and loops have no operands. A `Param` has one for each jump to its construct, in order; a loop's `Param`
//!   has the first value and the next, or only the first if it never changes.
//! - A `Param` may stand anywhere in the list. It is found through its construct.
//! - A jump may leave any number of constructs for an `If`, and a value may be used after its loop.
//! - A value that depends only on the launch is *launch-invariant*: it may be used anywhere.

use crate::facts::Facts;
use crate::{Flags, Hint, Inst, Op, Ty, Value};

pub(crate) const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Construct {
    /// `Block`, `Loop` or `If`.
    pub op: Op,
    pub hint: Hint,
    /// The positions of its markers, or [`NONE`].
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
    pub first_jump: u32,
    pub last_jump: u32,
    /// Whether a jump comes to it from a construct inside it.
    pub has_deep_jump: bool,
    pub last_param: u32,
}

impl Construct {
    #[inline]
    pub fn contains(&self, position: u32) -> bool {
        self.open < position && position <= self.end
    }

    /// Whether its markers mean nothing: a `Block` that lanes leave only at its end, or a `Loop` that never repeats.
    #[inline]
    pub fn is_transparent(&self) -> bool {
        match self.op {
            Op::Block => !self.has_deep_jump && self.depth > 0,
            Op::Loop => self.jumps == 0,
            _ => false,
        }
    }
}

/// What the builder knows about a value, beside its instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ValueInfo {
    pub origin: u32,
    /// The innermost construct that the value is defined in.
    pub scope: u32,
    pub facts: Facts,
    /// It depends only on the launch, so it may be used anywhere.
    pub is_invariant: bool,
    /// A constant of any width. The root counts as one, and as uniform, since it stands for operands that are unused.
    pub constant: bool,
    /// A loop's `Param` that never changes.
    pub is_copy: bool,
    /// An operand was replaced after the instruction was simplified.
    pub is_edited: bool,
    /// Whether it dominates the place where the builder now is, so that value numbering may use it.
    pub available: bool,
    pub variance: Variance,
    /// For a `Bool`, the value that it has where the builder now is.
    pub truth: Option<bool>,
    /// Whether it may be a sum with a constant in it.
    pub has_addend: bool,
}

impl ValueInfo {
    #[inline]
    pub fn new(origin: u32, scope: u32, facts: Facts) -> ValueInfo {
        let (variance, truth) = (Variance::Unknown, None);
        ValueInfo {
            origin,
            scope,
            facts,
            is_invariant: false,
            constant: false,
            is_copy: false,
            is_edited: false,
            available: false,
            variance,
            truth,
            has_addend: false,
        }
    }
}

/// How a value differs between lanes, as far as its operands tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Variance {
    /// Certainly the same in all lanes of a wave, wherever it is used.
    Uniform,
    Unknown,
    /// Most likely not. Only a hint.
    Varying,
}

#[derive(Debug, Default)]
pub(crate) struct Draft {
    pub insts: Vec<Inst>,
    pub infos: Vec<ValueInfo>,
    /// The launch-invariant values, which a kernel has at its start.
    pub invariants: Vec<Value>,
    pub pool: Vec<Value>,
    pub constructs: Vec<Construct>,
    /// In order of access.
    pub split_offsets: Vec<SplitOffset>,
    pub budget: Budget,
}

/// Keeps SSA construction linear in the size of the kernel. A draft that has passed its budget is incomplete, and must
/// be thrown away.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Budget {
    /// The operands of `Param`s, and the steps taken to find them.
    steps: usize,
    /// Reads and writes of variables, in this draft and in earlier ones. Each earns as much as an instruction does.
    pub accesses: usize,
    is_unlimited: bool,
    params: usize,
    is_passed: bool,
}

impl Budget {
    /// Any kernel may take this many steps, and this many more for each instruction other than a `Param`.
    const STEPS: (usize, usize) = (1 << 16, 8);

    pub fn new(accesses: usize, is_unlimited: bool) -> Budget {
        Budget { accesses, is_unlimited, ..Budget::default() }
    }

    #[inline]
    pub fn is_passed(&self) -> bool {
        self.is_passed
    }
}

/// The offset of an access to a buffer, as a variable plus a constant. The variable may be dead: it is only a name.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SplitOffset {
    pub access: Value,
    pub variable: Value,
    pub constant: u32,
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
        self.infos.clear();
        self.invariants.clear();
        self.pool.clear();
        self.constructs.clear();
        self.split_offsets.clear();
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

    /// Takes any of an instruction's `args`, even one that is no operand.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<u32> {
        let inst = self.insts.get(value.index())?;
        (inst.op == Op::Const).then_some(inst.imm)
    }

    /// The bits of a constant of up to two words.
    #[inline]
    pub fn constant_bits(&self, value: Value) -> Option<u64> {
        match self.inst(value) {
            Inst { op: Op::Const, imm, .. } => Some(u64::from(*imm)),
            Inst { op: Op::Tuple, ty: Ty::W2, args, .. } => {
                Some(u64::from(self.constant(args[0])?) | u64::from(self.constant(args[1])?) << 32)
            }
            _ => None,
        }
    }

    #[inline]
    pub fn info(&self, value: Value) -> &ValueInfo {
        &self.infos[value.index()]
    }

    #[inline]
    pub fn facts(&self, value: Value) -> Facts {
        self.info(value).facts
    }

    #[inline(always)]
    pub fn push(&mut self, inst: Inst, info: ValueInfo) -> Value {
        let value = Value(self.len());
        self.insts.push(inst);
        self.infos.push(info);
        value
    }

    #[inline]
    pub fn spend(&mut self, steps: usize) {
        let (budget, (base, each)) = (&mut self.budget, Budget::STEPS);
        budget.steps += steps;
        if budget.steps > base && !budget.is_unlimited {
            budget.is_passed |= budget.steps > base + each * (self.insts.len() - budget.params + budget.accesses);
        }
    }

    /// A construct's `Param`s.
    #[inline]
    pub fn params(&self, id: u32) -> impl Iterator<Item = Value> {
        let link = |param: u32| (param != NONE).then_some(Value(param));
        std::iter::successors(link(self.construct(id).last_param), move |&param| link(self.inst(param).args[2].0))
    }

    /// The value that a jump gives to one of its target's `Param`s.
    #[inline]
    pub fn incoming(&self, param: Value, jump: u32) -> Value {
        let is_loop = self.construct(self.inst(param).imm).op == Op::Loop;
        self.args(param)[self.jump_links(jump).ordinal as usize + usize::from(is_loop)]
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
        self.spend(incoming.len());
        self.budget.params += 1;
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
        let origin = self.infos[construct.open as usize].origin;
        let scope = if construct.op == Op::Loop { id } else { construct.parent };
        let inst = Inst { op: Op::Param, ty, flags: Flags::NONE, arity, args: [first, second, link], imm: id };
        let is_copy = construct.op == Op::Loop;
        let variance = incoming.iter().map(|&value| self.info(value).variance).fold(Variance::Unknown, Variance::max);
        self.push(inst, ValueInfo { is_copy, variance, ..ValueInfo::new(origin, scope, facts) })
    }
}
