//! The one pass over a module's words.
//!
//! It guarantees what the views rely on: every instruction is whole, result ids are in range and defined once, blocks
//! end in a terminator, functions end, and every branch or merge target is a block of the same function.

use std::sync::OnceLock;

use spirv::{MAGIC_NUMBER, Op};

use super::copy::copy_without_text;
use super::function::{BlockData, FunctionData};
use super::module::HEADER_WORDS;
use super::plain::define_plain;
use super::{ExtSet, Inst, Insts, unknown};
use crate::{Error, ErrorKind, Id, Module, Result};

/// The id bound among the specification's universal limits.
const MAX_BOUND: u32 = 0x40_0000;

/// Whether `bytes` start with SPIR-V's magic number, in either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

impl Module {
    /// Reads a module of SPIR-V 1.0 to 1.6, in either byte order.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        Self::from_words(whole_words(bytes)?.iter().map(|&word| u32::from_le_bytes(word)).collect())
    }

    /// Reads a module into `words`, and may leave its strings and source text empty. Those are often most of its bytes.
    #[doc(hidden)]
    pub fn parse_without_text(bytes: &[u8], mut words: Vec<u32>) -> Result<Self> {
        let source = whole_words(bytes)?;
        words.resize(source.len(), 0);
        copy_without_text(source, &mut words);
        Self::from_words(words)
    }

    /// Reads a module that is already in words.
    pub fn from_words(mut words: Vec<u32>) -> Result<Self> {
        if words.first() == Some(&MAGIC_NUMBER.swap_bytes()) {
            words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        let bound = check_header(&words)? as usize;
        let mut module = Self {
            definitions: vec![0; bound],
            indices: vec![0; bound],
            first_decoration: vec![0; bound],
            decorations: Vec::with_capacity(64),
            names: OnceLock::new(),
            debug_info: OnceLock::new(),
            unknown_results: Default::default(),
            ext_sets: Vec::new(),
            preamble_end: HEADER_WORDS,
            globals: 0..0,
            functions: Vec::new(),
            blocks: Vec::with_capacity(words.len() / 32),
            successors: Vec::with_capacity(words.len() / 16),
            words: Vec::new(),
        };
        module.read(&words)?;
        module.words = words;
        module.resolve_targets()?;
        if module.preamble_of(Op::MemoryModel).next().is_none() {
            return Err(Error::new(ErrorKind::Damaged, None, "there is no OpMemoryModel"));
        }
        module.preamble_of(Op::EntryPoint).try_for_each(|inst| module.entry_point(inst).map(drop))?;
        Ok(module)
    }

    fn read(&mut self, words: &[u32]) -> Result<()> {
        let end = words.len() as u32;
        let (mut offset, mut first_global) = (HEADER_WORDS, end);
        loop {
            offset = define_plain(&mut self.definitions, words, offset);
            if offset == end {
                break;
            }
            let inst = self.define(words, offset)?;
            offset = inst.end();
            match inst.op() {
                Some(Op::Function) => offset = self.read_function(words, inst)?,
                Some(Op::Label | Op::FunctionParameter | Op::FunctionEnd) => {
                    return Err(inst.error("is outside a function"));
                }
                Some(
                    Op::Capability
                    | Op::Extension
                    | Op::MemoryModel
                    | Op::EntryPoint
                    | Op::ExecutionMode
                    | Op::ExecutionModeId,
                ) => self.preamble_end = offset,
                Some(Op::ExtInstImport) => {
                    self.indices[inst.id() as usize] = self.ext_sets.len() as u32;
                    self.ext_sets.push((inst.id(), ExtSet::named(inst.text(0)?)));
                }
                Some(
                    Op::Decorate
                    | Op::DecorateId
                    | Op::DecorateString
                    | Op::MemberDecorate
                    | Op::MemberDecorateString
                    | Op::MemberDecorateIdEXT,
                ) => self.add_decoration(inst)?,
                Some(Op::GroupDecorate | Op::GroupMemberDecorate) => self.apply_group(inst)?,
                Some(op) if first_global == end && op.is_type() => first_global = inst.offset(),
                _ => {}
            }
        }
        let first_function = self.functions.first().map_or(end, |function| function.words.start);
        self.globals = first_global.min(first_function)..first_function;
        Ok(())
    }

    /// Reads to the end of the function that `function` opens, and returns the offset after it.
    fn read_function(&mut self, words: &[u32], function: Inst<'_>) -> Result<u32> {
        function.first::<2>()?;
        let first_block = self.blocks.len() as u32;
        let mut offset = function.end();
        loop {
            let inst = self.define_within(words, offset, function)?;
            offset = inst.end();
            match inst.op() {
                Some(Op::Label) => offset = self.read_block(words, inst, function)?,
                Some(Op::FunctionEnd) => break,
                Some(Op::FunctionParameter) if self.blocks.len() as u32 == first_block => {}
                _ if self.is_non_semantic(inst) => {}
                Some(Op::Function) => return Err(function.error(format_args!("%{} has no end", function.id()))),
                _ if inst.shape.is_unknown() => return Err(self.unknown_structure(words, inst)),
                _ => return Err(inst.error("is outside a block")),
            }
        }
        self.indices[function.id() as usize] = self.functions.len() as u32;
        let blocks = first_block..self.blocks.len() as u32;
        self.functions.push(FunctionData { id: function.id(), words: function.offset()..offset, blocks });
        Ok(offset)
    }

    /// Reads to the terminator of the block that `label` opens, and returns the offset after it.
    fn read_block(&mut self, words: &[u32], label: Inst<'_>, function: Inst<'_>) -> Result<u32> {
        let (mut offset, mut merge) = (label.end(), 0);
        let mut last_unknown = None;
        let terminator = loop {
            if merge == 0 {
                offset = define_plain(&mut self.definitions, words, offset);
            }
            let inst = self.define_within(words, offset, function)?;
            offset = inst.end();
            match inst.op() {
                Some(
                    Op::Branch
                    | Op::BranchConditional
                    | Op::Switch
                    | Op::Return
                    | Op::ReturnValue
                    | Op::Kill
                    | Op::Unreachable
                    | Op::TerminateInvocation
                    | Op::IgnoreIntersectionKHR
                    | Op::TerminateRayKHR
                    | Op::EmitMeshTasksEXT,
                ) => break inst.offset(),
                None if inst.is_abort() => break inst.offset(),
                None if inst.shape.is_unknown() && merge != 0 => return Err(self.unknown_structure(words, inst)),
                None if inst.shape.is_unknown() => last_unknown = Some(inst),
                Some(Op::Label | Op::Function | Op::FunctionEnd) => {
                    return Err(match last_unknown {
                        Some(terminator) => self.unknown_structure(words, terminator),
                        None => Error::damaged(inst.offset(), format!("block %{} has no terminator", label.id())),
                    });
                }
                _ if merge != 0 && !self.is_non_semantic(inst) => {
                    return Err(inst.error("stands between a merge instruction and its branch"));
                }
                Some(Op::SelectionMerge | Op::LoopMerge) => merge = inst.offset(),
                _ => {}
            }
        };
        self.indices[label.id() as usize] = self.blocks.len() as u32;
        let (label, start) = (label.id(), label.end());
        let (merge_block, continue_block, successors) = (0, None, 0..0);
        self.blocks.push(BlockData { label, start, merge, terminator, merge_block, continue_block, successors });
        Ok(offset)
    }

    /// An unknown instruction that seems to shape the control flow. Nothing can be said of where it leads.
    #[cold]
    fn unknown_structure(&self, words: &[u32], inst: Inst<'_>) -> Error {
        let preamble = &words[HEADER_WORDS as usize..self.preamble_end as usize];
        unknown::unsupported(inst, Insts { words: preamble, offset: HEADER_WORDS })
    }

    #[inline(always)]
    fn define_within<'w>(&mut self, words: &'w [u32], offset: u32, function: Inst<'_>) -> Result<Inst<'w>> {
        if offset as usize == words.len() {
            return Err(Error::damaged(offset, format!("the module ends inside function %{}", function.id())));
        }
        self.define(words, offset)
    }

    /// Checks the instruction at `offset`, and records its result.
    #[inline(always)]
    fn define<'w>(&mut self, words: &'w [u32], offset: u32) -> Result<Inst<'w>> {
        let rest = &words[offset as usize..];
        let inst = match rest.get(..(rest[0] >> 16) as usize) {
            Some([]) => return Err(Error::damaged(offset, "an instruction has a word count of 0")),
            Some(words) => Inst::new(words, offset),
            None => return Err(Inst::new(rest, offset).error("runs past the end of the module")),
        };
        let first_operand = inst.first_operand();
        if first_operand > 1 {
            if inst.words().len() < first_operand {
                return Err(inst.too_short());
            }
            self.check_bound(inst, inst.words()[1])?;
            self.check_bound(inst, inst.id())?;
            if std::mem::replace(&mut self.definitions[inst.id() as usize], offset) != 0 {
                return Err(inst.error(format!("defines %{} a second time", inst.id())));
            }
        } else if inst.shape.is_unknown() {
            self.note_unknown(inst);
        }
        Ok(inst)
    }

    #[inline(always)]
    pub(super) fn check_bound(&self, inst: Inst<'_>, id: Id) -> Result<()> {
        if id == 0 || id >= self.bound() {
            return Err(inst.error(format!("names %{id}, but ids run from 1 to {}", self.bound() - 1)));
        }
        Ok(())
    }

    /// Turns the labels in terminators and merge instructions into block indices.
    fn resolve_targets(&mut self) -> Result<()> {
        let mut successors = std::mem::take(&mut self.successors);
        for function in 0..self.functions.len() {
            let blocks = self.functions[function].blocks.clone();
            for index in blocks.clone() {
                let target = |inst: Inst<'_>, label: Id| match self.indices.get(label as usize) {
                    Some(&found) if blocks.contains(&found) && self.blocks[found as usize].label == label => {
                        Ok(found - blocks.start)
                    }
                    _ => Err(inst.error(format!("names %{label}, which is not a block of its function"))),
                };
                let block = &self.blocks[index as usize];
                let (first, terminator) = (successors.len() as u32, self.inst_at(block.terminator));
                for &label in self.target_labels(terminator)? {
                    successors.push(target(terminator, label)?);
                }
                let (mut merge_block, mut continue_block) = (0, None);
                if block.merge != 0 {
                    let merge = self.inst_at(block.merge);
                    merge_block = target(merge, merge.first::<2>()?[0])?;
                    if merge.is(Op::LoopMerge) {
                        continue_block = Some(target(merge, merge.first::<3>()?[1])?);
                    }
                }
                let block = &mut self.blocks[index as usize];
                (block.merge_block, block.continue_block) = (merge_block, continue_block);
                block.successors = first..successors.len() as u32;
            }
        }
        self.successors = successors;
        Ok(())
    }

    #[inline]
    fn target_labels<'m>(&self, terminator: Inst<'m>) -> Result<impl Iterator<Item = &'m Id> + use<'m>> {
        let operands = terminator.operands();
        let (labels, stride) = match terminator.op() {
            Some(Op::Branch) => (operands.get(..1), 1),
            Some(Op::BranchConditional) => (operands.get(1..3), 1),
            Some(Op::Switch) => {
                let stride = if self.is_64_bit(terminator.operand(0)?) { 3 } else { 2 };
                (operands.get(1..).filter(|labels| labels.len() % stride == 1), stride)
            }
            _ => (Some(&[][..]), 1),
        };
        Ok(labels.ok_or_else(|| terminator.too_short())?.iter().step_by(stride))
    }
}

