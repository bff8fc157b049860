//! Functions, blocks, phis and calls.
//!
//! SPIR-V has no recursion, so each function has one set of slots. A phi has two: its predecessors write the first,
//! and its block copies that to the second, which makes the phis of a block take their values at once.

use std::collections::HashMap;
use std::rc::Rc;

use spirv::Op;
use wavelane_spirv::Id;
use wavelane_spirv::raw::{self, Function};

use super::{Component, Decoder, Error, Result};
use crate::scalar::{Scalar, ones};
use crate::step::{Block, Step};

#[derive(Clone)]
pub(super) struct Callee {
    pub first_block: Block,
    parameters: Rc<[Component]>,
    result: Rc<[Component]>,
    calls: Vec<Id>,
}

/// A function's phis.
#[derive(Default)]
struct Phis {
    incoming: HashMap<Id, Vec<Component>>,
    /// For each label, the phis that it feeds and with what.
    feeds: HashMap<Id, Vec<(Id, Id)>>,
}

impl<'a> Decoder<'a> {
    /// Gives a function its slots and blocks, and queues its body.
    pub(super) fn callee(&mut self, id: Id) -> Result<&Callee> {
        if !self.callees.contains_key(&id) {
            let function = self.module.function(id)?;
            if function.block_count() == 0 {
                return Err(Error::unsupported("functions that are declared but not defined"));
            }
            let mut parameters = Vec::new();
            for parameter in function.parameters() {
                parameters.extend(self.fresh_value(&*self.ty(parameter.ty())?)?);
            }
            let result = self.fresh_value(&*self.ty(function.inst().ty())?)?.into();
            let first_block = self.new_blocks(function.block_count());
            self.callees.insert(id, Callee { first_block, parameters: parameters.into(), result, calls: Vec::new() });
            self.undecoded.push(id);
        }
        Ok(&self.callees[&id])
    }

    pub(super) fn refuse_recursion(&self) -> Result<()> {
        let mut callers: HashMap<Id, usize> = self.callees.keys().map(|&id| (id, 0)).collect();
        for &callee in self.callees.values().flat_map(|caller| &caller.calls) {
            *callers.entry(callee).or_default() += 1;
        }
        let mut free: Vec<_> = callers.iter().filter(|(_, count)| **count == 0).map(|(&id, _)| id).collect();
        while let Some(id) = free.pop() {
            for &callee in &self.callees[&id].calls {
                let count = callers.entry(callee).or_default();
                *count -= 1;
                free.extend((*count == 0).then_some(callee));
            }
        }
        if callers.values().any(|&count| count > 0) { Err(Error::unsupported("recursion")) } else { Ok(()) }
    }

    pub(super) fn function(&mut self, id: Id) -> Result<()> {
        let (function, callee) = (self.module.function(id)?, self.callees[&id].clone());
        let phis = self.find_phis(function)?;
        // A block is decoded after one of its predecessors, and so after every block that dominates it.
        let mut seen = vec![false; function.block_count()];
        let mut pending = vec![0];
        while let Some(index) = pending.pop() {
            if std::mem::replace(&mut seen[index as usize], true) {
                continue;
            }
            let block = function.block(index);
            self.start_block(callee.first_block + index);
            if index == 0 {
                self.define_parameters(function, &callee)?;
            }
            self.body(id, block, &phis)?;
            self.terminator(block, &callee)?;
            pending.extend(block.successors().iter().rev());
        }
        Ok(())
    }

    fn find_phis(&mut self, function: Function<'a>) -> Result<Phis> {
        let mut phis = Phis::default();
        for phi in function.insts().filter(|inst| inst.is(Op::Phi)) {
            self.inst = phi;
            phis.incoming.insert(phi.id(), self.fresh_value(&*self.result_type()?)?);
            for &[value, label] in phi.operands().as_chunks().0 {
                phis.feeds.entry(label).or_default().push((phi.id(), value));
            }
        }
        Ok(phis)
    }

    fn define_parameters(&mut self, function: Function<'a>, callee: &Callee) -> Result<()> {
        let mut components = callee.parameters.iter().copied();
        for parameter in function.parameters() {
            self.inst = parameter;
            self.define(components.by_ref().take(self.result_type()?.components as usize).collect())?;
        }
        Ok(())
    }

    fn body(&mut self, function: Id, block: raw::Block<'a>, phis: &Phis) -> Result<()> {
        for inst in block.body().filter(|&inst| !self.module.is_non_semantic(inst)) {
            self.inst = inst;
            if let Some((length, sum_bits)) = inst.mixed_dot() {
                self.mixed_dot(length, sum_bits)?;
                continue;
            }
            match self.module.known_op(inst)? {
                Op::Phi => {
                    let value = self.snapshot(&phis.incoming[&inst.id()]);
                    self.define(value)?;
                }
                Op::FunctionCall => self.call(function)?,
                op => self.instruction(op, inst.operands())?,
            }
        }
        self.inst = block.terminator();
        for &(phi, value) in phis.feeds.get(&block.label()).into_iter().flatten() {
            let value = self.components(value)?;
            self.copy_all(&phis.incoming[&phi], &value)?;
        }
        Ok(())
    }

    fn call(&mut self, caller: Id) -> Result<()> {
        let id = self.inst.operand(0)?;
        let mut arguments = Vec::new();
        for &argument in self.inst.operands_from(1) {
            arguments.extend_from_slice(&self.components(argument)?);
        }
        let callee = self.callee(id)?;
        let (first_block, parameters, result) = (callee.first_block, callee.parameters.clone(), callee.result.clone());
        self.callees.entry(caller).and_modify(|caller| caller.calls.push(id));
        self.copy_all(&parameters, &arguments)?;
        let after = self.new_blocks(1);
        self.emit(Step::Call { callee: first_block, after });
        self.start_block(after);
        let result = self.snapshot(&result);
        self.define(result)
    }

    fn terminator(&mut self, block: raw::Block<'a>, callee: &Callee) -> Result<()> {
        let (inst, at) = (block.terminator(), |index: u32| callee.first_block + index);
        if let Some(raw::Merge { merge_block, continue_block, .. }) = block.merge() {
            let merge = at(merge_block);
            self.emit(match continue_block {
                Some(index) => Step::Loop { merge, continuing: (index != block.index()).then(|| at(index)) },
                None => Step::Selection { merge },
            });
        }
        let target = |index: usize| at(block.successors()[index]);
        let step = match self.module.known_op(inst)? {
            Op::Branch => Step::Jump(target(0)),
            Op::BranchConditional => {
                let condition = self.scalar_of(inst.operand(0)?, |scalar| scalar == Scalar::Bool)?.slot;
                Step::Branch { condition, if_true: target(0), if_false: target(1) }
            }
            Op::Switch => {
                let selector = self.integer(inst.operand(0)?)?;
                let labelled =
                    block.cases().map(|(value, index)| (Some(value & ones(selector.scalar.bits())), at(index)));
                let mut cases: Box<[_]> = labelled.chain([(None, target(0))]).collect();
                // In the order of the module, lanes that fall through meet those that wait at the next case.
                cases.sort_by_key(|case| case.1);
                Step::Switch { selector: selector.slot, cases }
            }
            Op::ReturnValue => {
                let value = self.components(inst.operand(0)?)?;
                self.copy_all(&callee.result, &value)?;
                Step::Return
            }
            Op::Return => Step::Return,
            Op::Unreachable => Step::Unreachable,
            _ => return Err(Error::unsupported(inst.name())),
        };
        self.emit(step);
        Ok(())
    }
}
