//! Variables, access chains, loads and stores.

use std::fmt;

use spirv::{Capability, Op, StorageClass};
use wavelane_spirv::{Id, resolved};

use super::{Value, Writer, mask_text};
use crate::dialect::Form;
use crate::syntax::list;
use crate::types::{Kind, Type};
use crate::{Result, decorations, lacks};

/// The memory operands of a load or a store. They print as ` ["Aligned", 4]`.
#[derive(Clone, Copy, Default)]
pub struct MemoryAccess {
    mask: u32,
    alignment: Option<u32>,
}

impl MemoryAccess {
    const NAMES: &[&str] = &["Volatile", "Aligned", "Nontemporal", "", "", "NonPrivatePointer"];
    const NAMED_BITS: u32 = 0b10_0111;
    /// The dialect holds an alignment as a positive `i32`.
    const MAX_ALIGNMENT: u32 = 1 << 30;

    pub fn new(words: &[u32]) -> Result<Self> {
        match *words {
            [] => Ok(Self::default()),
            [mask, ..] if mask & !Self::NAMED_BITS != 0 => lacks("memory access with a scope"),
            [_, alignment, ..] if !alignment.is_power_of_two() => lacks(format_args!("alignment of {alignment}")),
            [mask, alignment, ..] => Ok(Self { mask, alignment: Some(alignment.min(Self::MAX_ALIGNMENT)) }),
            [mask] => Ok(Self { mask, alignment: None }),
        }
    }

    /// The same access, `offset` bytes further on.
    pub fn at_offset(self, offset: u32) -> Self {
        Self { alignment: self.alignment.map(|alignment| 1 << (alignment | offset).trailing_zeros()), ..self }
    }
}

impl fmt::Display for MemoryAccess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.mask, self.alignment) {
            (0, _) => Ok(()),
            (mask, None) => write!(f, " [\"{}\"]", mask_text(mask, Self::NAMES)),
            (mask, Some(alignment)) => write!(f, " [\"{}\", {alignment}]", mask_text(mask, Self::NAMES)),
        }
    }
}

impl Writer<'_, '_> {
    pub(super) fn variable(&mut self) -> Result<()> {
        let (inst, ty) = (self.inst, self.result_type()?);
        let attributes = decorations::of_variable(self.globals.module, &self.globals.types, inst, ty)?;
        self.result(ty, format!("spirv.Variable{attributes} : {}", self.type_text(ty)))?;
        let Some(&initialiser) = inst.operands().get(1) else { return Ok(()) };
        let value = self.value(initialiser)?;
        self.store(inst.id(), value, MemoryAccess::default())
    }

    pub(super) fn access_chain(&mut self) -> Result<()> {
        let (inst, base) = (self.inst, [self.inst.operand(0)?]);
        let path = [self.folded_paths.get(&base[0]).map_or(&base[..], Vec::as_slice), inst.operands_from(1)].concat();
        if self.foldable_chains.contains(&inst.id()) {
            // Paths grow with each chain of a chain, so they count towards the limit as their text would.
            self.globals.spend(size_of_val(&path[..]))?;
            self.folded_paths.insert(inst.id(), path);
            return Ok(());
        }
        let path = self.values_of(&path)?;
        if let [base] = path[..] {
            self.alias(base);
            return Ok(());
        }
        let pointee = self.pointee_of(inst.id())?;
        let (ty, text) = self.chain_text(&path, pointee)?;
        self.result(ty, text)
    }

    /// The `ArrayStride` of a pointer's type.
    pub(super) fn stride_of(&self, pointer: Id) -> Result<Option<u32>> {
        let resolved = self.globals.resolved;
        match resolved[resolved.type_id(self.globals.module.def(pointer)?.ty())?].kind {
            resolved::Kind::Pointer { stride, .. } => Ok(stride),
            _ => Err(self.inst.error("needs a pointer").into()),
        }
    }

