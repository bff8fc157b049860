//! Constants and the variables outside functions.

use std::rc::Rc;

use spirv::{BuiltIn, Decoration, Op, StorageClass};
use wavelane_spirv::Id;
use wavelane_spirv::raw::Inst;

use super::types::{Kind, Shape, Type};
use super::{Component, Decoder, Definition, Error, Provenance, Result, Value};
use crate::pointer::{MOST_BINDINGS, Pointer, Region};
use crate::scalar::Scalar;
use crate::semantics::Semantics;
use crate::step::{self, Slot, Step};
use crate::{Binding, arithmetic};

const MOST_SHARED_BYTES: u64 = 1 << 20;

impl<'a> Decoder<'a> {
    pub(super) fn globals(&mut self) {
        for inst in
            self.module.globals().filter(|inst| inst.result_id().is_some() && !self.module.is_non_semantic(*inst))
        {
            self.inst = inst;
            if let Err(error) = self.global(inst) {
                self.definitions.insert(inst.id(), Definition::Refused(error));
            }
        }
    }

    fn global(&mut self, inst: Inst<'a>) -> Result<()> {
        let spec_id = self.module.decoration(inst.id(), Decoration::SpecId);
        let given = self.options.specialisations.iter().rfind(|given| Some(given.0) == spec_id).map(|given| given.1);
        let raw = match self.module.known_op(inst)? {
            Op::Variable | Op::UntypedVariableKHR => return Ok(()),
            Op::ConstantTrue | Op::SpecConstantTrue => given.is_none_or(|raw| raw != 0).into(),
            Op::ConstantFalse | Op::SpecConstantFalse => given.is_some_and(|raw| raw != 0).into(),
            Op::Constant | Op::SpecConstant => {
                given.unwrap_or(inst.operands().iter().rfold(0, |raw, &word| raw << 32 | u64::from(word)))
            }
            Op::ConstantNull => {
                let scalars = self.scalars(&*self.result_type()?)?;
                return self.define(scalars.into_iter().map(|scalar| Component { slot: step::ZERO, scalar }).collect());
            }
            Op::SpecConstantOp => return self.pure(inst.enumerant(0, Op::from_u32)?, inst.operands_from(1)),
            _ if inst.result_type().is_none() => {
                self.definitions.insert(inst.id(), Definition::Type(Rc::new(self.declare_type(inst)?)));
                return Ok(());
            }
            op => return self.pure(op, inst.operands()),
        };
        let component = self.constant(self.result_scalar()?, raw);
        self.define(vec![component])
    }

    /// The type that a variable holds.
    pub(super) fn variable_type(&self, variable: Inst) -> Result<Rc<Type>> {
        match self.ty(variable.ty())?.kind {
            Kind::Pointer { pointee: Some(pointee), .. } => self.ty(pointee),
            Kind::Pointer { pointee: None, .. } => self.ty(variable.operand(1)?),
            _ => Err(variable.error("is not a pointer").into()),
        }
    }

    /// Sets aside slots for a variable of one invocation, and returns the first.
    pub(super) fn allocate(&mut self, ty: &Type) -> Result<Slot> {
        let first = self.code.constants.len() as Slot;
        self.fresh_value(ty).map(|_| first)
    }

