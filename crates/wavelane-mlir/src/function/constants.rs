//! Values from outside the function, which its prologue defines on first use.

use std::fmt::Display;

use spirv::{Op, StorageClass};
use wavelane_spirv::Id;
use wavelane_spirv::raw::Inst;

use super::{MAX_CONSTITUENTS, Value, Writer};
use crate::syntax::{list, number};
use crate::types::{Kind, Type};
use crate::{Result, decorations, lacks};

impl<'m> Writer<'_, 'm> {
    pub(super) fn value(&mut self, id: Id) -> Result<Value> {
        if !self.values.contains_key(&id) {
            self.in_prologue(|writer| writer.define_global(id))?;
        }
        let value = self.values.get(&id).copied();
        Ok(value.ok_or_else(|| self.inst.error(format_args!("uses %{id}, which has no value")))?)
    }

    pub(super) fn undefined(&mut self, ty: Type) -> Result<Value> {
        self.constant(ty, format!("spirv.Undef : {}", self.type_text(ty)))
    }

    pub(super) fn scalar(&mut self, ty: Type, bits: u64) -> Result<Value> {
        let (kind, text) = (self.kind(ty), self.type_text(ty));
        let suffix = if *kind == Kind::Bool { String::new() } else { format!(" : {text}") };
        self.constant(ty, format!("spirv.Constant {}{suffix}", number(kind, bits)))
    }

    /// A variable of our own.
    pub(super) fn temporary(&mut self, ty: Type) -> Result<Value> {
        // From SPIR-V 1.5 on, Vulkan forbids a layout in the Function class.
        if self.globals.types.has_layout(ty) && self.globals.module.version() >= (1, 5) {
            return lacks("OpPhi of a type with an explicit layout in a loop's merge block");
        }
        let pointer = self.globals.types.pointer(ty, StorageClass::Function);
        let aliasing =
            if decorations::needs_aliasing(&self.globals.types, pointer) { " {aliased_pointer}" } else { "" };
        let operation = format!("spirv.Variable{aliasing} : {}", self.type_text(pointer));
        self.in_prologue(|writer| writer.compute(pointer, operation))
    }

    fn constant(&mut self, ty: Type, operation: impl Display) -> Result<Value> {
        let operation = operation.to_string();
        if let Some(&value) = self.constants.get(&operation) {
            return Ok(value);
        }
        let value = self.in_prologue(|writer| writer.compute(ty, &operation))?;
        self.constants.insert(operation, value);
        Ok(value)
    }

    fn in_prologue<T>(&mut self, write: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.is_in_prologue {
            return write(self);
        }
        let (depth, inst) = (std::mem::take(&mut self.depth), self.inst);
        std::mem::swap(&mut self.prologue, &mut self.body);
        self.is_in_prologue = true;
        let result = write(self);
        std::mem::swap(&mut self.prologue, &mut self.body);
        (self.depth, self.inst, self.is_in_prologue) = (depth, inst, false);
        result
    }

    /// Defines `id`, after the constants that it is made of.
    fn define_global(&mut self, id: Id) -> Result<()> {
        let module = self.globals.module;
        let mut pending = vec![(module.def(id)?, false)];
        while let Some((inst, has_parts)) = pending.pop() {
            if self.values.contains_key(&inst.id()) {
                continue;
            }
            if module.function_at(inst.offset()).is_some() {
                return Err(self.inst.error(format_args!("uses %{} before it has a value", inst.id())).into());
            }
            if has_parts {
                self.inst = inst;
                self.global(inst)?;
                continue;
            }
            pending.push((inst, true));
            let fixed = &self.globals.fixed;
            if !inst.is(Op::Variable) && fixed.scalar(inst.id()).is_none() && fixed.vector(inst.id()).is_none() {
                for part in module.id_operands(inst) {
                    let part = module.def(part)?;
                    if part.offset() >= inst.offset() {
                        return Err(inst.error(format_args!("uses %{} before it has a value", part.id())).into());
                    }
                    pending.push((part, false));
                }
            }
        }
        Ok(())
    }

    fn global(&mut self, inst: Inst<'m>) -> Result<()> {
        let ty = self.globals.types.of(inst.result_type().ok_or_else(|| inst.error("is used as a value"))?)?;
        let text = self.type_text(ty);
        let value = match (
            self.globals.module.known_op(inst)?,
            self.globals.fixed.scalar(inst.id()),
            self.globals.fixed.vector(inst.id()),
        ) {
            (_, Some(bits), _) => self.scalar(ty, bits)?,
            (_, _, Some(bits)) => self.vector(ty, &bits)?,
            (Op::Undef, ..) => self.undefined(ty)?,
            (Op::ConstantNull, ..) => self.zero(ty)?,
            (Op::Variable, ..) => {
                self.constant(ty, format!("spirv.mlir.addressof {} : {text}", self.globals.symbol(inst, inst.id())?))?
            }
            (Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse, ..) => {
                self.constant(ty, format!("spirv.mlir.referenceof {} : {text}", self.globals.symbol(inst, inst.id())?))?
            }
            (Op::ConstantComposite | Op::SpecConstantComposite, ..) => {
                let parts = self.values_of(inst.operands())?;
                self.construct(ty, &parts)?
            }
            (Op::SpecConstantOp, ..) => {
                decorations::check_result(self.globals.module, inst)?;
                return self.core(inst.enumerant(0, Op::from_u32)?, inst.operands_from(1));
            }
            _ => return lacks(inst.name()),
        };
        self.values.insert(inst.id(), value);
        Ok(())
    }

    pub(super) fn vector(&mut self, ty: Type, bits: &[u64]) -> Result<Value> {
        let Kind::Vector { element, .. } = *self.kind(ty) else { unreachable!("callers pass a vector type") };
        let components = list(bits.iter().map(|&bits| number(self.kind(element), bits)));
        self.constant(ty, format!("spirv.Constant dense<[{components}]> : {}", self.type_text(ty)))
    }

    fn construct(&mut self, ty: Type, parts: &[Value]) -> Result<Value> {
        self.constant(ty, self.construction(ty, parts))
    }

    pub(super) fn construction(&self, ty: Type, parts: &[Value]) -> String {
        let (types, text) = (self.types_of(parts), self.type_text(ty));
        // MLIR cannot parse a construct of nothing, and an empty struct has no bits to define.
        if parts.is_empty() {
            return format!("spirv.Undef : {text}");
        }
        format!("spirv.CompositeConstruct {} : ({types}) -> {text}", list(parts))
    }

    /// The dialect has no null constant, so it is built from its scalars.
    fn zero(&mut self, root: Type) -> Result<Value> {
        let (mut zeros, mut pending) = (std::collections::HashMap::new(), vec![root]);
        while let Some(ty) = pending.pop() {
            if zeros.contains_key(&ty) {
                continue;
            }
            let (members, repeats) = match *self.kind(ty) {
                Kind::Struct { ref members, .. } if !members.is_empty() => (members.clone(), 1),
                Kind::Array { element, length } if length <= MAX_CONSTITUENTS as u64 => {
                    (vec![element], length as usize)
                }
                _ => (Vec::new(), 0),
            };
            let value =
                match (self.kind(ty), members.iter().map(|ty| zeros.get(ty).copied()).collect::<Option<Vec<_>>>()) {
                    (_, None) => {
                        pending.push(ty);
                        pending.extend(members);
                        continue;
                    }
                    (_, Some(parts)) if repeats > 0 => self.construct(ty, &parts.repeat(repeats))?,
                    (&Kind::Vector { length, .. }, _) => self.vector(ty, &vec![0; length as usize])?,
                    _ if self.globals.types.is_scalar(ty) => self.scalar(ty, 0)?,
                    _ => return lacks(format_args!("OpConstantNull of {}", self.type_text(ty))),
                };
            zeros.insert(ty, value);
        }
        Ok(zeros[&root])
    }
}
