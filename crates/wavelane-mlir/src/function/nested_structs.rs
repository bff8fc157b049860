//! Access to a struct inside a buffer, without a pointer to it.
//!
//! MLIR's serialiser marks as `Block` every struct that a buffer pointer points to, which is invalid for a nested one.
//! So a chain to such a struct is folded into the chains that use it, and a load or store goes member by member.

use std::collections::HashSet;

use spirv::{Decoration, Op, StorageClass};
use wavelane_spirv::raw::{Function, Inst};
use wavelane_spirv::{Id, Module};

use super::memory::MemoryAccess;
use super::{Value, Writer};
use crate::Result;
use crate::types::{Kind, Type, marks_block};

/// A copy of a pointer counts as a chain without indices.
fn is_chain(inst: Inst<'_>) -> bool {
    matches!(inst.op(), Some(Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject))
}

fn points_to_nested_struct(module: &Module, ty: Id) -> bool {
    let pointer = module.get(ty).filter(|ty| ty.is(Op::TypePointer));
    let Some(&[class, pointee]) = pointer.map(Inst::operands) else { return false };
    StorageClass::from_u32(class).is_some_and(marks_block)
        && module.get(pointee).is_some_and(|ty| ty.is(Op::TypeStruct))
        && !module.has_decoration(pointee, Decoration::Block)
        && !module.has_decoration(pointee, Decoration::BufferBlock)
}

/// The chains to nested structs that are only followed further, loaded from or stored to.
pub(super) fn foldable_chains(function: Function<'_>) -> HashSet<Id> {
    let module = function.module();
    let chains = function.insts().filter(|&inst| is_chain(inst) && points_to_nested_struct(module, inst.ty()));
    let mut foldable: HashSet<_> = chains.map(Inst::id).collect();
    for inst in function.insts().filter(|&inst| !is_chain(inst) && !module.is_non_semantic(inst)) {
        let addresses = match inst.op() {
            Some(Op::Load | Op::Store) => 1,
            Some(Op::CopyMemory) => 2,
            _ => 0,
        };
        for id in module.id_operands(inst).skip(addresses) {
            foldable.remove(&id);
        }
    }
    foldable
}

/// A struct whose members are being visited.
struct Level {
    ty: Type,
    access: MemoryAccess,
    next_member: usize,
}

impl Writer<'_, '_> {
    /// Loads the struct of the type `ty` that the folded chain `path` leads to.
    pub(super) fn load_members(&mut self, path: &[Id], ty: Type, access: MemoryAccess) -> Result<Value> {
        let mut path = self.values_of(path)?;
        let (mut levels, mut loaded) = (vec![Level { ty, access, next_member: 0 }], Vec::new());
        while let Some(level) = levels.last_mut() {
            let Some(member) = self.next_member(level, &mut path)? else {
                let parts = loaded.split_off(loaded.len() - level.next_member);
                loaded.push(self.compute(level.ty, self.construction(level.ty, &parts))?);
                levels.pop();
                path.pop();
                continue;
            };
            if matches!(self.kind(member.ty), Kind::Struct { .. }) {
                levels.push(member);
            } else {
                let pointer = self.address(&path, member.ty)?;
                loaded.push(self.compute_located(member.ty, self.load_text(pointer, member.ty, member.access)?)?);
                path.pop();
            }
        }
        Ok(loaded[0])
    }

    /// Stores `value` to the struct that the folded chain `path` leads to.
    pub(super) fn store_members(&mut self, path: &[Id], value: Value, access: MemoryAccess) -> Result<()> {
        let mut path = self.values_of(path)?;
        let mut levels = vec![(Level { ty: value.ty, access, next_member: 0 }, value)];
        while let Some((level, whole)) = levels.last_mut() {
            let index = level.next_member;
            let Some(member) = self.next_member(level, &mut path)? else {
                levels.pop();
                path.pop();
                continue;
            };
            let part = self.extract(*whole, index, member.ty)?;
            if matches!(self.kind(member.ty), Kind::Struct { .. }) {
                levels.push((member, part));
            } else {
                let pointer = self.address(&path, member.ty)?;
                self.store_value(pointer, part, member.access)?;
                path.pop();
            }
        }
        Ok(())
    }

    /// Moves on to the next member of `level`, if there is one, and adds its index to `path`.
    fn next_member(&mut self, level: &mut Level, path: &mut Vec<Value>) -> Result<Option<Level>> {
        let Kind::Struct { members, offsets, .. } = self.kind(level.ty) else {
            return Err(self.inst.error("has a type other than its pointer's").into());
        };
        let index = level.next_member;
        let Some(&ty) = members.get(index) else { return Ok(None) };
        let access = level.access.at_offset(offsets.get(index).copied().unwrap_or(0));
        let word = self.globals.types.int(32, false);
        path.push(self.scalar(word, index as u64)?);
        level.next_member += 1;
        Ok(Some(Level { ty, access, next_member: 0 }))
    }
}