    /// `OpPtrAccessChain`, as arithmetic on the address. The dialect's pointers have no stride.
    pub(super) fn strided_chain(&mut self, base: Id, element: Id, stride: u32, indices: &[Id]) -> Result<()> {
        let (base, element, types) = (self.value(base)?, self.value(element)?, &mut self.globals.types);
        if !types.is_physical_pointer(base.ty) || !types.has_capability(Capability::Int64) {
            return lacks(
                "ArrayStride on a pointer, and only a physical pointer can be stepped by 64-bit integers instead",
            );
        }
        let long = types.int(64, false);
        // The element counts as signed, whatever its type.
        let steps = if types.bits(element.ty) == 64 {
            self.bitcast(element, long)?
        } else {
            self.apply("SConvert", &[element], long)?
        };
        let (address, stride) = (self.apply("ConvertPtrToU", &[base], long)?, self.scalar(long, stride.into())?);
        let distance = self.apply("IMul", &[steps, stride], long)?;
        let moved = self.apply("IAdd", &[address, distance], long)?;
        let mut pointer = self.apply("ConvertUToPtr", &[moved], base.ty)?;
        if !indices.is_empty() {
            let (path, pointee) =
                ([vec![pointer], self.values_of(indices)?].concat(), self.pointee_of(self.inst.id())?);
            pointer = self.address(&path, pointee)?;
        }
        self.alias(pointer);
        Ok(())
    }

    /// A pointer to a `pointee`. `path` is a base and its indices.
    pub(super) fn address(&mut self, path: &[Value], pointee: Type) -> Result<Value> {
        let (ty, text) = self.chain_text(path, pointee)?;
        self.compute_located(ty, text)
    }

    fn chain_text(&mut self, path: &[Value], pointee: Type) -> Result<(Type, String)> {
        // The base's class counts, as that of a BufferBlock has changed.
        let ty = self.globals.types.pointer(pointee, self.class_of(path[0])?);
        let types = format!("{} -> {}", self.types_of(path), self.type_text(ty));
        Ok((ty, format!("spirv.AccessChain {}[{}] : {types}", path[0], list(&path[1..]))))
    }

    pub(super) fn load(&mut self) -> Result<()> {
        let (pointer, ty) = (self.inst.operand(0)?, self.result_type()?);
        let access = MemoryAccess::new(self.inst.operands_from(1))?;
        if let Some(path) = self.folded_paths.get(&pointer).cloned() {
            return self.load_members(&path, ty, access).map(|value| self.alias(value));
        }
        let pointer = self.value(pointer)?;
        self.result(ty, self.load_text(pointer, ty, access)?)
    }

    pub(super) fn load_text(&self, pointer: Value, ty: Type, access: MemoryAccess) -> Result<String> {
        Ok(format!("spirv.Load \"{:?}\" {pointer}{access} : {}", self.class_of(pointer)?, self.type_text(ty)))
    }

    pub(super) fn store(&mut self, pointer: Id, value: Value, access: MemoryAccess) -> Result<()> {
        if let Some(path) = self.folded_paths.get(&pointer).cloned() {
            return self.store_members(&path, value, access);
        }
        let pointer = self.value(pointer)?;
        self.store_value(pointer, value, access)
    }

    pub(super) fn store_value(&mut self, pointer: Value, value: Value, access: MemoryAccess) -> Result<()> {
        let (class, ty) = (self.class_of(pointer)?, self.type_text(value.ty));
        self.located(format!("spirv.Store \"{class:?}\" {pointer}, {value}{access} : {ty}"))
    }

    pub(super) fn copy_memory(&mut self) -> Result<()> {
        let &[target, source] = self.inst.operands() else { return lacks("OpCopyMemory with memory operands") };
        let (ty, access) = (self.pointee_of(source)?, MemoryAccess::default());
        let value = match self.folded_paths.get(&source).cloned() {
            Some(path) => self.load_members(&path, ty, access)?,
            None if self.folded_paths.contains_key(&target) => {
                let source = self.value(source)?;
                self.compute_located(ty, self.load_text(source, ty, access)?)?
            }
            None => return self.write("CopyMemory", Form::Generic(&[]), &[target, source]),
        };
        self.store(target, value, access)
    }

    /// What `pointer` points to. Its own type is not translated, as that may be one that must not be written.
    fn pointee_of(&mut self, pointer: Id) -> Result<Type> {
        match self.globals.module.type_of(pointer)? {
            ty if ty.is(Op::TypePointer) => self.globals.types.of(ty.operand(1)?),
            _ => Err(self.inst.error("needs a pointer").into()),
        }
    }

    fn class_of(&self, pointer: Value) -> Result<StorageClass> {
        match *self.kind(pointer.ty) {
            Kind::Pointer { class, .. } => Ok(class),
            _ => Err(self.inst.error("needs a pointer").into()),
        }
    }
}