fn whole_words(bytes: &[u8]) -> Result<&[[u8; 4]]> {
    let (kind, problem) = match bytes.as_chunks() {
        ([], []) => (ErrorKind::NotSpirv, "the input is empty".into()),
        _ if !is_spirv(bytes) => (ErrorKind::NotSpirv, "the magic number is missing".into()),
        (words, []) => return Ok(words),
        _ => (ErrorKind::Damaged, format!("{} bytes are not a whole number of words", bytes.len())),
    };
    Err(Error::new(kind, None, problem))
}

/// Returns the id bound.
fn check_header(words: &[u32]) -> Result<u32> {
    let (kind, problem) = match *words {
        [MAGIC_NUMBER, version, _, bound, _, ..] => match version.to_be_bytes() {
            _ if u32::try_from(words.len()).is_err() => (ErrorKind::Limit, "the module exceeds 16 GiB".into()),
            [0, 1, 0..=6, 0] if (1..=MAX_BOUND).contains(&bound) => return Ok(bound),
            [0, 1, 0..=6, 0] => (ErrorKind::Damaged, format!("the id bound {bound} is not from 1 to {MAX_BOUND}")),
            [0, major, minor, 0] => (ErrorKind::Unsupported, format!("version {major}.{minor} is not 1.0 to 1.6")),
            _ => (ErrorKind::Damaged, format!("{version:#010x} is not a version number")),
        },
        [MAGIC_NUMBER, ..] => (ErrorKind::Damaged, "the module ends inside its header".into()),
        _ => (ErrorKind::NotSpirv, "the magic number is missing".into()),
    };
    Err(Error::new(kind, None, problem))
}
