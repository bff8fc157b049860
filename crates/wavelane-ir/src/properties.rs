//! What the optimiser and the analysis of divergence may assume about each operation.
//!
//! It all comes from one match with no catch-all arm, since a wrong guess about a new operation would miscompile.

use crate::{Coherence, EarlyOp, FloatOp, ImageKind, ImageOp, Inst, IntCondition, Op, Space};

/// How freely an operation may be moved, shared or dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// A marker, a jump or a `Param`.
    Control,
    /// Depends only on its operands and the launch, and cannot fault.
    Pure,
    /// Depends on which lanes are active.
    Convergent,
    /// Depends on memory, and may be dropped if unused.
    Read,
    /// Must happen where it stands.
    Effect,
}

/// How an operation's result differs between the lanes of a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LaneRule {
    /// It may differ, whatever the operands are.
    Divergent,
    /// The same in all lanes that execute it together, whatever the operands are.
    Uniform,
    /// A function of the operands alone.
    Pure,
    /// Uniform if all operands are, though another iteration of a loop may give another result.
    Operands,
    /// The same if either of its two operands is uniform.
    EitherOperand,
    /// The operand of the jump that the lane came by.
    Phi,
    /// Not known until the optimiser has expanded it.
    Unexpanded,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Memory {
    Untouched,
    Reads(Space),
    /// It may read too.
    Writes(Space),
    /// Global memory, but not at an address that the optimiser can follow.
    Texels {
        writes: bool,
    },
    /// What other lanes have written may become visible.
    Synchronises,
}

struct Properties {
    class: Class,
    lanes: LaneRule,
    memory: Memory,
}

impl Space {
    pub(crate) const ALL: [Space; 4] = [Space::Global, Space::Shared, Space::Private, Space::Registers];
}

impl Inst {
    #[inline(always)]
    pub(crate) fn lane_rule(&self, wave_size: u32) -> LaneRule {
        match self.op {
            Op::Reduce(_) if self.imm == wave_size => LaneRule::Uniform,
            op => op.properties().lanes,
        }
    }
}

impl Op {
    /// Always inlined, so that a caller works out only the field that it reads.
    #[inline(always)]
    fn properties(self) -> Properties {
        use Op::*;
        let with_memory = |class, lanes, memory| Properties { class, lanes, memory };
        let plain = |class, lanes| with_memory(class, lanes, Memory::Untouched);
        let pure = plain(Class::Pure, LaneRule::Pure);
        match self {
            Block | Loop | Else | End | Jump => plain(Class::Control, LaneRule::Uniform),
            If => plain(Class::Control, LaneRule::Pure),
            Param => plain(Class::Control, LaneRule::Phi),

            Const | Undef | Tuple | Extract | Argument | ConstantData | ArgumentAddress | WorkgroupId => pure,
            FirstLocalId | Bundle => pure,
            LocalId | LaneId => plain(Class::Pure, LaneRule::Divergent),
            Add | Sub | Mul | MulHighU | MulHighS | And | Or | Xor | Not | Shl | ShrU | ShrS => pure,
            MinU | MinS | MaxU | MaxS | BitFieldU | BitFieldS | BitSelect | BitCount | BitReverse => pure,
            LeadingZeros | TrailingZeros | Dot4 { .. } | PackHalves | Compare(_) | Select => pure,
            Float(..) | FloatCompare(..) | Convert { .. } | PackFloat8(_) | FloatDot { .. } | Cube(_) => pure,

            Load(access) => {
                let (class, lanes) = match access.coherence {
                    Coherence::Constant => (Class::Read, LaneRule::Pure),
                    Coherence::Plain => (Class::Read, LaneRule::Operands),
                    Coherence::Device => (Class::Effect, LaneRule::Operands),
                };
                let lanes = match access.space {
                    Space::Global | Space::Shared => lanes,
                    Space::Private | Space::Registers => LaneRule::Divergent,
                };
                with_memory(class, lanes, Memory::Reads(access.space))
            }
            Store(access) => with_memory(Class::Effect, LaneRule::Operands, Memory::Writes(access.space)),
            Atomic(_, space, _) => with_memory(Class::Effect, LaneRule::Divergent, Memory::Writes(space)),
            Image(ImageOp { kind, coherence, .. }) => {
                let writes = matches!(kind, ImageKind::Store | ImageKind::Atomic(_));
                let (class, lanes) = match (coherence, kind.reads_quad()) {
                    _ if writes => (Class::Effect, LaneRule::Divergent),
                    (Coherence::Constant, false) => (Class::Read, LaneRule::Pure),
                    (Coherence::Plain, false) => (Class::Read, LaneRule::Operands),
                    (Coherence::Constant, true) => (Class::Convergent, LaneRule::Divergent),
                    (Coherence::Plain, true) | (Coherence::Device, _) => (Class::Effect, LaneRule::Divergent),
                };
                with_memory(class, lanes, Memory::Texels { writes })
            }
            Barrier | Fence(_) => with_memory(Class::Effect, LaneRule::Uniform, Memory::Synchronises),

            Ballot | Any | ReadFirst => plain(Class::Convergent, LaneRule::Uniform),
            Shuffle => plain(Class::Convergent, LaneRule::EitherOperand),
            // `Inst::lane_rule` knows better of a `Reduce` whose cluster is the whole wave.
            InverseBallot | CountBelow | Reduce(_) | InclusiveScan(_) | ExclusiveScan(_) => {
                plain(Class::Convergent, LaneRule::Divergent)
            }

            MatrixMulAdd(_) => plain(Class::Convergent, LaneRule::Divergent),

            Early(EarlyOp::Range { .. } | EarlyOp::Index) => pure,
            Early(EarlyOp::Divide { .. }) => plain(Class::Pure, LaneRule::Unexpanded),
            // A slot is in no memory yet. Its accesses are never shared or moved.
            Early(EarlyOp::LoadSlot { .. }) => plain(Class::Read, LaneRule::Unexpanded),
            Early(EarlyOp::StoreSlot { .. }) => plain(Class::Effect, LaneRule::Unexpanded),
        }
    }

