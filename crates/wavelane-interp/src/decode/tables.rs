//! Variables that only ever hold one constant.
//!
//! A constant array can be indexed only through a variable, so glslang and naga copy it to one at each read. Such
//! variables all point to one table here, which no lane copies.

use std::collections::HashMap;

use spirv::{Op, StorageClass};
use wavelane_spirv::raw::{Function, Inst};
use wavelane_spirv::{Id, Module};

use super::{Decoder, Result};
use crate::pointer::{Pointer, Region};

#[derive(Default)]
pub(super) struct Tables {
    /// The constant of each such variable.
    constants: HashMap<Id, Id>,
    /// By constant: where it starts, or `None` if a part of it is undefined.
    offsets: HashMap<Id, Option<usize>>,
}

/// A variable that may yet turn out to be a table.
#[derive(Default)]
struct Candidate {
    constant: Option<Id>,
    /// Whether it holds the constant before anything can read it.
    is_set_at_start: bool,
    /// The label of the block that last stored to it.
    stored_in: Id,
}

impl Tables {
    /// A variable becomes a table only if each read is sure to follow a store, so that a read of an unwritten one is
    /// still reported.
    pub fn find(module: &Module, entry: Function<'_>) -> Self {
        let mut search =
            Search { module, roots: HashMap::new(), candidates: HashMap::new(), arguments: HashMap::new() };
        module.insts().for_each(|inst| search.declare(inst));
        let others = module.functions().filter(|function| function.id() != entry.id());
        for function in [entry].into_iter().chain(others) {
            let mut sets_globals = function.id() == entry.id();
            for block in function.blocks() {
                for inst in block.insts().filter(|&inst| !module.is_non_semantic(inst)) {
                    sets_globals &= !inst.is(Op::FunctionCall);
                    let is_start = |variable| block.index() == 0 && (sets_globals || variable > function.range().start);
                    search.read(inst, block.label(), is_start);
                }
            }
        }
        search.drop_written_arguments();
        let found = search.candidates.into_iter().filter_map(|(variable, it)| Some((variable, it.constant?)));
        Self { constants: found.collect(), offsets: HashMap::new() }
    }
}

struct Search<'m> {
    module: &'m Module,
    /// The variable that each pointer leads into.
    roots: HashMap<Id, Id>,
    /// A parameter stays among these, with no constant, as long as it is only read.
    candidates: HashMap<Id, Candidate>,
    /// By parameter, the variables and parameters that are passed for it.
    arguments: HashMap<Id, Vec<Id>>,
}

impl Search<'_> {
    fn declare(&mut self, inst: Inst<'_>) {
        match (inst.op(), inst.operands()) {
            (Some(Op::Variable), &[class, ref initializer @ ..])
                if class == StorageClass::Function as u32 || class == StorageClass::Private as u32 =>
            {
                let constant = initializer.first().copied();
                if constant.is_none_or(|constant| self.can_hold(inst.id(), constant)) {
                    self.roots.insert(inst.id(), inst.id());
                    let candidate = Candidate { constant, is_set_at_start: constant.is_some(), stored_in: 0 };
                    self.candidates.insert(inst.id(), candidate);
                }
            }
            (Some(Op::FunctionParameter), _) => {
                self.roots.insert(inst.id(), inst.id());
                self.candidates.insert(inst.id(), Candidate { is_set_at_start: true, ..Candidate::default() });
            }
            (Some(Op::AccessChain | Op::InBoundsAccessChain), [base, ..]) => {
                self.roots.extend(self.roots.get(base).map(|&root| (inst.id(), root)));
            }
            _ => {}
        }
    }

    fn can_hold(&self, variable: Id, constant: Id) -> bool {
        if !self.module.get(variable).is_some_and(|it| it.is(Op::Variable)) {
            return false;
        }
        let pointee = self.module.type_of(variable).and_then(|pointer| pointer.operand(1));
        let is_array = |ty| self.module.get(ty).is_some_and(|ty| ty.is(Op::TypeArray));
        self.module.get(constant).is_some_and(|it| {
            (it.is(Op::ConstantComposite) || it.is(Op::SpecConstantComposite))
                && pointee == Ok(it.ty())
                && is_array(it.ty())
        })
    }

    /// `is_start` tells, from a variable's offset in the module, whether `inst` runs before all its other uses.
    fn read(&mut self, inst: Inst<'_>, block: Id, is_start: impl Fn(u32) -> bool) {
        let root = inst.operands().first().and_then(|pointer| self.roots.get(pointer)).copied();
        let is_harmless = match (inst.op(), inst.operands(), root) {
            (Some(Op::AccessChain | Op::InBoundsAccessChain), _, _) => self.roots.contains_key(&inst.id()),
            (Some(Op::Load), _, Some(root)) => self.is_set(root, block),
            (Some(Op::FunctionCall), [callee, arguments @ ..], _) => self.pass(*callee, arguments, block),
            (Some(Op::Store), &[pointer, value, ..], _) if self.can_hold(pointer, value) => {
                let is_start = self.module.get(pointer).is_some_and(|variable| is_start(variable.offset()));
                self.candidates.get_mut(&pointer).is_some_and(|it| {
                    (it.stored_in, it.is_set_at_start) = (block, it.is_set_at_start || is_start);
                    *it.constant.get_or_insert(value) == value
                })
            }
            _ => false,
        };
        if !is_harmless {
            self.module.visit_ids(inst, |id| {
                if let Some(root) = self.roots.get(&id) {
                    self.candidates.remove(root);
                }
            });
        }
    }

    fn is_set(&self, root: Id, block: Id) -> bool {
        self.candidates.get(&root).is_some_and(|it| it.is_set_at_start || it.stored_in == block)
    }

    /// Notes a call's arguments, and says whether each has its parameter.
    fn pass(&mut self, callee: Id, arguments: &[Id], block: Id) -> bool {
        let Ok(callee) = self.module.function(callee) else { return false };
        for (parameter, argument) in callee.parameters().zip(arguments) {
            match self.roots.get(argument) {
                Some(&root) if self.is_set(root, block) => self.arguments.entry(parameter.id()).or_default().push(root),
                Some(root) => drop(self.candidates.remove(root)),
                None => {}
            }
        }
        callee.parameters().count() == arguments.len()
    }

    fn drop_written_arguments(&mut self) {
        let mut written: Vec<Id> =
            self.arguments.keys().copied().filter(|id| !self.candidates.contains_key(id)).collect();
        while let Some(parameter) = written.pop() {
            let passed = self.arguments.remove(&parameter).unwrap_or_default();
            written.extend(passed.into_iter().filter(|root| self.candidates.remove(root).is_some()));
        }
    }
}

impl Decoder<'_> {
    /// Where `variable` points, if it is a table.
    pub(super) fn table(&mut self, variable: Id) -> Result<Option<Pointer>> {
        let Some(&constant) = self.tables.constants.get(&variable) else { return Ok(None) };
        if !self.tables.offsets.contains_key(&constant) {
            let components = self.known_value(constant)?.components;
            let scalars = components.iter().map(|&component| self.known(component)).collect::<Option<Vec<_>>>();
            self.tables.offsets.insert(constant, scalars.as_ref().map(|_| self.code.tables.len()));
            self.code.tables.extend(scalars.unwrap_or_default());
        }
        Ok(self.tables.offsets[&constant].map(|offset| Pointer { region: Region::Tables, offset: offset as i64 }))
    }
}
