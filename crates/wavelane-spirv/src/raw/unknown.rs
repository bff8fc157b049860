//! Names for the instructions that have no [`Op`], by which a user can find the extension to turn off.

use spirv::Op;

use super::{Inst, Insts};
use crate::{Error, ErrorKind, Id, Module, Result};

#[doc(hidden)]
impl Module {
    /// The opcode of `inst`, or an error that names the instruction and its extension.
    #[inline]
    pub fn known_op(&self, inst: Inst<'_>) -> Result<Op> {
        inst.op().ok_or_else(|| unsupported(inst, self.preamble()))
    }

    /// What to put after the name of an instruction that has no [`Op`], such as ` (from SPV_KHR_abort)`.
    pub fn extension_note(&self, inst: Inst<'_>) -> String {
        extension_note(inst, self.preamble())
    }

    /// The error for `id`, if it lacks a definition only because an unknown instruction gives it one.
    #[cold]
    pub fn unknown_definition(&self, id: Id) -> Option<Error> {
        let offset = self.unknown_results.get(&id).filter(|_| self.get(id).is_none())?;
        Some(unsupported(self.inst_at(*offset), self.preamble()))
    }

    /// A result id is an instruction's first word or, after a type, its second.
    #[cold]
    pub(super) fn note_unknown(&mut self, inst: Inst<'_>) {
        for &id in inst.operands().iter().take(2) {
            self.unknown_results.entry(id).or_insert(inst.offset());
        }
    }
}

#[cold]
pub(super) fn unsupported(inst: Inst<'_>, preamble: Insts<'_>) -> Error {
    Error::new(ErrorKind::Unsupported, Some(inst.offset()), inst.name() + &extension_note(inst, preamble))
}

fn extension_note(inst: Inst<'_>, preamble: Insts<'_>) -> String {
    if !inst.shape.is_unknown() {
        return inst.shape.recent().map_or_else(String::new, |(_, extension)| format!(" (from {extension})"));
    }
    let declared = preamble.filter(|inst| inst.is(Op::Extension)).filter_map(|inst| inst.text(0).ok());
    match &declared.map(|name| name.to_string()).collect::<Vec<_>>()[..] {
        [] => String::new(),
        [only] => format!(" (presumably from {only})"),
        several => format!(" (presumably from one of {})", several.join(", ")),
    }
}
