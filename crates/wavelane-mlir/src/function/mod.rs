//! One `spirv.func`.

mod casts;
mod constants;
mod control;
mod exits;
mod expansions;
mod memory;
mod nested_structs;
mod operations;
mod plan;
mod restrictions;

use std::collections::{HashMap, HashSet};
use std::fmt::{self, Display, Write};

use spirv::{Decoration, ExecutionModel, StorageClass};
use wavelane_spirv::Id;
use wavelane_spirv::raw::{Function, Inst};

use self::memory::MemoryAccess;
use self::plan::Plan;
use crate::module::Globals;
use crate::syntax::{joined, list, optional, quoted};
use crate::types::{Kind, Type};
use crate::{Error, MAX_DEPTH, Result, decorations, lacks};

/// Deeper regions are not indented further, so that the text stays linear in size.
const MAX_INDENT: usize = 32;

/// The most operands that one instruction can have.
const MAX_CONSTITUENTS: usize = 65_532;

#[derive(Clone, Copy)]
struct Value {
    /// The SPIR-V id, or a number past the module's bound.
    number: u32,
    ty: Type,
    /// Whether it is the result of a region.
    is_yielded: bool,
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.number)
    }
}

struct Writer<'g, 'm> {
    globals: &'g mut Globals<'m>,
    /// Constants and addresses, which the dialect defines in each function that uses them.
    prologue: String,
    body: String,
    /// How many regions are open.
    depth: usize,
    /// Whether `body` and `prologue` have changed places.
    is_in_prologue: bool,
    values: HashMap<Id, Value>,
    /// What the prologue defines, by the text of its operation.
    constants: HashMap<String, Value>,
    next_number: u32,
    /// The access chains to nested structs that are not written by themselves.
    foldable_chains: &'g HashSet<Id>,
    /// The base and the indices of each of those that has been met.
    folded_paths: HashMap<Id, Vec<Id>>,
    /// The instruction being written, for errors and for its location.
    inst: Inst<'m>,
}

pub fn write<'m>(globals: &mut Globals<'m>, function: Function<'m>) -> Result<String> {
    if function.block_count() == 0 || globals.module.has_decoration(function.id(), Decoration::LinkageAttributes) {
        return lacks(format_args!("form that Wavelane writes for the linked function %{}", function.id()));
    }
    let tree = match function.region_tree() {
        Err(_) if !globals.module.is_structured() => return lacks("regions without merge instructions"),
        tree => tree?,
    };
    if tree.regions().iter().any(|region| region.depth >= MAX_DEPTH) {
        return Err(Error::TooDeep);
    }
    decorations::check(globals.module, function.inst(), &[])?;
    let foldable_chains = &nested_structs::foldable_chains(function);
    let plan = Plan::new(function, &tree, foldable_chains);
    let (next_number, inst) = (globals.module.bound(), function.inst());
    let (prologue, body, values, constants, folded_paths) = Default::default();
    let mut writer = Writer {
        globals,
        prologue,
        body,
        depth: 0,
        is_in_prologue: false,
        values,
        constants,
        next_number,
        foldable_chains,
        folded_paths,
        inst,
    };
    let signature = writer.signature(function)?;
    writer.initialise_globals(function)?;
    control::write_blocks(&mut writer, &plan)?;
    Ok(format!("  spirv.func {signature} {{\n{}{}  }}\n", writer.prologue, writer.body))
}

