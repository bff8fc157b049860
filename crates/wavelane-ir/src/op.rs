//! The IR's types and operations. They are scalar, and close to what one machine instruction does.
//!
//! A type gives only a size; the operation gives the meaning. An 8- or 16-bit integer or a 16-bit float lives in the
//! low bits of a word whose other bits are unspecified, so whatever depends on them extends it first.

use wavelane_matrix::Element;

use crate::{CubePart, ImageOp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Ty {
    Void,
    Bool,
    /// One 32-bit word.
    W1,
    /// A 64-bit integer, float or address, or two words on their way to or from memory. Low word first.
    W2,
    W3,
    W4,
    /// This and the longer ones are only for the address of an `Image`, and for what a `MatrixMulAdd` takes and gives.
    W5,
    W6,
    W7,
    W8,
    W9,
    W10,
    W11,
    W16 = 17,
}

impl Ty {
    #[inline]
    pub fn words(self) -> usize {
        (self as usize).saturating_sub(1)
    }

    /// The type of 1 to 11 words, or of 16.
    #[inline]
    pub fn of_words(words: usize) -> Ty {
        use Ty::*;
        if words == 16 { W16 } else { [W1, W2, W3, W4, W5, W6, W7, W8, W9, W10, W11][words - 1] }
    }
}

#[derive(Clone, Copy, Debug, Eq)]
pub enum Op {
    /// `imm`: its `End`.
    Block,
    /// Operands: the first values of its `Param`s. `imm`: its `End`.
    Loop,
    /// Operand: the condition. `imm`: its `Else`, which every `If` has.
    If,
    /// `imm`: its `End`.
    Else,
    /// `imm`: the `Block`, `Loop` or `If` that it closes.
    End,
    /// Operands: values for the target's `Param`s. `imm`: the target `Block`, `Loop` or `If`.
    Jump,
    /// `imm`: the construct that it belongs to.
    Param,

    /// A word, or a `Bool` (0 or 1), in `imm`. A wider constant is a `Tuple` of these.
    Const,
    /// Only as the operand of a `Jump` or `Loop` does this save an instruction; elsewhere it reads as zero.
    Undef,
    /// Several words as one value.
    Tuple,
    /// The same, put side by side in vector registers where it stands. Its words are then read from it, so that the
    /// matrix products that take it need no copies.
    Bundle,
    /// Word `imm` of the operand.
    Extract,

    /// The word at byte `imm` of the kernel's arguments.
    Argument,
    /// The address of [`crate::Interface::constant_data`].
    ConstantData,
    /// The address of the kernel's arguments, for reading them at an offset that is not constant.
    ArgumentAddress,
    /// Component `imm` of the workgroup's id.
    WorkgroupId,
    /// Component `imm` of the id within the workgroup.
    LocalId,
    /// The same, of the wave's first lane, whether or not that is active.
    FirstLocalId,
    LaneId,

    /// `W1` or `W2`.
    Add,
    /// `W1` or `W2`.
    Sub,
    Mul,
    MulHighU,
    MulHighS,
    /// `Bool` or `W1`, as are `Or`, `Xor` and `Not`.
    And,
    Or,
    Xor,
    Not,
    /// `W1` or `W2`, as are the other shifts. The amount is a word, taken modulo the width.
    Shl,
    ShrU,
    ShrS,
    MinU,
    MinS,
    MaxU,
    MaxS,
    /// (value, offset & 31, width & 31), zero-extended. A width of 0 gives 0.
    BitFieldU,
    /// The same, sign-extended.
    BitFieldS,
    /// (mask, where set, where clear).
    BitSelect,
    BitCount,
    BitReverse,
    /// All ones for zero, as is `TrailingZeros`.
    LeadingZeros,
    TrailingZeros,
    /// (a, b, sum): adds the four products of bytes to `sum`, wrapping.
    Dot4 {
        a_signed: bool,
        b_signed: bool,
    },
    /// (low, high): the low halves of two words as one word.
    PackHalves,
    /// Of two `W1` or two `W2` values.
    Compare(IntCondition),
    /// (condition, if true, if false), of `Bool` or `W1`.
    Select,

    Float(FloatOp, Precision),
    FloatCompare(FloatCondition, Precision),
    /// Between `F32` and any other, or between `F64` and `U32` or `I32`, but never to an 8-bit float. To an integer it
    /// truncates and saturates, and NaN gives 0; to a float it rounds to nearest even.
    Convert {
        from: Number,
        to: Number,
    },
    /// (low, high): two singles as 8-bit floats in the low half of a word, rounded to nearest even with no saturation.
    PackFloat8(Number),
    /// (a, b, sum): adds the products of the two or four floats in each word to `sum`, as accurately as the target does.
    FloatDot {
        a: Element,
        b: Element,
        sum: Element,
    },
    /// (x, y, z), all singles.
    Cube(CubePart),

    /// (address...). An access of one or two bytes is zero-extended.
    ///
    /// An address is (base: `W2`, offset: `W1`) in global memory and (offset) elsewhere, plus `imm` as a signed number.
    /// The offset is unsigned and only in shared memory may that sum wrap. For a pointer that is already whole, the
    /// offset is a constant 0.
    Load(Access),
    /// (address..., data).
    Store(Access),
    /// (address..., data), giving the old value. For `CompareExchange`, data is a `Tuple` of the new value's words,
    /// then the expected value's. Relaxed: ordering comes from `Fence`s.
    Atomic(AtomicOp, Space, Scope),
    /// Its texels lie in global memory. [`ImageKind`](crate::ImageKind) gives the operands.
    Image(ImageOp),
    /// Waits for the workgroup's other waves. It orders no memory.
    Barrier,
    Fence(Fence),

    /// The active lanes whose operand is true: `W1` in wave32, `W2` in wave64.
    Ballot,
    /// This lane's bit of a ballot.
    InverseBallot,
    /// How many bits of a ballot are set below this lane's.
    CountBelow,
    /// Whether the operand is true in any active lane.
    Any,
    /// A word or `Bool` from the first active lane.
    ReadFirst,
    /// (word, lane). Undefined, but harmless, where that lane is inactive or out of range.
    Shuffle,
    /// Over the active lanes of each cluster of `imm` lanes: a power of two from 2 up to the wave size.
    Reduce(Reduction),
    InclusiveScan(Reduction),
    /// The first active lane gets the identity of the full 32- or 64-bit type, or of the float type.
    ExclusiveScan(Reduction),
    /// (A, B, C), each as the words that this lane holds for the target's instruction. All lanes must be active.
    MatrixMulAdd(Tile),

    /// Never part of a finished kernel.
    Early(EarlyOp),
}

/// Written out since the derived one is too large to be inlined, and nearly every use compares with a constant.
impl PartialEq for Op {
    #[inline(always)]
    fn eq(&self, other: &Op) -> bool {
        use Op::*;
        if std::mem::discriminant(self) != std::mem::discriminant(other) {
            return false;
        }
        match *other {
            Dot4 { a_signed, b_signed } => {
                matches!(*self, Dot4 { a_signed: a, b_signed: b } if (a, b) == (a_signed, b_signed))
            }
            Compare(condition) => matches!(*self, Compare(own) if own == condition),
            Float(op, precision) => matches!(*self, Float(a, b) if (a, b) == (op, precision)),
            FloatCompare(condition, precision) => {
                matches!(*self, FloatCompare(a, b) if (a, b) == (condition, precision))
            }
            Convert { from, to } => matches!(*self, Convert { from: a, to: b } if (a, b) == (from, to)),
            PackFloat8(to) => matches!(*self, PackFloat8(own) if own == to),
            FloatDot { a, b, sum } => matches!(*self, FloatDot { a: x, b: y, sum: z } if (x, y, z) == (a, b, sum)),
            MatrixMulAdd(tile) => matches!(*self, MatrixMulAdd(own) if own == tile),
            Load(access) | Store(access) => matches!(*self, Load(own) | Store(own) if own == access),
            Atomic(op, space, scope) => matches!(*self, Atomic(a, b, c) if (a, b, c) == (op, space, scope)),
            Cube(part) => matches!(*self, Cube(own) if own == part),
            Image(op) => matches!(*self, Image(own) if own == op),
            Fence(fence) => matches!(*self, Fence(own) if own == fence),
            Reduce(reduction) | InclusiveScan(reduction) | ExclusiveScan(reduction) => {
                matches!(*self, Reduce(own) | InclusiveScan(own) | ExclusiveScan(own) if own == reduction)
            }
            Early(op) => matches!(*self, Early(own) if own == op),
            Block | Loop | If | Else | End | Jump | Param | Const | Undef | Tuple | Bundle | Extract | Argument
            | ConstantData | ArgumentAddress | WorkgroupId | LocalId | FirstLocalId | LaneId | Add | Sub | Mul
            | MulHighU | MulHighS | And | Or | Xor | Not | Shl | ShrU | ShrS | MinU | MinS | MaxU | MaxS
            | BitFieldU | BitFieldS | BitSelect | BitCount | BitReverse | LeadingZeros | TrailingZeros | PackHalves
            | Select | Barrier | Ballot | InverseBallot | CountBelow | Any | ReadFirst | Shuffle => true,
        }
    }
}

/// Names one of a target's matrix instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    /// Of the square result: 16 or 32.
    pub side: u8,
    pub a: Element,
    pub b: Element,
    pub accumulator: Element,
}

