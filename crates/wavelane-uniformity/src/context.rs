//! The trait through which the analysis reads an IR.

/// A small, dense index. The analysis keeps tables as long as the largest index that it meets.
pub trait Id: Copy {
    /// The id's position in a table.
    fn index(self) -> usize;
    /// The inverse of [`Id::index`].
    fn from_index(index: usize) -> Self;
}

impl Id for usize {
    #[inline]
    fn index(self) -> usize {
        self
    }

    #[inline]
    fn from_index(index: usize) -> Self {
        index
    }
}

impl Id for u32 {
    #[inline]
    fn index(self) -> usize {
        self as usize
    }

    #[inline]
    fn from_index(index: usize) -> Self {
        index as u32
    }
}

/// How an instruction's results, and its choice of successor, depend on the lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    /// A source of divergence: a lane id, an atomic, an unknown call.
    Divergent,
    /// The same in all lanes that execute it together, whatever the operands: a ballot.
    Uniform,
    /// Uniform if all operands are, though another execution may give another result: a load.
    Operands,
    /// A function of the operands alone: arithmetic, a constant, a branch on a condition.
    ///
    /// Unlike [`Rule::Operands`], it stays uniform after a divergent loop if no operand changes in the loop.
    Pure,
    /// Picks the operand of the edge that the lane came by. See [`Context::incoming`].
    Phi,
    /// [`Context::is_uniform_given`] decides: a shuffle needs only one of its two operands to be uniform.
    Custom,
}

/// Where the lanes that enter a structured construct together wait for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Merge<Block> {
    /// The first block after the construct. It may be unreachable.
    pub block: Block,
    /// In a loop, where lanes wait for each other before the next iteration.
    pub continue_block: Option<Block>,
}

impl<Block> Merge<Block> {
    /// A selection or loop that ends before `block`.
    pub fn at(block: Block) -> Self {
        Self { block, continue_block: None }
    }

    /// A loop that ends before `block`, and whose lanes also meet at `continue_block` in every iteration.
    pub fn with_continue(block: Block, continue_block: Block) -> Self {
        Self { block, continue_block: Some(continue_block) }
    }
}

/// One function in SSA form, with the target's rules.
///
/// The analysis assumes the following, and [`verify`](crate::verify) checks it:
/// - Every block, instruction and value is listed once, and every operand is an input or a result.
/// - A definition dominates its uses. A phi uses an operand at the end of the block that it comes from.
/// - A declared merge is dominated by its header, and its construct is entered only at the header.
pub trait Context {
    /// A handle that names the function, such as an id or a reference.
    type Function: Copy;
    /// A basic block.
    type Block: Id;
    /// An instruction.
    type Inst: Id;
    /// An input or a result.
    type Value: Id;
    /// An instruction and a position among its [`operands`](Context::operands). `(Self::Inst, usize)` will do.
    type Use: From<(Self::Inst, usize)> + Into<(Self::Inst, usize)>;

    /// The function that the other methods describe.
    fn function(&self) -> Self::Function;

    /// All blocks, the entry first. Unreachable ones are allowed.
    fn blocks(&self) -> impl Iterator<Item = Self::Block>;

    /// Where a lane may go next. Lanes that go to the same block stay together.
    fn successors(&self, block: Self::Block) -> impl Iterator<Item = Self::Block>;

    /// A block's instructions in order. Where there are several successors, the last one chooses among them.
    fn instructions(&self, block: Self::Block) -> impl Iterator<Item = Self::Inst>;

    /// The values that an instruction defines. Terminators may define values.
    fn results(&self, inst: Self::Inst) -> impl Iterator<Item = Self::Value>;

    /// The values that an instruction reads. Constants may be left out, except from a phi.
    fn operands(&self, inst: Self::Inst) -> impl Iterator<Item = Self::Value>;

    /// For a [`Rule::Phi`], the predecessor that each operand comes from, in the order of the operands.
    ///
    /// A predecessor that is left out brings an undefined value, which is taken to equal the others.
    fn incoming(&self, phi: Self::Inst) -> impl Iterator<Item = Self::Block>;

    /// The target's rule for an instruction.
    fn rule(&self, inst: Self::Inst) -> Rule;

    /// The values that no instruction defines, such as arguments and constants. Only [`Rule::Divergent`] makes one
    /// divergent.
    fn inputs(&self) -> impl Iterator<Item = (Self::Value, Rule)> {
        std::iter::empty()
    }

    /// Decides a [`Rule::Custom`] instruction, given which operands are uniform where it reads them.
    ///
    /// The answer must not turn from `false` to `true` when an operand turns divergent.
    fn is_uniform_given(&self, _inst: Self::Inst, uniform_operands: &[bool]) -> bool {
        !uniform_operands.contains(&false)
    }

    /// Whether two different operands of a phi are equal, as the same pure operation on the same operands is.
    fn are_equal(&self, _a: Self::Value, _b: Self::Value) -> bool {
        false
    }

    /// The merge that a header block declares.
    ///
    /// Outside declared constructs, lanes rejoin at the earliest point, as in LLVM. Inside, they are only known to
    /// rejoin at declared blocks and at a loop's header, and every block before a loop's merge runs once per iteration.
    fn merge(&self, _header: Self::Block) -> Option<Merge<Self::Block>> {
        None
    }
}
