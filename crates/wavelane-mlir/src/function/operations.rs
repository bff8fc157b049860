//! The instructions inside a block.

use spirv::{Decoration, GlslStd450Op, GroupOperation, Op, Scope};
use wavelane_spirv::Id;
use wavelane_spirv::raw::{ExtSet, Inst};

use super::memory::MemoryAccess;
use super::{Value, Writer, mask_text};
use crate::dialect::{self, Form, Operand};
use crate::syntax::{list, optional};
use crate::types::{Kind, Type};
use crate::{Result, decorations, lacks};

#[rustfmt::skip]
const SEMANTICS: &[&str] = &[
    "", "Acquire", "Release", "AcquireRelease", "SequentiallyConsistent", "", "UniformMemory", "SubgroupMemory",
    "WorkgroupMemory", "CrossWorkgroupMemory", "AtomicCounterMemory", "ImageMemory", "OutputMemory", "MakeAvailable",
    "MakeVisible", "Volatile",
];
const NAMED_SEMANTICS: u32 = 0xffde;

/// The bit of `Lod` among the image operands.
const LOD: u32 = 2;

impl<'m> Writer<'_, 'm> {
    pub(super) fn operation(&mut self, inst: Inst<'m>) -> Result<()> {
        self.inst = inst;
        let op = self.globals.module.known_op(inst)?;
        if self.globals.module.is_non_semantic(inst) {
            return Ok(());
        }
        if op != Op::Variable {
            decorations::check_result(self.globals.module, inst)?;
        }
        match op {
            Op::Phi => Ok(()),
            Op::Undef => {
                let ty = self.result_type()?;
                self.undefined(ty).map(|value| self.alias(value))
            }
            Op::Variable => self.variable(),
            Op::Load => self.load(),
            Op::Store => {
                let (pointer, value) = (inst.operand(0)?, self.value(inst.operand(1)?)?);
                self.store(pointer, value, MemoryAccess::new(inst.operands_from(2))?)
            }
            Op::CopyMemory => self.copy_memory(),
            // Without indices a chain gives its base, so it serves for a copy of any value.
            Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => self.access_chain(),
            Op::All | Op::Any => self.reduce_booleans(op).map(|value| self.alias(value)),
            Op::CopyLogical => self.copy_logical().map(|value| self.alias(value)),
            // Without a level, a fetch reads the first. The dialect takes none there.
            Op::ImageFetch
                if let &[image, coordinate, LOD, level] = inst.operands()
                    && self.globals.fixed.scalar(level) == Some(0) =>
            {
                self.core(op, &[image, coordinate])
            }
            Op::FunctionCall => {
                let (arguments, ty) = (self.values_of(inst.operands_from(1))?, self.result_type()?);
                let (callee, types) = (self.globals.symbol(inst, inst.operand(0)?)?, self.types_of(&arguments));
                let text =
                    format!("spirv.FunctionCall {callee}({}) : ({types}) -> {}", list(arguments), self.type_text(ty));
                self.result(ty, text)
            }
            Op::ExtInst if self.globals.module.ext_set(inst.operand(0)?) == Some(ExtSet::Glsl) => {
                let op = inst.enumerant(1, GlslStd450Op::from_u32)?;
                match dialect::glsl_form(op) {
                    Some(form) => self.write(&format!("GL.{op:?}"), form, inst.operands_from(2)),
                    None => self.expand_glsl(op, inst.operands_from(2)).map(|value| self.alias(value)),
                }
            }
            Op::ExtInst => {
                let set = self.globals.module.def(inst.operand(0)?)?.text(0)?;
                lacks(format_args!("form that Wavelane writes for instruction {} of {set}", inst.operand(1)?))
            }
            op => self.core(op, inst.operands()),
        }
    }

    pub(super) fn core(&mut self, op: Op, operands: &[u32]) -> Result<()> {
        if matches!(op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain)
            && let &[base, element, ref indices @ ..] = operands
            && let Some(stride) = self.stride_of(base)?
        {
            return self.strided_chain(base, element, stride, indices);
        }
        let Some(form) = dialect::core_form(op) else { return lacks(format_args!("Op{op:?}")) };
        let ty = self.result_type()?;
        self.check_types(op, operands, ty)?;
        if let (Op::Bitcast, &[source]) = (op, operands) {
            let source = self.value(source)?;
            if self.mixes_pointer_and_integer(source.ty, ty) {
                return self.pointer_bitcast(source, ty).map(|value| self.alias(value));
            }
        }
        self.write(&dialect::core_name(op), form, operands)
    }

    pub(super) fn values_of(&mut self, ids: &[Id]) -> Result<Vec<Value>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    /// The same value from an operation of its own. MLIR's serialiser loses a region's result if it has met a phi of it
    /// before the region, and the dialect has no OpCopyObject.
    pub(super) fn copy(&mut self, value: Value) -> Result<Value> {
        let text = self.type_text(value.ty).to_owned();
        let first = match self.kind(value.ty) {
            // Before SPIR-V 1.4, one condition cannot select a vector.
            kind @ (Kind::Vector { .. } | Kind::Array { .. } | Kind::Struct { .. }) => kind.parts().first().copied(),
            _ => {
                let bool = self.globals.types.bool();
                let always = self.scalar(bool, 1)?;
                return self.compute(value.ty, format_args!("spirv.Select {always}, {value}, {value} : i1, {text}"));
            }
        };
        let Some(first) = first else { return self.undefined(value.ty) };
        let part = self.extract(value, 0, first)?;
        let types = format!("{} into {text}", self.type_text(first));
        self.compute(value.ty, format_args!("spirv.CompositeInsert {part}, {value}[0 : i32] : {types}"))
    }

    /// The part numbered `index` of `whole`, which has the type `ty`.
    pub(super) fn extract(&mut self, whole: Value, index: usize, ty: Type) -> Result<Value> {
        self.compute(ty, format!("spirv.CompositeExtract {whole}[{index} : i32] : {}", self.type_text(whole.ty)))
    }

    pub(super) fn write(&mut self, name: &str, form: Form, words: &[u32]) -> Result<()> {
        let declared = self.result_type()?;
        let ty = if matches!(form, Form::Signless) { self.globals.types.signless(declared) } else { declared };
        let (listed, rest): (&[_], _) = match form {
            Form::Same => (&[], Operand::LikeResult),
            Form::Compare => (&[], Operand::LikeFirst),
            Form::Convert => (&[], Operand::Value),
            Form::Signless => (&[], Operand::Unsigned),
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
        if ty == declared {
            return self.result(ty, text);
        }
        let signless = self.compute_located(ty, text)?;
        self.bitcast(signless, declared).map(|value| self.alias(value))
    }

    /// Sorts `words` into values and attributes.
    fn operands(
        &mut self,
        kinds: impl Iterator<Item = Operand>,
        words: &[u32],
        result: Type,
    ) -> Result<(Vec<Value>, Vec<String>)> {
        let (mut values, mut attributes) = (Vec::<Value>::new(), Vec::new());
        let inst = self.inst;
        let constant = |writer: &Self, id| match writer.globals.fixed.scalar(id) {
            Some(bits) => Ok(bits as u32),
            None => lacks(format_args!("{} whose scope or semantics is not a constant", inst.name())),
        };
        for (index, (kind, &word)) in kinds.zip(words).enumerate() {
            attributes.push(match kind {
                Operand::Value | Operand::LikeResult | Operand::LikeFirst | Operand::Unsigned => {
                    let value = self.value(word)?;
                    values.push(match (kind, values.first()) {
                        (Operand::LikeResult, _) => self.with_sign_of(result, value)?,
                        (Operand::LikeFirst, Some(first)) => self.with_sign_of(first.ty, value)?,
                        (Operand::Unsigned, _) => self.without_sign(value)?,
                        _ => value,
                    });
                    continue;
                }
                Operand::PlainConstant(role) => {
                    values.push(self.unsigned_constant(word, role)?);
                    continue;
                }
                Operand::ClusterSize => {
                    if let Some(size) = self.globals.fixed.scalar(word).filter(|size| !size.is_power_of_two()) {
                        return lacks(format_args!("{} with a cluster size of {size}", inst.name()));
                    }
                    values.push(self.unsigned_constant(word, "with a cluster size")?);
                    continue;
                }
                Operand::Scope(name, allowed) => {
                    let scope =
                        Scope::from_u32(constant(self, word)?).ok_or_else(|| inst.error("has an unknown scope"))?;
                    if !allowed.contains(&scope) {
                        return lacks(format_args!("{} in the {scope:?} scope", inst.name()));
                    }
                    format!("{name} = #spirv.scope<{scope:?}>")
                }
                Operand::Semantics(name) => match constant(self, word)? {
                    mask if mask & !NAMED_SEMANTICS != 0 => return lacks(format_args!("memory semantics {mask:#x}")),
                    mask => format!("{name} = #spirv.memory_semantics<{}>", mask_text(mask, SEMANTICS)),
                },
                Operand::GroupOperation => match GroupOperation::from_u32(word) {
                    Some(operation) if word <= 3 => format!("group_operation = #spirv.group_operation<{operation:?}>"),
                    _ => return lacks(format_args!("partitioned {}", inst.name())),
                },
                Operand::ImageOperands if word & LOD != 0 && !inst.is(Op::ImageSampleExplicitLod) => {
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

    /// The constant `id` without its sign. A cast would not be a constant.
    fn unsigned_constant(&mut self, id: Id, role: &str) -> Result<Value> {
        let Some(bits) = self.globals.fixed.scalar(id) else {
            return lacks(format_args!("{} {role} that is not a constant", self.inst.name()));
        };
        let ty = self.globals.types.of(self.globals.module.def(id)?.ty())?;
        let ty = self.globals.types.signless(ty);
        self.scalar(ty, bits)
    }

    pub(super) fn result_type(&mut self) -> Result<Type> {
        match self.inst.result_type() {
            Some(id) => self.globals.types.of(id),
            None => Ok(self.globals.types.void()),
        }
    }

    pub(super) fn alias(&mut self, value: Value) {
        self.values.insert(self.inst.id(), value);
    }

    /// Writes the current instruction as `operation`.
    pub(super) fn result(&mut self, ty: Type, operation: String) -> Result<()> {
        if *self.kind(ty) == Kind::Void {
            return self.located(operation);
        }
        let value = self.define(self.inst.id(), ty);
        self.located(format_args!("{value} = {operation}"))
    }
}
