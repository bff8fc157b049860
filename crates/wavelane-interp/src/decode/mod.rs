//! Turns an entry point into steps on scalars.
//!
//! A value is a list of slots, one for each scalar in it, so taking composites apart costs nothing. Steps whose
//! operands are all constants run at once, which is also how `OpSpecConstantOp` gets its value.

mod algebra;
mod barriers;
mod cooperative;
mod derivatives;
mod emit;
mod error;
mod extended;
mod functions;
mod globals;
mod images;
mod instructions;
mod memory;
mod shared_strides;
mod signatures;
mod subgroup;
mod tables;
mod types;

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use spirv::{ExecutionMode, ExecutionModel, MemoryModel, Op};
use wavelane_spirv::raw::{EntryPoint, Inst};
use wavelane_spirv::resolved::DerivativeGroup;
use wavelane_spirv::{Id, Module};

pub use self::error::{Error, ErrorKind};
use self::functions::Callee;
use self::shared_strides::SharedStrides;
use self::tables::Tables;
use self::types::{MatrixLayout, Type};
use crate::matrix::Distribution;
use crate::scalar::Scalar;
use crate::step::{Code, RESERVED_SLOTS, Slot, Step, ZERO};
use crate::{Binding, Options, Program, ResourceBinding, Writes};

const MOST_INVOCATIONS: u64 = 1024;
/// The most scalars that one workgroup may hold, at 8 bytes each and 20 if undefined.
const MOST_CELLS: usize = 1 << 27;

type Result<T> = std::result::Result<T, Error>;

/// One scalar of a value.
#[derive(Clone, Copy)]
struct Component {
    slot: Slot,
    scalar: Scalar,
}

#[derive(Clone)]
struct Value {
    ty: Rc<Type>,
    components: Rc<[Component]>,
    provenance: Provenance,
}

/// What a pointer's type does not say of the memory behind it.
#[derive(Clone, Copy, Default)]
struct Provenance {
    matrix: MatrixLayout,
    /// The index of its binding, if only one is possible.
    binding: Option<usize>,
    is_volatile: bool,
}

#[derive(Clone)]
enum Definition {
    Type(Rc<Type>),
    Value(Value),
    /// A global that could not be decoded. That matters only if the entry point uses it.
    Refused(Error),
}

struct Decoder<'a> {
    module: &'a Module,
    options: &'a Options,
    /// The instruction being decoded.
    inst: Inst<'a>,
    definitions: HashMap<Id, Definition>,
    code: Code,
    constant_slots: HashMap<u64, Slot>,
    /// The scalars of global constants. Each takes a slot, and so room in every lane, only if a function uses it.
    literals: Vec<u64>,
    tables: Tables,
    /// The number of components made so far, which a small module could otherwise drive to billions.
    work: u64,
    in_function: bool,

    callees: HashMap<Id, Callee>,
    undecoded: Vec<Id>,
    /// Private and built-in variables in use, with their first slots, for the prologue to fill.
    unfilled: Vec<(Inst<'a>, Slot)>,
    /// The array types whose elements are whole buffers.
    buffer_arrays: HashSet<Id>,
    /// By the use, the rows and the columns of a cooperative matrix.
    distributions: HashMap<(u8, u32, u32), Arc<Distribution>>,

    workgroup_size: [u32; 3],
    derivative_group: Option<DerivativeGroup>,
    bindings: Vec<Binding>,
    resources: Vec<ResourceBinding>,
    push_constant_bytes: u64,
    shared_bytes: u64,
    shared_ends: Vec<usize>,
    writes: Writes,
    shared_strides: SharedStrides,
    is_from_webgpu: bool,
    memory_model: Option<MemoryModel>,
}

