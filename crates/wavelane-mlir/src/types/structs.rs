//! Structs: their layout, and the `Block` that MLIR's serialiser adds to them.

use std::collections::HashSet;

use spirv::{Decoration, StorageClass};
use wavelane_spirv::raw::Inst;

use super::{Kind, Type, Types};
use crate::decorations::{is_hint, known};
use crate::syntax::{list, optional};
use crate::{Result, lacks};

/// The dialect names every decoration below this number.
const FIRST_EXTENDED_DECORATION: u32 = 48;

/// Whether MLIR's serialiser marks as `Block` every struct that a pointer of this class points to.
pub fn marks_block(class: StorageClass) -> bool {
    use StorageClass::*;
    matches!(class, Uniform | StorageBuffer | PushConstant | PhysicalStorageBuffer)
}

impl Types<'_> {
    pub(super) fn translate_struct(&self, inst: Inst<'_>, members: Vec<Type>) -> Result<(String, Kind)> {
        let (mut offsets, mut notes) = (vec![None; members.len()], vec![Vec::new(); members.len()]);
        let mut is_block = false;
        for decoration in self.module.all_decorations(inst.id()) {
            let kind = known(decoration)?;
            let member = decoration.member.map(|member| member as usize).filter(|&member| member < members.len());
            let is_named = (kind as u32) < FIRST_EXTENDED_DECORATION;
            match (kind, member, decoration.operands) {
                _ if is_hint(kind) => {}
                (Decoration::Block | Decoration::BufferBlock, None, _) => is_block = true,
                (Decoration::Offset, Some(member), &[offset]) => offsets[member] = Some(offset),
                (_, Some(member), []) if is_named => notes[member].push(format!("{kind:?}")),
                (_, Some(member), [value]) if is_named => notes[member].push(format!("{kind:?} = {value} : i32")),
                _ => return lacks(format_args!("decoration {kind:?} in a struct")),
            }
        }
        let offsets: Vec<u32> = offsets.into_iter().flatten().collect();
        if !offsets.is_empty() && offsets.len() != members.len() {
            return lacks("struct with an Offset on only some of its members");
        }
        let spelled = members.iter().zip(notes).enumerate().map(|(index, (&ty, mut notes))| {
            // MLIR sorts them, so another order would be a second spelling of one type.
            notes.sort();
            notes.dedup();
            let notes = offsets.get(index).map(u32::to_string).into_iter().chain(notes);
            self.text(ty).to_owned() + &optional(" [", &list(notes), "]")
        });
        let text = format!("!spirv.struct<({}){}>", list(spelled), if is_block { ", Block" } else { "" });
        Ok((text, Kind::Struct { members, offsets, is_block }))
    }

    /// Refuses the pointers for which the serialiser would add a `Block` that is invalid: a second one, or one on a
    /// struct that lies inside another type or has no layout.
    pub fn check_added_blocks(&self) -> Result<()> {
        let nested: HashSet<_> = self.entries.iter().flat_map(|entry| entry.kind.parts()).collect();
        let mut marked = HashSet::new();
        for entry in &self.entries {
            if let Kind::Pointer { pointee, class } = entry.kind
                && marks_block(class)
                && let Kind::Struct { members, offsets, is_block: false } = self.kind(pointee)
                && (nested.contains(&pointee) || offsets.len() != members.len() || !marked.insert(pointee))
            {
                return lacks(format_args!("{class:?} pointer to a struct that cannot be a Block, as a value"));
            }
        }
        Ok(())
    }
}
