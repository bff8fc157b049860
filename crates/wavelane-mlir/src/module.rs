//! The `spirv.module`: its requirements, symbols and entry points.

use std::collections::{HashMap, HashSet};

use spirv::{Capability, Decoration, ExecutionMode, Op};
use wavelane_spirv::raw::{EntryPoint, Inst};
use wavelane_spirv::{Id, Module, Resolved};

use crate::fixed::{Fixed, is_spec_constant};
use crate::syntax::{list, number, optional, symbol};
use crate::types::{Kind, SPECIALISE, Types};
use crate::{Error, MAX_BYTES, Result, decorations, dialect, function, lacks};

/// A longer `OpName` is left out: each use repeats it, and with a suffix it might not fit an instruction.
const MAX_NAME_BYTES: usize = 1024;

/// What all functions share.
pub struct Globals<'m> {
    pub module: &'m Module,
    pub resolved: &'m Resolved<'m>,
    pub fixed: Fixed<'m>,
    pub types: Types<'m>,
    /// The `@name` of each function, global variable and specialisation constant.
    pub symbols: HashMap<Id, String>,
    /// The variables with an initialiser, which the dialect cannot give them.
    pub initialised: Vec<Inst<'m>>,
    /// How many more bytes may be written.
    room: usize,
}

pub fn write<'m>(resolved: &'m Resolved<'m>) -> Result<String> {
    let module = resolved.module();
    let (fixed, types, symbols) = (Fixed::new(resolved), Types::new(resolved), symbols(module)?);
    let mut globals = Globals { module, resolved, fixed, types, symbols, initialised: Vec::new(), room: MAX_BYTES };
    let mut body = String::new();
    for inst in module.globals() {
        match module.known_op(inst)? {
            Op::Variable => body += &globals.variable(inst)?,
            _ if is_spec_constant(inst) => body += &globals.spec(inst)?,
            _ => {}
        }
    }
    for function in module.functions() {
        body += &function::write(&mut globals, function)?;
    }
    for entry in module.entry_points() {
        body += &globals.entry_point(entry)?;
    }
    globals.types.check_added_blocks()?;
    Ok(format!("{}{} {{\n{body}}}\n", globals.types.aliases, globals.heading()?))
}

/// An entry point takes its name from its function's symbol, so those names are given out first.
fn symbols(module: &Module) -> Result<HashMap<Id, String>> {
    let (mut symbols, mut taken) = (HashMap::new(), HashSet::new());
    for entry in module.entry_points() {
        let name: Vec<_> = entry.name.bytes().collect();
        if symbols.insert(entry.function.id(), symbol(&name)).is_some() || !taken.insert(name) {
            return lacks(format_args!(
                "way for two entry points to share a name or a function, as `{}` does",
                entry.name
            ));
        }
    }
    let has_symbol = |&inst: &Inst<'_>| inst.is(Op::Variable) || is_spec_constant(inst);
    let functions = module.functions().map(|function| function.id());
    for id in module.globals().filter(has_symbol).map(Inst::id).chain(functions) {
        symbols.entry(id).or_insert_with(|| {
            let given = module.name(id).map(|name| name.bytes().collect::<Vec<_>>());
            let mut name = given.filter(|name| name.len() <= MAX_NAME_BYTES).unwrap_or(format!("id{id}").into_bytes());
            while !taken.insert(name.clone()) {
                name.extend(format!("_{id}").bytes());
            }
            symbol(&name)
        });
    }
    Ok(symbols)
}

impl<'m> Globals<'m> {
    pub fn symbol(&self, user: Inst<'_>, id: Id) -> Result<&str> {
        Ok(self.symbols.get(&id).ok_or_else(|| user.error(format_args!("names %{id}, which is not global")))?)
    }