/// Operations that wait for their operands to become constants, and that the optimiser then expands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EarlyOp {
    /// Of `W1` or `W2`, rounding towards zero.
    Divide { signed: bool },
    /// (the slot's number as a constant, byte offset), plus `imm` bytes.
    LoadSlot { bytes: u8 },
    /// The same, and the data.
    StoreSlot { bytes: u8 },
    /// (a buffer's address, its size): the base of a checked access, each of whose scalars is tested on its own.
    Range { scalar_bytes: u8 },
    /// (offset, signed index, the array's length or 0): the offset of a checked access, a signed `W2` that cannot
    /// overflow, plus the index times `imm`.
    Index,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntCondition {
    Eq,
    Ne,
    LtU,
    LeU,
    LtS,
    LeS,
}

/// Every other comparison is one of these with its operands swapped, or under a `Not`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatCondition {
    Eq,
    Lt,
    Le,
    /// Less or greater, so false for NaN.
    Lg,
    /// Neither is NaN.
    Ordered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    F16,
    /// Two halves in a word. Only for `Add`, `Mul`, `Fma`, `Min`, `Max` and `Neg`.
    F16x2,
    F32,
    F64,
}

/// Denormals are kept, except by the `F32` approximations (`Rcp` to `CosTurns`), which may flush them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    /// The back end fuses this with a `Mul` unless either is exact. A subtraction is an `Add` of a `Neg`.
    Add,
    Mul,
    Fma,
    /// Where one operand is NaN, this and `Max` give the other.
    Min,
    Max,
    Neg,
    Abs,
    Floor,
    Ceil,
    Trunc,
    RoundEven,
    Fract,
    /// (float, exponent word). In `F16`, the exponent must fit 16 bits.
    Ldexp,
    FrexpMantissa,
    /// Not in `F16`.
    FrexpExponent,
    /// About 1 ulp, as are `Rsq` and `Sqrt`. In `F64`, the three are good only to single precision.
    Rcp,
    Rsq,
    Sqrt,
    /// Not in `F64`, nor are the three that follow.
    Exp2,
    Log2,
    /// The sine of an angle given in whole turns.
    SinTurns,
    CosTurns,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    U32,
    I32,
    F16,
    F32,
    F64,
    Float8E4M3,
    Float8E5M2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Global,
    Shared,
    /// Each lane's own scratch memory.
    Private,
    /// Each lane's own vector registers, by whole words, which its offsets count. The active lanes must agree on an offset.
    Registers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    /// 1, 2, 4, 8, 12 or 16.
    pub bytes: u8,
    /// A power of two, up to 16, that divides the whole address. At least 4, or else `bytes`.
    pub align: u8,
    pub coherence: Coherence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Coherence {
    /// Nothing writes this global memory during the dispatch, so a scalar load may read it.
    Constant,
    Plain,
    /// Coherent, volatile or atomic at device scope: it passes the caches, and is never merged, moved or dropped.
    Device,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    Subgroup,
    Workgroup,
    Device,
}

/// A fence of subgroup scope costs no instruction, but no access moves across it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fence {
    pub scope: Scope,
    pub acquire: bool,
    pub release: bool,
    /// Whether it orders global memory as well as shared memory.
    pub global: bool,
}

/// On one word or two. Other float atomics are loops round `CompareExchange`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Exchange,
    CompareExchange,
    Add,
    Sub,
    MinU,
    MinS,
    MaxU,
    MaxS,
    And,
    Or,
    Xor,
    /// In shared memory only.
    AddF32,
}

/// Integer reductions take `W1` or `W2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    Add,
    Mul,
    MinU,
    MinS,
    MaxU,
    MaxS,
    And,
    Or,
    Xor,
    FloatAdd(Precision),
    FloatMul(Precision),
    FloatMin(Precision),
    FloatMax(Precision),
}
