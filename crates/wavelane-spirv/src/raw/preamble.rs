//! Capabilities, extensions, extended instruction sets and entry points.

use spirv::{Capability, ExecutionModel, Op};

use super::module::HEADER_WORDS;
use super::{Function, Inst, Text};
use crate::{Id, Module, Result};

/// An extended instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExtSet {
    /// GLSL.std.450.
    Glsl,
    /// OpenCL.std.
    OpenCl,
    /// NonSemantic.Shader.DebugInfo.100 and its successors.
    DebugInfo,
    /// Any other set whose instructions do not change what the program computes.
    NonSemantic,
    /// A set whose name is `module.def(set)?.text(0)?`.
    Other,
}

impl ExtSet {
    pub(super) fn named(name: Text<'_>) -> Self {
        if name == "GLSL.std.450" {
            Self::Glsl
        } else if name == "OpenCL.std" {
            Self::OpenCl
        } else if name.starts_with("NonSemantic.Shader.DebugInfo.") {
            Self::DebugInfo
        } else if name.starts_with("NonSemantic.") || name == "OpenCL.DebugInfo.100" || name == "DebugInfo" {
            Self::NonSemantic
        } else {
            Self::Other
        }
    }

    pub fn is_non_semantic(self) -> bool {
        matches!(self, Self::DebugInfo | Self::NonSemantic)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct EntryPoint<'m> {
    pub model: ExecutionModel,
    pub function: Function<'m>,
    pub name: Text<'m>,
    pub interface: &'m [Id],
}

/// An `OpExecutionMode` or `OpExecutionModeId`.
#[derive(Clone, Copy, Debug)]
pub struct ExecutionMode<'m> {
    /// `None` for a mode that is newer than this crate.
    pub mode: Option<spirv::ExecutionMode>,
    pub operands: &'m [u32],
    pub inst: Inst<'m>,
}

impl<'m> EntryPoint<'m> {
    pub fn modes(self) -> impl Iterator<Item = ExecutionMode<'m>> {
        self.function.module().preamble().filter_map(move |inst| match (inst.op()?, inst.operands()) {
            (Op::ExecutionMode | Op::ExecutionModeId, [target, mode, operands @ ..])
                if *target == self.function.id() =>
            {
                Some(ExecutionMode { mode: spirv::ExecutionMode::from_u32(*mode), operands, inst })
            }
            _ => None,
        })
    }

    /// The operands of the execution mode `mode`, if the entry point has it.
    pub fn mode(self, mode: spirv::ExecutionMode) -> Option<&'m [u32]> {
        self.modes().find(|found| found.mode == Some(mode)).map(|found| found.operands)
    }
}

#[doc(hidden)]
impl Module {
    /// The declared capabilities that this crate knows.
    pub fn capabilities(&self) -> impl Iterator<Item = Capability> {
        self.preamble_of(Op::Capability).filter_map(|inst| inst.enumerant(0, Capability::from_u32).ok())
    }

    pub fn extensions(&self) -> impl Iterator<Item = Text<'_>> {
        self.preamble_of(Op::Extension).filter_map(|inst| inst.text(0).ok())
    }

    pub fn addressing_model(&self) -> Option<spirv::AddressingModel> {
        self.preamble_of(Op::MemoryModel).next()?.enumerant(0, spirv::AddressingModel::from_u32).ok()
    }

    pub fn memory_model(&self) -> Option<spirv::MemoryModel> {
        self.preamble_of(Op::MemoryModel).next()?.enumerant(1, spirv::MemoryModel::from_u32).ok()
    }

    /// The set that `id`, operand 0 of an `OpExtInst`, names.
    #[inline]
    pub fn ext_set(&self, id: Id) -> Option<ExtSet> {
        self.ext_sets.get(*self.indices.get(id as usize)? as usize).filter(|set| set.0 == id).map(|set| set.1)
    }

    /// Whether `inst` is a line marker, `OpNop`, or an instruction of a non-semantic set.
    #[inline]
    pub fn is_non_semantic(&self, inst: Inst<'_>) -> bool {
        match inst.op() {
            Some(Op::Nop | Op::Line | Op::NoLine) => true,
            Some(Op::ExtInst | Op::ExtInstWithForwardRefsKHR) => {
                inst.operands().first().and_then(|&set| self.ext_set(set)).is_some_and(ExtSet::is_non_semantic)
            }
            _ => false,
        }
    }

    pub fn entry_points(&self) -> impl Iterator<Item = EntryPoint<'_>> {
        self.preamble_of(Op::EntryPoint).filter_map(|inst| self.entry_point(inst).ok())
    }

    pub(super) fn entry_point<'m>(&'m self, inst: Inst<'m>) -> Result<EntryPoint<'m>> {
        let (id, name) = (inst.operand(1)?, inst.text(2)?);
        let function = self.function(id).ok().filter(|function| function.block_count() > 0);
        Ok(EntryPoint {
            model: inst.enumerant(0, ExecutionModel::from_u32)?,
            function: function.ok_or_else(|| inst.error(format_args!("names %{id}, but no such function follows")))?,
            name,
            interface: inst.operands_from(2 + name.word_count()),
        })
    }

    pub(super) fn preamble(&self) -> super::Insts<'_> {
        self.insts_in(HEADER_WORDS..self.preamble_end)
    }

    pub(super) fn preamble_of(&self, op: Op) -> impl Iterator<Item = Inst<'_>> {
        self.preamble().filter(move |inst| inst.is(op))
    }
}
