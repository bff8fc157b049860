//! MLIR's serialiser marks as `Block` every struct that a buffer pointer points to, which is invalid for a nested one.
//! naga takes the address of such a struct before each access, so those chains are folded into their users.

use std::collections::HashMap;

use spirv::Op;
use wavelane_spirv::Id;
use wavelane_spirv::raw::{Function, Inst};

fn is_chain(inst: Inst<'_>) -> bool {
    inst.is(Op::AccessChain) || inst.is(Op::InBoundsAccessChain)
}

/// The operands of each chain that leads from a global, by constants, to a struct, and that only other chains use.
pub(super) fn find(function: Function<'_>) -> HashMap<Id, &[Id]> {
    let module = function.module();
    let is_global = |&id: &Id| module.get(id).is_some_and(|inst| module.function_at(inst.offset()).is_none());
    let pointee = |inst: Inst<'_>| module.get(module.get(inst.ty())?.operand(1).ok()?);
    let is_foldable = |&inst: &Inst<'_>| {
        is_chain(inst)
            && inst.operands().len() > 1
            && inst.operands().iter().all(is_global)
            && pointee(inst).is_some_and(|ty| ty.is(Op::TypeStruct))
    };
    let mut folded: HashMap<_, _> = function.insts().filter(is_foldable).map(|it| (it.id(), it.operands())).collect();
    // A literal that looks like the id only costs the fold, but line numbers would do that often.
    for inst in function.insts().filter(|&inst| !is_chain(inst) && !inst.is(Op::Line)) {
        for word in inst.operands() {
            folded.remove(word);
        }
    }
    folded
}