pub(crate) fn decode(module: &Arc<Module>, options: &Options) -> Result<Program> {
    if !matches!(options.subgroup_size, 8 | 16 | 32 | 64) {
        let message = format!("the subgroup size is {}, but must be 8, 16, 32 or 64", options.subgroup_size);
        return Err(Error::new(ErrorKind::Options, message));
    }
    let entry = entry_point(module, options.entry.as_deref())?;
    let mut decoder = Decoder {
        module,
        options,
        inst: entry.function.inst(),
        definitions: HashMap::new(),
        code: Code { constants: vec![None; RESERVED_SLOTS], ..Code::default() },
        constant_slots: HashMap::from([(0, ZERO)]),
        literals: Vec::new(),
        tables: Tables::find(module, entry.function),
        work: 0,
        in_function: false,
        callees: HashMap::new(),
        undecoded: Vec::new(),
        unfilled: Vec::new(),
        buffer_arrays: HashSet::new(),
        distributions: HashMap::new(),
        workgroup_size: [0; 3],
        derivative_group: None,
        bindings: Vec::new(),
        resources: Vec::new(),
        push_constant_bytes: 0,
        shared_bytes: 0,
        shared_ends: Vec::new(),
        writes: Writes::default(),
        shared_strides: SharedStrides::new(entry.interface),
        is_from_webgpu: module.is_from_webgpu(),
        memory_model: module.memory_model(),
    };
    decoder.code.constants[ZERO as usize] = Some(0);
    decoder.kernel(entry)?;

    let Decoder {
        code,
        workgroup_size,
        bindings,
        resources,
        push_constant_bytes,
        shared_bytes,
        shared_ends,
        writes,
        ..
    } = decoder;
    let program = Program {
        module: module.clone(),
        code,
        name: entry.name.to_string(),
        workgroup_size,
        subgroup_size: options.subgroup_size as usize,
        bindings,
        resources,
        texture_unit: options.texture_unit,
        push_constant_bytes,
        shared_bytes: shared_bytes as usize,
        shared_ends,
        writes,
    };
    if program.code.constants.len() * program.subgroups() * program.subgroup_size > MOST_CELLS {
        return Err(Error::limit(format_args!("workgroups that hold more than {MOST_CELLS} scalars")));
    }
    Ok(program)
}

fn entry_point<'m>(module: &'m Module, name: Option<&str>) -> Result<EntryPoint<'m>> {
    let compute: Vec<_> = module.entry_points().filter(|entry| entry.model == ExecutionModel::GLCompute).collect();
    let names = || compute.iter().map(|entry| format!("`{}`", entry.name)).collect::<Vec<_>>().join(", ");
    match (name, &compute[..]) {
        (_, []) => Err(Error::new(ErrorKind::Unsupported, "the module has no compute entry point")),
        (None, [only]) => Ok(*only),
        (None, _) => Err(Error::new(
            ErrorKind::Options,
            format!("the module has several entry points; choose one of {}", names()),
        )),
        (Some(name), _) => compute.iter().copied().find(|entry| entry.name == name).ok_or_else(|| {
            Error::new(
                ErrorKind::Options,
                format!("the module has no compute entry point `{name}`; it has {}", names()),
            )
        }),
    }
}

impl<'a> Decoder<'a> {
    fn kernel(&mut self, entry: EntryPoint<'a>) -> Result<()> {
        for mode in [ExecutionMode::RoundingModeRTZ, ExecutionMode::DenormFlushToZero] {
            if entry.mode(mode).is_some() {
                return Err(Error::unsupported(format_args!("the execution mode {mode:?}")));
            }
        }
        self.globals();
        self.workgroup_size = self.declared_workgroup_size(entry)?;
        self.derivative_group = DerivativeGroup::of(entry, self.workgroup_size)?;
        self.in_function = true;
        let main = self.callee(entry.function.id())?.first_block;
        while let Some(function) = self.undecoded.pop() {
            self.function(function)?;
        }
        self.refuse_recursion()?;

        self.code.entry = self.new_blocks(1);
        self.start_block(self.code.entry);
        self.fill_variables()?;
        self.emit(Step::Jump(main));
        Ok(())
    }

    fn declared_workgroup_size(&self, entry: EntryPoint) -> Result<[u32; 3]> {
        let built_in = self.module.globals().filter(|inst| !inst.is(Op::Variable)).find(|inst| {
            self.module.decoration(inst.id(), spirv::Decoration::BuiltIn) == Some(spirv::BuiltIn::WorkgroupSize as u32)
        });
        let size: Vec<u64> = if let Some(inst) = built_in {
            self.known_value(inst.id())?.components.iter().filter_map(|&axis| self.known(axis)).collect()
        } else if let Some(ids) = entry.mode(ExecutionMode::LocalSizeId) {
            ids.iter().map(|&id| self.constant_value(id)).collect::<Result<_>>()?
        } else {
            entry.mode(ExecutionMode::LocalSize).unwrap_or_default().iter().map(|&extent| extent.into()).collect()
        };
        match size[..] {
            [x, y, z] if (1..=MOST_INVOCATIONS).contains(&x.saturating_mul(y).saturating_mul(z)) => {
                Ok([x, y, z].map(|extent| extent as u32))
            }
            [x, y, z] => {
                let kind = if size.contains(&0) { ErrorKind::Invalid } else { ErrorKind::Limit };
                Err(Error::new(kind, format!("a workgroup of {x} x {y} x {z} must have 1 to {MOST_INVOCATIONS} lanes")))
            }
            _ => Err(Error::new(ErrorKind::Invalid, "the entry point has no workgroup size")),
        }
    }

