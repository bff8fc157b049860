//! Which specialisation constants the text fixes at their values.
//!
//! The dialect has only literals for an array's length and a workgroup's size. A constant that goes into one of those is
//! fixed in all its uses, along with any other of its `SpecId`, so that no later specialisation can make them disagree.

use std::collections::HashSet;

use spirv::{Decoration, ExecutionMode, Op};
use wavelane_spirv::raw::Inst;
use wavelane_spirv::resolved::{Kind, has_workgroups};
use wavelane_spirv::{Id, Resolved};

/// The longest vector that the dialect has.
const MAX_COMPONENTS: u32 = 16;

pub struct Fixed<'m> {
    resolved: &'m Resolved<'m>,
    /// The constants that can still be specialised, and those that are made from them.
    open: HashSet<Id>,
}

pub fn is_spec_constant(inst: Inst<'_>) -> bool {
    matches!(inst.op(), Some(Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse))
}

impl<'m> Fixed<'m> {
    pub fn new(resolved: &'m Resolved<'m>) -> Self {
        let (module, sizes) = (resolved.module(), in_sizes(resolved));
        let constants = resolved.spec_constants().iter();
        let fixed: HashSet<_> = constants.filter(|it| sizes.contains(&it.id)).map(|it| it.spec_id).collect();
        let mut open = HashSet::new();
        for inst in module.globals().filter(|inst| resolved.find_constant(inst.id()).is_some()) {
            let is_open = if is_spec_constant(inst) {
                let spec_id = module.decoration(inst.id(), Decoration::SpecId);
                !sizes.contains(&inst.id()) && spec_id.is_none_or(|spec_id| !fixed.contains(&spec_id))
            } else {
                module.id_operands(inst).any(|part| open.contains(&part))
            };
            open.extend(is_open.then_some(inst.id()));
        }
        Self { resolved, open }
    }

    /// The bits of `id`, if it is a scalar constant that nothing can change any more.
    pub fn scalar(&self, id: Id) -> Option<u64> {
        self.numbers(id, |kind| matches!(kind, Kind::Scalar(_)))?.first().copied()
    }

    /// The same for the components of a vector.
    pub fn vector(&self, id: Id) -> Option<Vec<u64>> {
        self.numbers(id, |kind| matches!(kind, Kind::Vector(_)))
    }

    fn numbers(&self, id: Id, is_wanted: fn(Kind) -> bool) -> Option<Vec<u64>> {
        let resolved = self.resolved;
        let constant = resolved[resolved.find_constant(id)?];
        let ty = &resolved[constant.ty];
        let is_plain = is_wanted(ty.kind) && ty.scalar.is_some() && ty.parts <= MAX_COMPONENTS + 1;
        if !is_plain || self.open.contains(&id) || resolved.module().get(id)?.is(Op::Undef) {
            return None;
        }
        let mut bits = Vec::new();
        resolved.flatten(constant, &mut bits).ok().map(|()| bits)
    }
}

/// The constants from which the length of an array or the size of a workgroup is worked out.
fn in_sizes(resolved: &Resolved<'_>) -> HashSet<Id> {
    let module = resolved.module();
    let mut pending: Vec<_> = resolved.types().filter_map(|ty| resolved.length_constant(ty)).collect();
    for entry in module.entry_points() {
        match resolved.workgroup_size_constant().filter(|_| has_workgroups(entry.model)) {
            Some(size) => pending.push(size),
            None => pending.extend(entry.mode(ExecutionMode::LocalSizeId).unwrap_or_default()),
        }
    }
    let mut found = HashSet::new();
    while let Some(id) = pending.pop() {
        if let Some(inst) = resolved.find_constant(id).and(module.get(id))
            && found.insert(id)
        {
            pending.extend(module.id_operands(inst));
        }
    }
    found
}
