//! The call graph, and what passes between a caller and its callee.

use foldhash::HashMap;
use spirv::Op as Spirv;
use wavelane_spirv::raw::{self, Inst};

use super::lower::Builder;
use super::places::Place;
use super::{Choice, Holder, NodeId, Op, Origin, Port};
use crate::{Error, Result};

/// The analysis recurses once for each level of calls.
const MAX_CALL_DEPTH: usize = 256;

/// `root` and the functions with a body that it reaches, each after its callees.
pub(crate) fn callees_first(root: raw::Function<'_>) -> Result<Vec<raw::Function<'_>>> {
    let module = root.module();
    let mut order = Vec::new();
    // The depth of calls below each function, once it is finished.
    let mut depths = HashMap::from_iter([(root.id(), None)]);
    let mut stack = vec![(root, root.insts(), 0)];
    while let Some((function, insts, depth)) = stack.last_mut() {
        let Some(call) = insts.find(|inst| inst.is(Spirv::FunctionCall)) else {
            let (function, depth) = (*function, *depth + 1);
            if depth > MAX_CALL_DEPTH {
                return Err(Error::Limit(format!("calls nest more than {MAX_CALL_DEPTH} deep")));
            }
            depths.insert(function.id(), Some(depth));
            order.push(function);
            stack.pop();
            stack.last_mut().into_iter().for_each(|caller| caller.2 = caller.2.max(depth));
            continue;
        };
        let callee = module.function(call.operand(0)?)?;
        match depths.get(&callee.id()) {
            Some(&Some(below)) => *depth = below.max(*depth),
            Some(None) => {
                let name = crate::names::of(module, callee.id());
                return Err(call.error(format_args!("makes `{name}` recursive, which a shader may not be")).into());
            }
            None if callee.block_count() == 0 => {}
            None => {
                depths.insert(callee.id(), None);
                stack.push((callee, callee.insts(), 0));
            }
        }
    }
    Ok(order)
}

impl Builder<'_> {
    /// The callee's position in the graph, if it has a body.
    pub(super) fn callee(&self, call: Inst<'_>) -> Result<Option<usize>> {
        Ok(self.positions.get(&call.operand(0)?).copied())
    }

    pub(super) fn call(&mut self, inst: Inst<'_>) -> Result<()> {
        let Some(position) = self.callee(inst)? else { return self.external_call(inst) };
        let callee = &self.callees[position];
        for &parameter in &callee.escaping {
            self.leaves(inst.operand(1 + parameter as usize)?)?;
        }
        let mut arguments = Vec::with_capacity(callee.inputs.len());
        let mut parameter = (None, Vec::new());
        for &Port { holder, leaf } in &callee.inputs {
            arguments.push(if let Holder::Parameter(index) = holder {
                if parameter.0 != Some(index) {
                    parameter = (Some(index), self.leaves(inst.operand(1 + index as usize)?)?);
                }
                let value = *parameter.1.get(leaf as usize).ok_or_else(|| misfit(inst))?;
                self.add(Op::Copy, &[value])
            } else {
                let place = self.lent(inst, holder, leaf)?;
                self.load_leaf(&place, leaf)
            });
        }
        if callee.only_aborts {
            self.abort();
        }
        let call = self.add(Op::Call, &arguments);
        self.choose(Choice::Call { callee: position }, call, 1);
        self.function.blocks[self.block as usize].end = self.inst;

        let (ending, label) = (self.block + 1, self.function.block(self.block).label);
        let after = ending + u32::from(callee.may_end);
        self.link(after)?;
        if callee.may_end {
            self.function.may_end = true;
            self.link(ending)?;
            self.enter(ending, label);
        }
        self.enter(after, label);

        let count = self.types.leaf_count(inst.ty())? as usize;
        let mut result: Vec<Option<NodeId>> = vec![None; count];
        for (index, &(Port { holder, leaf }, _)) in (0..).zip(&callee.outputs) {
            let output = self.add(Op::Output(index), &[call]);
            if holder == Holder::Result {
                *result.get_mut(leaf as usize).ok_or_else(|| misfit(inst))? = Some(output);
            } else {
                let place = self.lent(inst, holder, leaf)?;
                self.store_leaf(&place, leaf, output);
            }
        }
        let result: Vec<_> =
            result.into_iter().map(|leaf| leaf.unwrap_or_else(|| self.add(Op::Undefined, &[]))).collect();
        self.define(inst, &result)
    }

    /// The caller's place that the callee knows as `holder`.
    fn lent(&mut self, call: Inst<'_>, holder: Holder, leaf: u32) -> Result<Place> {
        let place = match holder {
            Holder::Target(index) => self.place(call.operand(1 + index as usize)?)?,
            Holder::Global(variable) => self.place(variable)?,
            _ => return Err(misfit(call)),
        };
        if leaf < self.types.leaf_count(place.ty)? { Ok(place) } else { Err(misfit(call)) }
    }

    /// A call of a function that is only declared, which may keep or write whatever it is given.
    fn external_call(&mut self, inst: Inst<'_>) -> Result<()> {
        self.write_through_pointers(inst.operands_from(1))?;
        self.all_leaves(inst.operands_from(1))?;
        let result = self.add(Op::Source(Origin::Own), &[]);
        self.define_all(inst, result)
    }
}

fn misfit(call: Inst<'_>) -> Error {
    call.error("does not fit the function that it calls").into()
}
