//! The instructions inside a block.

use spirv::{Decoration, GlslStd450Op, GroupOperation, Op, Scope, StorageClass};
use wavelane_spirv::Id;
use wavelane_spirv::raw::{ExtSet, Inst};

use super::{Value, Writer, mask_text};
use crate::dialect::{self, Form, Operand};
use crate::syntax::{list, optional};
use crate::types::{Kind, Type, known};
use crate::{Result, lacks};

#[rustfmt::skip]
const SEMANTICS: &[&str] = &[
    "", "Acquire", "Release", "AcquireRelease", "SequentiallyConsistent", "", "UniformMemory", "SubgroupMemory",
    "WorkgroupMemory", "CrossWorkgroupMemory", "AtomicCounterMemory", "ImageMemory", "OutputMemory", "MakeAvailable",
    "MakeVisible", "Volatile",
];

impl<'m> Writer<'_, 'm> {
    pub(super) fn operation(&mut self, inst: Inst<'m>) -> Result<()> {
        self.inst = inst;
        match inst.known_op()? {
            _ if self.globals.module.is_non_semantic(inst) => Ok(()),
            Op::Phi => Ok(()),
            Op::Undef => {
                let ty = self.result_type()?;
                self.undefined(ty).map(|value| self.alias(value))
            }
            Op::CopyObject => self.value(inst.operand(0)?).map(|value| self.alias(value)),
            Op::Variable => self.variable(),
            Op::Load => {
                let (pointer, ty) = (self.value(inst.operand(0)?)?, self.result_type()?);
                let (class, access) = (self.class_of(pointer)?, memory_access(inst.operands_from(1))?);
                self.result(ty, format!("spirv.Load \"{class:?}\" {pointer}{access} : {}", self.type_text(ty)))
            }
            Op::Store => self.store(inst.operand(0)?, inst.operand(1)?, inst.operands_from(2)),
            Op::CopyMemory if inst.operands().len() == 2 => {
                self.write("CopyMemory", Form::Generic(&[]), inst.operands())
            }
            Op::AccessChain | Op::InBoundsAccessChain => self.access_chain(),
            Op::FunctionCall => {
                let (arguments, ty) = (self.values_of(inst.operands_from(1))?, self.result_type()?);
                let (callee, types) = (self.globals.symbol(inst, inst.operand(0)?)?, self.types_of(&arguments));
                let text =
                    format!("spirv.FunctionCall {callee}({}) : ({types}) -> {}", list(arguments), self.type_text(ty));
                self.result(ty, text)
            }
            Op::ExtInst if self.globals.module.ext_set(inst.operand(0)?) == Some(ExtSet::Glsl) => {
                let op = inst.enumerant(1, GlslStd450Op::from_u32)?;
                let Some(form) = dialect::glsl_form(op) else { return lacks(format_args!("GLSL.std.450 {op:?}")) };
                self.write(&format!("GL.{op:?}"), form, inst.operands_from(2))
            }
            Op::ExtInst => {
                let set = self.globals.module.def(inst.operand(0)?)?.text(0)?;
                lacks(format_args!("form that Wavelane writes for instruction {} of {set}", inst.operand(1)?))
            }
            op => self.core(op, inst.operands()),
        }
    }

    pub(super) fn core(&mut self, op: Op, operands: &[u32]) -> Result<()> {
        let Some(form) = dialect::core_form(op) else { return lacks(format_args!("Op{op:?}")) };
        let is_constant = |&id| self.globals.module.constant(id).is_some();
        if op == Op::GroupNonUniformBroadcast && !operands.last().is_some_and(is_constant) {
            return lacks("OpGroupNonUniformBroadcast from a lane that is not a constant");
        }
        if op == Op::Select {
            let ty = self.result_type()?;
            if matches!(self.kind(ty), Kind::Array { .. } | Kind::Struct { .. }) {
                return lacks("OpSelect of arrays, matrices or structs");
            }
        }
        self.write(&dialect::core_name(op), form, operands)
    }

    pub(super) fn values_of(&mut self, ids: &[Id]) -> Result<Vec<Value>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    pub(super) fn store(&mut self, pointer: Id, value: Id, access: &[u32]) -> Result<()> {
        let (pointer, value) = (self.value(pointer)?, self.value(value)?);
        let (class, access, ty) = (self.class_of(pointer)?, memory_access(access)?, self.type_text(value.ty));
        self.located(format!("spirv.Store \"{class:?}\" {pointer}, {value}{access} : {ty}"))
    }

    /// The same value from an operation of its own. MLIR's serialiser loses a region's result if it has met a phi of it
    /// before the region, and the dialect has no OpCopyObject.
    pub(super) fn copy(&mut self, value: Value) -> Result<Value> {
        let text = self.type_text(value.ty).to_owned();
        let first = match self.kind(value.ty) {
            Kind::Array { element, .. } => Some(*element),
            Kind::Struct { members } => members.first().copied(),
            _ => {
                let bool = self.globals.types.bool();
                let always = self.scalar(bool, 1)?;
                return self.compute(value.ty, format_args!("spirv.Select {always}, {value}, {value} : i1, {text}"));
            }
        };
        let Some(first) = first else { return self.undefined(value.ty) };
        let part = self.compute(first, format_args!("spirv.CompositeExtract {value}[0 : i32] : {text}"))?;
        let types = format!("{} into {text}", self.type_text(first));
        self.compute(value.ty, format_args!("spirv.CompositeInsert {part}, {value}[0 : i32] : {types}"))
    }

    fn variable(&mut self) -> Result<()> {
        let (inst, ty) = (self.inst, self.result_type()?);
        let mut attributes = self.globals.attributes(inst.id())?;
        if attributes.is_empty() && self.aliasing(ty).is_some() {
            attributes = " {aliased_pointer}".into();
        }
        let value = self.define(inst.id(), ty);
        self.located(format!("{value} = spirv.Variable{attributes} : {}", self.type_text(ty)))?;
        inst.operands().get(1).map_or(Ok(()), |&initialiser| self.store(inst.id(), initialiser, &[]))
    }

    fn access_chain(&mut self) -> Result<()> {
        if self.folded_chains.contains_key(&self.inst.id()) {
            return Ok(());
        }
        let base = [self.inst.operand(0)?];
        let ids = [self.folded_chains.get(&base[0]).copied().unwrap_or(&base), self.inst.operands_from(1)].concat();
        let (base, indices) = (self.value(ids[0])?, self.values_of(&ids[1..])?);
        if indices.is_empty() {
            self.alias(base);
            return Ok(());
        }
        let declared = self.result_type()?;
        let Kind::Pointer { pointee, .. } = *self.kind(declared) else {
            return Err(self.inst.error("gives no pointer").into());
        };
        // The base's class counts, as that of a BufferBlock has changed.
        let ty = self.globals.types.pointer(pointee, self.class_of(base)?);
        let types = format!("{}, {} -> {}", self.type_text(base.ty), self.types_of(&indices), self.type_text(ty));
        self.result(ty, format!("spirv.AccessChain {base}[{}] : {types}", list(indices)))
    }

    fn write(&mut self, name: &str, form: Form, words: &[u32]) -> Result<()> {
        let ty = self.result_type()?;
        let (listed, rest): (&[_], _) = match form {
            Form::Same => (&[], Operand::LikeResult),
            Form::Compare => (&[], Operand::LikeFirst),
            Form::Convert => (&[], Operand::Value),
            Form::Generic(listed) => (listed, Operand::Value),
        };
        let (values, attributes) = self.operands(listed.iter().copied().chain(std::iter::repeat(rest)), words, ty)?;
        let (operands, result) = (list(&values), self.type_text(ty));
        let is_exact = self.globals.module.has_decoration(self.inst.id(), Decoration::NoContraction);
        let exact = if is_exact { " {no_contraction}" } else { "" };
        let text = match (form, &values[..]) {
            (Form::Same | Form::Compare, [first, ..]) if !is_exact => {
                format!("spirv.{name} {operands} : {}", self.type_text(first.ty))
            }
            (Form::Convert, &[value]) if value.ty == ty => {
                self.alias(value);
                return Ok(());
            }
            (Form::Convert, [value]) => format!("spirv.{name} {value} : {} to {result}", self.type_text(value.ty)),
            _ => {
                let (attributes, types) = (optional(" <{", &list(attributes), "}>"), self.types_of(&values));
                format!("\"spirv.{name}\"({operands}){attributes}{exact} : ({types}) -> {result}")
            }
        };
        self.result(ty, text)
    }

    /// Sorts `words` into values and attributes.
    fn operands(
        &mut self,
        kinds: impl Iterator<Item = Operand>,
        words: &[u32],
        result: Type,
    ) -> Result<(Vec<Value>, Vec<String>)> {
        let (mut values, mut attributes) = (Vec::<Value>::new(), Vec::new());
        let (module, inst) = (self.globals.module, self.inst);
        let constant = |id| match module.constant(id) {
            Some(bits) => Ok(bits as u32),
            None => lacks(format_args!("{} whose scope or semantics is not a constant", inst.name())),
        };
        for (index, (kind, &word)) in kinds.zip(words).enumerate() {
            attributes.push(match kind {
                Operand::Value | Operand::LikeResult | Operand::LikeFirst => {
                    let value = self.value(word)?;
                    values.push(match (kind, values.first()) {
                        (Operand::LikeResult, _) => self.with_sign_of(result, value)?,
                        (Operand::LikeFirst, Some(first)) => self.with_sign_of(first.ty, value)?,
                        _ => value,
                    });
                    continue;
                }
                Operand::Scope(name) => {
                    let scope = Scope::from_u32(constant(word)?).ok_or_else(|| inst.error("has an unknown scope"))?;
                    format!("{name} = #spirv.scope<{scope:?}>")
                }
                Operand::Semantics(name) => {
                    format!("{name} = #spirv.memory_semantics<{}>", mask_text(constant(word)?, SEMANTICS))
                }
                Operand::GroupOperation => match GroupOperation::from_u32(word) {
                    Some(operation) if word <= 3 => format!("group_operation = #spirv.group_operation<{operation:?}>"),
                    _ => return lacks(format_args!("partitioned {}", inst.name())),
                },
                Operand::ImageOperands if word & 2 != 0 && !inst.is(Op::ImageSampleExplicitLod) => {
                    return lacks(format_args!("{} with Lod", inst.name()));
                }
                Operand::ImageOperands if word < 8 => {
                    format!("image_operands = #spirv.image_operands<{}>", mask_text(word, &["Bias", "Lod", "Grad"]))
                }
                Operand::ImageOperands => return lacks("image operand but Bias, Lod and Grad"),
                Operand::PackedFormat => "format = #spirv.packed_vector_format<PackedVectorFormat4x8Bit>".into(),
                Operand::Literals(name) => {
                    let literals = words[index..].iter().map(|&word| format!("{} : i32", word as i32));
                    attributes.push(format!("{name} = [{}]", list(literals)));
                    break;
                }
            });
        }
        Ok((values, attributes))
    }

    fn with_sign_of(&mut self, ty: Type, value: Value) -> Result<Value> {
        let types = &self.globals.types;
        if value.ty == ty {
            Ok(value)
        } else if types.integer_shape(ty).is_some_and(|shape| types.integer_shape(value.ty) == Some(shape)) {
            self.compute(ty, format!("spirv.Bitcast {value} : {} to {}", types.text(value.ty), types.text(ty)))
        } else {
            lacks(format_args!("{} from {} to {}", self.inst.name(), types.text(value.ty), types.text(ty)))
        }
    }

    fn class_of(&self, pointer: Value) -> Result<StorageClass> {
        match *self.kind(pointer.ty) {
            Kind::Pointer { class, .. } => Ok(class),
            _ => Err(self.inst.error("needs a pointer").into()),
        }
    }

    fn result_type(&mut self) -> Result<Type> {
        match self.inst.result_type() {
            Some(id) => self.globals.types.of(id),
            None => Ok(self.globals.types.void()),
        }
    }

    fn alias(&mut self, value: Value) {
        self.values.insert(self.inst.id(), value);
    }

    /// Writes the current instruction as `operation`.
    fn result(&mut self, ty: Type, operation: String) -> Result<()> {
        for decoration in self.globals.module.decorations(self.inst.id()) {
            match known(decoration)? {
                Decoration::NoContraction | Decoration::RestrictPointer | Decoration::AliasedPointer => {}
                kind if dialect::is_hint(kind) => {}
                kind => return lacks(format_args!("decoration {kind:?} on {}", self.inst.name())),
            }
        }
        if *self.kind(ty) == Kind::Void {
            return self.located(operation);
        }
        let value = self.define(self.inst.id(), ty);
        self.located(format_args!("{value} = {operation}"))
    }
}

/// ` ["Aligned", 4]`.
fn memory_access(words: &[u32]) -> Result<String> {
    const NAMES: &[&str] = &["Volatile", "Aligned", "Nontemporal", "", "", "NonPrivatePointer"];
    match *words {
        [] | [0] => Ok(String::new()),
        [mask, ref alignment @ ..] if mask & !0b10_0111 == 0 => {
            Ok(format!(" [\"{}\"{}]", mask_text(mask, NAMES), optional(", ", &list(alignment), "")))
        }
        _ => lacks("memory access with a scope"),
    }
}
