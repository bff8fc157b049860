//! One `spirv.func`.

mod constants;
mod control;
mod exits;
mod folded_chains;
mod operations;
mod plan;

use std::collections::HashMap;
use std::fmt::{self, Display, Write};

use spirv::{Decoration, Op, StorageClass};
use wavelane_spirv::Id;
use wavelane_spirv::raw::{Function, Inst};

use self::plan::Plan;
use crate::module::Globals;
use crate::syntax::{joined, list, optional, quoted};
use crate::types::{Kind, Type};
use crate::{Error, MAX_DEPTH, Result, lacks};

/// Deeper regions are not indented further, so that the text stays linear in size.
const MAX_INDENT: usize = 32;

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
    /// The base and the indices of each access chain that is not written by itself.
    folded_chains: HashMap<Id, &'m [Id]>,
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
    let plan = Plan::new(function, &tree);
    let (next_number, inst) = (globals.module.bound(), function.inst());
    let (prologue, body, values, constants) = Default::default();
    let folded_chains = folded_chains::find(function);
    let mut writer = Writer {
        globals,
        prologue,
        body,
        depth: 0,
        is_in_prologue: false,
        values,
        constants,
        next_number,
        folded_chains,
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
            let aliasing = self.aliasing(ty).map(|it| format!(" {{spirv.decoration = #spirv.decoration<{it:?}>}}"));
            parameters.push(format!("{value}: {}{}", self.type_text(ty), aliasing.unwrap_or_default()));
        }
        let result = self.globals.types.of(function.inst().ty())?;
        let result = if *self.kind(result) == Kind::Void { "" } else { self.type_text(result) };
        let control = mask_text(function.inst().operand(0)? & 0xf, &["Inline", "DontInline", "Pure", "Const"]);
        let symbol = &self.globals.symbols[&function.id()];
        Ok(format!("{symbol}({}){} \"{control}\"", list(parameters), optional(" -> ", result, "")))
    }

    /// The dialect demands that a parameter says whether a physical pointer may alias. That it may is always true.
    fn aliasing(&self, ty: Type) -> Option<Decoration> {
        let physical = |ty| matches!(self.kind(ty), Kind::Pointer { class: StorageClass::PhysicalStorageBuffer, .. });
        match *self.kind(ty) {
            Kind::Pointer { pointee, .. } if physical(pointee) => Some(Decoration::AliasedPointer),
            _ => physical(ty).then_some(Decoration::Aliased),
        }
    }

    /// An entry point starts by storing the initialisers of the global variables that it may use.
    fn initialise_globals(&mut self, function: Function<'m>) -> Result<()> {
        let module = self.globals.module;
        let Some(entry) = module.entry_points().find(|entry| entry.function.id() == function.id()) else {
            return Ok(());
        };
        for variable in self.globals.initialised.clone() {
            let is_used = match variable.enumerant(0, StorageClass::from_u32)? {
                StorageClass::Private if module.version() < (1, 4) => true,
                StorageClass::Private | StorageClass::Output => entry.interface.contains(&variable.id()),
                class => return lacks(format_args!("initialiser for a variable in the {class:?} class")),
            };
            if is_used {
                self.store(variable.id(), variable.operand(1)?, &[])?;
            }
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

    /// Writes a line that comes from the current instruction.
    fn located(&mut self, text: impl Display) -> Result<()> {
        match self.globals.module.location(self.inst.offset()) {
            Some(at) => self.line(format_args!("{text} loc({}:{}:{})", quoted(&at.file.name), at.line, at.column)),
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
        self.globals.room = self.globals.room.checked_sub(self.body.len() - before).ok_or(Error::TooLarge)?;
        Ok(())
    }
}

/// The names of the bits of `mask`, as `A|B` or `None`.
fn mask_text(mask: u32, names: &[&str]) -> String {
    let set = names.iter().enumerate().filter(|&(bit, _)| mask >> bit & 1 != 0).map(|(_, name)| name);
    if mask == 0 { "None".into() } else { joined(set, "|") }
}

/// Whether `inst` makes a logical pointer or an image. No phi may carry one, so it is made again where it is needed.
fn is_replayed(function: Function<'_>, inst: Inst<'_>) -> bool {
    let is_opaque = |ty: Inst<'_>| match ty.op() {
        Some(Op::TypePointer) => ty.operands().first() != Some(&(StorageClass::PhysicalStorageBuffer as u32)),
        op => matches!(op, Some(Op::TypeImage | Op::TypeSampledImage)),
    };
    let is_image = |ty: Inst<'_>| is_opaque(ty) && !ty.is(Op::TypePointer);
    let ty = function.module().get(inst.ty());
    match inst.op() {
        Some(Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject) => ty.is_some_and(is_opaque),
        Some(Op::Load | Op::Image) => ty.is_some_and(is_image),
        _ => false,
    }
}