impl<'m> Writer<'_, 'm> {
    fn signature(&mut self, function: Function<'m>) -> Result<String> {
        let mut parameters = Vec::new();
        for inst in function.parameters() {
            let ty = self.globals.types.of(inst.ty())?;
            let value = self.define(inst.id(), ty);
            let decoration = decorations::of_parameter(self.globals.module, &self.globals.types, inst, ty)?;
            parameters.push(format!("{value}: {}{decoration}", self.type_text(ty)));
        }
        let result = self.globals.types.of(function.inst().ty())?;
        let result = if *self.kind(result) == Kind::Void { "" } else { self.type_text(result) };
        let control = mask_text(function.inst().operand(0)? & 0xf, &["Inline", "DontInline", "Pure", "Const"]);
        let symbol = &self.globals.symbols[&function.id()];
        Ok(format!("{symbol}({}){} \"{control}\"", list(parameters), optional(" -> ", result, "")))
    }

    /// An entry point starts by storing the initialisers of the global variables that it may use.
    fn initialise_globals(&mut self, function: Function<'m>) -> Result<()> {
        let module = self.globals.module;
        let Some(entry) = module.entry_points().find(|entry| entry.function.id() == function.id()) else {
            return Ok(());
        };
        for variable in self.globals.initialised.clone() {
            let class = variable.enumerant(0, StorageClass::from_u32)?;
            let is_used = match class {
                StorageClass::Private if module.version() < (1, 4) => true,
                StorageClass::Private | StorageClass::Output => entry.interface.contains(&variable.id()),
                _ => return lacks(format_args!("initialiser for a variable in the {class:?} class")),
            };
            if !is_used {
                continue;
            }
            // One invocation's store could undo what another has already written.
            if class == StorageClass::Output
                && matches!(entry.model, ExecutionModel::TessellationControl | ExecutionModel::MeshEXT)
            {
                return lacks(format_args!("initialiser for an output that {:?} invocations share", entry.model));
            }
            let value = self.value(variable.operand(1)?)?;
            self.store(variable.id(), value, MemoryAccess::default())?;
        }
        Ok(())
    }

    fn kind(&self, ty: Type) -> &Kind {
        self.globals.types.kind(ty)
    }

    fn type_text(&self, ty: Type) -> &str {
        self.globals.types.text(ty)
    }

    fn types_of(&self, values: &[Value]) -> String {
        self.globals.types.list(values.iter().map(|value| value.ty))
    }

    /// `%a, %b : i32, f32`, or nothing.
    fn typed(&self, values: &[Value]) -> String {
        list(values) + &optional(" : ", &self.types_of(values), "")
    }

    fn fresh(&mut self, ty: Type) -> Value {
        self.next_number += 1;
        Value { number: self.next_number - 1, ty, is_yielded: false }
    }

    /// A new value for `id`, which keeps its number the first time.
    fn define(&mut self, id: Id, ty: Type) -> Value {
        let is_first = !self.values.contains_key(&id);
        let value = if is_first { Value { number: id, ty, is_yielded: false } } else { self.fresh(ty) };
        self.values.insert(id, value);
        value
    }

    /// Writes an operation of our own that has a result.
    fn compute(&mut self, ty: Type, operation: impl Display) -> Result<Value> {
        let value = self.fresh(ty);
        self.line(format_args!("{value} = {operation}"))?;
        Ok(value)
    }

    /// Writes one of several operations that stand for the current instruction.
    fn compute_located(&mut self, ty: Type, operation: impl Display) -> Result<Value> {
        let value = self.fresh(ty);
        self.located(format_args!("{value} = {operation}"))?;
        Ok(value)
    }

    /// Writes a line that comes from the current instruction.
    fn located(&mut self, text: impl Display) -> Result<()> {
        match self.globals.module.location(self.inst.offset()) {
            Some(at) => {
                self.line(format_args!("{text} loc({}:{}:{})", quoted(at.file.name.as_bytes()), at.line, at.column))
            }
            None => self.line(text),
        }
    }

    fn line(&mut self, text: impl Display) -> Result<()> {
        self.indented(self.depth + 2, text)
    }

    /// Starts a block.
    fn label(&mut self, name: &str, arguments: &[Value]) -> Result<()> {
        let arguments = list(arguments.iter().map(|value| format!("{value}: {}", self.type_text(value.ty))));
        self.indented(self.depth + 1, format_args!("{name}{}:", optional("(", &arguments, ")")))
    }

    fn indented(&mut self, indent: usize, text: impl Display) -> Result<()> {
        let before = self.body.len();
        let _ = writeln!(self.body, "{:1$}{text}", "", 2 * indent.min(MAX_INDENT));
        self.globals.spend(self.body.len() - before)
    }
}

/// The names of the bits of `mask`, as `A|B` or `None`.
fn mask_text(mask: u32, names: &[&str]) -> String {
    let set = names.iter().enumerate().filter(|&(bit, _)| mask >> bit & 1 != 0).map(|(_, name)| name);
    if mask == 0 { "None".into() } else { joined(set, "|") }
}
