//! A parsed module, and its tables by id.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use spirv::{Op, SourceLanguage};

use super::annotations::DecorationLink;
use super::function::{BlockData, FunctionData};
use super::inst::wide_literal;
use super::{ExtSet, Inst, Insts};
use crate::{Error, ErrorKind, Id, Result};

pub(super) const HEADER_WORDS: u32 = 5;

/// A SPIR-V module, read and indexed.
#[derive(Clone, Debug)]
pub struct Module {
    pub(super) words: Vec<u32>,
    /// By id: the offset of its definition, or 0.
    pub(super) definitions: Vec<u32>,
    /// By id: for a label, its block's index in `blocks`; for a function, its index in `functions`.
    pub(super) indices: Vec<u32>,
    /// By id: one more than the index of its first link in `decorations`, or 0.
    pub(super) first_decoration: Vec<u32>,
    pub(super) decorations: Vec<DecorationLink>,
    /// By id: the offset of its `OpName`, or 0.
    pub(super) names: OnceLock<Vec<u32>>,
    pub(crate) debug_info: OnceLock<crate::debug_info::DebugInfo>,
    /// By id: the offset of the first unknown instruction that may define it.
    pub(super) unknown_results: BTreeMap<Id, u32>,
    pub(super) ext_sets: Vec<(Id, ExtSet)>,
    /// Where the capabilities, extensions, entry points and execution modes end.
    pub(super) preamble_end: u32,
    pub(super) globals: Range<u32>,
    pub(super) functions: Vec<FunctionData>,
    pub(super) blocks: Vec<BlockData>,
    pub(super) successors: Vec<u32>,
}

impl Module {
    /// The SPIR-V version, as major and minor numbers.
    pub fn version(&self) -> (u8, u8) {
        ((self.words[1] >> 16) as u8, (self.words[1] >> 8) as u8)
    }
}

#[doc(hidden)]
impl Module {
    /// The whole module, in the host's byte order.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The same, for their memory to be used again.
    pub fn into_words(self) -> Vec<u32> {
        self.words
    }

    /// The tool that wrote the module, by its number in the Khronos registry.
    pub fn generator(&self) -> u16 {
        (self.words[2] >> 16) as u16
    }

    /// Whether WGSL or one of WebGPU's translators made the module. They count on an element in each runtime array.
    pub fn is_from_webgpu(&self) -> bool {
        const TINT: u16 = 23;
        const NAGA: u16 = 28;
        let mut sources = self.insts().take_while(|inst| inst.offset() < self.globals.start && !inst.is(Op::Decorate));
        matches!(self.generator(), TINT | NAGA)
            || sources
                .any(|inst| inst.is(Op::Source) && inst.operands().first() == Some(&(SourceLanguage::WGSL as u32)))
    }

    /// Every defined id is below this: the length for a table by id.
    #[inline]
    pub fn bound(&self) -> u32 {
        self.definitions.len() as u32
    }

    pub fn insts(&self) -> Insts<'_> {
        self.insts_in(HEADER_WORDS..self.words.len() as u32)
    }

    /// The instructions between two offsets, which must be where instructions start or end.
    #[inline]
    pub fn insts_in(&self, range: Range<u32>) -> Insts<'_> {
        Insts { words: &self.words[range.start as usize..range.end as usize], offset: range.start }
    }

    /// The instruction at an offset that [`Inst::offset`] gave.
    #[inline]
    pub fn inst_at(&self, offset: u32) -> Inst<'_> {
        let rest = &self.words[offset as usize..];
        Inst::new(&rest[..(rest[0] >> 16) as usize], offset)
    }

    /// From the first type to the first function: types, constants, global variables and the debug info among them.
    pub fn globals(&self) -> Insts<'_> {
        self.insts_in(self.globals.clone())
    }

    /// The instruction that defines `id`, if any does.
    #[inline]
    pub fn get(&self, id: Id) -> Option<Inst<'_>> {
        self.definitions.get(id as usize).filter(|&&offset| offset != 0).map(|&offset| self.inst_at(offset))
    }

    /// The instruction that defines `id`, or an error.
    #[inline(always)]
    pub fn def(&self, id: Id) -> Result<Inst<'_>> {
        let damaged = || Error::new(ErrorKind::Damaged, None, format!("%{id} is used but never defined"));
        self.get(id).ok_or_else(|| self.unknown_definition(id).unwrap_or_else(damaged))
    }

    /// The definition of the type of the value `id`.
    #[inline]
    pub fn type_of(&self, id: Id) -> Result<Inst<'_>> {
        let value = self.def(id)?;
        self.def(value.result_type().ok_or_else(|| value.error(format_args!("%{id} is used as a value")))?)
    }

    /// The bits of `id`, if it is a scalar `OpConstant`, `OpConstantNull`, or true or false. Specialisation constants
    /// give `None`.
    pub fn constant(&self, id: Id) -> Option<u64> {
        let inst = self.get(id)?;
        match inst.op()? {
            Op::Constant if matches!(inst.operands().len(), 1 | 2) => Some(wide_literal(inst.operands())),
            Op::ConstantTrue => Some(1),
            Op::ConstantFalse => Some(0),
            Op::ConstantNull => {
                matches!(self.get(inst.ty())?.op()?, Op::TypeBool | Op::TypeInt | Op::TypeFloat).then_some(0)
            }
            _ => None,
        }
    }

    pub(super) fn is_64_bit(&self, value: Id) -> bool {
        self.type_of(value).is_ok_and(|ty| ty.is(Op::TypeInt) && ty.operands().first() == Some(&64))
    }
}
