//! Views of functions and their blocks.

use std::fmt;
use std::ops::Range;

use spirv::Op;

use super::inst::wide_literal;
use super::{Inst, Insts};
use crate::{Id, Module, Result};

#[derive(Clone, Debug)]
pub(super) struct FunctionData {
    pub id: Id,
    pub words: Range<u32>,
    pub blocks: Range<u32>,
}

#[derive(Clone, Debug)]
pub(super) struct BlockData {
    pub label: Id,
    /// The offsets of the first instruction after the label, of the merge instruction (or 0) and of the terminator.
    pub start: u32,
    pub merge: u32,
    pub terminator: u32,
    pub merge_block: u32,
    pub continue_block: Option<u32>,
    pub successors: Range<u32>,
}

/// A function. Its blocks are numbered from 0, the entry block, in the order of the module.
#[derive(Clone, Copy)]
pub struct Function<'m> {
    module: &'m Module,
    data: &'m FunctionData,
}

#[doc(hidden)]
impl Module {
    pub fn functions(&self) -> impl ExactSizeIterator<Item = Function<'_>> {
        self.functions.iter().map(|data| Function { module: self, data })
    }

    /// The function whose id is `id`.
    pub fn function(&self, id: Id) -> Result<Function<'_>> {
        let inst = self.def(id)?;
        let data = self.functions.get(self.indices[id as usize] as usize).filter(|data| data.id == id);
        Ok(Function { module: self, data: data.ok_or_else(|| inst.error(format_args!("%{id} is not a function")))? })
    }

    /// The function that holds the word at `offset`.
    pub fn function_at(&self, offset: u32) -> Option<Function<'_>> {
        let data = self.functions.get(self.functions.partition_point(|data| data.words.end <= offset))?;
        data.words.contains(&offset).then_some(Function { module: self, data })
    }
}

impl<'m> Function<'m> {
    pub fn module(self) -> &'m Module {
        self.module
    }

    pub fn id(self) -> Id {
        self.data.id
    }

    /// The position among [`Module::functions`].
    pub fn index(self) -> usize {
        self.module.indices[self.id() as usize] as usize
    }

    /// The `OpFunction`: its `ty()` is the return type, and its operands are the control mask and the function type.
    pub fn inst(self) -> Inst<'m> {
        self.module.inst_at(self.data.words.start)
    }

    /// The offsets from `OpFunction` to after `OpFunctionEnd`.
    pub fn range(self) -> Range<u32> {
        self.data.words.clone()
    }

    /// Everything from `OpFunction` to `OpFunctionEnd`.
    pub fn insts(self) -> Insts<'m> {
        self.module.insts_in(self.range())
    }

    pub fn parameters(self) -> impl Iterator<Item = Inst<'m>> {
        self.insts().take_while(|inst| !inst.is(Op::Label)).filter(|inst| inst.is(Op::FunctionParameter))
    }

    /// 0 for a function that is only declared.
    #[inline]
    pub fn block_count(self) -> usize {
        self.data.blocks.len()
    }

    pub fn blocks(self) -> impl ExactSizeIterator<Item = Block<'m>> + DoubleEndedIterator {
        (0..self.block_count() as u32).map(move |index| self.block(index))
    }

    /// `index` must be below [`Function::block_count`].
    #[inline]
    pub fn block(self, index: u32) -> Block<'m> {
        let blocks = &self.module.blocks[self.data.blocks.start as usize..self.data.blocks.end as usize];
        Block { module: self.module, data: &blocks[index as usize], index }
    }

    /// The index of this function's block whose label is `label`.
    #[inline]
    pub fn block_index(self, label: Id) -> Option<u32> {
        let index = *self.module.indices.get(label as usize)?;
        (self.data.blocks.contains(&index) && self.module.blocks[index as usize].label == label)
            .then(|| index - self.data.blocks.start)
    }
}

impl fmt::Debug for Function<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "function %{}", self.id())
    }
}

/// A block. It always has a terminator, and whatever it names as a target is a block of the same function.
#[derive(Clone, Copy)]
pub struct Block<'m> {
    module: &'m Module,
    data: &'m BlockData,
    index: u32,
}

/// A header's `OpSelectionMerge` or `OpLoopMerge`, with blocks as indices in the function.
#[derive(Clone, Copy, Debug)]
pub struct Merge<'m> {
    pub inst: Inst<'m>,
    pub merge_block: u32,
    /// Only a loop has one.
    pub continue_block: Option<u32>,
}

impl<'m> Block<'m> {
    #[inline]
    pub fn index(self) -> u32 {
        self.index
    }

    #[inline]
    pub fn label(self) -> Id {
        self.data.label
    }

    /// What lies between the label and the merge instruction or, without one, the terminator. Phis are included.
    #[inline]
    pub fn body(self) -> Insts<'m> {
        self.module.insts_in(self.data.start..if self.data.merge == 0 { self.data.terminator } else { self.data.merge })
    }

    /// Everything after the label, the terminator included.
    #[inline]
    pub fn insts(self) -> Insts<'m> {
        self.module.insts_in(self.range())
    }

    /// The offsets of [`Block::insts`].
    #[inline]
    pub fn range(self) -> Range<u32> {
        self.data.start..self.terminator().end()
    }

    #[inline]
    pub fn merge(self) -> Option<Merge<'m>> {
        let &BlockData { merge, merge_block, continue_block, .. } = self.data;
        (merge != 0).then(|| Merge { inst: self.module.inst_at(merge), merge_block, continue_block })
    }

    #[inline]
    pub fn terminator(self) -> Inst<'m> {
        self.module.inst_at(self.data.terminator)
    }

    /// The indices of the blocks that the terminator names, in its order and with its repeats: true then false, or
    /// the default then each case.
    #[inline]
    pub fn successors(self) -> &'m [u32] {
        &self.module.successors[self.data.successors.start as usize..self.data.successors.end as usize]
    }

    /// Each case of an `OpSwitch` but the default: its literal, as written and zero-extended, and its block's index.
    pub fn cases(self) -> impl Iterator<Item = (u64, u32)> {
        let switch = self.terminator();
        let targets = if switch.is(Op::Switch) { &self.successors()[1..] } else { &[] };
        let pairs = switch.operands_from(2);
        let stride = pairs.len().checked_div(targets.len()).unwrap_or(2);
        pairs.chunks_exact(stride).zip(targets).map(move |(pair, &target)| (wide_literal(&pair[..stride - 1]), target))
    }
}

impl fmt::Debug for Block<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "block %{}", self.label())
    }
}