    /// Defines `id`, if it is a global variable.
    pub(super) fn place_global(&mut self, id: Id) -> Result<()> {
        let variable = self.module.get(id).filter(|inst| inst.is(Op::Variable) || inst.is(Op::UntypedVariableKHR));
        let Some(variable) = variable.filter(|inst| self.module.function_at(inst.offset()).is_none()) else {
            return Ok(());
        };
        let ty = self.variable_type(variable)?;
        let pointer = match variable.enumerant(0, StorageClass::from_u32)? {
            StorageClass::Input if !self.module.has_decoration(id, Decoration::BuiltIn) => {
                return Err(Error::unsupported("an input that is not a built-in variable"));
            }
            StorageClass::Private if let Some(table) = self.table(id)? => table,
            StorageClass::Private | StorageClass::Input => {
                let first = self.allocate(&ty)?;
                self.unfilled.push((variable, first));
                Pointer { region: Region::Locals, offset: first.into() }
            }
            StorageClass::Workgroup => self.place_shared(variable, &ty)?,
            StorageClass::PushConstant => {
                self.push_constant_bytes = self.push_constant_bytes.max(ty.size);
                Pointer::start_of(Region::PushConstants)
            }
            StorageClass::Uniform | StorageClass::StorageBuffer => self.place_buffer(variable, &ty)?,
            StorageClass::UniformConstant => self.place_resource(variable, &ty)?,
            class => return Err(Error::unsupported(format_args!("variables of the {class:?} storage class"))),
        };
        let components = Rc::new([self.constant(Scalar::Pointer, pointer.pack())]);
        let provenance = Provenance {
            binding: if let Region::Buffer { binding, .. } = pointer.region { Some(binding) } else { None },
            is_volatile: self.module.has_decoration(id, Decoration::Volatile),
            ..Provenance::default()
        };
        let value = Value { ty: self.ty(variable.ty())?, components, provenance };
        self.definitions.insert(id, Definition::Value(value));
        Ok(())
    }

    fn place_shared(&mut self, variable: Inst<'a>, ty: &Type) -> Result<Pointer> {
        // Blocks have an explicit layout, and all lie over one another.
        let is_block = self.is_shared_block(ty);
        let offset = if is_block { 0 } else { self.shared_bytes.next_multiple_of(16) };
        self.shared_bytes = self.shared_bytes.max(offset.saturating_add(ty.size));
        if self.shared_bytes > MOST_SHARED_BYTES {
            return Err(Error::limit(format_args!("more than {MOST_SHARED_BYTES} bytes of shared memory")));
        }
        self.shared_ends.extend((!is_block).then_some(self.shared_bytes as usize));
        if initializer(variable).is_some() {
            self.unfilled.push((variable, step::ZERO));
        }
        Ok(Pointer { region: Region::Shared, offset: offset as i64 })
    }

    /// A variable's set and binding.
    pub(super) fn binding_of(&self, variable: Inst) -> Result<(u32, u32)> {
        let [set, binding] =
            [Decoration::DescriptorSet, Decoration::Binding].map(|it| self.module.decoration(variable.id(), it));
        Ok((set.unwrap_or(0), binding.ok_or_else(|| variable.error("has no binding"))?))
    }

    fn place_buffer(&mut self, variable: Inst, ty: &Type) -> Result<Pointer> {
        let (set, binding) = self.binding_of(variable)?;
        let (count, block) = match &ty.kind {
            Kind::Sequence { shape: Shape::Array, element, length, .. } => {
                self.buffer_arrays.insert(ty.id);
                (u32::try_from(*length).ok().filter(|&length| length > 0), &**element)
            }
            _ => (Some(1), ty),
        };
        let min_bytes = if self.is_from_webgpu { block.size_with_one_element() } else { block.size };
        // Several variables may view one binding.
        let index = self.bindings.iter().position(|known| (known.set, known.binding) == (set, binding));
        let index = index.unwrap_or_else(|| {
            self.bindings.push(Binding { set, binding, count, min_bytes });
            self.bindings.len() - 1
        });
        if index >= MOST_BINDINGS {
            return Err(Error::limit(format_args!("more than {MOST_BINDINGS} bindings")));
        }
        self.bindings[index].min_bytes = self.bindings[index].min_bytes.max(min_bytes);
        Ok(Pointer::start_of(Region::Buffer { binding: index, element: 0 }))
    }

    /// Gives the variables in use their first values.
    pub(super) fn fill_variables(&mut self) -> Result<()> {
        let mut wrote_shared = false;
        while let Some((variable, first)) = self.unfilled.pop() {
            self.inst = variable;
            if let Some(built_in) = self.module.decoration(variable.id(), Decoration::BuiltIn) {
                let values = self.built_in(built_in)?;
                let scalars = self.scalars(&*self.variable_type(variable)?)?;
                let slots: Vec<_> = (first..).zip(scalars).map(|(slot, scalar)| Component { slot, scalar }).collect();
                self.copy_all(&slots, &values)?;
            } else {
                self.initialize(variable, first)?;
                wrote_shared |= first == step::ZERO;
            }
        }
        if wrote_shared {
            self.emit(Step::WorkgroupBarrier(Semantics::SHARED));
        }
        Ok(())
    }

