//! What a region yields, and what each branch to its end passes for that.

use wavelane_spirv::raw::Inst;
use wavelane_spirv::{Id, Region, RegionId, RegionKind};

use super::plan::Plan;
use super::{Value, Writer};
use crate::types::Type;
use crate::{Result, lacks};

/// One result of a region.
#[derive(Clone, Copy)]
pub enum Slot {
    /// Whether the region was left for the block `target`.
    Flag { target: u32 },
    /// The operand for a phi of the block `target`: the merge block, or one further out.
    Phi { target: u32, index: usize },
    /// A result that is made in the block `position` and used after the region.
    Escaping { id: Id, position: u32 },
}

/// A way to a block, with the operands for its phis.
pub struct Jump {
    pub target: u32,
    pub operands: Vec<Value>,
    /// When the jump is taken, if it shares a branch with another.
    pub condition: Option<Value>,
}

/// A region that is being written.
pub struct Frame<'t, 'm> {
    pub id: RegionId,
    pub region: &'t Region,
    pub slots: Vec<(Slot, Type)>,
    /// How many of the slots are arguments of the merge block. The rest dominate it, and are yielded directly.
    pub arguments: usize,
    /// The escaping results that are made again after the region, since no phi may carry them.
    pub replayed: Vec<Inst<'m>>,
    pub results: Vec<Value>,
    /// For each phi of a loop's merge block, a variable and the type in it. MLIR's serialiser drops the arguments of
    /// that block.
    variables: Vec<(Value, Type)>,
    pub has_back_edge: bool,
}

impl<'t, 'm> Frame<'t, 'm> {
    pub(super) fn new(writer: &mut Writer<'_, 'm>, plan: &Plan<'t, 'm>, id: RegionId) -> Result<Self> {
        let (region, types) = (plan.tree.region(id), &mut writer.globals.types);
        let mut slots: Vec<_> = plan.exits(id).iter().map(|&target| (Slot::Flag { target }, types.bool())).collect();
        let (is_loop, merge) = (region.kind == RegionKind::Loop, region.blocks.end);
        for &target in plan.exits(id).iter().chain((!is_loop).then_some(&merge)) {
            for (index, phi) in plan.phis(target).iter().enumerate() {
                slots.push((Slot::Phi { target, index }, types.of(phi.ty())?));
            }
        }
        let (phis_and_flags, mut replayed) = (slots.len(), Vec::new());
        for (inst, position) in plan.escaping(id) {
            if plan.is_replayed(inst) {
                replayed.push(inst);
            } else {
                slots.push((Slot::Escaping { id: inst.id(), position }, types.of(inst.ty())?));
            }
        }
        let arguments = if plan.exits(id).is_empty() { phis_and_flags } else { slots.len() };
        if let Some(&(_, ty)) = slots[..arguments].iter().find(|slot| types.is_storage_only(slot.1)) {
            let ty = types.text(ty);
            return lacks(format_args!("way to yield {ty} from a region, without the capability to compute with it"));
        }
        let results = slots.iter().map(|&(_, ty)| Value { is_yielded: true, ..writer.fresh(ty) }).collect();
        let mut variables = Vec::new();
        for phi in plan.phis(merge).iter().filter(|_| is_loop) {
            let ty = writer.globals.types.of(phi.ty())?;
            variables.push((writer.temporary(ty)?, ty));
        }
        Ok(Self { id, region, slots, arguments, replayed, results, variables, has_back_edge: false })
    }

    /// The arguments of the merge block, for a branch that stands for `jumps`. `is_defined` tells whether the results
    /// of a block are defined there.
    pub(super) fn pass(
        &self,
        writer: &mut Writer<'_, 'm>,
        jumps: &[Jump],
        is_defined: impl Fn(u32) -> bool,
    ) -> Result<Vec<Value>> {
        for (&(variable, _), &operand) in self.variables.iter().zip(&jumps[0].operands) {
            writer.line(format!("spirv.Store \"Function\" {variable}, {}", writer.typed(&[operand])))?;
        }
        let jump_to = |target: u32| jumps.iter().find(|jump| jump.target == target);
        let argument = |&(slot, ty): &(Slot, Type)| match slot {
            Slot::Flag { target } => match jump_to(target) {
                Some(&Jump { condition: Some(condition), .. }) => Ok(condition),
                jump => writer.scalar(ty, jump.is_some().into()),
            },
            Slot::Phi { target, index } => {
                jump_to(target).map_or_else(|| writer.undefined(ty), |jump| Ok(jump.operands[index]))
            }
            Slot::Escaping { id, position } if is_defined(position) => writer.value(id),
            Slot::Escaping { .. } => writer.undefined(ty),
        };
        self.slots[..self.arguments].iter().map(argument).collect()
    }

    /// The operands for the phis of the merge block, once the region has ended.
    pub(super) fn merged(&self, writer: &mut Writer<'_, 'm>) -> Result<Vec<Value>> {
        let mut operands = self.jump(self.region.blocks.end).operands;
        for &(variable, ty) in &self.variables {
            operands
                .push(writer.compute(ty, format!("spirv.Load \"Function\" {variable} : {}", writer.type_text(ty)))?);
        }
        Ok(operands)
    }

    /// The way on to `target` once the region has ended.
    pub fn jump(&self, target: u32) -> Jump {
        let mut jump = Jump { target, operands: Vec::new(), condition: None };
        for (&(slot, _), &result) in self.slots.iter().zip(&self.results) {
            match slot {
                Slot::Flag { target: to } if to == target => jump.condition = Some(result),
                Slot::Phi { target: to, .. } if to == target => jump.operands.push(result),
                _ => {}
            }
        }
        jump
    }
}