    #[inline(always)]
    pub(crate) fn class(self) -> Class {
        self.properties().class
    }

    /// Whether it opens, divides or closes a construct, or jumps.
    #[inline]
    pub(crate) fn is_control(self) -> bool {
        matches!(self, Op::Block | Op::Loop | Op::If | Op::Else | Op::End | Op::Jump)
    }

    /// Whether the first two operands may change places.
    #[inline]
    pub(crate) fn commutes(self) -> bool {
        use Op::*;
        match self {
            Add | Mul | MulHighU | MulHighS | And | Or | Xor | MinU | MinS | MaxU | MaxS => true,
            Compare(condition) => matches!(condition, IntCondition::Eq | IntCondition::Ne),
            Float(op, _) => matches!(op, FloatOp::Add | FloatOp::Mul | FloatOp::Fma | FloatOp::Min | FloatOp::Max),
            _ => false,
        }
    }

    /// The memory that an access goes to.
    #[inline(always)]
    pub(crate) fn space(self) -> Option<Space> {
        match self.properties().memory {
            Memory::Reads(space) | Memory::Writes(space) => Some(space),
            Memory::Untouched | Memory::Texels { .. } | Memory::Synchronises => None,
        }
    }

    /// Whether a load from `space` may see another value after this than before it.
    #[inline]
    pub(crate) fn may_change(self, space: Space) -> bool {
        match self.properties().memory {
            Memory::Writes(written) => written == space,
            Memory::Texels { writes } => writes && space == Space::Global,
            Memory::Synchronises => matches!(space, Space::Global | Space::Shared),
            Memory::Untouched | Memory::Reads(_) => false,
        }
    }

    /// Whether a store to `space` must stay on its side of this.
    #[inline]
    pub(crate) fn orders_stores(self, space: Space) -> bool {
        match self {
            Op::Image(op) => op.coherence != Coherence::Constant && space == Space::Global,
            _ => self.may_change(space) || self.space() == Some(space),
        }
    }

    /// Whether it depends on which lanes run it together.
    #[inline]
    pub(crate) fn needs_lockstep(self) -> bool {
        match self {
            Op::Image(op) => op.kind.reads_quad(),
            _ => {
                self.class() == Class::Convergent
                    || matches!(self, Op::Fence(_))
                    || self.space() == Some(Space::Registers)
            }
        }
    }
}