    /// Counts `bytes` towards [`MAX_BYTES`].
    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        self.room = self.room.checked_sub(bytes).ok_or(Error::TooLarge)?;
        Ok(())
    }

    fn heading(&self) -> Result<String> {
        let module = self.module;
        let (Some(addressing), Some(memory)) = (module.addressing_model(), module.memory_model()) else {
            return lacks("such memory model");
        };
        let declarations = module.insts().filter(|inst| inst.is(Op::Capability));
        let capabilities = declarations.map(|inst| dialect::capability(inst.enumerant(0, Capability::from_u32)?));
        let mut extensions: Vec<_> = module.extensions().map(|name| name.to_string()).collect();
        if self.types.moved_buffer_block && module.version() < (1, 3) {
            extensions.push("SPV_KHR_storage_buffer_storage_class".into());
        }
        Ok(format!(
            "spirv.module {addressing:?} {memory:?} requires #spirv.vce<v1.{}, [{}], [{}]>",
            module.version().1,
            list(capabilities.collect::<Result<Vec<_>>>()?),
            list(extensions.into_iter().map(dialect::extension).collect::<Result<Vec<_>>>()?),
        ))
    }

    fn variable(&mut self, inst: Inst<'m>) -> Result<String> {
        let ty = self.types.of(inst.ty())?;
        self.initialised.extend((inst.operands().len() > 1).then_some(inst));
        let (symbol, attributes) =
            (&self.symbols[&inst.id()], decorations::of_variable(self.module, &self.types, inst, ty)?);
        Ok(format!("  spirv.GlobalVariable {symbol}{attributes} : {}\n", self.types.text(ty)))
    }

    fn spec(&mut self, inst: Inst<'m>) -> Result<String> {
        let (ty, spec_id) = (self.types.of(inst.ty())?, self.module.decoration(inst.id(), Decoration::SpecId));
        let value = number(self.types.kind(ty), self.resolved.number(self.resolved.constant(inst.id())?)?.bits);
        let spec_id = spec_id.map(|id| format!(" spec_id({id})")).unwrap_or_default();
        let symbol = &self.symbols[&inst.id()];
        if self.fixed.scalar(inst.id()).is_some() {
            return Ok(format!("  // {symbol}{spec_id} is fixed at {value}, as it sizes an array or the workgroup.\n"));
        }
        let ty = if *self.types.kind(ty) == Kind::Bool { String::new() } else { format!(" : {}", self.types.text(ty)) };
        Ok(format!("  spirv.SpecConstant {symbol}{spec_id} = {value}{ty}\n"))
    }

    fn entry_point(&mut self, entry: EntryPoint<'m>) -> Result<String> {
        let length = |id| self.symbols.get(&id).map_or(0, String::len);
        let names = entry.interface.iter().map(|&id| length(id)).sum::<usize>();
        self.spend(names + length(entry.function.id()) * entry.modes().count())?;
        let function = &self.symbols[&entry.function.id()];
        let interface = entry.interface.iter().map(|&id| self.symbol(entry.function.inst(), id));
        let interface = optional(", ", &list(interface.collect::<Result<Vec<_>>>()?), "");
        let mut text = format!("  spirv.EntryPoint \"{:?}\" {function}{interface}\n", entry.model);
        let mut add = |mode: ExecutionMode, operands: &[u32]| {
            text += &format!("  spirv.ExecutionMode {function} \"{mode:?}\"{}\n", optional(", ", &list(operands), ""));
        };
        let size = self.workgroup_size(entry)?;
        if let Some(size) = &size {
            add(ExecutionMode::LocalSize, size);
        }
        for mode in entry.modes() {
            match mode.inst.enumerant(1, ExecutionMode::from_u32)? {
                ExecutionMode::LocalSize | ExecutionMode::LocalSizeId if size.is_some() => {}
                known => add(dialect::execution_mode(known)?, mode.operands),
            }
        }
        Ok(text)
    }

    fn workgroup_size(&self, entry: EntryPoint<'m>) -> Result<Option<Vec<u32>>> {
        let Some(size) = self.resolved.workgroup_size(entry)? else { return Ok(None) };
        let extents = size.iter().map(|extent| u32::try_from(extent.invocations.defined()?).ok().filter(|&it| it != 0));
        extents
            .collect::<Option<_>>()
            .map_or_else(|| lacks(format_args!("workgroup of this size; {SPECIALISE}")), |size| Ok(Some(size)))
    }
}
