//! How freely each operation may be moved, shared or dropped.

use crate::{Coherence, EarlyOp, FloatOp, IntCondition, Op, Space};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// A bracket, a jump or a `Param`.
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

impl Space {
    pub(crate) const ALL: [Space; 3] = [Space::Global, Space::Shared, Space::Private];
}

impl Op {
    #[inline(always)]
    pub(crate) fn class(self) -> Class {
        use Op::*;
        match self {
            Block | Loop | If | Else | End | Jump | Param => Class::Control,
            Const | Undef | Tuple | Extract | Argument | ConstantData | ArgumentAddress | WorkgroupId | LocalId => {
                Class::Pure
            }
            LaneId | Add | Sub | Mul | MulHighU | MulHighS | And | Or | Xor | Not | Shl | ShrU | ShrS => Class::Pure,
            MinU | MinS | MaxU | MaxS | BitFieldU | BitFieldS | BitSelect | BitCount | BitReverse => Class::Pure,
            LeadingZeros | TrailingZeros | Dot4 { .. } | PackHalves | Compare(_) | Select => Class::Pure,
            Float(..) | FloatCompare(..) | Convert { .. } | Early(EarlyOp::Divide { .. }) => Class::Pure,
            Early(EarlyOp::Range { .. } | EarlyOp::Index) => Class::Pure,
            Ballot | InverseBallot | CountBelow | Any | ReadFirst | Shuffle => Class::Convergent,
            Reduce(_) | InclusiveScan(_) | ExclusiveScan(_) => Class::Convergent,
            Load(access) if access.coherence == Coherence::Device => Class::Effect,
            Load(_) | Early(EarlyOp::LoadSlot { .. }) => Class::Read,
            Store(_) | Atomic(..) | Barrier | Fence(_) | Early(EarlyOp::StoreSlot { .. }) => Class::Effect,
        }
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
    #[inline]
    pub(crate) fn space(self) -> Option<Space> {
        match self {
            Op::Load(access) | Op::Store(access) => Some(access.space),
            Op::Atomic(_, space, _) => Some(space),
            _ => None,
        }
    }

    /// Whether a load from `space` may see another value after this than before it.
    #[inline]
    pub(crate) fn may_change(self, space: Space) -> bool {
        match self {
            Op::Store(access) => access.space == space,
            Op::Atomic(_, written, _) => written == space,
            Op::Barrier | Op::Fence(_) => space != Space::Private,
            _ => false,
        }
    }
}