    fn damaged(&self, problem: impl fmt::Display) -> Error {
        self.inst.error(problem).into()
    }

    fn misuse(&self, id: Id, how: &str) -> Error {
        self.module.unknown_definition(id).map_or_else(|| self.damaged(format_args!("uses %{id} {how}")), Error::from)
    }

    fn mismatch(&self) -> Error {
        self.damaged("has an operand or a result of the wrong type")
    }

    fn ty(&self, id: Id) -> Result<Rc<Type>> {
        match self.definitions.get(&id) {
            Some(Definition::Type(ty)) => Ok(ty.clone()),
            Some(Definition::Refused(error)) => Err(error.clone()),
            // A struct may name a pointer type before its definition.
            _ => match self.module.get(id).filter(|inst| inst.is(Op::TypePointer)) {
                Some(pointer) => self.declare_type(pointer).map(Rc::new),
                None => Err(self.misuse(id, "as a type")),
            },
        }
    }

    fn result_type(&self) -> Result<Rc<Type>> {
        self.ty(self.inst.ty())
    }

    fn result_scalar(&self) -> Result<Scalar> {
        self.result_type()?.leading_scalar().ok_or_else(|| self.mismatch())
    }

    fn known_value(&self, id: Id) -> Result<Value> {
        match self.definitions.get(&id) {
            Some(Definition::Value(value)) => Ok(value.clone()),
            Some(Definition::Refused(error)) => Err(error.clone()),
            _ => Err(self.misuse(id, "where it has no value")),
        }
    }

    /// Global variables get their place on first use, so that those of other entry points cost nothing.
    fn value(&mut self, id: Id) -> Result<Value> {
        if self.in_function && !self.definitions.contains_key(&id) {
            self.place_global(id)?;
        }
        let mut value = self.known_value(id)?;
        self.spend(value.components.len() as u64)?;
        if self.in_function && value.components.iter().any(|component| component.is_literal()) {
            value.components = self.in_slots(&value.components).into();
        }
        Ok(value)
    }

    fn components(&mut self, id: Id) -> Result<Rc<[Component]>> {
        Ok(self.value(id)?.components)
    }

    fn scalar(&mut self, id: Id) -> Result<Component> {
        match *self.components(id)? {
            [component] => Ok(component),
            _ => Err(self.mismatch()),
        }
    }

    /// A scalar of the class that `is_class` accepts.
    fn scalar_of(&mut self, id: Id, is_class: fn(Scalar) -> bool) -> Result<Component> {
        let value = self.value(id)?;
        value.ty.scalar().filter(|&scalar| is_class(scalar)).map(|_| value.components[0]).ok_or_else(|| self.mismatch())
    }

    fn integer(&mut self, id: Id) -> Result<Component> {
        self.scalar_of(id, |scalar| matches!(scalar, Scalar::Int(_)))
    }

    fn constant_value(&self, id: Id) -> Result<u64> {
        let value = match *self.known_value(id)?.components {
            [component @ Component { scalar: Scalar::Int(_), .. }] => self.known(component),
            _ => None,
        };
        value.ok_or_else(|| self.damaged(format_args!("needs %{id} to be an integer constant")))
    }

    /// The first `N` of some operands.
    fn take<const N: usize>(&self, operands: &[u32]) -> Result<[u32; N]> {
        operands.first_chunk().copied().ok_or_else(|| self.damaged("has too few operands"))
    }

    fn define(&mut self, components: Vec<Component>) -> Result<()> {
        self.define_with(components, Provenance::default())
    }

    /// Gives the present instruction its result.
    fn define_with(&mut self, components: Vec<Component>, provenance: Provenance) -> Result<()> {
        let (ty, id) = (self.result_type()?, self.inst.id());
        let scalars = self.scalars(&ty)?;
        if !scalars.into_iter().eq(components.iter().map(|component| component.scalar)) {
            return Err(self.mismatch());
        }
        if self.options.observe_results && self.in_function && !components.is_empty() {
            self.emit(Step::Observe { id, components: components.iter().map(|component| component.slot).collect() });
        }
        self.definitions.insert(id, Definition::Value(Value { ty, components: components.into(), provenance }));
        Ok(())
    }
}