    pub(super) fn initialize(&mut self, variable: Inst, first: Slot) -> Result<()> {
        match initializer(variable) {
            Some(value) => {
                let (pointer, value) = (self.value(variable.id())?, self.value(value)?);
                self.store(&pointer, &value.ty, &value.components)
            }
            None => {
                self.emit(Step::Forget { first, count: self.variable_type(variable)?.components as u32 });
                Ok(())
            }
        }
    }

    fn built_in(&mut self, number: u32) -> Result<Vec<Component>> {
        let word = |slot| Component { slot, scalar: Scalar::U32 };
        let triple = |first| [first, first + 1, first + 2].map(word);
        let ([x, y, z], width, lane) = (self.workgroup_size, self.options.subgroup_size, word(step::LANE));
        let first_lane = self.with(Op::IMul, word(step::SUBGROUP), width);
        let position = self.op(Op::IAdd, &[first_lane, lane]);
        let index = self.local_index(position);
        let size = self.workgroup_size.map(|extent| self.uint(extent));

        let built_in =
            BuiltIn::from_u32(number).ok_or_else(|| Error::unsupported(format_args!("built-in {number}")))?;
        Ok(match built_in {
            BuiltIn::LocalInvocationIndex => vec![index],
            BuiltIn::LocalInvocationId | BuiltIn::GlobalInvocationId => {
                let below = [1, x, x * y].map(|step| self.with(Op::UDiv, index, step));
                let local = self.map(Op::UMod, Scalar::U32, &[&below, &size])?;
                if built_in == BuiltIn::LocalInvocationId {
                    return Ok(local);
                }
                let origin = self.map(Op::IMul, Scalar::U32, &[&triple(step::WORKGROUP), &size])?;
                self.map(Op::IAdd, Scalar::U32, &[&origin, &local])?
            }
            BuiltIn::WorkgroupId => triple(step::WORKGROUP).into(),
            BuiltIn::NumWorkgroups => triple(step::WORKGROUPS).into(),
            BuiltIn::WorkgroupSize => size.into(),
            BuiltIn::SubgroupId => vec![word(step::SUBGROUP)],
            BuiltIn::NumSubgroups => vec![self.uint((x * y * z).div_ceil(width))],
            BuiltIn::SubgroupSize | BuiltIn::SubgroupMaxSize => vec![self.uint(width)],
            BuiltIn::SubgroupLocalInvocationId => vec![lane],
            BuiltIn::DeviceIndex => vec![self.uint(0u32)],
            BuiltIn::SubgroupEqMask
            | BuiltIn::SubgroupGeMask
            | BuiltIn::SubgroupGtMask
            | BuiltIn::SubgroupLeMask
            | BuiltIn::SubgroupLtMask => {
                let next = self.with(Op::IAdd, lane, 1u32);
                let (none, all) = (self.uint(0u32), self.uint(width));
                let bounds = match built_in {
                    BuiltIn::SubgroupEqMask => [lane, next],
                    BuiltIn::SubgroupGeMask => [lane, all],
                    BuiltIn::SubgroupGtMask => [next, all],
                    BuiltIn::SubgroupLeMask => [none, next],
                    _ => [none, lane],
                };
                let below = bounds.map(|bound| self.compute(arithmetic::BITS_BELOW, Scalar::U64, &[bound]));
                let mask = self.op(Op::BitwiseXor, &below);
                self.ballot_words(mask)?
            }
            _ => return Err(Error::unsupported(format_args!("the built-in {built_in:?}"))),
        })
    }
}

fn initializer(variable: Inst) -> Option<Id> {
    variable.operands().get(if variable.is(Op::Variable) { 1 } else { 2 }).copied()
}
