//! The decoded form of a kernel: steps on scalars, each done by all the active lanes of a subgroup.

use crate::arithmetic::{Operation, Types};
use crate::image::{ImageRead, ImageWrite, Texel};
use crate::matrix::{MatrixAccess, MultiplyAdd};
use crate::scalar::Scalar;
use crate::semantics::Semantics;

/// A place that holds one scalar for each lane.
pub(crate) type Slot = u32;
/// An index into [`Code::block_starts`].
pub(crate) type Block = u32;

/// Always holds zero, and stands in for absent operands.
pub(crate) const ZERO: Slot = 0;
/// Holds what `OpUndef` gives.
pub(crate) const UNDEFINED: Slot = 1;
/// Holds each lane's index in its subgroup.
pub(crate) const LANE: Slot = 2;
/// Holds the subgroup's index in its workgroup.
pub(crate) const SUBGROUP: Slot = 3;
/// The first of three slots that hold the workgroup's id.
pub(crate) const WORKGROUP: Slot = 4;
/// The first of three slots that hold the number of workgroups.
pub(crate) const WORKGROUPS: Slot = 7;
pub(crate) const RESERVED_SLOTS: usize = 10;

#[derive(Default)]
pub(crate) struct Code {
    pub steps: Vec<Step>,
    /// For each step, the index in the module of the instruction that it came from.
    pub sources: Vec<u32>,
    pub block_starts: Vec<u32>,
    pub entry: Block,
    /// For each slot, its value if that is a constant.
    pub constants: Vec<Option<u64>>,
    /// The scalars of the constant tables, which all lanes share.
    pub tables: Vec<u64>,
}

/// One scalar in memory.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub pointer: Slot,
    /// Whether the pointer is a device address.
    pub physical: bool,
    pub offset: u32,
    pub scalar: Scalar,
    /// Whether a load or a store counts as a relaxed atomic, as volatile ones do in the GLSL450 memory model.
    pub volatile: bool,
}

pub(crate) struct Atomic {
    /// Computes the new value from the old one and the operands. A load has none.
    pub update: Option<Operation>,
    pub operands: [Slot; 2],
    /// False for a store.
    pub reads: bool,
    pub semantics: Semantics,
    /// For a compare-exchange, the semantics that apply when the comparison fails.
    pub unequal: Option<Semantics>,
}

pub(crate) enum Step {
    Compute {
        result: Slot,
        operation: Operation,
        operands: [Slot; 4],
        types: Types,
    },
    Copy {
        result: Slot,
        value: Slot,
    },
    Select {
        result: Slot,
        condition: Slot,
        if_true: Slot,
        if_false: Slot,
    },
    /// Starts the life of a variable.
    Forget {
        first: Slot,
        count: u32,
    },
    /// Shows a result to the observer.
    Observe {
        id: u32,
        components: Box<[Slot]>,
    },

    Load {
        result: Slot,
        place: Place,
    },
    Store {
        value: Slot,
        place: Place,
    },
    /// Gives the old value.
    Atomic {
        result: Slot,
        place: Place,
        atomic: Box<Atomic>,
    },
    /// The number of bytes from a pointer to the end of its buffer.
    BytesLeft {
        result: Slot,
        pointer: Slot,
    },
    WorkgroupBarrier(Semantics),
    SubgroupBarrier(Semantics),
    Fence(Semantics),

    Ballot {
        result: Slot,
        predicate: Slot,
    },
    /// Reads `value` in the lane that `source` names.
    Shuffle {
        result: Slot,
        value: Slot,
        source: Slot,
    },
    Combine {
        result: Slot,
        value: Slot,
        combiner: Combiner,
        span: Span,
    },

    ImageRead(Box<ImageRead>),
    ImageWrite(Box<ImageWrite>),
    TexelPointer {
        result: Slot,
        texel: Box<Texel>,
    },

    MatrixLoad(Box<MatrixAccess>),
    MatrixStore(Box<MatrixAccess>),
    MultiplyAdd(Box<MultiplyAdd>),

    /// Makes the active lanes wait for each other at `merge`.
    Selection {
        merge: Block,
    },
    /// Starts an iteration of a loop.
    Loop {
        merge: Block,
        continuing: Option<Block>,
    },
    Jump(Block),
    Branch {
        condition: Slot,
        if_true: Block,
        if_false: Block,
    },
    /// The default has no value. Cases are in the order in which they run.
    Switch {
        selector: Slot,
        cases: Box<[(Option<u64>, Block)]>,
    },
    Call {
        callee: Block,
        after: Block,
    },
    Return,
    Unreachable,
}

#[derive(Clone, Copy)]
pub(crate) struct Combiner {
    pub operation: Operation,
    pub identity: u64,
    pub scalar: Scalar,
}

/// The lanes whose values a lane combines.
#[derive(Clone, Copy)]
pub(crate) enum Span {
    Cluster(usize),
    Inclusive,
    Exclusive,
}
